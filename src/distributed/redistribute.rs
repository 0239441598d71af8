//! Transposing a matrix, or giving it other partitions.

use super::assembly::Assembly;
use super::{Cluster, Csr, CsrRef, Partition};
use crate::api::Backend;
use crate::base::{Result, Scalar};
use crate::host::ranges::balanced_part;

/// Bounds what is in flight while a matrix is redistributed.
const ENTRIES_PER_ROUND: usize = 1 << 18;

impl<B: Backend> Cluster<B> {
    /// op(A) as a matrix of its own, with these partitions. For a transpose, those of the view itself
    /// move the fewest entries.
    ///
    /// ```
    /// # use sparlin::{Error, distributed::*};
    /// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    /// # let cluster = Cluster::cpu(&universe.world())?;
    /// let a = Csr::from_rows(&cluster, &sparlin::Csr::<f64>::identity(3)?, None)?;
    /// let transpose = cluster.redistribute(a.transpose(), a.column_partition(), a.row_partition())?;
    /// assert_eq!(transpose.shape(), (3, 3 * cluster.size()));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the partitions do not fit op(A)'s shape, or memory runs out.
    pub fn redistribute<'a, T: Scalar>(
        &self,
        a: impl Into<CsrRef<'a, T, B>>,
        rows: &Partition,
        columns: &Partition,
    ) -> Result<Csr<T, B>> {
        let a = a.into();
        rows.check_shared(&self.ranks, "rows", a.row_partition().total())?;
        columns.check_shared(&self.ranks, "columns", a.column_partition().total())?;
        let (blocks, values) = a.matrix.download(self)?;
        let first_row = a.matrix.row_partition().range(self.rank()).start;
        let rounds = self.ranks.largest(blocks.nnz().div_ceil(ENTRIES_PER_ROUND));
        let mut assembly = Assembly::new(self, [rows, columns]);
        for round in 0..rounds {
            let entries_before =
                |row| blocks.patterns.iter().map(|it| it.view().offsets.get(row)).sum();
            let part = balanced_part(blocks.rows(), entries_before, rounds, round);
            assembly.add(|post: &mut dyn FnMut(_, _)| {
                for local_row in part.clone() {
                    for (column, position) in blocks.row(local_row) {
                        let (row, column, value) =
                            a.entry(first_row + local_row, column, values[position]);
                        post(row, (column, value));
                    }
                }
            })?;
        }
        drop((blocks, values));
        assembly.finish()
    }

    /// The viewed matrix itself if it is op(A) with these partitions, and otherwise a `copy` that is.
    pub(super) fn spread_as<'a, T: Scalar>(
        &self,
        a: CsrRef<'a, T, B>,
        [rows, columns]: [&Partition; 2],
        copy: &'a mut Option<Csr<T, B>>,
    ) -> Result<&'a Csr<T, B>> {
        if !a.is_transposed && (a.row_partition(), a.column_partition()) == (rows, columns) {
            return Ok(a.matrix);
        }
        Ok(copy.insert(self.redistribute(a, rows, columns)?))
    }
}
