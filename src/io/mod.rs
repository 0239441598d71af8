//! Reading and writing matrices: Matrix Market, NumPy's and SciPy's files, tables and edge lists.
//!
//! ```
//! use sparlin::Csr;
//! use sparlin::io::{Reader, Writer};
//!
//! let text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 -0.5\n";
//! let a: Csr<f64> = Reader::new(text.as_bytes())?.read_csr()?;
//! assert_eq!(a.values(), [4.0, -0.5, -0.5]);
//!
//! let mut written = Vec::new();
//! Writer::new().write(&mut written, &a)?;
//! assert!(written.ends_with(b"general\n2 2 3\n1 1 4\n1 2 -0.5\n2 1 -0.5\n"));
//! # Ok::<(), sparlin::Error>(())
//! ```

#[cfg(feature = "archives")]
mod archive;
pub(crate) mod body;
pub(crate) mod chunk;
mod compression;
mod fields;
mod header;
mod market;
mod naming;
mod numbers;
#[cfg(feature = "numpy")]
mod numpy;
mod output;
#[cfg(unix)]
mod parallel_file;
mod reader;
pub(crate) mod separators;
#[cfg(feature = "tables")]
mod tables;
pub(crate) mod text;
pub(crate) mod unpack;
pub(crate) mod writer;

pub use header::{Field, FileFormat, Header, Symmetry};
pub use naming::{FileKind, check_picture_name};
pub use output::{check_writable, write_atomically};
pub use reader::{ReadOptions, Reader};
pub use writer::{Writable, Writer};
