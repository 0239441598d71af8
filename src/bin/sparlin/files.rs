//! The options that say how to take text files.

use std::path::Path;

use clap::{Args, ValueEnum};
use sparlin::IndexBase;
use sparlin::io::{FileKind, ReadOptions, Writer};

#[derive(Args, Clone, Copy)]
pub struct Files {
    /// What an input is, if its content does not tell. With edges or triplets, a sparse output that is
    /// named like a table is written so too
    #[arg(long, global = true, value_enum)]
    format: Option<Format>,
    /// The number of the first row in edge lists, triplets and a permutation [default: 0]
    #[arg(long, global = true, value_name = "0|1", value_parser = clap::value_parser!(u8).range(0..=1))]
    base: Option<u8>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Mtx,
    Npz,
    Npy,
    Table,
    Edges,
    Triplets,
}

impl Files {
    fn kind(self) -> Option<FileKind> {
        self.format.map(|format| match format {
            Format::Mtx => FileKind::MatrixMarket,
            Format::Npz => FileKind::Npz,
            Format::Npy => FileKind::Npy,
            Format::Table => FileKind::Table,
            Format::Edges => FileKind::Edges,
            Format::Triplets => FileKind::Triplets,
        })
    }

    pub fn base(self) -> IndexBase {
        if self.base == Some(1) { IndexBase::One } else { IndexBase::Zero }
    }

    pub fn reading(self) -> ReadOptions {
        let options = self.kind().map_or(ReadOptions::new(), |kind| ReadOptions::new().kind(kind));
        if self.base.is_some() { options.base(self.base()) } else { options }
    }

    pub fn writer(self, path: &Path, is_sparse: bool) -> Writer {
        let writer = Writer::new().base(self.base());
        match (self.kind(), FileKind::of_name(path)) {
            (Some(list @ (FileKind::Edges | FileKind::Triplets)), Some(FileKind::Table))
                if is_sparse =>
            {
                writer.kind(list)
            }
            _ => writer,
        }
    }
}
