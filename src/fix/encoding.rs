//! Applies edits of decoded text to a file's own bytes, so that nothing else in it changes.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::Edit;

/// `edits` are sorted and do not overlap. `text` is what `bytes` decode to.
pub fn splice(bytes: &[u8], text: &str, edits: &[&Edit]) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    let to_bytes: Option<fn(u16) -> [u8; 2]> = match encoding {
        _ if encoding == UTF_16LE => Some(u16::to_le_bytes),
        _ if encoding == UTF_16BE => Some(u16::to_be_bytes),
        _ => None,
    };
    let encode = |text: &str| match to_bytes {
        Some(to_bytes) => text.encode_utf16().flat_map(to_bytes).collect(),
        None => text.as_bytes().to_vec(),
    };
    // A run of bad bytes was decoded to one replacement character, whatever its length.
    let length_in = |rest: &[u8], decoded: &str| match to_bytes {
        Some(_) => 2 * decoded.encode_utf16().count(),
        None => decoded.split_inclusive(char::REPLACEMENT_CHARACTER).fold(0, |at, part| {
            let valid = part.trim_end_matches(char::REPLACEMENT_CHARACTER).len();
            let window = rest.get(at + valid..).unwrap_or_default();
            let bad = window[..window.len().min(4)]
                .utf8_chunks()
                .next()
                .filter(|chunk| chunk.valid().is_empty());
            at + bad
                .filter(|_| valid < part.len())
                .map_or(part.len(), |chunk| valid + chunk.invalid().len())
        }),
    };
    let (mut out, mut rest, mut done) = (bytes[..mark].to_vec(), &bytes[mark..], 0);
    for edit in edits {
        let (kept, after) =
            rest.split_at(length_in(rest, &text[done..edit.range.start]).min(rest.len()));
        out.extend_from_slice(kept);
        out.extend(encode(&edit.text));
        rest = after.get(length_in(after, &text[edit.range.clone()])..).unwrap_or_default();
        done = edit.range.end;
    }
    out.extend_from_slice(rest);
    out
}
