//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Scalar, Value};
use crate::device::{Device, SpanMut};
use crate::matrix::{DenseMut, DenseRef, Geometry, PatternRef, Reading, StoredMatrix};
use crate::ops::rearrange::contract::RearrangeBackend;

/// `C ← α·A·B + β·C`, where C is not empty. A zero coefficient leaves its term unread.
pub(crate) struct Spmm<'a, T: Value, B: Device> {
    pub alpha: B::Factor<T::Wide>,
    pub a: StoredMatrix<'a, T, B>,
    pub b: DenseRef<'a, T, B>,
    pub beta: B::Factor<T::Wide>,
    pub c: DenseMut<'a, T, B>,
}

/// Products over one CSR pattern, whose dense operands are parts of those of an [`Spmm`].
pub(crate) struct Batch<'a, T, B: Device> {
    /// A contiguous row of A's values for each product.
    pub values: DenseRef<'a, T, B>,
    /// Of one product.
    pub cols: usize,
    /// The rows and columns from the corner of one product's operand to the next's.
    pub b_step: (usize, usize),
    pub c_step: (usize, usize),
}

impl<'a, T: Value, B: Device> Batch<'a, T, B> {
    pub fn len(&self) -> usize {
        self.values.shape().0
    }

    /// One of the products of `whole`.
    pub fn item<'w>(&self, whole: &'w mut Spmm<'_, T, B>, number: usize) -> Result<Spmm<'w, T, B>>
    where
        'a: 'w,
    {
        let Spmm { alpha, a, b, beta, .. } = *whole;
        let (rows, inner) = a.geometry.shape;
        let corner = |step: (usize, usize)| (number * step.0, number * step.1);
        let values = self.values.submatrix((number, 0), (1, a.pattern.nnz()))?;
        Ok(Spmm {
            alpha,
            a: StoredMatrix { values: values.span.take(a.pattern.nnz()), ..a },
            b: b.submatrix(corner(self.b_step), (inner, self.cols))?,
            beta,
            c: whole.c.view_mut().submatrix(corner(self.c_step), (rows, self.cols))?,
        })
    }
}

/// Sparse × dense.
pub(crate) trait SpmmBackend: RearrangeBackend {
    /// How a prepared matrix is arranged and shared out.
    type SpmmPlan: Send + Sync;

    fn plan_spmm(&self, a: PatternRef<'_, Self>, geometry: Geometry) -> Result<Self::SpmmPlan>;

    fn spmm_kernels<T: Value>(&self) -> &dyn SpmmKernels<T, Self>;

    fn row_scales_kernel<T: Scalar>(&self) -> &dyn RowScalesKernel<T, Self>;
}

/// Measures the rows of a matrix that may be prepared.
pub(crate) trait RowScalesKernel<T: Scalar, B: SpmmBackend> {
    /// Writes each row's largest magnitude. With a plan, A's values are [arranged](SpmmKernels::arrange).
    fn row_scales(
        &self,
        a: StoredMatrix<'_, T, B>,
        plan: Option<&B::SpmmPlan>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;
}

/// The work on values, which may be narrower than their sums.
pub(crate) trait SpmmKernels<T: Value, B: SpmmBackend> {
    /// With a plan, A's values are those that [`arrange`](Self::arrange) wrote.
    fn spmm(&self, call: Spmm<'_, T, B>, plan: Option<&B::SpmmPlan>) -> Result<()>;

    /// Multiplies by `call.a` as `reading` says, if that beats rearranging it. Returns whether.
    fn spmm_as_stored(&self, _call: &mut Spmm<'_, T, B>, _reading: Reading) -> Result<bool> {
        Ok(false)
    }

    /// Copies A's values in the order that its plan wants.
    fn arrange(
        &self,
        plan: &B::SpmmPlan,
        a: StoredMatrix<'_, T, B>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;

    fn spmm_batch(&self, whole: Spmm<'_, T, B>, batch: Batch<'_, T, B>) -> Result<()>;
}
