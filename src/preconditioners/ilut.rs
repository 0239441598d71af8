//! Incomplete LU that drops by value and exchanges columns, after Saad (1994).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;

use super::host::{download, prepared, with_uploaded};
use crate::api::{Backend, Blas, Structure};
use crate::base::{Error, Index, Result, Scalar, check_tolerance, epsilon, magnitude, real};
use crate::device::Cpu;
use crate::direct::matching::equilibrate;
use crate::host::limit::Memory;
use crate::matrix::{Csr, CsrRef, Dense};
use crate::ops::common::cpu::growing::{Growing, RowSums, entries};
use crate::ops::spmm::PreparedSpmm;
use crate::ops::triangular::PreparedTriangular;
use crate::ordering::amd;

/// A row may use what earlier ones have left of the fill, but only up to so many average rows' worth.
const MOST_SHARES: f64 = 8.0;

/// The settings of an [`Ilut`].
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct IlutOptions {
    drop_tolerance: f64,
    fill: f64,
    pivot_threshold: f64,
}

impl IlutOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self { drop_tolerance: 1e-4, fill: 10.0, pivot_threshold: 0.1 }
    }

    /// Entries below this share of their row's largest are dropped. By default, 10⁻⁴.
    #[doc(alias("drop_tol", "droptol"))]
    pub fn drop_tolerance(self, drop_tolerance: f64) -> Self {
        Self { drop_tolerance, ..self }
    }

    /// The factors have at most so many times the entries of A, beside their diagonals. By default, 10.
    #[doc(alias("fill_factor"))]
    pub fn fill(self, fill: f64) -> Self {
        Self { fill, ..self }
    }

    /// Columns are exchanged where a pivot is below this share of its row of U. By default, 0.1.
    #[doc(alias("diag_pivot_thresh"))]
    pub fn pivot_threshold(self, pivot_threshold: f64) -> Self {
        Self { pivot_threshold, ..self }
    }

    fn check(&self) -> Result<()> {
        check_tolerance(self.drop_tolerance)?;
        if self.fill >= 1.0 && (0.0..=1.0).contains(&self.pivot_threshold) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "ILUT needs a fill of one or more and a pivot threshold from 0 to 1, but got {} and {}",
            self.fill, self.pivot_threshold
        )))
    }
}

impl Default for IlutOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// An incomplete LU factorisation that keeps the largest entries, wherever they are.
///
/// Large entries are first moved to the diagonal, and rows and columns are scaled and ordered. So it
/// serves where ILU(0) fails, as on a diagonal of zeros. Use it with GMRES or BiCGStab.
///
/// ```
/// use sparlin::solvers::{Ilut, IlutOptions, Solver};
/// use sparlin::{Cpu, Csr};
///
/// let (cpu, a) = (Cpu::new(), Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 4.0)])?);
/// let m = Ilut::new(&cpu, &a, &IlutOptions::new())?;
/// assert_eq!(Solver::gmres(30).solve(&cpu, &a, &m, &[1.0, 3.0], &mut [0.0; 2])?.iterations(), 1);
/// # Ok::<(), sparlin::Error>(())
/// ```
#[doc(alias("spilu", "ilutp"))]
pub struct Ilut<T: Scalar, B: Backend = Cpu> {
    /// They move and scale the equations on the way in, and the unknowns on the way out.
    moves: [PreparedSpmm<T, i32, B>; 2],
    triangles: [PreparedTriangular<T, B>; 2],
    nnz: usize,
}

impl<T: Scalar, B: Backend> Ilut<T, B> {
    /// The factors are computed on the host, by one thread, so this waits for the device.
    ///
    /// # Errors
    /// If op(A) is not square and finite, its pattern alone makes it singular, or memory runs out.
    pub fn new<'a, I: Index>(
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
        options: &IlutOptions,
    ) -> Result<Self> {
        options.check()?;
        Self::of(on, &download(on, "ILUT", a.into())?, options)
    }

    fn of(on: &B, a: &Csr<T>, options: &IlutOptions) -> Result<Self> {
        let [equations, l, u, unknowns] = arrange_and_factorize(on.host(), a, options)?;
        let triangle = |factor: &Csr<T>, is_lower: bool| {
            with_uploaded(on, factor, |factor| {
                let factor = if is_lower { factor.lower() } else { factor.upper() };
                on.prepare_triangular(&on.analyze_triangular(factor)?, factor)
            })
        };
        Ok(Self {
            moves: [prepared(on, &equations)?, prepared(on, &unknowns)?],
            triangles: [triangle(&l, true)?, triangle(&u, false)?],
            nnz: l.nnz() + u.nnz() - a.shape().0,
        })
    }

    /// The entries of L and U, with the diagonal counted once.
    pub fn factor_nnz(&self) -> usize {
        self.nnz
    }

    pub(crate) fn precondition(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        on.with_scratch(r.shape(), |mut x| {
            on.spmm_prepared(T::one(), &self.moves[0], r, T::zero(), x.view_mut())?;
            for triangle in &self.triangles {
                on.solve_prepared_in_place(T::one(), triangle, x.view_mut())?;
            }
            on.spmm_prepared(T::one(), &self.moves[1], x.view(), T::zero(), z)
        })
    }
}

/// E, L, U and F such that `E·A·F ≈ L·U`, where E and F have one entry in each row and column.
fn arrange_and_factorize<T: Scalar>(
    cpu: &Cpu,
    a: &Csr<T>,
    options: &IlutOptions,
) -> Result<[Csr<T>; 4]> {
    let [equations, unknowns] = equilibrate(cpu, a)?;
    let matched = cpu.spgemm(T::one(), &cpu.spgemm(T::one(), &equations, a)?, &unknowns)?;
    let order = amd(cpu, &matched)?;
    let ordered = cpu.permute(&matched, Some(&order), Some(&order))?;
    drop(matched);
    let (l, u, pivot_columns) = factorize(cpu.memory, &ordered, options)?;
    let columns = cpu.memory.collect(pivot_columns.iter().map(|&column| order[column]))?;
    let equations = cpu.permute(&equations, Some(&order), None)?;
    Ok([equations, l, u, cpu.permute(&unknowns, None, Some(&columns))?])
}

/// Returns L, U, and the column of each pivot. No entry of A may be far above one.
fn factorize<T: Scalar>(
    memory: Memory,
    a: &Csr<T>,
    options: &IlutOptions,
) -> Result<(Csr<T>, Csr<T>, Vec<usize>)> {
    let (n, IlutOptions { drop_tolerance, fill, pivot_threshold }) = (a.shape().0, *options);
    // U names its columns as A does until all are placed, and has each row's pivot first.
    let (mut l, mut u) =
        (Growing::new(memory, n, a.nnz())?, Growing::<T>::new(memory, n, a.nnz())?);
    let (mut column_at, mut place_of) = (memory.collect(0..n)?, memory.collect(0..n)?);
    let (mut row, mut multipliers) = (RowSums::new(memory, n)?, memory.with_capacity(n)?);
    let (mut due, mut allowed) = (BinaryHeap::from(memory.with_capacity(n)?), 0.0);
    for step in 0..n {
        let add = |row: &mut RowSums<T>, due: &mut BinaryHeap<_>, column: usize, value: T| {
            if row.add(column, value) && place_of[column] < step {
                due.push(Reverse(place_of[column]));
            }
        };
        entries(a, step).for_each(|(column, value)| add(&mut row, &mut due, column, value));
        allowed += fill * row.entries.len() as f64;
        while let Some(Reverse(earlier)) = due.pop() {
            let mut of_u = u.row(earlier);
            let (column, pivot) = of_u.next().expect("the pivot comes first");
            let value = *row.get_mut(column).expect("it was added");
            let multiplier = value.over(pivot);
            if magnitude(value).max(magnitude(multiplier)) > drop_tolerance {
                multipliers.push((earlier as u32, multiplier));
                of_u.for_each(|(column, value)| {
                    add(&mut row, &mut due, column, -multiplier * value)
                });
            }
        }

        let planned =
            (column_at[step] as u32, row.get_mut(column_at[step]).map_or(T::zero(), |it| *it));
        let later = &mut row.entries;
        later.retain(|entry| place_of[entry.0 as usize] >= step);
        let largest = later
            .iter()
            .fold(planned, |best, &it| if magnitude(it.1) > magnitude(best.1) { it } else { best });
        let peak = magnitude(largest.1);
        let mut pivot =
            if magnitude(planned.1) > pivot_threshold * peak { planned } else { largest };
        // Dropping can leave a row with nothing, though the matrix is regular.
        if peak < epsilon::<T>() {
            pivot.1 = real(drop_tolerance.max(epsilon::<T>().sqrt()));
        }
        let other = place_of[pivot.0 as usize];
        place_of.swap(column_at[step], column_at[other]);
        column_at.swap(step, other);

        let left = allowed - (l.nnz() + u.nnz() - 2 * step) as f64;
        let room = left.min(MOST_SHARES * fill * a.nnz() as f64 / n as f64) as usize;
        later.retain(|it| it.0 != pivot.0 && magnitude(it.1) > drop_tolerance * peak.min(1.0));
        keep_largest(later, (room / 2).max(room.saturating_sub(multipliers.len())));
        keep_largest(&mut multipliers, room - later.len());
        later.insert(0, pivot);
        multipliers.sort_unstable_by_key(|entry| entry.0);
        multipliers.push((step as u32, T::one()));
        l.push(&multipliers)?;
        u.push(later)?;
        multipliers.clear();
        later.clear();
    }
    let mut placed = Growing::new(memory, n, u.nnz())?;
    for step in 0..n {
        row.entries.clear();
        row.entries.extend(u.row(step).map(|(column, value)| (place_of[column] as u32, value)));
        row.entries.sort_unstable_by_key(|entry| entry.0);
        placed.push(&row.entries)?;
    }
    Ok((l.finish(n)?, placed.finish(n)?, column_at))
}

fn keep_largest<T: Scalar>(entries: &mut Vec<(u32, T)>, count: usize) {
    if entries.len() > count {
        entries.select_nth_unstable_by(count, |one, other| {
            magnitude(other.1).total_cmp(&magnitude(one.1))
        });
        entries.truncate(count);
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for Ilut<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ilut").field("factor_nnz", &self.nnz).finish_non_exhaustive()
    }
}
