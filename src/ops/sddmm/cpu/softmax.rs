//! The softmax of each row.

use num_traits::{Float, ToPrimitive, Zero};

use crate::base::{Element, Result, Scalar, Value};
use crate::device::Cpu;
use crate::host::shared::Shared;
use crate::matrix::Target;
use crate::ops::sddmm::contract::SoftmaxKernel;

impl<T: Value> SoftmaxKernel<T, Cpu> for Cpu {
    fn softmax(&self, Target { pattern, values, .. }: Target<'_, T, Cpu>) -> Result<()> {
        let (team, values) =
            (self.team(16 * pattern.nnz() + pattern.rows), Shared::new(values.into_slice()));
        team.run(team.tasks(), |task| {
            for row in pattern.balanced_rows(team.tasks(), task) {
                // SAFETY: each row is one task's.
                let own = unsafe { values.slice(pattern.row(row)) };
                let Some(largest) = own.iter().map(|value| value.widen().re()).reduce(Float::max)
                else {
                    continue;
                };
                let weight = |value: T| (value.widen().re() - largest).exp();
                // A long row's later weights would round away in single precision.
                let total: f64 = own.iter().filter_map(|&value| weight(value).to_f64()).sum();
                let total = T::Wide::from_complex64(total.into()).re();
                own.iter_mut().for_each(|value| {
                    *value = T::narrow(Element::from_parts(weight(*value) / total, Zero::zero()))
                });
            }
        });
        Ok(())
    }
}
