//! Reassembling a matrix from new values, without sorting again.

use std::fmt;
use std::marker::PhantomData;

use super::compress::{self, Sorted};
use super::validate::Compressed;
use super::{CooRef, Csr, Geometry, Pattern};
use crate::base::{Error, Index, IndexBase, Result, Scalar, check_length};
use crate::device::Cpu;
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
pub struct Assembly<I = i32> {
    pattern: Pattern<Cpu>,
    /// The input positions, in sorted order.
    sources: Vec<usize>,
    /// For each entry of the pattern, where its run of `sources` ends.
    ends: Vec<usize>,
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
        let pattern = self.pattern.view();
        let geometry = Geometry::scalar((pattern.rows, pattern.cols));
        let mut matrix = Csr::zeros_on(&Cpu::new(), self.pattern.clone(), geometry)?;
        self.assemble_into(values, &mut matrix)?;
        Ok(matrix)
    }

    /// Overwrites the values of `matrix`, without allocating.
    ///
    /// # Errors
    /// If the number of values is wrong, or `matrix` has another pattern.
    pub fn assemble_into<T: Scalar>(&self, values: &[T], matrix: &mut Csr<T, I>) -> Result<()> {
        check_length("values", values.len(), self.sources.len())?;
        if !self.pattern.matches(&Cpu::new(), matrix.pattern.view())? {
            return Err(Error::AnalysisMismatch { operand: "the matrix" });
        }
        Team::new(None, values.len()).run_chunks(&mut matrix.values, |first, sums| {
            let mut start = first.checked_sub(1).map_or(0, |previous| self.ends[previous]);
            for (sum, &end) in sums.iter_mut().zip(&self.ends[first..]) {
                *sum =
                    compress::sum_in_order(self.sources[start..end].iter().map(|&at| values[at]));
                start = end;
            }
        });
        Ok(())
    }
}

impl<I> fmt::Debug for Assembly<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembly")
            .field("inputs", &self.sources.len())
            .field("nnz", &self.ends.len())
            .finish_non_exhaustive()
    }
}
