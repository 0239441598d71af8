//! What an analysis keeps of a product's terms, so that its numeric phase need not search.

use super::fits_31_bits;
use super::pairs::Pairs;
use super::places::Places;
use super::tuning::SHARE_FOR_LISTS;
use crate::base::Result;
use crate::device::cuda::kernels::spgemm as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Indices};
use crate::matrix::PatternRef;
use crate::ops::spgemm::contract::Terms;

pub(super) enum Lists {
    /// Two bytes for each term, where the rows of B are long and those of C fit shared memory.
    Places(Places),
    /// Six bytes for each term, and two for each entry.
    Pairs(Pairs),
}

impl Lists {
    /// `None` if there is a D, or the lists would be too large for their cap or their numbers.
    pub fn new(
        cuda: &Cuda,
        terms: Terms<'_, Cuda>,
        c: PatternRef<'_, Cuda>,
        pieces: Indices<'_, Cuda>,
    ) -> Result<Option<Self>> {
        if terms.d.is_some() || c.nnz() == 0 || !fits_31_bits(terms.a.nnz().max(terms.b.nnz())) {
            return Ok(None);
        }
        let (kernel, shape) = (kernels::count_terms(c.columns.wide), Shape::threads(terms.a.nnz()));
        // SAFETY: `ops` checked the shapes, and the total is zero.
        let total = cuda.tally(|total| unsafe { cuda.launch(kernel, shape, (terms, total)) })?;
        let fits =
            |bytes| fits_31_bits(total) && bytes <= cuda.device().memory_bytes / SHARE_FOR_LISTS;
        if fits(2 * total + 4 * c.rows)
            && let Some(places) = Places::list(cuda, terms, c, total)?
        {
            return Ok(Some(Self::Places(places)));
        }
        if !fits(6 * total + 2 * c.nnz()) {
            return Ok(None);
        }
        Ok(Pairs::list(cuda, terms, c, pieces, total)?.map(Self::Pairs))
    }
}
