//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::error::Result;

/// Runs `write` on a temporary file beside `path`, and gives it that name only once it is whole.
///
/// An older file keeps its contents until then, and passes on its permissions. A link is
/// followed, and a device or a pipe is written directly.
///
/// # Errors
/// Those of `write`, and any failure to create, flush or rename the file.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let older = fs::metadata(path).ok();
    // These name an open stream, even where that leads to a file.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name));
    if is_stream || older.as_ref().is_some_and(|older| !older.is_file()) {
        return write(&mut File::options().append(true).open(path)?);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    // Created as any file is, and not private as temporary ones are.
    let mut temporary = tempfile::Builder::new()
        .prefix(".sparlin-")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(older) = older {
        temporary.as_file().set_permissions(older.permissions())?;
    }
    write(temporary.as_file_mut())?;
    temporary.as_file().sync_all()?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
