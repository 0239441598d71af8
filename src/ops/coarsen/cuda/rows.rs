//! Launches with a thread for each row, which may make a matrix.

use super::super::contract::Matrix;
use crate::base::{Result, Scalar};
use crate::device::cuda::arguments::{Argument, Packet, passed_as};
use crate::device::cuda::memory::Buffer;
use crate::device::{Cuda, IndexBuffer, Indices, Span, SpanMut, Storage};
use crate::matrix::{Pattern, PatternRef};

passed_as! {
    [T: Scalar] &'a Matrix<T, Cuda> as (PatternRef<'a, Cuda>, Span<'a, T, Cuda>), |a| (a.stored().pattern, a.stored().values);
}

/// `Output` in `cuda-kernels/coarsen/rows.cuh`.
pub(super) type Output<'a, T> =
    (Option<Indices<'a, Cuda>>, SpanMut<'a, u32, Cuda>, Option<&'a mut Buffer<T>>);

/// Calls `launch` to count each row's entries, and again to write them.
///
/// # Safety
/// Both launches must give each row the same columns, which ascend and are within the shape.
pub(super) unsafe fn list<T: Scalar>(
    cuda: &Cuda,
    (rows, cols): (usize, usize),
    launch: impl Fn(Output<'_, T>) -> Result<()>,
) -> Result<Matrix<T, Cuda>> {
    let mut counts = cuda.allocate_indices(rows, false)?;
    launch((None, counts.view_mut().words, None))?;
    let offsets = cuda.offsets(counts.view())?;
    let (mut columns, mut values) =
        (cuda.allocate_indices(offsets.total, false)?, cuda.allocate(offsets.total)?);
    launch((Some(offsets.buffer.view()), columns.view_mut().words, Some(&mut values)))?;
    // SAFETY: the caller's promise.
    Ok(Matrix::from_entries((unsafe { Pattern::from_offsets(cols, offsets, columns) }, values)))
}

/// Calls `round` with ascending numbers from one, and with each setting until it leaves a word at zero.
/// It marks some of so many rows with a one. Returns the marks before each row, and their number.
pub(super) fn choose_in_rounds<Setting: Copy>(
    cuda: &Cuda,
    rows: usize,
    settings: &[Setting],
    mut round: impl FnMut(
        (usize, Setting),
        SpanMut<'_, u32, Cuda>,
        SpanMut<'_, usize, Cuda>,
    ) -> Result<()>,
) -> Result<(IndexBuffer<Cuda>, usize)> {
    let (mut marks, mut number) = (IndexBuffer::zeros(cuda, rows, false)?, 1);
    for &setting in settings {
        while cuda.tally(|is_unfinished| {
            round((number, setting), marks.view_mut().words, is_unfinished)
        })? > 0
        {
            number += 1;
        }
    }
    cuda.offsets(marks.view()).map(|before| (before.buffer, before.total))
}
