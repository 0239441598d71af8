//! Choosing pivots among a few columns, and eliminating them one by one.

use std::ops::Range;

use num_traits::{Float, NumCast, Zero};

use super::super::contract::{MOST_PUT_OFF_IN_VAIN, Pivoting, has_inverse, size};
use super::front::Front;
use super::inverses::{inverted, reciprocal};
use super::lines::{peak, subtract_multiple};
use crate::base::Scalar;
use crate::device::cpu::simd::{Isa, Kernel};

/// Eliminates as many of some columns as will pass the threshold and fit the panel. The others come
/// last, and are up to date. It has no invariant beyond the front's.
pub(super) struct Leaf<'a, 'f, T> {
    pub front: &'a mut Front<'f, T>,
    pub columns: Range<usize>,
    pub threshold: f64,
    /// The end of the pivots, or else a row that can never have one.
    pub outcome: &'a mut Result<usize, usize>,
}

enum Verdict<T> {
    /// The pivot is in this row.
    Single(usize),
    /// The column forms a block with this other one. The lower triangle of its inverse follows.
    Double(usize, [T; 3]),
    TooSmall,
    Hopeless,
}

impl<T: Scalar> Kernel for Leaf<'_, '_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { front, columns: Range { start: mut next, end }, .. } = self;
        let threshold = <T::Real as NumCast>::from(self.threshold).unwrap_or_else(T::Real::zero);
        // Candidates are tried in a circle, so that one that fails is not tried again at once.
        let (mut column, mut failures) = (next, 0);
        while failures < end - next && next <= front.start + front.shape.panel {
            if !(next..end).contains(&column) {
                column = next;
            }
            let verdict = match front.pivoting {
                Pivoting::Definite
                    if has_inverse(front.at(next, next))
                        && front.at(next, next).re() > T::Real::zero() =>
                {
                    Verdict::Single(next)
                }
                Pivoting::Definite => Verdict::Hopeless,
                Pivoting::General => judge_general(front, next, column, threshold),
                _ => judge_symmetric(front, next..end, column, threshold),
            };
            match verdict {
                Verdict::Single(row) => {
                    front.exchange(next, column);
                    if !front.is_symmetric() {
                        let moved = if row == column {
                            next
                        } else if row == next {
                            column
                        } else {
                            row
                        };
                        front.exchange_rows(next, moved);
                    }
                    eliminate_single(front, next..end);
                    (next, failures) = (next + 1, 0);
                }
                Verdict::Double(partner, inverse) => {
                    front.exchange(next, column.min(partner));
                    front.exchange(next + 1, column.max(partner));
                    eliminate_double(front, next..end, inverse);
                    (next, failures) = (next + 2, 0);
                }
                Verdict::TooSmall => failures += 1,
                Verdict::Hopeless => return *self.outcome = Err(column),
            }
            column += 1;
        }
        *self.outcome = Ok(next);
    }
}

/// Rounding leaves a Hermitian diagonal with imaginary parts, which are dropped.
#[inline(always)]
fn diagonal<T: Scalar>(front: &Front<'_, T>, at: usize) -> T {
    match front.pivoting {
        Pivoting::Definite | Pivoting::Hermitian => {
            T::from_parts(front.at(at, at).re(), Zero::zero())
        }
        _ => front.at(at, at),
    }
}

/// The diagonal is preferred, since the order was planned for it.
#[inline(always)]
fn judge_general<T: Scalar>(
    front: &Front<'_, T>,
    next: usize,
    column: usize,
    threshold: T::Real,
) -> Verdict<T> {
    let (elements, largest) = (front.below(0, column), peak(front.below(next, column)));
    let passes =
        |row: usize| has_inverse(elements[row]) && size(elements[row]) >= threshold * largest;
    if passes(column) {
        return Verdict::Single(column);
    }
    let best = peak(&elements[next..front.shape.candidates]);
    match (next..front.shape.candidates).find(|&row| size(elements[row]) == best) {
        Some(row) if passes(row) => Verdict::Single(row),
        _ if largest.is_normal() || front.put_off < MOST_PUT_OFF_IN_VAIN => Verdict::TooSmall,
        _ => Verdict::Hopeless,
    }
}

/// The tests of Duff and Reid, which bound the elements of L by the threshold's reciprocal.
#[inline(always)]
fn judge_symmetric<T: Scalar>(
    front: &Front<'_, T>,
    open: Range<usize>,
    column: usize,
    threshold: T::Real,
) -> Verdict<T> {
    let (own, largest) = (diagonal(front, column), off_diagonal(front, open.start, column, column));
    if has_inverse(own) && size(own) >= threshold * largest {
        return Verdict::Single(column);
    }
    if !largest.is_normal() {
        return Verdict::Hopeless;
    }
    let coupling = |other: usize| front.at(other.max(column), other.min(column));
    let stronger =
        |best, other| if size(coupling(other)) > size(coupling(best)) { other } else { best };
    let partner = open.clone().filter(|&other| other != column).reduce(stronger);
    let Some(partner) = partner.filter(|&it| has_inverse(coupling(it))) else {
        return Verdict::TooSmall;
    };

    // The coupling is the block's measure, so that its determinant stays in range.
    let (first, second) = (column.min(partner), column.max(partner));
    let real = |size: T::Real| T::from_parts(size, Zero::zero()).to_complex64().re;
    let unit = real(size(coupling(partner))).recip();
    let block = [diagonal(front, first), coupling(partner), diagonal(front, second)];
    let [a, b, c] = block.map(|it| it.to_complex64().scale(unit));
    let [in_first, in_second] = [(first, second), (second, first)]
        .map(|(own, other)| real(off_diagonal(front, open.start, own, other)) * unit);
    let products = [a * c, b * front.pivoting.mirror(b)];
    let determinant = products[0] - products[1];
    let growth = (size(c) * in_first + in_second).max(in_first + size(a) * in_second);
    let is_stable = size(determinant) >= (real(threshold) * growth).max(0.5 * peak(&products));
    match is_stable && determinant.is_finite() {
        true => Verdict::Double(partner, inverted(front.pivoting, block)),
        false => Verdict::TooSmall,
    }
}

/// The largest size in a symmetric front's column from the row `next` down, but for its diagonal and
/// the row `skipped`.
#[inline(always)]
fn off_diagonal<T: Scalar>(
    front: &Front<'_, T>,
    next: usize,
    column: usize,
    skipped: usize,
) -> T::Real {
    let in_row = (next..column).filter(|&it| it != skipped).map(|it| size(front.at(column, it)));
    let between = &front.below(0, column)[column + 1..skipped.max(column + 1)];
    in_row.fold(peak(between).max(peak(front.below(skipped.max(column) + 1, column))), Float::max)
}

/// The pivot is the first of the columns.
#[inline(always)]
fn eliminate_single<T: Scalar>(front: &mut Front<'_, T>, columns: Range<usize>) {
    let (pivot, pivoting, stride) = (columns.start, front.pivoting, front.shape.strides[0]);
    let (inverse, slot) = (reciprocal(pivoting, front.at(pivot, pivot)), pivot - front.start);
    (front.inverses[0][slot], front.inverses[1][slot]) = (inverse, T::zero());
    let (own, later) = front.lower[pivot * stride..].split_at_mut(stride);
    let own = &mut own[..front.shape.size];
    for (column, at) in later.chunks_exact_mut(stride).zip(pivot + 1..columns.end) {
        let (first_row, of_u) = match pivoting {
            Pivoting::General => (pivot + 1, column[pivot] * inverse),
            _ => (at, pivoting.mirror(own[at] * inverse)),
        };
        subtract_multiple(&mut column[first_row..], &own[first_row..], of_u);
    }
    own[pivot + 1..].iter_mut().for_each(|it| *it *= inverse);
}

/// The pivot is the first two of the columns.
#[inline(always)]
fn eliminate_double<T: Scalar>(front: &mut Front<'_, T>, columns: Range<usize>, [a, b, c]: [T; 3]) {
    let (pivot, pivoting, stride) = (columns.start, front.pivoting, front.shape.strides[0]);
    let (slot, size) = (pivot - front.start, front.shape.size);
    front.inverses[0][slot..slot + 2].copy_from_slice(&[a, c]);
    front.inverses[1][slot..slot + 2].copy_from_slice(&[b, T::zero()]);
    let (first, rest) = front.lower[pivot * stride..].split_at_mut(stride);
    let (second, later) = rest.split_at_mut(stride);
    let row_of_l = |x: T, y: T| [x * a + y * b, x * pivoting.mirror(b) + y * c];
    for (column, at) in later.chunks_exact_mut(stride).zip(pivot + 2..columns.end) {
        let [of_first, of_second] = row_of_l(first[at], second[at]);
        subtract_multiple(&mut column[at..size], &first[at..], pivoting.mirror(of_first));
        subtract_multiple(&mut column[at..size], &second[at..], pivoting.mirror(of_second));
    }
    first[pivot + 1] = T::zero();
    for (x, y) in first[pivot + 2..size].iter_mut().zip(&mut second[pivot + 2..]) {
        [*x, *y] = row_of_l(*x, *y);
    }
}
