//! The four scalar types.

use std::fmt::{Debug, Display};
use std::ops::Neg;

use num_complex::{Complex, Complex32, Complex64};
use num_traits::{Float, NumAssign, One, Zero};

use crate::cpu::{Cpu, Lanes};
use crate::engine::Numeric;
use crate::storage::Plain;

/// A matrix's value type: `f32`, `f64`, [`Complex32`] or [`Complex64`]. Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Scalar:
    Element + Copy + Debug + Display + NumAssign + Neg<Output = Self> + Send + Sync + 'static
{
    /// Whether values have an imaginary part.
    const IS_COMPLEX: bool;

    /// The nearest value of this type. A real type drops the imaginary part.
    fn from_complex64(value: Complex64) -> Self;

    /// The same value, exactly.
    fn to_complex64(self) -> Complex64;
}

/// What the crate needs from a scalar beyond its arithmetic.
pub(crate) trait Element: Plain {
    type Real: Real;
    /// How many reals make one value.
    const PARTS: usize;
    /// The type's name in messages and in the names of CUDA modules.
    const NAME: &'static str;

    fn from_parts(re: Self::Real, im: Self::Real) -> Self;
    fn re(self) -> Self::Real;
    fn im(self) -> Self::Real;

    /// The CPU kernels for this type. Not generic, so they are compiled once, in this crate.
    fn cpu_kernels(cpu: &Cpu) -> &dyn Numeric<Self, Cpu>;

    #[inline(always)]
    fn conjugate(self) -> Self {
        Self::from_parts(self.re(), -self.im())
    }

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

/// `f32` or `f64`.
pub(crate) trait Real: Plain + Float + Lanes + fast_float2::FastFloat + zmij::Float {}

macro_rules! impl_scalars {
    ($real:ty, $complex:ty, $complex_name:literal) => {
        impl Real for $real {}

        impl Scalar for $real {
            const IS_COMPLEX: bool = false;

            fn from_complex64(value: Complex64) -> Self {
                value.re as $real
            }

            fn to_complex64(self) -> Complex64 {
                Complex64::new(self.into(), 0.0)
            }
        }

        impl Element for $real {
            type Real = $real;
            const PARTS: usize = 1;
            const NAME: &'static str = stringify!($real);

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

            #[inline(never)]
            fn cpu_kernels(cpu: &Cpu) -> &dyn Numeric<Self, Cpu> {
                cpu
            }
        }

        impl Scalar for $complex {
            const IS_COMPLEX: bool = true;

            fn from_complex64(value: Complex64) -> Self {
                Complex::new(value.re as $real, value.im as $real)
            }

            fn to_complex64(self) -> Complex64 {
                Complex64::new(self.re.into(), self.im.into())
            }
        }

        impl Element for $complex {
            type Real = $real;
            const PARTS: usize = 2;
            const NAME: &'static str = $complex_name;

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

            #[inline(never)]
            fn cpu_kernels(cpu: &Cpu) -> &dyn Numeric<Self, Cpu> {
                cpu
            }
        }
    };
}

impl_scalars!(f32, Complex32, "c32");
impl_scalars!(f64, Complex64, "c64");
