//! A prepared matrix: its rows in slices of equal length, where that pays.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::Multiplied;
use super::banded::Banded;
use super::forms::Forms;
use super::kernels::bands::panel_bytes;
use super::sliced::Sliced;
#[cfg(target_arch = "x86_64")]
use super::stepped::Stepped;
use super::tuning::{BYTES_TO_BAND, ENTRIES_TO_TAKE_TURNS, PERCENT_OF_LOADS_TO_BAND};
use super::window::Window;
use crate::base::{Result, Scalar, Value, with_width};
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
    /// For one column. Like the bands, it is made by the first product that uses it.
    #[cfg(target_arch = "x86_64")]
    stepped: OnceLock<Stepped<T>>,
    /// For columns that take one panel, and several.
    banded: [OnceLock<Banded<T>>; 2],
    /// For many columns, where neither bands nor slices pay.
    in_order: OnceLock<Vec<T>>,
    /// Products take turns in their direction, so that each starts with what is still in the cache.
    went_backwards: AtomicBool,
}

type WithForms<'a, T> = (StoredMatrix<'a, T, Cpu>, Option<Forms<'a, T>>);

impl<T: Scalar> Repacked<T> {
    /// The matrix that a product with so many columns takes, and its forms.
    #[inline(always)]
    pub(super) fn for_product(&self, cpu: &Cpu, cols: usize) -> Result<WithForms<'_, T>> {
        let (a, forms) = (self.arranged(), self.forms(cpu, cols)?);
        // A small matrix has too few windows to share out evenly, and its rows may do as well.
        let small = forms.filter(|_| cols > 1 && self.values.len() < ENTRIES_TO_TAKE_TURNS);
        Ok(match small.and_then(|forms| forms.as_csr(cpu, cols, &self.values)) {
            Some(values) => (StoredMatrix { values: values.into(), ..a }, None),
            None => (a, forms),
        })
    }

    fn forms(&self, cpu: &Cpu, cols: usize) -> Result<Option<Forms<'_, T>>> {
        let Some(sliced) = &self.sliced else { return Ok(None) };
        let (mut forms, values) = (Forms::only(sliced), self.values.as_slice());
        if values.len() >= ENTRIES_TO_TAKE_TURNS {
            forms.backwards = !self.went_backwards.fetch_not(Relaxed);
        }
        #[cfg(target_arch = "x86_64")]
        if cols == 1 && !T::IS_COMPLEX && cpu.simd() == crate::device::cpu::simd::SimdLevel::Avx512
        {
            forms.stepped = Some(made_once(&self.stepped, || {
                let a = self.pattern.view();
                with_width!(a.columns.wide, W => Stepped::new::<W>(cpu, a, sliced, values))
            })?);
        }
        if cols > 1 && cols * size_of::<T>() >= BYTES_TO_BAND {
            let kind = usize::from(cols * size_of::<T>() > panel_bytes(cpu.simd()));
            forms.banded = Some(made_once(&self.banded[kind], || {
                let (a, percent) = (self.pattern.view(), PERCENT_OF_LOADS_TO_BAND[kind]);
                with_width!(a.columns.wide, W => Banded::new::<W>(cpu, a, sliced, values, percent))
            })?);
        }
        let needs_order = |(number, window): (usize, &Window)| {
            window.wants_order(cpu.simd(), cols * size_of::<T>()) && !forms.has_bands(number)
        };
        if cols > 1 && sliced.windows().iter().enumerate().any(needs_order) {
            forms.in_order = Some(made_once(&self.in_order, || {
                let mut restored = cpu.memory.zeros(values.len())?;
                sliced.restore(cpu, self.pattern.view(), values, &mut restored);
                Ok(restored)
            })?);
        }
        Ok(Some(forms))
    }
}

/// Threads that race here make equal forms, and none waits for another's work.
fn made_once<F>(form: &OnceLock<F>, make: impl FnOnce() -> Result<F>) -> Result<&F> {
    match form.get() {
        Some(form) => Ok(form),
        None => make().map(|made| form.get_or_init(|| made)),
    }
}

impl<T: Value> Repacked<T> {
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
            sliced: match T::IS_WIDENED {
                true => None,
                false => {
                    with_width!(pattern.columns.wide, W => Sliced::new::<W>(self, pattern, geometry))?
                }
            },
            pattern: pattern.to_owned(self)?,
            geometry,
            values: self.zeros(values.len())?,
            #[cfg(target_arch = "x86_64")]
            stepped: OnceLock::new(),
            banded: Default::default(),
            in_order: OnceLock::new(),
            went_backwards: AtomicBool::new(true),
        };
        self.refill(values, &mut repacked).map(|()| repacked)
    }

    fn refill(&self, values: Span<'_, T, Cpu>, to: &mut Repacked<T>) -> Result<()> {
        let Some(sliced) = &mut to.sliced else {
            return self.gather(values, 1, None, false, to.values.span_mut());
        };
        sliced.arrange(self, to.pattern.view(), values.as_slice(), &mut to.values);
        #[cfg(target_arch = "x86_64")]
        if let Some(stepped) = to.stepped.get_mut() {
            stepped.refill(self, sliced, &to.values);
        }
        for banded in to.banded.iter_mut().filter_map(OnceLock::get_mut) {
            banded.refill(self, sliced, &to.values);
        }
        if let Some(in_order) = to.in_order.get_mut() {
            self.gather(values, 1, None, false, in_order.span_mut())?;
        }
        Ok(())
    }

    fn spmm_repacked(&self, call: Spmm<'_, T, Cpu, &Repacked<T>>) -> Result<()> {
        T::multiply_repacked(self, call)
    }
}
