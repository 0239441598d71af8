//! Rotating or exchanging the pairs of elements of two matrices.

use super::tuning::DENSE_TILE;
use crate::base::Scalar;
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::matrix::DenseMut;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::COLUMNS_PER_UNIT_OF_WORK;

pub(super) fn mix<T: Scalar>(cpu: &Cpu, matrix: [[T; 2]; 2], pair: [DenseMut<'_, T>; 2]) {
    let (mut rows, mut cols) = pair[0].shape();
    let mut grids = pair.map(|mut it| Grid::writing(&mut it));
    if cols == 1 || (rows > 1 && !grids[0].has_contiguous_rows()) {
        (grids, rows, cols) = (grids.map(Grid::transposed), cols, rows);
    }
    let runs = cols.div_ceil(DENSE_TILE);
    cpu.team(rows * cols / COLUMNS_PER_UNIT_OF_WORK).run_ranges(rows * runs, |own| {
        for (row, left) in own.map(|run| (run / runs, run % runs * DENSE_TILE)) {
            let (pair, len) =
                (grids.map(|it| it.skip_rows(row).skip_columns(left)), DENSE_TILE.min(cols - left));
            // SAFETY: both have the shape, and the runs are disjoint.
            unsafe { cpu.simd.run_up_to_avx2(Run { matrix, pair, len }) };
        }
    });
}

/// Invariant: the first `len` elements of each grid's first row are this task's alone.
struct Run<T> {
    matrix: [[T; 2]; 2],
    pair: [Grid<T>; 2],
    len: usize,
}

impl<T: Scalar> Kernel for Run<T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { matrix, pair: [x, y], len } = self;
        let term =
            |value: T, factor: T| if factor.is_zero() { -T::zero() } else { value.scaled(factor) };
        let mixed = |x: T, y: T| matrix.map(|[of_x, of_y]| term(x, of_x) + term(y, of_y));
        // SAFETY: the invariant.
        unsafe {
            if x.has_contiguous_rows() && y.has_contiguous_rows() {
                let [xs, ys] = [x, y].map(|it| std::slice::from_raw_parts_mut(it.origin, len));
                for (x, y) in xs.iter_mut().zip(ys) {
                    [*x, *y] = mixed(*x, *y);
                }
                return;
            }
            for (x, y) in (0..len).map(|at| (x.at(0, at), y.at(0, at))) {
                [*x, *y] = mixed(*x, *y);
            }
        }
    }
}
