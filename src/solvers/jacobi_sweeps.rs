//! Incomplete factors without their triangular solves.
//!
//! The factors are rescaled to `(I + L)·D·(I + U)` with strict triangles, and `(I + N)⁻¹·b` is
//! approximated by repeating `y ← b − N·y` from `y = b`.

use std::fmt;

use super::{Incomplete, Preconditioner};
use crate::base::{Index, Result, Scalar, Side};
use crate::gallery::random_dense;
use crate::{Backend, Blas, Cpu, Csr, Dense, DenseMut, DenseRef, Layout, PreparedSpmm, Structure};

/// The most that are chosen. By then the iterations no longer fall enough to pay for another.
const MOST_SWEEPS: usize = 6;

/// The largest share of a vector that chosen sweeps may miss. With more, a method may not converge.
const LARGEST_DEFECT: f64 = 0.25;

/// Iterations grow by about this many times the defect.
const ITERATIONS_PER_DEFECT: f64 = 8.0;

/// A data-centre GPU's seconds for a launch, for a level of a triangular solve, and for a byte.
const LAUNCH: f64 = 2.5e-6;
const LEVEL: f64 = 0.8e-6;
const BYTE: f64 = 0.4e-12;

/// The launches of a step, and its passes over a matrix and over a vector.
struct Cost {
    launches: usize,
    matrices: usize,
    vectors: usize,
}

/// A method's own work in an iteration, one sweep of both triangles, and the solves with both.
const METHOD: Cost = Cost { launches: 5, matrices: 1, vectors: 16 };
const SWEEP: Cost = Cost { launches: 4, matrices: 1, vectors: 10 };
const SOLVES: Cost = Cost { launches: 4, matrices: 2, vectors: 8 };

/// An [`Incomplete`] factorisation in which a few Jacobi sweeps take the place of each triangular solve.
///
/// A solve goes level by level, and a GPU idles through most levels. A sweep is one product. A method
/// takes more iterations with sweeps, but each may be many times shorter. Those of IC(0) stay
/// Hermitian and definite, so they suit conjugate gradients.
///
/// ```
/// use sparlin::solvers::{Incomplete, JacobiSweeps, Solver};
/// use sparlin::{Cpu, Csr, Dense, io::Reader};
///
/// let (cpu, a): (_, Csr<f64>) = (Cpu::new(), Reader::open("data/poisson.mtx")?.read_csr()?);
/// let m = JacobiSweeps::new(&cpu, &Incomplete::ic0(&cpu, 0.0, &a)?, 3)?;
/// let (b, mut x) = (Dense::from(vec![1.0; 64]), Dense::from(vec![0.0; 64]));
/// assert!(Solver::cg().solve(&cpu, &a, &m, &b, &mut x)?.converged());
/// # Ok::<(), sparlin::Error>(())
/// ```
pub struct JacobiSweeps<T: Scalar, I = i32, B: Backend = Cpu> {
    triangles: [PreparedSpmm<T, I, B>; 2],
    reciprocals: Dense<T, B>,
    count: usize,
}

/// L, U and D.
struct Rescaled<T: Scalar, I, B: Backend> {
    triangles: [Csr<T, I, B>; 2],
    pivots: Dense<T>,
}

impl<T: Scalar, I: Index, B: Backend> JacobiSweeps<T, I, B> {
    /// With `count` sweeps for each triangle. It keeps copies, which do not follow an
    /// [`update`](Incomplete::update) of the factors. Waits for the device.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn new(on: &B, factors: &Incomplete<T, I, B>, count: usize) -> Result<Self> {
        Rescaled::new(on, factors)?.prepare(on, count)
    }

    /// With the number of sweeps that is likely to give an answer soonest, or `None` if the solves are.
    ///
    /// It weighs the factors' levels against what the sweeps miss of a fixed vector, so the choice is
    /// the same on every run. On the CPU it is always `None`. Waits for the device.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn if_faster(on: &B, factors: &Incomplete<T, I, B>) -> Result<Option<Self>> {
        if !on.can_record() {
            return Ok(None);
        }
        let rescaled = Rescaled::new(on, factors)?;
        let (rows, entries) =
            (rescaled.pivots.shape().0, rescaled.triangles.each_ref().map(Csr::nnz));
        let matrix = (entries[0] + entries[1]) * (size_of::<T>() + size_of::<u32>());
        let [rest, sweep, solves] = [METHOD, SWEEP, SOLVES].map(|cost| {
            let bytes = cost.matrices * matrix + cost.vectors * rows * size_of::<T>();
            LAUNCH * cost.launches as f64 + BYTE * bytes as f64
        });
        let mut fastest = (rest + solves + LEVEL * factors.levels() as f64, None);
        for (count, defect) in (1..).zip(rescaled.defects(on)?) {
            let seconds = (rest + count as f64 * sweep) * (1.0 + ITERATIONS_PER_DEFECT * defect);
            if defect <= LARGEST_DEFECT && seconds < fastest.0 {
                fastest = (seconds, Some(count));
            }
        }
        fastest.1.map(|count| rescaled.prepare(on, count)).transpose()
    }

    /// The sweeps for each triangle.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Leaves the result in the first of the two blocks.
    fn relax(
        &self,
        on: &B,
        triangle: &PreparedSpmm<T, I, B>,
        b: DenseRef<'_, T, B>,
        mut blocks: [DenseMut<'_, T, B>; 2],
    ) -> Result<()> {
        if self.count == 0 {
            return on.copy(b, blocks[0].view_mut());
        }
        if self.count.is_multiple_of(2) {
            blocks.reverse();
        }
        for number in 0..self.count {
            let [next, last] = &mut blocks;
            let last = if number == 0 { b } else { last.view() };
            on.copy(b, next.view_mut())?;
            on.spmm_prepared(-T::one(), triangle, last, T::one(), next.view_mut())?;
            blocks.reverse();
        }
        Ok(())
    }
}

impl<T: Scalar, I: Index, B: Backend> Rescaled<T, I, B> {
    fn new(on: &B, factors: &Incomplete<T, I, B>) -> Result<Self> {
        let [lower, upper] = factors.triangles();
        let mut triangles = [on.band(lower, ..0)?, on.band(upper, 1..)?];
        let mut pivots = Dense::from_fn((lower.shape().0, 1), Layout::RowMajor, |_, _| T::one())?;
        for ((strict, whole), side) in
            triangles.iter_mut().zip([lower, upper]).zip([Side::Right, Side::Left])
        {
            let diagonal = on.diagonal(whole)?.download(on)?;
            on.scale_by_diagonal(side, &mapped(&diagonal, reciprocal)?.upload(on)?, strict)?;
            let pairs = pivots.as_mut_slice().iter_mut().zip(diagonal.as_slice());
            pairs.for_each(|(pivot, &factor)| *pivot *= factor);
        }
        Ok(Self { triangles, pivots })
    }

    /// For one sweep, for two and so on: the larger share of a vector that either triangle's miss.
    fn defects(&self, on: &B) -> Result<[f64; MOST_SWEEPS]> {
        // In these units, the matrix has a diagonal of ones.
        let root = |pivot: T| T::from_complex64(pivot.to_complex64().norm().sqrt().into());
        let roots = mapped(&self.pivots, root)?;
        let units = [roots.upload(on)?, mapped(&roots, reciprocal)?.upload(on)?];
        let probe = random_dense::<T>(roots.shape(), Layout::RowMajor)?.upload(on)?;
        let zeros = || Dense::zeros(on, roots.shape(), Layout::RowMajor);
        let (mut term, mut next, length) = (zeros()?, zeros()?, on.nrm2(&probe)?);
        let mut defects = [0.0; MOST_SWEEPS];
        for (at, triangle) in self.triangles.iter().enumerate() {
            on.dgmm(Side::Left, &units[at], &probe, &mut next)?;
            on.spmm(T::one(), triangle, &next, T::zero(), &mut term)?;
            for defect in &mut defects {
                on.spmm(T::one(), triangle, &term, T::zero(), &mut next)?;
                on.dgmm(Side::Left, &units[1 - at], &next, &mut term)?;
                let missed = on.nrm2(&term)? / length;
                *defect = if missed.is_nan() { f64::INFINITY } else { missed.max(*defect) };
                std::mem::swap(&mut term, &mut next);
            }
        }
        Ok(defects)
    }

    fn prepare(self, on: &B, count: usize) -> Result<JacobiSweeps<T, I, B>> {
        let [lower, upper] = &self.triangles;
        let triangles = [on.prepare_spmm(lower)?, on.prepare_spmm(upper)?];
        Ok(JacobiSweeps {
            triangles,
            reciprocals: mapped(&self.pivots, reciprocal)?.upload(on)?,
            count,
        })
    }
}

fn reciprocal<T: Scalar>(value: T) -> T {
    T::one().over(value)
}

fn mapped<T: Scalar>(column: &Dense<T>, map: impl Fn(T) -> T) -> Result<Dense<T>> {
    Dense::from_fn(column.shape(), Layout::RowMajor, |row, _| map(column.as_slice()[row]))
}

impl<T: Scalar, I: Index, B: Backend> Preconditioner<B, Dense<T, B>> for JacobiSweeps<T, I, B> {
    fn apply(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        on.with_scratch(r.shape(), |mut first| {
            on.with_scratch(r.shape(), |mut second| {
                self.relax(
                    on,
                    &self.triangles[0],
                    r.view(),
                    [first.view_mut(), second.view_mut()],
                )?;
                on.dgmm(Side::Left, &self.reciprocals, first.view(), second.view_mut())?;
                self.relax(on, &self.triangles[1], second.view(), [z.view_mut(), first.view_mut()])
            })
        })
    }

    fn is_replayable(&self) -> bool {
        true
    }
}

impl<T: Scalar, I: Index, B: Backend> fmt::Debug for JacobiSweeps<T, I, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JacobiSweeps").field("count", &self.count).finish_non_exhaustive()
    }
}
