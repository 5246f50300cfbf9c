//! Go templates with the functions of Sprig and Helm, evaluated so that output remembers its source.

mod budget;
mod cause;
mod decode;
mod encode;
mod engine;
mod expression;
mod format;
mod functions;
mod merge;
mod parse;
mod survey;
mod traced;
mod value;

pub use budget::{Budget, Limit};
pub use cause::{Cause, Lever};
pub use engine::{Engine, Host, Opening};
pub use functions::{base64_of, yaml_of};
pub use parse::{Definition, Template};
pub use survey::{Mention, Survey};
pub use traced::{Cited, Traced};
pub use value::{Data, Key, Object, Place, Value};
