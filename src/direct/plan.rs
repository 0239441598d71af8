//! From a matrix to the tree of fronts that the kernels follow.

use super::amalgamate::{Supernodes, amalgamate};
use super::chains::cut_into_chains;
use super::matching::Matched;
use super::skeleton::positions_in;
use super::{NONE, Options, order, parts};
use crate::base::Result;
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::lists::Lists;
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::source::{Columns, Sequence};
use crate::ops::frontal::tree::Tree;
use crate::ordering::adjacency::Adjacency;

/// Beyond this, a column's pivot is seldom among the rows of one piece of a front.
const MOST_THRESHOLD_OF_CHAINS: f64 = 0.5;

/// What a plan must know of the values and the backend.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    /// Those that a multiplication of the symmetric factorisation stands for.
    pub operations: f64,
    /// The backend's constants of these names.
    pub delay_in_a_chain: f64,
    pub fronts_per_factor: usize,
}

/// Each row of A is moved to the place of its column, and partners share a front.
pub(super) fn plan_fronts(
    cpu: &Cpu,
    (a, pivoting): (Columns<'_>, Pivoting),
    (matched, partners): (&Matched, &[u32]),
    options: &Options,
    costs: Costs,
) -> Result<Tree> {
    let graph = order::graph_of_matrix(cpu, a, &matched.column_of_row)?;
    let skeleton = order::choose(cpu, &graph, partners, options, costs)?;
    options.check_operations(skeleton.multiplications() * costs.operations)?;
    let fronts = amalgamate(cpu.memory, skeleton, partners)?;
    let is_strict = pivoting.threshold(options.threshold) > MOST_THRESHOLD_OF_CHAINS;
    let fronts_per_factor = if is_strict { 0 } else { costs.fronts_per_factor };
    let fronts = cut_into_chains(cpu.memory, fronts, partners, fronts_per_factor)?;
    lay_out(cpu.memory, (a, pivoting), &matched.row_of_column, &graph, fronts)
}

fn lay_out(
    memory: Memory,
    (a, pivoting): (Columns<'_>, Pivoting),
    row_of_column: &[u32],
    graph: &Adjacency<'_>,
    fronts: Supernodes,
) -> Result<Tree> {
    let places = positions_in(memory, &fronts.pivots.items)?;
    let borders = borders(memory, graph, &fronts, &places)?;
    let rows = memory.collect(fronts.pivots.items.iter().map(|&it| row_of_column[it as usize]))?;
    let sequence = Sequence { rows, places };
    let later_entries = match pivoting {
        Pivoting::General => later_entries(memory, a, &sequence, &fronts.pivots)?,
        _ => Lists { offsets: Vec::new(), items: Vec::new() },
    };
    let mut tree = Tree {
        pivoting,
        starts: memory.collect(fronts.pivots.offsets.iter().map(|&it| it as u32))?,
        parents: fronts.parents,
        borders,
        sequence,
        later_entries,
        parts: Vec::new(),
        ghosts: Vec::new(),
    };
    parts::divide(memory, &mut tree).map(|()| tree)
}

/// A front's border has the later rows of its children's, and its pivots' later neighbours.
fn borders(
    memory: Memory,
    graph: &Adjacency<'_>,
    fronts: &Supernodes,
    places: &[u32],
) -> Result<Lists<u32>> {
    let (count, total) =
        (fronts.parents.len(), fronts.border_lens.iter().map(|&it| it as usize).sum::<usize>());
    // Each row is written before it is judged, which takes one more place and no branch.
    let mut borders = Lists { offsets: memory.zeros(count + 1)?, items: memory.zeros(total + 1)? };
    // For each row, the last front that has seen it.
    let mut last_seen = memory.collect(std::iter::repeat_n(NONE, places.len()))?;
    let mut waiting = memory.with_capacity::<usize>(count)?;
    for front in 0..count {
        let (end, start, mut len) =
            (fronts.pivots.range(front).end as u32, borders.offsets[front], 0);
        let (earlier, own) = borders.items.split_at_mut(start);
        let mut note = |row: u32| {
            let seen = std::mem::replace(&mut last_seen[row as usize], front as u32);
            own[len] = row;
            len += usize::from((row >= end) & (seen != front as u32));
        };
        while let Some(child) = waiting.pop_if(|it| fronts.parents[*it] as usize == front) {
            earlier[borders.offsets[child]..borders.offsets[child + 1]]
                .iter()
                .for_each(|&row| note(row));
        }
        for &vertex in &fronts.pivots[front] {
            graph[vertex as usize].iter().for_each(|&other| note(places[other as usize]));
        }
        own[..len].sort_unstable();
        borders.offsets[front + 1] = start + len;
        waiting.push(front);
    }
    borders.items.truncate(borders.offsets[count]);
    Ok(borders)
}

/// See [`Tree::later_entries`].
fn later_entries(
    memory: Memory,
    a: Columns<'_>,
    Sequence { rows, places }: &Sequence,
    pivots: &Lists<u32>,
) -> Result<Lists<[u32; 2]>> {
    let mut front_of = memory.zeros::<u32>(a.len())?;
    (0..pivots.len()).for_each(|front| front_of[pivots.range(front)].fill(front as u32));
    Lists::filled(memory, pivots.len(), |lists| {
        for (place, &row) in rows.iter().enumerate() {
            for at in a.range(row as usize) {
                let front = front_of[places[a.items[at] as usize] as usize];
                if front < front_of[place] {
                    lists.put(front as usize, [at as u32, place as u32]);
                }
            }
        }
    })
}
