//! The walk through the tree: waves of branches side by side, and the trunk with all threads.
//!
//! Pivots that are put off can make the trunk's stack reach into room that the [budget](super::budget) has planned for
//! something else. The stack keeps it, and the other overflows.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::super::contract::Elimination;
use super::super::progress::{Progress, Tally};
use super::budget::{Budget, factors_of, wave};
use super::crew::Crew;
use super::factors::{Factors, Store};
use super::front::Front;
use super::panels::Paneller;
use super::stack::Stack;
use super::work_space::{Bench, Sizes, WorkSpace};
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Storage};
use crate::host::shared::Shared;
use crate::host::team::Order;

struct Job<'a, T> {
    cpu: &'a Cpu,
    call: Elimination<'a, T>,
    budget: Budget,
    progress: Progress<'a>,
}

/// The part of a range that lies before `end`.
fn before(range: &Range<usize>, end: usize) -> Range<usize> {
    range.start.min(end)..range.end.min(end)
}

pub(super) fn eliminate<T: Scalar>(
    cpu: &Cpu,
    call: Elimination<'_, T>,
    factors: &mut Factors<T>,
) -> Result<()> {
    let (tree, memory) = (call.tree, cpu.memory);
    let progress = Progress::new(tree.cost().multiplications, call.watcher);
    let job = Job { cpu, budget: Budget::new(tree, cpu.threads()), progress, call };
    let mut space = cpu.scratch.lease::<WorkSpace<T>>();
    // The vectors of a solve will take the same memory.
    let mut floor = cpu.scratch::<T>(job.budget.floor())?;
    let floor = floor.as_mut_slice();
    job.make_ready(&mut space, factors)?;

    // The parts of the last wave, the room of the updates that it has yet to hand on, and the end of the factors.
    let (mut parts, mut handed_room, mut filled) = (0..0, 0..0, 0);
    for (number, part) in tree.parts.iter().enumerate() {
        if part.is_branch && number >= parts.end {
            parts = wave(tree, number, cpu.threads());
            handed_room = job.run_wave((&mut space, floor), parts.clone(), factors)?;
        }
        let taken = if parts.contains(&number) { filled.max(handed_room.end) } else { filled };
        if part.is_branch {
            factors.stores[number].failure.take().map_or(Ok(()), Err)?;
            let (WorkSpace { trunk, handed, .. }, (used, free)) =
                (&mut *space, factors.arena.split_at_mut(taken));
            let own = handed_room.start..handed_room.start + part.needs.handed;
            let its_room = &used[before(&own, handed_room.end)];
            trunk.append(memory, tree, free, (&handed[number - parts.start], its_room))?;
            handed_room.start = own.end;
        } else {
            job.run_trunk((&mut space, floor), number, factors, taken)?;
        }
        filled = filled.max(factors.stores[number].filled());
    }
    Ok(())
}

impl<T: Scalar> Job<'_, T> {
    fn make_ready(&self, space: &mut WorkSpace<T>, factors: &mut Factors<T>) -> Result<()> {
        let (tree, memory, mut start) = (self.call.tree, self.cpu.memory, 0);
        memory.ensure_len(&mut factors.arena, self.budget.arena)?;
        factors.stores.resize_with(tree.parts.len(), Store::default);
        for (store, part) in factors.stores.iter_mut().zip(&tree.parts) {
            let pivots = (tree.starts[part.fronts.end] - tree.starts[part.fronts.start]) as usize;
            store.shapes.reset(memory, part.fronts.len())?;
            store.names.reset(memory, tree.pivoting.sides() * pivots)?;
            store.inverses.reset(memory, pivots)?;
            store.values.truncate(0);
            store.room = start..start + factors_of(tree, part);
            (start, store.tallest, store.failure) = (store.room.end, 0, None);
        }
        let benches = self.budget.benches.max(1);
        space.benches.extend((space.benches.len()..benches).map(Bench::new));
        space.trunk.clear();
        space.benches[..benches].iter_mut().try_for_each(|it| it.desk.fit_tree(memory, tree))
    }

    /// The arena is `taken` up to there.
    fn run_trunk(
        &self,
        (space, floor): (&mut WorkSpace<T>, &mut [T]),
        part: usize,
        factors: &mut Factors<T>,
        taken: usize,
    ) -> Result<()> {
        let (tree, WorkSpace { benches, trunk, .. }) = (self.call.tree, space);
        let (arena, store) = (&mut factors.arena[..], &mut factors.stores[part]);
        let (mut crew, mut tally) = (Crew { cpu: self.cpu, room: None }, self.progress.tally());
        for number in tree.parts[part].fronts.clone() {
            let (mut front, places) =
                benches[0].desk.gather(&crew, (tree, number), (trunk, arena), floor)?;
            let room = before(&store.room, arena.len() - trunk.in_room());
            self.finish(&mut front, places, (&mut crew, &mut tally), (store, &mut arena[room]))?;
            if !tree.borders[number].is_empty() {
                trunk.push(&crew, &mut arena[taken.max(store.filled())..], &front)?;
            }
        }
        tally.report()
    }

    /// Factorises the branches among some parts, and returns the room of the updates that they hand on. Failures
    /// stay in the stores, so that the one that is told does not depend on the threads.
    fn run_wave(
        &self,
        (space, floor): (&mut WorkSpace<T>, &mut [T]),
        parts: Range<usize>,
        Factors { arena, stores }: &mut Factors<T>,
    ) -> Result<Range<usize>> {
        let (cpu, tree, WorkSpace { benches, trunk, handed, wave }) =
            (self.cpu, self.call.tree, space);
        let (free, first_handed) = (arena.len() - trunk.in_room(), stores[parts.end - 1].room.end);
        let mut end = first_handed;
        wave.clear();
        for number in parts.clone().filter(|&number| tree.parts[number].is_branch) {
            wave.push([number, end]);
            end += tree.parts[number].needs.handed;
        }
        // The longest go first, so that the threads end together.
        wave.sort_unstable_by_key(|&[number, _]| {
            std::cmp::Reverse(tree.parts[number].cost.multiplications as u64)
        });
        handed.resize_with(handed.len().max(parts.len()), Stack::default);
        let team = cpu
            .team(usize::MAX)
            .at_most(wave.len().min(self.budget.benches))
            .in_order(Order::Queued);
        let benches = &mut benches[..team.size()];

        let (arena, floor) = (Shared::new(arena), Shared::new(floor));
        let (stores, handed, first_failure) =
            (Shared::new(stores), Shared::new(handed), AtomicUsize::new(usize::MAX));
        team.run_with(benches, wave.len(), |bench, task| {
            let ([number, handed_at], own) = (wave[task], bench.number * self.budget.bench());
            let (slot, handed_room) =
                (number - parts.start, handed_at..handed_at + tree.parts[number].needs.handed);
            // SAFETY: no two tasks have the same part or, at one time, the same bench. Their rooms are planned apart.
            let (store, handed, rooms) = unsafe {
                let store = &mut stores.slice(number..number + 1)[0];
                let [factors, handed_room] =
                    [&store.room, &handed_room].map(|it| arena.slice(before(it, free)));
                let rooms = [factors, handed_room, floor.slice(own..own + self.budget.bench())];
                (store, &mut handed.slice(slot..slot + 1)[0], rooms)
            };
            if number < first_failure.load(Relaxed)
                && let Err(error) = self.run_branch(number, bench, (store, handed), rooms)
            {
                store.failure = Some(error);
                first_failure.fetch_min(number, Relaxed);
            }
        });

        // Any thread may get any branch the next time, and should then not have to allocate.
        let sizes = benches.iter().map(|it| it.desk.of_branches).fold(Sizes::default(), Sizes::max);
        let widest = benches.iter().map(|it| it.room.len()).max().unwrap_or(0);
        let highest = Stack::most_room(benches.iter().map(|it| &it.stack));
        for Bench { desk, stack, room, .. } in benches {
            desk.fit(cpu.memory, sizes)?;
            stack.make_room(cpu.memory, highest)?;
            cpu.memory.ensure_len(room, widest)?;
        }
        Ok(before(&(first_handed..end), free))
    }

    /// Updates for fronts beyond the branch are `handed` on.
    fn run_branch(
        &self,
        part: usize,
        Bench { desk, stack, room, .. }: &mut Bench<T>,
        (store, handed): (&mut Store<T>, &mut Stack<T>),
        [factors, handed_room, floor]: [&mut [T]; 3],
    ) -> Result<()> {
        let (tree, (front_room, stacked)) =
            (self.call.tree, floor.split_at_mut(self.budget.branch_front));
        let (mut crew, mut tally) =
            (Crew { cpu: self.cpu, room: Some(room) }, self.progress.tally());
        let fronts = &tree.parts[part].fronts;
        stack.clear();
        handed.clear();
        for number in fronts.clone() {
            let (mut front, places) =
                desk.gather(&crew, (tree, number), (stack, stacked), front_room)?;
            self.finish(&mut front, places, (&mut crew, &mut tally), (store, factors))?;
            if fronts.contains(&(tree.parents[number] as usize)) {
                stack.push(&crew, stacked, &front)?;
            } else if !tree.borders[number].is_empty() {
                handed.push(&crew, handed_room, &front)?;
            }
        }
        tally.report()
    }

    /// Adds the matrix's entries to a front, and eliminates its candidates.
    fn finish(
        &self,
        front: &mut Front<'_, T>,
        places: &[u32],
        (crew, tally): (&mut Crew<'_, T>, &mut Tally<'_>),
        (store, room): (&mut Store<T>, &mut [T]),
    ) -> Result<()> {
        let (Elimination { tree, a, threshold, .. }, stride) = (self.call, front.shape.stride);
        tree.pivots(front.number)
            .for_each(|pivot| a.prefetch(tree.sequence.rows[pivot as usize..].iter()));
        let planned = &mut front.elements[front.put_off * (stride + 1)..];
        tree.visit_entries(a.pattern, front.number, |own, at, entry| {
            let [row, column] = entry.map(|it| places[it as usize] as usize);
            planned[column * stride + row] += tree.pivoting.mirror(a.entry(own, at).1);
        });
        Paneller { front, crew, store, room, tally, threshold }.eliminate_all()
    }
}
