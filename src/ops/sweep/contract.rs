//! What a backend supplies, and its checked arguments.

use num_complex::Complex64;

use crate::base::sweep::Sweep;
use crate::base::{Result, Scalar};
use crate::device::{Device, Span, SpanMut};
use crate::matrix::Dense;
use crate::ops::spmm::contract::SpmmBackend;

/// A sweep, and all that it names. There is at least one column.
pub(crate) struct Pass<'a, T: Scalar, B: Device> {
    pub sweep: &'a Sweep,
    /// Of the blocks that it names.
    pub shape: (usize, usize),
    pub blocks: &'a mut [Dense<T, B>],
    /// One for each row.
    pub weights: Option<Span<'a, T, B>>,
    /// Row-major.
    pub registers: SpanMut<'a, Complex64, B>,
}

pub(crate) trait SweepBackend: SpmmBackend {
    fn sweep_kernels<T: Scalar>(&self) -> &dyn SweepKernels<T, Self>;
}

pub(crate) trait SweepKernels<T: Scalar, B: SpmmBackend> {
    fn run_pass(&self, pass: Pass<'_, T, B>) -> Result<()>;

    /// Multiplies one block into another and sums on the way, if A suits that. Returns whether. The
    /// blocks are single columns, and the sweep has sums and no updates.
    fn run_with_product(
        &self,
        a: &B::Repacked<T>,
        positions: [usize; 2],
        pass: Pass<'_, T, B>,
    ) -> Result<bool>;
}
