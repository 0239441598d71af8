//! Making matrices of others, and changing them in place.

use super::Backend;
use crate::base::{Error, Index, Result, Scalar};
use crate::matrix::{Assembly, Csr, CsrRef, DenseMut, DenseRef, Selection};
use crate::ops::build::contract::Sides;
use crate::ops::build::{self, edit};

/// Making matrices of others, and changing them in place. Every [`Backend`] has these calls.
///
/// All but [`assemble`](Self::assemble) wait for the device.
///
/// # Errors
/// Every call fails if a descriptor does not suit its matrix, a result's shape does not fit `I`, or
/// memory runs out.
pub trait Build: Backend {
    /// The `n`×`n` identity.
    #[doc(alias("eye", "eye_array", "speye"))]
    fn identity<T: Scalar, I: Index>(&self, n: usize) -> Result<Csr<T, I, Self>> {
        build::identity(self, n)
    }

    /// A matrix with these diagonals. Each is an offset, which is its column less its row, and a column
    /// with a value for each of its elements or one value for all. Zeros are stored too.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a: Csr<f64> = cpu.diags((3, 3), [(-1, &[-1.0]), (0, &[2.0]), (1, &[-1.0])])?;
    /// assert_eq!(a.values(), [2.0, -1.0, -1.0, 2.0, -1.0, -1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If an offset comes twice, or has another number of values.
    #[doc(alias("diags_array", "spdiags"))]
    fn diags<'a, T: Scalar, I: Index>(
        &self,
        shape: (usize, usize),
        diagonals: impl IntoIterator<Item = (i64, impl Into<DenseRef<'a, T, Self>>)>,
    ) -> Result<Csr<T, I, Self>> {
        let given = diagonals.into_iter().map(|(offset, values)| (offset, values.into()));
        build::diagonals(self, shape, &mut given.collect::<Vec<_>>())
    }

    /// The Kronecker product op(A) ⊗ op(B), which has a multiple of op(B) in the place of each entry of op(A).
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.kron(&a, &a)?.get(3, 0), Some(1.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn kron<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Csr<T, I, Self>> {
        build::kron(self, [a.into(), b.into()])
    }

    /// The Kronecker sum I ⊗ op(A) + op(B) ⊗ I. It makes a grid's operator of those along its axes, and
    /// A's is the axis whose points are neighbours in the numbering.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.diagonal(&cpu.kronsum(&a, &a)?)?.as_slice(), [4.0, 6.0, 6.0, 8.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless both are square.
    fn kronsum<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Csr<T, I, Self>> {
        build::kronsum(self, [a.into(), b.into()])
    }

    /// Matrices on top of each other.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.vstack([&a, &a])?.shape(), (4, 2));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless they have equally many columns.
    #[doc(alias("vertcat"))]
    fn vstack<'a, T: Scalar, I: Index>(
        &self,
        blocks: impl IntoIterator<Item: Into<CsrRef<'a, T, I, Self>>>,
    ) -> Result<Csr<T, I, Self>> {
        build::stack(self, &placed(blocks, |at| [at, 0]))
    }

    /// Matrices side by side.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.hstack([a.view(), a.transpose()])?.get(0, 3), Some(-1.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless they have equally many rows.
    #[doc(alias("horzcat"))]
    fn hstack<'a, T: Scalar, I: Index>(
        &self,
        blocks: impl IntoIterator<Item: Into<CsrRef<'a, T, I, Self>>>,
    ) -> Result<Csr<T, I, Self>> {
        build::stack(self, &placed(blocks, |at| [0, at]))
    }

    /// Matrices along a diagonal, each below and to the right of the one before.
    #[doc(alias("block_diag", "blkdiag"))]
    fn block_diagonal<'a, T: Scalar, I: Index>(
        &self,
        blocks: impl IntoIterator<Item: Into<CsrRef<'a, T, I, Self>>>,
    ) -> Result<Csr<T, I, Self>> {
        build::stack(self, &placed(blocks, |at| [at, at]))
    }

    /// A matrix of blocks, given row by row. `None` is a block with no entries.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// let saddle = cpu.block_matrix([[Some(a.view()), Some(a.transpose())], [Some(a.view()), None]])?;
    /// assert_eq!((saddle.shape(), saddle.nnz()), ((4, 4), 9));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless the rows list equally many blocks, those in a row are equally high, and those in a column
    /// are equally wide.
    #[doc(alias("bmat", "block_array"))]
    fn block_matrix<'a, T: Scalar, I: Index>(
        &self,
        rows: impl IntoIterator<Item: IntoIterator<Item = Option<impl Into<CsrRef<'a, T, I, Self>>>>>,
    ) -> Result<Csr<T, I, Self>> {
        let (mut blocks, mut first_count) = (Vec::new(), None);
        for (row, own) in rows.into_iter().enumerate() {
            let mut count = 0;
            for block in own {
                blocks.extend(block.map(|block| ([row, count], block.into())));
                count += 1;
            }
            let expected = *first_count.get_or_insert(count);
            if count != expected {
                return Err(Error::invalid(format!(
                    "row {row} lists {count} blocks, but row 0 lists {expected}; fill the gaps with `None`"
                )));
            }
        }
        build::stack(self, &blocks)
    }

    /// Overwrites A with the sums of a column of values, as an [`Assembly`] maps them. It allocates
    /// nothing.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let assembly: Assembly = Assembly::from_elements(3, [[0, 1], [1, 2]])?;
    /// let mut a = assembly.zeros(&cpu)?;
    /// cpu.assemble(&assembly, &[1.0, -1.0, -1.0, 1.0, 2.0, -2.0, -2.0, 2.0], &mut a)?;
    /// assert_eq!(a.get(1, 1), Some(3.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the number of values is wrong, or A has another pattern.
    fn assemble<'a, T: Scalar, I: Index>(
        &self,
        assembly: &Assembly<I, Self>,
        values: impl Into<DenseRef<'a, T, Self>>,
        a: &mut Csr<T, I, Self>,
    ) -> Result<()> {
        edit::assemble(self, assembly, values.into(), a)
    }

    /// Sets the diagonal of A at `offset`, to values as [`diags`](Self::diags) takes them. A keeps its
    /// pattern if it stores that whole diagonal, and otherwise gains the missing entries.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// cpu.set_diagonal(1, &[7.0], &mut a)?;
    /// assert_eq!(a.values(), [2.0, 7.0, -1.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the number of values is wrong.
    #[doc(alias("setdiag"))]
    fn set_diagonal<'a, T: Scalar, I: Index>(
        &self,
        offset: i64,
        values: impl Into<DenseRef<'a, T, Self>>,
        a: &mut Csr<T, I, Self>,
    ) -> Result<()> {
        edit::set_diagonal(self, (offset, values.into()), a)
    }

    /// Zeroes some rows of A, and puts `diagonal` on their diagonal. The zeros stay stored, so A keeps
    /// its pattern unless it lacks one of those diagonal entries and `diagonal` is not zero.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// cpu.zero_rows(&[1], 1.0, &mut a)?;
    /// assert_eq!(a.values(), [2.0, 0.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If A does not have the rows.
    #[doc(alias("MatZeroRows"))]
    fn zero_rows<'a, T: Scalar, I: Index>(
        &self,
        rows: impl Into<Selection<'a>>,
        diagonal: T,
        a: &mut Csr<T, I, Self>,
    ) -> Result<()> {
        edit::zero_lines(self, (rows.into(), diagonal), None, a)
    }

    /// Imposes boundary values on `A·X = B`, and keeps a symmetric A symmetric.
    ///
    /// The `fixed` rows of `x` hold the values, and its other rows are not read. Those rows of A are
    /// treated as by [`zero_rows`](Self::zero_rows), and those of B become `diagonal` times the values.
    /// The fixed columns of A are zeroed too, after their part of A·X is subtracted from B.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// let mut b = [0.0, 1.0];
    /// cpu.zero_rows_and_columns(&[0], 1.0, &[7.0, 0.0], &mut a, &mut b)?;
    /// assert_eq!((a.values(), b), (&[1.0, 0.0, 4.0][..], [7.0, 8.0]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If A is not square or does not have the rows, or the shapes do not fit.
    #[doc(alias("MatZeroRowsColumns", "dirichlet"))]
    fn zero_rows_and_columns<'a, T: Scalar, I: Index>(
        &self,
        fixed: impl Into<Selection<'a>>,
        diagonal: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        a: &mut Csr<T, I, Self>,
        b: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let sides = Sides { diagonal, x: x.into(), b: b.into() };
        edit::zero_lines(self, (fixed.into(), diagonal), Some(sides), a)
    }
}

impl<B: Backend> Build for B {}

fn placed<'a, T, I, B: Backend>(
    blocks: impl IntoIterator<Item: Into<CsrRef<'a, T, I, B>>>,
    place: fn(usize) -> [usize; 2],
) -> Vec<build::Placed<'a, T, I, B>> {
    blocks.into_iter().enumerate().map(|(at, block)| (place(at), block.into())).collect()
}
