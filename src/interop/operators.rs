//! Arithmetic signs on host matrices and their views. They use rayon's current pool, and panic where
//! the [`Backend`]'s methods return an error.

use std::ops::{Add, Div, DivAssign, Mul, MulAssign, Neg, Sub};

use num_complex::{Complex32, Complex64};

use crate::api::Backend;
use crate::base::{Index, Result, Scalar};
use crate::device::Cpu;
use crate::matrix::format::Format;
use crate::matrix::{Dense, DenseRef, Sparse, SparseRef};

type Owned<T, I, F> = Sparse<T, I, Cpu, F>;
type View<'a, T, I, F> = SparseRef<'a, T, I, Cpu, F>;

#[track_caller]
fn or_panic<R>(result: Result<R>) -> R {
    match result {
        Ok(result) => result,
        Err(error) => panic!("{error}"),
    }
}

fn times_dense<T: Scalar, I: Index, F: Format>(
    a: View<'_, T, I, F>,
    b: DenseRef<'_, T>,
) -> Result<Dense<T>> {
    let cpu = Cpu::new();
    let mut c = Dense::zeros(&cpu, (a.shape().0, b.shape().1), b.layout())?;
    cpu.spmm(T::one(), a, b, T::zero(), &mut c).map(|()| c)
}

fn dense_times<T: Scalar, I: Index, F: Format>(
    a: DenseRef<'_, T>,
    b: View<'_, T, I, F>,
) -> Result<Dense<T>> {
    let cpu = Cpu::new();
    let mut c = Dense::zeros(&cpu, (a.shape().0, b.shape().1), a.layout())?;
    cpu.dense_spmm(T::one(), a, b, T::zero(), &mut c).map(|()| c)
}

fn times_vector<T: Scalar, I: Index, F: Format>(a: View<'_, T, I, F>, x: &[T]) -> Result<Vec<T>> {
    let cpu = Cpu::new();
    let mut y = cpu.memory.zeros(a.shape().0)?;
    cpu.spmv(T::one(), a, x, T::zero(), &mut y).map(|()| y)
}

fn owned<T: Scalar, I: Index, F: Format>(a: View<'_, T, I, F>) -> Owned<T, I, F> {
    or_panic(Cpu::new().materialize(a))
}

fn update<T: Scalar, I: Index, F: Format>(a: &mut Owned<T, I, F>, map: impl Fn(T) -> T + Sync) {
    Cpu::new().team(a.values.len() / 4).run_chunks(&mut a.values, |_, values| {
        values.iter_mut().for_each(|value| *value = map(*value));
    });
}

/// Implements an operator for one pair of types.
macro_rules! operator {
    ([$($generics:tt)*] $left:ty: $name:ident::$method:ident($right:ty) -> $output:ty, |$a:ident, $b:ident| $body:expr) => {
        impl<$($generics)* I: Index, F: Format> $name<$right> for $left {
            type Output = $output;

            #[track_caller]
            fn $method(self, $b: $right) -> $output {
                let $a = self;
                $body
            }
        }
    };
}

macro_rules! sparse_with_sparse {
    ($($left:ty, $right:ty;)*) => {$(
        operator!([T: Scalar,] $left: Mul::mul($right) -> Owned<T, I, F>,
            |a, b| or_panic(Cpu::new().spgemm(T::one(), a, b)));
        operator!([T: Scalar,] $left: Add::add($right) -> Owned<T, I, F>,
            |a, b| or_panic(Cpu::new().add(T::one(), a, T::one(), b)));
        operator!([T: Scalar,] $left: Sub::sub($right) -> Owned<T, I, F>,
            |a, b| or_panic(Cpu::new().add(T::one(), a, -T::one(), b)));
    )*};
}

sparse_with_sparse! {
    &Owned<T, I, F>, &Owned<T, I, F>;
    &Owned<T, I, F>, View<'_, T, I, F>;
    View<'_, T, I, F>, &Owned<T, I, F>;
    View<'_, T, I, F>, View<'_, T, I, F>;
}

/// A dense result has the dense operand's layout.
macro_rules! sparse_with_others {
    ($($sparse:ty),*) => {$(
        operator!([T: Scalar,] $sparse: Mul::mul(&Dense<T>) -> Dense<T>,
            |a, b| or_panic(times_dense(a.into(), b.view())));
        operator!([T: Scalar,] $sparse: Mul::mul(DenseRef<'_, T>) -> Dense<T>,
            |a, b| or_panic(times_dense(a.into(), b)));
        operator!([T: Scalar,] &Dense<T>: Mul::mul($sparse) -> Dense<T>,
            |a, b| or_panic(dense_times(a.view(), b.into())));
        operator!([T: Scalar,] DenseRef<'_, T>: Mul::mul($sparse) -> Dense<T>,
            |a, b| or_panic(dense_times(a, b.into())));
        operator!([T: Scalar,] $sparse: Mul::mul(&[T]) -> Vec<T>,
            |a, x| or_panic(times_vector(a.into(), x)));
        operator!([T: Scalar,] $sparse: Mul::mul(&Vec<T>) -> Vec<T>,
            |a, x| or_panic(times_vector(a.into(), x)));
        operator!([T: Scalar, const N: usize,] $sparse: Mul::mul(&[T; N]) -> Vec<T>,
            |a, x| or_panic(times_vector(a.into(), x)));
        operator!([T: Scalar,] $sparse: Mul::mul(T) -> Owned<T, I, F>, |a, by| owned(a.into()) * by);
        operator!([T: Scalar,] $sparse: Div::div(T) -> Owned<T, I, F>, |a, by| owned(a.into()) / by);

        impl<T: Scalar, I: Index, F: Format> Neg for $sparse {
            type Output = Owned<T, I, F>;

            fn neg(self) -> Self::Output {
                -owned(self.into())
            }
        }
    )*};
}

sparse_with_others!(&Owned<T, I, F>, View<'_, T, I, F>);

macro_rules! scalar_with_sparse {
    ($($scalar:ty),*) => {$(
        operator!([] $scalar: Mul::mul(Owned<$scalar, I, F>) -> Owned<$scalar, I, F>, |by, a| a * by);
        operator!([] $scalar: Mul::mul(&Owned<$scalar, I, F>) -> Owned<$scalar, I, F>, |by, a| a * by);
        operator!([] $scalar: Mul::mul(View<'_, $scalar, I, F>) -> Owned<$scalar, I, F>, |by, a| a * by);
    )*};
}

scalar_with_sparse!(f32, f64, Complex32, Complex64);

impl<T: Scalar, I: Index, F: Format> MulAssign<T> for Owned<T, I, F> {
    fn mul_assign(&mut self, by: T) {
        update(self, |value| value.scaled(by));
    }
}

impl<T: Scalar, I: Index, F: Format> DivAssign<T> for Owned<T, I, F> {
    fn div_assign(&mut self, by: T) {
        update(self, |value| value.over(by));
    }
}

impl<T: Scalar, I: Index, F: Format> Mul<T> for Owned<T, I, F> {
    type Output = Self;

    fn mul(mut self, by: T) -> Self {
        self *= by;
        self
    }
}

impl<T: Scalar, I: Index, F: Format> Div<T> for Owned<T, I, F> {
    type Output = Self;

    fn div(mut self, by: T) -> Self {
        self /= by;
        self
    }
}

impl<T: Scalar, I: Index, F: Format> Neg for Owned<T, I, F> {
    type Output = Self;

    fn neg(mut self) -> Self {
        update(&mut self, T::neg);
        self
    }
}
