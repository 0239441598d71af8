//! Arithmetic on the numbers that a recurrence keeps for each column.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A row of the matrix of registers, which has one number for each column of the blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(pub usize);

impl Register {
    /// Where this is not zero, a sweep leaves the column and its registers as they are.
    pub const STOP: Self = Self(0);
}

/// A [`Register`] or an `f64`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Number {
    /// One for each column.
    Register(Register),
    /// The same for all columns.
    Constant(f64),
}

/// An expression in registers and constants, which is made with `+`, `-`, `*`, `/` and this module's
/// functions. It is worked out in double precision, and is real if the blocks are.
#[derive(Debug, Clone)]
pub struct Formula(pub(super) Node);

#[derive(Debug, Clone)]
pub(super) enum Node {
    Leaf(Number),
    Branch(Operation, Vec<Formula>),
}

/// The numbers are those of `cuda-kernels/sweep/program.cuh`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Operation {
    Copy,
    Add,
    Subtract,
    Multiply,
    Divide,
    Abs,
    Sqrt,
    Conj,
    Hypot,
    IfBelow,
    StopUnlessBelow,
}

impl Operation {
    pub(super) fn of<const N: usize>(self, operands: [Formula; N]) -> Formula {
        Formula(Node::Branch(self, operands.into()))
    }
}

impl From<Register> for Number {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<f64> for Number {
    fn from(constant: f64) -> Self {
        Self::Constant(constant)
    }
}

impl<N: Into<Number>> From<N> for Formula {
    fn from(number: N) -> Self {
        Self(Node::Leaf(number.into()))
    }
}

/// The magnitude.
pub fn abs(x: impl Into<Formula>) -> Formula {
    Operation::Abs.of([x.into()])
}

/// The square root of the real part.
pub fn sqrt(x: impl Into<Formula>) -> Formula {
    Operation::Sqrt.of([x.into()])
}

/// The complex conjugate.
pub fn conj(x: impl Into<Formula>) -> Formula {
    Operation::Conj.of([x.into()])
}

/// `√(|x|² + |y|²)`, with no overflow on the way.
pub fn hypot(x: impl Into<Formula>, y: impl Into<Formula>) -> Formula {
    Operation::Hypot.of([x.into(), y.into()])
}

/// `then` where the real part of `x` is less than that of `bound`, and `otherwise` elsewhere.
pub fn if_below(
    x: impl Into<Formula>,
    bound: impl Into<Formula>,
    then: impl Into<Formula>,
    otherwise: impl Into<Formula>,
) -> Formula {
    Operation::IfBelow.of([x.into(), bound.into(), then.into(), otherwise.into()])
}

macro_rules! impl_operators {
    ($($type:ty),*) => {$(
        impl_operators!($type: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

        impl Neg for $type {
            type Output = Formula;

            fn neg(self) -> Formula {
                0.0 - self
            }
        }
    )*};
    ($type:ty: $($trait:ident $method:ident $operation:ident),*) => {$(
        impl<Right: Into<Formula>> $trait<Right> for $type {
            type Output = Formula;

            fn $method(self, right: Right) -> Formula {
                Operation::$operation.of([self.into(), right.into()])
            }
        }

        impl $trait<$type> for f64 {
            type Output = Formula;

            fn $method(self, right: $type) -> Formula {
                Operation::$operation.of([self.into(), right.into()])
            }
        }
    )*};
}

impl_operators!(Register, Formula);
