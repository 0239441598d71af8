//! Half precision: operands are widened in work space, for the `f32` kernels.

use super::grid::Grid;
use super::memory::Scratch;
use super::spmm::Sliced;
use super::{Cpu, gather, softmax, spmm};
use crate::engine::{Batch, Engine, Mixed, Sampled, Spmm, Target};
use crate::error::Result;
use crate::matrix::{DenseMut, DenseRef, Frame, General, Layout};
use crate::scalar::Value;
use crate::storage::{Array, Indices, Span, SpanMut, Storage};

/// A row-major `f32` copy.
struct Widened<'h> {
    elements: Scratch<'h, f32>,
    frame: Frame,
}

impl<'h> Widened<'h> {
    /// With a zero `coefficient`, X is not read and the copy's contents are arbitrary.
    fn new<H: Value<Wide = f32>>(
        cpu: &'h Cpu,
        coefficient: f32,
        x: DenseRef<'_, H>,
    ) -> Result<Self> {
        let shape @ (rows, cols) = x.shape();
        let mut elements = cpu.scratch(rows * cols)?;
        let (from, to) = (Grid::reading(x), Grid::row_major(elements.as_mut_slice(), cols));
        if coefficient != 0.0 && cols > 0 {
            // SAFETY: both have X's shape, and the ranges are disjoint.
            let widen =
                |rows| unsafe { to.update(from, rows, cols, |value, to| *to = value.widen()) };
            cpu.team(rows * cols).run_ranges(rows, widen);
        }
        Ok(Self { elements, frame: Frame::packed(shape, Layout::RowMajor) })
    }

    fn view(&self) -> DenseRef<'_, f32> {
        DenseRef { span: self.elements.span(), frame: self.frame, conjugated: false }
    }

    fn view_mut(&mut self) -> DenseMut<'_, f32> {
        DenseMut { span: self.elements.span_mut(), frame: self.frame }
    }

    fn narrow_into<H: Value<Wide = f32>>(self, cpu: &Cpu, mut x: DenseMut<'_, H>) {
        assert_eq!(x.shape(), self.frame.shape);
        let ((rows, cols), from, to) =
            (x.shape(), Grid::reading(self.view()), Grid::writing(&mut x));
        // SAFETY: both have X's shape, and the ranges are disjoint.
        let narrow =
            |rows| unsafe { to.update(from, rows, cols, |value, to| *to = H::narrow(value)) };
        cpu.team(rows * cols).run_ranges(rows, narrow);
    }
}

fn multiply<H: Value<Wide = f32>>(
    cpu: &Cpu,
    call: Spmm<'_, H, Cpu>,
    plan: Option<&Option<Sliced>>,
) -> Result<()> {
    let Spmm { alpha, a: General { pattern, geometry, values }, b, beta, c } = call;
    let (values, b) =
        (Widened::new(cpu, alpha, values.as_slice().into())?, Widened::new(cpu, alpha, b)?);
    let (a, mut sums) = (
        General { pattern, geometry, values: values.view().span },
        Widened::new(cpu, beta, c.view())?,
    );
    cpu.mixed::<f32>().spmm(Spmm { alpha, a, b: b.view(), beta, c: sums.view_mut() }, plan)?;
    sums.narrow_into(cpu, c);
    Ok(())
}

fn sample<H: Value<Wide = f32>>(cpu: &Cpu, call: Sampled<'_, H, Cpu>) -> Result<()> {
    let Sampled { alpha, a, b, beta, c: Target { pattern, geometry, values } } = call;
    let (a, b, values) = (
        Widened::new(cpu, alpha, a)?,
        Widened::new(cpu, alpha, b)?,
        DenseMut::from(values.into_slice()),
    );
    let mut sums = Widened::new(cpu, beta, values.view())?;
    let c = Target { pattern, geometry, values: sums.view_mut().span };
    cpu.mixed::<f32>().sddmm(Sampled { alpha, a: a.view(), b: b.view(), beta, c })?;
    sums.narrow_into(cpu, values);
    Ok(())
}

macro_rules! impl_mixed {
    ($($half:ty),*) => {$(
        impl Mixed<$half, Cpu> for Cpu {
            fn gather(
                &self,
                from: Span<'_, $half, Cpu>,
                block_len: usize,
                sources: Option<Indices<'_, Cpu>>,
                conjugate: bool,
                to: SpanMut<'_, $half, Cpu>,
            ) -> Result<()> {
                gather::gather(self, from, block_len, sources, conjugate, to.into_slice());
                Ok(())
            }

            fn spmm(&self, call: Spmm<'_, $half, Cpu>, plan: Option<&Option<Sliced>>) -> Result<()> {
                multiply(self, call, plan)
            }

            fn arrange(
                &self,
                plan: &Option<Sliced>,
                a: General<'_, $half, Cpu>,
                to: SpanMut<'_, $half, Cpu>,
            ) -> Result<()> {
                spmm::arrange(self, plan.as_ref(), a, to.into_slice());
                Ok(())
            }

            fn spmm_batch(&self, whole: Spmm<'_, $half, Cpu>, batch: Batch<'_, $half, Cpu>) -> Result<()> {
                spmm::multiply_batch(self, whole, batch)
            }

            fn sddmm(&self, call: Sampled<'_, $half, Cpu>) -> Result<()> {
                sample(self, call)
            }

            fn softmax(&self, a: Target<'_, $half, Cpu>) -> Result<()> {
                softmax::normalize(self, a);
                Ok(())
            }
        }
    )*};
}

impl_mixed!(half::f16, half::bf16);
