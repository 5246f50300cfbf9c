//! A finding's excerpt, as miette draws it.

use std::fmt;
use std::ops::Range;

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError,
    MietteSpanContents, SourceCode, SourceSpan, SpanContents, ThemeStyles,
};

use crate::model::Finding;
use crate::report::{escape, excerpt};
use crate::scan::Survey;

pub struct Excerpts<'a> {
    survey: &'a Survey<'a>,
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
        Self { survey, handler }
    }

    /// The lines of the drawing. A place with no text has none.
    pub fn draw(&self, finding: &Finding) -> Option<Vec<String>> {
        let window = self.window(finding)?;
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

    fn window(&self, finding: &Finding) -> Option<Window> {
        let lines = excerpt::of(self.survey, finding);
        let first = lines.first()?;

        let (mut text, mut mark) = (String::new(), first.mark.clone());
        for line in &lines {
            mark.end = text.len() + line.mark.end;
            text.extend([&line.text, "\n"]);
        }

        let path = escape::line(&finding.location.path).into_owned();
        Some(Window { path, line: first.number, column: finding.location.column, text, mark })
    }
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
