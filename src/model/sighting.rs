//! Text with a grant's shape, found without following any value to a launch.

use serde::Serialize;

use super::{Span, Workload};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// A reader followed it to the launch.
    Traced,
    Sighted,
}

/// Its scope does not show it harmless, so it is reported unless a reader accounts for it.
#[derive(Clone, Debug)]
pub struct Sighting {
    /// The function or file around it, holding only what it grants.
    pub holder: Workload,
    /// Where that function is named.
    pub function: Option<Span>,
    /// A traced grant of its kind anywhere in here is the same grant.
    pub extent: Span,
}

/// Why a file, a call or a sighting gave nothing.
#[derive(Clone, Debug)]
pub struct Skip {
    pub path: String,
    /// Nothing for a whole file.
    pub span: Option<Span>,
    pub reason: String,
}
