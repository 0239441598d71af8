//! The largest singular values, as eigenvalues of `Aᴴ·A` on A's shorter side.

use std::ops::ControlFlow;
use std::time::Duration;

use super::Settings;
use super::basis::Basis;
use super::lanczos::{self, Found};
use super::peel::peel;
use super::quest::{Ending, Quest};
use super::room::{Product, Room, Tall};
use crate::base::{Error, Index, Result, Scalar, epsilon, real};
use crate::decompositions::{Qr, Svd};
use crate::solvers::{Operator, Progress, WithAdjoint};
use crate::{Backend, Blas, Cpu, CsrRef, Dense};

/// How many singular values are wanted, and when the search stops.
///
/// ```
/// use sparlin::solvers::eigen::Svds;
/// use sparlin::{Cpu, Csr};
///
/// let a = Csr::<f64>::from_triplets((3, 2), [(0, 0, 3.0), (2, 0, 4.0), (1, 1, 2.0)])?;
/// let found = Svds::largest(1).solve(&Cpu::new(), &a)?;
/// assert!((found.values[0] - 5.0).abs() < 1e-12 && found.u.shape() == (3, 1));
/// # Ok::<(), sparlin::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
#[doc(alias("svds", "TruncatedSVD", "pca"))]
pub struct Svds<'p>(Settings<'p>);

/// Solutions of `A·v = σ·u` and `Aᴴ·u = σ·v`.
#[derive(Debug)]
#[non_exhaustive]
#[must_use = "the search may not have converged"]
pub struct SingularTriplets<T: Scalar, B: Backend = Cpu> {
    /// In descending order.
    pub values: Vec<f64>,
    /// The left vectors, as orthonormal columns.
    pub u: Dense<T, B>,
    /// The right vectors, as orthonormal columns.
    pub v: Dense<T, B>,
    /// For each triplet, the larger of the two equations' residuals over the largest value.
    pub residuals: Vec<f64>,
    /// Whether all have met the tolerance. Otherwise they are the best that were found.
    pub converged: bool,
    /// As for [`Eigenpairs`](super::Eigenpairs::iterations).
    pub iterations: usize,
    /// The part of the call's time that came before the first step.
    pub setup_time: Duration,
}

impl<'p> Svds<'p> {
    /// The `count` largest.
    pub fn largest(count: usize) -> Self {
        Self(Settings::new(count))
    }

    /// As for [`Eigs`](super::Eigs::tolerance). No value is more exact than a rounding of the largest.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self(Settings { tolerance: Some(tolerance), ..self.0 })
    }

    /// By default, 1,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self(Settings { max_iterations, ..self.0 })
    }

    /// Calls `callback` after each iteration. If it breaks, the search ends unconverged.
    pub fn on_progress(
        self,
        callback: impl FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'p,
    ) -> Self {
        Self(Settings { on_progress: Some(Box::new(callback)), ..self.0 })
    }

    /// Finds singular triplets of op(A).
    ///
    /// # Errors
    /// If op(A) is not finite, more values are wanted than its shorter side has, or memory runs out.
    pub fn solve<'a, T: Scalar, I: Index, B: Backend>(
        &mut self,
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
    ) -> Result<SingularTriplets<T, B>> {
        let a = a.into();
        let mut quest = self.0.quest::<T>(a.shape().0.min(a.shape().1))?;
        let WithAdjoint { both: [forth, back] } = &WithAdjoint::new(on, a)?;
        let [forth, back] = [forth, back].map(|a| {
            move |alpha, x: &Dense<T, B>, beta, y: &mut Dense<T, B>| {
                on.spmm_prepared(real(alpha), a, x, real(beta), y)
            }
        });
        search(&Room::new(on), a.shape(), [&forth, &back], &mut quest)
    }

    /// The same for an operator.
    ///
    /// # Errors
    /// Also if it does not tell its shape and offer its adjoint.
    pub fn solve_operator<T: Scalar, B: Backend>(
        &mut self,
        on: &B,
        a: &dyn Operator<B, Dense<T, B>>,
    ) -> Result<SingularTriplets<T, B>> {
        let (Some(shape), Some(adjoint)) = (a.shape(), a.adjoint_operator()) else {
            return Err(Error::invalid(
                "singular values need an operator that tells its shape and offers its adjoint",
            ));
        };
        let room = &Room::new(on);
        let [forth, back] = [a, &*adjoint].map(|a| {
            move |alpha, x: &Dense<T, B>, beta, y: &mut Dense<T, B>| {
                room.accumulate([alpha, beta], y, |image| a.apply(on, x, image))
            }
        });
        search(room, shape, [&forth, &back], &mut self.0.quest::<T>(shape.0.min(shape.1))?)
    }
}

fn search<T: Scalar, B: Backend>(
    room: &Room<'_, T, B>,
    (rows, cols): (usize, usize),
    [forth, back]: [Product<'_, T, B>; 2],
    quest: &mut Quest<'_, '_>,
) -> Result<SingularTriplets<T, B>> {
    if rows < cols {
        return search(room, (cols, rows), [back, forth], quest).map(|it| SingularTriplets {
            u: it.v,
            v: it.u,
            ..it
        });
    }
    let probe = room.random((cols, 1), 0)?;
    let mut map = TallMap { room, forth, back, rows, unit: 1.0 };
    let gain = room.on.nrm2(&*map.forth(&probe)?)? / room.on.nrm2(&*probe)?;
    if gain.is_normal() && !(1e-6..1e6).contains(&gain) {
        map.unit = gain.recip();
    }
    let squares = |alpha, x: &Dense<T, B>, beta, y: &mut Dense<T, B>| {
        map.negative_square([alpha, beta], x, y)
    };
    if let Some(Found { vectors, ending, .. }) = lanczos::search(room, cols, &squares, quest)? {
        let found = map.conclude(&*Basis::orthonormal(room, vectors)?, ending, quest)?;
        let is_met =
            |(value, residual): (&f64, &f64)| residual * found.values[0] <= quest.tolerance * value;
        if ending == Ending::Over || found.values.iter().zip(&found.residuals).all(is_met) {
            return Ok(found);
        }
    }
    let (right, ending) = peel(room, cols, &squares, true, quest)?;
    map.conclude(&right, ending, quest)
}

/// A map with no fewer rows than columns, and its adjoint.
struct TallMap<'a, 'r, T: Scalar, B: Backend> {
    room: &'r Room<'r, T, B>,
    forth: Product<'a, T, B>,
    back: Product<'a, T, B>,
    rows: usize,
    /// It scales each factor of a square, which could otherwise leave the range.
    unit: f64,
}

impl<'r, T: Scalar, B: Backend> TallMap<'_, 'r, T, B> {
    fn forth(&self, x: &Dense<T, B>) -> Result<Tall<'r, T, B>> {
        let mut image = self.room.take((self.rows, x.shape().1))?;
        (self.forth)(1.0, x, 0.0, &mut image).map(|()| image)
    }

    /// The smallest values of this map belong to the largest singular values.
    fn negative_square(
        &self,
        [alpha, beta]: [f64; 2],
        x: &Dense<T, B>,
        y: &mut Dense<T, B>,
    ) -> Result<()> {
        let mut half = self.room.take((self.rows, x.shape().1))?;
        (self.forth)(self.unit, x, 0.0, &mut half)?;
        (self.back)(-alpha * self.unit, &half, beta, y)
    }

    /// The triplets that some orthonormal `right` vectors span, with their true residuals.
    fn conclude(
        &self,
        right: &Dense<T, B>,
        ending: Ending,
        quest: &Quest<'_, '_>,
    ) -> Result<SingularTriplets<T, B>> {
        let (room, on) = (self.room, self.room.on);
        // A small problem that is not squared gives the values their last digits.
        let image = self.forth(right)?;
        let mut left = Basis::orthonormal(room, room.copy_of(image.view())?)?;
        if left.width() < image.width() {
            // Reflections are slower, but also give vectors for values that are zero.
            left = room.copy_of(Qr::new(on, &*image)?.q(on)?.view())?;
        }
        let Svd { u, values, v, .. } = Svd::new(on.cpu(), &room.inner(&left, &image)?)?;
        let (u, mut left_miss) = (room.combine(&[&left], &u)?, room.combine(&[&image], &v)?);
        drop((left, image));
        let (v, mut right_miss) = (room.combine(&[right], &v)?, room.take(right.shape())?);
        (self.back)(1.0, &u, 0.0, &mut right_miss)?;
        room.mix(|at| (-values[at], 1.0), u.view(), &mut left_miss)?;
        room.mix(|at| (-values[at], 1.0), v.view(), &mut right_miss)?;
        let misses = on.column_norms(&*left_miss)?.into_iter().zip(on.column_norms(&*right_miss)?);
        let residuals: Vec<_> = misses
            .map(|(left, right)| left.max(right) / values[0].max(f64::MIN_POSITIVE))
            .collect();
        // Values far below the largest can stall at its rounding.
        let is_rounding =
            ending == Ending::Slow && residuals.iter().all(|&it| it <= 64.0 * epsilon::<T>());
        Ok(SingularTriplets {
            values,
            u: u.keep(),
            v: v.keep(),
            residuals,
            converged: ending == Ending::Converged || is_rounding,
            iterations: quest.iterations,
            setup_time: quest.setup_time.unwrap_or_default(),
        })
    }
}
