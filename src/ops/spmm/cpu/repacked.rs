//! A prepared matrix: its rows in slices of equal length, where that pays.

use std::sync::OnceLock;

use super::Multiplied;
use super::banded::Banded;
use super::kernels::bands::panel_bytes;
use super::multiply::Forms;
use super::sliced::Sliced;
use super::tuning::{BYTES_TO_BAND, PERCENT_OF_LOADS_TO_BAND};
use crate::base::{Result, Value, with_width};
use crate::device::{Array, Cpu, Span, Storage};
use crate::matrix::{Geometry, Pattern, StoredMatrix};
use crate::ops::rearrange::contract::GatherKernel;
use crate::ops::spmm::contract::{RepackedKernels, Spmm};

pub(crate) struct Repacked<T> {
    pattern: Pattern<Cpu>,
    geometry: Geometry,
    pub(super) sliced: Option<Sliced>,
    /// In the order of the slices, if there are any.
    values: Vec<T>,
    /// For columns that take one panel, and several. Each is made by the first product that uses it.
    banded: [OnceLock<Banded<T>>; 2],
}

impl<T: Value> Repacked<T> {
    /// The forms that a product with so many columns uses.
    pub(super) fn forms(&self, cpu: &Cpu, cols: usize) -> Result<Forms<'_, T>> {
        let sliced = self.sliced.as_ref();
        let Some(slices) = sliced.filter(|_| cols > 1 && cols * size_of::<T>() >= BYTES_TO_BAND)
        else {
            return Ok(Forms { sliced, banded: None });
        };
        let kind = usize::from(cols * size_of::<T>() > panel_bytes(cpu.simd()));
        let (banded, percent) = (&self.banded[kind], PERCENT_OF_LOADS_TO_BAND[kind]);
        if banded.get().is_none() {
            // Threads that race here make equal bands, and none waits for another's work.
            let a = self.pattern.view();
            let made = with_width!(a.columns.wide, W => Banded::new::<W>(cpu, a, slices, &self.values, percent));
            _ = banded.set(made?);
        }
        Ok(Forms { sliced, banded: banded.get() })
    }

    /// It has a meaning only together with the slices.
    pub(super) fn arranged(&self) -> StoredMatrix<'_, T, Cpu> {
        StoredMatrix {
            pattern: self.pattern.view(),
            geometry: self.geometry,
            values: self.values.span(),
        }
    }
}

impl<T: Multiplied> RepackedKernels<T, Cpu> for Cpu {
    fn repack(&self, a: StoredMatrix<'_, T, Cpu>) -> Result<Repacked<T>> {
        let StoredMatrix { pattern, geometry, values } = a;
        let mut repacked = Repacked {
            sliced: with_width!(pattern.columns.wide, W => Sliced::new::<W>(self, pattern, geometry))?,
            pattern: pattern.to_owned(self)?,
            geometry,
            values: self.zeros(values.len())?,
            banded: Default::default(),
        };
        self.refill(values, &mut repacked).map(|()| repacked)
    }

    fn refill(&self, values: Span<'_, T, Cpu>, to: &mut Repacked<T>) -> Result<()> {
        let Some(sliced) = &to.sliced else {
            return self.gather(values, 1, None, false, to.values.span_mut());
        };
        sliced.arrange(self, to.pattern.view(), values.as_slice(), &mut to.values);
        for banded in to.banded.iter_mut().filter_map(OnceLock::get_mut) {
            banded.refill(self, sliced, &to.values);
        }
        Ok(())
    }

    fn spmm_repacked(&self, call: Spmm<'_, T, Cpu, &Repacked<T>>) -> Result<()> {
        T::multiply_repacked(self, call)
    }
}
