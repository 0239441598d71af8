//! Sparse + sparse: the analysis maps each entry of the sum to its sources.

use super::Cuda;
use super::indices::Scan;
use super::launch::{Coefficient, Shape, WARP};
use super::modules::Family;
use crate::engine::{Sum, Target};
use crate::error::Result;
use crate::index::needs_wide;
use crate::matrix::{Pattern, PatternRef};
use crate::scalar::Scalar;
use crate::storage::IndexBuffer;

/// For each entry of the sum, its entry in each operand, or that operand's `nnz` for none.
pub(crate) struct SumPlan {
    from_a: IndexBuffer<Cuda>,
    from_b: IndexBuffer<Cuda>,
}

pub(super) fn pattern(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    b: PatternRef<'_, Cuda>,
) -> Result<(Pattern<Cuda>, SumPlan)> {
    let (wide, words) = (a.columns.wide, b.nnz().div_ceil(WARP));
    let module = Family::AddPattern.at_width(wide);
    let (mut bits, mut counts) =
        (cuda.allocate::<u32>(words)?, cuda.allocate_indices(words, false)?);
    // SAFETY: the patterns have one shape, and there is a word and a count for every 32 entries.
    unsafe {
        cuda.launch(
            module,
            c"find_extras",
            Shape::entries(b.nnz()),
            (a, b, &mut bits, &mut counts),
        )?
    };
    let scan = Scan::new(cuda, counts.view())?;
    let before_word = scan.offsets(needs_wide(b.nnz()))?;
    let (inputs, nnz) = ((a, b, &bits, &before_word), a.nnz() + scan.totals()?.sum);

    let mut offsets = cuda.allocate_indices(a.rows + 1, wide || needs_wide(nnz))?;
    let mut columns = cuda.allocate_indices(nnz, wide)?;
    let mut plan = SumPlan {
        from_a: cuda.allocate_indices(nnz, needs_wide(a.nnz()))?,
        from_b: cuda.allocate_indices(nnz, needs_wide(b.nnz()))?,
    };
    // SAFETY: the outputs have a place for each entry of A and each extra one of B.
    unsafe {
        cuda.launch(module, c"place_rows", Shape::threads(a.rows + 1), (inputs, &mut offsets))?;
        for (kernel, entries) in [(c"place_a", a.nnz()), (c"place_extras", b.nnz())] {
            let outputs = (columns.view_mut().words, &mut plan.from_a, &mut plan.from_b);
            cuda.launch(module, kernel, Shape::entries(entries), (inputs, outputs))?;
        }
    }
    let longest_row = (a.longest_row + b.longest_row).min(a.cols);
    Ok((Pattern::from_valid(a.cols, longest_row, offsets, columns), plan))
}

pub(super) fn values<T: Scalar>(
    cuda: &Cuda,
    plan: &SumPlan,
    sum: Sum<'_, T, Cuda>,
    c: Target<'_, T, Cuda>,
) -> Result<()> {
    if c.geometry.is_blocked() {
        let (module, shape) = (
            Family::BlockSparse.typed_at_width::<T>(c.pattern.columns.wide),
            Shape::threads(c.values.len()),
        );
        let arguments = (
            Coefficient(sum.alpha),
            sum.a,
            &plan.from_a,
            Coefficient(sum.beta),
            sum.b,
            &plan.from_b,
            c,
        );
        // SAFETY: `ops` checked that the plan was made for these patterns, of one block size.
        return unsafe { cuda.launch(module, c"add_blocks", shape, arguments) };
    }
    let a = (Coefficient(sum.alpha), sum.a.values, &plan.from_a, sum.a.pattern.nnz());
    let b = (Coefficient(sum.beta), sum.b.values, &plan.from_b, sum.b.pattern.nnz());
    let len = c.values.len();
    // SAFETY: `ops` checked that the plan was made for these patterns.
    unsafe {
        cuda.launch(
            Family::Add.typed::<T>(),
            c"add_values",
            Shape::threads(len),
            (a, b, c.values, len),
        )
    }
}
