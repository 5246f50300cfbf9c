//! Shell: flow.
