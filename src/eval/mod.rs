//! Interpreters that follow values without running anything. They know nothing of containers.

pub mod code;
pub mod shell;
pub mod template;
