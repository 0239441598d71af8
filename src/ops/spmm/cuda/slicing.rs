//! Cutting a pattern into slices: in the order of its rows if they are of like lengths, or else sorted.

use super::tuning::{
    FEWEST_STEPS, LANES_TO_FILL_A_GPU, MOST_PADDING_PERCENT, MOST_STEPS, RUNS_PERCENT_FOR_COLUMNS,
};
use crate::base::Result;
use crate::device::cuda::arguments::{Argument, Packet, passed_as};
use crate::device::cuda::indices::{self, Scan, Sorted};
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::kernels::spmm::{CLASSES, STEP_BITS, WINDOW_BITS, WORDS_PER_LINE};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Array, Cuda, IndexBuffer, Span, Storage};
use crate::matrix::PatternRef;

/// Below this many rows, columns and entries, every number of a slice fits its word.
const TOO_LARGE: usize = 1 << 31;

pub(crate) struct Slicing {
    list: Buffer<[u32; 4]>,
    order: Option<IndexBuffer<Cuda>>,
    firsts: IndexBuffer<Cuda>,
    words: Buffer<u32>,
    most_steps: usize,
    /// Of all slices together, and of those that store runs.
    pub steps: usize,
    steps_in_runs: usize,
    /// A bound on the slices that are pieces of long rows.
    pub pieces: usize,
}

type Words<'a> = Span<'a, u32, Cuda>;

passed_as! {
    [] &'a Slicing as (&'a Buffer<[u32; 4]>, usize, Option<Words<'a>>, Words<'a>, Words<'a>, usize),
        |it| (&it.list, it.count(), it.order(), it.firsts.view().words, it.words.span(), it.most_steps);
}

/// Slices whose columns are yet to be written, with the steps and the lines of each.
struct Measured {
    slicing: Slicing,
    sizes: [IndexBuffer<Cuda>; 2],
}

impl Slicing {
    /// `None` if the matrix is empty, or too large for 32-bit numbers. Waits for the device.
    pub(super) fn new(cuda: &Cuda, a: PatternRef<'_, Cuda>) -> Result<Option<Self>> {
        if a.nnz() == 0 || a.rows.max(a.cols).max(a.nnz()) >= TOO_LARGE {
            return Ok(None);
        }
        let most_steps =
            (a.nnz() / LANES_TO_FILL_A_GPU).next_power_of_two().clamp(FEWEST_STEPS, MOST_STEPS);
        // The bound that a pattern keeps may be loose.
        let longest = indices::longest_row(cuda, a.offsets, usize::MAX)?;
        if longest <= most_steps * WARP {
            let in_order = measure(cuda, a, (most_steps, longest), None)?;
            if 100 * in_order.slicing.steps * WARP <= (100 + MOST_PADDING_PERCENT) * a.nnz() {
                return in_order.fill(cuda, a).map(Some);
            }
        }

        let mut keys = cuda.allocate_indices(a.rows, false)?;
        let arguments = (a, most_steps, class_shift(a), None::<Words<'_>>, longest);
        let (kernel, shape) = (kernels::key_rows(a.columns.wide), Shape::threads(a.rows));
        // SAFETY: there is a key for each row.
        unsafe { cuda.launch(kernel, shape, (arguments, keys.view_mut().words))? };
        let sorted = indices::sort(cuda, keys.view(), CLASSES << class_shift(a), false)?;
        measure(cuda, a, (most_steps, longest), Some(sorted))?.fill(cuda, a).map(Some)
    }

    pub fn count(&self) -> usize {
        self.list.span().len()
    }

    fn order(&self) -> Option<Words<'_>> {
        self.order.as_ref().map(|order| order.view().words)
    }

    pub(super) fn keeps_order(&self) -> bool {
        self.order.is_none()
    }

    /// Whether the lanes of a step mostly read neighbouring rows of B.
    pub(super) fn suits_columns(&self) -> bool {
        self.keeps_order() && 100 * self.steps_in_runs >= RUNS_PERCENT_FOR_COLUMNS * self.steps
    }
}

/// The bits of a row's key that are below its class.
fn class_shift(a: PatternRef<'_, Cuda>) -> usize {
    STEP_BITS + ((a.rows >> WINDOW_BITS) + 1).next_power_of_two().ilog2() as usize
}

fn measure(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    (most_steps, longest): (usize, usize),
    sorted: Option<Sorted>,
) -> Result<Measured> {
    let (keys, order) = sorted.map(|it| (it.keys, it.origins)).unzip();
    let [sorted_keys, sorted_rows] = [&keys, &order].map(|it| Some(it.as_ref()?.view().words));
    let (wide, classes) = (a.columns.wide, (a, most_steps, class_shift(a), sorted_keys, longest));
    let mut counts = cuda.allocate_indices(a.rows, false)?;
    let arguments = (classes, sorted_rows, counts.view_mut().words);
    // SAFETY: there is a count for each row, and rows are cut only if they are sorted.
    unsafe { cuda.launch(kernels::count_slices(wide), Shape::threads(a.rows), arguments)? };
    let firsts = cuda.offsets(counts.view())?;

    let (count, piece) = (firsts.total, most_steps * WARP);
    let mut list = cuda.allocate(count)?;
    let [mut steps, mut lines] =
        [cuda.allocate_indices(count, false)?, cuda.allocate_indices(count, false)?];
    let mut tallies = Scan::tallies(cuda, 1)?;
    let slices =
        (&mut list, count, sorted_rows, firsts.buffer.view().words, None::<Words<'_>>, most_steps);
    let sizes = (steps.view_mut().words, lines.view_mut().words, Scan::spare_tallies(&mut tallies));
    let shape = Shape::threads(count * WARP);
    // SAFETY: the slices were just counted, and each array has a place for each.
    unsafe { cuda.launch(kernels::measure_slices(wide), shape, (classes, slices, sizes))? };
    let scan = Scan::with_tallies(cuda, steps.view(), tallies)?;
    let (totals, steps) = (scan.totals()?, scan.offsets(false)?);
    let slicing = Slicing {
        list,
        order,
        firsts: firsts.buffer,
        words: cuda.allocate(0)?,
        most_steps,
        steps: totals.sum,
        steps_in_runs: totals.spare[0],
        pieces: if longest > piece { count.min(2 * a.nnz().div_ceil(piece)) } else { 0 },
    };
    Ok(Measured { slicing, sizes: [steps, lines] })
}

impl Measured {
    fn fill(self, cuda: &Cuda, a: PatternRef<'_, Cuda>) -> Result<Slicing> {
        let Self { mut slicing, sizes: [steps, lines] } = self;
        let lines = cuda.offsets(lines.view())?;
        // A product reads one step past a slice's last.
        slicing.words = cuda.allocate(lines.total * WORDS_PER_LINE + WARP)?;
        let count = slicing.count();
        let Slicing { list, order, firsts, words, most_steps, .. } = &mut slicing;
        let order = order.as_ref().map(|order| order.view().words);
        let slices = (list, count, order, firsts.view().words, words, *most_steps);
        let arguments = (a, slices, steps.view().words, lines.buffer.view().words);
        let (kernel, shape) =
            (kernels::fill_slice_columns(a.columns.wide), Shape::threads(count * WARP));
        // SAFETY: the lines were counted from the same slices.
        unsafe { cuda.launch(kernel, shape, arguments)? };
        Ok(slicing)
    }
}
