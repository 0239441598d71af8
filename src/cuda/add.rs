//! Sparse + sparse: the analysis writes a script of who has each entry, which the rest follows.

use super::Cuda;
use super::indices::{self, Scan};
use super::launch::{Argument, BLOCK, Shape, WARP};
use super::memory::Buffer;
use super::modules::Family;
use crate::engine::{Fresh, Sum, Target};
use crate::error::Result;
use crate::index::needs_wide;
use crate::matrix::{Pattern, PatternRef};
use crate::scalar::Scalar;
use crate::storage::{Array, IndexBuffer, Indices};

/// Mirrors `cuda-kernels/include/script.cuh`.
const TILE: usize = 7 * BLOCK;

pub(crate) struct SumPlan {
    tiles: usize,
    places: Buffer<[u64; 3]>,
    words: Buffer<[u32; 4]>,
    starts: IndexBuffer<Cuda>,
}

impl SumPlan {
    fn script(&self) -> impl Argument {
        (self.tiles, &self.places, &self.words, &self.starts)
    }
}

pub(super) fn pattern(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    b: PatternRef<'_, Cuda>,
) -> Result<(Pattern<Cuda>, SumPlan)> {
    let (wide, most_entries) = (a.columns.wide, a.nnz() + b.nnz());
    let tiles = (most_entries + a.rows).div_ceil(TILE - 1).max(1);
    let (module, shape) = (Family::AddPattern.at_width(wide), Shape::blocks(tiles));
    let (mut places, mut words) = (cuda.allocate(tiles + 1)?, cuda.allocate(tiles * TILE / WARP)?);
    let mut counts = cuda.allocate_indices(tiles, false)?;
    let mut offsets = cuda.allocate_indices(a.rows + 1, wide || needs_wide(most_entries))?;
    let script = (tiles, &mut places, &mut words, None::<Indices<'_, Cuda>>);
    // SAFETY: the patterns have one shape, and each array has room for every tile or row.
    unsafe {
        cuda.launch(module, c"write_script", shape, (a, b, script, &mut counts, &mut offsets))?
    };

    let scan = Scan::new(cuda, counts.view())?;
    let plan = SumPlan { tiles, places, words, starts: scan.offsets(needs_wide(most_entries))? };
    let mut columns = cuda.allocate_indices(scan.totals()?.sum, wide)?;
    let arguments = (a, b, plan.script(), &mut offsets, columns.view_mut().words);
    // SAFETY: the script was written from these patterns, and its entries were counted.
    unsafe { cuda.launch(module, c"follow_script", shape, arguments)? };
    let bound = (a.longest_row + b.longest_row).min(a.cols);
    let longest_row = indices::longest_row(cuda, offsets.view(), bound)?;
    // SAFETY: each row is the merge of two sorted rows.
    Ok((unsafe { Pattern::from_valid(a.cols, longest_row, offsets, columns) }, plan))
}

pub(super) fn values<T: Scalar>(
    cuda: &Cuda,
    plan: &SumPlan,
    sum: Sum<'_, T, Cuda>,
    c: Target<'_, T, Cuda>,
) -> Result<()> {
    let (alpha, beta) = (sum.alpha, sum.beta);
    // SAFETY: `ops` checked that the plan was made for these patterns, of one block size.
    unsafe {
        if c.geometry.is_blocked() {
            let module = Family::BlockSparse.typed_at_width::<T>(c.pattern.columns.wide);
            let shape = Shape::threads(c.values.len());
            return cuda.launch(
                module,
                c"add_blocks",
                shape,
                (alpha, sum.a, beta, sum.b, plan.script(), c),
            );
        }
        let arguments = (plan.script(), alpha, sum.a.values, beta, sum.b.values, c.values);
        cuda.launch(Family::Add.typed::<T>(), c"add_values", Shape::blocks(plan.tiles), arguments)
    }
}

/// Spares CSR values the clearing that the padding of blocks needs.
pub(super) fn fused<T: Scalar>(cuda: &Cuda, sum: Sum<'_, T, Cuda>) -> Result<Fresh<T, Cuda>> {
    let (pattern, plan) = pattern(cuda, sum.a.pattern, sum.b.pattern)?;
    let mut fresh = cuda.allocate(pattern.view().nnz())?;
    let c = Target { pattern: pattern.view(), geometry: sum.a.geometry, values: fresh.span_mut() };
    values(cuda, &plan, sum, c)?;
    Ok((pattern, fresh))
}
