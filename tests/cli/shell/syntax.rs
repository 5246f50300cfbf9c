//! Shell: syntax.
