//! The matrices on the host, and their factors at a shift. A Cholesky factorisation proves its shift to be
//! below all eigenvalues.

use super::Which;
use crate::base::{Error, Result, Scalar, epsilon, magnitude, real};
use crate::direct::{Factorization, Method, Options};
use crate::solvers::definite::discs;
use crate::{Backend, Cpu, Csr, Dense, Layout, Reduce, Structure};

/// A factorisation is affordable up to so many operations, or so many for each entry of the matrix.
const AFFORDABLE_OPERATIONS: f64 = 5e9;
const OPERATIONS_PER_ENTRY: f64 = 1.5e4;

/// A shift that fails is moved so many times as far, and so often.
const RETREAT: f64 = 8.0;
const MOST_RETREATS: usize = 12;

/// Where a shift is moved from a target that is nearly an eigenvalue, as shares of the distance to the last
/// wanted value. Each round tries the next, in case one hits another eigenvalue.
const OFFSETS: [f64; 4] = [0.06, -0.03, 0.04, -0.08];

/// The smallest values are wanted, or those near a target.
pub(super) struct Pencil<'a, T: Scalar, B> {
    /// Where the factors are.
    pub on: &'a B,
    pub a: Csr<T>,
    /// The identity, unless it `has_mass`.
    pub mass: Csr<T>,
    pub has_mass: bool,
    /// For each row, its scale in A over its mass. That is about the eigenvalue that it brings.
    pub quotients: Dense<f64>,
    /// The median of those.
    pub unit: f64,
}

pub(super) enum Factors<T: Scalar, B: Backend> {
    At(f64, Box<Factorization<T, B>>),
    /// The matrix was singular at every shift that was tried, or not definite.
    Failed,
    TooCostly,
}

/// A matrix that is Hermitian to rounding, made exactly so.
fn hermitian<T: Scalar>(cpu: &Cpu, name: &str, a: Csr<T>) -> Result<Csr<T>> {
    if !a.values().iter().all(|value| value.to_complex64().is_finite()) {
        return Err(Error::invalid(format!(
            "{name} has a NaN or an infinity, so it has no eigenvalues"
        )));
    }
    if cpu.is_hermitian(&a, 0.0)? {
        return Ok(a);
    }
    let (scales, share) = (cpu.row_scales(&a)?, (64.0 * epsilon::<T>()).max(1e-10));
    let root = |row: usize| magnitude(scales.as_slice()[row]).sqrt();
    let difference = cpu.add(T::one(), &a, -T::one(), a.adjoint())?;
    match difference
        .triplets()
        .find(|&(row, column, value)| magnitude(value) > share * root(row) * root(column))
    {
        None => cpu.add(real(0.5), &a, real(0.5), a.adjoint()),
        Some((row, column, _)) => Err(Error::invalid(format!(
            "{name} is not symmetric (Hermitian): row {row}, column {column} (from zero) differs from its mirror image; \
             store both triangles, or ask for singular values"
        ))),
    }
}

fn real_diagonal<T: Scalar>(a: &Csr<T>) -> impl Iterator<Item = f64> {
    (0..a.shape().0).map(|row| a.get(row, row).map_or(0.0, |it| it.to_complex64().re))
}

impl<'a, T: Scalar, B: Backend> Pencil<'a, T, B> {
    pub fn new(on: &'a B, a: Csr<T>, mass: Option<Csr<T>>) -> Result<Self> {
        let cpu = on.cpu();
        let (a, has_mass) = (hermitian(cpu, "A", a)?, mass.is_some());
        let mass =
            mass.map_or_else(|| Csr::identity(a.shape().0), |mass| hermitian(cpu, "M", mass))?;
        if let Some(row) = real_diagonal(&mass).position(|pivot| pivot < 0.0) {
            return Err(Error::invalid(format!(
                "the mass matrix is not positive definite: see row {row} (from zero)"
            )));
        }
        let scales = cpu.row_scales(&a)?;
        let (shape, pivots) = (scales.shape(), cpu.diagonal(&mass)?);
        let quotients = Dense::from_fn(shape, Layout::RowMajor, |row, _| {
            magnitude(scales[(row, 0)]) / magnitude(pivots[(row, 0)])
        })?;
        let mut usual = quotients.upload(cpu)?.into_vec();
        usual.retain(|it| it.is_normal());
        let middle = usual.len().checked_sub(1).map(|last| last / 2);
        let unit =
            middle.map_or(1.0, |middle| *usual.select_nth_unstable_by(middle, f64::total_cmp).1);
        Ok(Self { on, a, mass, has_mass, quotients, unit })
    }

    pub fn massless_row(&self) -> Option<usize> {
        real_diagonal(&self.mass).position(|pivot| pivot == 0.0)
    }

    /// At the first shift that will do, from `start` down in growing steps.
    fn factorize(
        &self,
        start: f64,
        first_step: f64,
        retreats: usize,
        options: &Options,
    ) -> Result<Factors<T, B>> {
        for retreat in 0..=retreats {
            let shift = start
                - if retreat == 0 { 0.0 } else { first_step * RETREAT.powi(retreat as i32 - 1) };
            let shifted =
                self.on.cpu().add(T::one(), &self.a, real(-shift), &self.mass)?.upload(self.on)?;
            match Factorization::new(self.on, &shifted, options) {
                Ok(factors) => return Ok(Factors::At(shift, Box::new(factors))),
                Err(Error::ZeroPivot(_) | Error::Inaccurate { .. }) => {}
                Err(Error::TooMuchWork { .. }) => return Ok(Factors::TooCostly),
                Err(error) => return Err(error),
            }
        }
        Ok(Factors::Failed)
    }

    /// At a shift below all eigenvalues.
    fn factorize_below(
        &self,
        start: f64,
        first_step: f64,
        retreats: usize,
    ) -> Result<Factors<T, B>> {
        let most = AFFORDABLE_OPERATIONS.max(OPERATIONS_PER_ENTRY * self.a.nnz() as f64);
        match self.factorize(
            start,
            first_step,
            retreats,
            &Options::new().method(Method::Cholesky).max_operations(most),
        ) {
            Err(Error::OutOfMemory { .. }) => Ok(Factors::TooCostly),
            outcome => outcome,
        }
    }

    pub fn factorize_if_definite(&self) -> Result<Factors<T, B>> {
        let is_plausible = |(row, pivot): (usize, f64)| {
            pivot > 0.0 || self.a.row(row).is_some_and(|it| it.1.iter().all(T::is_zero))
        };
        if !real_diagonal(&self.a).enumerate().all(is_plausible) {
            return Ok(Factors::Failed);
        }
        // A singular matrix is shifted so far that its null vectors seldom drown the next ones.
        self.factorize_below(0.0, epsilon::<T>().powf(0.45) * self.unit, 1)
    }

    /// The shift may be an eigenvalue, and then moves as little as it must.
    fn factorize_at(&self, shift: f64) -> Result<(f64, Box<Factorization<T, B>>)> {
        let options = Options::new().method(Method::Ldlt).pivot_threshold(0.1);
        let nudge = epsilon::<T>() * (256.0 * shift.abs()).max(self.unit / 4.0);
        match self.factorize(shift, nudge, MOST_RETREATS, &options)? {
            Factors::At(shift, factors) => Ok((shift, factors)),
            _ => {
                Err(Error::invalid("A − σ·M is singular for every σ; A and M share a null vector"))
            }
        }
    }

    /// A target that is outside the spectrum stands for that end of it.
    pub fn factorize_near(&self, target: f64) -> Result<(Which, Option<Factors<T, B>>)> {
        if !target.is_finite() {
            return Err(Error::invalid(format!("σ must be finite, but is {target}")));
        }
        let (shift, made) = self.factorize_at(target)?;
        let (inertia, factors) = (made.inertia(self.on)?, Factors::At(shift, made));
        Ok(match inertia {
            Some(signs) if signs.negative == 0 && shift == target => {
                (Which::Smallest, Some(factors))
            }
            Some(signs) if signs.positive == 0 => (Which::Largest, None),
            _ => (Which::Near(target), Some(factors)),
        })
    }

    /// Whether more values are near the target than were `found`, of which the last is the furthest. The signs
    /// of two factorisations' pivots count them.
    pub fn has_nearer(&self, target: f64, found: &[f64]) -> Result<bool> {
        let furthest = found.last().map_or(0.0, |last| (last - target).abs());
        let margin =
            epsilon::<T>().sqrt() * furthest + 1024.0 * epsilon::<T>() * (target.abs() + self.unit);
        let radius = furthest - 2.0 * margin;
        if radius <= 0.0 {
            return Ok(false);
        }
        let below = |shift: f64| {
            let inertia = self.factorize_at(shift)?.1.inertia(self.on);
            inertia.map(|signs| signs.map_or(0, |signs| signs.negative))
        };
        let within = found.iter().filter(|&value| (value - target).abs() < radius + margin).count();
        Ok(below(target + radius)? > below(target - radius)? + within)
    }

    /// For the next round, after one that found these values, with the most wanted first.
    pub fn factorize_again(
        &self,
        which: Which,
        values: &[f64],
        [count, round]: [usize; 2],
    ) -> Result<Factors<T, B>> {
        let values: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else {
            return Ok(Factors::Failed);
        };
        if let Which::Near(target) = which {
            let reach = (values[count.min(values.len()) - 1] - target).abs();
            let (shift, factors) =
                self.factorize_at(target + OFFSETS[round % OFFSETS.len()] * reach)?;
            return Ok(Factors::At(shift, factors));
        }
        let step = (0.05 * (last - first))
            .max(epsilon::<T>().sqrt() * first.abs())
            .max(epsilon::<T>() * self.unit);
        // Huge rows can make the values mere rounding, and these bounds do not feel them.
        let lowest = || {
            Ok::<_, Error>(
                discs(self.on.cpu(), self.a.view())?
                    .as_slice()
                    .chunks(2)
                    .map(|it| it[0] - it[1])
                    .fold(f64::INFINITY, f64::min),
            )
        };
        let bound = if self.has_mass { f64::NEG_INFINITY } else { lowest()? };
        if first - step < bound || first - bound > 1e3 * self.unit.max(bound.abs()) {
            return self.factorize_below(
                bound,
                epsilon::<T>().sqrt() * self.unit.max(bound.abs()),
                MOST_RETREATS,
            );
        }
        self.factorize_below(first - step, RETREAT * step, MOST_RETREATS)
    }
}
