//! The kinds of file, and what a name says of them.

use std::fmt;
use std::path::Path;

use super::compression::Compression;
use crate::base::{Error, Result};

/// A kind of file that sparlin reads and writes. `docs/files.md` describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// `.mtx`, sparse or dense.
    MatrixMarket,
    /// `.npz`, as SciPy's `save_npz` writes it. It needs the feature `numpy`.
    Npz,
    /// `.npy`, a dense array of NumPy's. It needs the feature `numpy`.
    Npy,
    /// `.csv`, `.tsv` or `.txt`, with a line for each row. It needs the feature `tables`.
    Table,
    /// `.edges` or `.edgelist`, with two vertices and perhaps a weight on each line. It needs the
    /// feature `tables`.
    Edges,
    /// Text with a row, a column and a value on each line. It needs the feature `tables`.
    Triplets,
}

impl FileKind {
    /// The kind that a file's name says, in any letter case and before any `.gz` or `.bz2`.
    pub fn of_name(path: impl AsRef<Path>) -> Option<Self> {
        Named::new(path.as_ref()).kind
    }

    #[cfg(not(all(feature = "numpy", feature = "tables")))]
    pub(super) fn lacks_feature(self) -> Error {
        let feature = if matches!(self, Self::Npz | Self::Npy) { "numpy" } else { "tables" };
        Error::invalid(format!("{self} needs sparlin's feature `{feature}`; turn it on"))
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::MatrixMarket => "Matrix Market",
            Self::Npz => "SciPy's .npz",
            Self::Npy => "NumPy's .npy",
            Self::Table => "a table",
            Self::Edges => "an edge list",
            Self::Triplets => "a list of triplets",
        })
    }
}

/// Each extension's kind of file, and what separates the fields of one that is text.
const KINDS: [(&str, FileKind, u8); 9] = [
    ("mtx", FileKind::MatrixMarket, b' '),
    ("mm", FileKind::MatrixMarket, b' '),
    ("npz", FileKind::Npz, b' '),
    ("npy", FileKind::Npy, b' '),
    ("csv", FileKind::Table, b','),
    ("tsv", FileKind::Table, b'\t'),
    ("txt", FileKind::Table, b' '),
    ("edges", FileKind::Edges, b' '),
    ("edgelist", FileKind::Edges, b' '),
];

/// A file with one of these extensions must not get another format.
const OTHERS: [(&str, &[&str]); 15] = [
    ("MATLAB", &["mat"]),
    ("Harwell-Boeing", &["hb", "rb", "rua", "rsa", "cua", "csa"]),
    ("HDF5", &["h5", "hdf5", "h5ad"]),
    ("a spreadsheet", &["xls", "xlsx", "ods"]),
    ("JSON", &["json"]),
    ("Parquet", &["parquet"]),
    ("a pickle", &["pkl", "pickle"]),
    ("PNG", &["png"]),
    ("another kind of picture", &["jpg", "jpeg", "gif", "bmp", "tif", "tiff", "svg", "pdf", "eps"]),
    ("tar", &["tar", "tgz", "tbz", "tbz2", "txz"]),
    ("zip", &["zip"]),
    ("7z", &["7z"]),
    ("xz", &["xz", "lzma"]),
    ("zstd", &["zst", "zstd"]),
    ("LZ4", &["lz4"]),
];

/// A name's lower-case extension, and the name before it.
fn split(name: &str) -> (&str, String) {
    name.rsplit_once('.').map_or(("", String::new()), |(stem, last)| (stem, last.to_lowercase()))
}

/// What a name says of its file.
pub(super) struct Named {
    pub kind: Option<FileKind>,
    #[cfg_attr(not(feature = "tables"), expect(dead_code))]
    pub delimiter: u8,
    pub compression: Option<Compression>,
    /// A format that is no kind of matrix file here.
    other: Option<&'static str>,
}

impl Named {
    fn new(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, last) = split(&name);
        let (extension, compression) = match &*last {
            "gz" => (split(stem).1, Some(Compression::Gzip)),
            "bz2" => (split(stem).1, Some(Compression::Bzip2)),
            _ => (last, None),
        };
        let known = KINDS.iter().find(|known| known.0 == extension);
        let other = OTHERS.iter().find(|(_, extensions)| extensions.contains(&&*extension));
        let (kind, delimiter) = (known.map(|it| it.1), known.map_or(b' ', |it| it.2));
        Self { kind, delimiter, compression, other: other.map(|it| it.0) }
    }

    /// Errors if the name says a format that is not written.
    pub fn output(path: &Path) -> Result<Self> {
        let named = Self::new(path);
        let reason = |other| {
            format!(
                "its name says {other}, which sparlin does not write; choose another name, such as one that ends in .mtx"
            )
        };
        named.other.map_or(Ok(named), |other| Err(Error::invalid(reason(other))))
    }
}

pub(super) fn misnamed(said: impl fmt::Display, written: impl fmt::Display) -> Error {
    Error::invalid(format!("its name says {said}, but it would be {written}; choose another name"))
}

/// Checks that a picture of a matrix, which is a PNG, may have this name.
///
/// # Errors
/// If it says another format, or a compression.
pub fn check_picture_name(path: &Path) -> Result<()> {
    match Named::new(path) {
        Named { compression: Some(_), .. } => Err(misnamed("a compressed file", "PNG")),
        Named { kind: Some(kind), .. } => Err(misnamed(kind, "PNG")),
        Named { other: Some(other), .. } if other != "PNG" => Err(misnamed(other, "PNG")),
        _ => Ok(()),
    }
}
