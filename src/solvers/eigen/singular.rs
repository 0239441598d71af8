//! The largest singular values, as eigenvalues of `Aᴴ·A` on A's shorter side.

use std::ops::ControlFlow;
use std::time::Duration;

use super::Settings;
use super::filter::Product;
use super::lobpcg::{Ending, Quest};
use super::peel::peel;
use super::room::{Room, Tall};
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
    /// The steps of the whole block.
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
                room.accumulate(a, [alpha, beta], x, y)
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
    let (on, tall) = (room.on, TallMap { room, forth, back, rows });
    let (right, ending) = tall.right_vectors(cols, quest)?;

    // A small problem that is not squared gives the values their last digits.
    let image = Qr::new(on, &*tall.forth(&right)?)?;
    let Svd { u, values, v, .. } = Svd::new(&Cpu::new(), &image.r().download(on)?)?;
    let (u, v) = (room.combine(&[&image.q(on)?], &u)?, room.combine(&[&*right], &v)?);
    let (mut left_miss, mut right_miss) = (tall.forth(&v)?, room.take(v.shape())?);
    back(1.0, &u, 0.0, &mut right_miss)?;
    room.mix(|at| (-values[at], 1.0), u.view(), &mut left_miss)?;
    room.mix(|at| (-values[at], 1.0), v.view(), &mut right_miss)?;
    let misses = on.column_norms(&*left_miss)?.into_iter().zip(on.column_norms(&*right_miss)?);
    let residuals: Vec<_> =
        misses.map(|(left, right)| left.max(right) / values[0].max(f64::MIN_POSITIVE)).collect();
    // Values far below the largest can stall at its rounding.
    let is_rounding =
        ending == Ending::Slow && residuals.iter().all(|&it| it <= 64.0 * epsilon::<T>());
    let (iterations, setup_time) = (quest.iterations, quest.setup_time.unwrap_or_default());
    Ok(SingularTriplets {
        values,
        u: u.keep(),
        v: v.keep(),
        residuals,
        converged: ending == Ending::Converged || is_rounding,
        iterations,
        setup_time,
    })
}

/// A map with no fewer rows than columns, and its adjoint.
struct TallMap<'a, 'r, T: Scalar, B: Backend> {
    room: &'r Room<'r, T, B>,
    forth: Product<'a, T, B>,
    back: Product<'a, T, B>,
    rows: usize,
}

impl<'r, T: Scalar, B: Backend> TallMap<'_, 'r, T, B> {
    fn forth(&self, x: &Dense<T, B>) -> Result<Tall<'r, T, B>> {
        let mut image = self.room.take((self.rows, x.shape().1))?;
        (self.forth)(1.0, x, 0.0, &mut image).map(|()| image)
    }

    /// The vectors of the largest squares, as the smallest values of their negatives.
    fn right_vectors(
        &self,
        cols: usize,
        quest: &mut Quest<'_, '_>,
    ) -> Result<(Tall<'r, T, B>, Ending)> {
        let (on, probe) = (self.room.on, self.room.random((cols, 1))?);
        let gain = on.nrm2(&*self.forth(&probe)?)? / on.nrm2(&*probe)?;
        // The square of a size that is far from one could leave the range.
        let unit =
            if gain.is_normal() && !(1e-6..1e6).contains(&gain) { gain.recip() } else { 1.0 };
        let squares = |alpha: f64, x: &Dense<T, B>, beta, y: &mut Dense<T, B>| {
            let mut half = self.room.take((self.rows, x.shape().1))?;
            (self.forth)(unit, x, 0.0, &mut half)?;
            (self.back)(-alpha * unit, &half, beta, y)
        };
        peel(self.room, cols, &squares, true, quest)
    }
}
