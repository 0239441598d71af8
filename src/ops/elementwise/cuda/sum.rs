//! Sparse + sparse: the analysis writes a script of who has each entry, which the rest follows.

use super::tuning::TILES_TO_LIST_PLACES;
use crate::base::{Result, Scalar, needs_wide};
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::elementwise as kernels;
use crate::device::cuda::kernels::elementwise::{SUM_TILE, WORDS_PER_TILE};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Array, Cuda, IndexBuffer, Storage};
use crate::matrix::{Pattern, PatternAndValues, PatternRef, StoredMatrix, Target};
use crate::ops::elementwise::contract::{Pairing, Sum, SumKernels};

pub(crate) struct SumPlan {
    tiles: usize,
    places: Buffer<[u64; 3]>,
    words: Buffer<[u32; 4]>,
    starts: IndexBuffer<Cuda>,
}

type Script<'a> = (usize, &'a Buffer<[u64; 3]>, &'a Buffer<[u32; 4]>, &'a IndexBuffer<Cuda>);

type ScriptMut<'a> =
    (usize, &'a mut Buffer<[u64; 3]>, &'a mut Buffer<[u32; 4]>, &'a mut IndexBuffer<Cuda>);

impl SumPlan {
    fn script(&self) -> Script<'_> {
        (self.tiles, &self.places, &self.words, &self.starts)
    }

    fn script_mut(&mut self) -> ScriptMut<'_> {
        (self.tiles, &mut self.places, &mut self.words, &mut self.starts)
    }
}

/// A sum whose script is yet to be followed. Until then, its offsets count from their tiles' starts.
struct Scripted {
    plan: SumPlan,
    offsets: IndexBuffer<Cuda>,
    columns: IndexBuffer<Cuda>,
    longest_row: usize,
}

/// Waits for the device.
fn write_script(cuda: &Cuda, a: PatternRef<'_, Cuda>, b: PatternRef<'_, Cuda>) -> Result<Scripted> {
    let (wide, most_entries) = (a.columns.wide, a.nnz() + b.nnz());
    let tiles = (most_entries + a.rows).div_ceil(SUM_TILE - 1).max(1);
    let mut plan = SumPlan {
        tiles,
        places: cuda.allocate(tiles + 1)?,
        words: cuda.allocate(tiles * WORDS_PER_TILE)?,
        starts: cuda.allocate_indices(tiles + 1, needs_wide(most_entries))?,
    };
    let mut offsets = cuda.allocate_indices(a.rows + 1, wide || needs_wide(most_entries))?;
    let (mut summaries, lists_places) =
        (cuda.scratch::<u64>(tiles)?, tiles >= TILES_TO_LIST_PLACES);
    let (mut counters, mut totals) = (cuda.counters(2)?, cuda.scratch::<usize>(2)?);
    // SAFETY: the patterns have one shape, and each array has room for every tile or row.
    unsafe {
        let shape = Shape::threads(if lists_places { (tiles + 1) * WARP } else { 0 });
        cuda.launch(kernels::list_places(wide), shape, (a, b, plan.script_mut()))?;
        let arguments = (a, b, plan.script_mut(), lists_places, summaries.span_mut(), &mut offsets);
        cuda.launch(kernels::write_script(wide), Shape::blocks(tiles), arguments)?;
        let arguments =
            (plan.script_mut(), summaries.span(), counters.span_mut(), totals.span_mut());
        cuda.launch(kernels::total_tiles(wide), Shape::threads(tiles), arguments)?;
    }
    let totals = cuda.download(totals.span())?;
    let columns = cuda.allocate_indices(totals[0], wide)?;
    Ok(Scripted { plan, offsets, columns, longest_row: totals[1] })
}

pub(super) fn pattern(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    b: PatternRef<'_, Cuda>,
) -> Result<(Pattern<Cuda>, SumPlan)> {
    let Scripted { plan, mut offsets, mut columns, longest_row } = write_script(cuda, a, b)?;
    let arguments = (a, b, plan.script(), &mut offsets, columns.view_mut().words);
    // SAFETY: the script was written from these patterns, and each row is the merge of two sorted ones.
    unsafe {
        cuda.launch(kernels::follow_script(a.columns.wide), Shape::blocks(plan.tiles), arguments)?;
        Ok((Pattern::from_valid(a.cols, longest_row, offsets, columns), plan))
    }
}

impl<T: Scalar> SumKernels<T, Cuda> for Cuda {
    fn sum_values(
        &self,
        plan: &SumPlan,
        Sum { alpha, a, beta, b }: Sum<'_, T, Cuda>,
        c: Target<'_, T, Cuda>,
    ) -> Result<()> {
        let wide = c.pattern.columns.wide;
        // SAFETY: `ops` checked that the plan was made for these patterns, of one block size.
        unsafe {
            if c.geometry.is_blocked() {
                let (kernel, shape) =
                    (kernels::add_blocks::<T>(wide), Shape::threads(c.values.len()));
                return self.launch(kernel, shape, (alpha, a, beta, b, plan.script(), c));
            }
            let arguments = (plan.script(), alpha, a.values, beta, b.values, c.values);
            self.launch(kernels::add_values::<T>(wide), Shape::blocks(plan.tiles), arguments)
        }
    }

    fn pair(
        &self,
        pairing: Pairing,
        operands: [StoredMatrix<'_, T, Cuda>; 2],
    ) -> Result<PatternAndValues<T, Cuda>> {
        super::pairs::pair(self, pairing, operands)
    }

    /// Follows the script once, for the columns and the values together.
    fn fused_sum(
        &self,
        Sum { alpha, a, beta, b }: Sum<'_, T, Cuda>,
    ) -> Result<PatternAndValues<T, Cuda>> {
        let Scripted { plan, mut offsets, mut columns, longest_row } =
            write_script(self, a.pattern, b.pattern)?;
        let mut values = self.allocate(columns.view().len())?;
        let (addends, patterns) = ((alpha, a.values, beta, b.values), (a.pattern, b.pattern));
        let arguments =
            (plan.script(), addends, &mut values, patterns, &mut offsets, columns.view_mut().words);
        let kernel = kernels::add_entries::<T>(a.pattern.columns.wide);
        // SAFETY: the script was written from these patterns, and each row is the merge of two sorted ones.
        unsafe {
            self.launch(kernel, Shape::blocks(plan.tiles), arguments)?;
            Ok((Pattern::from_valid(a.pattern.cols, longest_row, offsets, columns), values))
        }
    }
}
