//! From a file's bytes to its text. Compression and archives are recognised by their content.

use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(super) type Bytes<'a> = Box<dyn Read + 'a>;

const TAR_BLOCK: usize = 512;

pub(super) fn unpack(bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let (start, mut bytes) = peek(bytes)?;
    if start.starts_with(&[0x1f, 0x8b]) {
        bytes = Box::new(Named("gzip", flate2::read::MultiGzDecoder::new(bytes)));
    } else if start.starts_with(b"BZh") {
        bytes = Box::new(Named("bzip2", bzip2::read::MultiBzDecoder::new(bytes)));
    }
    let (start, mut bytes) = peek(bytes)?;
    if start.get(257..262) == Some(b"ustar") {
        bytes = Box::new(main_matrix(bytes)?);
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

/// The first block, and all the bytes again.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(TAR_BLOCK as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

const UNCLEAR_ARCHIVE: &str = "the archive has no NAME/NAME.mtx, and it is unclear which \
                               other file is meant; unpack it first";

/// Skips to SuiteSparse's `name/name.mtx`, or to what must turn out to be the only `.mtx`.
fn main_matrix(mut archive: Bytes<'_>) -> io::Result<Member<'_>> {
    while let Some((folder, name, size)) = next_matrix(&mut archive)? {
        // SuiteSparse keeps right-hand sides and the like in `name/name_extra.mtx`.
        if !name.starts_with(&format!("{folder}_")) {
            return Ok(Member { rest: archive.take(size), size, must_be_alone: name != folder });
        }
        skip(&mut archive, padded(size))?;
    }
    Err(io::Error::other(UNCLEAR_ARCHIVE))
}

/// Skips to the contents of the next `.mtx` file, and returns its folder, stem and size.
fn next_matrix(archive: &mut Bytes<'_>) -> io::Result<Option<(String, String, u64)>> {
    let mut block = [0; TAR_BLOCK];
    loop {
        archive.read_exact(&mut block).map_err(|_| cut_short())?;
        if block == [0; TAR_BLOCK] {
            return Ok(None);
        }
        let header = tar::Header::from_byte_slice(&block);
        let (path, size) = (header.path()?, header.entry_size()?);
        let name_of =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match name_of(&path).strip_suffix(".mtx") {
            Some(name) if header.entry_type().is_file() && !name.starts_with("._") => {
                return Ok(Some((
                    path.parent().map(name_of).unwrap_or_default(),
                    name.into(),
                    size,
                )));
            }
            _ => skip(archive, padded(size))?,
        }
    }
}

fn padded(size: u64) -> u64 {
    size.checked_next_multiple_of(TAR_BLOCK as u64).unwrap_or(u64::MAX)
}

fn skip(bytes: &mut Bytes<'_>, count: u64) -> io::Result<()> {
    io::copy(&mut bytes.take(count), &mut io::sink()).map(drop)
}

fn cut_short() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the archive is damaged or cut short")
}

/// One file of an archive. It reads on to the archive's end, where the checksum is.
struct Member<'a> {
    rest: io::Take<Bytes<'a>>,
    size: u64,
    must_be_alone: bool,
}

impl Read for Member<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.rest.read(buffer)?;
        if count > 0 || buffer.is_empty() {
            return Ok(count);
        }
        if self.rest.limit() > 0 {
            return Err(cut_short());
        }
        let archive = self.rest.get_mut();
        skip(archive, padded(self.size) - self.size)?;
        if std::mem::take(&mut self.must_be_alone) && next_matrix(archive)?.is_some() {
            return Err(io::Error::other(UNCLEAR_ARCHIVE));
        }
        skip(archive, u64::MAX).map(|()| 0)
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
