//! Colours. Reports always write them, and the stream drops them where they are not wanted.

use anstyle::{AnsiColor, Style};

use crate::model::{Reach, Severity};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn of_severity(severity: Severity) -> Style {
    match severity {
        Severity::Critical => AnsiColor::Magenta.on_default().bold(),
        Severity::High => BAD,
        Severity::Medium => AnsiColor::Yellow.on_default().bold(),
        Severity::Low => AnsiColor::Cyan.on_default(),
    }
}

pub fn of_reach(reach: Reach) -> Style {
    match reach {
        Reach::HostRoot => of_severity(Severity::Critical),
        Reach::HostUser => of_severity(Severity::High),
        Reach::Unknown | Reach::HostFiles => of_severity(Severity::Medium),
        Reach::Network => of_severity(Severity::Low),
        Reach::Contained => GOOD,
    }
}
