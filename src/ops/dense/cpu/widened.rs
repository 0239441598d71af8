//! Half precision: operands are widened in work space, for the `f32` kernels.

use crate::base::{Result, Value};
use crate::device::cpu::memory::Scratch;
use crate::device::{Array, Cpu, Storage};
use crate::matrix::{DenseMut, DenseRef, Frame, Layout};
use crate::ops::common::cpu::grid::Grid;

/// A row-major `f32` copy.
pub(crate) struct Widened<'h> {
    elements: Scratch<'h, f32>,
    frame: Frame,
}

impl<'h> Widened<'h> {
    /// With a zero `coefficient`, X is not read and the copy's contents are arbitrary.
    pub(crate) fn new<H: Value<Wide = f32>>(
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

    pub(crate) fn view(&self) -> DenseRef<'_, f32> {
        DenseRef { span: self.elements.span(), frame: self.frame, conjugated: false }
    }

    pub(crate) fn view_mut(&mut self) -> DenseMut<'_, f32> {
        DenseMut { span: self.elements.span_mut(), frame: self.frame }
    }

    pub(crate) fn narrow_into<H: Value<Wide = f32>>(self, cpu: &Cpu, mut x: DenseMut<'_, H>) {
        assert_eq!(x.shape(), self.frame.shape);
        let ((rows, cols), from, to) =
            (x.shape(), Grid::reading(self.view()), Grid::writing(&mut x));
        // SAFETY: both have X's shape, and the ranges are disjoint.
        let narrow =
            |rows| unsafe { to.update(from, rows, cols, |value, to| *to = H::narrow(value)) };
        cpu.team(rows * cols).run_ranges(rows, narrow);
    }
}
