//! The judge: textbook loops over complex doubles, which share nothing with the library.

use std::collections::BTreeMap;

use fastrand::Rng;
use sparlin::format::Format;
use sparlin::{
    Backend, Complex64, Csr, Descriptor, Diagonal, Index, Scalar, SparseRef, Triangle, Value,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Op {
    None,
    Transpose,
    Adjoint,
}

pub const OPS: [Op; 3] = [Op::None, Op::Transpose, Op::Adjoint];

impl Op {
    pub fn view<T: Value, I: Index, B: Backend, F: Format>(
        self,
        a: SparseRef<'_, T, I, B, F>,
    ) -> SparseRef<'_, T, I, B, F> {
        match self {
            Self::None => a,
            Self::Transpose => a.transpose(),
            Self::Adjoint => a.adjoint(),
        }
    }
}

/// Small whole numbers keep every sum exact in every type, so that results must be equal.
pub fn small(random: &mut Rng) -> Complex64 {
    Complex64::new(random.i8(-3..=3).into(), random.i8(-3..=3).into())
}

/// What is left of a value in type `T`.
pub fn narrowed<T: Value>(value: Complex64) -> Complex64 {
    stored_as::<T>(value).widen().to_complex64()
}

pub fn stored_as<T: Value>(value: Complex64) -> T {
    T::narrow(Scalar::from_complex64(value))
}

/// A dense matrix.
#[derive(Debug, Clone, PartialEq)]
pub struct Full {
    pub shape: (usize, usize),
    pub elements: Vec<Complex64>,
}

impl Full {
    pub fn from_fn(
        shape: (usize, usize),
        mut element: impl FnMut(usize, usize) -> Complex64,
    ) -> Self {
        Self {
            shape,
            elements: (0..shape.0 * shape.1)
                .map(|at| element(at / shape.1, at % shape.1))
                .collect(),
        }
    }

    pub fn random<T: Value>(shape: (usize, usize), random: &mut Rng) -> Self {
        Self::from_fn(shape, |_, _| narrowed::<T>(small(random)))
    }

    pub fn at(&self, row: usize, column: usize) -> Complex64 {
        self.elements[row * self.shape.1 + column]
    }

    pub fn op(&self, op: Op) -> Self {
        let flipped = (self.shape.1, self.shape.0);
        match op {
            Op::None => self.clone(),
            Op::Transpose => Self::from_fn(flipped, |row, column| self.at(column, row)),
            Op::Adjoint => Self::from_fn(flipped, |row, column| self.at(column, row).conj()),
        }
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::from_fn((self.shape.0, other.shape.1), |row, column| {
            (0..self.shape.1).map(|inner| self.at(row, inner) * other.at(inner, column)).sum()
        })
    }

    pub fn combine(&self, alpha: Complex64, beta: Complex64, other: &Self) -> Self {
        Self::from_fn(self.shape, |row, column| {
            alpha * self.at(row, column) + beta * other.at(row, column)
        })
    }
}

/// A matrix that knows which entries are stored. It also serves where a [`Full`] would not fit.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub cols: usize,
    pub rows: Vec<BTreeMap<usize, Complex64>>,
}

impl Model {
    /// Duplicates are summed.
    pub fn new(
        shape: (usize, usize),
        entries: impl IntoIterator<Item = (usize, usize, Complex64)>,
    ) -> Self {
        let mut rows = vec![BTreeMap::new(); shape.0];
        for (row, column, value) in entries {
            *rows[row].entry(column).or_default() += value;
        }
        Self { cols: shape.1, rows }
    }

    /// `length(row)` draws for each row, at random columns.
    pub fn random(
        shape: (usize, usize),
        random: &mut Rng,
        length: impl Fn(usize) -> usize,
    ) -> Self {
        let draws = |row| if shape.1 == 0 { 0 } else { length(row) };
        let mut row =
            |row| (0..draws(row)).map(|_| (random.usize(..shape.1), small(random))).collect();
        Self { cols: shape.1, rows: (0..shape.0).map(&mut row).collect() }
    }

    pub fn of<T: Scalar, I: Index>(matrix: &Csr<T, I>) -> Self {
        let sorted = |row| matrix.row(row).unwrap().0.is_sorted_by(|left, right| left < right);
        assert!((0..matrix.shape().0).all(sorted), "a row is unsorted or has duplicates");
        Self::new(
            matrix.shape(),
            matrix.triplets().map(|(row, column, value)| (row, column, value.to_complex64())),
        )
    }

    pub fn to_csr<T: Scalar, I: Index>(&self) -> Csr<T, I> {
        let entries =
            self.entries().map(|(row, column, value)| (row, column, T::from_complex64(value)));
        Csr::from_triplets(self.shape(), entries).unwrap()
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.cols)
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, Complex64)> {
        let rows = self.rows.iter().enumerate();
        rows.flat_map(|(row, entries)| {
            entries.iter().map(move |(&column, &value)| (row, column, value))
        })
    }

    /// Zero where nothing is stored.
    pub fn at(&self, row: usize, column: usize) -> Complex64 {
        self.rows[row].get(&column).copied().unwrap_or_default()
    }

    pub fn full(&self) -> Full {
        Full::from_fn(self.shape(), |row, column| self.at(row, column))
    }

    pub fn map(&self, map: impl Fn(Complex64) -> Complex64) -> Self {
        Self::new(
            self.shape(),
            self.entries().map(|(row, column, value)| (row, column, map(value))),
        )
    }

    pub fn filter(&self, keep: impl Fn(usize, usize, Complex64) -> bool) -> Self {
        Self::new(
            self.shape(),
            self.entries().filter(|&(row, column, value)| keep(row, column, value)),
        )
    }

    /// This pattern with the values that `value(row, column)` gives.
    pub fn refilled(&self, mut value: impl FnMut(usize, usize) -> Complex64) -> Self {
        Self::new(
            self.shape(),
            self.entries().map(|(row, column, _)| (row, column, value(row, column))),
        )
    }

    pub fn upload<T: Value, I: Index, B: Backend>(&self, on: &B) -> Csr<T, I, B> {
        self.to_csr::<T::Wide, I>().map(T::narrow).unwrap().upload(on).unwrap()
    }

    pub fn op(&self, op: Op) -> Self {
        let read = |value: Complex64| if op == Op::Adjoint { value.conj() } else { value };
        let flipped = self.entries().map(|(row, column, value)| (column, row, read(value)));
        if op == Op::None { self.clone() } else { Self::new((self.cols, self.rows.len()), flipped) }
    }

    pub fn described(&self, descriptor: Descriptor) -> Self {
        let (triangle, diagonal, mirror) = match descriptor {
            Descriptor::Symmetric(triangle, diagonal) => (triangle, diagonal, Some(Op::Transpose)),
            Descriptor::Hermitian(triangle, diagonal) => (triangle, diagonal, Some(Op::Adjoint)),
            Descriptor::Triangular(triangle, diagonal) => (triangle, diagonal, None),
            _ => return self.clone(),
        };
        let beside = |&(row, column, _): &_| {
            if triangle == Triangle::Lower { column < row } else { column > row }
        };
        let strict = Self::new(self.shape(), self.entries().filter(beside));
        let mirrored = mirror.map(|op| strict.op(op));
        let on_diagonal = (0..self.cols).filter_map(|row| match diagonal {
            Diagonal::Unit => Some((row, row, Complex64::ONE)),
            Diagonal::Stored => Some((row, row, *self.rows[row].get(&row)?)),
        });
        Self::new(
            self.shape(),
            strict.entries().chain(mirrored.iter().flat_map(Self::entries)).chain(on_diagonal),
        )
    }

    /// This matrix with a diagonal that divides exactly.
    pub fn with_exact_pivots<T: Scalar>(mut self) -> Self {
        let imaginary = if T::IS_COMPLEX { Complex64::new(0.0, 2.0) } else { 4.0.into() };
        for (row, entries) in self.rows.iter_mut().enumerate() {
            entries.insert(row, [2.0.into(), (-1.0).into(), imaginary][row % 3]);
        }
        self
    }

    pub fn times_full(&self, b: &Full) -> Full {
        let cols = b.shape.1;
        let mut elements = vec![Complex64::ZERO; self.rows.len() * cols];
        for (row, inner, value) in self.entries() {
            for column in 0..cols {
                elements[row * cols + column] += value * b.elements[inner * cols + column];
            }
        }
        Full { shape: (self.rows.len(), cols), elements }
    }

    pub fn times(&self, b: &Self) -> Self {
        let terms = self.entries().flat_map(|(row, inner, left)| {
            b.rows[inner].iter().map(move |(&column, right)| (row, column, left * right))
        });
        Self::new((self.rows.len(), b.cols), terms)
    }

    pub fn combine(&self, alpha: Complex64, beta: Complex64, other: &Self) -> Self {
        let (left, right) = (self.map(|value| alpha * value), other.map(|value| beta * value));
        Self::new(self.shape(), left.entries().chain(right.entries()))
    }
}
