//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::base::Result;

const MOST_LINKS: usize = 40;

/// Systems allow 255 bytes, and a file has eight more in its name just before it is whole.
const LONGEST_NAME: usize = 247;

/// Runs `write` on a temporary file beside `path`, and gives it that name only once it is whole.
///
/// An older file keeps its contents until then, and passes on its owner and permissions. A link is
/// followed, and a device or a pipe is written directly.
///
/// # Errors
/// Those of `write`, and any failure to create, flush or rename the file.
pub fn write_atomically(
    path: &Path,
    write: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let Some(mut file) = replacement(path)? else {
        return write(&mut File::options().append(true).open(path)?);
    };
    write(&mut file)?;
    Ok(file.commit()?)
}

/// Tells beforehand whether [`write_atomically`] can write to `path`, and changes nothing.
///
/// # Errors
/// If [`write_atomically`] could not begin.
pub fn check_writable(path: &Path) -> Result<()> {
    Ok(replacement(path).map(drop)?)
}

/// `None` for a device or a pipe.
fn replacement(path: &Path) -> io::Result<Option<AtomicWriteFile>> {
    let older = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let names_a_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    if names_a_folder || older.as_ref().is_some_and(fs::Metadata::is_dir) {
        return Err(ErrorKind::IsADirectory.into());
    }
    // These name an open stream, even where that leads to a file.
    let streams = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    let is_stream = streams.iter().any(|name| path.starts_with(name));
    if older.as_ref().is_some_and(|older| is_stream || !older.is_file()) {
        return Ok(None);
    }
    // Not `canonicalize`, which fails for a link to a file that is yet to be made.
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let path = std::iter::successors(Some(path.to_owned()), target).take(MOST_LINKS).last();
    let path = path.expect("starts with the path itself");
    if path.file_name().is_some_and(|name| name.len() > LONGEST_NAME) {
        return Err(io::Error::other(format!("its name has more than {LONGEST_NAME} bytes")));
    }
    let mut options = AtomicWriteFile::options();
    if older.is_some() {
        // Renaming would replace even a file that may not be written.
        File::options().write(true).open(&path)?;
        #[cfg(unix)]
        atomic_write_file::unix::OpenOptionsExt::preserve_owner(&mut options, true);
    }
    options.open(path).map(Some).map_err(|error| match error.kind() {
        ErrorKind::PermissionDenied if older.is_some() => {
            let reason = "it cannot be replaced whole and keep its owner; remove it first, or \
                          choose another name";
            io::Error::new(error.kind(), reason)
        }
        _ => error,
    })
}
