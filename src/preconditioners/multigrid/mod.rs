//! Algebraic multigrid.
//!
//! Every level keeps its matrix with [scaled rows](RowWeights), and its right-hand side likewise. The
//! restrictions carry those scales, so a cycle needs no pass for them.

mod aggregation;
mod coarsest;
mod cycle;
pub(crate) mod galerkin;
mod options;

use std::fmt;

use super::host::narrow_copy;
use super::smoother::Smoother;
use crate::api::Backend;
use crate::base::{Error, Index, Result, Scalar};
use crate::device::Cpu;
use crate::matrix::{CsrRef, Pattern};
use crate::ops::coarsen::contract::Matrix;
use crate::ops::spmm::PreparedSpmm;
use aggregation::Candidates;
use galerkin::{Galerkin, Grid};
pub use options::{Coarsening, Cycle, MultigridOptions};

/// A level of at most so many rows is solved exactly.
const COARSEST_ROWS: usize = 48;

/// A level that keeps more than this share of the rows is not worth its cost.
pub(crate) const MOST_KEPT: f64 = 0.85;

/// A coarse matrix with more than so many times the entries is made again, from a plainer interpolation.
pub(crate) const MOST_GROWTH: usize = 2;

/// Algebraic multigrid, with which iterations hardly grow with the size of a grid.
///
/// It is for matrices of diffusion, elasticity and graphs, which may be singular. It is Hermitian and
/// definite if the matrix is, and so suits conjugate gradients. The hierarchy is built on the backend, but
/// for the inverse of its last few rows.
///
/// ```
/// use sparlin::solvers::{Multigrid, Solver};
/// use sparlin::{Cpu, Csr, io::Reader};
///
/// let (cpu, a): (_, Csr<f64>) = (Cpu::new(), Reader::open("data/poisson.mtx")?.read_csr()?);
/// let m = Multigrid::new(&cpu, &a)?;
/// let report = Solver::cg().solve(&cpu, &a, &m, &[1.0; 64], &mut [0.0; 64])?;
/// assert!(report.converged() && report.iterations() < 10 && m.levels().len() == 2);
/// # Ok::<(), sparlin::Error>(())
/// ```
///
/// It is displayed as a table of its levels.
#[doc(alias("amg", "BoomerAMG", "gamg", "ruge_stuben_solver", "smoothed_aggregation_solver"))]
pub struct Multigrid<T: Scalar, B: Backend = Cpu> {
    pattern: Pattern<B>,
    /// Of the finest level.
    weights: B::Buffer<T>,
    smoothers: Vec<Smoother<T, B>>,
    /// From each level to the next.
    transfers: Vec<Transfer<T, B>>,
    /// Of the last level, if that is small. Otherwise it has nothing to coarsen, and is only smoothed.
    inverse: Option<PreparedSpmm<T, i32, B>>,
    sizes: Vec<LevelSize>,
    coarsening: Coarsening,
    cycle: Cycle,
}

struct Transfer<T: Scalar, B: Backend> {
    galerkin: Galerkin<T, B>,
    down: PreparedSpmm<T, i32, B>,
    up: PreparedSpmm<T, i32, B>,
}

/// The size of one level's matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct LevelSize {
    /// Its rows.
    pub rows: usize,
    /// Its stored entries.
    pub nnz: usize,
}

impl<T: Scalar, B: Backend> Multigrid<T, B> {
    /// Builds the hierarchy of op(A), with no parameters. Waits for the device.
    ///
    /// # Errors
    /// If op(A) is not square and finite, has 2³¹ rows or more, a row that is not all zeros has a zero
    /// pivot, or memory runs out.
    pub fn new<'a, I: Index>(on: &B, a: impl Into<CsrRef<'a, T, I, B>>) -> Result<Self> {
        Self::with_options(on, a, &MultigridOptions::new())
    }

    /// As [`new`](Self::new), with settings.
    ///
    /// # Errors
    /// Also if the settings do not fit each other or the matrix.
    pub fn with_options<'a, I: Index>(
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
        options: &MultigridOptions<'_, T>,
    ) -> Result<Self> {
        Self::of(on, narrow_copy(on, "multigrid", a.into())?, None, options)
    }

    /// A matrix that is a coarse level already comes with its [gross](Grid::gross) diagonal.
    pub(crate) fn of(
        on: &B,
        a: Matrix<T, B>,
        gross: Option<B::Buffer<f64>>,
        options: &MultigridOptions<'_, T>,
    ) -> Result<Self> {
        options.check(a.shape().0)?;
        let (pattern, candidates) =
            (a.stored().pattern.to_owned(on)?, Candidates::chosen(on, &a, options)?);
        let (grid, weights) = match gross {
            Some(gross) => Grid::new(on, a, gross)?,
            None => Grid::finest(on, a)?,
        };
        let mut made = Self {
            pattern,
            weights,
            smoothers: Vec::new(),
            transfers: Vec::new(),
            inverse: None,
            sizes: Vec::new(),
            coarsening: candidates
                .as_ref()
                .map_or(Coarsening::Classical, |_| Coarsening::Aggregation),
            cycle: options.cycle,
        };
        made.add_levels(on, grid, candidates, options.steps).map(|()| made)
    }

    fn add_levels(
        &mut self,
        on: &B,
        mut grid: Grid<T, B>,
        mut candidates: Option<Candidates<T, B>>,
        steps: usize,
    ) -> Result<()> {
        loop {
            let (rows, nnz) = (grid.a.shape().0, grid.a.nnz());
            let smoother = Smoother::new(on, &grid.a, steps)?;
            let radius = smoother.radius;
            self.smoothers.push(smoother);
            self.sizes.push(LevelSize { rows, nnz });
            if rows <= COARSEST_ROWS {
                self.inverse = Some(coarsest::pseudoinverse(on, &grid)?);
                return Ok(());
            }
            let (interpolation, tentative) = match candidates.take() {
                Some(fine) => {
                    let ([smoothed, tentative], coarse) = fine.coarsen(on, &grid.a, radius)?;
                    candidates = Some(coarse);
                    (smoothed, Some(tentative))
                }
                None => (on.coarsen_kernels().classical(&grid.a, grid.is_finest)?, None),
            };
            if !(1.0..MOST_KEPT * rows as f64).contains(&(interpolation.shape().1 as f64)) {
                return Ok(());
            }
            let mut galerkin = Galerkin::new(interpolation);
            let (mut coarse, mut restriction) = galerkin.coarsen(on, &grid)?;
            // Around the hubs of a graph, every coarse row would meet every other.
            if coarse.a.nnz() > MOST_GROWTH * nnz {
                drop((coarse, restriction));
                let plain = || on.coarsen_kernels().strongest_only(&galerkin.interpolation);
                galerkin = Galerkin::new(tentative.map_or_else(plain, Ok)?);
                (coarse, restriction) = galerkin.coarsen(on, &grid)?;
            }
            grid = coarse;
            let (down, up) =
                (on.prepare_spmm(&restriction)?, on.prepare_spmm(&galerkin.interpolation)?);
            self.transfers.push(Transfer { galerkin, down, up });
        }
    }

    /// Takes new values on the same pattern. It keeps the interpolations, and so every pattern, and forms
    /// only the values of the coarse matrices again. The first call also analyses those products.
    ///
    /// A matrix that has changed beyond recognition is better served by a new hierarchy.
    ///
    /// # Errors
    /// If `a` has another pattern, and as for [`new`](Self::new). Unless memory ran out, the old values
    /// then stay.
    #[doc(alias("refresh", "rebuild", "resetup"))]
    pub fn update<'a, I: Index>(
        &mut self,
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
    ) -> Result<()> {
        self.take_values(on, narrow_copy(on, "multigrid", a.into())?)
    }

    fn take_values(&mut self, on: &B, a: Matrix<T, B>) -> Result<()> {
        if !self.pattern.matches(on, a.stored().pattern)? {
            return Err(Error::AnalysisMismatch { operand: "A" });
        }
        let (mut grid, weights) = Grid::finest(on, a)?;
        self.weights = weights;
        self.smoothers[0].update(on, &grid.a)?;
        for (transfer, smoother) in self.transfers.iter_mut().zip(&mut self.smoothers[1..]) {
            let restriction;
            (grid, restriction) = transfer.galerkin.coarsen_again(on, &grid)?;
            transfer.down.update(on, &restriction)?;
            smoother.update(on, &grid.a)?;
        }
        if let Some(inverse) = &mut self.inverse {
            *inverse = coarsest::pseudoinverse(on, &grid)?;
        }
        Ok(())
    }

    /// The levels, from the finest on.
    pub fn levels(&self) -> &[LevelSize] {
        &self.sizes
    }

    /// The coarsening that was asked for, or chosen.
    pub fn coarsening(&self) -> Coarsening {
        self.coarsening
    }

    /// The entries of all levels over those of the finest. A V-cycle's cost goes by this.
    pub fn operator_complexity(&self) -> f64 {
        self.complexity(|level| level.nnz)
    }

    /// The rows of all levels over those of the finest.
    pub fn grid_complexity(&self) -> f64 {
        self.complexity(|level| level.rows)
    }

    fn complexity(&self, size: fn(&LevelSize) -> usize) -> f64 {
        self.sizes.iter().map(size).sum::<usize>().max(1) as f64
            / size(&self.sizes[0]).max(1) as f64
    }
}

impl<T: Scalar, B: Backend> fmt::Display for Multigrid<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "level {:>12} {:>12}", "rows", "entries")?;
        for (number, LevelSize { rows, nnz }) in self.sizes.iter().enumerate() {
            writeln!(f, "{number:>5} {rows:>12} {nnz:>12}")?;
        }
        write!(f, "ratio {:>12.2} {:>12.2}", self.grid_complexity(), self.operator_complexity())
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for Multigrid<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Multigrid")
            .field("coarsening", &self.coarsening)
            .field("cycle", &self.cycle)
            .field("levels", &self.sizes)
            .finish_non_exhaustive()
    }
}
