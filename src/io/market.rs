//! Reading Matrix Market: batches of text are cut into chunks, which are parsed in parallel.

use super::body::{
    CHUNK_BYTES, Duplicates, Tally, check_one_side, check_sums, for_each_entry, off_diagonal,
    parse_batch, sides, terms,
};
use super::chunk::Chunk;
use super::header::{Header, Symmetry};
use super::separators::Separators;
use super::text::Text;
use crate::base::{Index, Result, Scalar, Width};
use crate::device::Cpu;
use crate::host::limit::HOST;
use crate::host::team::Team;
use crate::matrix::compress::{self, Triplets};
use crate::matrix::{Coo, Csr, Dense, Layout};

const CHUNKS_PER_THREAD: usize = 8;

/// A Matrix Market file whose header has been read.
pub(crate) struct Market<'a> {
    pub text: Text<'a>,
    pub header: Header,
    pub banner_line: u64,
}

impl<'a> Market<'a> {
    pub fn new(mut text: Text<'a>) -> Result<Self> {
        let (header, banner_line) = Header::read(&mut text)?;
        Ok(Self { text, header, banner_line })
    }

    /// Of a coordinate file whose shape fits `I`.
    pub fn read_csr<T: Scalar, I: Index>(mut self) -> Result<Csr<T, I>> {
        let Header { shape, symmetry, .. } = self.header;
        let chunks = self.read_chunks::<T, I::Width>()?;
        let lists = chunks.iter().map(|chunk| Triplets {
            rows: &chunk.rows,
            columns: &chunk.columns,
            payload: &chunk.values,
            base: 0,
        });
        compress::to_csr(shape, &lists.collect::<Vec<_>>(), symmetry.mirror())
    }

    pub fn read_coo<T: Scalar, I: Index>(mut self) -> Result<Coo<T, I>> {
        let mut matrix = Coo::from_triplets(self.header.shape, [])?;
        let chunks = self.read_chunks::<T, I::Width>()?;
        for_each_entry(&self.header, &chunks, |row, column, value| {
            matrix.push(row, column, value)
        })?;
        Ok(matrix)
    }

    pub fn read_dense<T: Scalar>(mut self, layout: Layout) -> Result<Dense<T>> {
        let chunks = self.read_chunks::<T, u64>()?;
        let mut matrix = Dense::<T>::zeros(&Cpu::new(), self.header.shape, layout)?;
        let mut duplicates = Duplicates::default();
        for_each_entry(&self.header, &chunks, |row, column, value| {
            duplicates.add(&mut matrix, (row, column), value)
        })?;
        Ok(matrix)
    }

    fn read_chunks<T: Scalar, W: Width>(&mut self) -> Result<Vec<Chunk<T, W>>> {
        let (header, declared) = (self.header, self.header.entries);
        header.check_fits::<T>(self.banner_line)?;
        // The entries as listed, and then once more in the matrix, with their mirror images.
        let listed = size_of::<T>() + header.fields().0 * size_of::<W>();
        let copies = if header.symmetry == Symmetry::General { 1 } else { 2 };
        let stored = size_of::<T>() + header.fields().0.min(1) * size_of::<W>();
        HOST.check_room(declared as u128, listed + copies * stored)?;
        let team = Team::new(None, declared.saturating_mul(8));
        let batch_bytes =
            (team.size() * CHUNKS_PER_THREAD * CHUNK_BYTES).min(HOST.cap() / 8).max(1 << 16);
        let (mut chunks, mut tally) = (Vec::new(), Tally { line: self.text.line, entries: 0 });
        loop {
            let batch = self.text.next_batch(batch_bytes)?;
            if batch.is_empty() {
                break;
            }
            for chunk in parse_batch::<T, W>(team, &header, batch) {
                chunks.extend(tally.admit(&header, chunk?)?);
            }
            self.text.line = tally.line;
            self.text.check_length(tally.entries)?;
        }
        tally.check_complete(&header)?;
        Separators::of(&chunks).check(header.field)?;
        if sides(&chunks) == [true; 2] {
            check_one_side(header.symmetry, &mut off_diagonal(&chunks)?)?;
        }
        if chunks.iter().any(|chunk| chunk.has_huge_value) {
            check_sums::<T>(&mut terms(&chunks)?)?;
        }
        Ok(chunks)
    }
}
