//! What one panel does to the vectors of a substitution.

use super::super::contract::Pivoting;
use super::factors::{Panel, Side, triangle_before};
use super::lines::{dot, subtract_multiple};
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::host::shared::Shared;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::dense::cpu::gemm::Subtraction;

/// One way through the factors. While a Hermitian system is solved, X is kept conjugated, so that U is the plain
/// transpose of L.
pub(super) struct Sweep<'a, T> {
    pub pivoting: Pivoting,
    pub transposed: bool,
    pub backwards: bool,
    pub columns: usize,
    pub b: Shared<'a, T>,
    pub x: Shared<'a, T>,
}

/// All threads, or the calling one alone if it has `room` to pack the factors of its products.
pub(super) struct Threads<'a, T> {
    pub cpu: &'a Cpu,
    pub room: Option<&'a mut Vec<T>>,
}

impl<T: Scalar> Threads<'_, T> {
    /// The subtraction's invariant must hold.
    unsafe fn subtract(&mut self, subtraction: Subtraction<T>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { subtraction.run(self.cpu, self.room.as_deref_mut()) }
    }
}

impl<'v, T: Scalar> Sweep<'v, T> {
    /// The side of a panel that this sweep multiplies by, and the names of the panel's unknowns.
    #[inline(always)]
    fn side_of<'p>(&self, panel: &Panel<'p, T>) -> (Side<'p, T>, &'p [u32]) {
        let [first, second] = panel.sides;
        let [lower, upper] = if self.transposed { [second, first] } else { [first, second] };
        (if self.backwards { upper } else { lower }, upper.pivots)
    }

    /// # Safety
    /// No other thread may use the rows that the panel names.
    #[inline(always)]
    pub unsafe fn apply(
        &self,
        panel: &Panel<'_, T>,
        columns: usize,
        gathered: &mut [T],
        threads: &mut Threads<'_, T>,
    ) -> Result<()> {
        let (&Self { pivoting, b, x, .. }, (side, unknowns)) = (self, self.side_of(panel));
        let [width, later] = side.lens();
        let (own, others) = gathered[..(width + later) * columns].split_at_mut(width * columns);
        // SAFETY: the caller's promise, and each row is let go before the next is taken.
        let row = |of: Shared<'v, T>, name: u32| unsafe {
            of.slice(name as usize * columns..(name as usize + 1) * columns)
        };
        let gather = |to: &mut [T], from, names: &[u32]| {
            to.chunks_exact_mut(columns)
                .zip(names)
                .for_each(|(to, &name)| to.copy_from_slice(row(from, name)));
        };

        if self.backwards {
            gather(own, x, unknowns);
            gather(others, x, side.later[0]);
            gather(&mut others[side.later[0].len() * columns..], x, side.later[1]);
            backward(threads, side, columns, own, others)?;
            for (from, &name) in own.chunks_exact(columns).zip(unknowns) {
                row(x, name).copy_from_slice(from);
            }
            return Ok(());
        }
        gather(own, b, side.pivots);
        others.fill(T::zero());
        forward(threads, side, columns, own, others)?;
        let sums: [_; 2] = others.split_at(side.later[0].len() * columns).into();
        for (sums, names) in sums.into_iter().zip(side.later) {
            for (from, &name) in sums.chunks_exact(columns).zip(names) {
                row(b, name).iter_mut().zip(from).for_each(|(to, &more)| *to += more);
            }
        }
        for (pivot, &name) in unknowns.iter().enumerate() {
            for (column, to) in row(x, name).iter_mut().enumerate() {
                let unknown =
                    panel.inverses.times(pivoting, pivot, |at| own[at * columns + column]);
                *to = pivoting.mirror(unknown);
            }
        }
        Ok(())
    }

    /// The same for one column and so few pivots that they stay in registers, and nothing is gathered.
    ///
    /// # Safety
    /// As for [`apply`](Self::apply).
    #[inline(always)]
    pub unsafe fn apply_narrow<const WIDTH: usize>(&self, panel: &Panel<'_, T>) {
        let (&Self { pivoting, b, x, .. }, (side, unknowns)) = (self, self.side_of(panel));
        // SAFETY: the caller's promise, and each element is let go before the next is taken.
        let element = |of: Shared<'v, T>, name: u32| unsafe {
            &mut of.slice(name as usize..name as usize + 1)[0]
        };
        let (later, names) = (side.lens()[1], side.later.into_iter().flatten().enumerate());
        let lines: [_; WIDTH] =
            std::array::from_fn(|pivot| &side.rectangle[pivot * later..][..later]);
        let factor = |row: usize, pivot: usize| {
            side.triangle[triangle_before(WIDTH, pivot) + row - pivot - 1]
        };
        let from = if self.backwards { x } else { b };
        let mut own: [T; WIDTH] = std::array::from_fn(|pivot| *element(from, side.pivots[pivot]));

        if self.backwards {
            names.for_each(|(row, &name)| {
                let known = *element(x, name);
                (0..WIDTH).for_each(|pivot| own[pivot] -= lines[pivot][row] * known);
            });
            for pivot in (0..WIDTH).rev() {
                (pivot + 1..WIDTH).for_each(|row| own[pivot] -= factor(row, pivot) * own[row]);
                *element(x, unknowns[pivot]) = own[pivot];
            }
            return;
        }
        for pivot in 0..WIDTH {
            (pivot + 1..WIDTH).for_each(|row| own[row] -= factor(row, pivot) * own[pivot]);
        }
        names.for_each(|(row, &name)| {
            let product = |pivot: usize| lines[pivot][row] * own[pivot];
            *element(b, name) -= (1..WIDTH).fold(product(0), |sum, pivot| sum + product(pivot));
        });
        for (pivot, &name) in unknowns[..WIDTH].iter().enumerate() {
            *element(x, name) =
                pivoting.mirror(panel.inverses.times(pivoting, pivot, |at| own[at]));
        }
    }
}

/// Solves for the pivots' rows, and subtracts their part from the others.
#[inline(always)]
fn forward<T: Scalar>(
    threads: &mut Threads<'_, T>,
    side: Side<'_, T>,
    columns: usize,
    own: &mut [T],
    others: &mut [T],
) -> Result<()> {
    let [width, later] = side.lens();
    for pivot in 0..width {
        let factors =
            &side.triangle[triangle_before(width, pivot)..triangle_before(width, pivot + 1)];
        let (known, rest) = own[pivot * columns..].split_at_mut(columns);
        if columns == 1 {
            subtract_multiple(rest, factors, known[0]);
            subtract_multiple(others, &side.rectangle[pivot * later..][..later], known[0]);
        } else {
            rest.chunks_exact_mut(columns)
                .zip(factors)
                .for_each(|(row, &factor)| subtract_multiple(row, known, factor));
        }
    }
    if columns == 1 {
        return Ok(());
    }
    let rectangle = Grid { origin: side.rectangle.as_ptr().cast_mut(), down: 1, across: later };
    let (factors, from) =
        ([rectangle, Grid::row_major(own, columns)], Grid::row_major(others, columns));
    // SAFETY: the three arrays are apart, and have these shapes.
    unsafe {
        threads.subtract(Subtraction { shape: (later, columns), inner: width, factors, from })
    }
}

/// Solves for the pivots' rows, given the others.
#[inline(always)]
fn backward<T: Scalar>(
    threads: &mut Threads<'_, T>,
    side: Side<'_, T>,
    columns: usize,
    own: &mut [T],
    others: &mut [T],
) -> Result<()> {
    let [width, later] = side.lens();
    if columns == 1 {
        // As a closure, this would be compiled without the SIMD instructions.
        for (pivot, own) in own.iter_mut().enumerate() {
            *own -= dot(&side.rectangle[pivot * later..][..later], others);
        }
    } else {
        let rectangle = Grid { origin: side.rectangle.as_ptr().cast_mut(), down: later, across: 1 };
        let (factors, from) =
            ([rectangle, Grid::row_major(others, columns)], Grid::row_major(own, columns));
        // SAFETY: the three arrays are apart, and have these shapes.
        unsafe {
            threads.subtract(Subtraction {
                shape: (width, columns),
                inner: later,
                factors,
                from,
            })?
        };
    }
    for pivot in (0..width).rev() {
        let factors =
            &side.triangle[triangle_before(width, pivot)..triangle_before(width, pivot + 1)];
        let (unknown, known) = own[pivot * columns..].split_at_mut(columns);
        if columns == 1 {
            unknown[0] -= dot(factors, known);
        } else {
            known
                .chunks_exact(columns)
                .zip(factors)
                .for_each(|(row, &factor)| subtract_multiple(unknown, row, factor));
        }
    }
    Ok(())
}
