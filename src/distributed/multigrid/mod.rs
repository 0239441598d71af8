//! Classical algebraic multigrid over the ranks.
//!
//! Each rank picks the coarse unknowns among its own, and interpolates across its borders. Once a level is
//! small, it moves to the first rank, whose own [`Multigrid`](crate::solvers::Multigrid) does the rest.

mod coarsen;
mod cycle;

use std::fmt;
use std::sync::Mutex;

use super::{Cluster, Csr, Dense, Partition, PreparedSpmm};
use crate::api::{Backend, Elementwise};
use crate::base::{Result, Scalar, check_square};
use crate::device::Cpu;
use crate::preconditioners::multigrid::{MOST_GROWTH, MOST_KEPT};
use crate::preconditioners::{self, Coarsening, MultigridOptions};
use coarsen::Patch;
use cycle::Smoother;

/// A level of at most so many rows costs the ranks more in messages than they save.
const GATHERED_ROWS: usize = 1000;

/// Algebraic multigrid for a distributed matrix, from [`Cluster::multigrid`].
pub struct Multigrid<T: Scalar, B: Backend = Cpu> {
    levels: Vec<Level<T, B>>,
    /// It has rows only on the first rank. There is none if the last level has nothing to coarsen.
    gathered: Option<preconditioners::Multigrid<T, B>>,
}

struct Level<T: Scalar, B: Backend> {
    rows: Partition,
    /// `None` if the level is only moved.
    smoother: Option<Smoother<T, B>>,
    /// To the next level, and from it.
    transfers: Option<[PreparedSpmm<T, B>; 2]>,
    /// The vectors of the last cycle.
    room: Mutex<Vec<Dense<T, B>>>,
}

impl<B: Backend> Cluster<B> {
    /// Builds a hierarchy with [classical](Coarsening::Classical) coarsening, whose iterations hardly depend
    /// on the number of ranks. Each rank does its part of that on the host.
    ///
    /// # Errors
    /// If A's columns are not spread as its rows, and as for [`Multigrid::new`](crate::solvers::Multigrid::new).
    #[doc(alias("amg", "BoomerAMG"))]
    pub fn multigrid<T: Scalar>(&self, a: &Csr<T, B>) -> Result<Multigrid<T, B>> {
        a.row_partition().check_on(&self.ranks)?;
        check_square("multigrid", a.shape())?;
        a.column_partition().check_matches("A's columns", a.row_partition(), "its rows")?;
        let cpu = self.on.host();
        let (mut levels, mut coarse, mut gross) = (Vec::new(), None, None);
        let options = MultigridOptions::new().coarsening(Coarsening::Classical);
        loop {
            let a = coarse.as_ref().unwrap_or(a);
            let (patch, rows) = (Patch::new((self, cpu), a, gross)?, a.shape().0);
            let p = (rows > GATHERED_ROWS).then(|| patch.interpolation(false)).transpose()?;
            // Once the strong couplings all cross between ranks, none can coarsen by itself.
            let Some(mut p) = p.filter(|p| (p.shape().1 as f64) < MOST_KEPT * rows as f64) else {
                let p = patch.gathering()?;
                levels.push(Level::new(self, a, None, Some(&p))?);
                let (whole, gross) = (patch.product(a, &p)?, patch.coarse_gross(&p)?);
                let gathered = self.locally(|on| {
                    let (own, gross) = (on.cast(whole.diagonal_block())?, on.upload(&gross)?);
                    preconditioners::Multigrid::of(on, own, Some(gross), &options)
                })?;
                return Ok(Multigrid { levels, gathered: Some(gathered) });
            };
            let smoother = Some(Smoother::new(self, a, &patch.weights, options.steps)?);
            if p.shape().1 == 0 {
                levels.push(Level::new(self, a, smoother, None)?);
                return Ok(Multigrid { levels, gathered: None });
            }
            let mut next = patch.product(a, &p)?;
            if next.nnz() > MOST_GROWTH * a.nnz() {
                p = patch.interpolation(true)?;
                next = patch.product(a, &p)?;
            }
            levels.push(Level::new(self, a, smoother, Some(&p))?);
            (coarse, gross) = (Some(next), Some(patch.coarse_gross(&p)?));
        }
    }
}

impl<T: Scalar, B: Backend> Level<T, B> {
    fn new(
        cluster: &Cluster<B>,
        a: &Csr<T, B>,
        smoother: Option<Smoother<T, B>>,
        p: Option<&Csr<T, B>>,
    ) -> Result<Self> {
        let both = |p: &Csr<T, B>| -> Result<_> {
            Ok([cluster.prepare_spmm(p.adjoint())?, cluster.prepare_spmm(p)?])
        };
        Ok(Self {
            rows: a.row_partition().clone(),
            smoother,
            transfers: p.map(both).transpose()?,
            room: Mutex::default(),
        })
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for Multigrid<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: Vec<_> = self.levels.iter().map(|level| level.rows.total()).collect();
        f.debug_struct("Multigrid").field("rows", &rows).finish_non_exhaustive()
    }
}
