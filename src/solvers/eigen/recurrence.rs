//! Lanczos's three-term recurrence, which makes a Hermitian map tridiagonal one row at a time.

use std::ops::Range;

use super::basis::not_finite;
use super::room::{Product, Room, Tall};
use crate::base::{Result, Scalar, real};
use crate::decompositions::Eigh;
use crate::{Backend, Blas};

const STEPS_TO_SEE_THE_ENDS: usize = 12;

pub(super) struct Recurrence<'a, 'r, T: Scalar, B: Backend> {
    on: &'r B,
    a: Product<'a, T, B>,
    /// The vector that the last step multiplied, and the one that the next will.
    pub latest: [Tall<'r, T, B>; 2],
    pub diagonal: Vec<f64>,
    /// The last of these leads to the next vector, and is not yet part of the matrix.
    pub below: Vec<f64>,
}

impl<'a, 'r, T: Scalar, B: Backend> Recurrence<'a, 'r, T, B> {
    pub fn new(
        room: &'r Room<'r, T, B>,
        a: Product<'a, T, B>,
        mut start: Tall<'r, T, B>,
    ) -> Result<Self> {
        room.on.scal(real(room.on.nrm2(&*start)?.recip()), &mut *start)?;
        let latest = [room.take(start.shape())?, start];
        Ok(Self { on: room.on, a, latest, diagonal: Vec::new(), below: Vec::new() })
    }

    /// Returns whether there is a next vector.
    pub fn step(&mut self) -> Result<bool> {
        self.latest.swap(0, 1);
        let (on, [vector, next]) = (self.on, &mut self.latest);
        (self.a)(1.0, vector, self.below.last().map_or(0.0, |it| -it), next)?;
        let along = on.dotc(&**vector, &**next)?.to_complex64().re;
        on.axpy(real(-along), &**vector, &mut **next)?;
        let length = on.nrm2(&**next)?;
        if !length.is_finite() {
            return Err(not_finite());
        }
        self.diagonal.push(along);
        self.below.push(length);
        on.scal(real(length.recip()), &mut **next).map(|()| length.is_normal())
    }

    pub fn steps(&self) -> usize {
        self.diagonal.len()
    }

    /// The Ritz values, and these rows of their vectors in terms of the steps' own.
    pub fn ritz_pairs(&self, rows: Range<usize>) -> Result<Eigh<f64>> {
        Eigh::of_tridiagonal(self.on.cpu(), &self.diagonal, &self.below[..self.steps() - 1], rows)
    }

    /// The Ritz values in ascending order, and the lengths of their residuals.
    pub fn estimates(&self) -> Result<[Vec<f64>; 2]> {
        let last = self.steps() - 1;
        let Eigh { values, vectors, .. } = self.ritz_pairs(last..last + 1)?;
        Ok([values, vectors.as_slice().iter().map(|it| it.abs() * self.below[last]).collect()])
    }
}

/// Estimates of a spectrum's ends. The upper one is rather too high.
pub(super) fn spectrum<'r, T: Scalar, B: Backend>(
    room: &'r Room<'r, T, B>,
    rows: usize,
    a: Product<'_, T, B>,
) -> Result<Range<f64>> {
    if rows == 0 {
        return Ok(0.0..0.0);
    }
    let mut recurrence = Recurrence::new(room, a, room.random((rows, 1), 0)?)?;
    while recurrence.step()? && recurrence.steps() < STEPS_TO_SEE_THE_ENDS.min(rows) {}
    let ([values, residuals], end) = (recurrence.estimates()?, recurrence.steps() - 1);
    Ok(values[0]..values[end] + residuals[end] + 0.02 * (values[end] - values[0]))
}
