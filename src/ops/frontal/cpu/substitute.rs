//! Solving with the factors: forwards with L and D, and backwards with U.

use std::sync::OnceLock;

use super::super::contract::{Pivoting, Substitution};
use super::factors::{Factors, Panel, Panels, Side, triangle_before};
use super::lines::{dot, subtract_multiple};
use crate::base::{Error, Result, Scalar};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::shared::Shared;
use crate::host::team::Order;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::dense::cpu::gemm::Subtraction;

pub(super) fn substitute<T: Scalar>(
    cpu: &Cpu,
    call: Substitution<'_, T>,
    factors: &Factors<T>,
) -> Result<()> {
    let Substitution { tree, transposed, columns, vectors: [b, x] } = call;
    let branches = tree.parts.iter().filter(|part| part.is_branch);
    let team =
        cpu.team(branches.map(|part| part.cost.entries * columns).sum()).in_order(Order::Queued);
    let len = factors.stores.iter().map(|store| store.tallest).max().unwrap_or(0) * columns;
    let mut rooms =
        cpu.states(team, |[gathered, _]: &mut [Vec<T>; 2]| cpu.memory.ensure_len(gathered, len))?;
    let mut run = |b: &mut [T], x: &mut [T], backwards: bool, is_branch: bool| {
        let (b, x, pivoting) = (Shared::new(b), Shared::new(x), tree.pivoting);
        let (system, failure) =
            (System { pivoting, transposed, backwards, columns, b, x }, OnceLock::new());
        let pass = |number: usize, [gathered, room]: &mut [Vec<T>; 2]| {
            if tree.parts[number].is_branch == is_branch {
                let panels = factors.panels(tree, number, backwards);
                let threads = Threads { cpu, room: is_branch.then_some(room) };
                let pass = Pass { system: &system, panels, threads, gathered, failure: &failure };
                // SAFETY: a branch names only its own rows and ghosts, and the trunk's parts take turns.
                unsafe { cpu.simd.run_up_to_avx2(pass) };
            }
        };
        let count = tree.parts.len();
        match (is_branch, backwards) {
            (true, _) => team.run_with(&mut rooms, count, |rooms, number| pass(number, rooms)),
            (false, false) => (0..count).for_each(|number| pass(number, &mut rooms[0])),
            (false, true) => (0..count).rev().for_each(|number| pass(number, &mut rooms[0])),
        }
        failure.into_inner().map_or(Ok(()), Err)
    };

    let first_ghost = tree.rows() * columns;
    let haunted = || {
        tree.ghosts
            .iter()
            .flat_map(|&row| row as usize * columns..(row as usize + 1) * columns)
            .zip(first_ghost..)
    };
    b[first_ghost..].fill(T::zero());
    run(b, x, false, true)?;
    haunted().for_each(|(own, ghost)| b[own] += b[ghost]);
    run(b, x, false, false)?;
    run(b, x, true, false)?;
    haunted().for_each(|(own, ghost)| x[ghost] = x[own]);
    run(b, x, true, true)?;
    if T::IS_COMPLEX {
        x.iter_mut().for_each(|it| *it = tree.pivoting.mirror(*it));
    }
    Ok(())
}

/// While a Hermitian system is solved, X is kept conjugated, so that U is the plain transpose of L.
struct System<'a, T> {
    pivoting: Pivoting,
    transposed: bool,
    backwards: bool,
    columns: usize,
    b: Shared<'a, T>,
    x: Shared<'a, T>,
}

impl<T: Scalar> System<'_, T> {
    /// The side of a panel that this pass multiplies by, and the one whose pivots name the unknowns.
    #[inline(always)]
    fn sides<'p>(&self, panel: &Panel<'p, T>) -> [Side<'p, T>; 2] {
        let [lower, upper] =
            if self.transposed { [panel.sides[1], panel.sides[0]] } else { panel.sides };
        [if self.backwards { upper } else { lower }, upper]
    }

    /// For one column and a panel of so few pivots that they stay in registers, so that nothing is gathered.
    ///
    /// No other thread may use the rows that the panel names.
    #[inline(always)]
    unsafe fn apply_narrow<const WIDTH: usize>(&self, panel: &Panel<'_, T>) {
        let ([side, upper], from) =
            (self.sides(panel), if self.backwards { self.x } else { self.b });
        // SAFETY: the caller's promise, and each element is let go before the next is taken.
        let element = |of: Shared<'_, T>, name: u32| unsafe {
            &raw mut of.slice(name as usize..name as usize + 1)[0]
        };
        let (later, names) = (side.lens()[1], side.later.into_iter().flatten());
        let lines: [_; WIDTH] =
            std::array::from_fn(|pivot| &side.rectangle[pivot * later..][..later]);
        let factor = |row: usize, pivot: usize| {
            side.triangle[triangle_before(WIDTH, pivot) + row - pivot - 1]
        };
        // SAFETY: as above.
        unsafe {
            let mut own: [T; WIDTH] =
                std::array::from_fn(|pivot| *element(from, side.pivots[pivot]));
            if self.backwards {
                names.enumerate().for_each(|(row, &name)| {
                    let known = *element(from, name);
                    (0..WIDTH).for_each(|pivot| own[pivot] -= lines[pivot][row] * known);
                });
                for pivot in (0..WIDTH).rev() {
                    (pivot + 1..WIDTH).for_each(|row| own[pivot] -= factor(row, pivot) * own[row]);
                    *element(self.x, side.pivots[pivot]) = own[pivot];
                }
                return;
            }
            for pivot in 0..WIDTH {
                (pivot + 1..WIDTH).for_each(|row| own[row] -= factor(row, pivot) * own[pivot]);
            }
            names.enumerate().for_each(|(row, &name)| {
                let sum = (1..WIDTH).fold(lines[0][row] * own[0], |sum, pivot| {
                    sum + lines[pivot][row] * own[pivot]
                });
                *element(from, name) -= sum;
            });
            for pivot in 0..WIDTH {
                let unknown = panel.inverses.times(self.pivoting, pivot, |at| own[at]);
                *element(self.x, upper.pivots[pivot]) = self.pivoting.mirror(unknown);
            }
        }
    }
}

/// All threads, or the calling one alone if it has `room` to pack the factors of its products.
struct Threads<'a, T> {
    cpu: &'a Cpu,
    room: Option<&'a mut Vec<T>>,
}

impl<T: Scalar> Threads<'_, T> {
    /// The subtraction's invariant must hold.
    unsafe fn subtract(&mut self, subtraction: Subtraction<T>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { subtraction.run(self.cpu, self.room.as_deref_mut()) }
    }
}

/// Invariant: no other thread uses the rows of B and X that the panels name.
struct Pass<'a, 'v, T> {
    system: &'a System<'v, T>,
    panels: Panels<'a, T>,
    threads: Threads<'a, T>,
    gathered: &'a mut [T],
    failure: &'a OnceLock<Error>,
}

impl<T: Scalar> Kernel for Pass<'_, '_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(mut self, _: S) {
        let columns = self.system.columns;
        while let Some(panel) = self.panels.next() {
            // SAFETY: the invariant. The constant makes a version for one column.
            let outcome = unsafe {
                match (columns, panel.inverses.diagonal.len()) {
                    (1, 1) => Ok(self.system.apply_narrow::<1>(&panel)),
                    (1, 2) => Ok(self.system.apply_narrow::<2>(&panel)),
                    (1, 3) => Ok(self.system.apply_narrow::<3>(&panel)),
                    (1, 4) => Ok(self.system.apply_narrow::<4>(&panel)),
                    (1, _) => self.apply(panel, 1),
                    _ => self.apply(panel, columns),
                }
            };
            if let Err(error) = outcome {
                return drop(self.failure.set(error));
            }
        }
    }
}

impl<'v, T: Scalar> Pass<'_, 'v, T> {
    #[inline(always)]
    unsafe fn apply(&mut self, panel: Panel<'_, T>, columns: usize) -> Result<()> {
        let System { pivoting, transposed, backwards, b, x, .. } = *self.system;
        let (lower, upper) =
            (panel.sides[usize::from(transposed)], panel.sides[usize::from(!transposed)]);
        let [width, later] = lower.lens();
        let (own, others) =
            self.gathered[..(width + later) * columns].split_at_mut(width * columns);
        // SAFETY: the invariant, and each row is let go before the next is taken.
        let row = |of: Shared<'v, T>, name: u32| unsafe {
            of.slice(name as usize * columns..(name as usize + 1) * columns)
        };
        let gather = |to: &mut [T], from, names: &[u32]| {
            to.chunks_exact_mut(columns)
                .zip(names)
                .for_each(|(to, &name)| to.copy_from_slice(row(from, name)));
        };

        if backwards {
            gather(own, x, upper.pivots);
            gather(others, x, upper.later[0]);
            gather(&mut others[upper.later[0].len() * columns..], x, upper.later[1]);
            backward(&mut self.threads, upper, columns, own, others)?;
            for (from, &name) in own.chunks_exact(columns).zip(upper.pivots) {
                row(x, name).copy_from_slice(from);
            }
            return Ok(());
        }
        gather(own, b, lower.pivots);
        others.fill(T::zero());
        forward(&mut self.threads, lower, columns, own, others)?;
        let sums: [_; 2] = others.split_at(lower.later[0].len() * columns).into();
        for (sums, names) in sums.into_iter().zip(lower.later) {
            for (from, &name) in sums.chunks_exact(columns).zip(names) {
                row(b, name).iter_mut().zip(from).for_each(|(to, &more)| *to += more);
            }
        }
        for (pivot, &name) in upper.pivots.iter().enumerate() {
            for (column, to) in row(x, name).iter_mut().enumerate() {
                let unknown =
                    panel.inverses.times(pivoting, pivot, |at| own[at * columns + column]);
                *to = pivoting.mirror(unknown);
            }
        }
        Ok(())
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
