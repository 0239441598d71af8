//! The terms of each entry of a product, listed for a numeric phase that is to be repeated.

use super::summing_warps;
use super::tuning::PAIR_STRIDE;
use crate::base::Result;
use crate::device::cuda::indices::Scan;
use crate::device::cuda::kernels::spgemm as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Array, Cuda, IndexBuffer, Indices, Storage};
use crate::matrix::PatternRef;
use crate::ops::spgemm::contract::Terms;

type Tiles = Buffer<[u32; 4]>;

pub(crate) struct Pairs {
    tiles: Tiles,
    starts: Buffer<u16>,
    factors: Buffer<u16>,
    entries: Buffer<u32>,
}

impl Pairs {
    /// For so many terms, which are few enough for 31 bits. `None` if some tile's numbers need more than 16.
    pub fn list(
        cuda: &Cuda,
        terms: Terms<'_, Cuda>,
        c: PatternRef<'_, Cuda>,
        pieces: Indices<'_, Cuda>,
        total: usize,
    ) -> Result<Option<Self>> {
        let wide = c.columns.wide;
        let tiles = total.div_ceil(PAIR_STRIDE);
        let mut pairs = Self {
            tiles: cuda.allocate(tiles + 1)?,
            starts: cuda.allocate(c.nnz() + 1)?,
            factors: cuda.allocate(total)?,
            entries: cuda.allocate(total)?,
        };
        let (mut counts, (warps, most)) =
            (cuda.allocate_indices(c.nnz(), false)?, summing_warps(c.rows, c, 4));
        let walk = |counts: &mut IndexBuffer<Cuda>,
                    starts: Option<&IndexBuffer<Cuda>>,
                    pairs: &mut Self| {
            let (starts, blocks) =
                (starts.map(|starts| starts.view().words), Shape::blocks(pieces.len() / 2));
            // SAFETY: C's pattern and the pieces are the product's, and the terms were counted.
            unsafe {
                let listing = (counts.view_mut().words, starts, pairs.writing());
                cuda.launch(kernels::list_pieces(wide), blocks, (terms, c, listing, pieces.words))?;
                let listing = (counts.view_mut().words, starts, pairs.writing());
                cuda.launch(kernels::list_rows(wide), warps, (terms, c, listing, most))
            }
        };
        walk(&mut counts, None, &mut pairs)?;
        let (starts, mut misfits) =
            (Scan::new(cuda, counts.view())?.offsets(false)?, cuda.zeros::<usize>(1)?);
        walk(&mut counts, Some(&starts), &mut pairs)?;

        let arguments =
            (terms.a, c, starts.view().words, pairs.writing(), (tiles, PAIR_STRIDE), &mut misfits);
        // SAFETY: there is a start for each entry and a place for each tile, and one more of each.
        unsafe {
            cuda.launch(
                kernels::cut_pairs(wide),
                Shape::threads(c.nnz().max(tiles) + 1),
                arguments,
            )?
        };
        Ok((cuda.download(misfits.span())?[0] == 0).then_some(pairs))
    }

    /// A block for each tile.
    pub fn shape(&self) -> Shape {
        Shape::blocks(self.tiles.span().len() - 1)
    }

    pub fn reading(&self) -> (&Tiles, &Buffer<u16>, &Buffer<u16>, &Buffer<u32>) {
        (&self.tiles, &self.starts, &self.factors, &self.entries)
    }

    fn writing(&mut self) -> (&mut Tiles, &mut Buffer<u16>, &mut Buffer<u16>, &mut Buffer<u32>) {
        (&mut self.tiles, &mut self.starts, &mut self.factors, &mut self.entries)
    }
}
