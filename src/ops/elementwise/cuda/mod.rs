//! Sparse + sparse on a GPU: the analysis writes a script of who has each entry, which the rest follows.

mod entries;

use super::contract::{ElementwiseBackend, EntryKernels, Sum, SumKernels};
use crate::base::{Result, Scalar, needs_wide};
use crate::device::cuda::indices::{self, Scan};
use crate::device::cuda::kernels::elementwise as kernels;
use crate::device::cuda::kernels::elementwise::{SUM_TILE, WORDS_PER_TILE};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Array, Cuda, IndexBuffer, Indices};
use crate::matrix::{Pattern, PatternAndValues, PatternRef, Target};

pub(crate) struct SumPlan {
    tiles: usize,
    places: Buffer<[u64; 3]>,
    words: Buffer<[u32; 4]>,
    starts: IndexBuffer<Cuda>,
}

type Script<'a> = (usize, &'a Buffer<[u64; 3]>, &'a Buffer<[u32; 4]>, &'a IndexBuffer<Cuda>);

impl SumPlan {
    fn script(&self) -> Script<'_> {
        (self.tiles, &self.places, &self.words, &self.starts)
    }
}

impl ElementwiseBackend for Cuda {
    type SumPlan = SumPlan;

    fn sum_pattern(
        &self,
        a: PatternRef<'_, Cuda>,
        b: PatternRef<'_, Cuda>,
    ) -> Result<(Pattern<Cuda>, SumPlan)> {
        let (wide, most_entries) = (a.columns.wide, a.nnz() + b.nnz());
        let tiles = (most_entries + a.rows).div_ceil(SUM_TILE - 1).max(1);
        let shape = Shape::blocks(tiles);
        let (mut places, mut words) =
            (self.allocate(tiles + 1)?, self.allocate(tiles * WORDS_PER_TILE)?);
        let mut counts = self.allocate_indices(tiles, false)?;
        let mut offsets = self.allocate_indices(a.rows + 1, wide || needs_wide(most_entries))?;
        let script = (tiles, &mut places, &mut words, None::<Indices<'_, Cuda>>);
        // SAFETY: the patterns have one shape, and each array has room for every tile or row.
        unsafe {
            self.launch(
                kernels::write_script(wide),
                shape,
                (a, b, script, &mut counts, &mut offsets),
            )?
        };

        let scan = Scan::new(self, counts.view())?;
        let plan =
            SumPlan { tiles, places, words, starts: scan.offsets(needs_wide(most_entries))? };
        let mut columns = self.allocate_indices(scan.totals()?.sum, wide)?;
        let arguments = (a, b, plan.script(), &mut offsets, columns.view_mut().words);
        // SAFETY: the script was written from these patterns, and its entries were counted.
        unsafe { self.launch(kernels::follow_script(wide), shape, arguments)? };
        let bound = (a.longest_row + b.longest_row).min(a.cols);
        let longest_row = indices::longest_row(self, offsets.view(), bound)?;
        // SAFETY: each row is the merge of two sorted rows.
        Ok((unsafe { Pattern::from_valid(a.cols, longest_row, offsets, columns) }, plan))
    }

    fn sum_kernels<T: Scalar>(&self) -> &dyn SumKernels<T, Self> {
        self
    }

    fn entry_kernels<T: Scalar>(&self) -> &dyn EntryKernels<T, Self> {
        self
    }
}

impl<T: Scalar> SumKernels<T, Cuda> for Cuda {
    fn sum_values(
        &self,
        plan: &SumPlan,
        sum: Sum<'_, T, Cuda>,
        c: Target<'_, T, Cuda>,
    ) -> Result<()> {
        let (alpha, beta) = (sum.alpha, sum.beta);
        // SAFETY: `ops` checked that the plan was made for these patterns, of one block size.
        unsafe {
            if c.geometry.is_blocked() {
                let shape = Shape::threads(c.values.len());
                return self.launch(
                    kernels::add_blocks::<T>(c.pattern.columns.wide),
                    shape,
                    (alpha, sum.a, beta, sum.b, plan.script(), c),
                );
            }
            let arguments = (plan.script(), alpha, sum.a.values, beta, sum.b.values, c.values);
            self.launch(kernels::add_values::<T>(), Shape::blocks(plan.tiles), arguments)
        }
    }

    /// Spares CSR values the clearing that the padding of blocks needs.
    fn fused_sum(&self, sum: Sum<'_, T, Cuda>) -> Result<PatternAndValues<T, Cuda>> {
        let (pattern, plan) = self.sum_pattern(sum.a.pattern, sum.b.pattern)?;
        let mut fresh = self.allocate(pattern.view().nnz())?;
        let c =
            Target { pattern: pattern.view(), geometry: sum.a.geometry, values: fresh.span_mut() };
        self.sum_values(&plan, sum, c)?;
        Ok((pattern, fresh))
    }
}
