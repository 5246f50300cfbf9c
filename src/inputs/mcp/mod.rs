//! Agents' config files: the MCP servers that they start in containers, and their sandbox settings.

mod sandbox_settings;

use super::{DocumentInput, Interest};
use crate::decode::mcp::{EMBEDDED_KEY, ENGINE_MARKS, is_named_for_servers, read_file};
use crate::model::path;

pub const DOCUMENTS: &[DocumentInput] =
    &[DocumentInput { interest, read: read_file }, sandbox_settings::DOCUMENT];

/// One of these is in every file with such a key that a client reads.
const SECTION_MARKS: [&str; 6] = ["mcp", "Mcp", "MCP", "context_servers", "stdio", "\"servers\""];
const CERTAIN_MARKS: [&str; 2] = [EMBEDDED_KEY, "[mcp_servers"];
const FILE_NAMES: [&str; 8] = [
    "mcp.json",
    ".mcp.json",
    "mcp_config.json",
    "mcp-config.json",
    "mcp_settings.json",
    "cline_mcp_settings.json",
    "claude_desktop_config.json",
    "opencode.json",
];

fn interest(file: &str, text: &str) -> Interest {
    let holds_any = |words: &[&str]| {
        words.iter().any(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
    };
    if FILE_NAMES.iter().any(|name| name.eq_ignore_ascii_case(path::file_name(file))) {
        Interest::Certain
    } else if !(is_named_for_servers(file) || holds_any(&SECTION_MARKS))
        || !holds_any(&ENGINE_MARKS)
        || !holds_any(&["command", "cmd"])
    {
        Interest::None
    } else if holds_any(&CERTAIN_MARKS) {
        Interest::Certain
    } else {
        Interest::Possible
    }
}
