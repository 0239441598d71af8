//! From fronts to the tree that the kernels follow: their rows, and where each number goes in them.

use super::amalgamate::Supernodes;
use super::skeleton::positions_in;
use super::{NONE, parts};
use crate::base::Result;
use crate::host::limit::Memory;
use crate::host::lists::Lists;
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::tree::{Needs, Tree};

pub(super) struct Layout {
    pub tree: Tree,
    /// Where each of A's rows is in the tree's order, and each of its columns.
    pub positions: [Vec<u32>; 2],
    /// Each of A's entries among the tree's, unless it is in a triangle that is not read.
    pub destinations: Vec<u32>,
}

/// Each row of A is the graph's vertex for its `column_of_row`.
pub(super) fn lay_out(
    memory: Memory,
    (a, pivoting): (&Lists<u32>, Pivoting),
    column_of_row: &[u32],
    graph: &Lists<u32>,
    fronts: &Supernodes,
) -> Result<Layout> {
    let (count, columns) = (fronts.pivots.len(), positions_in(memory, &fronts.pivots.items)?);
    let rows = memory.collect(column_of_row.iter().map(|&column| columns[column as usize]))?;
    let positions = [rows, columns];
    let (mut entries, destinations) =
        group_entries(memory, (a, pivoting), &positions, &fronts.pivots)?;
    let with_parents = || fronts.parents.iter().zip(0..).filter(|it| *it.0 != NONE);
    let children = Lists::<u32>::grouped(memory, count, || {
        with_parents().map(|(&parent, child)| (parent as usize, child))
    })?;

    let total = fronts.border_lens.iter().map(|&it| it as usize).sum();
    let mut borders =
        Lists { offsets: memory.zeros(count + 1)?, items: memory.with_capacity(total)? };
    let mut places = memory.zeros(total)?;
    // For each row, the last front that had it in its border, and its place there.
    let mut last_seen = memory.collect(std::iter::repeat_n([NONE, 0], a.len()))?;
    for front in 0..count {
        let (pivots, start) = (fronts.pivots.range(front), borders.items.len());
        let mut note = |border: &mut Vec<u32>, row: u32| {
            if row as usize >= pivots.end && last_seen[row as usize][0] != front as u32 {
                last_seen[row as usize][0] = front as u32;
                border.push(row);
            }
        };
        for &child in &children[front] {
            for at in borders.range(child as usize) {
                let row = borders.items[at];
                note(&mut borders.items, row);
            }
        }
        let neighbours = fronts.pivots[front].iter().flat_map(|&vertex| &graph[vertex as usize]);
        neighbours.for_each(|&vertex| note(&mut borders.items, positions[1][vertex as usize]));
        borders.items[start..].sort_unstable();
        borders.offsets[front + 1] = borders.items.len();

        let own_rows = pivots.chain(borders[front].iter().map(|&row| row as usize));
        own_rows.zip(0..).for_each(|(row, place)| last_seen[row][1] = place);
        let place_of = |row: u32| last_seen[row as usize][1];
        for at in children[front].iter().flat_map(|&child| borders.range(child as usize)) {
            places[at] = place_of(borders.items[at]);
        }
        let own_entries = entries.range(front);
        entries.items[own_entries].iter_mut().for_each(|entry| *entry = entry.map(place_of));
    }

    let mut tree = Tree {
        pivoting,
        starts: memory.collect(fronts.pivots.offsets.iter().map(|&it| it as u32))?,
        parents: memory.collect(fronts.parents.iter().copied())?,
        child_counts: memory.collect((0..count).map(|front| children[front].len() as u32))?,
        borders,
        places,
        entries,
        parts: Vec::new(),
        ghosts: Vec::new(),
        trunk_needs: Needs::default(),
        branch_needs: Needs::default(),
    };
    parts::divide(memory, &mut tree)?;
    Ok(Layout { tree, positions, destinations })
}

/// Gives each entry to the front of its row or its column, whichever is eliminated first.
fn group_entries(
    memory: Memory,
    (a, pivoting): (&Lists<u32>, Pivoting),
    [rows, columns]: &[Vec<u32>; 2],
    pivots: &Lists<u32>,
) -> Result<(Lists<[u32; 2]>, Vec<u32>)> {
    let mut front_of = memory.zeros::<u32>(a.len())?;
    (0..pivots.len()).for_each(|front| front_of[pivots.range(front)].fill(front as u32));
    let Lists { offsets, items } = Lists::filled(memory, pivots.len(), |lists| {
        for (own, &row) in rows.iter().enumerate() {
            let end = if pivoting == Pivoting::General { u32::MAX } else { own as u32 };
            for (&column, at) in
                a[own].iter().take_while(|&&it| it <= end).zip(a.offsets[own] as u32..)
            {
                let column = columns[column as usize];
                let (first, last) = (row.min(column), row.max(column));
                let entry = if pivoting == Pivoting::General {
                    [at, row, column]
                } else {
                    [at, last, first]
                };
                lists.put(front_of[first as usize] as usize, entry);
            }
        }
    })?;
    let mut destinations = memory.collect(std::iter::repeat_n(NONE, a.items.len()))?;
    items
        .iter()
        .zip(0..)
        .for_each(|(entry, destination)| destinations[entry[0] as usize] = destination);
    let items = memory.collect(items.iter().map(|&[_, row, column]| [row, column]))?;
    Ok((Lists { offsets, items }, destinations))
}
