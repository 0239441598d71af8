//! What can be passed to a kernel. Its parameters are a run of 64-bit words.

use super::context::Current;
use super::memory::{Access, Buffer};
use super::signature::{Float, In, Out, Signed, Table, Unsigned, Words};
use crate::base::{Result, Scalar};
use crate::device::{Array, Cuda, IndexBuffer, Indices, IndicesMut, Span, SpanMut};

const MOST_WORDS: usize = 96;

/// The parameters of a launch, so far.
pub(crate) struct Packet<'h> {
    cuda: &'h Cuda,
    current: &'h Current,
    words: [u64; MOST_WORDS],
    len: usize,
}

pub(crate) trait Argument: Words {
    /// The number of words, which an absent argument fills with zeros.
    const LEN: usize;

    fn push(self, packet: &mut Packet<'_>) -> Result<()>;
}

/// α or β.
#[derive(Clone, Copy)]
pub(crate) enum Coefficient<T> {
    Value(T),
    /// An address that the stream has been admitted to.
    At(u64),
}

impl<T> From<T> for Coefficient<T> {
    fn from(value: T) -> Self {
        Self::Value(value)
    }
}

impl<T: Scalar> Coefficient<T> {
    pub(crate) fn zero() -> Self {
        Self::Value(T::zero())
    }

    pub(crate) fn is_known_zero(self) -> bool {
        matches!(self, Self::Value(value) if value.is_zero())
    }
}

impl<'h> Packet<'h> {
    pub(super) fn new(cuda: &'h Cuda, current: &'h Current) -> Self {
        Self { cuda, current, words: [0; MOST_WORDS], len: 0 }
    }

    pub(super) fn words(&mut self) -> &mut [u64] {
        &mut self.words[..self.len]
    }

    fn word(&mut self, word: u64) -> Result<()> {
        self.words[self.len] = word;
        self.len += 1;
        Ok(())
    }

    fn address<T>(&mut self, span: Span<'_, T, Cuda>, access: Access) -> Result<()> {
        self.word(self.cuda.admit(self.current, span, access)?)
    }
}

macro_rules! single_words {
    ($([$($generics:tt)*] $type:ty as $kind:ty, |$this:ident, $packet:ident| $push:expr;)*) => {$(
        impl<$($generics)*> Words for $type {
            type Before<Rest> = ($kind, Rest);
        }

        impl<$($generics)*> Argument for $type {
            const LEN: usize = 1;

            fn push(self, $packet: &mut Packet<'_>) -> Result<()> {
                let $this = self;
                $push
            }
        }
    )*};
}

single_words! {
    [] usize as Unsigned, |number, packet| packet.word(number as u64);
    [] u32 as Unsigned, |number, packet| packet.word(number.into());
    [] bool as Unsigned, |flag, packet| packet.word(flag.into());
    [] i64 as Signed, |number, packet| packet.word(number as u64);
    [] f64 as Float, |number, packet| packet.word(number.to_bits());
    [T] Span<'_, T, Cuda> as In<T>, |span, packet| packet.address(span, Access::Read);
    [T] SpanMut<'_, T, Cuda> as Out<T>, |span, packet| packet.address(span.as_span(), Access::Write);
}

/// Implements [`Argument`] for a type that is passed as some others.
macro_rules! passed_as {
    ($([$($generics:tt)*] $type:ty as $parts:ty, |$this:ident| $split:expr;)*) => {$(
        impl<'a, $($generics)*> $crate::device::cuda::signature::Words for $type {
            type Before<Rest> = <$parts as $crate::device::cuda::signature::Words>::Before<Rest>;
        }

        impl<'a, $($generics)*> Argument for $type {
            const LEN: usize = <$parts>::LEN;

            fn push(self, packet: &mut Packet<'_>) -> Result<()> {
                let $this = self;
                <$parts>::push($split, packet)
            }
        }
    )*};
}
pub(crate) use passed_as;

passed_as! {
    [T] &'a Buffer<T> as Span<'a, T, Cuda>, |buffer| buffer.span();
    [T] &'a mut Buffer<T> as SpanMut<'a, T, Cuda>, |buffer| buffer.span_mut();
    [] Indices<'a, Cuda> as (Span<'a, u32, Cuda>, bool, usize), |it| (it.words, it.wide, it.base);
    [] IndicesMut<'a, Cuda> as (SpanMut<'a, u32, Cuda>, bool, usize), |it| (it.words, it.wide, it.base);
    [] &'a IndexBuffer<Cuda> as Indices<'a, Cuda>, |buffer| buffer.view();
    [] &'a mut IndexBuffer<Cuda> as IndicesMut<'a, Cuda>, |buffer| buffer.view_mut();
}

impl<T> Words for Coefficient<T> {
    type Before<Rest> = (In<T>, (Unsigned, (Unsigned, Rest)));
}

impl<T: Scalar> Argument for Coefficient<T> {
    const LEN: usize = 3;

    fn push(self, packet: &mut Packet<'_>) -> Result<()> {
        let mut words = [0; 3];
        match self {
            Self::At(address) => words[0] = address,
            Self::Value(value) => bytemuck::cast_slice_mut(&mut words[1..])[..size_of::<T>()]
                .copy_from_slice(bytemuck::bytes_of(&value)),
        }
        words.into_iter().try_for_each(|word| packet.word(word))
    }
}

impl<const N: usize> Argument for Table<N> {
    const LEN: usize = N;

    fn push(self, packet: &mut Packet<'_>) -> Result<()> {
        self.0.into_iter().try_for_each(|word| packet.word(word))
    }
}

impl<A: Words> Words for Option<A> {
    type Before<Rest> = A::Before<Rest>;
}

impl<A: Argument> Argument for Option<A> {
    const LEN: usize = A::LEN;

    fn push(self, packet: &mut Packet<'_>) -> Result<()> {
        match self {
            Some(argument) => argument.push(packet),
            None => (0..A::LEN).try_for_each(|_| packet.word(0)),
        }
    }
}

macro_rules! impl_tuples {
    ($(($($part:ident $at:tt),*))*) => {$(
        impl<$($part: Argument),*> Argument for ($($part,)*) {
            const LEN: usize = 0 $(+ $part::LEN)*;

            fn push(self, packet: &mut Packet<'_>) -> Result<()> {
                $(self.$at.push(packet)?;)*
                Ok(())
            }
        }
    )*};
}

impl_tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
}
