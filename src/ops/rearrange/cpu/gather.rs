//! Copying values into a new order.

use crate::base::{Result, Value, Width, with_width};
use crate::device::{Cpu, Indices, Span, SpanMut};
use crate::ops::rearrange::contract::{GatherKernel, SourceCodes};

impl<T: Value> GatherKernel<T, Cpu> for Cpu {
    fn gather(
        &self,
        from: Span<'_, T, Cpu>,
        block_len: usize,
        sources: Option<Indices<'_, Cpu>>,
        conjugate: bool,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        let to = to.into_slice();
        let (values, codes) = (from.as_slice(), SourceCodes { entries: from.len() / block_len });
        let read = |value: T| if conjugate { value.conjugate() } else { value };
        let decode = |code: usize| match values.get(code) {
            Some(&value) => read(value),
            None if code == codes.one() => T::narrow(num_traits::One::one()),
            None if code == codes.zero() => T::zeroed(),
            None => read(values[code - codes.conjugate()].conjugate()),
        };
        self.team(to.len()).run_chunks(to, |start, chunk| match sources {
            None => {
                chunk.iter_mut().zip(&values[start..]).for_each(|(to, &value)| *to = read(value))
            }
            Some(sources) if block_len > 1 => {
                let (mut block, mut within) = (start / block_len, start % block_len);
                for to in chunk {
                    // Blocks are never mirrored or made of ones.
                    let code = sources.get(block);
                    *to = if code == codes.zero() {
                        T::zeroed()
                    } else {
                        read(values[code * block_len + within])
                    };
                    (block, within) =
                        if within + 1 == block_len { (block + 1, 0) } else { (block, within + 1) };
                }
            }
            Some(sources) => with_width!(sources.wide, W => {
                let codes = &sources.stored::<W>()[start..];
                chunk.iter_mut().zip(codes).for_each(|(to, code)| *to = decode(code.get()));
            }),
        });
        Ok(())
    }
}
