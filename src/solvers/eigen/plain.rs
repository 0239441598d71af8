//! The problem as it is given: the smallest values of `A·x = λ·M·x`.

use std::ops::Range;

use super::basis::Basis;
use super::filter::Filter;
use super::lanczos::{self, Found};
use super::lobpcg::{Lobpcg, Pairs, Problem};
use super::quest::{Ending, Quest};
use super::recurrence::spectrum;
use super::room::{Product, Room, Tall, columns};
use super::{Eigenpairs, Map};
use crate::base::{Error, Result, RowScaling, Scalar, epsilon, real};
use crate::solvers::{Identity, Preconditioner};
use crate::{Backend, Blas, Dense, Layout};

/// A residual within so many roundings of a product cannot be lowered.
const ROUNDINGS: f64 = 64.0;

pub(super) struct Plain<'a, 'r, T: Scalar, B: Backend> {
    room: &'r Room<'r, T, B>,
    a: Product<'a, T, B>,
    mass: Option<Map<'a, T, B>>,
    /// Of A's rows, if they are known.
    scales: Option<Dense<T, B>>,
    /// Of A alone.
    pub spectrum: Range<f64>,
    /// What a product of a unit vector rounds against, in the row of the largest scale.
    pub size: f64,
}

/// The problem, with a way to turn residuals into directions.
pub(super) struct Preconditioned<'a, 'r, T: Scalar, B: Backend> {
    plain: &'a Plain<'a, 'r, T, B>,
    m: &'a dyn Preconditioner<B, Dense<T, B>>,
}

impl<'a, 'r, T: Scalar, B: Backend> Plain<'a, 'r, T, B> {
    pub fn new(
        room: &'r Room<'r, T, B>,
        rows: usize,
        a: Product<'a, T, B>,
        mass: Option<Map<'a, T, B>>,
        scales: Option<Dense<T, B>>,
    ) -> Result<Self> {
        let spectrum = spectrum(room, rows, a)?;
        Ok(Self {
            room,
            a,
            mass,
            scales,
            size: spectrum.start.abs().max(spectrum.end.abs()),
            spectrum,
        })
    }

    pub fn preconditioned(
        &'a self,
        m: &'a dyn Preconditioner<B, Dense<T, B>>,
    ) -> Preconditioned<'a, 'r, T, B> {
        Preconditioned { plain: self, m }
    }

    fn times(&self, x: &Dense<T, B>) -> Result<Tall<'r, T, B>> {
        let mut image = self.room.take(x.shape())?;
        (self.a)(1.0, x, 0.0, &mut image).map(|()| image)
    }

    /// The pairs of A alone, if Lanczos's method finds them with true residuals that are small enough.
    pub fn by_lanczos(
        room: &'r Room<'r, T, B>,
        rows: usize,
        a: Product<'a, T, B>,
        sign: f64,
        quest: &mut Quest<'_, '_>,
    ) -> Result<Option<Eigenpairs<T, B>>> {
        let Some(Found { vectors, ending, size }) = lanczos::search(room, rows, a, quest)? else {
            return Ok(None);
        };
        let plain = Plain { room, a, mass: None, scales: None, spectrum: -size..size, size };
        let pairs = plain.conclude(vectors, sign, ending, quest)?;
        let bar = pairs.values[if sign < 0.0 { 0 } else { quest.count - 1 }].abs();
        let is_met = |(value, residual): (&f64, &f64)| {
            residual * (size + value.abs()) <= quest.tolerance * value.abs().max(bar)
        };
        let is_final =
            ending == Ending::Over || pairs.values.iter().zip(&pairs.residuals).all(is_met);
        Ok(is_final.then_some(pairs))
    }

    /// The pairs that the `found` vectors span, with their true residuals. `sign` is that of A.
    pub fn conclude(
        &'a self,
        found: Tall<'r, T, B>,
        sign: f64,
        ending: Ending,
        quest: &Quest<'_, '_>,
    ) -> Result<Eigenpairs<T, B>> {
        let (room, count, problem) = (self.room, quest.count, self.preconditioned(&Identity));
        let best = Lobpcg::new(room, &problem, self.mass, found)?;
        if best.values.len() < count {
            return Err(Error::invalid(
                "the eigenvectors have become dependent; use double precision",
            ));
        }
        let place = |at: usize| if sign < 0.0 { count - 1 - at } else { at };
        let order = Dense::from_fn((count, count), Layout::RowMajor, |row, at| {
            real(f64::from(row == place(at)))
        })?;
        let basis = Basis::new(room, self.mass, room.combine(&[&*best.leading(count)?], &order)?)?;
        let values: Vec<_> = (0..count).map(|at| best.values[place(at)]).collect();
        let mut residuals = self.times(&basis.vectors)?;
        room.mix(|at| (-values[at], 1.0), basis.weighted().view(), &mut residuals)?;
        let [missed, lengths, weights] =
            [&*residuals, &basis.vectors, basis.weighted()].map(|it| room.on.column_norms(it));
        let (missed, lengths, weights) = (missed?, lengths?, weights?);
        let size = |at: usize| {
            (self.size * lengths[at] + values[at].abs() * weights[at]).max(f64::MIN_POSITIVE)
        };
        Ok(Eigenpairs {
            residuals: (0..count).map(|at| missed[at] / size(at)).collect(),
            values: values.iter().map(|value| sign * value).collect(),
            vectors: basis.vectors.keep(),
            converged: ending == Ending::Converged,
            iterations: quest.iterations,
            setup_time: quest.setup_time.unwrap_or_default(),
        })
    }
}

impl<'r, T: Scalar, B: Backend> Problem<'r, T, B> for Preconditioned<'_, 'r, T, B> {
    fn is_inverted(&self) -> bool {
        false
    }

    fn image(&self, x: &Basis<'r, T, B>) -> Result<Tall<'r, T, B>> {
        self.plain.times(&x.vectors)
    }

    fn rank(&self, value: f64) -> f64 {
        value
    }

    fn errors(
        &self,
        pairs: &Pairs<'_, T, B>,
        residuals: &Dense<T, B>,
        quest: &Quest<'_, '_>,
    ) -> Result<Vec<f64>> {
        let (Plain { room, mass, scales, size, .. }, count) = (self.plain, quest.count);
        let norms = |x| if mass.is_some() { room.on.column_norms(x) } else { Ok(vec![1.0; count]) };
        let (missed, lengths, weights) =
            (room.on.column_norms(residuals)?, norms(pairs.vectors)?, norms(pairs.weighted)?);
        let noise = |at: usize| ROUNDINGS * epsilon::<T>() * lengths[at];
        let mut are_noise: Vec<_> = (0..count).map(|at| missed[at] <= noise(at) * size).collect();
        // A few huge rows must not excuse the others.
        if let Some(scales) = scales.as_ref().filter(|_| are_noise.contains(&true)) {
            let mut scaled = room.copy_of(residuals.view())?;
            room.on.apply_row_scales(RowScaling::Divide, scales, &mut *scaled)?;
            let scaled = room.on.column_norms(&*scaled)?;
            are_noise
                .iter_mut()
                .enumerate()
                .for_each(|(at, it)| *it &= scaled[at] <= ROUNDINGS * noise(at));
        }
        let measure =
            |at: usize| pairs.values[at].abs().max(pairs.values[count - 1].abs()) * weights[at];
        Ok((0..count)
            .map(|at| if are_noise[at] { 0.0 } else { missed[at] / measure(at) })
            .collect())
    }

    fn directions(
        &self,
        pairs: &Pairs<'_, T, B>,
        residuals: Tall<'r, T, B>,
        active: Range<usize>,
        count: usize,
    ) -> Result<Tall<'r, T, B>> {
        let Plain { room, a, mass, spectrum, .. } = self.plain;
        if self.m.is_identity()
            && mass.is_none()
            && let Some(filter) = Filter::new::<T>(spectrum, pairs.values, count)
        {
            drop(residuals);
            let vectors = pairs
                .vectors
                .submatrix((0, active.start), (pairs.vectors.shape().0, active.len()))?;
            return filter.apply(room, *a, vectors, &pairs.values[active]);
        }
        let residuals = room.copy_of(columns(&residuals, active)?)?;
        let mut directions = room.take(residuals.shape())?;
        self.m.apply(room.on, &residuals, &mut directions).map(|()| directions)
    }
}
