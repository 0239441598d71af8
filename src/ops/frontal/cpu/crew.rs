//! The threads that work on one front: all of them, or the calling one alone.

use std::ops::Range;

use super::hand::{Hand, Packing};
use super::tuning::{
    ELEMENTS_OF_A_TASK, ELEMENTS_PER_UNIT_OF_WORK, PRODUCTS_PER_UNIT_OF_WORK,
    ROWS_PER_COLUMN_OF_A_TASK, TASKS_PER_THREAD,
};
use super::update::{Area, Update};
use crate::base::Scalar;
use crate::device::Cpu;
use crate::host::ranges::even_part;
use crate::host::shared::Shared;
use crate::host::team::{Order, Team};

/// Tasks start at multiples of this, so that they seldom share a cache line or split a tile.
const CUT: usize = 24;

pub(super) struct Crew<'a, T> {
    pub cpu: &'a Cpu,
    pub packing: Packing,
    /// One after another, for each thread.
    pub rooms: &'a mut [T],
}

impl<'a, T: Scalar> Crew<'a, T> {
    #[inline(always)]
    pub fn is_alone(&self) -> bool {
        self.rooms.len() == self.packing.len
    }

    /// For moving so many elements.
    #[inline(always)]
    pub fn team(&self, elements: usize) -> Team<'a> {
        self.cpu.team(if self.is_alone() { 0 } else { elements / ELEMENTS_PER_UNIT_OF_WORK })
    }

    /// The calling thread.
    #[inline(always)]
    pub fn hand(&mut self) -> Hand<'_, T> {
        Hand { simd: self.cpu.simd, packing: self.packing, room: self.rooms }
    }

    /// Calls `task` on areas that make up the whole, on as many threads as the multiplications are worth.
    #[inline(always)]
    pub fn share(
        &mut self,
        multiplications: usize,
        whole: Area,
        task: impl Fn(&mut Hand<'_, T>, Area) + Sync,
    ) {
        if self.is_alone() {
            return task(&mut self.hand(), whole);
        }
        self.share_among_threads(multiplications, &whole, &task);
    }

    fn share_among_threads(
        &mut self,
        multiplications: usize,
        [rows, columns]: &Area,
        task: &(dyn Fn(&mut Hand<'_, T>, Area) + Sync),
    ) {
        let (simd, packing) = (self.cpu.simd, self.packing);
        let team = self.cpu.team(multiplications / PRODUCTS_PER_UNIT_OF_WORK);
        let team = team.at_most(self.rooms.len() / packing.len).in_order(Order::Queued);
        let [fewest, most] = TASKS_PER_THREAD.map(|count| count * team.size());
        let tasks =
            (rows.len() * columns.len() / ELEMENTS_OF_A_TASK).clamp(fewest, most).min(team.tasks());
        let breadth = ROWS_PER_COLUMN_OF_A_TASK * columns.len();
        let across = (tasks * breadth / rows.len().max(1)).isqrt().clamp(1, tasks);
        let (down, rooms) = (tasks.div_ceil(across), Shared::new(self.rooms));
        team.run_as_members(down * across, &|member, number| {
            // SAFETY: a member's tasks run one after another, and no two members share a number.
            let room = unsafe { rooms.slice(member * packing.len..(member + 1) * packing.len) };
            // The last rows go first, since a symmetric front has the least work in its first.
            let area =
                [cut(rows, down, down - 1 - number % down), cut(columns, across, number / down)];
            task(&mut Hand { simd, packing, room }, area);
        });
    }

    /// # Safety
    /// The update's invariant must hold.
    pub unsafe fn subtract(&mut self, update: &Update<'_, T>) {
        let [rows, columns] = &update.area;
        self.share(update.terms * rows.len() * columns.len(), update.area.clone(), |hand, area| {
            // SAFETY: the caller's promise, and the areas are disjoint.
            unsafe { hand.subtract(&Update { area, ..*update }) }
        });
    }
}

fn cut(range: &Range<usize>, parts: usize, part: usize) -> Range<usize> {
    let first = range.start / CUT;
    let own = even_part(range.end.div_ceil(CUT).saturating_sub(first), parts, part);
    let bound = |at: usize| ((first + at) * CUT).max(range.start).min(range.end);
    bound(own.start)..bound(own.end)
}
