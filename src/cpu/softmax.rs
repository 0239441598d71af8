//! The softmax of each row.

use num_traits::{Float, Zero};

use super::Cpu;
use crate::engine::Target;
use crate::host::shared::Shared;
use crate::scalar::{Element, Value};

pub(super) fn normalize<T: Value>(cpu: &Cpu, Target { pattern, values, .. }: Target<'_, T, Cpu>) {
    let (team, values) =
        (cpu.team(16 * pattern.nnz() + pattern.rows), Shared::new(values.into_slice()));
    team.run(team.tasks(), |task| {
        for row in pattern.balanced_rows(team.tasks(), task) {
            // SAFETY: each row is one task's.
            let own = unsafe { values.slice(pattern.row(row)) };
            let Some(largest) = own.iter().map(|value| value.widen().re()).reduce(Float::max)
            else {
                continue;
            };
            let weight = |value: T| (value.widen().re() - largest).exp();
            let zero = <T::Wide as Element>::Real::zero();
            let total = own.iter().fold(zero, |total, &value| total + weight(value));
            own.iter_mut().for_each(|value| {
                *value = T::narrow(Element::from_parts(weight(*value) / total, zero))
            });
        }
    });
}
