//! The walk through the tree: waves of branches side by side, and the trunk with all threads.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::super::contract::{Elimination, Inverse, Pivoting};
use super::super::progress::Progress;
use super::super::tree::{BRANCHES_PER_THREAD, Part};
use super::crew::Crew;
use super::factors::{Factors, Store};
use super::front::{Front, stride_for};
use super::panels::Paneller;
use super::stack::Stack;
use super::tuning::PANEL;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::shared::Shared;
use crate::host::team::Order;

/// What the handle keeps from one factorisation to the next.
struct WorkSpace<T> {
    trunk: (Desk<T>, Stack<T>),
    /// For each thread, with the room for its products.
    desks: Vec<(Desk<T>, Vec<T>)>,
    /// For each branch of a wave.
    stacks: Vec<Stack<T>>,
    /// The numbers of a wave's parts, each with that of its stack.
    wave: Vec<[usize; 2]>,
}

/// Room for one front.
struct Desk<T> {
    elements: Vec<T>,
    names: Vec<u32>,
    mirrored: Vec<T>,
    inverses: Vec<Inverse<T>>,
    /// The most rows that it holds.
    rows: usize,
}

struct Job<'a, T> {
    cpu: &'a Cpu,
    call: Elimination<'a, T>,
    progress: Progress<'a>,
}

pub(super) fn eliminate<T: Scalar>(
    cpu: &Cpu,
    call: Elimination<'_, T>,
    factors: &mut Factors<T>,
) -> Result<()> {
    let (tree, memory, stores) = (call.tree, cpu.memory, &mut factors.0);
    stores.resize_with(tree.parts.len(), Store::default);
    for (store, part) in stores.iter_mut().zip(&tree.parts) {
        let (fronts, sides) = (&part.fronts, tree.pivoting.sides());
        let pivots = (tree.starts[fronts.end] - tree.starts[fronts.start]) as usize;
        let borders = tree.borders.offsets[fronts.end] - tree.borders.offsets[fronts.start];
        store.shapes.reset(memory, fronts.len())?;
        store.names.reset(memory, sides * (pivots + borders))?;
        store.values.reset(memory, sides * part.cost.entries)?;
        store.inverses.reset(memory, pivots)?;
        (store.tallest, store.failure) = (0, None);
    }
    let mut space = cpu.scratch.lease::<WorkSpace<T>>();
    space.trunk.0.fit(memory, tree.trunk_needs.front)?;
    space.trunk.1.reset(memory, tree.trunk_needs.stack)?;

    let job = Job { cpu, progress: Progress::new(tree, call.watcher), call };
    let (mut taken, mut ready) = (0, 0);
    for (number, part) in tree.parts.iter().enumerate() {
        if part.is_branch && taken == ready {
            (taken, ready) = (0, job.run_wave(&mut space, number, stores)?);
        }
        let WorkSpace { trunk: (desk, stack), stacks, .. } = &mut *space;
        if part.is_branch {
            stores[number].failure.take().map_or(Ok(()), Err)?;
            stack.append(memory, &stacks[taken])?;
            taken += 1;
        } else {
            job.run_part(part, Crew { cpu, room: None }, desk, stack, &mut stores[number])?;
        }
    }
    Ok(())
}

impl<T: Scalar> Job<'_, T> {
    /// Factorises the next few branches, from the part `first` on, and returns their number. Failures
    /// stay in the stores, so that the one that is told does not depend on the threads.
    fn run_wave(
        &self,
        space: &mut WorkSpace<T>,
        first: usize,
        stores: &mut [Store<T>],
    ) -> Result<usize> {
        let (cpu, tree, WorkSpace { desks, stacks, wave, .. }) = (self.cpu, self.call.tree, space);
        let branches = (first..tree.parts.len()).filter(|&number| tree.parts[number].is_branch);
        let team = cpu.team(usize::MAX).at_most(branches.clone().count()).in_order(Order::Queued);
        wave.clear();
        wave.extend(branches.zip(0..team.size() * BRANCHES_PER_THREAD).map(<[usize; 2]>::from));
        // The longest go first, so that the threads end together.
        wave.sort_unstable_by_key(|&[number, _]| {
            std::cmp::Reverse(tree.parts[number].cost.multiplications as u64)
        });
        stacks.resize_with(stacks.len().max(wave.len()), Stack::default);
        desks.resize_with(desks.len().max(team.size()), Default::default);
        let (stacks, desks) = (&mut stacks[..wave.len()], &mut desks[..team.size()]);
        stacks.iter_mut().try_for_each(|stack| stack.reset(cpu.memory, tree.branch_needs.stack))?;
        desks.iter_mut().try_for_each(|(desk, _)| desk.fit(cpu.memory, tree.branch_needs.front))?;

        let (stores, stacks, first_failure) =
            (Shared::new(stores), Shared::new(stacks), AtomicUsize::new(usize::MAX));
        team.run_with(desks, wave.len(), |(desk, room), task| {
            let [number, slot] = wave[task];
            // SAFETY: no two tasks have the same part, or the same stack.
            let (store, stack) = unsafe {
                (&mut stores.slice(number..number + 1)[0], &mut stacks.slice(slot..slot + 1)[0])
            };
            let crew = Crew { cpu, room: Some(room) };
            if number < first_failure.load(Relaxed)
                && let Err(error) = self.run_part(&tree.parts[number], crew, desk, stack, store)
            {
                store.failure = Some(error);
                first_failure.fetch_min(number, Relaxed);
            }
        });

        // Any thread may get any branch the next time, and should then not have to allocate.
        let most = desks
            .iter()
            .fold((0, 0), |most, (desk, room)| (desk.rows.max(most.0), room.len().max(most.1)));
        for (desk, room) in desks {
            desk.fit(cpu.memory, most.0)?;
            cpu.memory.ensure_len(room, most.1)?;
        }
        Ok(wave.len())
    }

    fn run_part(
        &self,
        part: &Part,
        mut crew: Crew<'_, T>,
        desk: &mut Desk<T>,
        stack: &mut Stack<T>,
        store: &mut Store<T>,
    ) -> Result<()> {
        let (&Elimination { tree, values, threshold, .. }, mut tally) =
            (&self.call, self.progress.tally());
        for number in part.fronts.clone() {
            let (pivots, border) = (tree.pivots(number), &tree.borders[number]);
            let children = tree.child_counts[number] as usize;
            let put_off = stack.put_off(children);
            let candidates = put_off + pivots.len();
            desk.fit(self.cpu.memory, candidates + border.len())?;
            let mut front =
                desk.front(tree.pivoting, [put_off, candidates, candidates + border.len()]);
            for names in &mut front.names {
                names[put_off..]
                    .iter_mut()
                    .zip(pivots.clone())
                    .for_each(|(name, pivot)| *name = pivot);
                names[candidates..].copy_from_slice(border);
            }
            stack.pop_into(&crew, tree, children, &mut front);
            let planned = &mut front.elements[put_off * (front.stride + 1)..];
            for (&[row, column], &value) in
                tree.entries[number].iter().zip(&values[tree.entries.range(number)])
            {
                planned[column as usize * front.stride + row as usize] += value;
            }
            Paneller { front: &mut front, crew: &mut crew, store, tally: &mut tally, threshold }
                .eliminate_all()?;
            if !border.is_empty() {
                stack.push(&crew, number, &front)?;
            }
        }
        tally.report()
    }
}

impl<T: Scalar> Desk<T> {
    fn fit(&mut self, memory: Memory, rows: usize) -> Result<()> {
        if rows <= self.rows {
            return Ok(());
        }
        // The last try at a front may end its panel with a block of two beyond the usual width.
        let (stride, panel) = (stride_for(rows), rows.min(PANEL + 2));
        self.rows = 0;
        memory.ensure_len(&mut self.elements, stride * rows)?;
        memory.ensure_len(&mut self.mirrored, stride * panel)?;
        memory.ensure_len(&mut self.names, 2 * rows)?;
        memory.ensure_len(&mut self.inverses, panel)?;
        self.rows = rows;
        Ok(())
    }

    fn front(
        &mut self,
        pivoting: Pivoting,
        [put_off, candidates, size]: [usize; 3],
    ) -> Front<'_, T> {
        let stride = stride_for(size);
        Front {
            pivoting,
            elements: &mut self.elements[..stride * size],
            stride,
            size,
            candidates,
            put_off,
            names: self.names[..2 * size].split_at_mut(size).into(),
            start: 0,
            mirrored: &mut self.mirrored[..stride * size.min(PANEL + 2)],
            inverses: &mut self.inverses,
        }
    }
}

impl<T> Default for Desk<T> {
    fn default() -> Self {
        Self {
            elements: Vec::new(),
            names: Vec::new(),
            mirrored: Vec::new(),
            inverses: Vec::new(),
            rows: 0,
        }
    }
}

impl<T> Default for WorkSpace<T> {
    fn default() -> Self {
        Self { trunk: Default::default(), desks: Vec::new(), stacks: Vec::new(), wave: Vec::new() }
    }
}
