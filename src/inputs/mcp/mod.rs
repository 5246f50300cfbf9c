//! Agents' config files: the MCP servers that they start in containers, and their sandbox settings.

mod sandbox_settings;

use std::sync::LazyLock;

use super::{DocumentInput, Interest};
use crate::decode::mcp::{EMBEDDED_KEY, is_named_for_servers, read_file};
use crate::knowledge::prefilter::Prefilter;
use crate::knowledge::{agents, engines};
use crate::model::path;

pub const DOCUMENTS: &[DocumentInput] =
    &[DocumentInput { interest, read: read_file }, sandbox_settings::DOCUMENT];

/// One of these is in every file with such a key that a client reads.
static SECTIONS: LazyLock<Prefilter> =
    LazyLock::new(|| Prefilter::new(["mcp", "context_servers", "stdio", "\"servers\""]));
static COMMANDS: LazyLock<Prefilter> = LazyLock::new(|| Prefilter::new(["command", "cmd"]));
const CERTAIN_SECTIONS: [&str; 2] = [EMBEDDED_KEY, "[mcp_servers"];
/// The names that several clients share. Each agent's record has its own.
const FILE_NAMES: [&str; 5] =
    ["mcp.json", ".mcp.json", "mcp_config.json", "mcp-config.json", "mcp_settings.json"];

fn interest(file: &str, text: &str) -> Interest {
    let mut names = FILE_NAMES.into_iter().chain(agents::all(|agent| agent.mcp_files));
    if names.any(|name| name.eq_ignore_ascii_case(path::file_name(file))) {
        return Interest::Certain;
    }

    let has_section = is_named_for_servers(file) || SECTIONS.occurs_in(text);
    if !(has_section && COMMANDS.occurs_in(text)) {
        Interest::filtered_out()
    } else if engines::is_named_in(text)
        && CERTAIN_SECTIONS.iter().any(|section| text.contains(section))
    {
        Interest::Certain
    } else {
        Interest::Possible
    }
}
