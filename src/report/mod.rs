//! A scan's results in each format.

pub mod json;
