//! Comparing a launch's arguments with a kernel's parameters while compiling.
//!
//! Both are flattened to a list of 64-bit words, each with its kind, so they may be grouped
//! differently. A list is `(First, Rest)`, and ends in `()`.

use std::marker::PhantomData;

use crate::base::Value;

pub(crate) type Wide<T> = <T as Value>::Wide;

/// Something that is made of words.
pub(crate) trait Words {
    /// The kinds of its words, followed by `Rest`.
    type Before<Rest>;
}

/// Holds if this word, or list of words, may be passed where a kernel declares `Declared`.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{Declared}`, but is given `{Self}`",
    note = "its signature is in cuda-kernels/generated/kernels.rs"
)]
pub(crate) trait Fits<Declared> {}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $(<$element:ident>)?,)*) => {$(
        $(#[$doc])*
        pub(crate) struct $kind$(<$element>(PhantomData<$element>))?;

        impl$(<$element>)? Words for $kind$(<$element>)? {
            type Before<Rest> = (Self, Rest);
        }
    )*};
}

kinds! {
    Unsigned,
    Signed,
    Float,
    /// An array that is only read.
    In<T>,
    /// An array that may be written.
    Out<T>,
    /// An array in a struct that serves for inputs and for outputs.
    InOrOut<T>,
    /// An array of structs, or of several types, whose layout only the kernel knows.
    Opaque,
}

/// So many words that are passed together.
pub(crate) struct Table<const N: usize>(pub [u64; N]);

impl<const N: usize> Words for Table<N> {
    type Before<Rest> = (Self, Rest);
}

impl<const N: usize> Fits<Table<N>> for Table<N> {}
impl Fits<Unsigned> for Unsigned {}
impl Fits<Signed> for Signed {}
impl Fits<Float> for Float {}
impl<T> Fits<In<T>> for In<T> {}
impl<T> Fits<In<T>> for Out<T> {}
impl<T> Fits<Out<T>> for Out<T> {}
impl<T> Fits<InOrOut<T>> for In<T> {}
impl<T> Fits<InOrOut<T>> for Out<T> {}
impl<T> Fits<Opaque> for In<T> {}
impl<T> Fits<Opaque> for Out<T> {}

impl Fits<()> for () {}
impl<Word: Fits<Declared>, Rest: Fits<Others>, Declared, Others> Fits<(Declared, Others)>
    for (Word, Rest)
{
}

macro_rules! tuples {
    () => {
        impl Words for () {
            type Before<Rest> = Rest;
        }
    };
    ($first:ident $($other:ident)*) => {
        impl<$first: Words, $($other: Words),*> Words for ($first, $($other,)*) {
            type Before<Rest> = $first::Before<<($($other,)*) as Words>::Before<Rest>>;
        }

        tuples!($($other)*);
    };
}

tuples!(A B C D E F G H I J K L M N);
