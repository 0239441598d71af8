//! Index types, and the two unsigned widths that they become once validated.

use std::fmt::{Debug, Display};

use super::error::{Error, Result};
use super::scalar::Plain;

/// An index type: `i32`, `u32`, `i64`, `u64` or `usize`. Sealed.
///
/// Both dimensions of a matrix must fit its index type. Its number of entries need not.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Index: Integer + bytemuck::Pod + Ord + Debug + Display + Send + Sync + 'static {
    /// The value as a `usize`. A negative value wraps, as with `as`.
    fn to_usize(self) -> usize;
}

/// What the crate needs from an index type.
pub(crate) trait Integer: Plain {
    type Width: Width;
    const NAME: &'static str;
    const LARGEST: u64;

    fn to_i128(self) -> i128;

    /// Errors unless `value` can be stored in this type.
    fn check_fits(value: usize) -> Result<()> {
        if value as u64 <= Self::LARGEST {
            return Ok(());
        }
        Err(Error::IndexOverflow { needed: value as u64, index_type: Self::NAME })
    }
}

/// `u32` or `u64`: an index that is known not to be negative.
pub(crate) trait Width: Plain + Ord {
    const WIDE: bool;

    /// Truncates: the caller knows that `value` fits.
    fn new(value: usize) -> Self;
    fn get(self) -> usize;
}

macro_rules! impl_index {
    ($($index:ty => $width:ty),*) => {$(
        impl Index for $index {
            #[inline(always)]
            fn to_usize(self) -> usize {
                self as usize
            }
        }

        impl Integer for $index {
            type Width = $width;
            const NAME: &'static str = stringify!($index);
            const LARGEST: u64 = <$index>::MAX as u64;

            #[inline(always)]
            fn to_i128(self) -> i128 {
                self as i128
            }
        }
    )*};
}

impl_index!(i32 => u32, u32 => u32, i64 => u64, u64 => u64, usize => u64);

macro_rules! impl_width {
    ($($width:ty),*) => {$(
        impl Width for $width {
            const WIDE: bool = size_of::<$width>() == 8;

            #[inline(always)]
            fn new(value: usize) -> Self {
                value as $width
            }

            #[inline(always)]
            fn get(self) -> usize {
                self as usize
            }
        }
    )*};
}

impl_width!(u32, u64);

/// Evaluates `$body` with `$W` naming `u64` if `$wide`, and `u32` otherwise.
macro_rules! with_width {
    ($wide:expr, $W:ident => $body:expr) => {
        if $wide {
            type $W = u64;
            $body
        } else {
            type $W = u32;
            $body
        }
    };
}

pub(crate) use with_width;

/// Whether storing `largest` takes 64 bits.
pub(crate) fn needs_wide(largest: usize) -> bool {
    largest > u32::MAX as usize
}

/// The number that a caller's arrays give to the first row, column and entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum IndexBase {
    /// As in Rust and C.
    #[default]
    Zero,
    /// As in Fortran and Julia.
    One,
}

impl IndexBase {
    pub(crate) fn get(self) -> usize {
        self as usize
    }
}
