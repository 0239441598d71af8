//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::error::Result;

const MOST_LINKS: usize = 40;

/// Runs `write` on a temporary file beside `path`, and gives it that name only once it is whole.
///
/// An older file keeps its contents until then, and passes on its permissions. A link is
/// followed, and a device or a pipe is written directly.
///
/// # Errors
/// Those of `write`, and any failure to create, flush or rename the file.
#[doc(hidden)] // For the command.
pub fn write_atomically(
    path: &Path,
    write: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let older = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => Some(found?),
    };
    // These name an open stream, even where that leads to a file.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name));
    if is_stream || older.as_ref().is_some_and(|older| !older.is_file()) {
        return write(&mut File::options().append(true).open(path)?);
    }
    // Not `canonicalize`, which fails for a link to a file that is yet to be made.
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let path = std::iter::successors(Some(path.to_owned()), target).take(MOST_LINKS).last();
    let path = path.expect("starts with the path itself");
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    if older.is_some() {
        // Renaming would replace even a file that may not be written.
        File::options().write(true).open(&path)?;
    }
    let fill = |mut file: &File| {
        older.map_or(Ok(()), |older| file.set_permissions(older.permissions()))?;
        write(&mut file)?;
        Result::<()>::Ok(file.sync_all()?)
    };
    let mut temporary = tempfile::Builder::new();
    temporary.prefix(".sparlin-");
    let whole = match unnamed::create(folder) {
        Some(file) => {
            fill(&file)?;
            temporary.make_in(folder, |name| unnamed::link(&file, name))?.into_temp_path()
        }
        None => {
            // Created as any file is, and not private as temporary ones are.
            let file = temporary.make_in(folder, |name| File::create_new(name))?;
            fill(file.as_file())?;
            file.into_temp_path()
        }
    };
    Ok(whole.persist(path).map_err(|failure| failure.error)?)
}

/// A file with no name vanishes with the process, however that ends.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` if the file system has no such files, or they could not be named later.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io::{ErrorKind, Result};
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}
