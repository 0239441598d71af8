//! Where the elements of a full, triangular, banded or packed matrix lie in its array.

use std::ops::Range;

use super::Frame;

/// Lines of neighbouring elements, which are a matrix's rows or its columns.
///
/// A line holds the places from `low` to `high` beyond its own number, as far as they exist.
/// `cuda-kernels/dense/band.cuh` has the same.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Band {
    pub lines: usize,
    /// The places along a line, held or not.
    pub places: usize,
    pub low: i64,
    pub high: i64,
    /// Where the first line's place zero would lie.
    pub start: i64,
    /// The distance from there to the second line's, which grows by `bend` with each line.
    pub step: i64,
    pub bend: i64,
}

/// No array is this long, so a longer side is that of an empty matrix.
const FAR: usize = 1 << 61;

fn signed(count: usize) -> i64 {
    count.min(FAR) as i64
}

impl Band {
    /// `reach` is the number of diagonals before the main one, and after it.
    fn new((lines, places): (usize, usize), reach: (usize, usize)) -> Self {
        let (low, high) = (-signed(reach.0.min(lines)), signed(reach.1.min(places)));
        Self { lines, places, low, high, start: 0, step: 0, bend: 0 }
    }

    /// The rows of a frame in which each is contiguous.
    pub fn full(frame: Frame) -> Self {
        Self { step: signed(frame.strides().0), ..Self::new(frame.shape, frame.shape) }
    }

    /// Each line is stored `apart` from the one before, with its diagonal element in the same place.
    pub fn diagonals(sides: (usize, usize), reach: (usize, usize), apart: usize) -> Self {
        Self { start: signed(reach.0), step: signed(apart) - 1, ..Self::new(sides, reach) }
    }

    /// A triangle without gaps, whose lines end at the diagonal if they `grow`, and else start there.
    pub fn packed(n: usize, grow: bool) -> Self {
        match grow {
            true => Self { step: 1, bend: 1, ..Self::new((n, n), (n, 0)) },
            false => Self { step: signed(n) - 1, bend: -1, ..Self::new((n, n), (0, n)) },
        }
    }

    pub fn is_empty(self) -> bool {
        self.lines == 0 || self.places == 0
    }

    /// Only the places before the diagonal, or else after it, and perhaps the diagonal.
    pub fn one_side(self, before: bool, with_diagonal: bool) -> Self {
        let gap = i64::from(!with_diagonal);
        if before { Self { high: -gap, ..self } } else { Self { low: gap, ..self } }
    }

    /// The most places that a line holds.
    pub fn width(self) -> usize {
        ((self.high - self.low + 1).max(0) as usize).min(self.places)
    }

    #[inline(always)]
    pub fn offset(self, line: usize, place: usize) -> usize {
        let line = line as i64;
        (self.start + line * self.step + self.bend * (line * (line - 1) / 2) + place as i64)
            as usize
    }

    /// The places that any of some lines holds.
    #[inline(always)]
    pub fn held_by(self, lines: Range<usize>) -> Range<usize> {
        let place = |line: usize, by: i64| (line as i64 + by).clamp(0, self.places as i64) as usize;
        place(lines.start, self.low)..place(lines.end, self.high)
    }

    /// A rectangle of this band, numbered from its own corner.
    pub fn part(self, lines: Range<usize>, places: Range<usize>) -> Self {
        let shift = lines.start as i64 - places.start as i64;
        Self {
            lines: lines.len(),
            places: places.len(),
            low: self.low + shift,
            high: self.high + shift,
            start: self.offset(lines.start, places.start) as i64,
            step: self.step + self.bend * lines.start as i64,
            bend: self.bend,
        }
    }
}
