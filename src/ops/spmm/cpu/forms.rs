//! The forms in which a product takes a prepared matrix.

use super::banded::Banded;
use super::kernels::rows::{ByRows, Strip};
use super::multiply::multiply_rows;
use super::sliced::Sliced;
#[cfg(target_arch = "x86_64")]
use super::stepped::Stepped;
use super::window::Window;
use crate::base::{Scalar, Width};
use crate::device::Cpu;
use crate::ops::common::cpu::blocks::Blocks;

/// Invariant: the other forms were made from the slices, and suit the product's columns, its type
/// and its processor.
#[derive(Clone, Copy)]
pub(crate) struct Forms<'a, T> {
    pub sliced: &'a Sliced,
    #[cfg(target_arch = "x86_64")]
    pub stepped: Option<&'a Stepped<T>>,
    pub banded: Option<&'a Banded<T>>,
    /// The values in the order of CSR, if a window that has no bands is better off with them.
    pub in_order: Option<&'a [T]>,
    /// Whether each thread takes its windows from the last to the first.
    pub backwards: bool,
}

impl<'a, T: Scalar> Forms<'a, T> {
    pub fn only(sliced: &'a Sliced) -> Self {
        Self {
            sliced,
            #[cfg(target_arch = "x86_64")]
            stepped: None,
            banded: None,
            in_order: None,
            backwards: false,
        }
    }

    pub fn has_bands(&self, window: usize) -> bool {
        self.banded.is_some_and(|it| it.window(window).is_some())
    }

    /// All values in the order of CSR, if so many columns, which must be several, would take every
    /// window in that form.
    pub fn as_csr(&self, cpu: &Cpu, cols: usize, arranged: &'a [T]) -> Option<&'a [T]> {
        let is_csr = |(number, window): (usize, &Window)| {
            (window.is_plain || window.wants_order(cpu.simd(), cols * size_of::<T>()))
                && !self.has_bands(number)
        };
        let all_are = self.sliced.windows().iter().enumerate().all(is_csr);
        // There is a copy if any such window is not plain.
        all_are.then(|| self.in_order.unwrap_or(arranged))
    }

    /// Multiplies a window's rows, which must be the strip's, in the best form that it has. The
    /// strip's values must be those that the slices have arranged.
    #[inline(always)]
    pub fn multiply<W: Width>(
        &self,
        cpu: &Cpu,
        window: usize,
        strip: Strip<Blocks<'_, T>, T>,
        by_rows: bool,
    ) {
        #[cfg(target_arch = "x86_64")]
        if let Some(steps) = self.stepped.and_then(|it| it.window(window)) {
            // SAFETY: the invariants, and a single column is contiguous wherever there are slices.
            return unsafe { strip.with(steps).multiply() };
        }
        if by_rows && let Some(bands) = self.banded.and_then(|it| it.window(window)) {
            // SAFETY: the strip's invariant, and the bands are those of its rows.
            return unsafe { cpu.simd.run(ByRows(strip.with(bands))) };
        }
        let own = &self.sliced.windows()[window];
        let in_order = self
            .in_order
            .filter(|_| by_rows && own.wants_order(cpu.simd(), strip.cols * size_of::<T>()));
        match in_order.or(own.is_plain.then_some(strip.a.values)) {
            Some(values) => {
                multiply_rows::<T, W>(cpu, Strip { a: Blocks { values, ..strip.a }, ..strip });
            }
            None => self.sliced.multiply(cpu, window, strip, by_rows),
        }
    }
}
