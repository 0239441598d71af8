//! The search in a matrix: whether to factorise, and at which shift.
//!
//! It goes in rounds. One that is slow still tells where the wanted values lie, and the next starts from
//! its vectors with a better shift. A Cholesky factorisation proves its shift to be below them all.

use super::inverted::Inverted;
use super::lobpcg::{Ending, Lobpcg, Quest};
use super::plain::Plain;
use super::room::{Room, Tall};
use super::{Eigenpairs, Map, Which};
use crate::base::{Error, Result, Scalar, epsilon, magnitude, real};
use crate::direct::{Factorization, Method, Options};
use crate::solvers::{Identity, Jacobi, Multigrid, Preconditioner};
use crate::{Backend, Cpu, Csr, Dense, Reduce, Structure};

const MOST_ROUNDS: usize = 6;

/// The steps after which a round is slow, without factors and with them.
const PLAIN_STEPS: usize = 12;
const INVERTED_STEPS: usize = 30;

/// A factorisation is affordable up to so many operations, or so many for each entry of the matrix.
const AFFORDABLE_OPERATIONS: f64 = 1e10;
const OPERATIONS_PER_ENTRY: f64 = 2e4;

/// A shift that fails is moved so many times as far, and so often.
const RETREAT: f64 = 8.0;
const MOST_RETREATS: usize = 12;

/// A and M on the host. The smallest values are wanted, or those near a target.
struct Pencil<'a, T: Scalar> {
    cpu: &'a Cpu,
    a: Csr<T>,
    mass: Csr<T>,
    /// The usual quotient of the two diagonals, and so of the larger eigenvalues.
    unit: f64,
}

enum Factors<T: Scalar> {
    At(f64, Box<Factorization<T>>),
    /// The matrix was singular at every shift that was tried, or not definite.
    Failed,
    TooCostly,
}

pub(super) fn search<T: Scalar, B: Backend>(
    on: &B,
    a: Csr<T>,
    mass: Option<Csr<T>>,
    which: Which,
    quest: &mut Quest<'_, '_>,
) -> Result<Eigenpairs<T, B>> {
    Cpu::beside(on, |cpu| {
        let has_mass = mass.is_some();
        let mut pencil = Pencil::new(cpu, a, mass)?;
        let (which, factors) = match which {
            Which::Near(target) => pencil.factorize_near(target)?,
            _ => (which, None),
        };
        if which == Which::Largest {
            pencil.a.values_mut().iter_mut().for_each(|value| *value = -*value);
        }
        let factors = factors.map_or_else(|| pencil.factorize_if_definite(), Ok)?;
        pencil.run_rounds(on, (which, has_mass), factors, quest)
    })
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

impl<'a, T: Scalar> Pencil<'a, T> {
    fn new(cpu: &'a Cpu, a: Csr<T>, mass: Option<Csr<T>>) -> Result<Self> {
        let a = hermitian(cpu, "A", a)?;
        let mass =
            mass.map_or_else(|| Csr::identity(a.shape().0), |mass| hermitian(cpu, "M", mass))?;
        if let Some(row) = real_diagonal(&mass).position(|pivot| pivot < 0.0) {
            return Err(Error::invalid(format!(
                "the mass matrix is not positive definite: see row {row} (from zero)"
            )));
        }
        let scales = cpu.row_scales(&a)?;
        let quotients = scales
            .as_slice()
            .iter()
            .zip(real_diagonal(&mass))
            .map(|(&scale, pivot)| magnitude(scale) / pivot);
        let (sum, count) = quotients
            .filter(|it| it.is_normal())
            .fold((0.0, 0.0), |all, it| (all.0 + it.ln(), all.1 + 1.0));
        Ok(Self { cpu, a, mass, unit: (sum / f64::max(count, 1.0)).exp() })
    }

    /// Far enough from an eigenvalue for the matrix to be regular.
    fn nudge(&self, near: f64) -> f64 {
        epsilon::<T>().powf(0.45) * self.unit.max(near.abs())
    }

    /// At the first shift that will do, from `start` down in growing steps.
    fn factorize(
        &self,
        start: f64,
        first_step: f64,
        retreats: usize,
        options: &Options,
    ) -> Result<Factors<T>> {
        for retreat in 0..=retreats {
            let shift = start
                - if retreat == 0 { 0.0 } else { first_step * RETREAT.powi(retreat as i32 - 1) };
            let shifted = self.cpu.add(T::one(), &self.a, real(-shift), &self.mass)?;
            match Factorization::new(self.cpu, &shifted, options) {
                Ok(factors) => return Ok(Factors::At(shift, Box::new(factors))),
                Err(Error::ZeroPivot(_) | Error::Inaccurate { .. }) => {}
                Err(Error::TooMuchWork { .. }) => return Ok(Factors::TooCostly),
                Err(error) => return Err(error),
            }
        }
        Ok(Factors::Failed)
    }

    /// At a shift below all eigenvalues.
    fn factorize_below(&self, start: f64, first_step: f64, retreats: usize) -> Result<Factors<T>> {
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

    fn factorize_if_definite(&self) -> Result<Factors<T>> {
        let is_plausible = |(row, pivot): (usize, f64)| {
            pivot > 0.0 || self.a.row(row).is_some_and(|it| it.1.iter().all(T::is_zero))
        };
        if !real_diagonal(&self.a).enumerate().all(is_plausible) {
            return Ok(Factors::Failed);
        }
        self.factorize_below(0.0, self.nudge(0.0), 1)
    }

    fn factorize_at(&self, shift: f64) -> Result<Factors<T>> {
        let options = Options::new().method(Method::Ldlt).pivot_threshold(0.1);
        match self.factorize(shift, self.nudge(shift), 3, &options)? {
            Factors::Failed => {
                Err(Error::invalid("A − σ·M is singular for every σ; A and M share a null vector"))
            }
            factors => Ok(factors),
        }
    }

    /// A target that is outside the spectrum stands for that end of it.
    fn factorize_near(&self, target: f64) -> Result<(Which, Option<Factors<T>>)> {
        if !target.is_finite() {
            return Err(Error::invalid(format!("σ must be finite, but is {target}")));
        }
        let factors = self.factorize_at(target)?;
        let Factors::At(_, made) = &factors else { unreachable!("there is no limit to the cost") };
        Ok(match made.inertia() {
            Some(signs) if signs.negative == 0 => (Which::Smallest, Some(factors)),
            Some(signs) if signs.positive == 0 => (Which::Largest, None),
            _ => (Which::Near(target), Some(factors)),
        })
    }

    /// For the next round, after one that found these values, with the most wanted first.
    fn factorize_again(&self, which: Which, values: &[f64], count: usize) -> Result<Factors<T>> {
        let values: Vec<_> = values.iter().copied().filter(|value| value.is_finite()).collect();
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else {
            return Ok(Factors::Failed);
        };
        if let Which::Near(target) = which {
            return self.factorize_at(
                target - 0.01 * (values[count.min(values.len()) - 1] - target).abs(),
            );
        }
        let step = (0.05 * (last - first))
            .max(epsilon::<T>().sqrt() * first.abs())
            .max(epsilon::<T>() * self.unit);
        self.factorize_below(first - step, RETREAT * step, MOST_RETREATS)
    }

    fn preconditioner<B: Backend>(
        &self,
        on: &B,
        factors: &Factors<T>,
        has_mass: bool,
    ) -> Result<Box<dyn Preconditioner<B, Dense<T, B>>>> {
        Ok(match factors {
            Factors::TooCostly
                if Method::suiting(self.cpu, &self.a)? == Method::Cholesky
                    || self.is_dominant() =>
            {
                Box::new(Multigrid::new(on, &self.a.upload(on)?)?)
            }
            Factors::Failed | Factors::TooCostly
                if has_mass && real_diagonal(&self.mass).all(|pivot| pivot > 0.0) =>
            {
                Box::new(Jacobi::new(on, &self.mass.upload(on)?)?)
            }
            _ => Box::new(Identity),
        })
    }

    /// As a graph's Laplacian is, which may have rows of zeros.
    fn is_dominant(&self) -> bool {
        let sum = |row: usize| {
            self.a.row(row).map_or(0.0, |it| it.1.iter().map(|&value| magnitude(value)).sum())
        };
        real_diagonal(&self.a).enumerate().all(|(row, pivot)| 2.001 * pivot >= sum(row))
    }

    fn run_rounds<B: Backend>(
        &self,
        on: &B,
        (which, has_mass): (Which, bool),
        mut factors: Factors<T>,
        quest: &mut Quest<'_, '_>,
    ) -> Result<Eigenpairs<T, B>> {
        let (rows, count, room) = (self.a.shape().0, quest.count, &Room::new(on));
        let prepare = |a: &Csr<T>| on.prepare_spmm(&a.upload(on)?);
        let (a, mass) = (prepare(&self.a)?, has_mass.then(|| prepare(&self.mass)).transpose()?);
        let mass = mass.as_ref().map(|it| it as Map<'_, T, B>);
        let product = |alpha, x: &Dense<T, B>, beta, y: &mut Dense<T, B>| {
            on.spmm_prepared(real(alpha), &a, x, real(beta), y)
        };
        let plain = Plain::new(room, rows, &product, mass, Some(a.row_scales(on)?))?;
        let m = self.preconditioner(on, &factors, has_mass)?;

        let mut block = quest.first_block(room, rows)?;
        for round in 1.. {
            let is_last = round == MOST_ROUNDS || matches!(factors, Factors::TooCostly);
            let most = |steps: usize| if is_last { usize::MAX } else { steps };
            let (ending, values, found): (_, Vec<f64>, Tall<'_, T, B>);
            if let Factors::At(shift, factors) = factors {
                let target = if let Which::Near(target) = which { target } else { shift };
                let problem =
                    Inverted { room, cpu: self.cpu, mass, factors: *factors, shift, target };
                let mut search = Lobpcg::new(room, &problem, mass, block)?;
                ending = search.run(quest, most(INVERTED_STEPS))?;
                values = search.values.iter().map(|&value| problem.original(value)).collect();
                // One more solve rids the vectors of what A would magnify most.
                (found, block) = (search.leading_images(count)?, search.leading(values.len())?);
            } else {
                let problem = plain.preconditioned(&*m);
                let mut search = Lobpcg::new(room, &problem, mass, block)?;
                ending = search.run(quest, most(PLAIN_STEPS))?;
                (found, block) = (search.leading(count)?, search.leading(search.values.len())?);
                values = search.values;
            }
            if ending != Ending::Slow || is_last {
                return plain.conclude(found, which.sign(), (ending == Ending::Converged, quest));
            }
            factors = self.factorize_again(which, &values, count)?;
        }
        unreachable!("the last round returns")
    }
}
