//! What grants mean: how they are classified, ordered, merged and worded.

pub mod kit;
