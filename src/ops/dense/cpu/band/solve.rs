//! Substitution with a triangular band. Threads share the products between the halves of a wide one.

use std::ops::Range;

use super::super::tuning::{PREFETCH_BYTES, SMALL_TRIANGLE};
use super::line::Pass;
use super::multiply::multiply;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::dense::contract::{BandDiagonal, BandMatrix};

pub(super) fn solve<T: Scalar>(cpu: &Cpu, a: BandMatrix<'_, T, Cpu>, x: &mut [T]) -> Result<()> {
    let (n, width) = (x.len(), a.band.width());
    assert_eq!(a.shape(), (n, n));
    if width <= SMALL_TRIANGLE {
        // SAFETY: the shape was just asserted.
        unsafe { cpu.simd.run(Substitution { a, x }) };
        return Ok(());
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

/// Invariant: x has an element for each line.
struct Substitution<'a, T> {
    a: BandMatrix<'a, T, Cpu>,
    x: &'a mut [T],
}

impl<T: Scalar> Kernel for Substitution<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let Self { mut a, x } = self;
        // A conjugated system is the plain one for the conjugated vectors.
        let is_conjugated = a.as_rows.or(a.as_columns) == Some(true);
        let conjugate = |x: &mut [T]| {
            x.iter_mut().filter(|_| is_conjugated).for_each(|it| *it = it.conjugate())
        };
        if a.diagonal == BandDiagonal::Conjugated {
            a.diagonal = BandDiagonal::Stored;
        }
        let divided = |rest: T, line| match a.diagonal {
            BandDiagonal::Unit => rest,
            _ => rest.over(a.on_diagonal(line)),
        };
        conjugate(x);
        let (n, is_lower, unknowns) = (x.len(), a.is_lower(), x.as_mut_ptr());
        let ahead = PREFETCH_BYTES
            .next_multiple_of(a.band.step.unsigned_abs().max(1) as usize * size_of::<T>());
        let ahead = if is_lower { ahead } else { ahead.wrapping_neg() };
        for line in (0..n).map(|turn| if is_lower { turn } else { n - 1 - turn }) {
            let places = a.band.held_by(line..line + 1);
            let lines = [a.elements.address().wrapping_add(a.band.offset(line, places.start))];
            // SAFETY: the invariant, and the line holds these places.
            unsafe {
                let (unknown, others) = (unknowns.add(line), unknowns.add(places.start));
                let pass = |factor| Pass {
                    lines,
                    len: places.len(),
                    ahead,
                    x: others,
                    conjugates: false,
                    factors: [factor],
                    sums: others,
                };
                if a.as_rows.is_some() {
                    let [sum] = pass(T::zero()).run::<S, true, false>(simd);
                    *unknown = divided(*unknown - sum, line);
                } else {
                    *unknown = divided(*unknown, line);
                    pass(-*unknown).run::<S, false, true>(simd);
                }
            }
        }
        conjugate(x);
    }
}
