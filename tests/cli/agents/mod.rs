//! Agents with another cage than a container, or none.

mod ci;
mod code;
mod diff;
mod jails;
mod scripts;
mod settings;
