//! A matrix on the host, as the steps of a direct solver read it.

use crate::base::{Error, Result, Scalar};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::team::Team;
use crate::matrix::PatternRef;
use crate::ops::frontal::source::Columns;

/// Most steps before and after a pass are serial, so a second thread must be woken for it, and has a cold cache.
const ENTRIES_PER_UNIT_OF_WORK: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    pub pattern: Columns<'a>,
    pub values: &'a [T],
}

/// Faster than `max`, since the first is never NaN.
#[inline]
pub(super) fn larger(so_far: f64, other: f64) -> f64 {
    if other > so_far { other } else { so_far }
}

/// The magnitude of the larger part. It is within √2 of the whole one's, and takes no root.
#[inline]
pub(super) fn extent<T: Scalar>(value: T) -> f64 {
    let value = value.to_complex64();
    if T::IS_COMPLEX { larger(value.re.abs(), value.im.abs()) } else { value.re.abs() }
}

/// The product with a real number, in any precision.
#[inline]
pub(super) fn scaled<T: Scalar, U: Scalar>(value: T, factor: f64) -> U {
    U::from_complex64(value.to_complex64().scale(factor))
}

/// A copy of a pattern's offsets and columns, unless those are 32 bits wide and count from zero already.
pub(super) struct Narrowed([Option<Vec<u32>>; 2]);

impl Narrowed {
    pub fn new(memory: Memory, pattern: PatternRef<'_, Cpu>) -> Result<Self> {
        let (size, nnz) = (pattern.rows.max(pattern.cols), pattern.nnz());
        if i32::try_from(size.max(nnz)).is_err() {
            return Err(Error::invalid(format!(
                "{size} rows and {nnz} entries are too many for the direct solvers, which count in 32 bits"
            )));
        }
        let [offsets, columns] = [pattern.offsets, pattern.columns].map(|own| {
            let copy = || memory.collect((0..own.len()).map(|at| own.get(at) as u32));
            (own.wide || own.base != 0).then(copy).transpose()
        });
        Ok(Self([offsets?, columns?]))
    }

    /// The pattern must be the one that this was made for.
    pub fn of<'a>(&'a self, pattern: PatternRef<'a, Cpu>) -> Columns<'a> {
        let [offsets, items] = self.0.each_ref().map(Option::as_deref);
        Columns {
            offsets: offsets.unwrap_or(pattern.offsets.words.as_slice()),
            items: items.unwrap_or(pattern.columns.words.as_slice()),
        }
    }
}

impl<'a, T: Scalar> Rows<'a, T> {
    pub fn len(self) -> usize {
        self.pattern.len()
    }

    /// The column and the value of each entry.
    #[inline]
    pub fn row(self, row: usize) -> impl Iterator<Item = (usize, T)> + Clone + use<'a, T> {
        let entries = self.pattern.row(row).iter().zip(&self.values[self.pattern.range(row)]);
        entries.map(|(&column, &value)| (column as usize, value))
    }

    pub fn entries(self) -> impl Iterator<Item = (usize, usize, T)> + use<'a, T> {
        (0..self.len())
            .flat_map(move |row| self.row(row).map(move |(column, value)| (row, column, value)))
    }

    #[inline]
    pub fn diagonal(self, row: usize) -> T {
        let found = self.pattern[row].binary_search(&(row as u32));
        found.map_or(T::zero(), |at| self.values[self.pattern.range(row).start + at])
    }

    /// The largest [`extent`] in a row whose columns are scaled.
    #[inline]
    pub fn peak(self, row: usize, scale: impl Fn(usize) -> f64) -> f64 {
        self.row(row).fold(0.0, |peak, (column, value)| larger(peak, extent(value) * scale(column)))
    }

    /// For one pass over the entries.
    pub fn team(self, cpu: &Cpu) -> Team<'_> {
        cpu.team(self.values.len() / ENTRIES_PER_UNIT_OF_WORK)
    }

    /// Sets a figure for each row, from a pass over it.
    pub fn fill_rows<F: Send>(
        self,
        cpu: &Cpu,
        figures: &mut [F],
        of_row: impl Fn(usize) -> F + Sync,
    ) {
        self.team(cpu).run_chunks(figures, |first, figures| {
            figures.iter_mut().zip(first..).for_each(|(figure, row)| *figure = of_row(row));
        });
    }

    /// The first entry, row by row, that `matches`.
    pub fn find(
        self,
        cpu: &Cpu,
        matches: impl Fn(usize, usize, T) -> bool + Sync,
    ) -> Option<(usize, usize)> {
        let in_row = |row| self.row(row).find(|&(column, value)| matches(row, column, value));
        let row = self.team(cpu).find_first(self.len(), |row| in_row(row).is_some())?;
        in_row(row).map(|(column, _)| (row, column))
    }

    pub fn check_finite(self, cpu: &Cpu) -> Result<()> {
        match self.find(cpu, |_, _, value| !value.to_complex64().is_finite()) {
            None => Ok(()),
            Some((row, column)) => Err(Error::invalid(format!(
                "row {row}, column {column} (from zero) is NaN or infinite; only finite matrices can be factorised"
            ))),
        }
    }
}
