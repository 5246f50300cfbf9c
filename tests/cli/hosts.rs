//! Files that hold shell.
