//! Sparse × sparse: sort the rows into classes by size, count them, and then fill them.

use super::Cuda;
use super::indices::Scan;
use super::launch::{Coefficient, Shape, WARP};
use super::memory::Buffer;
use super::modules::Family;
use crate::engine::{Product, Target, Terms};
use crate::error::Result;
use crate::host::memory;
use crate::index::needs_wide;
use crate::matrix::Pattern;
use crate::scalar::Scalar;
use crate::storage::{Array, IndexBuffer, Storage};

// These mirror the constants of `cuda-kernels/include/products.cuh`.
const SMALL: usize = 64;
const SMALL_GROUP: usize = 8;
const MEDIUM: usize = 512;
const GROUP_BLOCK: usize = 128;

/// The bitmap of a large row takes what a block may have without asking, less its other needs.
const BITMAP_BYTES: usize = 47 << 10;
/// The most warps that share a large row's values. More would mostly find nothing to do.
const WARPS_PER_LARGE_ROW: usize = 32;
/// Blocks for each multiprocessor when the amount of work is known only on the device.
const BLIND_BLOCKS: usize = 64;

/// The small, the medium and the large rows.
pub(crate) struct ProductPlan {
    lists: [IndexBuffer<Cuda>; 3],
    lengths: [usize; 3],
}

struct Counted {
    lists: [IndexBuffer<Cuda>; 3],
    lengths: Buffer<usize>,
    counts: IndexBuffer<Cuda>,
}

fn groups(count: usize, lanes: usize) -> Shape {
    Shape::blocks((count * lanes).div_ceil(GROUP_BLOCK)).with_block(GROUP_BLOCK)
}

fn bitmap_words(terms: Terms<'_, Cuda>) -> usize {
    terms.b.cols.div_ceil(32).min(BITMAP_BYTES / 4)
}

fn count_rows(cuda: &Cuda, terms: Terms<'_, Cuda>) -> Result<Counted> {
    let (rows, wide, words) = (terms.a.rows, terms.a.columns.wide, bitmap_words(terms));
    let per_row = || cuda.allocate_indices(rows, wide);
    let (mut lists, mut counts) = ([per_row()?, per_row()?, per_row()?], per_row()?);
    let mut lengths = cuda.zeros(3)?;

    let blind = BLIND_BLOCKS * cuda.device().multiprocessors;
    for (kernel, shape, words) in [
        (c"classify_rows", Shape::threads(rows), None),
        (c"count_small", groups(rows.min(blind * GROUP_BLOCK / SMALL_GROUP), SMALL_GROUP), None),
        (c"count_medium", groups(rows.min(blind * GROUP_BLOCK / WARP), WARP), None),
        (
            c"count_large",
            Shape::blocks(rows.min(blind / 4)).with_shared_bytes(4 * words),
            Some(words),
        ),
    ] {
        let [small, medium, large] = lists.each_mut().map(|list| list.view_mut().words);
        let classes = (small, medium, large, &mut lengths);
        let arguments = ((terms.a, terms.b, terms.d), classes, counts.view_mut().words);
        let module = Family::SpgemmPattern.at_width(wide);
        // SAFETY: `ops` checked the shapes, and the lists and counts have a place for each row.
        unsafe {
            match words {
                None => cuda.launch(module, kernel, shape, arguments)?,
                Some(words) => cuda.launch(module, kernel, shape, (arguments, words))?,
            }
        }
    }
    Ok(Counted { lists, lengths, counts })
}

pub(super) fn count(cuda: &Cuda, terms: Terms<'_, Cuda>) -> Result<usize> {
    Ok(Scan::new(cuda, count_rows(cuda, terms)?.counts.view())?.totals()?.sum)
}

pub(super) fn pattern(
    cuda: &Cuda,
    terms: Terms<'_, Cuda>,
    value_bytes: usize,
) -> Result<(Pattern<Cuda>, ProductPlan)> {
    let (wide, words) = (terms.a.columns.wide, bitmap_words(terms));
    let Counted { lists, lengths, counts } = count_rows(cuda, terms)?;
    let scan = Scan::new(cuda, counts.view())?;
    let (totals, lengths) = (scan.totals()?, cuda.download(lengths.span())?);
    memory::check_limit(totals.sum as u128, value_bytes.saturating_add(4 << usize::from(wide)))?;
    let offsets = scan.offsets(wide || needs_wide(totals.sum))?;
    let mut columns = cuda.allocate_indices(totals.sum, wide)?;

    let lengths @ [small, medium, large] = [lengths[0], lengths[1], lengths[2]];
    let launches = [
        (c"fill_small", groups(small, SMALL_GROUP), small),
        (c"fill_medium", groups(medium, WARP), medium),
        (c"fill_large", Shape::blocks(large).with_shared_bytes(4 * words), words),
    ];
    for ((kernel, shape, size), list) in launches.into_iter().zip(&lists) {
        let arguments = (
            (terms.a, terms.b, terms.d),
            list.view().words,
            size,
            &offsets,
            columns.view_mut().words,
        );
        // SAFETY: the offsets were counted from the same patterns.
        unsafe { cuda.launch(Family::SpgemmPattern.at_width(wide), kernel, shape, arguments)? };
    }
    Ok((
        Pattern::from_valid(terms.b.cols, totals.largest, offsets, columns),
        ProductPlan { lists, lengths },
    ))
}

pub(super) fn values<T: Scalar>(
    cuda: &Cuda,
    plan: &ProductPlan,
    product: Product<'_, T, Cuda>,
    mut c: Target<'_, T, Cuda>,
) -> Result<()> {
    if c.geometry.is_blocked() {
        return block_values(cuda, product, c);
    }
    let (terms, wide, longest) = (product.terms(), c.pattern.columns.wide, c.pattern.longest_row);
    let (beta, d) = product.addend.map_or((T::zero(), None), |(beta, d)| (beta, Some(d.values)));
    let inputs = (
        (terms.a, terms.b, terms.d),
        (Coefficient(product.alpha), Coefficient(beta)),
        (product.a.values, product.b.values, d),
    );
    let launches = [
        (c"sum_small_rows", SMALL_GROUP, SMALL, 1),
        (c"sum_other_rows", WARP, MEDIUM, 1),
        (c"sum_other_rows", WARP, MEDIUM, longest.div_ceil(MEDIUM).min(WARPS_PER_LARGE_ROW)),
    ];
    for (class, (kernel, lanes, most, groups_per_row)) in launches.into_iter().enumerate() {
        let (len, piece) = (plan.lengths[class], longest.next_multiple_of(4).min(most));
        let bytes = GROUP_BLOCK / lanes * piece * (size_of::<T>() + (4 << usize::from(wide)));
        let shape = groups(len * groups_per_row, lanes).with_shared_bytes(bytes);
        let work = (plan.lists[class].view().words, len, piece, groups_per_row);
        let arguments = (inputs, c.pattern, c.values.reborrow(), work);
        // SAFETY: `ops` checked that the plan and C's pattern were made from these patterns.
        unsafe { cuda.launch(Family::Spgemm.typed_at_width::<T>(wide), kernel, shape, arguments)? };
    }
    Ok(())
}

fn block_values<T: Scalar>(
    cuda: &Cuda,
    product: Product<'_, T, Cuda>,
    c: Target<'_, T, Cuda>,
) -> Result<()> {
    let kernel = match c.geometry.block_dim {
        2 => c"sum_blocks_2",
        3 => c"sum_blocks_3",
        4 => c"sum_blocks_4",
        _ => c"sum_blocks",
    };
    let module = Family::BlockSparse.typed_at_width::<T>(c.pattern.columns.wide);
    let shape = Shape::blocks(c.pattern.rows).with_block(GROUP_BLOCK);
    let (beta, d) = product.addend.map_or((T::zero(), None), |(beta, d)| (beta, Some(d)));
    let arguments = (Coefficient(product.alpha), product.a, product.b, Coefficient(beta), d, c);
    // SAFETY: `ops` checked that C's pattern was made from these, and that all have one block size.
    unsafe { cuda.launch(module, kernel, shape, arguments) }
}
