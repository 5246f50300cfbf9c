//! Shell: files.
