//! The checked arguments of each operation.

use super::{Schedule, SourceCodes};
use crate::descriptor::{Diagonal, Triangle};
use crate::matrix::{DenseMut, DenseRef, General, Geometry, PatternRef};
use crate::ops::Backend;
use crate::storage::{Span, SpanMut, Storage};

/// `C ← α·A·B + β·C`, where C is not empty. A zero coefficient leaves its term unread.
pub(crate) struct Spmm<'a, T, B: Backend> {
    pub alpha: T,
    pub a: General<'a, T, B>,
    pub b: DenseRef<'a, T, B>,
    pub beta: T,
    pub c: DenseMut<'a, T, B>,
}

/// `α·A + β·B`.
pub(crate) struct Sum<'a, T, B: Storage> {
    pub alpha: T,
    pub a: General<'a, T, B>,
    pub beta: T,
    pub b: General<'a, T, B>,
}

/// `α·A·B`, plus `β·D` if there is an addend.
pub(crate) struct Product<'a, T, B: Storage> {
    pub alpha: T,
    pub a: General<'a, T, B>,
    pub b: General<'a, T, B>,
    pub addend: Option<(T, General<'a, T, B>)>,
}

/// The patterns of `A·B + D`.
pub(crate) struct Terms<'a, B: Storage> {
    pub a: PatternRef<'a, B>,
    pub b: PatternRef<'a, B>,
    pub d: Option<PatternRef<'a, B>>,
}

/// A sparse result whose pattern is known, and whose values are to be overwritten.
pub(crate) struct Target<'a, T, B: Storage> {
    pub pattern: PatternRef<'a, B>,
    pub geometry: Geometry,
    pub values: SpanMut<'a, T, B>,
}

/// `A·X = α·B`, where X is not empty. Zero α makes X zero, and leaves A and B unread.
pub(crate) struct Solve<'a, T, B: Backend> {
    pub alpha: T,
    pub schedule: &'a Schedule<B>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
    pub geometry: Geometry,
    /// The stored matrix's codes, in which the schedule names its sources.
    pub codes: SourceCodes,
    /// One block for each of the schedule's entries.
    pub values: Span<'a, T, B>,
    /// `None` if B is what X holds now.
    pub b: Option<DenseRef<'a, T, B>>,
    pub x: DenseMut<'a, T, B>,
}

impl<'a, T: Copy, B: Storage> Product<'a, T, B> {
    pub fn terms(&self) -> Terms<'a, B> {
        Terms { a: self.a.pattern, b: self.b.pattern, d: self.addend.map(|(_, d)| d.pattern) }
    }
}

impl<T: Copy, B: Storage> Copy for Sum<'_, T, B> {}

impl<T: Copy, B: Storage> Clone for Sum<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy, B: Storage> Copy for Product<'_, T, B> {}

impl<T: Copy, B: Storage> Clone for Product<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Storage> Copy for Terms<'_, B> {}

impl<B: Storage> Clone for Terms<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}
