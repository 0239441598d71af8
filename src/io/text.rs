//! A stream of text, taken a line or a batch of whole lines at a time.

use std::io::{ErrorKind, Read};

use super::unpack::Bytes;
use crate::base::{Error, Result};
use crate::host::limit::HOST;

/// Far above any real line, and low enough to refuse one that never ends.
pub(crate) const LONGEST_LINE: usize = 16 << 20;

/// What a file may have to spare, and what more for each entry. That refuses one that expands
/// without end, and no real one: the format allows a line 1024 characters.
const MOST_BYTES: (u64, u64) = (64 << 20, 1024);

const MOST_LINES: (u64, u64) = (4 << 20, 8);

pub(crate) struct Text<'a> {
    bytes: Bytes<'a>,
    /// Only its first `filled` bytes are text.
    buffer: Vec<u8>,
    filled: usize,
    /// How much of the buffer has been handed out.
    taken: usize,
    /// The bytes that were handed out before those in the buffer.
    dropped: u64,
    ended: bool,
    /// The number of the last line handed out. Whoever takes a batch must add its lines.
    pub line: u64,
}

/// A line without its ending, which is LF, CRLF or CR, and the text after it.
pub(crate) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let Some(end) = memchr::memchr2(b'\n', b'\r', text) else { return (text, &[]) };
    (&text[..end], &text[end + 1 + usize::from(text[end..].starts_with(b"\r\n"))..])
}

pub(super) fn parse_error(line: u64, reason: impl Into<String>) -> Error {
    Error::Parse { line, reason: reason.into() }
}

/// Text from a file, shortened and escaped for a message.
pub(super) fn quote(text: &[u8]) -> String {
    const LONGEST: usize = 40;
    let shown = String::from_utf8_lossy(&text[..text.len().min(LONGEST)]);
    format!("`{}{}`", shown.escape_debug(), if text.len() > LONGEST { "…" } else { "" })
}

pub(crate) fn too_long(line: u64) -> Error {
    parse_error(line, "the line is longer than 16 MiB")
}

/// Errors if the text is far longer than so many entries take.
pub(crate) fn check_length(bytes: u64, lines: u64, entries: usize) -> Result<()> {
    for (found, unit, (spare, each)) in [(bytes, "bytes", MOST_BYTES), (lines, "lines", MOST_LINES)]
    {
        if found > spare + each * entries as u64 {
            let reason = format!(
                "{found} {unit} of text hold only {entries} entries; a file may have {spare}, and \
                 {each} more for each entry"
            );
            return Err(parse_error(lines, reason));
        }
    }
    Ok(())
}

impl<'a> Text<'a> {
    pub fn new(bytes: Bytes<'a>) -> Self {
        Self { bytes, buffer: Vec::new(), filled: 0, taken: 0, dropped: 0, ended: false, line: 0 }
    }

    pub fn next_line(&mut self) -> Result<Option<&[u8]>> {
        self.check_length(0)?;
        let mut whole = self.whole_lines();
        if whole == 0 {
            whole = self.refill(1 << 16)?;
        }
        let (line, rest) = split_line(&self.buffer[self.taken..][..whole]);
        self.taken += whole - rest.len();
        self.line += u64::from(whole > 0);
        Ok((whole > 0).then_some(line))
    }

    /// About `len` bytes of whole lines; none at the end.
    pub fn next_batch(&mut self, len: usize) -> Result<&[u8]> {
        self.taken = self.refill(len)?;
        Ok(&self.buffer[..self.taken])
    }

    /// The bytes that have been handed out.
    pub fn position(&self) -> u64 {
        self.dropped + self.taken as u64
    }

    pub fn check_length(&self, entries: usize) -> Result<()> {
        check_length(self.position(), self.line, entries)
    }

    /// Reads `len` bytes more, and on until there is a whole line. Returns the length of
    /// the whole lines.
    fn refill(&mut self, len: usize) -> Result<usize> {
        self.buffer.copy_within(self.taken..self.filled, 0);
        self.dropped += self.taken as u64;
        self.filled -= std::mem::take(&mut self.taken);
        loop {
            self.read(len)?;
            match self.whole_lines() {
                0 if self.filled > LONGEST_LINE => {
                    return Err(too_long(self.line + 1));
                }
                0 if !self.ended => {}
                whole => return Ok(whole),
            }
        }
    }

    /// Asks for all `len` bytes at once, which lets threads share the reading of a file.
    fn read(&mut self, len: usize) -> Result<()> {
        let end = self.filled + len;
        if self.buffer.len() < end && !self.ended {
            let mut larger = HOST.zeros(end + end / 2)?;
            larger[..self.filled].copy_from_slice(&self.buffer[..self.filled]);
            self.buffer = larger;
        }
        while self.filled < end && !self.ended {
            match self.bytes.read(&mut self.buffer[self.filled..end]) {
                Ok(count) => (self.filled, self.ended) = (self.filled + count, count == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn whole_lines(&self) -> usize {
        let text = &self.buffer[self.taken..self.filled];
        if self.ended {
            return text.len();
        }
        // A last CR may be half of a CRLF.
        let settled = text.strip_suffix(b"\r").unwrap_or(text);
        memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)
    }
}
