//! Edits the flags of a command line where it is written as plain text.

use super::{Edit, Planned, UNFAMILIAR};
use crate::model::Span;
use crate::repo::Source;

/// Adds flags right after `docker run`, where no later word can take them as its value.
pub fn add_flags(source: &Source, call: Span, flags: &[&str]) -> Planned {
    let written = source.text.get(call.range()).ok_or(UNFAMILIAR)?;
    let end = call.range().end;

    // `service create` spells its flags differently.
    let is_plain = (written.ends_with("run") || written.ends_with("create"))
        && !written.contains("service")
        && source.text[end..].starts_with([' ', '\t']);
    if !is_plain {
        return Err(UNFAMILIAR);
    }
    Ok(vec![Edit::insert(end, format!(" {}", flags.join(" ")))])
}

/// Puts `--` before the image.
pub fn end_flags(source: &Source, image: Span) -> Planned {
    let before = source.text.get(..image.range().start).ok_or(UNFAMILIAR)?.trim_end_matches('"');
    let is_shell_word = before.ends_with([' ', '\t'])
        && source.text[before.len()..].trim_start_matches('"').starts_with('$');
    if !is_shell_word {
        return Err(UNFAMILIAR);
    }
    Ok(vec![Edit::insert(before.len(), "-- ")])
}

/// Takes one capability out of `--cap-add=A,B` or `--cap-add={A,B}`. Nothing if it stands alone.
pub fn remove_capability(source: &Source, flag: Span, name: &str) -> Option<Vec<Edit>> {
    let written = source.text.get(flag.range())?;
    let is_in_list = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | ',');
    let is_named = |item: &&str| item.to_ascii_uppercase().trim_start_matches("CAP_") == name;
    let list = written
        .split(|letter| !is_in_list(letter))
        .find(|list| list.split(',').any(|item| is_named(&item)))?;

    let kept: Vec<&str> =
        list.split(',').filter(|item| !item.is_empty() && !is_named(item)).collect();
    if kept.is_empty() {
        return None;
    }

    let start = flag.range().start + written.find(list)?;
    let mut range = start..start + list.len();
    // A shell does not expand braces around a single word.
    let is_braced =
        source.text[..range.start].ends_with('{') && source.text[range.end..].starts_with('}');
    if is_braced && kept.len() == 1 {
        range = range.start - 1..range.end + 1;
    }
    Some(vec![Edit { range, text: kept.join(",") }])
}

/// Whether a shell makes several words of it, as of `-v={/a:/a,/b:/b}`.
fn has_brace_list(written: &str) -> bool {
    let mut openings = written.match_indices('{').filter(|(at, _)| !written[..*at].ends_with('$'));
    openings.any(|(at, _)| written[at..].split('}').next().is_some_and(|list| list.contains(',')))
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
    if !is_one_flag || !is_balanced || is_whole_string || is_list_item || has_brace_list(written) {
        return Err(UNFAMILIAR);
    }

    if !flags.is_empty() {
        return Ok(vec![Edit { range, text: flags.join(" ") }]);
    }

    // A flag that is alone on a continued line takes the line with it.
    let last_line = source.line_of(range.end);
    let first = source.line_range(source.line_of(range.start)).ok_or(UNFAMILIAR)?;
    let last = source.line_range(last_line).ok_or(UNFAMILIAR)?;
    let is_alone = text[first.start..range.start].trim().is_empty()
        && matches!(text[range.end..last.end].trim(), "\\" | "`" | "^");
    if is_alone && let Some(next) = source.line_range(last_line + 1) {
        return Ok(vec![Edit::delete(first.start..next.start)]);
    }

    let spaces_after = after.len() - after.trim_start_matches([' ', '\t']).len();
    let removed = if spaces_after > 0 {
        range.start..range.end + spaces_after
    } else {
        before.trim_end_matches([' ', '\t']).len()..range.end
    };
    Ok(vec![Edit::delete(removed)])
}
