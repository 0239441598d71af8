//! From a file's bytes to its text. Compression and archives are recognised by their content.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

#[cfg(feature = "archives")]
use super::archive;
use super::compression::Compression;
use super::naming::FileKind;

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// Enough of a file's start to tell its format.
const PEEKED: u64 = 512;

/// Enough of a text's start to find a banner below its title and comments.
const SEARCHED: u64 = 16 << 10;

const MATLAB: &str = "a MATLAB file; in MATLAB, run `[i, j, v] = find(A); writematrix([i j v], 'a.csv')`, \
                      and read that as triplets that count from 1";

/// Formats that are recognised only so that the message can name them, and say how to convert them.
const FOREIGN: [(&[u8], &str); 11] = [
    (b"\xfd7zXZ\0", "packed with xz; run `unxz FILE`"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd; run `unzstd FILE`"),
    (b"7z\xbc\xaf", "packed with 7z; run `7z x FILE`"),
    (b"MATLAB 5.0 MAT-file", MATLAB),
    (b"MATLAB 7.3 MAT-file", MATLAB),
    (b"\x89HDF\r\n", "HDF5; in Python, run `numpy.save('a.npy', h5py.File(FILE)[NAME][()])`"),
    (b"PAR1", "Parquet; in Python, run `pandas.read_parquet(FILE).to_csv('a.csv', index=False)`"),
    (b"\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"),
    (b"\x80\x03", PICKLE),
    (b"\x80\x04", PICKLE),
    (b"\x80\x05", PICKLE),
];

const PICKLE: &str = "a pickle, which can run code and so is never opened; if you trust it, run \
                      `scipy.sparse.save_npz('a.npz', pickle.load(open(FILE, 'rb')))` in Python";

/// A file's bytes, which are UTF-8 if they are text, and the kind that they show.
pub(super) struct Unpacked<'a> {
    pub bytes: Bytes<'a>,
    pub shown: Option<FileKind>,
}

/// What a file's text is wrapped in.
pub(super) struct Packing {
    pub compression: Option<Compression>,
    pub is_archive: bool,
}

pub(super) fn unpack(bytes: Bytes<'_>) -> io::Result<Unpacked<'_>> {
    let bytes: Bytes<'_> = match decompress(bytes)? {
        (Packing { is_archive: false, .. }, bytes) => bytes,
        #[cfg(feature = "archives")]
        (_, bytes) => Box::new(archive::main_matrix(bytes)?),
        #[cfg(not(feature = "archives"))]
        _ => return Err(needs_feature("a tar archive")),
    };
    let (start, bytes) = peek(bytes, PEEKED)?;
    for (magic, kind) in [(&b"\x93NUMPY"[..], FileKind::Npy), (b"PK\x03\x04", FileKind::Npz)] {
        if start.starts_with(magic) {
            return Ok(Unpacked { bytes, shown: Some(kind) });
        }
    }
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let (start, bytes) = peek(Box::new(text), SEARCHED)?;
    Ok(Unpacked { bytes, shown: has_banner(&start).then_some(FileKind::MatrixMarket) })
}

pub(super) fn has_banner(text: &[u8]) -> bool {
    const BANNER: &[u8] = b"%matrixmarket";
    let mut words = memchr::memchr_iter(b'%', text).filter_map(|at| text[at..].get(..BANNER.len()));
    words.any(|word| word.eq_ignore_ascii_case(BANNER))
}

pub(super) fn decompress(bytes: Bytes<'_>) -> io::Result<(Packing, Bytes<'_>)> {
    let (mut start, mut bytes) = peek(bytes, PEEKED)?;
    let compression = Compression::of_content(&start);
    if let Some(compression) = compression {
        (start, bytes) = peek(compression.decoder(bytes)?, PEEKED)?;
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
    let (start, _) = peek(Box::new(bytes), PEEKED)?;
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
pub(super) fn peek(mut bytes: Bytes<'_>, len: u64) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(len).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}
