//! A finding's excerpt, as miette draws it.

use std::fmt;
use std::ops::Range;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents, ThemeStyles,
};

use super::layout::{columns, head, tail};
use crate::model::Finding;
use crate::report::excerpt::{self, Line};
use crate::report::{Report, escape};

/// What miette puts around a path or a line of source, apart from the line's number.
const FRAME_COLUMNS: usize = 8;
/// How much of a line that is too wide is kept in front of the mark.
const LEAD_COLUMNS: usize = 8;

pub struct Excerpts<'a> {
    report: &'a Report<'a>,
    handler: GraphicalReportHandler,
}

/// A few lines that carry their own place in the file.
#[derive(Debug)]
struct Window {
    path: String,
    line: usize,
    column: usize,
    text: String,
    mark: Range<usize>,
}

impl<'a> Excerpts<'a> {
    pub fn new(report: &'a Report<'a>) -> Self {
        let plain = ThemeStyles::none();
        let styles = ThemeStyles {
            link: plain.link.cyan(),
            highlights: vec![plain.link.bold()],
            ..ThemeStyles::ansi()
        };
        let theme = GraphicalTheme { styles, ..GraphicalTheme::unicode() };
        let handler =
            GraphicalReportHandler::new_themed(theme).with_context_lines(0).with_links(false);
        Self { report, handler }
    }

    /// The lines of the drawing, at most `width` columns wide. A place with no text has none.
    pub fn draw(&self, finding: &Finding, width: usize) -> Option<Vec<String>> {
        let window = self.window(finding, width)?;
        let mut drawing = String::new();
        self.handler.render_report(&mut drawing, &window).ok()?;
        // miette opens with a message of its own, and the report has already given one.
        Some(
            drawing
                .lines()
                .skip_while(|line| !line.contains('╭'))
                .map(|line| line.trim_end().to_owned())
                .collect(),
        )
    }

    fn window(&self, finding: &Finding, width: usize) -> Option<Window> {
        let place = &finding.location;
        let room = width - FRAME_COLUMNS - place.end_line.to_string().len();
        let lines = excerpt::of(self.report.survey, finding);
        let lines: Vec<Line> = lines.into_iter().map(|line| narrowed(line, room)).collect();
        let first = lines.first()?;

        let (mut text, mut mark) = (String::new(), first.mark.clone());
        for line in &lines {
            mark.end = text.len() + line.mark.end;
            text.extend([&line.text, "\n"]);
        }

        let position = format!(":{}:{}", first.number, place.column);
        let path = self.report.path(&place.path);
        let path = tail(&escape::line(&path), room.saturating_sub(position.len()));
        Some(Window { path, line: first.number, column: place.column, text, mark })
    }
}

/// The part of a line around its mark that fits in `room` columns.
fn narrowed(line: Line, room: usize) -> Line {
    if columns(&line.text) <= room {
        return line;
    }

    let (before, rest) = line.text.split_at(line.mark.start);
    let marked = columns(&line.text[line.mark.clone()]);
    let lead = tail(before, room.saturating_sub(marked + 1).max(LEAD_COLUMNS));
    let kept = head(rest, room.saturating_sub(columns(&lead) + 1));
    let ellipsis = if kept.len() < rest.len() { "…" } else { "" };

    let mark = lead.len()..lead.len() + line.mark.len().min(kept.len());
    Line { number: line.number, text: format!("{lead}{kept}{ellipsis}"), mark }
}

impl SourceCode for Window {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (whole, lines) = ((0..self.text.len()).into(), self.text.lines().count());
        let (line, column) = (self.line - 1, self.column - 1);
        Ok(Box::new(MietteSpanContents::new_named(
            self.path.clone(),
            self.text.as_bytes(),
            whole,
            line,
            column,
            lines,
        )))
    }
}

impl Diagnostic for Window {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(self.mark.clone()))))
    }
}

impl std::error::Error for Window {}

impl fmt::Display for Window {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
