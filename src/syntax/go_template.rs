//! Go templates, parsed by `gotmpl` with corrections where it differs from Go.

use gotmpl::TemplateError;
use gotmpl::parse::{DefineNode, ListNode, Node, Parser};

/// The parser recurses once for each `else if` of a chain, with no limit of its own.
const MAX_ELSE_BRANCHES: usize = 10_000;
/// The parser stops in silence at a stray `end` and accepts a missing one. Either loses this
/// action.
const END_MARKER: &str = "{{nil}}";

/// The body and the `define` blocks, or else the line and cause of the error.
pub fn parse(text: &str) -> Result<(ListNode, Vec<DefineNode>), (usize, String)> {
    if memchr::memmem::find_iter(text.as_bytes(), "else").nth(MAX_ELSE_BRANCHES).is_some() {
        return Err((
            1,
            format!("it has more than the limit of {MAX_ELSE_BRANCHES} `else` branches"),
        ));
    }

    let mut marked = with_comments_widened(text);
    // The line end keeps a final `{` of the text from joining the marker.
    marked.extend(["\n", END_MARKER]);
    let parse = |text: &str| Parser::new(text, "{{", "}}").and_then(Parser::parse);
    let parsed = parse(&marked).or_else(|_| parse(&without_trailing_pipes(&marked)));
    let (mut body, definitions) = parsed.map_err(|error| match error {
        // The rest of the message quotes the file, which may hold a secret.
        TemplateError::Parse { line, message, .. } | TemplateError::Lex { line, message, .. } => (
            line,
            format!(
                "the template is malformed: {}",
                message.split([':', '(']).next().unwrap_or_default().trim()
            ),
        ),
        _ => (1, "the template is malformed".to_owned()),
    })?;
    if !matches!(body.nodes.pop(), Some(Node::Action(action)) if action.pos.offset > text.len()) {
        return Err((1, "the template's blocks and its `end` actions do not pair up".to_owned()));
    }

    if let Some(Node::Text(last)) = body.nodes.last_mut() {
        last.text = last.text.strip_suffix('\n').unwrap_or(&last.text).into();
    }

    Ok((body, definitions))
}

/// The parser trims on both sides of `{{- /* … */}}`. So such a comment loses its `-`, and opens
/// before the white space that it was to trim instead. That keeps every offset.
fn with_comments_widened(text: &str) -> String {
    let mut widened = String::with_capacity(text.len() + 1 + END_MARKER.len());
    for at in memchr::memmem::find_iter(text.as_bytes(), "/*") {
        let Some(before) = text[widened.len()..at].trim_end().strip_suffix("{{-") else {
            widened.push_str(&text[widened.len()..at]);
            continue;
        };
        let opening = widened.len() + before.len();
        // A brace must stay apart from the two that follow it.
        let kept = before.trim_end().len() + usize::from(before.trim_end().ends_with('{'));
        let (kept, space) = before.split_at(before.ceil_char_boundary(kept));
        widened.extend([kept, "{{", space, " ", &text[opening + "{{-".len()..at]]);
    }

    widened.push_str(&text[widened.len()..]);
    widened
}

/// Go accepts `{{ x | f | }}`. Blanking the last pipe keeps every offset.
fn without_trailing_pipes(text: &str) -> String {
    let ends_pipeline =
        |rest: &str| ["}}", "-}}", ")"].iter().any(|end| rest.trim_start().starts_with(end));
    let mut is_in_action = false;
    let blank = |(at, character): (usize, char)| {
        is_in_action =
            text[at..].starts_with("{{") || (is_in_action && !text[at..].starts_with("}}"));
        if is_in_action && character == '|' && ends_pipeline(&text[at + 1..]) {
            ' '
        } else {
            character
        }
    };

    text.char_indices().map(blank).collect()
}
