//! Values that are far out hide the others from a polynomial, and drown them in their rounding. So they are
//! found first and taken out of the matrix, and the search begins again.

use super::lobpcg::Lobpcg;
use super::plain::Plain;
use super::quest::{Ending, Quest};
use super::room::{Product, Room, Tall};
use crate::base::{Result, Scalar, epsilon, real};
use crate::decompositions::Qr;
use crate::solvers::Identity;
use crate::{Backend, Blas, Dense};

/// A value, or a row's scale, stands out if it is so many times the others: about 500, or 15 in
/// single precision.
pub(super) fn outlier<T: Scalar>() -> f64 {
    epsilon::<T>().powf(-0.17)
}

/// The steps after which a search with a polynomial is slow.
pub(super) const PLAIN_STEPS: usize = 12;

/// The vectors of A's smallest values. If those `are_squares`, A is the negative of some `Bᴴ·B`.
pub(super) fn peel<'r, T: Scalar, B: Backend>(
    room: &'r Room<'r, T, B>,
    rows: usize,
    a: Product<'_, T, B>,
    are_squares: bool,
    quest: &mut Quest<'_, '_>,
) -> Result<(Tall<'r, T, B>, Ending)> {
    let (wanted, tolerance) = (quest.count, quest.tolerance);
    let (mut known, mut first_size, mut parking) = (room.take((rows, 0))?, 0.0, 0.0);
    loop {
        let deflated = Deflated { room, a, known: &known, parking };
        let product = |alpha, x: &Dense<T, B>, beta, y: &mut Dense<T, B>| {
            deflated.multiply([alpha, beta], x, y)
        };
        let mut plain = Plain::new(room, rows, &product, None, None)?;
        if are_squares {
            plain.spectrum.end = 0.0;
        }
        first_size = plain.size.max(first_size);
        let (problem, count) = (plain.preconditioned(&Identity), wanted - known.width());
        quest.count = count;
        let mut search = Lobpcg::new(room, &problem, None, room.first_block(rows, quest.width())?)?;
        // What is left of B may be nothing but rounding.
        let is_spent = are_squares && plain.size < epsilon::<T>().powi(2) * first_size;
        let mut ending =
            if is_spent { Ending::Converged } else { search.run(quest, PLAIN_STEPS)? };

        let is_far_out = |value: &&f64| **value * outlier::<T>() < search.values[0];
        let far_out = search.values[..count].iter().take_while(is_far_out).count();
        let is_partial = (1..count).contains(&far_out) && ending != Ending::Over && !is_spent;
        quest.count = if is_partial { far_out } else { count };
        if ending == Ending::Slow {
            // One of the two products of a square still rounds against the whole of B.
            let rounding =
                64.0 * epsilon::<T>() * (first_size / search.values[quest.count - 1].abs()).sqrt();
            quest.tolerance = if are_squares { tolerance.max(rounding) } else { tolerance };
            ending = search.run(quest, usize::MAX)?;
        }
        if is_partial && ending != Ending::Over {
            // Their errors stay in the matrix, so they must be as exact as they can be.
            quest.tolerance = 0.0;
            ending = search.run(quest, PLAIN_STEPS)?;
        }
        let found = search.leading(if ending == Ending::Over { count } else { quest.count })?;
        (quest.count, quest.tolerance) = (wanted, tolerance);

        let mut all = room.joined([&known, &found])?;
        if known.width() > 0 {
            all = room.copy_of(Qr::new(room.on, &*all)?.q(room.on)?.view())?;
        }
        if all.width() == wanted {
            return Ok((all, ending));
        }
        parking = search.values.last().map_or(0.0, |last| last + last.abs());
        drop(search);
        known = all;
    }
}

/// A, with the values of some `known` orthonormal vectors moved to where they are not wanted.
struct Deflated<'a, 'r, T: Scalar, B: Backend> {
    room: &'r Room<'r, T, B>,
    a: Product<'a, T, B>,
    known: &'a Dense<T, B>,
    parking: f64,
}

impl<T: Scalar, B: Backend> Deflated<'_, '_, T, B> {
    fn multiply(
        &self,
        [alpha, beta]: [f64; 2],
        x: &Dense<T, B>,
        y: &mut Dense<T, B>,
    ) -> Result<()> {
        if self.known.shape().1 == 0 {
            return (self.a)(alpha, x, beta, y);
        }
        let (mut rest, mut image) = (self.room.copy_of(x.view())?, self.room.take(x.shape())?);
        let along = self.room.project(self.known.view(), &mut rest)?;
        // Each projection leaves its rounding along the known vectors, where A is huge.
        self.room.project(self.known.view(), &mut rest)?;
        (self.a)(1.0, &rest, 0.0, &mut image)?;
        self.room.project(self.known.view(), &mut image)?;
        self.room.on.gemm(real(self.parking), self.known, &along, T::one(), &mut *image)?;
        self.room.on.axpby(real(alpha), &*image, real(beta), y)
    }
}
