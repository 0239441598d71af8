//! The walk through the tree: the branches side by side, and then the trunk with all threads.
//!
//! A front takes its updates straight from the factors of earlier ones. So only the fronts in hand need room beside those.

use std::cmp::Reverse;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::super::contract::Elimination;
use super::super::progress::Progress;
use super::budget::Budget;
use super::crew::Crew;
use super::factors::Factors;
use super::gather::{Gatherer, Stores};
use super::panels::Paneller;
use super::put_off::PutOff;
use super::queues::{self, Address, Link, List, Queues};
use super::work_space::{Desk, Legacy, WorkSpace};
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Storage};
use crate::host::ranges::split;
use crate::host::shared::Shared;
use crate::host::team::Order;

struct Job<'a, T> {
    cpu: &'a Cpu,
    call: Elimination<'a, T>,
    budget: Budget,
    progress: Progress<'a>,
    front_of_row: &'a [u32],
}

/// The scratch of all threads, or of one.
struct Rooms<'a, T> {
    packing: &'a mut [T],
    fronts: &'a mut [T],
    /// Each planned row's place in the front.
    places: &'a mut [u32],
}

/// All that it takes to factorise a branch, or the trunk.
struct Bench<'a, T> {
    rooms: Rooms<'a, T>,
    desk: &'a mut Desk<T>,
    put_off: &'a mut PutOff<T>,
    stores: Stores<'a, T>,
    queues: Queues<'a>,
}

pub(super) fn eliminate<T: Scalar>(
    cpu: &Cpu,
    call: Elimination<'_, T>,
    factors: &mut Factors<T>,
) -> Result<()> {
    let (tree, budget) = (call.tree, Budget::new::<T>(cpu, call.tree));
    factors.reset(cpu.memory, tree)?;
    // It is one array, so that the vectors of a solve can take the same memory.
    let (mut scratch, mut space) =
        (cpu.scratch::<T>(budget.len())?, cpu.scratch.lease::<WorkSpace<T>>());
    let [packing, fronts, tables] = split(scratch.as_mut_slice(), budget.lens());
    let link_words = tree.parents.len() * size_of::<Link>() / size_of::<u32>();
    let [links, front_of_row, places] = split(
        bytemuck::cast_slice_mut(tables),
        [link_words, tree.rows(), budget.benches * tree.rows()],
    );
    let (links, mut rooms) = (bytemuck::cast_slice_mut(links), Rooms { packing, fronts, places });
    queues::prepare(tree, links, front_of_row);

    let progress = Progress::new(tree.cost().multiplications, call.watcher);
    let job = Job { cpu, call, budget, progress, front_of_row };
    job.run_branches(&mut space, &mut rooms, links, factors)?;

    let WorkSpace { trunk: (desk, put_off), legacies, .. } = &mut *space;
    put_off.clear();
    let stores = Stores { first_part: 0, stores: &mut factors.stores, arena: &mut factors.arena };
    let queues = Queues::new(tree, front_of_row, 0, links);
    let mut bench = Bench { rooms, desk, put_off, stores, queues };
    for ((number, part), legacy) in tree.parts.iter().enumerate().zip(legacies) {
        if part.is_branch {
            bench.queues.send_on(std::mem::replace(&mut legacy.waiting, Ok(List::EMPTY))?);
            bench.put_off.append(cpu.memory, &legacy.put_off)?;
        } else {
            job.run_part(number, &mut bench)?;
        }
    }
    Ok(())
}

impl<T: Scalar> Job<'_, T> {
    /// Failures stay in the legacies, so that the one that is told does not depend on the threads.
    fn run_branches(
        &self,
        WorkSpace { desks, legacies, order, .. }: &mut WorkSpace<T>,
        rooms: &mut Rooms<'_, T>,
        links: &mut [Link],
        Factors { arena, stores }: &mut Factors<T>,
    ) -> Result<()> {
        let (cpu, tree, budget) = (self.cpu, self.call.tree, &self.budget);
        desks.resize_with(desks.len().max(budget.benches), Desk::default);
        legacies.resize_with(legacies.len().max(tree.parts.len()), Legacy::default);
        order.clear();
        order.extend((0..tree.parts.len()).filter(|&number| tree.parts[number].is_branch));
        // The longest go first, so that the threads end together.
        order.sort_unstable_by_key(|&it| Reverse(tree.parts[it].cost.multiplications as u64));

        let desks = &mut desks[..budget.benches];
        let [packing, fronts, arena] = [&mut *rooms.packing, rooms.fronts, arena].map(Shared::new);
        let (places, links, stores) =
            (Shared::new(rooms.places), Shared::new(links), Shared::new(stores));
        let (all_desks, legacies) = (Shared::new(desks), Shared::new(legacies));
        let first_failure = AtomicUsize::new(usize::MAX);
        let team = cpu.team(usize::MAX).at_most(budget.benches).in_order(Order::Queued);
        team.run_as_members(order.len(), &|member, task| {
            let (part, own) = (order[task], |len: usize| member * len..(member + 1) * len);
            if part > first_failure.load(Relaxed) {
                return;
            }
            let (range, first) = (tree.parts[part].fronts.clone(), tree.parts[part].fronts.start);
            // SAFETY: no two tasks have the same part or, at one time, the same member.
            let (waiting, mut bench) = unsafe {
                let Legacy { waiting, put_off } = &mut legacies.slice(part..part + 1)[0];
                let stores = stores.slice(part..part + 1);
                let stores =
                    Stores { first_part: part, arena: arena.slice(stores[0].room.clone()), stores };
                let rooms = Rooms {
                    packing: packing.slice(own(budget.packing.len)),
                    fronts: fronts.slice(own(budget.branch_front)),
                    places: places.slice(own(tree.rows())),
                };
                let queues = Queues::new(tree, self.front_of_row, first, links.slice(range));
                (
                    waiting,
                    Bench { rooms, desk: &mut all_desks.slice(own(1))[0], put_off, stores, queues },
                )
            };
            bench.put_off.clear();
            *waiting = self.run_part(part, &mut bench).map(|()| bench.queues.beyond);
            if waiting.is_err() {
                first_failure.fetch_min(part, Relaxed);
            }
        });
        Desk::even_out(cpu.memory, desks)
    }

    fn run_part(&self, part: usize, bench: &mut Bench<'_, T>) -> Result<()> {
        let (Elimination { tree, a, threshold, .. }, memory) = (self.call, self.cpu.memory);
        let Bench { rooms: Rooms { packing, fronts, places }, desk, put_off, stores, queues } =
            bench;
        let crew = &mut Crew { cpu: self.cpu, packing: self.budget.packing, rooms: packing };
        let tally = &mut self.progress.tally();
        for number in tree.parts[part].fronts.clone() {
            let sizes = [put_off.count_for(tree, number), self.budget.panel];
            let front = &mut desk.lay_out(memory, (tree, number), sizes, fronts)?;
            tree.locate(number, places);
            let gatherer = Gatherer { tree, stores, queues, places };
            gatherer.subtract_updates(crew, tally, front)?;
            gatherer.add_entries(a, front);
            put_off.pop_into(tree, places, front);

            let (store, room) = stores.of_part(part);
            let address = Address {
                part: part as u32,
                panel: store.shapes.len() as u32,
                values: store.values.len(),
            };
            Paneller { front, crew, store, room, tally, threshold }.eliminate_all()?;
            if front.start < front.shape.candidates {
                put_off.push(memory, front)?;
            }
            queues.finish(number, (front.start > 0).then_some(address));
        }
        tally.report()
    }
}
