//! Trees into workloads, one folder or file per kind of input. No input imports another: what
//! they share is in `decode`, and embedded text goes through `dispatch`.

mod agents;
mod ci;
mod code;
mod compose;
mod devcontainer;
mod dispatch;
mod dockerfile;
pub mod documents;
mod helm;
mod infrastructure;
mod inspect;
pub mod kit;
mod kubernetes;
mod kustomize;
mod mcp;
mod recipes;
mod shell;
pub mod sightings;
mod values;

pub use compose::is_main_file as is_main_compose_file;
pub use dispatch::Inputs;
pub use dockerfile::built_image;

use crate::decode::Context;
use crate::knowledge::prefilter;
use crate::repo::{Repo, Source};
use crate::syntax::Node;

/// An input that is known by its path, and reads one or more files as a unit.
pub struct UnitInput {
    /// The path of the unit that owns this file. Called for every file, so it must be cheap.
    pub claim: fn(&Repo, &str) -> Option<String>,
    pub read: fn(&mut Context, &str),
}

/// An input that is one YAML, JSON or TOML file which no unit claims. It is parsed once for all.
pub struct DocumentInput {
    /// Judges a path and its text before any parsing.
    pub interest: fn(&str, &str) -> Interest,
    /// Must check the documents' shape, since every interested input gets to see them.
    pub read: fn(&mut Context, &Source, &[Node]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    /// Worth parsing, but a syntax error shows only that the file is something else.
    Possible,
    /// Of this kind, so a syntax error is a finding.
    Certain,
}

impl Interest {
    /// For a file that a prefilter rejects. With the prefilters off, it is parsed after all.
    fn filtered_out() -> Self {
        if prefilter::is_off() { Self::Possible } else { Self::None }
    }
}

pub const UNIT_INPUTS: &[UnitInput] = &[
    helm::UNIT,
    compose::UNIT,
    kustomize::UNIT,
    devcontainer::UNIT,
    dockerfile::UNIT,
    ci::UNIT,
    recipes::UNIT,
    shell::UNIT,
    code::UNIT,
    infrastructure::TERRAFORM_UNIT,
    infrastructure::NOMAD_UNIT,
];

const DOCUMENT_INPUTS: &[&[DocumentInput]] = &[
    kubernetes::DOCUMENTS,
    compose::DOCUMENTS,
    values::DOCUMENTS,
    ci::DOCUMENTS,
    recipes::DOCUMENTS,
    mcp::DOCUMENTS,
    agents::DOCUMENTS,
    inspect::DOCUMENTS,
    kit::DOCUMENTS,
    infrastructure::DOCUMENTS,
];
