//! What an output's name says of its format.

use std::path::Path;

use super::compression::Compression;
use crate::base::{Error, Result};

pub(super) const MATRIX_MARKET: &str = "Matrix Market";

/// A file with one of these extensions must not get another format.
const FORMATS: [(&str, &[&str]); 19] = [
    (MATRIX_MARKET, &["mtx", "mm"]),
    ("NumPy", &["npz", "npy"]),
    ("CSV", &["csv", "tsv"]),
    ("an edge list", &["edges", "edgelist"]),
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

/// The format that a name says, if it is a known one, and the compression around it.
fn said_by(path: &Path) -> (Option<&'static str>, Option<Compression>) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, last) = split(&name);
    let (extension, compression) = match &*last {
        "gz" => (split(stem).1, Some(Compression::Gzip)),
        "bz2" => (split(stem).1, Some(Compression::Bzip2)),
        _ => (last, None),
    };
    let format = FORMATS.iter().find(|(_, extensions)| extensions.contains(&&*extension));
    (format.map(|&(format, _)| format), compression)
}

fn check_format(said: Option<&str>, written: &str) -> Result<()> {
    match said {
        Some(said) if said != written => Err(Error::invalid(format!(
            "its name says {said}, but it would be {written}; choose another name"
        ))),
        _ => Ok(()),
    }
}

/// The compression that the name of a Matrix Market file asks for.
pub(super) fn compression_of_matrix(path: &Path) -> Result<Option<Compression>> {
    let (format, compression) = said_by(path);
    check_format(format, MATRIX_MARKET).map(|()| compression)
}

/// Checks that a picture of a matrix, which is a PNG, may have this name.
///
/// # Errors
/// If it says another format, or a compression.
pub fn check_picture_name(path: &Path) -> Result<()> {
    let (format, compression) = said_by(path);
    check_format(compression.map(|_| "a compressed file").or(format), "PNG")
}
