//! The walk through the tree: waves of branches side by side, and the trunk with all threads.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::super::contract::Elimination;
use super::super::progress::Progress;
use super::super::tree::Part;
use super::crew::Crew;
use super::factors::{Factors, Store};
use super::panels::Paneller;
use super::stack::Stack;
use super::work_space::{Bench, Desk, WorkSpace};
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::host::shared::Shared;
use crate::host::team::Order;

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
    if space.benches.is_empty() {
        space.benches.push(Bench::default());
    }
    space.benches[0].desk.fit(memory, tree.trunk_needs.front.max(tree.branch_needs.front))?;
    space.trunk.reset(memory, tree.trunk_needs.stack)?;

    let job = Job { cpu, progress: Progress::new(tree, call.watcher), call };
    let (mut taken, mut ready) = (0, 0);
    for (number, part) in tree.parts.iter().enumerate() {
        if part.is_branch && taken == ready {
            (taken, ready) = (0, job.run_wave(&mut space, number, stores)?);
        }
        let WorkSpace { benches, trunk, handed, .. } = &mut *space;
        if part.is_branch {
            stores[number].failure.take().map_or(Ok(()), Err)?;
            trunk.append(memory, &handed[taken])?;
            taken += 1;
        } else {
            let (crew, desk) = (Crew { cpu, room: None }, &mut benches[0].desk);
            job.run_part(part, crew, desk, (trunk, None), &mut stores[number])?;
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
        let (cpu, tree, WorkSpace { benches, handed, wave, .. }) =
            (self.cpu, self.call.tree, space);
        let branches = tree.wave(first, cpu.threads());
        let team = cpu.team(usize::MAX).at_most(branches.clone().count()).in_order(Order::Queued);
        wave.clear();
        wave.extend(branches.zip(0..).map(<[usize; 2]>::from));
        handed.resize_with(handed.len().max(wave.len()), Stack::default);
        for &[number, slot] in &*wave {
            handed[slot].reset(cpu.memory, tree.parts[number].handed)?;
        }
        // The longest go first, so that the threads end together.
        wave.sort_unstable_by_key(|&[number, _]| {
            std::cmp::Reverse(tree.parts[number].cost.multiplications as u64)
        });
        benches.resize_with(benches.len().max(team.size()), Bench::default);
        let benches = &mut benches[..team.size()];
        for Bench { desk, stack, .. } in &mut *benches {
            desk.fit(cpu.memory, tree.branch_needs.front)?;
            stack.reset(cpu.memory, tree.branch_needs.stack)?;
        }

        let (stores, handed, first_failure) =
            (Shared::new(stores), Shared::new(handed), AtomicUsize::new(usize::MAX));
        team.run_with(benches, wave.len(), |Bench { desk, stack, room }, task| {
            let [number, slot] = wave[task];
            // SAFETY: no two tasks have the same part, or the same slot.
            let (store, handed) = unsafe {
                (&mut stores.slice(number..number + 1)[0], &mut handed.slice(slot..slot + 1)[0])
            };
            let (part, crew) = (&tree.parts[number], Crew { cpu, room: Some(room) });
            if number < first_failure.load(Relaxed)
                && let Err(error) = self.run_part(part, crew, desk, (stack, Some(handed)), store)
            {
                store.failure = Some(error);
                first_failure.fetch_min(number, Relaxed);
            }
        });

        // Any thread may get any branch the next time, and should then not have to allocate.
        let tallest = benches.iter().map(|it| it.desk.tallest_in_a_branch).max().unwrap_or(0);
        let widest = benches.iter().map(|it| it.room.len()).max().unwrap_or(0);
        let highest = Stack::most_room(benches.iter().map(|it| &it.stack));
        for Bench { desk, stack, room } in benches {
            desk.fit(cpu.memory, tallest)?;
            stack.make_room(cpu.memory, highest)?;
            cpu.memory.ensure_len(room, widest)?;
        }
        Ok(wave.len())
    }

    /// Updates for fronts beyond the part are `handed` on, if it is a branch.
    fn run_part(
        &self,
        part: &Part,
        mut crew: Crew<'_, T>,
        desk: &mut Desk<T>,
        (stack, mut handed): (&mut Stack<T>, Option<&mut Stack<T>>),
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
            if part.is_branch {
                desk.tallest_in_a_branch = desk.tallest_in_a_branch.max(candidates + border.len());
            }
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
                let leaves = tree.parents[number] as usize >= part.fronts.end;
                handed
                    .as_deref_mut()
                    .filter(|_| leaves)
                    .unwrap_or(stack)
                    .push(&crew, number, &front)?;
            }
        }
        tally.report()
    }
}
