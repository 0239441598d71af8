//! The order of a factorisation's entries, and where each finds its terms.

use crate::base::{Result, Triangle, needs_wide};
use crate::device::cuda::indices;
use crate::device::cuda::kernels::KEYS_PER_LEVEL;
use crate::device::cuda::kernels::incomplete as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Cuda, IndexBuffer};
use crate::matrix::PatternRef;
use crate::ops::elementwise::contract::ElementwiseBackend;
use crate::ops::rearrange::contract::{Keep, Remap, Remapping};
use crate::ops::triangular::contract::{Order, System};
use crate::ops::triangular::cuda::levels::Levels;
use crate::ops::triangular::cuda::tasks::Tasks;

pub(crate) struct Plan {
    /// `None` for Cholesky, whose columns are its rows.
    pub(super) transpose: Option<Remap<Cuda>>,
    /// Whether each entry has no terms. Only the others have a slot.
    pub(super) is_given: Buffer<u8>,
    pub(super) slots: usize,
    /// The entry in each slot.
    pub(super) entries: IndexBuffer<Cuda>,
    /// As `Crossings` in `cuda-kernels/incomplete/crossings.cuh`.
    pub(super) crossings: IndexBuffer<Cuda>,
    pub(super) tasks: Tasks,
    pub(super) levels: usize,
}

impl Plan {
    /// Waits for the device.
    pub(super) fn new(cuda: &Cuda, a: PatternRef<'_, Cuda>, is_cholesky: bool) -> Result<Self> {
        let transpose =
            (!is_cholesky).then(|| cuda.transpose_pattern(a, Keep::ForOneCall)).transpose()?;
        let by_column = transpose.as_ref().map_or(a, |it| it.pattern.view());
        // A pivot's column is taken along with its row, so both wait for what either needs.
        let both = (!is_cholesky).then(|| cuda.sum_pattern(a, by_column)).transpose()?;
        let pattern = both.as_ref().map_or(a, |(pattern, _)| pattern.view());
        let system =
            System { pattern, sources: None, triangle: Triangle::Lower, order: Order::ByLevel };
        let Levels { of_rows, count: levels, .. } = Levels::find(cuda, &system)?;
        drop(both);

        let (nnz, wide, last_key) = (a.nnz(), a.columns.wide, levels * KEYS_PER_LEVEL);
        let mut keys = cuda.allocate_indices(nnz, needs_wide(last_key))?;
        let (mut rows, mut is_given) = (cuda.allocate_indices(nnz, wide)?, cuda.allocate(nnz)?);
        let of_rows = of_rows.as_ref().map(|levels| levels.view().words);
        let outputs = (&mut keys, rows.view_mut().words, &mut is_given);
        let arguments = (a, by_column, of_rows, last_key, outputs);
        // SAFETY: both patterns are square, each row has a level, and each entry a place in each output.
        let given = cuda.tally(|given| unsafe {
            cuda.launch(kernels::key_entries(wide), Shape::entries(nnz), (arguments, given))
        })?;
        let (sorted, slots) =
            (indices::sort(cuda, keys.view(), last_key + 1, needs_wide(nnz))?, nnz - given);
        drop(keys);

        let mut crossings = cuda.allocate_indices(4 * slots, needs_wide(nnz))?;
        let arguments = (a, by_column, rows.view().words, &sorted.origins, &mut crossings, slots);
        // SAFETY: the slots name entries, and each has its four bounds.
        unsafe { cuda.launch(kernels::list_crossings(wide), Shape::threads(slots), arguments)? };
        let tasks = Tasks::cut(cuda, &sorted, slots)?;
        Ok(Self { transpose, is_given, entries: sorted.origins, crossings, slots, tasks, levels })
    }
}
