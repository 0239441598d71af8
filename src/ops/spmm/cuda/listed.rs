//! A prepared matrix's rows in clusters, for products with many columns.

use super::multiply::by_columns;
use super::tuning::{
    CLUSTER_ROUNDS, CLUSTER_ROWS, ENTRIES_PER_LISTED_GROUP, LISTED_BLOCK, LISTED_LANES_TO_FILL,
    LISTED_PANELS_ABREAST, MOST_LISTED_VECTORS, MOST_SPREAD_OF_LENGTHS, ROWS_TO_CLUSTER,
};
use crate::base::{Result, Value};
use crate::device::cuda::indices;
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::kernels::spmm::LISTED_LANES;
use crate::device::cuda::kernels::{WARP, WIDEST_LOAD};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::cuda::tuning::LONGEST_ROW_OF_ONE_GROUP;
use crate::device::{Cuda, IndexBuffer};
use crate::matrix::PatternRef;
use crate::ops::common::cuda::is_aligned;
use crate::ops::spmm::contract::Spmm;

/// Below this many rows and columns, a row's number and its length fit their words.
const TOO_LARGE: usize = 1 << 31;

pub(super) struct Listed(Buffer<[u64; 2]>);

impl Listed {
    /// `None` if some row is so long that it would hold up its block.
    pub fn new(cuda: &Cuda, a: PatternRef<'_, Cuda>) -> Result<Option<Self>> {
        let longest =
            LONGEST_ROW_OF_ONE_GROUP.max(MOST_SPREAD_OF_LENGTHS * a.nnz() / a.rows.max(1));
        let is_uneven = a.longest_row > longest.min(a.nnz() / WARP).max(LONGEST_ROW_OF_ONE_GROUP);
        if a.nnz() == 0 || is_uneven || a.rows.max(a.cols) >= TOO_LARGE {
            return Ok(None);
        }
        let is_graph = a.rows == a.cols && a.rows >= ROWS_TO_CLUSTER;
        let order = is_graph.then(|| cluster(cuda, a)).transpose()?;
        let mut list = cuda.allocate(a.rows)?;
        let (kernel, shape) = (kernels::list_in_order(a.columns.wide), Shape::threads(a.rows));
        // SAFETY: the order names each row once, and there is a place for each.
        unsafe { cuda.launch(kernel, shape, (a, order.as_ref(), &mut list))? };
        Ok(Some(Self(list)))
    }

    /// α and β are known and α is not zero. B has plain rows, which are less than 4 GiB apart and
    /// have no more columns than a launch has panels.
    pub fn multiply<T: Value>(&self, cuda: &Cuda, call: Spmm<'_, T, Cuda>) -> Result<()> {
        let Spmm { alpha, a, b, beta, c } = call;
        let (pattern, cols, widest) = (a.pattern, c.shape().1, WIDEST_LOAD / size_of::<T>());
        // The groups along a row set the order of its sum, so alignment must have no say in them.
        let vectors = cols.div_ceil(widest);
        let wanted = LISTED_LANES_TO_FILL / (pattern.rows * vectors);
        let useful = pattern.nnz() / pattern.rows / ENTRIES_PER_LISTED_GROUP;
        let along = 1usize << wanted.min(useful).clamp(1, WARP / LISTED_LANES).ilog2();

        let wide = pattern.columns.wide;
        let is_aligned = is_aligned(b) && (by_columns(c.frame) || is_aligned(c.view()));
        let (kernel, lanes, per_lane) = if !is_aligned {
            (kernels::multiply_listed_narrow::<T>(wide), LISTED_LANES, 1)
        } else if vectors <= LISTED_LANES / 2 {
            (kernels::multiply_listed_half::<T>(wide), LISTED_LANES / 2, widest)
        } else if MOST_LISTED_VECTORS >= 2 && vectors.is_multiple_of(2 * LISTED_LANES) {
            (kernels::multiply_listed_double::<T>(wide), LISTED_LANES, 2 * widest)
        } else {
            (kernels::multiply_listed_wide::<T>(wide), LISTED_LANES, widest)
        };
        let panels = cols.div_ceil(lanes * per_lane);
        let abreast = panels.next_power_of_two().min(LISTED_PANELS_ABREAST);
        let shape = Shape::blocks((pattern.rows * lanes * along).div_ceil(LISTED_BLOCK) * abreast)
            .with_block(LISTED_BLOCK)
            .with_panels(panels.div_ceil(abreast));
        let operands = (alpha, beta, &self.0, pattern.columns.words, a.values, b, c);
        let arguments = (operands, pattern.rows, cols, abreast.ilog2(), along.ilog2());
        // SAFETY: `ops` checked the shapes, the list is this pattern's, and the loads are aligned.
        unsafe { cuda.launch(kernel, shape, arguments) }
    }
}

/// The rows of a square pattern, with each cluster's together.
fn cluster(cuda: &Cuda, a: PatternRef<'_, Cuda>) -> Result<IndexBuffer<Cuda>> {
    let (wide, shape) = (a.columns.wide, Shape::threads(a.rows));
    let (mut labels, mut keys) = (cuda.allocate(a.rows)?, cuda.allocate_indices(a.rows, false)?);
    // SAFETY: there is a label and a key for each row, and every column is a row too.
    unsafe {
        cuda.launch(kernels::sow_seeds(wide), shape, (a.rows, CLUSTER_ROWS, &mut labels))?;
        for round in 1..=CLUSTER_ROUNDS {
            cuda.launch(kernels::grow_clusters(wide), shape, (a, round, &mut labels))?;
        }
        cuda.launch(kernels::key_by_seed(wide), shape, (a.rows, &labels, keys.view_mut().words))?;
    }
    Ok(indices::sort(cuda, keys.view(), a.rows, false)?.origins)
}
