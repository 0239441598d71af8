//! BSR operands, at block sizes that do and do not divide the shape.

use fastrand::Rng;
use sparlin::{Backend, Bsr, Complex64, Direction, Index, IndexBase, Scalar};

use crate::judge::cases::Case;
use crate::judge::reference::{Model, OPS, Op, narrowed, small};

pub const DIMS: [usize; 12] = [1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 16, 35];

/// Every element of the blocks that hold an entry.
pub fn filled(model: &Model, dim: usize) -> Model {
    let (rows, cols) = model.shape();
    let blocks: std::collections::BTreeSet<_> =
        model.entries().map(|(row, column, _)| (row / dim * dim, column / dim * dim)).collect();
    let zeros = blocks.into_iter().flat_map(|(top, left)| {
        (top..rows.min(top + dim)).flat_map(move |row| {
            (left..cols.min(left + dim)).map(move |column| (row, column, Complex64::ZERO))
        })
    });
    Model::new((rows, cols), zeros.chain(model.entries()))
}

/// Built by hand, with NaN for padding.
pub fn blocked<T: Scalar, I: Index>(model: &Model, dim: usize, direction: Direction) -> Bsr<T, I> {
    let (rows, cols) = model.shape();
    let coarse = model.entries().map(|(row, column, _)| (row / dim, column / dim, Complex64::ONE));
    let pattern = Model::new((rows.div_ceil(dim), cols.div_ceil(dim)), coarse);
    let values = pattern.entries().flat_map(|(block_row, block_column, _)| {
        (0..dim * dim).map(move |at| {
            let (down, across) = if direction == Direction::Row {
                (at / dim, at % dim)
            } else {
                (at % dim, at / dim)
            };
            let (row, column) = (block_row * dim + down, block_column * dim + across);
            let inside = row < rows && column < cols;
            T::from_complex64(if inside {
                model.rows[row].get(&column).copied().unwrap_or_default()
            } else {
                f64::NAN.into()
            })
        })
    });
    let (offsets, columns, _) = pattern.to_csr::<f32, I>().into_arrays::<I>().unwrap();
    Bsr::new((rows, cols), dim, direction, offsets, columns, values.collect(), IndexBase::Zero)
        .unwrap()
}

pub fn any_direction(random: &mut Rng) -> Direction {
    if random.bool() { Direction::Row } else { Direction::Column }
}

/// A matrix, the op to apply to it, and what that means.
pub fn operand<T: Scalar, I: Index, B: Backend>(
    on: &B,
    meaning: &Model,
    dim: usize,
    random: &mut Rng,
) -> (Bsr<T, I, B>, Op, Model) {
    let (meaning, op) = (filled(&meaning.map(narrowed::<T>), dim), OPS[random.usize(..3)]);
    (blocked(&meaning.op(op), dim, any_direction(random)).upload(on).unwrap(), op, meaning)
}

/// Full first and last rows and columns, which make two huge rows of blocks.
pub fn arrow(random: &mut Rng) -> Model {
    let n = 40_001;
    let ends = (0..n).step_by(2).flat_map(|at| [(0, at), (n - 1, at), (at, 0), (at, n - 1)]);
    Model::new((n, n), ends.map(|(row, column)| (row, column, small(random))))
}

/// Many small blocks, and a few large ones: for each, some matrices and the size of their blocks.
pub fn large<const N: usize>(random: &mut Rng) -> [([Model; N], usize); 2] {
    [(14_000, 3), (150, 70)].map(|(n, dim)| {
        let length = |row| if row == 100 { 300 } else { row % 3 };
        ([(); N].map(|()| Model::random((n, n), random, length)), dim)
    })
}

/// Sparse enough that blocks do not fill the result.
pub fn sparser(case: &Case, shape: (usize, usize), random: &mut Rng) -> Model {
    Model::random(shape, random, |row| usize::from(row % 3 == 0) * (1 + case.per_row / 8))
}
