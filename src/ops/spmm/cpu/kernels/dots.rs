//! Rows of CSR times one column.

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use super::quads::{QUAD, Quad};
use crate::base::{Scalar, Width};
use crate::device::cpu::simd::Isa;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::mul_add;
use crate::ops::common::cpu::rows::Matrix;

/// Rows that may be summed together, from a multiple of this on. Which of two NaNs a sum keeps depends
/// on a row's place among them.
pub(crate) const ROWS_TOGETHER: usize = 4;

/// Replaces each of the rows' elements of `y` by what `finish` makes of its sum and its address.
///
/// # Safety
/// The rows must exist in A and in `y`, and `x` must have a row for each of A's columns.
#[inline(always)]
pub(super) unsafe fn for_each_dot<S: Isa, T: Scalar, W: Width>(
    (a, rows): (Matrix<'_, T, W>, Range<usize>),
    (x, y): (Grid<T>, Grid<T>),
    finish: impl Fn(T, *const T) -> T,
) {
    let (mut row, end) = (rows.start, rows.end);
    // SAFETY: the caller's promise, and on x86-64 a set that fuses has AVX2.
    unsafe {
        while row < end {
            #[cfg(target_arch = "x86_64")]
            if const { S::FUSED && !T::IS_COMPLEX }
                && row == rows.start.next_multiple_of(ROWS_TOGETHER)
                && x.down == 1
                && !a.rows.offsets.wide
            {
                row = in_fours((a, row..end), (x, y), &finish);
                if row == end {
                    return;
                }
            }
            let Range { start, end } = a.rows.range(row);
            let rest = (a.rows.columns.get_unchecked(start..), a.values.get_unchecked(start..));
            *y.at(row, 0) = finish(dot::<S, T, W>(rest, end - start, x), y.at(row, 0));
            row += 1;
        }
    }
}

/// Does rows four at a time, and returns the first that is left.
///
/// # Safety
/// As for [`for_each_dot`] and [`Quad`]. `x` must be contiguous.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn in_fours<T: Scalar, W: Width>(
    (a, mut rows): (Matrix<'_, T, W>, Range<usize>),
    (x, y): (Grid<T>, Grid<T>),
    finish: impl Fn(T, *const T) -> T,
) -> usize {
    let (mut offsets, base) =
        (&a.rows.offsets.stored::<u32>()[rows.start..=rows.end], a.rows.offsets.base);
    let arrays = (a.rows.columns.as_ptr().wrapping_sub(base), a.values.as_ptr().wrapping_sub(base));
    while let Some(own) = offsets.first_chunk::<{ QUAD + 1 }>()
        && own[QUAD].get() + QUAD <= a.values.len() + base
    {
        // SAFETY: the caller's promise, and enough entries follow these rows.
        unsafe {
            let quads = [
                Quad::of_row(arrays, own[0].get()..own[1].get(), x.origin),
                Quad::of_row(arrays, own[1].get()..own[2].get(), x.origin),
                Quad::of_row(arrays, own[2].get()..own[3].get(), x.origin),
                Quad::of_row(arrays, own[3].get()..own[4].get(), x.origin),
            ];
            let (mut totals, y) = (Quad::totals(quads).lanes(), y.skip_rows(rows.start));
            for (row, total) in totals.iter_mut().enumerate() {
                *total = finish(*total, y.at(row, 0));
            }
            match y.down {
                1 => y.origin.cast::<[T; QUAD]>().write(totals),
                _ => (0..QUAD).for_each(|row| *y.at(row, 0) = totals[row]),
            }
        }
        (offsets, rows.start) = (&offsets[QUAD..], rows.start + QUAD);
    }
    rows.start
}

/// The first `len` entries times a column.
///
/// # Safety
/// There must be so many, and `x` must have a row for each of the columns, the later ones included.
#[inline(always)]
pub(super) unsafe fn dot<S: Isa, T: Scalar, W: Width>(
    (columns, values): (&[W], &[T]),
    len: usize,
    x: Grid<T>,
) -> T {
    // SAFETY: the caller's promise. Quads are read only where enough entries follow, and on x86-64 a
    // set that fuses has AVX2.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { S::FUSED && !T::IS_COMPLEX }
            && x.down == 1
            && len + QUAD <= columns.len().min(values.len())
        {
            return Quad::of_row((columns.as_ptr(), values.as_ptr()), 0..len, x.origin).total();
        }
        // Two sums hide the additions' latency.
        let (mut even, mut odd) = (T::zero(), T::zero());
        let columns = columns.get_unchecked(..len).as_chunks::<2>();
        let values = values.get_unchecked(..len).as_chunks::<2>();
        for (columns, values) in columns.0.iter().zip(values.0) {
            even = mul_add::<S, T>(values[0], *x.at(columns[0].get(), 0), even);
            odd = mul_add::<S, T>(values[1], *x.at(columns[1].get(), 0), odd);
        }
        if let ([column], [value]) = (columns.1, values.1) {
            even = mul_add::<S, T>(*value, *x.at(column.get(), 0), even);
        }
        even + odd
    }
}

/// The addresses in `x` of two columns. Loads bound these kernels, so narrow columns share one.
///
/// # Safety
/// Both columns must be readable.
#[inline(always)]
pub(super) unsafe fn locate_pair<T, W: Width>(columns: *const W, x: *const T) -> [*const T; 2] {
    // SAFETY: the caller's promise.
    let (first, second) = unsafe {
        if W::WIDE || cfg!(target_endian = "big") {
            (columns.read().get(), columns.add(1).read().get())
        } else {
            let both = columns.cast::<u64>().read_unaligned();
            (both as u32 as usize, (both >> 32) as usize)
        }
    };
    [x.wrapping_add(first), x.wrapping_add(second)]
}
