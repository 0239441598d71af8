//! Finding the matrix in a tar archive.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::unpack::Bytes;

/// A member's contents are padded to a multiple of this.
const BLOCK: u64 = 512;

/// The bytes of other files that are unpacked to reach an archive's matrix, and again after it, on
/// top of its own size. Without a limit, a small archive could take forever.
const MOST_SKIPPED: u64 = 1 << 30;

/// A member's header, with its long name and attributes, is held in memory.
const LONGEST_HEADER: u64 = 1 << 20;

const UNCLEAR: &str = "the archive has no NAME/NAME.mtx, and it is unclear which other file is \
                       meant; unpack it first";

struct Archive<'a> {
    bytes: Bytes<'a>,
    may_skip: u64,
    has_rutherford_boeing: bool,
}

/// Skips to SuiteSparse's `name/name.mtx`, or to what must turn out to be the only `.mtx`.
pub(super) fn main_matrix(bytes: Bytes<'_>) -> io::Result<Member<'_>> {
    let mut archive = Archive { bytes, may_skip: MOST_SKIPPED, has_rutherford_boeing: false };
    let mut is_first = true;
    while let Some((folder, name, size)) = archive.next_matrix()? {
        // SuiteSparse keeps right-hand sides and the like in `name/name_extra.mtx`.
        if name == folder || (is_first && !name.starts_with(&format!("{folder}_"))) {
            archive.may_skip = MOST_SKIPPED.saturating_add(size);
            return Ok(Member { archive, size, left: size, must_be_alone: name != folder });
        }
        archive.skip(padded(size))?;
        is_first = false;
    }
    Err(io::Error::other(match archive.has_rutherford_boeing {
        true => {
            "the archive holds a Harwell-Boeing (Rutherford-Boeing) file; get it as Matrix Market"
        }
        false => UNCLEAR,
    }))
}

impl Archive<'_> {
    /// Reads up to the next member's contents. Returns its path if it is a file, and its size.
    fn next_member(&mut self) -> io::Result<Option<(Option<PathBuf>, u64)>> {
        let mut header = self.bytes.by_ref().take(LONGEST_HEADER);
        let describe = |member: tar::Entry<'_, _>| {
            let is_file = member.header().entry_type().is_file();
            Ok((is_file.then_some(member.path()?.into_owned()), member.size()))
        };
        let member = tar::Archive::new(&mut header).entries()?.next().map(|it| describe(it?));
        let read = LONGEST_HEADER - header.limit();
        self.spend(read)?;
        // The library's own messages would quote the archive's bytes unescaped.
        member.transpose().map_err(|_: io::Error| cut_short())
    }

    /// Skips to the contents of the next `.mtx` file, and returns its folder, stem and size.
    fn next_matrix(&mut self) -> io::Result<Option<(String, String, u64)>> {
        let name_of = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        while let Some((path, size)) = self.next_member()? {
            let path = path.unwrap_or_default();
            let has =
                |extension| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
            let name = name_of(&path.with_extension(""));
            if has("mtx") && !name.starts_with("._") {
                return Ok(Some((path.parent().map(name_of).unwrap_or_default(), name, size)));
            }
            self.has_rutherford_boeing |= has("rb");
            self.skip(padded(size))?;
        }
        Ok(None)
    }

    fn spend(&mut self, bytes: u64) -> io::Result<()> {
        self.may_skip = self.may_skip.checked_sub(bytes).ok_or_else(|| {
            let reason = format!(
                "with {bytes} more bytes, the archive's other files pass 1 GiB; unpack the matrix first"
            );
            io::Error::other(reason)
        })?;
        Ok(())
    }

    fn skip(&mut self, count: u64) -> io::Result<()> {
        if self.skip_at_most(count)? < count { Err(cut_short()) } else { Ok(()) }
    }

    fn skip_at_most(&mut self, count: u64) -> io::Result<u64> {
        self.spend(count)?;
        io::copy(&mut self.bytes.by_ref().take(count), &mut io::sink())
    }
}

fn padded(size: u64) -> u64 {
    size.checked_next_multiple_of(BLOCK).unwrap_or(u64::MAX)
}

fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the archive is damaged or cut short")
}

/// One file of an archive. It reads on to the archive's end, where the checksum is.
pub(super) struct Member<'a> {
    archive: Archive<'a>,
    size: u64,
    left: u64,
    must_be_alone: bool,
}

impl Read for Member<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.archive.bytes.by_ref().take(self.left).read(buffer)?;
        self.left -= count as u64;
        if count > 0 || buffer.is_empty() {
            return Ok(count);
        }
        if self.left > 0 {
            return Err(cut_short());
        }
        self.archive.skip_at_most(padded(self.size) - self.size)?;
        if std::mem::take(&mut self.must_be_alone) && self.archive.next_matrix()?.is_some() {
            return Err(io::Error::other(UNCLEAR));
        }
        while self.archive.skip_at_most(1 << 20)? > 0 {}
        Ok(0)
    }
}
