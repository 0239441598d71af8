//! Writing one Matrix Market file. The ranks hand their text to rank 0 in turn, a piece at a time.

use std::io::Write;
use std::path::Path;

use mpi::traits::{Destination, Source};

use super::ranks::Ranks;
use super::{Cluster, Csr, Dense};
use crate::api::Backend;
use crate::base::{Result, Scalar};
use crate::host::limit::HOST;
use crate::io::writer::{ENTRIES_PER_PIECE, LONGEST_ENTRY, push_entry, save_with};
use crate::io::{Field, FileFormat, FileKind, Header, Symmetry};

/// Where rank 0 writes.
enum Place<'a> {
    File(&'a Path),
    Stream(&'a mut dyn Write),
}

/// A file has `sections`, each with some `entries` of every rank in turn.
struct Contents<F> {
    header: Header,
    sections: usize,
    entries: F,
}

impl<T: Scalar, E: Iterator<Item = (usize, usize, T)>, F: Fn(usize) -> E> Contents<F> {
    fn write(&self, ranks: &Ranks, place: Place<'_>) -> Result<()> {
        let mut piece = ranks.agree(HOST.with_capacity(LONGEST_ENTRY * ENTRIES_PER_PIECE))?;
        if !ranks.is_root() {
            ranks.agree(Ok(()))?;
            self.hand_over(ranks, &mut piece);
            return ranks.agree(Ok(()));
        }
        let mut collect = |out: &mut dyn Write| {
            ranks.agree(Ok(()))?;
            self.collect(ranks, &mut piece, out)
        };
        // The others wait to hear first whether it opened, and then whether all was written.
        ranks.agree(match place {
            Place::File(path) => save_with(path, FileKind::MatrixMarket, &mut collect),
            Place::Stream(out) => collect(out),
        })
    }

    /// Passes on a section's text in pieces, of which the last is empty.
    fn format(&self, section: usize, piece: &mut Vec<u8>, mut pass_on: impl FnMut(&[u8])) {
        let (Header { format, field, .. }, mut entries) =
            (self.header, (self.entries)(section).fuse());
        loop {
            piece.clear();
            let next = entries.by_ref().take(ENTRIES_PER_PIECE);
            next.for_each(|entry| push_entry(piece, format, field, entry));
            pass_on(piece);
            if piece.is_empty() {
                return;
            }
        }
    }

    fn hand_over(&self, ranks: &Ranks, piece: &mut Vec<u8>) {
        for section in 0..self.sections {
            self.format(section, piece, |text| {
                // Synchronous, or rank 0 might have to keep what all the others send ahead.
                ranks.process(0).synchronous_send(text);
                ranks.count_sent(text.len());
            });
        }
    }

    /// After a failure it goes on listening, since the others go on sending.
    fn collect(&self, ranks: &Ranks, piece: &mut Vec<u8>, out: &mut dyn Write) -> Result<()> {
        let mut written = out.write_all(self.header.to_text().as_bytes());
        let mut write = |text: &[u8]| {
            if written.is_ok() {
                written = out.write_all(text);
            }
        };
        for section in 0..self.sections {
            self.format(section, piece, &mut write);
            for rank in 1..ranks.count {
                let pieces = std::iter::repeat_with(|| ranks.process(rank).receive_vec::<u8>().0);
                for text in pieces.take_while(|text| !text.is_empty()) {
                    ranks.count_received(text.len());
                    write(&text);
                }
            }
        }
        Ok(written.and_then(|()| out.flush())?)
    }
}

impl<T: Scalar, B: Backend> Csr<T, B> {
    /// Has rank 0 write the file that [`Writer::save`](crate::io::Writer::save) would of the whole
    /// matrix.
    ///
    /// # Errors
    /// If writing fails, or memory runs out.
    pub fn save(&self, cluster: &Cluster<B>, path: impl AsRef<Path>) -> Result<()> {
        self.write_to(cluster, Place::File(path.as_ref()))
    }

    /// Writes the whole matrix to rank 0's `out`. The other ranks' is not used.
    ///
    /// # Errors
    /// If writing fails, or memory runs out.
    pub fn write(&self, cluster: &Cluster<B>, mut out: impl Write) -> Result<()> {
        self.write_to(cluster, Place::Stream(&mut out))
    }

    fn write_to(&self, cluster: &Cluster<B>, place: Place<'_>) -> Result<()> {
        let (blocks, values) = &self.download(cluster)?;
        let first = self.row_partition().range(cluster.rank()).start;
        let row = |row| blocks.row(row).map(move |(column, at)| (first + row, column, values[at]));
        let mut header =
            Header::new(FileFormat::Coordinate, Field::of::<T>(), Symmetry::General, self.shape());
        header.entries = self.nnz();
        let entries = |_| (0..blocks.rows()).flat_map(row);
        Contents { header, sections: 1, entries }.write(&cluster.ranks, place)
    }
}

impl<T: Scalar, B: Backend> Dense<T, B> {
    /// As [`Csr::save`].
    ///
    /// # Errors
    /// If writing fails, or memory runs out.
    pub fn save(&self, cluster: &Cluster<B>, path: impl AsRef<Path>) -> Result<()> {
        self.write_to(cluster, Place::File(path.as_ref()))
    }

    /// As [`Csr::write`].
    ///
    /// # Errors
    /// If writing fails, or memory runs out.
    pub fn write(&self, cluster: &Cluster<B>, mut out: impl Write) -> Result<()> {
        self.write_to(cluster, Place::Stream(&mut out))
    }

    fn write_to(&self, cluster: &Cluster<B>, place: Place<'_>) -> Result<()> {
        self.rows.check_on(&cluster.ranks)?;
        let host = &cluster.locally(|on| self.local.download(on))?;
        let header =
            Header::new(FileFormat::Array, Field::of::<T>(), Symmetry::General, self.shape());
        let entries =
            |column| (0..host.shape().0).map(move |row| (row, column, host[(row, column)]));
        let sections = if header.shape.0 == 0 { 0 } else { header.shape.1 };
        Contents { header, sections, entries }.write(&cluster.ranks, place)
    }
}
