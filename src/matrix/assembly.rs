//! Reassembling a matrix from new values, without sorting again.

use std::fmt;
use std::marker::PhantomData;

use super::compress::{self, Sorted};
use super::validate::Compressed;
use super::{Coo, CooRef, Csr, Geometry, Pattern};
use crate::base::{Error, Index, IndexBase, Result, Scalar, check_length};
use crate::device::{Array, Cpu, Device, Span};
use crate::host::limit::HOST;
use crate::host::team::Team;

/// A map from unsorted entries with duplicates to the CSR matrix that they sum to.
///
/// ```
/// use sparlin::{Assembly, Coo};
///
/// let triplets = Coo::<f64>::from_triplets((2, 2), [(1, 1, 1.0), (0, 0, 2.0), (1, 1, 3.0)])?;
/// let assembly = Assembly::new(&triplets)?;
/// let mut a = assembly.assemble(triplets.view().values())?;
/// assembly.assemble_into(&[10.0, 20.0, 30.0], &mut a)?;
/// assert_eq!(a.values(), [20.0, 40.0]);
/// # Ok::<(), sparlin::Error>(())
/// ```
pub struct Assembly<I = i32, B: Device = Cpu> {
    pattern: Pattern<B>,
    /// The input positions, in sorted order.
    sources: B::Buffer<usize>,
    /// For each entry of the pattern, where its run of `sources` ends.
    ends: B::Buffer<usize>,
    index: PhantomData<fn() -> I>,
}

impl<I: Index> Assembly<I> {
    /// The map for the positions of some triplets.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn new<'a, T: Scalar>(triplets: impl Into<CooRef<'a, T, I>>) -> Result<Self> {
        let triplets: CooRef<'_, T, I> = triplets.into();
        let (rows, cols) = triplets.shape();
        let positions = HOST.collect(0..triplets.values().len())?;
        let sorted = Sorted::new(rows, &[triplets.with_payload(&positions)], None)?;
        let (pattern, ends) = sorted.merge(cols, |run| run.end)?;
        Ok(Self { pattern, sources: sorted.payload, ends, index: PhantomData })
    }

    /// The map for a finite-element matrix of `n` rows. Each element lists its unknowns. The values
    /// are then the elements' square matrices, one after another, each row by row.
    ///
    /// # Errors
    /// If an unknown is not below `n`, or memory runs out.
    pub fn from_elements(
        n: usize,
        elements: impl IntoIterator<Item: AsRef<[usize]>>,
    ) -> Result<Self> {
        let mut positions = Coo::<f32, I>::from_triplets((n, n), [])?;
        for element in elements {
            for &row in element.as_ref() {
                element.as_ref().iter().try_for_each(|&column| positions.push(row, column, 0.0))?;
            }
        }
        Self::new(&positions)
    }

    /// Copies the map to a backend's memory, for [`Build::assemble`](crate::Build::assemble).
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn upload<B: Device>(&self, on: &B) -> Result<Assembly<I, B>> {
        let (sources, ends) = (on.upload(&self.sources)?, on.upload(&self.ends)?);
        Ok(Assembly { pattern: self.pattern.view().upload(on)?, sources, ends, index: PhantomData })
    }

    /// The map for compressed rows that may be unsorted or repeat columns.
    ///
    /// # Errors
    /// As for [`Csr::from_unsorted`].
    pub fn from_unsorted<O: Index>(
        shape: (usize, usize),
        row_offsets: &[O],
        columns: &[I],
        base: IndexBase,
    ) -> Result<Self> {
        let rows = compress::row_of_each_entry(Compressed::new(shape, row_offsets, columns, base))?;
        Self::new(CooRef::new(shape, &rows, columns, &HOST.zeros::<f32>(rows.len())?, base)?)
    }

    /// The matrix with `values`, given in the original order.
    ///
    /// # Errors
    /// If their number is wrong, or memory runs out.
    pub fn assemble<T: Scalar>(&self, values: &[T]) -> Result<Csr<T, I>> {
        let mut matrix = self.zeros(&Cpu::new())?;
        self.assemble_into(values, &mut matrix)?;
        Ok(matrix)
    }

    /// Overwrites the values of `matrix`, without allocating.
    ///
    /// # Errors
    /// If the number of values is wrong, or `matrix` has another pattern.
    pub fn assemble_into<T: Scalar>(&self, values: &[T], matrix: &mut Csr<T, I>) -> Result<()> {
        let runs = self.runs_for(&Cpu::new(), values.len(), matrix)?;
        runs.sum(Team::new(None, values.len()), values, &mut matrix.values);
        Ok(())
    }
}

impl<I: Index, B: Device> Assembly<I, B> {
    /// A matrix with the pattern that the map fills.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, on: &B) -> Result<Csr<T, I, B>> {
        let pattern = self.pattern.view();
        Csr::zeros_on(on, self.pattern.clone(), Geometry::scalar((pattern.rows, pattern.cols)))
    }

    /// Errors unless so many values fill this matrix.
    pub(crate) fn runs_for<T: Scalar>(
        &self,
        on: &B,
        values: usize,
        matrix: &Csr<T, I, B>,
    ) -> Result<Runs<'_, B>> {
        check_length("values", values, self.sources.span().len())?;
        if !self.pattern.matches(on, matrix.pattern.view())? {
            return Err(Error::AnalysisMismatch { operand: "the matrix" });
        }
        Ok(Runs { sources: self.sources.span(), ends: self.ends.span() })
    }
}

/// For each entry of a matrix, the positions of the values that sum to it.
pub(crate) struct Runs<'a, B: Device> {
    pub sources: Span<'a, usize, B>,
    pub ends: Span<'a, usize, B>,
}

impl Runs<'_, Cpu> {
    pub fn sum<T: Scalar>(&self, team: Team<'_>, values: &[T], sums: &mut [T]) {
        let (sources, ends) = (self.sources.as_slice(), self.ends.as_slice());
        team.run_chunks(sums, |first, sums| {
            let mut start = first.checked_sub(1).map_or(0, |previous| ends[previous]);
            for (sum, &end) in sums.iter_mut().zip(&ends[first..]) {
                *sum = compress::sum_in_order(sources[start..end].iter().map(|&at| values[at]));
                start = end;
            }
        });
    }
}

impl<I, B: Device> fmt::Debug for Assembly<I, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembly")
            .field("inputs", &self.sources.span().len())
            .field("nnz", &self.ends.span().len())
            .finish_non_exhaustive()
    }
}
