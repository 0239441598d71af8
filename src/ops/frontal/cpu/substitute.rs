//! Solving with the factors: forwards with L and D, and backwards with U.

use std::sync::OnceLock;

use super::super::contract::Substitution;
use super::factors::{Factors, Panels};
use super::sweep::{Sweep, Threads};
use crate::base::{Error, Result, Scalar};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::shared::Shared;
use crate::host::team::Order;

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
        let (sweep, failure) =
            (Sweep { pivoting, transposed, backwards, columns, b, x }, OnceLock::new());
        let pass = |number: usize, [gathered, room]: &mut [Vec<T>; 2]| {
            if tree.parts[number].is_branch == is_branch {
                let panels = factors.panels(tree, number, backwards);
                let threads = Threads { cpu, room: is_branch.then_some(room) };
                let pass = Pass { sweep: &sweep, panels, threads, gathered, failure: &failure };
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

/// Invariant: no other thread uses the rows of B and X that the panels name.
struct Pass<'a, 'v, T> {
    sweep: &'a Sweep<'v, T>,
    panels: Panels<'a, T>,
    threads: Threads<'a, T>,
    gathered: &'a mut [T],
    failure: &'a OnceLock<Error>,
}

impl<T: Scalar> Kernel for Pass<'_, '_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { sweep, panels, mut threads, gathered, failure } = self;
        for panel in panels {
            let mut outcome = Ok(());
            // SAFETY: the invariant. The constant makes a version for one column.
            unsafe {
                match (sweep.columns, panel.inverses.diagonal.len()) {
                    (1, 1) => sweep.apply_narrow::<1>(&panel),
                    (1, 2) => sweep.apply_narrow::<2>(&panel),
                    (1, 3) => sweep.apply_narrow::<3>(&panel),
                    (1, 4) => sweep.apply_narrow::<4>(&panel),
                    (1, _) => outcome = sweep.apply(&panel, 1, gathered, &mut threads),
                    (columns, _) => outcome = sweep.apply(&panel, columns, gathered, &mut threads),
                }
            }
            if let Err(error) = outcome {
                return drop(failure.set(error));
            }
        }
    }
}
