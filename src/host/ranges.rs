//! Dividing and searching ranges of numbers.

use std::ops::Range;

/// One of `parts` ranges of nearly equal length that make up `0..len`.
pub(crate) fn even_part(len: usize, parts: usize, part: usize) -> Range<usize> {
    if parts == 1 {
        return 0..len;
    }
    // No product overflows, and no division has 128 bits.
    let boundary = |part| len / parts * part + len % parts * part / parts;
    boundary(part)..boundary(part + 1)
}

/// One of `parts` ranges of nearly equal weight that make up `0..len`.
///
/// `weight_before(i)` is the total weight of `0..i`. Each item also counts one for itself.
pub(crate) fn balanced_part(
    len: usize,
    weight_before: impl Fn(usize) -> usize,
    parts: usize,
    part: usize,
) -> Range<usize> {
    if parts == 1 {
        return 0..len;
    }
    let first_reaching = |target| partition_point(0..len, |at| weight_before(at) + at < target);
    let share = even_part(weight_before(len) + len, parts, part);
    first_reaching(share.start)..first_reaching(share.end)
}

/// The first number in `range` that is not `before`, where those that are come first.
pub(crate) fn partition_point(mut range: Range<usize>, before: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        if before(middle) { range.start = middle + 1 } else { range.end = middle }
    }
    range.start
}

/// `range` in pieces of `len`, of which the last may be shorter.
#[inline]
pub(crate) fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}

/// `range`, cut at the multiples of `len`.
pub(crate) fn aligned_pieces(
    range: Range<usize>,
    len: usize,
) -> impl Iterator<Item = Range<usize>> {
    pieces(range.start / len * len..range.end, len)
        .map(move |piece| piece.start.max(range.start)..piece.end)
        .filter(|piece| !piece.is_empty())
}

/// The first elements of an array, in consecutive parts of these lengths.
#[inline(always)]
pub(crate) fn split<E, const N: usize>(mut all: &mut [E], lens: [usize; N]) -> [&mut [E]; N] {
    lens.map(|len| all.split_off_mut(..len).expect("the array is as long as its parts"))
}
