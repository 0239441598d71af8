//! The work space that a factorisation takes if no pivot is put off.

use super::super::tree::Tree;
use super::hand::Packing;
use super::queues::Link;
use super::shape::Shape;
use super::tuning::{FACTOR_PER_PACKING, LEAF, PANEL, PRODUCTS_PER_UNIT_OF_WORK};
use crate::base::Scalar;
use crate::device::Cpu;
use crate::host::memory::cache_line_slack;

pub(super) struct Budget {
    /// See [`Shape::panel`].
    pub panel: usize,
    pub packing: Packing,
    /// The threads that share a front of the trunk, and those that take branches.
    pub hands: usize,
    pub benches: usize,
    /// The elements of the largest front of the trunk, and of any branch.
    pub trunk_front: usize,
    pub branch_front: usize,
    /// Those that hold the fronts' links, the front of each row, and each bench's places of the rows.
    pub tables: usize,
}

impl Budget {
    pub fn new<T: Scalar>(cpu: &Cpu, tree: &Tree) -> Self {
        let count = tree.parents.len();
        let widest = (0..count).map(|front| tree.pivots(front).len()).max().unwrap_or(0);
        let panel = widest.next_multiple_of(LEAF).clamp(PANEL[0], PANEL[1]);
        let affordable = tree.factor_len() / FACTOR_PER_PACKING / panel;
        let len_of = |front| {
            let (pivots, border) = (tree.pivots(front).len(), tree.borders[front].len());
            Shape::new(tree.pivoting, pivots, border, panel).len()
        };
        let [trunk_front, branch_front] = [false, true].map(|is_branch| {
            let parts = tree.parts.iter().filter(|part| part.is_branch == is_branch);
            let largest = parts.flat_map(|part| part.fronts.clone()).map(len_of).max();
            largest.unwrap_or(0).next_multiple_of(cache_line_slack::<T>())
        });
        let branches = tree.parts.iter().filter(|part| part.is_branch).count();
        let benches = branches.min(cpu.threads()).max(1);
        let work = tree.cost().multiplications as usize / PRODUCTS_PER_UNIT_OF_WORK;
        let tables = count * size_of::<Link>() + (1 + benches) * tree.rows() * size_of::<u32>();
        Self {
            panel,
            packing: Packing::new::<T>(panel + 2, widest.min(affordable)),
            hands: cpu.team(work).size().max(benches),
            benches,
            trunk_front,
            branch_front,
            tables: tables.div_ceil(size_of::<T>()),
        }
    }

    /// The elements for the threads' packing, for fronts and for tables. The trunk waits while branches are worked on,
    /// so their fronts take the same room.
    pub fn lens(&self) -> [usize; 3] {
        let fronts = self.trunk_front.max(self.benches.saturating_mul(self.branch_front));
        [self.hands * self.packing.len, fronts, self.tables]
    }

    pub fn len(&self) -> usize {
        self.lens().into_iter().fold(0, usize::saturating_add)
    }
}
