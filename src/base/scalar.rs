//! The four scalar types, and the narrower ones that are only stored.

use std::convert::identity;
use std::fmt::{Debug, Display};
use std::ops::Neg;

use num_complex::{Complex, Complex32, Complex64};
use num_traits::{Float, NumAssign, One, Zero};

use super::lanes::Lanes;

/// A type that a dense matrix can store: a [`Value`], or `i8`, `u8` or `i32` for
/// [`gemm_bias`](crate::Blas::gemm_bias). Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Storable:
    Stored + bytemuck::Pod + Debug + Display + PartialEq + Send + Sync + 'static
{
}

/// `i8` or `u8`. Sealed.
pub trait Byte: Storable + Into<i32> {}

/// A type that any matrix can store: a [`Scalar`], or with the `half` feature `f16` or `bf16`. Sealed.
///
/// The half-precision types serve in [`spmm`](crate::Backend::spmm) and its variants,
/// [`sddmm`](crate::Backend::sddmm), [`softmax_rows`](crate::Structure::softmax_rows) and
/// [`gemm_mixed`](crate::Blas::gemm_mixed). Those sum in `f32`, and round each result once.
pub trait Value: Storable {
    /// The type of sums and coefficients: `f32` for half precision, and otherwise this one.
    type Wide: Scalar;

    /// This value in the type of sums, exactly.
    fn widen(self) -> Self::Wide;

    /// The nearest value of this type.
    fn narrow(value: Self::Wide) -> Self;
}

/// A type that every operation takes: `f32`, `f64`, [`Complex32`] or [`Complex64`]. Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Scalar: Element + Value<Wide = Self> + NumAssign + Neg<Output = Self> {
    /// Whether values have an imaginary part.
    const IS_COMPLEX: bool;

    /// The nearest value of this type. A real type drops the imaginary part.
    fn from_complex64(value: Complex64) -> Self;

    /// This value as a complex number in double precision, exactly.
    fn to_complex64(self) -> Complex64;
}

/// What the crate needs from any value.
pub(crate) trait Stored: Plain {
    /// The type's name in messages and in the names of CUDA modules.
    const NAME: &'static str;
    /// Whether conjugating can change a value.
    const CONJUGATES: bool;

    fn conjugate(self) -> Self;
}

/// What the crate needs from a scalar beyond its arithmetic.
pub(crate) trait Element: Plain {
    type Real: Real;
    /// The type of the same kind in double precision.
    type Double: Scalar;
    /// How many reals make one value.
    const PARTS: usize;

    fn from_parts(re: Self::Real, im: Self::Real) -> Self;
    fn re(self) -> Self::Real;
    fn im(self) -> Self::Real;

    /// `coefficient · self`. A real coefficient scales each part alone, so that its imaginary zero
    /// does not turn an infinity into NaN.
    #[inline(always)]
    fn scaled(self, coefficient: Self) -> Self {
        let (re, im) = (coefficient.re(), coefficient.im());
        if im.is_zero() {
            return Self::from_parts(re * self.re(), re * self.im());
        }
        Self::from_parts(re * self.re() - im * self.im(), re * self.im() + im * self.re())
    }

    /// A `turn` and a real `size` such that `x / self = turn·x / size`, with no overflow on the
    /// way. This is Smith's method.
    #[inline(always)]
    fn as_divisor(self) -> (Self, Self::Real) {
        let (re, im, one) = (self.re(), self.im(), Self::Real::one());
        // Halving leaves room to add two parts that are near the largest number.
        let unit = if re.abs().max(im.abs()) > one { one / (one + one) } else { one };
        let turn =
            if re.abs() >= im.abs() { (unit, unit * (im / re)) } else { (unit * (re / im), unit) };
        (Self::from_parts(turn.0, -turn.1), re * turn.0 + im * turn.1)
    }

    /// `1 / self`, unless that leaves the normal numbers, where only dividing is accurate.
    #[inline(always)]
    fn safe_reciprocal(self) -> Option<Self> {
        let reciprocal = Self::from_parts(Self::Real::one(), Self::Real::zero()).over(self);
        (reciprocal.re().abs() + reciprocal.im().abs()).is_normal().then_some(reciprocal)
    }

    /// `self / pivot`.
    #[inline(always)]
    fn over(self, pivot: Self) -> Self {
        let (turned, size) = match Self::PARTS {
            1 => (self, pivot.re()),
            _ => (self.scaled(pivot.as_divisor().0), pivot.as_divisor().1),
        };
        Self::from_parts(turned.re() / size, turned.im() / size)
    }
}

/// The nearest value of another type.
#[inline(always)]
pub(crate) fn cast<T: Scalar, U: Scalar>(value: T) -> U {
    U::from_complex64(value.to_complex64())
}

/// The absolute value, which for a complex number is out of range only if a part nearly is.
#[inline]
pub(crate) fn magnitude<T: Scalar>(value: T) -> f64 {
    let value = value.to_complex64();
    if !T::IS_COMPLEX {
        return value.re.abs();
    }
    let square = value.norm_sqr();
    if (f64::MIN_POSITIVE..f64::INFINITY).contains(&square) {
        return square.sqrt();
    }
    // Even an unused call of `hypot` would make each loop around this keep its sums in memory.
    const TWO_TO_THE_600: f64 = f64::from_bits((1023 + 600) << 52);
    let unit = if square > 1.0 { TWO_TO_THE_600 } else { TWO_TO_THE_600.recip() };
    value.scale(unit.recip()).norm_sqr().sqrt() * unit
}

/// The distance from one to the next number.
pub(crate) fn epsilon<T: Scalar>() -> f64 {
    magnitude(T::from_parts(T::Real::epsilon(), Zero::zero()))
}

/// A real number as the nearest of any type.
#[inline(always)]
pub(crate) fn real<T: Scalar>(number: f64) -> T {
    T::from_complex64(number.into())
}

/// `f32` or `f64`.
pub(crate) trait Real: Plain + Float + Lanes + fast_float2::FastFloat + zmij::Float {}

macro_rules! impl_value {
    ($type:ty, $name:expr, $wide:ty, $widen:expr, $narrow:expr, $conjugate:expr) => {
        impl Storable for $type {}

        impl Value for $type {
            type Wide = $wide;

            #[inline(always)]
            fn widen(self) -> $wide {
                $widen(self)
            }

            #[inline(always)]
            fn narrow(value: $wide) -> Self {
                $narrow(value)
            }
        }

        impl Stored for $type {
            const NAME: &'static str = $name;
            const CONJUGATES: bool = <$wide>::IS_COMPLEX;

            #[inline(always)]
            fn conjugate(self) -> Self {
                $conjugate(&self)
            }
        }
    };
}

#[cfg(feature = "half")]
impl_value!(half::f16, "f16", f32, f32::from, Self::from_f32, Self::clone);

#[cfg(feature = "half")]
impl_value!(half::bf16, "bf16", f32, f32::from, Self::from_f32, Self::clone);

macro_rules! impl_integers {
    ($($type:ty),*) => {$(
        impl Storable for $type {}

        impl Stored for $type {
            const NAME: &'static str = stringify!($type);
            const CONJUGATES: bool = false;

            fn conjugate(self) -> Self {
                self
            }
        }
    )*};
}

impl_integers!(i8, u8, i32);

impl Byte for i8 {}

impl Byte for u8 {}

macro_rules! impl_scalars {
    ($real:ty, $complex:ty, $complex_name:literal) => {
        impl Real for $real {}

        impl_value!($real, stringify!($real), Self, identity, identity, Self::clone);
        impl_value!($complex, $complex_name, Self, identity, identity, Self::conj);

        impl Scalar for $real {
            const IS_COMPLEX: bool = false;

            #[inline(always)]
            fn from_complex64(value: Complex64) -> Self {
                value.re as $real
            }

            #[inline(always)]
            fn to_complex64(self) -> Complex64 {
                Complex64::new(self.into(), 0.0)
            }
        }

        impl Element for $real {
            type Real = $real;
            type Double = f64;
            const PARTS: usize = 1;

            #[inline(always)]
            fn from_parts(re: $real, _: $real) -> Self {
                re
            }

            #[inline(always)]
            fn re(self) -> $real {
                self
            }

            #[inline(always)]
            fn im(self) -> $real {
                0.0
            }
        }

        impl Scalar for $complex {
            const IS_COMPLEX: bool = true;

            #[inline(always)]
            fn from_complex64(value: Complex64) -> Self {
                Complex::new(value.re as $real, value.im as $real)
            }

            #[inline(always)]
            fn to_complex64(self) -> Complex64 {
                Complex64::new(self.re.into(), self.im.into())
            }
        }

        impl Element for $complex {
            type Real = $real;
            type Double = Complex64;
            const PARTS: usize = 2;

            #[inline(always)]
            fn from_parts(re: $real, im: $real) -> Self {
                Complex::new(re, im)
            }

            #[inline(always)]
            fn re(self) -> $real {
                self.re
            }

            #[inline(always)]
            fn im(self) -> $real {
                self.im
            }
        }
    };
}

impl_scalars!(f32, Complex32, "c32");

impl_scalars!(f64, Complex64, "c64");

/// Data that may be copied as bytes, to any thread or device.
pub(crate) trait Plain: bytemuck::Pod + Send + Sync {}

impl<T: bytemuck::Pod + Send + Sync> Plain for T {}
