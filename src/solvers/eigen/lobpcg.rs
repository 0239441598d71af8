//! LOBPCG with an orthonormal basis, after Duersch, Shao, Yang and Gu (2018).
//!
//! The basis holds the block of Ritz vectors, and then the directions from which they have come. Each
//! step adds new directions, and finds the best vectors in the whole.

use std::ops::Range;

use super::Map;
use super::basis::{Basis, not_finite};
use super::quest::{COLUMNS_ABREAST, Ending, Quest};
use super::room::{Room, Tall, columns, product};
use crate::base::{Error, Result, Scalar, real};
use crate::decompositions::{Eigh, Qr};
use crate::{Backend, Cpu, Dense, DenseRef, Layout};

/// The search has stalled if so many steps lower neither a residual nor a value.
const PATIENCE: usize = 40;

/// Some Ritz pairs.
pub(super) struct Pairs<'a, T: Scalar, B: Backend> {
    pub vectors: DenseRef<'a, T, B>,
    pub weighted: DenseRef<'a, T, B>,
    pub values: &'a [f64],
}

/// A map that is self-adjoint in some inner product, and which of its eigenvalues are wanted.
pub(super) trait Problem<'r, T: Scalar, B: Backend> {
    /// Whether the equation is `C·x = θ·x`, with a C that is self-adjoint in the mass's inner product.
    /// Otherwise it is `A·x = θ·M·x`.
    fn is_inverted(&self) -> bool;

    fn image(&self, x: &Basis<'r, T, B>) -> Result<Tall<'r, T, B>>;

    /// The lowest are wanted.
    fn rank(&self, value: f64) -> f64;

    /// For the wanted pairs, which come first: each residual's relative size, or zero if it is all rounding.
    fn errors(
        &self,
        pairs: &Pairs<'_, T, B>,
        residuals: &Dense<T, B>,
        quest: &Quest<'_, '_>,
    ) -> Result<Vec<f64>>;

    /// Where to look for better vectors than the `active` ones.
    fn directions(
        &self,
        pairs: &Pairs<'_, T, B>,
        residuals: Tall<'r, T, B>,
        active: Range<usize>,
        count: usize,
    ) -> Result<Tall<'r, T, B>>;

    /// Whether the wanted values are too unlike for all to be found together.
    fn is_lopsided(&self, _wanted: &[f64], _tolerance: f64) -> bool {
        false
    }
}

pub(super) struct Lobpcg<'a, 'r, T: Scalar, B: Backend> {
    room: &'r Room<'r, T, B>,
    problem: &'a dyn Problem<'r, T, B>,
    mass: Option<Map<'a, T, B>>,
    basis: Basis<'r, T, B>,
    images: Tall<'r, T, B>,
    /// The problem within the basis.
    projection: Dense<T>,
    /// Of the block, from the most wanted on.
    pub values: Vec<f64>,
}

impl<'a, 'r, T: Scalar, B: Backend> Lobpcg<'a, 'r, T, B> {
    /// With the best block that the `guess` spans.
    pub fn new(
        room: &'r Room<'r, T, B>,
        problem: &'a dyn Problem<'r, T, B>,
        mass: Option<Map<'a, T, B>>,
        guess: Tall<'r, T, B>,
    ) -> Result<Self> {
        let nothing = || room.take((guess.shape().0, 0));
        let (basis, images) = (Basis::new(room, None, nothing()?)?, nothing()?);
        let projection = Dense::zeros(room.on.cpu(), (0, 0), Layout::RowMajor)?;
        let mut made = Self {
            room,
            problem,
            mass,
            basis,
            images,
            projection,
            values: vec![0.0; guess.width()],
        };
        made.step(guess, 0..0).map(|_| made)
    }

    /// The first vectors of the block.
    pub fn leading(&self, count: usize) -> Result<Tall<'r, T, B>> {
        self.room.copy_of(columns(&self.basis.vectors, 0..count)?)
    }

    pub fn leading_images(&self, count: usize) -> Result<Tall<'r, T, B>> {
        self.room.copy_of(columns(&self.images, 0..count)?)
    }

    /// Takes at most so many steps.
    pub fn run(&mut self, quest: &mut Quest<'_, '_>, most: usize) -> Result<Ending> {
        quest.begin();
        let (count, width) = (quest.count, self.values.len());
        if width < count {
            return Err(Error::invalid(format!(
                "the mass matrix has rank {width}, so there are not {count} values"
            )));
        }
        let (mut best, mut last_gain) = ([f64::INFINITY; 2], 0);
        for taken in 0.. {
            let pairs = Pairs {
                vectors: columns(&self.basis.vectors, 0..width)?,
                weighted: columns(self.basis.weighted(), 0..width)?,
                values: &self.values,
            };
            let mut residuals = self.leading_images(width)?;
            let multiplied =
                if self.problem.is_inverted() { pairs.vectors } else { pairs.weighted };
            self.room.mix(|at| (-self.values[at], 1.0), multiplied, &mut residuals)?;
            let errors = self.problem.errors(&pairs, &residuals, quest)?;
            let is_stopped = taken > 0 && quest.report(&errors);
            let is_lopsided = self.problem.is_lopsided(&self.values[..count], quest.tolerance);
            let first_open = errors.iter().position(|&error| error > quest.tolerance);
            let Some(first_open) = first_open else { return Ok(Ending::Converged) };
            if is_stopped || quest.is_spent() {
                return Ok(Ending::Over);
            }

            let ranks = self.values[..count].iter().map(|&value| self.problem.rank(value));
            let now = [errors.iter().copied().fold(0.0, f64::max), ranks.sum()];
            if now[0] < 0.9 * best[0]
                || now[1] < best[1] - quest.tolerance.max(1e-10) * now[1].abs()
            {
                (best, last_gain) = ([best[0].min(now[0]), best[1].min(now[1])], taken);
            }
            if taken >= most
                || taken > last_gain + PATIENCE
                || (is_lopsided && taken > 2 && most < usize::MAX)
            {
                break;
            }
            let active = first_open - first_open % COLUMNS_ABREAST..width;
            let directions = self.problem.directions(&pairs, residuals, active.clone(), count)?;
            quest.iterations += 1;
            if !self.step(directions, active)? {
                break;
            }
        }
        Ok(Ending::Slow)
    }

    /// Returns whether the directions add anything. The `active` vectors keep theirs for the next step.
    fn step(&mut self, directions: Tall<'r, T, B>, active: Range<usize>) -> Result<bool> {
        let (room, cpu) = (self.room, self.room.on.cpu());
        let new = self.basis.extension(room, self.mass, directions)?;
        if new.vectors.width() == 0 {
            self.values.truncate(self.basis.vectors.width());
            return Ok(false);
        }
        let images = self.problem.image(&new)?;
        let [across, corner] = [&self.basis, &new].map(|basis| {
            room.inner(
                if self.problem.is_inverted() { basis.weighted() } else { &basis.vectors },
                &images,
            )
        });
        let whole = self.bordered(&across?, &corner?)?;
        let weights = self.choose(cpu, &whole, active)?;
        self.projection =
            product(cpu, weights.adjoint(), product(cpu, whole.view(), weights.view())?.view())?;
        self.images = room.combine(&[&self.images, &images], &weights)?;
        drop(images);
        self.basis = Basis::new(
            room,
            self.mass,
            room.combine(&[&self.basis.vectors, &new.vectors], &weights)?,
        )?;
        Ok(true)
    }

    fn bordered(&self, across: &Dense<T>, corner: &Dense<T>) -> Result<Dense<T>> {
        let (old, size) = (across.shape().0, across.shape().0 + across.shape().1);
        let whole = Dense::from_fn((size, size), Layout::RowMajor, |row, column| {
            match (row.checked_sub(old), column.checked_sub(old)) {
                (None, None) => self.projection[(row, column)],
                (None, Some(column)) => across[(row, column)],
                (Some(row), None) => across[(column, row)].conjugate(),
                (Some(row), Some(column)) => {
                    (corner[(row, column)] + corner[(column, row)].conjugate()) * real(0.5)
                }
            }
        })?;
        if whole.as_slice().iter().all(|it| it.to_complex64().is_finite()) {
            Ok(whole)
        } else {
            Err(not_finite())
        }
    }

    /// Sets the values, and returns the next basis in terms of the extended one.
    fn choose(&mut self, cpu: &Cpu, whole: &Dense<T>, active: Range<usize>) -> Result<Dense<T>> {
        let (size, Eigh { values, vectors, .. }) = (whole.shape().0, Eigh::new(cpu, whole)?);
        let mut order: Vec<_> = (0..size).collect();
        order.sort_by(|&one, &other| {
            self.problem.rank(values[one]).total_cmp(&self.problem.rank(values[other]))
        });
        let (kept, others) = order.split_at(self.values.len().min(size));
        self.values = kept.iter().map(|&at| values[at]).collect();

        // The last block's active vectors, without their parts in the new one.
        let others = Dense::from_fn((size, others.len()), Layout::RowMajor, |row, at| {
            vectors[(row, others[at])]
        })?;
        let left =
            others.view().submatrix((active.start, 0), (active.len(), others.shape().1))?.adjoint();
        let directions = product(cpu, others.view(), Qr::new(cpu, left)?.q(cpu)?.view())?;
        Dense::from_fn((size, kept.len() + directions.shape().1), Layout::RowMajor, |row, at| {
            kept.get(at)
                .map_or_else(|| directions[(row, at - kept.len())], |&own| vectors[(row, own)])
        })
    }
}
