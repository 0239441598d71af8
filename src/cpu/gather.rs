//! Copying values into a new order.

use super::Cpu;
use crate::engine::SourceCodes;
use crate::index::{Width, with_width};
use crate::matrix::General;
use crate::scalar::Scalar;
use crate::storage::Indices;

pub(super) fn gather<T: Scalar>(
    cpu: &Cpu,
    from: General<'_, T, Cpu>,
    sources: Option<Indices<'_, Cpu>>,
    conjugate: bool,
    to: &mut [T],
) {
    let (values, codes) = (from.values.as_slice(), SourceCodes { entries: from.pattern.nnz() });
    let read = |value: T| if conjugate { value.conjugate() } else { value };
    let decode = |code: usize| match values.get(code) {
        Some(&value) => read(value),
        None if code == codes.one() => T::one(),
        None if code == codes.zero() => T::zero(),
        None => read(values[code - codes.conjugate()].conjugate()),
    };
    cpu.team(to.len()).run_chunks(to, |start, chunk| match sources {
        None => chunk.iter_mut().zip(&values[start..]).for_each(|(to, &value)| *to = read(value)),
        Some(sources) => with_width!(sources.wide, W => {
            let codes = &sources.stored::<W>()[start..];
            chunk.iter_mut().zip(codes).for_each(|(to, code)| *to = decode(code.get()));
        }),
    });
}
