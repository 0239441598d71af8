//! Dealing a file's text out to the ranks. Each round gives each rank in turn the next whole lines.

use std::fs::{File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::base::{Error, Result};
use crate::distributed::ranks::Ranks;
use crate::distributed::route::Route;
use crate::host::limit::HOST;
use crate::io::text::{LONGEST_LINE, Text, split_line};
use crate::io::unpack::is_plain;

/// The text that a rank takes in a round. Small files are shared out too.
const BATCH_BYTES: Range<usize> = 1 << 8..4 << 20;

/// What rank 0 holds of a stream at a time, unless there are very many ranks.
const DEALT_BYTES: usize = 32 << 20;

/// Of an entry's line, to guess a stream's length.
const USUAL_LINE: usize = 8;

pub(super) enum Source<'a> {
    /// Each rank reads its own parts of the bytes that are `left`.
    Shared { file: File, left: Range<u64> },
    /// Rank 0 has the text, and sends the others theirs.
    Dealt(Option<Text<'a>>),
}

/// Whole lines.
pub(super) struct Batch {
    pub text: Vec<u8>,
    /// Whether the next line belongs here too, but is too long.
    pub is_cut_short: bool,
}

/// Tells a shared file from the copies that machines may have under its name.
fn identity(file: &Metadata) -> [u64; 3] {
    let age = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    let number = 0;
    [file.len(), age.unwrap_or_default().as_nanos() as u64, number]
}

/// The file, if it is plain text that can be read from anywhere.
fn open_plain(path: &Path) -> Option<(File, Metadata)> {
    // Opening a pipe could block, and reading it would take its bytes away.
    let facts = path.metadata().ok().filter(Metadata::is_file)?;
    let file = File::open(path).ok()?;
    is_plain(&file).ok()?.then_some((file, facts))
}

impl<'a> Source<'a> {
    /// Rank 0's `text` has been read up to `position`. If all ranks see the same plain file, they
    /// read on by themselves.
    pub fn new(ranks: &Ranks, path: Option<&Path>, text: Option<Text<'a>>, position: u64) -> Self {
        let plain = path.and_then(open_plain);
        let all = ranks.gather(&[plain.as_ref().map_or([0; 3], |(_, facts)| identity(facts))]);
        match plain.filter(|_| all.iter().all(|other| *other == all[0])) {
            Some((file, facts)) => Self::Shared { file, left: position..facts.len() },
            None => Self::Dealt(text),
        }
    }

    pub fn batch_bytes(&self, ranks: &Ranks, entries: usize) -> usize {
        let all = match self {
            Self::Shared { left, .. } => left.end.saturating_sub(left.start) as usize,
            Self::Dealt(_) => entries.saturating_mul(USUAL_LINE).clamp(1 << 16, DEALT_BYTES),
        };
        all.div_ceil(ranks.count).clamp(BATCH_BYTES.start, BATCH_BYTES.end)
    }

    /// This rank's lines of the next round, or `None` after the last. So many `lines` are past.
    pub fn next(&mut self, ranks: &Ranks, len: usize, lines: u64) -> Result<Option<Batch>> {
        match self {
            Self::Shared { left, .. } if left.is_empty() => Ok(None),
            Self::Shared { file, left } => {
                let (start, end) = (left.start, left.end);
                let cut = |rank: usize| end.min(start + (rank * len) as u64);
                left.start = cut(ranks.count);
                let own = cut(ranks.own)..cut(ranks.own + 1);
                ranks.agree(lines_starting_in(file, own)).map(Some)
            }
            Self::Dealt(text) => {
                let (mut all, mut counts) = (Vec::new(), vec![0; ranks.count]);
                let read = text.iter_mut().try_for_each(|text| {
                    text.line = lines;
                    counts.iter_mut().try_for_each(|count| {
                        let batch = text.next_batch(len)?;
                        HOST.make_room(&mut all, batch.len())?;
                        all.extend_from_slice(batch);
                        *count = batch.len();
                        Ok(())
                    })
                });
                let read = match read {
                    // The next round meets this fault again, and then knows its line.
                    Err(Error::Parse { .. }) if !all.is_empty() => Ok(all),
                    read => read.map(|()| all),
                };
                let text = Route::new(ranks, &counts).carry(ranks, read)?;
                Ok(ranks.any(!text.is_empty()).then_some(Batch { text, is_cut_short: false }))
            }
        }
    }
}

/// `bytes` do not include the file's first.
fn lines_starting_in(file: &mut File, bytes: Range<u64>) -> Result<Batch> {
    let Some(start) = next_line(file, bytes.start)? else {
        return Ok(Batch { text: Vec::new(), is_cut_short: false });
    };
    let end = next_line(file, bytes.end)?;
    let mut text = HOST.zeros(end.unwrap_or(bytes.end).saturating_sub(start) as usize)?;
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut text)?;
    if end.is_none() {
        text.truncate(memchr::memrchr2(b'\n', b'\r', &text).map_or(0, |last| last + 1));
    }
    Ok(Batch { text, is_cut_short: end.is_none() })
}

/// Where the first line starts from `position` on, or else the file's end; `None` if too far on.
fn next_line(file: &mut File, position: u64) -> Result<Option<u64>> {
    let (start, mut text) = (position - 1, Vec::new());
    file.seek(SeekFrom::Start(start))?;
    while text.len() <= LONGEST_LINE {
        let more = text.len().max(1 << 10) as u64;
        let has_ended = file.by_ref().take(more).read_to_end(&mut text)? == 0;
        // With text after it, a CR is known not to be half of a CRLF.
        let (line, rest) = split_line(&text);
        if (has_ended || !rest.is_empty()) && line.len() <= LONGEST_LINE {
            return Ok(Some(start + (text.len() - rest.len()) as u64));
        }
    }
    Ok(None)
}
