//! Edits the flags of a command line where it is written as plain text.

use super::{Edit, Planned, UNFAMILIAR};
use crate::model::Span;
use crate::repo::Source;

pub const FLAG_INJECTION: &str = "flag-injection";

/// Adds flags right after `docker run`, where no later word can take them as its value.
pub fn add_flags(source: &Source, call: Span, flags: &[&str]) -> Planned {
    let (written, after) =
        source.text.get(call.range()).zip(source.text.get(call.range().end..)).ok_or(UNFAMILIAR)?;
    // `service create` spells its flags differently.
    let is_plain = (written.ends_with("run") || written.ends_with("create"))
        && !written.contains("service")
        && after.starts_with([' ', '\t']);
    is_plain
        .then(|| vec![Edit::insert(call.range().end, format!(" {}", flags.join(" ")))])
        .ok_or(UNFAMILIAR)
}

/// Puts `--` before the image.
pub fn end_flags(source: &Source, image: Span) -> Planned {
    let before = source.text.get(..image.range().start).ok_or(UNFAMILIAR)?.trim_end_matches('"');
    let is_shell_word = before.ends_with([' ', '\t'])
        && source.text[before.len()..].trim_start_matches('"').starts_with('$');
    is_shell_word.then(|| vec![Edit::insert(before.len(), "-- ")]).ok_or(UNFAMILIAR)
}

/// Replaces a flag and its value with `flags`, which may be none.
pub fn replace_flag(source: &Source, flag: Span, flags: &[&str]) -> Planned {
    let text = &source.text;
    let range = flag.range();
    let written = text.get(range.clone()).ok_or(UNFAMILIAR)?;
    let name = written.split([' ', '\t', '=']).next().unwrap_or_default();
    // In a run of short flags such as `-itv`, the others must stay.
    let is_one_flag = name.starts_with("--") || (name.starts_with('-') && name.len() == 2);
    let is_balanced = ['"', '\''].iter().all(|quote| written.matches(*quote).count() % 2 == 0);
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let is_whole_string = before.ends_with(['"', '\''])
        && after.starts_with(['"', '\''])
        && !before[..before.len() - 1].ends_with('=');
    let is_list_item =
        before.trim_end().ends_with(['-', ',', '[']) && !before.trim_end().ends_with("--");
    if !is_one_flag || !is_balanced || is_whole_string || is_list_item {
        return Err(UNFAMILIAR);
    }
    if !flags.is_empty() {
        return Ok(vec![Edit { range, text: flags.join(" ") }]);
    }
    let line = source.line_of(range.start);
    let (first, last) = source
        .line_range(line)
        .zip(source.line_range(source.line_of(range.end)))
        .ok_or(UNFAMILIAR)?;
    let is_alone = text[first.start..range.start].trim().is_empty()
        && matches!(text[range.end..last.end].trim(), "\\" | "`" | "^");
    let next_line = source.line_range(source.line_of(range.end) + 1).filter(|_| is_alone);
    let spaces = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
    Ok(vec![Edit::delete(match next_line {
        Some(next) => first.start..next.start,
        None if spaces(after) > 0 => range.start..range.end + spaces(after),
        None => before.trim_end_matches([' ', '\t']).len()..range.end,
    })])
}
