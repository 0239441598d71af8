//! Operands as a caller of `level3` holds them, for its tests and for those against cuSPARSE.

use fastrand::Rng;
use sparlin::level3::{Buffer, CsrOutput, Operation};
use sparlin::{Backend, BsrRef, Csr, CsrRef, Direction, Index, IndexBase, Scalar};

use crate::judge::blocks::blocked;
use crate::judge::reference::Model;

pub const OPERATIONS: [Operation; 3] =
    [Operation::NonTranspose, Operation::Transpose, Operation::ConjugateTranspose];

pub fn any_base(random: &mut Rng) -> IndexBase {
    if random.bool() { IndexBase::Zero } else { IndexBase::One }
}

/// A matrix as a caller's three arrays, in either base.
pub struct Arrays<T: Scalar, I: Index, B: Backend> {
    shape: (usize, usize),
    block: (usize, Direction),
    base: IndexBase,
    pub offsets: Buffer<I, B>,
    pub columns: Buffer<I, B>,
    pub values: Buffer<T, B>,
}

impl<T: Scalar, I: Index + TryFrom<usize>, B: Backend> Arrays<T, I, B> {
    pub fn new(on: &B, model: &Model, block: (usize, Direction), base: IndexBase) -> Self {
        let (offsets, columns, values) =
            blocked::<T, usize>(model, block.0, block.1).into_arrays::<usize>().unwrap();
        let based = |indices: Vec<usize>| {
            indices
                .iter()
                .filter_map(|index| I::try_from(index + base as usize).ok())
                .collect::<Vec<_>>()
        };
        let [offsets, columns] =
            [offsets, columns].map(|indices| Buffer::from_host(on, &based(indices)).unwrap());
        Self {
            shape: model.shape(),
            block,
            base,
            offsets,
            columns,
            values: Buffer::from_host(on, &values).unwrap(),
        }
    }

    pub fn scalar(on: &B, model: &Model, random: &mut Rng) -> Self {
        Self::new(on, model, (1, Direction::Row), any_base(random))
    }

    pub fn csr(&self, on: &B) -> CsrRef<'_, T, I, B> {
        CsrRef::from_buffers(on, self.shape, &self.offsets, &self.columns, &self.values, self.base)
            .unwrap()
    }

    pub fn bsr(&self, on: &B) -> BsrRef<'_, T, I, B> {
        BsrRef::from_buffers(
            on,
            self.shape,
            self.block.0,
            self.block.1,
            &self.offsets,
            &self.columns,
            &self.values,
            self.base,
        )
        .unwrap()
    }

    /// Runs the two phases of a sparse result into fresh arrays.
    pub fn result(
        on: &B,
        shape: (usize, usize),
        base: IndexBase,
        count: impl FnOnce(&mut Buffer<I, B>) -> sparlin::Result<usize>,
        fill: impl FnOnce(CsrOutput<'_, T, I, B>) -> sparlin::Result<()>,
    ) -> Csr<T, I> {
        let mut offsets = Buffer::zeros(on, shape.0 + 1).unwrap();
        let nnz = count(&mut offsets).unwrap();
        let (mut columns, mut values) =
            (Buffer::zeros(on, nnz).unwrap(), Buffer::zeros(on, nnz).unwrap());
        fill(CsrOutput::new(base, &offsets, &mut columns, &mut values)).unwrap();
        Csr::new(
            shape,
            offsets.download(on).unwrap(),
            columns.download(on).unwrap(),
            values.download(on).unwrap(),
            base,
        )
        .unwrap()
    }
}
