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

/// Skips to an archive's first `.mtx` that is not one of SuiteSparse's `name/name_extra.mtx`.
fn main_matrix(mut archive: Bytes<'_>) -> io::Result<Member<'_>> {
    let mut block = [0; TAR_BLOCK];
    loop {
        archive.read_exact(&mut block)?;
        if block == [0; TAR_BLOCK] {
            return Err(io::Error::other("the archive holds no .mtx file of a main matrix"));
        }
        let header = tar::Header::from_byte_slice(&block);
        let size = header.entry_size()?;
        if header.entry_type().is_file() && is_main_matrix(&header.path()?) {
            return Ok(Member(archive.take(size)));
        }
        let padded = size.div_ceil(TAR_BLOCK as u64).saturating_mul(TAR_BLOCK as u64);
        io::copy(&mut archive.by_ref().take(padded), &mut io::sink())?;
    }
}

fn is_main_matrix(path: &Path) -> bool {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (name, folder) = (name_of(path), path.parent().map(name_of).unwrap_or_default());
    name.ends_with(".mtx") && !name.starts_with("._") && !name.starts_with(&format!("{folder}_"))
}

/// One file of an archive. It reads on to the archive's end, where the checksum is.
struct Member<'a>(io::Take<Bytes<'a>>);

impl Read for Member<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            if self.0.limit() > 0 {
                return Err(io::Error::new(
                    io::ErrorKind::UnexpectedEof,
                    "the archive is cut short",
                ));
            }
            io::copy(self.0.get_mut(), &mut io::sink())?;
        }
        Ok(count)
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
