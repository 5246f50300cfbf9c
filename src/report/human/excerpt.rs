//! A finding's own lines, masked, clipped and escaped, as miette draws them.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents, ThemeStyles,
};

use crate::model::{Location, Span};
use crate::report::escape;
use crate::scan::Survey;

const MAX_LINES: usize = 4;
/// miette draws a line of any length, and panics on a label far enough along one.
const MAX_LINE_BYTES: usize = 110;
/// How much of a clipped line is kept in front of the mark.
const LEAD_BYTES: usize = 24;
const MASK_LENGTH: usize = 3;

pub struct Excerpts<'a> {
    survey: &'a Survey<'a>,
    handler: GraphicalReportHandler,
    /// A minified file has all of its findings on one line, which is masked once.
    masked: HashMap<Span, String>,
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
    pub fn new(survey: &'a Survey<'a>) -> Self {
        let plain = ThemeStyles::none();
        let styles = ThemeStyles {
            link: plain.link.cyan(),
            highlights: vec![plain.link.bold()],
            ..ThemeStyles::ansi()
        };
        let theme = GraphicalTheme { styles, ..GraphicalTheme::unicode() };
        let handler =
            GraphicalReportHandler::new_themed(theme).with_context_lines(0).with_links(false);
        Self { survey, handler, masked: HashMap::new() }
    }

    /// The lines of the drawing. A place with no text has none.
    pub fn draw(&mut self, place: &Location) -> Option<Vec<String>> {
        let window = self.window(place)?;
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

    fn window(&mut self, place: &Location) -> Option<Window> {
        let source = self.survey.repo.source(place.span.file);
        let numbers = place.line..=place.end_line.min(place.line + MAX_LINES - 1);
        let lines: Vec<Range<usize>> =
            numbers.filter_map(|number| source.line_range(number)).collect();
        let whole = lines.first()?.start..lines.last()?.end;

        let mask = || self.survey.redactor.excerpt(&source, whole.clone());
        let masked = self.masked.entry(source.span(whole.clone())).or_insert_with(mask);
        let text_of =
            |line: &Range<usize>| masked.get(line.start - whole.start..line.end - whole.start);
        let texts: Vec<&str> = lines.iter().map(text_of).collect::<Option<_>>()?;

        let indent = |text: &&str| {
            Some(text.len() - text.trim_start_matches([' ', '\t']).len())
                .filter(|at| *at < text.len())
        };
        let margin = texts.iter().filter_map(indent).min()?;

        let mut text = String::new();
        let mut mark = 0..0;
        for (line, whole_line) in lines.iter().zip(texts) {
            let within = |offset: u32| (offset as usize).saturating_sub(line.start + margin);
            let marked = within(place.span.start)..within(place.span.end);
            let (shown, marked) = clip(whole_line.get(margin..).unwrap_or_default(), marked);
            if text.is_empty() {
                mark.start = marked.start;
            }
            mark.end = text.len() + marked.end;
            text.extend([&shown, "\n"]);
        }
        Some(Window {
            path: escape::line(&place.path).into_owned(),
            line: place.line,
            column: place.column,
            text,
            mark,
        })
    }
}

/// The part of a line around `mark`, escaped, and where the mark then lies.
fn clip(line: &str, mark: Range<usize>) -> (String, Range<usize>) {
    let fits = line.len().min(mark.end) <= MAX_LINE_BYTES;
    let start =
        if fits { 0 } else { line.floor_char_boundary(mark.start.saturating_sub(LEAD_BYTES)) };
    let end = line.floor_char_boundary(start + MAX_LINE_BYTES);
    let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    let lead = ellipsis(start > 0);
    let shown = format!("{lead}{}{}", printable(&line[start..end]), ellipsis(end < line.len()));

    let moved = |offset: usize| {
        let before = &line[start..line.floor_char_boundary(offset.clamp(start, end))];
        shown.floor_char_boundary(lead.len() + printable(before).len())
    };
    let mark = moved(mark.start)..moved(mark.end);
    (shown, mark)
}

/// Escapes text and shortens each mask, whose length would give away that of its secret.
fn printable(text: &str) -> String {
    let mut run = 0;
    let within_mask = |character: &char| {
        run = if *character == '*' { run + 1 } else { 0 };
        run <= MASK_LENGTH
    };
    escape::line(text).chars().filter(within_mask).collect()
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
