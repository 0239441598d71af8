//! Row offsets as users see them.

use std::fmt;
use std::ops::Range;

use crate::base::{Index, Width};
use crate::device::{Cpu, Indices};

/// Where each row starts among the entries, from zero, followed by their number.
///
/// It is an iterator, and [`as_slice`](Self::as_slice) borrows the array itself.
#[derive(Clone)]
pub struct RowOffsets<'a> {
    stored: Indices<'a, Cpu>,
    left: Range<usize>,
}

impl<'a> RowOffsets<'a> {
    pub(crate) fn new(stored: Indices<'a, Cpu>) -> Self {
        Self { stored, left: 0..stored.len() }
    }

    /// The offsets that are left, without a copy, if `O` has their width and holds them all.
    ///
    /// A matrix keeps the width of the offsets that it was built from, and sparlin's own results
    /// have 64 bits where they need them. One of `u32` and `u64` always serves, unless a view
    /// borrows offsets that do not start at zero.
    ///
    /// ```
    /// let a = sparlin::Csr::<f64>::from_triplets((2, 2), [(0, 0, 1.0), (1, 0, 2.0), (1, 1, 3.0)])?;
    /// assert_eq!(a.row_offsets().as_slice::<i32>(), Some(&[0, 1, 3][..]));
    /// assert_eq!(a.row_offsets().as_slice::<i64>(), None);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    pub fn as_slice<O: Index>(&self) -> Option<&'a [O]> {
        let largest = self.stored.get(self.stored.len() - 1);
        (O::Width::WIDE == self.stored.wide
            && self.stored.base == 0
            && O::check_fits(largest).is_ok())
        .then(|| bytemuck::cast_slice(&self.stored.stored::<O::Width>()[self.left.clone()]))
    }
}

impl Iterator for RowOffsets<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<usize> {
        self.left.nth(skipped).map(|row| self.stored.get(row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl DoubleEndedIterator for RowOffsets<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<usize> {
        self.left.next_back().map(|row| self.stored.get(row))
    }
}

impl ExactSizeIterator for RowOffsets<'_> {}

impl fmt::Debug for RowOffsets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
