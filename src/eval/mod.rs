//! Interpreters that follow values without running anything. They know nothing of containers.

pub mod code;
pub mod expansion;
pub mod expression;
pub mod github_expression;
pub mod just;
pub mod make;
pub mod recipe;
pub mod shell;
pub mod template;
pub mod windows;
