//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Scalar, Value};
use crate::device::{Device, Span, SpanMut};
use crate::matrix::{DenseMut, DenseRef, Reading, StoredMatrix};
use crate::ops::rearrange::contract::RearrangeBackend;

/// `C ← α·A·B + β·C`, where C is not empty. A zero coefficient leaves its term unread.
pub(crate) struct Spmm<'a, T: Value, B: Device, A = StoredMatrix<'a, T, B>> {
    pub alpha: B::Factor<T::Wide>,
    pub a: A,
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

impl<'a, T: Value, B: Device, A> Spmm<'a, T, B, A> {
    /// This call, on another form of A.
    pub fn with<Other>(self, a: Other) -> Spmm<'a, T, B, Other> {
        let Self { alpha, b, beta, c, .. } = self;
        Spmm { alpha, a, b, beta, c }
    }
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
    /// A prepared matrix. It may have any format and size that keeps every bit of the values.
    type Repacked<T: Value>: Send + Sync;

    fn spmm_kernels<T: Value>(&self) -> &dyn SpmmKernels<T, Self>;

    fn repacked_kernels<T: Value>(&self) -> &dyn RepackedKernels<T, Self>;

    fn row_scales_kernels<T: Scalar>(&self) -> &dyn RowScalesKernels<T, Self>;
}

/// Products with a matrix as it is stored. The values may be narrower than their sums.
pub(crate) trait SpmmKernels<T: Value, B: Device> {
    fn spmm(&self, call: Spmm<'_, T, B>) -> Result<()>;

    /// Multiplies by `call.a` as `reading` says, if that beats rearranging it. Returns whether.
    fn spmm_as_stored(&self, _call: &mut Spmm<'_, T, B>, _reading: Reading) -> Result<bool> {
        Ok(false)
    }

    fn spmm_batch(&self, whole: Spmm<'_, T, B>, batch: Batch<'_, T, B>) -> Result<()>;
}

/// Making a prepared matrix, and multiplying by it.
pub(crate) trait RepackedKernels<T: Value, B: SpmmBackend> {
    fn repack(&self, a: StoredMatrix<'_, T, B>) -> Result<B::Repacked<T>>;

    /// Takes new values on the pattern that was repacked, in its order.
    fn refill(&self, values: Span<'_, T, B>, to: &mut B::Repacked<T>) -> Result<()>;

    fn spmm_repacked(&self, call: Spmm<'_, T, B, &B::Repacked<T>>) -> Result<()>;
}

/// Writes each row's largest magnitude.
pub(crate) trait RowScalesKernels<T: Scalar, B: SpmmBackend> {
    fn of_stored(&self, a: StoredMatrix<'_, T, B>, to: SpanMut<'_, T, B>) -> Result<()>;

    fn of_repacked(&self, a: &B::Repacked<T>, to: SpanMut<'_, T, B>) -> Result<()>;
}
