//! Level 2 on a GPU: cutting a band into tiles.

use super::tuning::{
    FEWEST_STRETCHES, LEAST_OVERLAP, OVERLAP_IN_REACHES, STRIDE_IN_OVERLAPS, TILES_PER_LANE,
};
use crate::base::{Result, Scalar};
use crate::device::cuda::arguments::{Argument, Coefficient, Packet, passed_as};
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::dense::{
    CONJUGATED, IN_BAND, PLAIN, REAL_PART, SOLVED_TOGETHER, TILE_LINES, TILE_PLACES, UNIT, UNUSED,
};
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, Span, SpanMut, Storage};
use crate::matrix::{Band, DenseMut};
use crate::ops::dense::contract::{BandDiagonal, BandKernels, BandMatrix, BandUpdate};

passed_as! {
    [] Band as (i64, i64, i64, i64, i64, i64, i64),
        |it| (it.lines as i64, it.places as i64, it.low, it.high, it.start, it.step, it.bend);
    [T] BandMatrix<'a, T, Cuda> as (Span<'a, T, Cuda>, Band, usize, usize, usize),
        |a| (a.elements, a.band, use_code(a.as_rows), use_code(a.as_columns), diagonal_code(a.diagonal));
}

fn use_code(conjugated: Option<bool>) -> usize {
    conjugated.map_or(UNUSED, |it| if it { CONJUGATED } else { PLAIN })
}

fn diagonal_code(diagonal: BandDiagonal) -> usize {
    match diagonal {
        BandDiagonal::InBand => IN_BAND,
        BandDiagonal::Stored => PLAIN,
        BandDiagonal::Conjugated => CONJUGATED,
        BandDiagonal::RealPart => REAL_PART,
        BandDiagonal::Unit => UNIT,
    }
}

/// The rows of tiles, and the most tiles in one.
fn tiles(band: Band) -> (usize, usize) {
    let window = band.places.min(TILE_LINES + band.width());
    (band.lines.div_ceil(TILE_LINES), window.div_ceil(TILE_PLACES))
}

impl<T: Scalar> BandKernels<T, Cuda> for Cuda {
    fn multiply(
        &self,
        (alpha, a, x): (T, BandMatrix<'_, T, Cuda>, Span<'_, T, Cuda>),
        beta: T,
        y: DenseMut<'_, T, Cuda>,
    ) -> Result<()> {
        let ((down, across), len) = (tiles(a.band), y.shape().0);
        let mut by_line = self.scratch::<T>(a.as_rows.map_or(0, |_| across * a.band.lines))?;
        let mut by_place =
            self.scratch::<T>(a.as_columns.map_or(0, |_| down * across * TILE_PLACES))?;
        let kernel = match (a.as_rows, a.as_columns) {
            (Some(_), Some(_)) => kernels::multiply_as_both::<T>(),
            (Some(_), None) => kernels::multiply_as_rows::<T>(),
            (None, _) => kernels::multiply_as_columns::<T>(),
        };
        let reaching =
            a.band.lines.min((a.band.high - a.band.low + 1) as usize).div_ceil(TILE_LINES);
        let sums = a.as_rows.map_or(0, |_| across) + a.as_columns.map_or(0, |_| reaching);
        let lanes = (sums / TILES_PER_LANE).next_power_of_two().min(WARP);
        let [alpha, beta] = [alpha, beta].map(Coefficient::Value);
        // SAFETY: `ops` checked the lengths, and each tile has room for the sums that it leaves.
        unsafe {
            let product = (a, x, across, by_line.span_mut(), by_place.span_mut());
            self.launch(kernel, Shape::blocks(down * across), product)?;
            let product = (a, x, across, by_line.span_mut(), by_place.span_mut());
            let arguments = (product, alpha, beta, y, len as i64, lanes.ilog2());
            self.launch(kernels::join_tiles::<T>(), Shape::threads(len * lanes), arguments)
        }
    }

    fn solve(&self, a: BandMatrix<'_, T, Cuda>, mut x: SpanMut<'_, T, Cuda>) -> Result<()> {
        let (n, reach) = (x.len(), a.band.width().max(1));
        let overlap = (OVERLAP_IN_REACHES * reach).max(LEAST_OVERLAP).next_multiple_of(WARP);
        let stride = STRIDE_IN_OVERLAPS * overlap;
        let count = if n >= FEWEST_STRETCHES * stride { (n - overlap).div_ceil(stride) } else { 0 };
        let mut in_stretches = self.scratch::<T>(count * (stride + overlap))?;
        let (mut unknowns, mut counters) = (self.scratch::<T>(n)?, self.scratch::<[usize; 2]>(2)?);
        self.fill(in_stretches.span_mut(), 0xff)?;
        self.fill(unknowns.span_mut(), 0xff)?;
        self.fill(counters.span_mut(), 0xff)?;

        let steps = |rows: usize| Shape::blocks(rows.div_ceil(SOLVED_TOGETHER));
        // SAFETY: x and the unknowns have an element for each line, each stretch has one for each of
        // its rows, and there is a block for each ticket.
        unsafe {
            let stretches = (count, stride, overlap, in_stretches.span_mut());
            let arguments = (a, a.is_lower(), x.reborrow(), stretches, counters.span_mut());
            self.launch(
                kernels::solve_stretches::<T>(),
                steps(count * (stride + overlap)),
                arguments,
            )?;
            let stretches = (count, stride, overlap, in_stretches.span_mut());
            let arguments = (stretches, reach, counters.span_mut());
            self.launch(
                kernels::compare_stretches::<T>(),
                Shape::threads(count * reach),
                arguments,
            )?;
            let stretches = (count, stride, overlap, in_stretches.span_mut());
            let arguments =
                (a, a.is_lower(), x, stretches, counters.span_mut(), unknowns.span_mut());
            self.launch(kernels::solve_band::<T>(), steps(n), arguments)
        }
    }

    fn update(&self, call: BandUpdate<'_, T, Cuda>) -> Result<()> {
        let BandUpdate { elements, band, first, second, has_real_diagonal } = call;
        let ((down, across), pair) = (tiles(band), <(_, _)>::from);
        let arguments = (elements, band, across, pair(first), second.map(pair), has_real_diagonal);
        // SAFETY: `ops` checked the lengths.
        unsafe { self.launch(kernels::update_band::<T>(), Shape::blocks(down * across), arguments) }
    }

    fn unpack(
        &self,
        a: BandMatrix<'_, T, Cuda>,
        is_whole: bool,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        let (len, cols) = (to.len(), if is_whole { a.shape().1 } else { 0 });
        // SAFETY: `to` has a place for each element that is asked for.
        unsafe { self.launch(kernels::unpack_band::<T>(), Shape::threads(len), (a, to, cols, len)) }
    }

    fn first_zero(&self, pivots: Span<'_, T, Cuda>) -> Result<Option<usize>> {
        let len = pivots.len();
        // SAFETY: there are so many pivots.
        let from_end = self.tally(|found| unsafe {
            self.launch(kernels::find_zero::<T>(), Shape::threads(len), (pivots, len, found))
        })?;
        Ok((from_end > 0).then(|| len - from_end))
    }
}
