//! Rearranging entries on the CPU.

pub(crate) mod gather;
mod pick;
mod remap;
pub(crate) mod select;

use super::contract::{GatherKernel, PickKernel, RearrangeBackend};
use crate::base::{Result, Scalar, Value, cast};
use crate::device::{Cpu, Span, SpanMut};
use crate::ops::common::precompiled;

impl RearrangeBackend for Cpu {
    fn gather_kernel<T: Value>(&self) -> &dyn GatherKernel<T, Self> {
        precompiled!(self, GatherKernel<T: Value>)
    }

    fn pick_kernel<T: Scalar>(&self) -> &dyn PickKernel<T, Self> {
        precompiled!(self, PickKernel<T: Scalar>)
    }

    fn cast_values<T: Scalar, U: Scalar>(
        &self,
        from: Span<'_, T, Cpu>,
        to: SpanMut<'_, U, Cpu>,
    ) -> Result<()> {
        self.team(to.len() / 4).run_chunks(to.into_slice(), |start, chunk| {
            let pairs = chunk.iter_mut().zip(&from.as_slice()[start..]);
            pairs.for_each(|(to, &value)| *to = cast(value));
        });
        Ok(())
    }
}
