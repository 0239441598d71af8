//! Approximate equality of host matrices, part by part in double precision.
//!
//! Sparse matrices must have the same pattern, as for `==`.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};

use crate::base::{Index, Scalar, epsilon};
use crate::device::Cpu;
use crate::matrix::format::Format;
use crate::matrix::{Dense, Sparse};

fn parts_agree<T: Scalar>(a: T, b: T, agree: impl Fn(f64, f64) -> bool) -> bool {
    let (a, b) = (a.to_complex64(), b.to_complex64());
    agree(a.re, b.re) && agree(a.im, b.im)
}

macro_rules! impl_approx {
    ([$($generics:tt)*] $matrix:ty) => {
        impl<$($generics)*> AbsDiffEq for $matrix {
            type Epsilon = f64;

            fn default_epsilon() -> f64 {
                epsilon::<T>()
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
                self.agrees(other, |a, b| parts_agree(a, b, |a, b| a.abs_diff_eq(&b, epsilon)))
            }
        }

        impl<$($generics)*> RelativeEq for $matrix {
            fn default_max_relative() -> f64 {
                epsilon::<T>()
            }

            fn relative_eq(&self, other: &Self, epsilon: f64, most: f64) -> bool {
                self.agrees(other, |a, b| parts_agree(a, b, |a, b| a.relative_eq(&b, epsilon, most)))
            }
        }

        /// Units in the last place are those of `T`.
        impl<$($generics)*> UlpsEq for $matrix {
            fn default_max_ulps() -> u32 {
                f64::default_max_ulps()
            }

            fn ulps_eq(&self, other: &Self, epsilon: f64, most: u32) -> bool {
                let agree = |a: f64, b: f64| match size_of::<T::Real>() {
                    4 => (a as f32).ulps_eq(&(b as f32), epsilon as f32, most),
                    _ => a.ulps_eq(&b, epsilon, most),
                };
                self.agrees(other, |a, b| parts_agree(a, b, agree))
            }
        }
    };
}

impl_approx!([T: Scalar] Dense<T>);

impl_approx!([T: Scalar, I: Index, F: Format] Sparse<T, I, Cpu, F>);
