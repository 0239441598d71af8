//! Eigenvalues and singular values.

use pyo3::prelude::*;
use sparlin::solvers::eigen::{Eigs, Svds};
use sparlin::solvers::{Identity, Operator};

use crate::array::Argument;
use crate::errors::Outcome;
use crate::operator::Map;
use crate::site::Site;
use crate::watch::{self, watched};

/// The items of a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Search {
    a: Map,
    gpu: Option<usize>,
    tol: Option<f64>,
    maxiter: Option<usize>,
}

/// The values, and whether all have converged.
type Found = (Vec<f64>, bool);

/// Applies a search's limits to either kind of solver.
macro_rules! limited {
    ($solver:expr, $search:expr) => {{
        let mut solver = $solver.on_progress(|_| watch::look());
        if let Some(tolerance) = $search.tol {
            solver = solver.tolerance(tolerance);
        }
        if let Some(most) = $search.maxiter {
            solver = solver.max_iterations(most);
        }
        solver
    }};
}

/// As many as the `vectors` have columns, nearest to the `target`, which may be infinite.
#[pyfunction]
pub fn eigenpairs(
    py: Python<'_>,
    search: Search,
    mass: Option<Map>,
    target: f64,
    vectors: Argument<'_>,
) -> Outcome<Found> {
    let site = Site { gpu: search.gpu, ..vectors.site() };
    [Some(&search.a), mass.as_ref()]
        .into_iter()
        .flatten()
        .try_for_each(|map| map.check(site, None))?;
    let vectors = vectors.at(site)?;
    let (rows, count) = vectors.shape;
    let eigs = match target {
        f64::NEG_INFINITY => Eigs::smallest(count),
        f64::INFINITY => Eigs::largest(count),
        sigma => Eigs::near(sigma, count),
    };
    let mut eigs = limited!(eigs, search);
    watched(|| {
        run!(py, site, None, |on, T| {
            let found = match (&search.a, &mass) {
                (Map::Matrix(a), None) => eigs.solve(on, a.get().csr::<T, _>(on)?)?,
                (Map::Matrix(a), Some(Map::Matrix(mass))) => {
                    eigs.solve_with_mass(on, a.get().csr::<T, _>(on)?, mass.get().csr(on)?)?
                }
                (a, mass) => {
                    let mass = mass.as_ref().map(Map::bridge);
                    let mass = mass.as_ref().map(|it| it as &dyn Operator<_, _>);
                    eigs.solve_operator(on, rows, &a.bridge(), mass, &Identity)?
                }
            };
            vectors.fill(on, found.vectors.view()).map(|()| (found.values, found.converged))
        })
    })
}

#[pyfunction]
pub fn singular_triplets(
    py: Python<'_>,
    search: Search,
    u: Argument<'_>,
    v: Argument<'_>,
) -> Outcome<Found> {
    let site = Site { gpu: search.gpu, ..u.site() };
    search.a.check(site, None)?;
    let (u, v) = (u.at(site)?, v.at(site)?);
    let mut svds = limited!(Svds::largest(u.shape.1), search);
    watched(|| {
        run!(py, site, None, |on, T| {
            let found = match &search.a {
                Map::Matrix(a) => svds.solve(on, a.get().csr::<T, _>(on)?)?,
                a => svds.solve_operator(on, &a.bridge())?,
            };
            u.fill(on, found.u.view())?;
            v.fill(on, found.v.view()).map(|()| (found.values, found.converged))
        })
    })
}
