//! From a file's bytes to its text. Compression and archives are recognised by their content.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

#[cfg(feature = "archives")]
use super::archive;
use super::compression::Compression;

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// Enough of a file's start to tell its format.
const PEEKED: u64 = 512;

/// Formats that are recognised only so that the message can name them.
const FOREIGN: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "packed with zip; unpack it, or use gzip or bzip2"),
    (b"\xfd7zXZ\0", "packed with xz; unpack it, or use gzip or bzip2"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd; unpack it, or use gzip or bzip2"),
    (b"7z\xbc\xaf", "packed with 7z; unpack it, or use gzip or bzip2"),
    (b"MATLAB 5.0 MAT-file", "a MATLAB file; save it as Matrix Market, with `mmwrite`"),
    (b"MATLAB 7.3 MAT-file", "a MATLAB file; save it as Matrix Market, with `mmwrite`"),
    (b"\x93NUMPY", "a NumPy file; save it as Matrix Market, with `scipy.io.mmwrite`"),
];

/// What a file's text is wrapped in.
pub(super) struct Packing {
    pub compression: Option<Compression>,
    pub is_archive: bool,
}

pub(super) fn unpack(bytes: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let bytes: Bytes<'_> = match decompress(bytes)? {
        (Packing { is_archive: false, .. }, bytes) => bytes,
        #[cfg(feature = "archives")]
        (_, bytes) => Box::new(archive::main_matrix(bytes)?),
        #[cfg(not(feature = "archives"))]
        _ => return Err(needs_feature("a tar archive")),
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

pub(super) fn decompress(bytes: Bytes<'_>) -> io::Result<(Packing, Bytes<'_>)> {
    let (mut start, mut bytes) = peek(bytes)?;
    let compression = Compression::of_content(&start);
    if let Some(compression) = compression {
        (start, bytes) = peek(compression.decoder(bytes)?)?;
    }
    let is_archive = is_archive(&start);
    match FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some((_, format)) => Err(io::Error::other(format!("the file is {format}"))),
        None => Ok((Packing { compression, is_archive }, bytes)),
    }
}

/// Whether the bytes surely are the text.
#[cfg(feature = "mpi")]
pub(crate) fn is_plain(bytes: impl Read + Send) -> io::Result<bool> {
    let (start, _) = peek(Box::new(bytes))?;
    Ok(start.starts_with(b"%%") && !is_archive(&start))
}

fn is_archive(start: &[u8]) -> bool {
    matches!(start.get(257..265), Some(b"ustar\x0000" | b"ustar  \0"))
}

#[cfg(not(feature = "archives"))]
pub(super) fn needs_feature(format: &str) -> io::Error {
    let reason = format!("{format} needs sparlin's feature `archives`; turn it on, or use gzip");
    io::Error::new(io::ErrorKind::Unsupported, reason)
}

/// The first bytes, and all of them again.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(PEEKED).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}
