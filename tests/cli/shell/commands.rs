//! Shell: commands.
