//! Messages on standard input and output.
//!
//! `lsp_server::Connection` stops at the first malformed message, and allocates whatever length a
//! header claims. So frames are read here, and only their content is left to the library.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{ErrorCode, Message};
use serde_json::json;

use crate::repo::MAX_FILE_BYTES;

const LENGTH_HEADER: &str = "content-length:";
const MAX_HEADER_BYTES: u64 = 64 << 10;
/// Room for the largest file that is scanned, with every character escaped.
const MAX_MESSAGE_BYTES: u64 = 8 * MAX_FILE_BYTES;

/// A frame that holds no valid message.
pub struct Malformed;

/// Reads on a thread of its own, so that the server can see whether more edits are waiting.
pub fn listen() -> Receiver<Result<Message, Malformed>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(message) = read(&mut input) {
            if sender.send(message).is_err() {
                break;
            }
        }
    });
    receiver
}

/// A failure to write is ignored: the client is gone, and the input will end too.
pub fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

/// JSON-RPC answers a malformed message under a null id, which the library's types cannot hold.
pub fn send_parse_error() {
    let error = json!({"code": ErrorCode::ParseError as i32, "message": "malformed message"});
    let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
    let mut out = io::stdout().lock();
    let _ = write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| out.flush());
}

/// Fails only when the input ends.
fn read(input: &mut impl BufRead) -> io::Result<Result<Message, Malformed>> {
    let length = read_length(input)?;
    if length > MAX_MESSAGE_BYTES {
        // Its body, if there is one, is skipped in the search for the next header.
        return Ok(Err(Malformed));
    }

    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(serde_json::from_slice(&body).map_err(|_| Malformed))
}

/// Reads to the end of the next header that gives a length, and skips anything before it.
fn read_length(input: &mut impl BufRead) -> io::Result<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }

        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // A body has no line end, so the rest of a broken one shares a line with the next header.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse().ok();
        } else if line.trim().is_empty()
            && let Some(length) = length
        {
            return Ok(length);
        }
    }
}
