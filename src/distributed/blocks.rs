//! The pattern of one rank's rows: a block on the columns that it owns, and one on the others.

use std::ops::Range;

use crate::api::Backend;
use crate::base::{Error, Result, Scalar};
use crate::device::cpu::prefix;
use crate::device::{Cpu, IndexBuffer, Span, SpanMut};
use crate::host::limit::HOST;
use crate::host::team::Team;
use crate::matrix::{CsrRef, Geometry, Pattern, PatternRef, StoredMatrix, Target};

pub(super) const OWN: usize = 0;

pub(super) const GHOST: usize = 1;

/// Values go with these in one array: the own block's, and then the ghost block's.
pub(super) struct Blocks<B: Backend> {
    /// The global columns of the own block.
    pub columns: Range<usize>,
    /// Those of the ghost block, ascending.
    pub ghosts: Vec<usize>,
    pub patterns: [Pattern<B>; 2],
}

/// Some columns in ascending order, once each.
pub(super) fn distinct(columns: impl Iterator<Item = usize>) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for column in columns {
        // Most come many times, and should not all be held.
        if found.len() == found.capacity() {
            found.sort_unstable();
            found.dedup();
            let more = found.len().max(1 << 12);
            HOST.make_room(&mut found, more)?;
        }
        found.push(column);
    }
    found.sort_unstable();
    found.dedup();
    found.shrink_to_fit();
    if i32::try_from(found.len()).is_err() {
        return Err(Error::invalid(format!(
            "a rank's rows have {} columns of other ranks, which its 32-bit indices cannot number; \
             use more ranks",
            found.len()
        )));
    }
    Ok(found)
}

/// The local number of one of the `ghosts`.
pub(super) fn number_among(ghosts: &[usize], column: usize) -> u32 {
    ghosts.partition_point(|&ghost| ghost < column) as u32
}

/// A pattern whose rows have the columns that `row` lists. Other ranks may have sent them, so they
/// are checked.
pub(super) fn pattern_from<Row: Iterator<Item = u32>>(
    (rows, cols): (usize, usize),
    row: impl Fn(usize) -> Row + Sync,
) -> Result<Pattern<Cpu>> {
    let offsets = prefix::offsets(Team::new(None, 0), rows, false, |number| row(number).count())?;
    let mut columns = HOST.with_capacity(offsets.total)?;
    columns.extend((0..rows).flat_map(&row));
    let is_sound = |number| {
        let own: &[u32] = &columns[offsets.buffer.view().range(number)];
        own.is_sorted_by(u32::lt) && own.last().is_none_or(|&last| (last as usize) < cols)
    };
    if columns.len() != offsets.total || !(0..rows).all(is_sound) {
        return Err(Error::invalid(
            "the ranks' rows do not fit together; all must pass the same matrix",
        ));
    }
    // SAFETY: just checked.
    Ok(unsafe { Pattern::from_offsets(cols, offsets, IndexBuffer::from_vec(columns)) })
}

pub(super) fn columns_of(pattern: PatternRef<'_, Cpu>, row: usize) -> &[u32] {
    &pattern.columns.stored()[pattern.row(row)]
}

pub(super) fn matrix<'a, T: Scalar, B: Backend>(
    pattern: &'a Pattern<B>,
    values: Span<'a, T, B>,
) -> CsrRef<'a, T, i32, B> {
    let pattern = pattern.view();
    assert_eq!(values.len(), pattern.nnz());
    let geometry = Geometry::scalar((pattern.rows, pattern.cols));
    CsrRef::from_stored(StoredMatrix { pattern, geometry, values })
}

pub(super) fn target<'a, T, B: Backend>(
    pattern: &'a Pattern<B>,
    values: SpanMut<'a, T, B>,
) -> Target<'a, T, B> {
    let pattern = pattern.view();
    assert_eq!(values.len(), pattern.nnz());
    Target { pattern, geometry: Geometry::scalar((pattern.rows, pattern.cols)), values }
}

impl<B: Backend> Blocks<B> {
    pub fn rows(&self) -> usize {
        self.patterns[OWN].view().rows
    }

    pub fn nnz(&self) -> usize {
        self.positions(GHOST).end
    }

    /// Where a block's values lie.
    pub fn positions(&self, block: usize) -> Range<usize> {
        let [own, ghost] = self.patterns.each_ref().map(|pattern| pattern.view().nnz());
        if block == OWN { 0..own } else { own..own + ghost }
    }

    pub fn values<'a, T>(&self, block: usize, all: Span<'a, T, B>) -> Span<'a, T, B> {
        all.take(self.positions(block).end).skip(self.positions(block).start)
    }

    pub fn block<'a, T: Scalar>(
        &'a self,
        block: usize,
        all: Span<'a, T, B>,
    ) -> CsrRef<'a, T, i32, B> {
        matrix(&self.patterns[block], self.values(block, all))
    }

    pub fn target<'a, T>(&'a self, block: usize, all: SpanMut<'a, T, B>) -> Target<'a, T, B> {
        let Range { start, end } = self.positions(block);
        target(&self.patterns[block], all.take(end).skip(start))
    }

    pub fn download(&self, on: &B) -> Result<Blocks<Cpu>> {
        let [own, ghost] = self.patterns.each_ref().map(|pattern| pattern.view().download(on));
        self.with_patterns([own?, ghost?])
    }

    fn with_patterns<C: Backend>(&self, patterns: [Pattern<C>; 2]) -> Result<Blocks<C>> {
        let ghosts = HOST.collect(self.ghosts.iter().copied())?;
        Ok(Blocks { columns: self.columns.clone(), ghosts, patterns })
    }

    pub fn matches(&self, on: &B, other: &Self) -> Result<bool> {
        let block_matches =
            |block: usize| self.patterns[block].matches(on, other.patterns[block].view());
        Ok(self.ghosts == other.ghosts && block_matches(OWN)? && block_matches(GHOST)?)
    }

    /// These entries, numbered among other `ghosts`, which include all that they use.
    pub fn with_ghosts(&self, on: &B, ghosts: &[usize]) -> Result<Self> {
        let old = self.patterns[GHOST].view().download(on)?;
        let numbers = HOST.collect(self.ghosts.iter().map(|&it| number_among(ghosts, it)))?;
        let row = |row| columns_of(old.view(), row).iter().map(|&column| numbers[column as usize]);
        let new = pattern_from((self.rows(), ghosts.len()), row)?.view().upload(on)?;
        Ok(Self {
            columns: self.columns.clone(),
            ghosts: HOST.collect(ghosts.iter().copied())?,
            patterns: [self.patterns[OWN].clone(), new],
        })
    }

    /// These entries, without the ghosts that none of them uses. Products leave such.
    pub fn compacted(&self, on: &B) -> Result<Self> {
        let columns = on.download(self.patterns[GHOST].view().columns.words)?;
        self.with_ghosts(on, &distinct(columns.iter().map(|&it| self.ghosts[it as usize]))?)
    }
}

impl Blocks<Cpu> {
    /// Splits rows whose global columns `row` lists in ascending order.
    pub fn split<Row: Iterator<Item = usize>>(
        rows: usize,
        columns: Range<usize>,
        row: impl Fn(usize) -> Row + Sync,
    ) -> Result<Self> {
        let own = |number| row(number).filter(|column| columns.contains(column));
        let foreign = |number| row(number).filter(|column| !columns.contains(column));
        let ghosts = distinct((0..rows).flat_map(foreign))?;
        let local = |column: usize| (column - columns.start) as u32;
        let patterns = [
            pattern_from((rows, columns.len()), |number| own(number).map(local))?,
            pattern_from((rows, ghosts.len()), |number| {
                foreign(number).map(|column| number_among(&ghosts, column))
            })?,
        ];
        Ok(Self { columns, ghosts, patterns })
    }

    /// A row's global columns in ascending order, each with the position of its value.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        let [own, ghost] = self.patterns.each_ref().map(Pattern::view);
        let in_own = move |entry| (self.columns.start + own.columns.get(entry), entry);
        let in_ghost = move |entry| (self.ghosts[ghost.columns.get(entry)], own.nnz() + entry);
        let Range { start, end } = ghost.row(row);
        let first_after = number_among(&self.ghosts, self.columns.start) as usize;
        let middle = ghost.columns.lower_bound(start..end, first_after);
        (start..middle)
            .map(in_ghost)
            .chain(own.row(row).map(in_own))
            .chain((middle..end).map(in_ghost))
    }

    pub fn row_len(&self, row: usize) -> usize {
        self.patterns.iter().map(|pattern| pattern.view().row(row).len()).sum()
    }

    /// Items that are listed row after row, moved to the positions of their entries' values.
    pub fn arrange<P: crate::base::Plain>(&self, items: impl Iterator<Item = P>) -> Result<Vec<P>> {
        let mut arranged = HOST.zeros(self.nnz())?;
        let positions = (0..self.rows()).flat_map(|row| self.row(row));
        positions.zip(items).for_each(|((_, position), item)| arranged[position] = item);
        Ok(arranged)
    }

    pub fn upload<B: Backend>(&self, on: &B) -> Result<Blocks<B>> {
        let [own, ghost] = self.patterns.each_ref().map(|pattern| pattern.view().upload(on));
        self.with_patterns([own?, ghost?])
    }
}
