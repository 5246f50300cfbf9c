//! Writes a file so that it is whole or untouched, whatever happens.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path};

/// Swaps in the content at once. A file that exists keeps its mode, and stays behind any link.
pub fn replace(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = file.canonicalize().or_else(|_| path::absolute(file))?;
    let mut draft = tempfile::Builder::new()
        .make_in(file.parent().unwrap_or(&file), |path| File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(&file) {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&file)?;
    Ok(())
}
