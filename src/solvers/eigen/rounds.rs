//! The search in a matrix: whether to factorise, and at which shift.
//!
//! It goes in rounds. One that is slow still tells where the wanted values lie, and the next starts from
//! its vectors with a better shift.

use super::inverted::Inverted;
use super::lobpcg::Lobpcg;
use super::peel::{PLAIN_STEPS, outlier, peel};
use super::pencil::{Factors, Pencil};
use super::plain::Plain;
use super::quest::{Ending, Quest};
use super::room::{Room, Tall};
use super::{Eigenpairs, Map, Which};
use crate::base::{Error, Result, Scalar, Side, real};
use crate::solvers::definite::looks_semidefinite;
use crate::solvers::{Identity, Jacobi, Multigrid, Preconditioner};
use crate::{Backend, Blas, Csr, Dense, Layout};

const MOST_ROUNDS: usize = 8;

/// The steps after which a round with factors is slow.
const INVERTED_STEPS: usize = 30;

pub(super) fn search<T: Scalar, B: Backend>(
    on: &B,
    a: Csr<T>,
    mass: Option<Csr<T>>,
    which: Which,
    quest: &mut Quest<'_, '_>,
) -> Result<Eigenpairs<T, B>> {
    let mut pencil = Pencil::new(on, a, mass)?;
    let (which, factors) = match which {
        Which::Near(target) => pencil.factorize_near(target)?,
        _ => (which, None),
    };
    if which == Which::Largest {
        if let Some(row) = pencil.massless_row() {
            return Err(Error::invalid(format!(
                "row {row} (from zero) has no mass, so the largest values are infinite"
            )));
        }
        pencil.a.values_mut().iter_mut().for_each(|value| *value = -*value);
    }
    let factors = factors.map_or_else(|| pencil.factorize_if_definite(), Ok)?;
    pencil.run_rounds(which, factors, quest)
}

/// What a round has come to.
struct Outcome<'r, T: Scalar, B: Backend> {
    ending: Ending,
    /// All the block's values, the wanted vectors, and the block for the next round.
    values: Vec<f64>,
    found: Tall<'r, T, B>,
    block: Tall<'r, T, B>,
}

impl<'r, T: Scalar, B: Backend> Outcome<'r, T, B> {
    fn of_plain(search: Lobpcg<'_, 'r, T, B>, ending: Ending, count: usize) -> Result<Self> {
        let (found, block) = (search.leading(count)?, search.leading(search.values.len())?);
        Ok(Self { ending, values: search.values, found, block })
    }

    fn of_inverted(
        problem: &Inverted<'_, 'r, T, B>,
        (search, ending): (Lobpcg<'_, 'r, T, B>, Ending),
        count: usize,
    ) -> Result<Self> {
        let values: Vec<_> = search.values.iter().map(|&value| problem.original(value)).collect();
        // One more solve rids the vectors of what A would magnify most.
        let (found, block) = (search.leading_images(count)?, search.leading(values.len())?);
        Ok(Self { ending, values, found, block })
    }
}

impl<T: Scalar, B: Backend> Pencil<'_, T, B> {
    fn preconditioner(
        &self,
        factors: &Factors<T, B>,
    ) -> Result<Box<dyn Preconditioner<B, Dense<T, B>>>> {
        let on = self.on;
        Ok(match factors {
            Factors::TooCostly if looks_semidefinite(on.cpu(), self.a.view())? => {
                Box::new(Multigrid::new(on, &self.a.upload(on)?)?)
            }
            Factors::Failed | Factors::TooCostly
                if self.has_mass && self.massless_row().is_none() =>
            {
                Box::new(Jacobi::new(on, &self.mass.upload(on)?)?)
            }
            _ => Box::new(Identity),
        })
    }

    fn column(&self, element: impl Fn(usize) -> f64) -> Result<Dense<T, B>> {
        Dense::from_fn(self.quotients.shape(), Layout::RowMajor, |row, _| real(element(row)))?
            .upload(self.on)
    }

    /// The smallest values keep clear of rows with a huge diagonal, whose rounding would drown them.
    fn first_block<'r>(
        &self,
        room: &'r Room<'_, T, B>,
        which: Which,
        quest: &Quest<'_, '_>,
    ) -> Result<Tall<'r, T, B>> {
        let (rows, block) = (self.a.shape().0, room.first_block(self.a.shape().0, quest.width())?);
        let excess = |row: usize| self.quotients[(row, 0)] / (outlier::<T>() * self.unit);
        let is_stiff = |row: usize| {
            excess(row) > 1.0 && self.a.get(row, row).is_some_and(|it| it.to_complex64().re > 0.0)
        };
        if matches!(which, Which::Near(_)) || block.width() == rows || !(0..rows).any(is_stiff) {
            return Ok(block);
        }
        let (weights, mut damped) = (
            self.column(|row| if is_stiff(row) { excess(row).recip() } else { 1.0 })?,
            room.take(block.shape())?,
        );
        room.on.dgmm(Side::Left, &weights, &*block, &mut *damped).map(|()| damped)
    }

    /// Values on both sides of a target compete for the block, and a repeated one can lose a place in it. So
    /// they are counted, and looked for again with a wider block if some are missing.
    fn run_inverted<'a, 'r>(
        &self,
        problem: &'a Inverted<'a, 'r, T, B>,
        which: Which,
        mut block: Tall<'r, T, B>,
        quest: &mut Quest<'_, '_>,
        most: usize,
    ) -> Result<(Lobpcg<'a, 'r, T, B>, Ending)> {
        let rows = self.a.shape().0;
        loop {
            let (width, mut search) =
                (block.width(), Lobpcg::new(problem.room, problem, problem.mass, block)?);
            let ending = search.run(quest, most)?;
            let found: Vec<_> =
                search.values[..quest.count].iter().map(|&it| problem.original(it)).collect();
            match which {
                Which::Near(target)
                    if ending == Ending::Converged
                        && width < rows
                        && self.has_nearer(target, &found)? =>
                {
                    block = problem.room.first_block(rows, 2 * width)?;
                }
                _ => return Ok((search, ending)),
            }
        }
    }

    /// Whether the first of the wanted values is so far out that no shift below it could tell the others apart.
    fn has_outlier(&self, wanted: &[f64]) -> bool {
        !self.has_mass
            && -wanted[0] > outlier::<T>() * self.unit.max(wanted[wanted.len() - 1].abs())
    }

    fn run_rounds(
        &self,
        which: Which,
        mut factors: Factors<T, B>,
        quest: &mut Quest<'_, '_>,
    ) -> Result<Eigenpairs<T, B>> {
        let on = self.on;
        let (rows, count, room) = (self.a.shape().0, quest.count, &Room::new(on));
        let prepare = |a: &Csr<T>| on.prepare_spmm(&a.upload(on)?);
        let (a, mass) =
            (prepare(&self.a)?, self.has_mass.then(|| prepare(&self.mass)).transpose()?);
        let mass = mass.as_ref().map(|it| it as Map<'_, T, B>);
        let product = |alpha, x: &Dense<T, B>, beta, y: &mut Dense<T, B>| {
            on.spmm_prepared(real(alpha), &a, x, real(beta), y)
        };
        let m = self.preconditioner(&factors)?;
        if m.is_identity()
            && mass.is_none()
            && !matches!(factors, Factors::At(..))
            && let Some(pairs) = Plain::by_lanczos(room, rows, &product, which.sign(), quest)?
        {
            return Ok(pairs);
        }
        let plain = Plain::new(room, rows, &product, mass, Some(a.row_scales(on)?))?;
        let is_massive = |row: usize| self.mass.get(row, row).is_some_and(|it| !it.is_zero());
        let massive =
            self.massless_row().map(|_| self.column(|row| is_massive(row).into())).transpose()?;

        let mut block = None;
        for round in 1.. {
            let is_last = round == MOST_ROUNDS || matches!(factors, Factors::TooCostly);
            let most = |steps: usize| if is_last { usize::MAX } else { steps };
            let mut start =
                |quest: &_| block.take().map_or_else(|| self.first_block(room, which, quest), Ok);
            let outcome = if let Factors::At(shift, factors) = factors {
                let target = if let Which::Near(target) = which { target } else { shift };
                let (massive, factors, unit) = (massive.as_ref(), *factors, self.unit);
                let problem = Inverted { room, mass, massive, factors, shift, target, unit };
                let is_plain = round == 1 && mass.is_none() && !matches!(which, Which::Near(_));
                let ended = match is_plain
                    .then(|| problem.by_lanczos(rows, quest))
                    .transpose()?
                    .flatten()
                {
                    Some(ended) => ended,
                    None => self.run_inverted(
                        &problem,
                        which,
                        start(quest)?,
                        quest,
                        most(INVERTED_STEPS),
                    )?,
                };
                Outcome::of_inverted(&problem, ended, count)?
            } else {
                let problem = plain.preconditioned(&*m);
                let mut search = Lobpcg::new(room, &problem, mass, start(quest)?)?;
                let ending = search.run(quest, most(PLAIN_STEPS))?;
                if ending == Ending::Slow
                    && m.is_identity()
                    && self.has_outlier(&search.values[..count])
                {
                    let (found, ending) = peel(room, rows, &product, false, quest)?;
                    return plain.conclude(found, which.sign(), ending, quest);
                }
                Outcome::of_plain(search, ending, count)?
            };
            if outcome.ending != Ending::Slow || is_last {
                return plain.conclude(outcome.found, which.sign(), outcome.ending, quest);
            }
            // The nearest values on the two sides of a target can be too alike for a narrow block.
            let widens = matches!(which, Which::Near(_)) && round % 3 == 0;
            block = Some(if widens {
                room.first_block(rows, 2 * outcome.block.width())?
            } else {
                outcome.block
            });
            factors = self.factorize_again(which, &outcome.values, [count, round])?;
        }
        unreachable!("the last round returns")
    }
}
