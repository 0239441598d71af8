//! Substitution with a triangular band. Threads share the products between the halves of a wide one.

use std::ops::Range;

use super::super::tuning::SMALL_TRIANGLE;
use super::multiply::multiply;
use super::narrow;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::ops::dense::contract::{BandDiagonal, BandMatrix};

pub(super) fn solve<T: Scalar>(cpu: &Cpu, a: BandMatrix<'_, T, Cpu>, x: &mut [T]) -> Result<()> {
    let (n, width) = (x.len(), a.band.width());
    assert_eq!(a.shape(), (n, n));
    if width <= SMALL_TRIANGLE {
        return narrow::solve(cpu, a, x);
    }
    let middle = n / 2;
    let square = |own: Range<usize>| BandMatrix { band: a.band.part(own.clone(), own), ..a };
    // Only a corner couples the halves.
    let (above, below) = (middle.saturating_sub(width)..middle, middle..n.min(middle + width));
    let (first, second, columns, rows) = match a.is_lower() {
        true => (0..middle, middle..n, above, below),
        false => (middle..n, 0..middle, below, above),
    };
    let band = match a.as_rows {
        Some(_) => a.band.part(rows.clone(), columns.clone()),
        None => a.band.part(columns.clone(), rows.clone()),
    };
    let corner = BandMatrix { band, diagonal: BandDiagonal::InBand, ..a };

    solve(cpu, square(first.clone()), &mut x[first])?;
    let [known, rest] = x.get_disjoint_mut([columns, rows]).expect("they lie in different halves");
    multiply(cpu, (-T::one(), corner, known), T::one(), rest.into())?;
    solve(cpu, square(second.clone()), &mut x[second])
}
