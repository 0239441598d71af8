//! `*`, `+` and `-` on host matrices. They use rayon's current pool, and panic where the
//! [`Backend`]'s methods return an error.

use std::ops::{Add, Mul, Sub};

use crate::api::Backend;
use crate::base::{Index, Result, Scalar};
use crate::device::Cpu;
use crate::matrix::format::Format;
use crate::matrix::{Dense, Sparse};

#[track_caller]
fn or_panic<R>(result: Result<R>) -> R {
    match result {
        Ok(result) => result,
        Err(error) => panic!("{error}"),
    }
}

/// Panics if the shapes do not fit.
impl<T: Scalar, I: Index, F: Format> Mul for &Sparse<T, I, Cpu, F> {
    type Output = Sparse<T, I, Cpu, F>;

    fn mul(self, other: Self) -> Self::Output {
        or_panic(Cpu::new().spgemm(T::one(), self, other))
    }
}

/// Panics if the shapes differ.
impl<T: Scalar, I: Index, F: Format> Add for &Sparse<T, I, Cpu, F> {
    type Output = Sparse<T, I, Cpu, F>;

    fn add(self, other: Self) -> Self::Output {
        or_panic(Cpu::new().add(T::one(), self, T::one(), other))
    }
}

/// Panics if the shapes differ.
impl<T: Scalar, I: Index, F: Format> Sub for &Sparse<T, I, Cpu, F> {
    type Output = Sparse<T, I, Cpu, F>;

    fn sub(self, other: Self) -> Self::Output {
        or_panic(Cpu::new().add(T::one(), self, -T::one(), other))
    }
}

/// The result has the dense operand's layout. Panics if the shapes do not fit.
impl<T: Scalar, I: Index, F: Format> Mul<&Dense<T>> for &Sparse<T, I, Cpu, F> {
    type Output = Dense<T>;

    fn mul(self, other: &Dense<T>) -> Dense<T> {
        let cpu = Cpu::new();
        let mut product =
            or_panic(Dense::zeros(&cpu, (self.shape().0, other.shape().1), other.layout()));
        or_panic(cpu.spmm(T::one(), self, other, T::zero(), &mut product));
        product
    }
}

/// The result has the dense operand's layout. Panics if the shapes do not fit.
impl<T: Scalar, I: Index, F: Format> Mul<&Sparse<T, I, Cpu, F>> for &Dense<T> {
    type Output = Dense<T>;

    fn mul(self, other: &Sparse<T, I, Cpu, F>) -> Dense<T> {
        let cpu = Cpu::new();
        let mut product =
            or_panic(Dense::zeros(&cpu, (self.shape().0, other.shape().1), self.layout()));
        or_panic(cpu.dense_spmm(T::one(), self, other, T::zero(), &mut product));
        product
    }
}
