//! Writes into a block or flow collection in the style that it already has.

use std::ops::Range;

use super::document::{Step, children};
use super::{Edit, Planned, UNFAMILIAR};
use crate::model::Span;
use crate::repo::Source;
use crate::syntax::Node;

const DEFAULT_INDENT: usize = 2;

/// A value to be written.
#[derive(Clone, Debug)]
pub enum New<'a> {
    /// A boolean or a number.
    Bare(&'a str),
    String(&'a str),
    List(Vec<&'a str>),
    /// A list of other values than strings.
    Items(Vec<New<'a>>),
    Map(Vec<(&'a str, New<'a>)>),
}

impl New<'_> {
    /// The items of a list.
    pub fn items(&self) -> Option<Vec<Self>> {
        match self {
            Self::List(strings) => Some(strings.iter().copied().map(Self::String).collect()),
            Self::Items(items) => Some(items.clone()),
            _ => None,
        }
    }
}

pub struct Layout<'a> {
    pub source: &'a Source,
    pub is_json: bool,
}

impl Layout<'_> {
    pub fn add(&self, map: &Node, entries: &[(&str, New)]) -> Planned {
        if self.is_flow(map) {
            return self.extend_flow(
                map,
                entries.iter().map(|(key, value)| self.flow_entry(key, value)).collect(),
            );
        }
        let column = self.column(self.start(map));
        let lines = block_lines(self, entries, column, self.indent_step(map));
        Ok(vec![self.after_block(map, &lines)])
    }

    pub fn append(&self, list: &Node, items: &[New]) -> Planned {
        let items: Vec<String> = items.iter().map(|item| self.flow(item)).collect();
        if self.is_flow(list) {
            return self.extend_flow(list, items);
        }
        let margin = " ".repeat(self.column(self.start(list)));
        Ok(vec![self.after_block(
            list,
            &items.iter().map(|item| format!("{margin}- {item}")).collect::<Vec<_>>(),
        )])
    }

    pub fn replace(&self, node: &Node, value: &New) -> Edit {
        let range = node.origin().span.range();
        // `key:` with no value has no space after its colon.
        let space = if range.is_empty() { " " } else { "" };
        Edit { range, text: format!("{space}{}", self.flow(value)) }
    }

    /// Replaces a collection with an empty one.
    pub fn empty(&self, step: Step) -> Edit {
        let brackets = if step.node.is_list() { "[]" } else { "{}" };
        if self.is_flow(step.node) {
            return Edit {
                range: self.start(step.node)..step.node.origin().span.range().end,
                text: brackets.to_owned(),
            };
        }

        let content = self.start(step.node);
        let before = self.source.text[..content].trim_end();
        let start = if before.ends_with(':') { before.len() } else { content };
        let end = self.block_end(content, step.node.is_list());
        Edit { range: start..end, text: format!(" {brackets}") }
    }

    /// Removes neighbouring children of a collection that has others.
    pub fn remove(&self, parent: &Node, run: &[Step]) -> Planned {
        let (Some(first), Some(last)) = (run.first(), run.last()) else {
            return Err(UNFAMILIAR);
        };
        if self.is_flow(parent) {
            return Ok(
                self.remove_from_flow(parent, first.span().range().start..last.span().range().end)
            );
        }

        let column = self.column(self.start(parent));
        // An item starts at its dash, which stands in the list's column.
        let start_of = |span: Span| {
            let before = self.source.text[..span.range().start].trim_end().len();
            if parent.is_list() { before.saturating_sub(1) } else { span.range().start }
        };
        let start = start_of(first.span());
        let end = self.child_end(start_of(last.span()), parent.is_map());
        let line = self.line(start);
        if self.column(start) != column || !self.source.text[line.start..start].trim().is_empty() {
            return Err(UNFAMILIAR);
        }

        // The line end before the run goes with it, but no blank line above that.
        let previous_end = self.source.text[..line.start].trim_end_matches(['\n', '\r']).len();
        let from = previous_end.max(line.start.saturating_sub(self.line_end().len()));
        Ok(vec![Edit::delete(from..end)])
    }

    fn remove_from_flow(&self, parent: &Node, range: Range<usize>) -> Vec<Edit> {
        let text = &self.source.text;
        let after = text[range.end..].trim_start();
        let own_comma = after
            .strip_prefix(',')
            .map(|rest| text.len() - rest.trim_start_matches([' ', '\t']).len());
        let end = own_comma.unwrap_or(range.end);
        let line = self.line(range.start);
        let is_alone = text[line.start..range.start].trim().is_empty() && end >= self.line(end).end;
        let start =
            if is_alone { line.start.saturating_sub(self.line_end().len()) } else { range.start };
        if own_comma.is_some() {
            return vec![Edit::delete(start..end)];
        }

        // The last item has no comma of its own, so the one before it goes.
        let previous = children(parent)
            .map(|child| child.span().range().end)
            .filter(|end| *end <= range.start)
            .max();
        let comma = previous.and_then(|from| Some(from + text[from..range.start].find(',')?));
        match comma {
            Some(comma) if text[comma + 1..range.start].trim().is_empty() => {
                vec![Edit::delete(comma..end)]
            }
            // A comment stands between, and stays.
            _ => comma
                .map(|comma| Edit::delete(comma..comma + 1))
                .into_iter()
                .chain([Edit::delete(start..end)])
                .collect(),
        }
    }

    fn extend_flow(&self, node: &Node, parts: Vec<String>) -> Planned {
        let text = &self.source.text;
        let close = node.origin().span.range().end.checked_sub(1).ok_or(UNFAMILIAR)?;
        let last = children(node).last().map(|child| child.span().range());
        let Some(last) = last.filter(|last| self.line(last.end).end <= close) else {
            let end = text[..close].trim_end().len();
            let comma = if text[..end].ends_with(['[', '{']) {
                ""
            } else if text[..end].ends_with(',') {
                " "
            } else {
                ", "
            };
            return Ok(vec![Edit::insert(end, format!("{comma}{}", parts.join(", ")))]);
        };

        // The bracket closes on a later line, so each part gets a line, after any comment.
        let line = &text[self.line(last.start)];
        let margin =
            format!("{}{}", self.line_end(), &line[..line.len() - line.trim_start().len()]);
        let lines =
            parts.iter().map(|part| format!("{margin}{part}")).collect::<Vec<_>>().join(",");
        let line_end = self.line(last.end).end;
        let has_trailing_comma = text[last.end..].trim_start().starts_with(',');
        if has_trailing_comma {
            Ok(vec![Edit::insert(line_end, lines + ",")])
        } else if line_end == last.end {
            Ok(vec![Edit::insert(line_end, format!(",{lines}"))])
        } else {
            Ok(vec![Edit::insert(last.end, ","), Edit::insert(line_end, lines)])
        }
    }

    fn after_block(&self, node: &Node, lines: &[String]) -> Edit {
        let end = self.block_end(self.start(node), node.is_list());
        Edit::insert(end, lines.iter().flat_map(|line| [self.line_end(), line]).collect::<String>())
    }

    /// The end of the last line of the block collection whose first child starts at `start`.
    fn block_end(&self, start: usize, is_list: bool) -> usize {
        self.extent(start, |line| {
            !line.starts_with("---") && !line.starts_with("...") && (!is_list || is_item(line))
        })
    }

    /// The end of the last line of the child at `start`. A key's list, and a closing bracket, may
    /// be indented no further than the key.
    fn child_end(&self, start: usize, is_entry: bool) -> usize {
        self.extent(start, |line| line.starts_with([']', '}']) || (is_entry && is_item(line)))
    }

    /// Runs over deeper lines, and over lines in the same column that `continues` accepts.
    fn extent(&self, start: usize, continues: impl Fn(&str) -> bool) -> usize {
        let column = self.column(start);
        let mut end = self.line(start).end;
        for range in
            (self.source.line_of(start) + 1..).map_while(|line| self.source.line_range(line))
        {
            let line = &self.source.text[range.clone()];
            let content = line.trim_start();
            let depth = line.len() - content.len();
            if content.is_empty() || (content.starts_with('#') && depth <= column) {
                continue;
            }
            if depth < column || (depth == column && !continues(content)) {
                break;
            }
            end = range.end;
        }
        end
    }

    /// Where a collection's content starts, past its anchor, tag and comments.
    fn start(&self, node: &Node) -> usize {
        let text = &self.source.text;
        let mut rest = text[node.origin().span.range().start..].trim_start();
        while rest.starts_with(['&', '!', '#']) {
            let is_comment = rest.starts_with('#');
            rest = rest
                .trim_start_matches(|c: char| {
                    if is_comment { !matches!(c, '\n' | '\r') } else { !c.is_whitespace() }
                })
                .trim_start();
        }
        text.len() - rest.len()
    }

    fn is_flow(&self, node: &Node) -> bool {
        self.source.text[self.start(node)..].starts_with(['[', '{'])
    }

    /// How far the file indents a nested map, judged by the nearest one above.
    fn indent_step(&self, map: &Node) -> usize {
        let lines = (1..=self.source.line_of(self.start(map)))
            .rev()
            .filter_map(|line| self.source.line_range(line));
        let lines: Vec<&str> = lines.take(64).map(|range| &self.source.text[range]).collect();
        let depth = |line: &str| line.len() - line.trim_start().len();
        let nested = lines.windows(2).find(|pair| {
            pair[1].ends_with(':')
                && !is_item(pair[0].trim_start())
                && depth(pair[0]) > depth(pair[1])
        });
        nested.map_or(DEFAULT_INDENT, |pair| depth(pair[0]) - depth(pair[1]))
    }

    fn line(&self, offset: usize) -> Range<usize> {
        self.source.line_range(self.source.line_of(offset)).unwrap_or(offset..offset)
    }

    fn column(&self, offset: usize) -> usize {
        offset - self.line(offset).start
    }

    pub fn line_end(&self) -> &'static str {
        let rest = &self.source.text[self.line(0).end..];
        ["\r\n", "\r"].into_iter().find(|end| rest.starts_with(end)).unwrap_or("\n")
    }

    fn flow(&self, value: &New) -> String {
        match value {
            New::Bare(text) => (*text).to_owned(),
            New::String(text) => self.string(text),
            New::List(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|item| self.string(item)).collect::<Vec<_>>().join(", ")
                )
            }
            New::Items(items) => format!(
                "[{}]",
                items.iter().map(|item| self.flow(item)).collect::<Vec<_>>().join(", ")
            ),
            New::Map(entries) => {
                format!(
                    "{{{}}}",
                    entries
                        .iter()
                        .map(|(key, value)| self.flow_entry(key, value))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }

    fn flow_entry(&self, key: &str, value: &New) -> String {
        format!("{}: {}", self.string(key), self.flow(value))
    }

    /// Only our own constants and plain paths are written, and none needs an escape.
    fn string(&self, text: &str) -> String {
        let is_plain = !self.is_json && !text.contains(':') && text.parse::<f64>().is_err();
        if is_plain { text.to_owned() } else { format!("\"{text}\"") }
    }
}

fn block_lines(
    layout: &Layout,
    entries: &[(&str, New)],
    column: usize,
    step: usize,
) -> Vec<String> {
    let margin = " ".repeat(column);
    let mut lines = Vec::new();
    for (key, value) in entries {
        match value {
            New::Map(inner) => {
                lines.push(format!("{margin}{key}:"));
                lines.extend(block_lines(layout, inner, column + step, step));
            }
            New::Items(items) => {
                lines.push(format!("{margin}{key}:"));
                let margin = " ".repeat(column + step);
                lines.extend(items.iter().map(|item| format!("{margin}- {}", layout.flow(item))));
            }
            _ => lines.push(format!("{margin}{key}: {}", layout.flow(value))),
        }
    }
    lines
}

fn is_item(line: &str) -> bool {
    line == "-" || line.starts_with("- ")
}
