//! A band times a vector. It is cut into parts by its shape alone, and their sums are added in order.

use std::ops::Range;

use super::super::tuning::{
    LEAST_PART, LEAST_SIDE_OF_A_PART, MOST_SPLITS, PREFETCH_BYTES, STREAM_PREFETCH_BYTES, STREAMS,
};
use super::line::Pass;
use crate::base::{Result, Scalar};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::device::{Cpu, Storage};
use crate::host::ranges::pieces;
use crate::host::shared::Shared;
use crate::matrix::{Band, DenseMut};
use crate::ops::common::cpu::blend;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::COLUMNS_PER_UNIT_OF_WORK;
use crate::ops::dense::contract::{BandDiagonal, BandMatrix};

/// Elements of y whose parts are added at once.
const JOINED: usize = 1024;

/// Runs of `share` lines, or of so many places.
#[derive(Clone, Copy)]
struct Parts {
    band: Band,
    cuts_lines: bool,
    share: usize,
    count: usize,
}

impl Parts {
    fn new(band: Band) -> Self {
        let cuts_lines = band.lines >= band.width();
        let side = if cuts_lines { band.lines } else { band.places };
        let worth = (band.lines * (band.width() + 1) / LEAST_PART).min(side / LEAST_SIDE_OF_A_PART);
        let share = side.div_ceil(worth.clamp(1, MOST_SPLITS)).next_multiple_of(16);
        Self { band, cuts_lines, share, count: side.div_ceil(share) }
    }

    /// A part's lines, and the places that it has of them.
    fn get(self, part: usize) -> [Range<usize>; 2] {
        let own = |side: usize| part * self.share..side.min((part + 1) * self.share);
        match self.cuts_lines {
            true => [own(self.band.lines), self.band.held_by(own(self.band.lines))],
            false => [0..self.band.lines, own(self.band.places)],
        }
    }

    /// The most that any part has of each.
    fn extent(self) -> [usize; 2] {
        let Band { lines, places, .. } = self.band;
        match self.cuts_lines {
            true => [self.share.min(lines), places.min(self.share + self.band.width())],
            false => [lines, self.share],
        }
    }
}

pub(super) fn multiply<T: Scalar>(
    cpu: &Cpu,
    (alpha, a, x): (T, BandMatrix<'_, T, Cpu>, &[T]),
    beta: T,
    mut y: DenseMut<'_, T>,
) -> Result<()> {
    let parts = Parts::new(a.band);
    let is_used =
        [a.as_rows.is_some() || a.diagonal != BandDiagonal::InBand, a.as_columns.is_some()];
    let [for_lines, for_places] = [0, 1].map(|at| if is_used[at] { parts.extent()[at] } else { 0 });
    let apart = (for_lines + for_places).next_multiple_of(16);
    let mut sums = cpu.scratch::<T>(parts.count * apart)?;
    let team = cpu.team(a.band.lines * (a.band.width() + 16) / COLUMNS_PER_UNIT_OF_WORK);
    let shared = Shared::new(sums.as_mut_slice());
    team.run(parts.count, |part| {
        let [lines, places] = parts.get(part);
        // SAFETY: each part has its own sums, and `ops` checked the length of x.
        unsafe {
            let own = shared.slice(part * apart..(part + 1) * apart);
            let (by_place, by_line) = own[..for_places + for_lines].split_at_mut(for_places);
            cpu.simd.run(Part { a, x, lines, places, by_line, by_place });
        }
    });

    let (sums, len, y) = (&*sums.as_mut_slice(), y.shape().0, Grid::writing(&mut y));
    cpu.team(sums.len().max(len) / COLUMNS_PER_UNIT_OF_WORK).run_ranges(len, |own| {
        let mut totals = [T::zero(); JOINED];
        for own in pieces(own, JOINED) {
            let totals = &mut totals[..own.len()];
            totals.fill(T::zero());
            for part in 0..parts.count {
                for (kind, has) in
                    parts.get(part).into_iter().enumerate().filter(|it| is_used[it.0])
                {
                    let (first, end) = (has.start.max(own.start), has.end.min(own.end));
                    if first < end {
                        let from = part * apart + [for_places, 0][kind] + first - has.start;
                        let totals = &mut totals[first - own.start..end - own.start];
                        totals.iter_mut().zip(&sums[from..]).for_each(|(all, &one)| *all += one);
                    }
                }
            }
            for (row, &total) in own.zip(&*totals) {
                // SAFETY: the element is y's, and this task's alone.
                unsafe { *y.at(row, 0) = blend(alpha, total, beta, y.at(row, 0)) };
            }
        }
    });
    Ok(())
}

/// Invariant: x fits A, and the sums that A needs have room for these lines and places.
struct Part<'a, T> {
    a: BandMatrix<'a, T, Cpu>,
    x: &'a [T],
    lines: Range<usize>,
    places: Range<usize>,
    by_line: &'a mut [T],
    by_place: &'a mut [T],
}

impl<T: Scalar> Kernel for Part<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(mut self, simd: S) {
        self.by_place.fill(T::zero());
        // SAFETY: the invariant.
        unsafe {
            match (self.a.as_rows, self.a.as_columns) {
                (Some(_), Some(_)) => self.walk::<S, true, true>(simd),
                (Some(_), None) => self.walk::<S, true, false>(simd),
                (None, _) => self.walk::<S, false, true>(simd),
            }
        }
        if self.a.as_columns == Some(true) {
            self.by_place.iter_mut().for_each(|sum| *sum = sum.conjugate());
        }
    }
}

impl<T: Scalar> Part<'_, T> {
    #[inline(always)]
    unsafe fn walk<S: Isa, const GATHERS: bool, const SCATTERS: bool>(&mut self, simd: S) {
        let mut line = self.lines.start;
        while line < self.lines.end {
            let last = line + STREAMS - 1;
            // SAFETY: the invariant, and those lines are the part's.
            line += unsafe {
                match last < self.lines.end && self.held(last).start < self.held(line).end {
                    true => self.take::<S, GATHERS, SCATTERS, STREAMS>(simd, line),
                    false => self.take::<S, GATHERS, SCATTERS, 1>(simd, line),
                }
            };
        }
    }

    /// The part's places that a line holds.
    #[inline(always)]
    fn held(&self, line: usize) -> Range<usize> {
        let Range { start, end } = self.a.band.held_by(line..line + 1);
        let inside = |place: usize| place.max(self.places.start).min(self.places.end);
        inside(start)..inside(end)
    }

    /// Does `N` lines, which overlap, and returns their number. What not all of them hold is done
    /// element by element.
    #[inline(always)]
    unsafe fn take<S: Isa, const GATHERS: bool, const SCATTERS: bool, const N: usize>(
        &mut self,
        simd: S,
        first: usize,
    ) -> usize {
        let (a, x, conjugates) = (self.a, self.x, self.a.as_rows == Some(true));
        let shared = self.held(first + N - 1).start..self.held(first).end;
        let (mut lines, mut factors) = ([a.elements.address(); N], [T::zero(); N]);
        for (line, (start, factor)) in (first..).zip(lines.iter_mut().zip(&mut factors)) {
            *start = start.wrapping_add(a.band.offset(line, shared.start));
            // A conjugated column's share is the conjugate of that of the conjugated factor.
            *factor =
                a.as_columns.map_or(T::zero(), |it| if it { x[line].conjugate() } else { x[line] });
        }
        // Short lines end too soon to be streams, so the same places of later ones are fetched.
        let apart =
            (a.band.step + a.band.bend * first as i64).unsigned_abs() as usize * size_of::<T>();
        let ahead = match shared.len() * size_of::<T>() {
            ..PREFETCH_BYTES => (N * apart).max(PREFETCH_BYTES),
            _ => STREAM_PREFETCH_BYTES,
        };
        let by_place = self.by_place.as_mut_ptr().wrapping_sub(self.places.start);
        let (sums, gathered) =
            (by_place.wrapping_add(shared.start), x.as_ptr().wrapping_add(shared.start));
        let pass = Pass { lines, len: shared.len(), ahead, x: gathered, conjugates, factors, sums };
        // SAFETY: the lines hold these places, and both vectors have them where they are used.
        let totals = unsafe { pass.run::<S, GATHERS, SCATTERS>(simd) };

        for (line, ((start, factor), mut sum)) in
            (first..).zip(lines.into_iter().zip(factors).zip(totals))
        {
            let (held, start) = (self.held(line), start.wrapping_sub(shared.start));
            for place in (held.start..shared.start).chain(shared.end..held.end) {
                // SAFETY: the line holds the place, and the sums have it if they are used.
                unsafe {
                    let element = *start.wrapping_add(place);
                    if GATHERS {
                        sum += x[place] * if conjugates { element.conjugate() } else { element };
                    }
                    if SCATTERS {
                        *by_place.wrapping_add(place) += factor * element;
                    }
                }
            }
            let slot = line - self.lines.start;
            match a.diagonal {
                BandDiagonal::InBand if GATHERS => self.by_line[slot] = sum,
                BandDiagonal::InBand => {}
                BandDiagonal::Unit => self.by_line[slot] = sum + x[line],
                BandDiagonal::RealPart => {
                    self.by_line[slot] = sum + x[line].scaled(a.on_diagonal(line))
                }
                _ => self.by_line[slot] = sum + a.on_diagonal(line) * x[line],
            }
        }
        N
    }
}
