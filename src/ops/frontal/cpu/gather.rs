//! Forming a front: the updates of all earlier fronts that touch its pivots, and the matrix's own entries.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::super::progress::Tally;
use super::super::source::Source;
use super::super::tree::Tree;
use super::crew::Crew;
use super::factors::{Layout, Store};
use super::front::Front;
use super::hand::Hand;
use super::queues::{Due, Queues};
use super::shape::Shape;
use super::tuning::{ELEMENTS_PER_UNIT_OF_WORK, PRODUCTS_PER_UNIT_OF_WORK};
use super::update::{Area, Places, Update};
use crate::base::{Result, Scalar};
use crate::host::ranges::partition_point;
use crate::ops::common::cpu::grid::Grid;

/// Multiplications that take as long as moving one element does.
const WORK_OF_AN_ELEMENT: usize = PRODUCTS_PER_UNIT_OF_WORK / ELEMENTS_PER_UNIT_OF_WORK;

/// The stores of consecutive parts, with their room in the arena.
pub(super) struct Stores<'a, T> {
    pub first_part: usize,
    pub stores: &'a mut [Store<T>],
    pub arena: &'a mut [T],
}

impl<T: Scalar> Stores<'_, T> {
    #[inline(always)]
    fn room_of(&self, store: &Store<T>) -> Range<usize> {
        let skipped = self.stores[0].room.start;
        store.room.start - skipped..store.room.end - skipped
    }

    #[inline(always)]
    pub fn of_part(&mut self, part: usize) -> (&mut Store<T>, &mut [T]) {
        let room = self.room_of(&self.stores[part - self.first_part]);
        (&mut self.stores[part - self.first_part], &mut self.arena[room])
    }

    #[inline(always)]
    fn panels_of(&self, tree: &Tree, due: &Due) -> impl Iterator<Item = (Layout, &[T])> {
        let store = &self.stores[due.address.part as usize - self.first_part];
        let (room, mut earlier, front) =
            (&self.arena[self.room_of(store)], due.address.values, due.front);
        let shapes = store.shapes[due.address.panel as usize..].iter();
        shapes.take_while(move |shape| shape[0] as usize == front).map(move |&shape| {
            let layout = Layout::of_shape(tree, shape);
            earlier += layout.len();
            (layout, store.values.get(room, earlier - layout.len(), layout.len()))
        })
    }
}

pub(super) struct Gatherer<'a, 's, T> {
    pub tree: &'a Tree,
    pub stores: &'a Stores<'s, T>,
    pub queues: &'a Queues<'s>,
    /// Those of the front's planned rows, which come after the candidates that were put off.
    pub places: &'a [u32],
}

/// A front as the tasks that form it see it.
#[derive(Clone, Copy)]
struct Target<T> {
    shape: Shape,
    put_off: usize,
    sides: [Grid<T>; 2],
}

impl<T: Scalar> Gatherer<'_, '_, T> {
    /// Makes a front zero, less the updates that wait for it.
    #[inline(always)]
    pub fn subtract_updates(
        &self,
        crew: &mut Crew<'_, T>,
        tally: &mut Tally<'_>,
        front: &mut Front<'_, T>,
    ) -> Result<()> {
        let (shape, number) = (front.shape, front.number);
        let whole = [0..shape.size, 0..shape.candidates];
        if crew.is_alone() {
            front.lower.fill(T::zero());
            front.upper.fill(T::zero());
            let target = Target::of(front);
            // SAFETY: the front is borrowed, and has all rows of those that wait for it.
            return unsafe { self.subtract_in(&mut crew.hand(), tally, (number, target), &whole) };
        }
        let (target, progress, unreported) = (Target::of(front), tally.progress, AtomicU64::new(0));
        crew.share(self.work(number) + WORK_OF_AN_ELEMENT * shape.len(), whole, |hand, area| {
            let mut tally = progress.tally();
            // SAFETY: as above, and the areas are disjoint. A cancellation is told again below.
            unsafe {
                target.clear(self.tree.pivoting.sides(), &area);
                _ = self.subtract_in(hand, &mut tally, (number, target), &area);
            }
            unreported.fetch_add(tally.unreported, Relaxed);
        });
        progress.check_cancelled()?;
        tally.add(unreported.into_inner())
    }

    #[inline(always)]
    pub fn add_entries(&self, a: Source<'_, T>, front: &mut Front<'_, T>) {
        let (tree, shift) = (self.tree, front.put_off);
        tree.pivots(front.number)
            .for_each(|pivot| a.prefetch(tree.sequence.rows[pivot as usize..].iter()));
        tree.visit_entries(a.pattern, front.number, |own, at, entry| {
            let [row, column] = entry.map(|it| shift + self.places[it as usize] as usize);
            *front.at_mut(row, column) += tree.pivoting.mirror(a.entry(own, at).1);
        });
    }

    /// About the multiplications that a front's updates are worth.
    fn work(&self, front: usize) -> usize {
        let of = |Due { front, columns, .. }| {
            let elements = columns.len() * (self.tree.borders[front].len() - columns.start);
            elements * (self.tree.pivots(front).len() + WORK_OF_AN_ELEMENT)
        };
        self.queues.waiting_for(front).map(of).sum::<usize>() * self.tree.pivoting.sides()
    }

    /// The area of the front must be this thread's alone, on both sides.
    #[inline(always)]
    unsafe fn subtract_in(
        &self,
        hand: &mut Hand<'_, T>,
        tally: &mut Tally<'_>,
        (front, Target { shape, put_off, sides }): (usize, Target<T>),
        [own_rows, own_columns]: &Area,
    ) -> Result<()> {
        let (tree, pivoting) = (self.tree, self.tree.pivoting);
        for due in self.queues.waiting_for(front) {
            let border = &tree.borders[due.front];
            let places = Places { tree, border, of_rows: self.places };
            let within = |lines: Range<usize>, own: &Range<usize>, end: usize| {
                let is_before = |at: usize, bound| put_off + (places.of(at) as usize) < bound;
                // Most updates are small, and lie on one side of a cut.
                let before = |bound| match bound {
                    0 => lines.start,
                    _ if bound == end || is_before(lines.end - 1, bound) => lines.end,
                    _ if !is_before(lines.start, bound) => lines.start,
                    _ => partition_point(lines.clone(), |at| is_before(at, bound)),
                };
                before(own.start)..before(own.end)
            };
            let columns = within(due.columns.clone(), own_columns, shape.candidates);
            if columns.is_empty() {
                continue;
            }
            let rows = within(due.columns.start..border.len(), own_rows, shape.size);
            for (layout, values) in self.stores.panels_of(tree, &due) {
                let of_side = |side: usize| {
                    let start = layout.rectangle(side) + layout.later - border.len();
                    Grid {
                        origin: values[start..].as_ptr().cast_mut(),
                        down: 1,
                        across: layout.later,
                    }
                };
                for (side, c) in sides.into_iter().enumerate().take(pivoting.sides()) {
                    let first_row =
                        if side == 0 { rows.start } else { rows.start.max(due.columns.end) };
                    let update = Update {
                        pivoting,
                        area: [first_row..rows.end, columns.clone()],
                        terms: layout.width,
                        l: of_side(side),
                        inverses: Some(layout.inverses(values)),
                        u: of_side(pivoting.sides() - 1 - side),
                        c: c.skip_rows(put_off).skip_columns(put_off),
                        places: Some(places),
                    };
                    // SAFETY: the panel has the border's rows, whose places are in the caller's area.
                    unsafe { hand.subtract(&update) };
                }
                if tally.is_watched() {
                    tally.add(
                        (layout.width * pivoting.sides() * lower_part(&rows, &columns)) as u64,
                    )?;
                }
            }
        }
        Ok(())
    }
}

/// The elements of an area that are not above the diagonal.
fn lower_part(rows: &Range<usize>, columns: &Range<usize>) -> usize {
    let triangle = |row: usize, column: usize| (0..=row.saturating_sub(column)).sum::<usize>();
    let before = |row: usize| triangle(row, columns.start) - triangle(row, columns.end);
    before(rows.end) - before(rows.start)
}

impl<T: Scalar> Target<T> {
    /// It is valid until the front is next used.
    #[inline(always)]
    fn of(front: &mut Front<'_, T>) -> Self {
        Self { shape: front.shape, put_off: front.put_off, sides: front.sides() }
    }

    /// The area must be this thread's alone.
    unsafe fn clear(self, sides: usize, [rows, columns]: &Area) {
        for (side, first_row) in self.sides.into_iter().zip([0, self.shape.candidates]).take(sides)
        {
            let rows = rows.start.max(first_row)..rows.end;
            for column in columns.clone().filter(|_| !rows.is_empty()) {
                // SAFETY: the side has these rows, and zero bytes make a zero.
                unsafe { side.at(rows.start, column).write_bytes(0, rows.len()) };
            }
        }
    }
}
