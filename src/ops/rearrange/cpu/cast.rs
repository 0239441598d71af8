//! Changing the precision of values.

use crate::base::{Result, Scalar, cast};
use crate::device::{Cpu, Span, SpanMut};
use crate::ops::rearrange::contract::CastKernels;

impl<T: Scalar> CastKernels<T, Cpu> for Cpu {
    fn to_double(&self, from: Span<'_, T, Cpu>, to: SpanMut<'_, T::Double, Cpu>) -> Result<()> {
        cast_all(self, from.as_slice(), to.into_slice());
        Ok(())
    }

    fn round_double(&self, from: Span<'_, T::Double, Cpu>, to: SpanMut<'_, T, Cpu>) -> Result<()> {
        cast_all(self, from.as_slice(), to.into_slice());
        Ok(())
    }
}

fn cast_all<T: Scalar, U: Scalar>(cpu: &Cpu, from: &[T], to: &mut [U]) {
    cpu.team(to.len()).run_chunks(to, |start, chunk| {
        chunk.iter_mut().zip(&from[start..]).for_each(|(to, &value)| *to = cast(value));
    });
}
