//! From a file's bytes to its text. Compression and archives are recognised by their content.

use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

const TAR_BLOCK: usize = 512;

/// The bytes of other files that are unpacked to reach an archive's matrix, and again after it, on
/// top of its own size. Without a limit, a small archive could take forever.
const MOST_SKIPPED: u64 = 1 << 30;

/// Formats that are recognised only so that the message can name them.
const FOREIGN: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "zip"),
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"7z\xbc\xaf", "7z"),
];

pub(super) fn unpack(bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let (start, mut bytes) = peek(bytes)?;
    if start.starts_with(&[0x1f, 0x8b]) {
        bytes = Box::new(Named("gzip", flate2::read::MultiGzDecoder::new(bytes)));
    } else if start.starts_with(b"BZh") {
        bytes = Box::new(Named("bzip2", bzip2::read::MultiBzDecoder::new(bytes)));
    } else if let Some((_, name)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(io::Error::other(format!(
            "the file is packed with {name}; unpack it, or use gzip or bzip2"
        )));
    }
    let (start, mut bytes) = peek(bytes)?;
    if is_archive(&start) {
        bytes = Box::new(main_matrix(bytes)?);
    }
    // The decoder knows UTF-16 only by its byte-order mark.
    let (start, bytes) = peek(bytes)?;
    let mark: &[u8] = match start[..] {
        [1..=127, 0, 1..=127, 0, ..] => b"\xff\xfe",
        [0, 1..=127, 0, 1..=127, ..] => b"\xfe\xff",
        _ => b"",
    };
    let bytes = mark.chain(bytes);
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

fn is_archive(start: &[u8]) -> bool {
    matches!(start.get(257..265), Some(b"ustar\x0000" | b"ustar  \0"))
}

/// Whether the bytes surely are the text.
#[cfg(feature = "mpi-0_8")]
pub(crate) fn is_plain(bytes: impl Read + Send) -> io::Result<bool> {
    let (start, _) = peek(Box::new(bytes))?;
    Ok(start.starts_with(b"%%") && !is_archive(&start))
}

/// The first block, and all the bytes again.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(TAR_BLOCK as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

const UNCLEAR_ARCHIVE: &str = "the archive has no NAME/NAME.mtx, and it is unclear which \
                               other file is meant; unpack it first";

struct Archive<'a> {
    bytes: Bytes<'a>,
    may_skip: u64,
}

/// Skips to SuiteSparse's `name/name.mtx`, or to what must turn out to be the only `.mtx`.
fn main_matrix(bytes: Bytes<'_>) -> io::Result<Member<'_>> {
    let mut archive = Archive { bytes, may_skip: MOST_SKIPPED };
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
    Err(io::Error::other(UNCLEAR_ARCHIVE))
}

impl Archive<'_> {
    /// Skips to the contents of the next `.mtx` file, and returns its folder, stem and size.
    fn next_matrix(&mut self) -> io::Result<Option<(String, String, u64)>> {
        let mut block = [0; TAR_BLOCK];
        loop {
            self.spend(TAR_BLOCK as u64)?;
            self.bytes.read_exact(&mut block).map_err(|_| cut_short())?;
            if block == [0; TAR_BLOCK] {
                return Ok(None);
            }
            // The library's own messages would quote the archive's bytes unescaped.
            let header = tar::Header::from_byte_slice(&block);
            let (Ok(path), Ok(size)) = (header.path(), header.entry_size()) else {
                return Err(cut_short());
            };
            let name_of =
                |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            match name_of(&path).strip_suffix(".mtx") {
                Some(name) if header.entry_type().is_file() && !name.starts_with("._") => {
                    let folder = path.parent().map(name_of).unwrap_or_default();
                    return Ok(Some((folder, name.into(), size)));
                }
                _ => _ = self.skip(padded(size))?,
            }
        }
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

    /// Returns how many bytes there were to skip.
    fn skip(&mut self, count: u64) -> io::Result<u64> {
        self.spend(count)?;
        io::copy(&mut self.bytes.by_ref().take(count), &mut io::sink())
    }
}

fn padded(size: u64) -> u64 {
    size.checked_next_multiple_of(TAR_BLOCK as u64).unwrap_or(u64::MAX)
}

fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the archive is damaged or cut short")
}

/// One file of an archive. It reads on to the archive's end, where the checksum is.
struct Member<'a> {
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
        self.archive.skip(padded(self.size) - self.size)?;
        if std::mem::take(&mut self.must_be_alone) && self.archive.next_matrix()?.is_some() {
            return Err(io::Error::other(UNCLEAR_ARCHIVE));
        }
        while self.archive.skip(1 << 20)? > 0 {}
        Ok(0)
    }
}

/// A decompressor whose errors say which it is.
struct Named<R>(&'static str, R);

impl<R: Read> Read for Named<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("the {} data is damaged or cut short: {error}", self.0),
            )
        })
    }
}
