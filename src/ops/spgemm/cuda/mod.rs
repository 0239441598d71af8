//! Sparse × sparse on a GPU: sort the rows into classes by size while counting them, and then fill them.

mod lists;
mod masked;
mod pairs;
mod places;
mod tuning;

use super::contract::{MaskedKernel, Product, ProductKernels, SpgemmBackend, Terms};
use crate::base::{Error, Result, Scalar, needs_wide};
use crate::device::cuda::arguments::{Argument, Coefficient, Packet, passed_as};
use crate::device::cuda::indices::Scan;
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::spgemm as kernels;
use crate::device::cuda::kernels::spgemm::{
    COMPARING_LANES, EXPANDING_BLOCK, FEW_TERMS, MEDIUM, MERGING_BLOCK, SHORT_ROW, SUMMANDS,
    WALKING_BLOCK,
};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Array, Cuda, IndexBuffer, Span, SpanMut};
use crate::host::limit::HOST;
use crate::matrix::{Geometry, Pattern, PatternAndValues, PatternRef, Target};
use lists::Lists;
use tuning::{BLIND_BLOCKS, ENTRIES_TO_FIND_REPEATS, FEWER_FOR_LARGE_ROWS};

/// Shared memory that a block may have without asking, less what the walks take.
const SPARE_SHARED_BYTES: usize = 41 << 10;

pub(crate) struct ProductPlan {
    modest: RowList,
    /// The rows that are medium or large.
    others: RowList,
    /// The row and the number of each piece of a large row.
    pieces: IndexBuffer<Cuda>,
    lists: Option<Lists>,
}

/// Rows, in the first `len` places.
struct RowList {
    rows: IndexBuffer<Cuda>,
    len: usize,
}

/// A product whose columns are known, but for those of its small and modest rows.
struct Found {
    plan: ProductPlan,
    offsets: IndexBuffer<Cuda>,
    columns: IndexBuffer<Cuda>,
    longest_row: usize,
}

/// With the spare tallies, these are `Classes` in `cuda-kernels/spgemm/pattern.cu`.
struct Classes {
    lists: [IndexBuffer<Cuda>; 4],
    repeats: [Option<Buffer<u8>>; 2],
}

struct Counted {
    classes: Classes,
    tallies: Buffer<usize>,
    counts: IndexBuffer<Cuda>,
}

impl SpgemmBackend for Cuda {
    type ProductPlan = ProductPlan;

    fn count_product(&self, terms: Terms<'_, Cuda>) -> Result<usize> {
        Ok(Scan::new(self, count_rows(self, terms)?.counts.view())?.totals()?.sum)
    }

    fn product_pattern(
        &self,
        terms: Terms<'_, Cuda>,
        value_bytes: usize,
    ) -> Result<(Pattern<Cuda>, ProductPlan)> {
        let Found { plan, offsets, mut columns, longest_row } = find(self, terms, value_bytes)?;
        let shape = Shape::groups(plan.rows_if_any_small(terms.a.rows), 1, MERGING_BLOCK);
        // SAFETY: the offsets were counted from the same patterns.
        unsafe {
            let (wide, arguments) =
                (terms.a.columns.wide, (terms, &offsets, columns.view_mut().words));
            self.launch(kernels::fill_small(wide), shape, arguments)?;
            let arguments = (terms, &plan.modest, &offsets, columns.view_mut().words);
            self.launch(kernels::fill_modest(wide), plan.modest.warps(EXPANDING_BLOCK), arguments)?;
        }
        // SAFETY: the kernels listed each row's counted columns, sorted and once each.
        Ok((unsafe { Pattern::from_valid(terms.b.cols, longest_row, offsets, columns) }, plan))
    }

    fn plan_reuse(
        &self,
        terms: Terms<'_, Self>,
        c: PatternRef<'_, Self>,
        plan: &mut Self::ProductPlan,
    ) -> Result<()> {
        plan.record(self, terms, c)
    }

    fn product_kernels<T: Scalar>(&self) -> &dyn ProductKernels<T, Self> {
        self
    }

    fn masked_kernel<T: Scalar>(&self) -> &dyn MaskedKernel<T, Self> {
        self
    }
}

impl<T: Scalar> ProductKernels<T, Cuda> for Cuda {
    fn product_values(
        &self,
        plan: &ProductPlan,
        product: Product<'_, T, Cuda>,
        c: Target<'_, T, Cuda>,
    ) -> Result<()> {
        if c.geometry.is_blocked() {
            block_values(self, product, c)
        } else {
            sum_rows(self, plan, product, c, None)
        }
    }

    /// Small and modest rows get their columns along with their values.
    fn fused_product(&self, product: Product<'_, T, Cuda>) -> Result<PatternAndValues<T, Cuda>> {
        let (terms, cols) = (product.terms(), product.b.pattern.cols);
        let Found { plan, offsets, columns, longest_row } = find(self, terms, size_of::<T>())?;
        let mut fresh = self.allocate(columns.view().len())?;
        // SAFETY: before the pattern is returned, `find` or the sums below list each row's counted columns, sorted and once each.
        let pattern = unsafe { Pattern::from_valid(cols, longest_row, offsets, columns) };
        let geometry = Geometry::scalar((terms.a.rows, cols));
        let c = Target { pattern: pattern.view(), geometry, values: fresh.span_mut() };
        let words = c.pattern.columns.words;
        // SAFETY: no one else has the pattern yet, and it is complete before anyone does.
        let columns = unsafe {
            SpanMut::from_raw(words.address().cast_mut(), words.len(), words.allocation())
        };
        sum_rows(self, &plan, product, c, Some(columns))?;
        Ok((pattern, fresh))
    }
}

passed_as! {
    [] Terms<'a, Cuda> as (PatternRef<'a, Cuda>, PatternRef<'a, Cuda>, Option<PatternRef<'a, Cuda>>),
        |terms| (terms.a, terms.b, terms.d);
    [] &'a RowList as (Span<'a, u32, Cuda>, usize), |list| (list.rows.view().words, list.len);
}

impl RowList {
    /// A warp for each row.
    fn warps(&self, block: usize) -> Shape {
        Shape::groups(self.len, WARP, block)
    }
}

fn fits_31_bits(count: usize) -> bool {
    count <= i32::MAX as usize
}

/// The launch of `sum_in_warp` for so many rows of `c`, and the entries that each warp has room for.
fn summing_warps(rows: usize, c: PatternRef<'_, Cuda>, state_bytes: usize) -> (Shape, usize) {
    let most = if c.longest_row <= SHORT_ROW { SHORT_ROW } else { MEDIUM };
    let bytes = most * (state_bytes + (4 << usize::from(c.columns.wide)));
    let warps = (SPARE_SHARED_BYTES / bytes).min(WALKING_BLOCK / WARP);
    (Shape::groups(rows, WARP, warps * WARP).with_shared_bytes(warps * bytes), most)
}

fn bitmap_words(terms: Terms<'_, Cuda>) -> usize {
    terms.b.cols.div_ceil(32).min(SPARE_SHARED_BYTES / 4)
}

type Words<'a> = SpanMut<'a, u32, Cuda>;
type RowLists<'a> = (Words<'a>, Words<'a>, Words<'a>, Words<'a>);
type Flags<'a> = Option<&'a Buffer<u8>>;

impl Classes {
    fn argument<'a>(
        &'a mut self,
        tallies: &'a mut Buffer<usize>,
    ) -> (RowLists<'a>, SpanMut<'a, usize, Cuda>, (Flags<'a>, Flags<'a>)) {
        let lists = self.lists.each_mut().map(|list| list.view_mut().words);
        (
            lists.into(),
            Scan::spare_tallies(tallies),
            self.repeats.each_ref().map(Option::as_ref).into(),
        )
    }
}

/// Whether each row has the columns of the one before, if that is `wanted`.
fn find_repeats(cuda: &Cuda, of: PatternRef<'_, Cuda>, wanted: bool) -> Result<Option<Buffer<u8>>> {
    if !wanted {
        return Ok(None);
    }
    let (mut flags, shape) = (cuda.allocate(of.rows)?, Shape::threads(of.rows * COMPARING_LANES));
    // SAFETY: there is a flag for each row.
    unsafe { cuda.launch(kernels::find_repeats(of.columns.wide), shape, (of, &mut flags))? };
    Ok(Some(flags))
}

fn count_rows(cuda: &Cuda, terms: Terms<'_, Cuda>) -> Result<Counted> {
    let (Terms { a, b, d }, wide, words) = (terms, terms.a.columns.wide, bitmap_words(terms));
    let per_row = || cuda.allocate_indices(a.rows, a.columns.wide);
    let (mut counts, mut tallies) = (per_row()?, Scan::tallies(cuda, 6)?);
    let are_long = |rows: usize| b.nnz().min(a.nnz()) >= ENTRIES_TO_FIND_REPEATS * rows;
    let mut classes = Classes {
        lists: [per_row()?, per_row()?, per_row()?, per_row()?],
        repeats: [
            find_repeats(cuda, a, d.is_none() && are_long(a.rows))?,
            find_repeats(cuda, b, are_long(b.rows))?,
        ],
    };

    // A class that no row can be in needs no launch.
    let most_terms =
        a.longest_row.saturating_mul(b.longest_row).saturating_add(d.map_or(0, |d| d.longest_row));
    let is_narrow = fits_31_bits(b.nnz().max(d.map_or(0, PatternRef::nnz)))
        && (wide || b.cols + b.columns.base <= u32::MAX as usize);
    let all_small = is_narrow
        && a.longest_row + usize::from(d.is_some()) <= SUMMANDS
        && most_terms <= FEW_TERMS;
    let blind = BLIND_BLOCKS * cuda.device().multiprocessors;
    let medium = if all_small { 0 } else { a.rows.min(blind * WALKING_BLOCK / WARP) };
    let large = if is_narrow && most_terms.min(b.cols) <= MEDIUM {
        0
    } else {
        a.rows.min(blind / FEWER_FOR_LARGE_ROWS)
    };
    for (kernel, shape) in [
        (kernels::count_small(wide), Shape::groups(a.rows, 1, MERGING_BLOCK)),
        (kernels::count_modest(wide), Shape::groups(medium, WARP, EXPANDING_BLOCK)),
        (kernels::count_medium(wide), Shape::groups(medium, WARP, WALKING_BLOCK)),
    ] {
        let arguments = (terms, classes.argument(&mut tallies), counts.view_mut().words);
        // SAFETY: `ops` checked the shapes, and the lists and counts have a place for each row.
        unsafe { cuda.launch(kernel, shape, arguments)? };
    }
    let shape = Shape::blocks(large).with_shared_bytes(4 * words);
    let arguments = (terms, classes.argument(&mut tallies), counts.view_mut().words, words);
    // SAFETY: the large rows were just listed, and each block has a bitmap of so many words.
    unsafe { cuda.launch(kernels::count_large(wide), shape, arguments)? };
    Ok(Counted { classes, tallies, counts })
}

/// Leaves the columns of small and modest rows unwritten.
fn find(cuda: &Cuda, terms: Terms<'_, Cuda>, value_bytes: usize) -> Result<Found> {
    let (wide, words) = (terms.a.columns.wide, bitmap_words(terms));
    let Counted { mut classes, tallies, counts } = count_rows(cuda, terms)?;
    let scan = Scan::with_tallies(cuda, counts.view(), tallies)?;
    let totals = scan.totals()?;
    let [modest, listed, leading, large, piece_count] = std::array::from_fn(|at| totals.spare[at]);
    HOST.check_size(totals.sum as u128, value_bytes.saturating_add(4 << usize::from(wide)))?;
    let (offsets, mut tallies) =
        (scan.offsets(wide || needs_wide(totals.sum))?, scan.into_tallies());
    let mut columns = cuda.allocate_indices(totals.sum, wide)?;
    let mut pieces = cuda.allocate_indices(2 * piece_count, wide)?;

    // SAFETY: the offsets and the pieces were counted from the same patterns.
    unsafe {
        let arguments =
            (terms, classes.argument(&mut tallies), leading, &offsets, columns.view_mut().words);
        cuda.launch(
            kernels::fill_medium(wide),
            Shape::groups(leading, WARP, WALKING_BLOCK),
            arguments,
        )?;
        let outputs = (columns.view_mut().words, pieces.view_mut().words);
        let arguments = (terms, classes.argument(&mut tallies), words, &offsets, outputs);
        cuda.launch(
            kernels::fill_large(wide),
            Shape::blocks(large).with_shared_bytes(4 * words),
            arguments,
        )?;
    }
    let [modest_rows, other_rows, ..] = classes.lists;
    let (modest, others) =
        (RowList { rows: modest_rows, len: modest }, RowList { rows: other_rows, len: listed });
    let plan = ProductPlan { modest, others, pieces, lists: None };
    Ok(Found { plan, offsets, columns, longest_row: totals.largest })
}

impl ProductPlan {
    /// The rows to launch for the small ones, which are not listed.
    fn rows_if_any_small(&self, rows: usize) -> usize {
        if self.modest.len + self.others.len < rows { rows } else { 0 }
    }

    pub(crate) fn record(
        &mut self,
        cuda: &Cuda,
        terms: Terms<'_, Cuda>,
        c: PatternRef<'_, Cuda>,
    ) -> Result<()> {
        self.lists = match Lists::new(cuda, terms, c, self.pieces.view()) {
            // The product is only slower without them.
            Err(Error::OutOfMemory { .. }) => None,
            listed => listed?,
        };
        Ok(())
    }
}

fn sum_rows<T: Scalar>(
    cuda: &Cuda,
    plan: &ProductPlan,
    product: Product<'_, T, Cuda>,
    mut c: Target<'_, T, Cuda>,
    mut short_columns: Option<SpanMut<'_, u32, Cuda>>,
) -> Result<()> {
    let (pattern, terms, wide) = (c.pattern, product.terms(), c.pattern.columns.wide);
    let (beta, d) =
        product.addend.map_or((Coefficient::zero(), None), |(beta, d)| (beta, Some(d.values)));
    let inputs = (product.alpha, beta, product.a.values, product.b.values, d);
    // SAFETY: `ops` checked that the plan and C's pattern were made from these patterns.
    unsafe {
        match &plan.lists {
            Some(Lists::Places(places)) => return places.sum(cuda, product, c),
            Some(Lists::Pairs(pairs)) => {
                let arguments = (inputs, c.values, pairs.reading());
                return cuda.launch(kernels::sum_pairs::<T>(wide), pairs.shape(), arguments);
            }
            None => {}
        }
        let pieces = plan.pieces.view();
        let arguments = (terms, pattern, inputs, c.values.reborrow(), pieces.words);
        cuda.launch(kernels::sum_pieces::<T>(wide), Shape::blocks(pieces.len() / 2), arguments)?;

        let (shape, most) = summing_warps(plan.others.len, pattern, size_of::<T>());
        cuda.launch(
            kernels::sum_medium_rows::<T>(wide),
            shape,
            (terms, pattern, inputs, c.values.reborrow(), most, &plan.others),
        )?;

        let outputs = (c.values.reborrow(), short_columns.as_mut().map(SpanMut::reborrow));
        let (shape, arguments) =
            (plan.modest.warps(EXPANDING_BLOCK), (terms, pattern, inputs, outputs, &plan.modest));
        cuda.launch(kernels::sum_modest_rows::<T>(wide), shape, arguments)?;

        let shape = Shape::groups(plan.rows_if_any_small(pattern.rows), 1, MERGING_BLOCK);
        cuda.launch(
            kernels::merge_small_rows::<T>(wide),
            shape,
            (terms, pattern, inputs, c.values, short_columns),
        )
    }
}

fn block_values<T: Scalar>(
    cuda: &Cuda,
    product: Product<'_, T, Cuda>,
    c: Target<'_, T, Cuda>,
) -> Result<()> {
    let wide = c.pattern.columns.wide;
    let kernel = match c.geometry.block_dim {
        2 => kernels::sum_blocks_2::<T>(wide),
        3 => kernels::sum_blocks_3::<T>(wide),
        4 => kernels::sum_blocks_4::<T>(wide),
        _ => kernels::sum_blocks::<T>(wide),
    };
    let shape = Shape::blocks(c.pattern.rows).with_block(WALKING_BLOCK);
    let (beta, d) = product.addend.map_or((Coefficient::zero(), None), |(beta, d)| (beta, Some(d)));
    let arguments = (product.alpha, product.a, product.b, beta, d, c);
    // SAFETY: `ops` checked that C's pattern was made from these, and that all have one block size.
    unsafe { cuda.launch(kernel, shape, arguments) }
}
