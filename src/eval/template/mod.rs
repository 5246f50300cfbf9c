//! Go templates with the functions of Sprig and Helm, evaluated so that output remembers its
//! source.

mod decode;
mod dependency;
mod encode;
mod engine;
mod expression;
mod format;
mod functions;
mod merge;
mod meter;
mod search;
mod source;
#[cfg(test)]
mod tests;
mod traced;
mod value;

pub use dependency::{DependsOn, Toggle};
pub use engine::{Candidate, Engine, Environment};
pub use functions::{base64_of, yaml_of};
pub use meter::Meter;
pub use search::{Mention, Search};
pub use source::{Definition, Template};
pub use traced::{Traced, TracedSource};
pub use value::{Data, Key, Object, Place, Value};

use crate::model::Limit;
