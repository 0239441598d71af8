//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Scalar};
use crate::device::{Device, Storage};
use crate::matrix::{Pattern, PatternAndValues, PatternRef, StoredMatrix, Target};
use crate::ops::rearrange::contract::{Marks, RearrangeBackend};

/// `α·A·B`, plus `β·D` if there is an addend.
pub(crate) struct Product<'a, T: Copy, B: Storage> {
    pub alpha: B::Factor<T>,
    pub a: StoredMatrix<'a, T, B>,
    pub b: StoredMatrix<'a, T, B>,
    pub addend: Option<(B::Factor<T>, StoredMatrix<'a, T, B>)>,
}

/// The patterns of `A·B + D`.
pub(crate) struct Terms<'a, B: Storage> {
    pub a: PatternRef<'a, B>,
    pub b: PatternRef<'a, B>,
    pub d: Option<PatternRef<'a, B>>,
}

impl<'a, T: Copy, B: Storage> Product<'a, T, B> {
    pub fn terms(&self) -> Terms<'a, B> {
        Terms { a: self.a.pattern, b: self.b.pattern, d: self.addend.map(|(_, d)| d.pattern) }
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

/// Operands of one call have equally wide columns.
pub(crate) trait SpgemmBackend: RearrangeBackend {
    /// What the numeric phase needs from the analysis, besides the result's pattern.
    type ProductPlan: Send + Sync;

    /// The number of entries of a product, without storing them.
    fn count_product(&self, terms: Terms<'_, Self>) -> Result<usize>;

    /// `value_bytes` is what each entry will need besides its column, or zero if that is unknown.
    fn product_pattern(
        &self,
        terms: Terms<'_, Self>,
        value_bytes: usize,
    ) -> Result<(Pattern<Self>, Self::ProductPlan)>;

    /// Adds to the plan of a product of CSR matrices what pays only if it is used repeatedly.
    fn plan_reuse(
        &self,
        terms: Terms<'_, Self>,
        c: PatternRef<'_, Self>,
        plan: &mut Self::ProductPlan,
    ) -> Result<()>;

    fn product_kernels<T: Scalar>(&self) -> &dyn ProductKernels<T, Self>;

    fn masked_kernel<T: Scalar>(&self) -> &dyn MaskedKernel<T, Self>;
}

/// The values of a product.
pub(crate) trait ProductKernels<T: Scalar, B: SpgemmBackend> {
    fn product_values(
        &self,
        plan: &B::ProductPlan,
        product: Product<'_, T, B>,
        c: Target<'_, T, B>,
    ) -> Result<()>;

    /// Both phases of a product of CSR matrices at once.
    fn fused_product(&self, product: Product<'_, T, B>) -> Result<PatternAndValues<T, B>>;
}

/// Computes only what a mask asks for.
pub(crate) trait MaskedKernel<T: Scalar, B: Device> {
    /// Writes a product of CSR matrices with no addend on the entries of `mask` that have a term,
    /// and marks those.
    fn masked_product(
        &self,
        product: Product<'_, T, B>,
        mask: Target<'_, T, B>,
    ) -> Result<Marks<B>>;
}
