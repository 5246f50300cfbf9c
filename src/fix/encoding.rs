//! Applies edits of decoded text to a file's own bytes, so that nothing else in it changes.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::Edit;

/// `edits` are sorted and do not overlap. `text` is what `bytes` decode to.
pub fn splice(bytes: &[u8], text: &str, edits: &[&Edit]) -> Vec<u8> {
    let (encoding, bom_length) = Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    let mut out = bytes[..bom_length].to_vec();
    let mut rest = &bytes[bom_length..];
    let mut done = 0;

    for edit in edits {
        let kept_length = encoded_length(encoding, rest, &text[done..edit.range.start]);
        let (kept, after) = rest.split_at(kept_length.min(rest.len()));
        out.extend_from_slice(kept);
        out.extend(encode(encoding, &edit.text));

        let replaced_length = encoded_length(encoding, after, &text[edit.range.clone()]);
        rest = after.get(replaced_length..).unwrap_or_default();
        done = edit.range.end;
    }

    out.extend_from_slice(rest);
    out
}

/// `encoding_rs` decodes UTF-16 but does not write it.
fn encode(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.as_bytes().to_vec()
    }
}

/// How many of the first `bytes` were decoded to `decoded`.
fn encoded_length(encoding: &'static Encoding, bytes: &[u8], decoded: &str) -> usize {
    if encoding == UTF_16LE || encoding == UTF_16BE {
        return 2 * decoded.encode_utf16().count();
    }

    // A replacement character stands for one to three invalid bytes, or for itself.
    let mut length = 0;
    for part in decoded.split_inclusive(char::REPLACEMENT_CHARACTER) {
        let Some(valid) = part.strip_suffix(char::REPLACEMENT_CHARACTER) else {
            return length + part.len();
        };
        length += valid.len();

        let next = bytes.get(length..).unwrap_or_default();
        length += match next[..next.len().min(4)].utf8_chunks().next() {
            Some(chunk) if chunk.valid().is_empty() => chunk.invalid().len(),
            _ => char::REPLACEMENT_CHARACTER.len_utf8(),
        };
    }
    length
}
