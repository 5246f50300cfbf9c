//! CI systems.

mod github;
mod gitlab;
mod jenkins;
mod others;
