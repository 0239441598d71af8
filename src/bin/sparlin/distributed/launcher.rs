//! Standard output under `mpirun`, which passes it on and says nothing if that fails.

use std::io::{Write, stdout};

/// Where a failure to write is seen, if the launcher is this process's parent.
pub fn standard_output() -> Box<dyn Write> {
    #[cfg(target_os = "linux")]
    if let Some(output) = linux::launchers_output() {
        return output;
    }
    Box::new(stdout())
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File};
    use std::io::{self, Write, stdout};
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    use std::os::unix::process::parent_id;

    use rustix::fs::{FallocateFlags, fallocate};
    use rustix::io::Errno;

    const LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "orterun", "prte"];

    pub fn launchers_output() -> Option<Box<dyn Write>> {
        let parent = format!("/proc/{}", parent_id());
        let name = fs::read_to_string(format!("{parent}/comm")).ok()?;
        // A wrapper may have sent our output elsewhere, and then has left the launcher's terminal.
        let own = fs::read_link("/proc/self/fd/1").ok()?;
        let is_passed_on = own.starts_with("/dev/pts") || is_pipe_to(&parent)?;
        if !(is_passed_on && LAUNCHERS.iter().any(|launcher| name.starts_with(launcher))) {
            return None;
        }
        let path = format!("{parent}/fd/1");
        let facts = fs::metadata(&path).ok()?;
        let open = || File::options().write(true).open(&path).ok();
        match facts.file_type() {
            kind if kind.is_char_device() || kind.is_file() => {
                Some(Box::new(Reserving { file: open()?, end: facts.len() }))
            }
            // A pipe fails only if its reader has gone, and that reader's own status tells.
            _ => None,
        }
    }

    /// Whether the process has our standard output open.
    fn is_pipe_to(process: &str) -> Option<bool> {
        let identity = |facts: fs::Metadata| (facts.dev(), facts.ino());
        let own = fs::metadata("/proc/self/fd/1").ok().filter(|it| it.file_type().is_fifo())?;
        let files = fs::read_dir(format!("{process}/fd")).ok()?.flatten();
        let mut theirs = files.filter_map(|file| fs::metadata(file.path()).ok()).map(identity);
        let own = identity(own);
        Some(theirs.any(|other| other == own))
    }

    /// Only the launcher knows where the bytes go. So this makes sure that its output takes them,
    /// and then passes them on.
    struct Reserving {
        file: File,
        end: u64,
    }

    impl Write for Reserving {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            // A full device refuses even an empty write.
            let len = (self.file.write(&[])? + bytes.len()) as u64;
            let room = fallocate(&self.file, FallocateFlags::KEEP_SIZE, self.end, len.max(1));
            if let Err(error @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) = room {
                return Err(error.into());
            }
            self.end += len;
            stdout().write_all(bytes).map(|()| bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            stdout().flush()
        }
    }
}
