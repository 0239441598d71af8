//! A regular file of which all threads read a part each.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;

use crate::host::team::Team;

/// Bytes that are copied in about the time of a multiply-add.
const BYTES_PER_UNIT_OF_WORK: usize = 8;

pub(super) struct ParallelFile {
    file: File,
    position: u64,
    len: u64,
}

impl ParallelFile {
    pub fn new(file: File, len: u64) -> Self {
        Self { file, position: 0, len }
    }
}

impl Read for ParallelFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let known = self.len.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let failure = OnceLock::new();
        let team = Team::new(None, known / BYTES_PER_UNIT_OF_WORK);
        team.run_chunks(&mut buffer[..known], |start, part| {
            if let Err(error) = self.file.read_exact_at(part, self.position + start as u64) {
                _ = failure.set(error);
            }
        });
        let count = match failure.into_inner() {
            None if known > 0 => known,
            Some(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(error),
            // The file may have grown or shrunk, or be one that does not tell its length.
            _ => self.file.read_at(buffer, self.position)?,
        };
        self.position += count as u64;
        Ok(count)
    }
}
