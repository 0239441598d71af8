//! A prepared matrix: its rows in slices of equal length, where that pays.

use super::Multiplied;
use super::sliced::Sliced;
use crate::base::{Result, with_width};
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
}

impl<T> Repacked<T> {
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
        };
        self.refill(values, &mut repacked).map(|()| repacked)
    }

    fn refill(&self, values: Span<'_, T, Cpu>, to: &mut Repacked<T>) -> Result<()> {
        let Some(sliced) = &to.sliced else {
            return self.gather(values, 1, None, false, to.values.span_mut());
        };
        sliced.arrange(self, to.pattern.view(), values.as_slice(), &mut to.values);
        Ok(())
    }

    fn spmm_repacked(&self, call: Spmm<'_, T, Cpu, &Repacked<T>>) -> Result<()> {
        let a = call.a;
        T::multiply(self, call.with(a.arranged()), a.sliced.as_ref())
    }
}
