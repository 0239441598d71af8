//! A stream of text, taken a line or a batch of whole lines at a time.

use std::io::Read;

use super::unpack::Bytes;
use crate::error::{Error, Result};

/// Far above any real line, and low enough to refuse one that never ends.
const LONGEST_LINE: usize = 16 << 20;

pub(super) struct Text<'a> {
    bytes: Bytes<'a>,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    taken: usize,
    ended: bool,
    /// The number of the last line handed out. Whoever takes a batch must add its lines.
    pub line: u64,
}

/// A line without its ending, which is LF, CRLF or CR, and the text after it.
pub(super) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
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

impl<'a> Text<'a> {
    pub fn new(bytes: Bytes<'a>) -> Self {
        Self { bytes, buffer: Vec::new(), taken: 0, ended: false, line: 0 }
    }

    pub fn next_line(&mut self) -> Result<Option<&[u8]>> {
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

    /// Reads `len` bytes more, and on until there is a whole line. Returns the length of
    /// the whole lines.
    fn refill(&mut self, len: usize) -> Result<usize> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        loop {
            if !self.ended {
                self.ended =
                    self.bytes.by_ref().take(len as u64).read_to_end(&mut self.buffer)? < len;
            }
            match self.whole_lines() {
                0 if self.buffer.len() > LONGEST_LINE => {
                    return Err(parse_error(self.line + 1, "the line is longer than 16 MiB"));
                }
                0 if !self.ended => {}
                whole => return Ok(whole),
            }
        }
    }

    fn whole_lines(&self) -> usize {
        let text = &self.buffer[self.taken..];
        if self.ended {
            return text.len();
        }
        // A last CR may be half of a CRLF.
        let settled = text.strip_suffix(b"\r").unwrap_or(text);
        memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)
    }
}
