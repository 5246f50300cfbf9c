//! The authority diff in each format.
