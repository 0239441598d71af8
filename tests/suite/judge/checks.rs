//! Each operation, run in every way that it can be called, against the reference.

use fastrand::Rng;
use sparlin::format::Format;
use sparlin::{
    Backend, Complex64, Csr, Dense, DenseMut, DenseRef, Descriptor, Index, Layout, Scalar,
    SparseRef, Value,
};

use crate::judge::reference::{Full, Model, OPS, Op, narrowed, small, stored_as};

/// What surrounds an output. A NaN would hide a stray store of a NaN that came from an input's padding.
const UNTOUCHED: f64 = -77.0;

/// A dense operand inside a larger matrix, so that it has padding and any alignment.
pub struct Padded<T: Value, B: Backend> {
    whole: Dense<T, B>,
    corner: (usize, usize),
    shape: (usize, usize),
    op: Op,
}

impl<T: Value, B: Backend> Padded<T, B> {
    /// Stores `content` so that `op` of what is stored gives it back.
    fn new(on: &B, content: &Full, op: Op, padding: f64, random: &mut Rng) -> Self {
        let layout = if random.bool() { Layout::RowMajor } else { Layout::ColumnMajor };
        let (stored, margin) = (content.op(op), [0, 0, 1, 4][random.usize(..4)]);
        let (shape, corner) = (stored.shape, (margin, margin));
        let whole =
            Dense::from_fn((shape.0 + 2 * margin, shape.1 + 2 * margin), layout, |row, column| {
                let (row, column) = (row.wrapping_sub(margin), column.wrapping_sub(margin));
                stored_as(if row < shape.0 && column < shape.1 {
                    stored.at(row, column)
                } else {
                    padding.into()
                })
            });
        Self { whole: whole.unwrap().upload(on).unwrap(), corner, shape, op }
    }

    pub fn input(on: &B, content: &Full, random: &mut Rng) -> Self {
        Self::new(on, content, OPS[random.usize(..3)], f64::NAN, random)
    }

    /// An operand that is stored as it is given, and may be written.
    pub fn output(on: &B, content: &Full, random: &mut Rng) -> Self {
        Self::new(on, content, Op::None, UNTOUCHED, random)
    }

    pub fn poisoned(on: &B, shape: (usize, usize), random: &mut Rng) -> Self {
        Self::output(on, &Full::from_fn(shape, |_, _| f64::NAN.into()), random)
    }

    pub fn view(&self) -> DenseRef<'_, T, B> {
        let stored = self.whole.view().submatrix(self.corner, self.shape).unwrap();
        match self.op {
            Op::None => stored,
            Op::Transpose => stored.transpose(),
            Op::Adjoint => stored.adjoint(),
        }
    }

    pub fn view_mut(&mut self) -> DenseMut<'_, T, B> {
        self.whole.view_mut().submatrix(self.corner, self.shape).unwrap()
    }

    #[track_caller]
    pub fn assert_holds(&self, on: &B, expected: &Full) {
        let whole = self.whole.download(on).unwrap();
        for (row, column) in (0..whole.shape().0)
            .flat_map(|row| (0..whole.shape().1).map(move |column| (row, column)))
        {
            let found = whole[(row, column)].widen().to_complex64();
            let (row, column) =
                (row.wrapping_sub(self.corner.0), column.wrapping_sub(self.corner.1));
            if row < self.shape.0 && column < self.shape.1 {
                assert_eq!(
                    found,
                    narrowed::<T>(expected.at(row, column)),
                    "at ({row}, {column}) of {whole:?}"
                );
            } else {
                assert_eq!(found, UNTOUCHED.into(), "padding was written");
            }
        }
    }
}

pub fn coefficient<T: Scalar>(random: &mut Rng) -> (T, Complex64) {
    let value = narrowed::<T>(
        [Complex64::ZERO, Complex64::ONE, small(random), small(random)][random.usize(..4)],
    );
    (T::from_complex64(value), value)
}

/// A matrix on a backend, how it is read, and what that means.
pub struct Subject<T: Scalar, I, B: Backend> {
    matrix: Csr<T, I, B>,
    descriptor: Descriptor,
    op: Op,
    pub meaning: Model,
}

impl<T: Scalar, I: Index, B: Backend> Subject<T, I, B> {
    pub fn new(on: &B, stored: &Model, descriptor: Descriptor, op: Op) -> Self {
        let stored = stored.map(narrowed::<T>);
        Self {
            matrix: stored.to_csr().upload(on).unwrap(),
            descriptor,
            op,
            meaning: stored.described(descriptor).op(op),
        }
    }

    /// Stores `meaning` so that `op` of what is stored gives it back.
    pub fn general(on: &B, meaning: &Model, op: Op) -> Self {
        Self::new(on, &meaning.op(op), Descriptor::General, op)
    }

    pub fn view(&self) -> SparseRef<'_, T, I, B, sparlin::format::Rows> {
        self.op.view(self.matrix.described(self.descriptor))
    }
}

#[track_caller]
pub fn assert_sparse<T: Scalar, I: Index, B: Backend>(
    on: &B,
    found: &Csr<T, I, B>,
    expected: &Model,
) {
    let found = Model::of(&found.download(on).unwrap());
    assert_eq!(found.shape(), expected.shape());
    for (row, (found, expected)) in found.rows.iter().zip(&expected.rows).enumerate() {
        assert_eq!(found, expected, "in row {row}");
    }
}

/// `product` is A times B.
pub fn spmm<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    a: SparseRef<'_, T, I, B, F>,
    (b, product): (&Full, &Full),
    random: &mut Rng,
) {
    let prepared = on.prepare_spmm(a).unwrap();
    for use_prepared in [false, true] {
        let ((alpha, exact_alpha), (beta, exact_beta)) =
            (coefficient::<T>(random), coefficient::<T>(random));
        let (b, old) = (Padded::input(on, b, random), Full::random::<T>(product.shape, random));
        let mut c = if beta.is_zero() {
            Padded::poisoned(on, old.shape, random)
        } else {
            Padded::output(on, &old, random)
        };
        match use_prepared {
            false => on.spmm(alpha, a, b.view(), beta, c.view_mut()).unwrap(),
            true => on.spmm_prepared(alpha, &prepared, b.view(), beta, c.view_mut()).unwrap(),
        }
        c.assert_holds(on, &product.combine(exact_alpha, exact_beta, &old));
    }
}

/// `b` is A times X.
pub fn solve<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    a: SparseRef<'_, T, I, B, F>,
    (x, b): (&Full, &Full),
    random: &mut Rng,
) {
    let info = on.analyze_triangular(a).unwrap();
    assert_eq!(on.zero_pivot(&info, a).unwrap(), None);
    let prepared = on.prepare_triangular(&info, a).unwrap();
    for (use_prepared, in_place) in [(false, false), (false, true), (true, false), (true, true)] {
        let ((alpha, exact_alpha), right) =
            (coefficient::<T>(random), Padded::input(on, b, random));
        let mut found = if in_place {
            Padded::output(on, b, random)
        } else {
            Padded::poisoned(on, b.shape, random)
        };
        match (use_prepared, in_place) {
            (false, false) => on.solve_triangular(&info, alpha, a, right.view(), found.view_mut()),
            (false, true) => on.solve_triangular_in_place(&info, alpha, a, found.view_mut()),
            (true, false) => on.solve_prepared(alpha, &prepared, right.view(), found.view_mut()),
            (true, true) => on.solve_prepared_in_place(alpha, &prepared, found.view_mut()),
        }
        .unwrap();
        found.assert_holds(on, &x.combine(exact_alpha, Complex64::ZERO, x));
    }
}

pub fn add<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: &Subject<T, I, B>,
    b: &Subject<T, I, B>,
    random: &mut Rng,
) {
    let ((alpha, exact_alpha), (beta, exact_beta)) =
        (coefficient::<T>(random), coefficient::<T>(random));
    let expected = a.meaning.combine(exact_alpha, exact_beta, &b.meaning);
    assert_sparse(on, &on.add(alpha, a.view(), beta, b.view()).unwrap(), &expected);

    let info = on.analyze_add(a.view(), b.view()).unwrap();
    assert_eq!(info.nnz(), expected.entries().count());
    let mut c = info.zeros(on).unwrap();
    on.add_into(&info, T::one(), a.view(), T::one(), b.view(), &mut c).unwrap();
    on.add_into(&info, alpha, a.view(), beta, b.view(), &mut c).unwrap();
    assert_sparse(on, &c, &expected);
}

/// Checks the product with and without D. Returns A times B.
pub fn spgemm<T: Scalar, I: Index, B: Backend>(
    on: &B,
    [a, b, d]: [&Subject<T, I, B>; 3],
    random: &mut Rng,
) -> Model {
    let ((alpha, exact_alpha), (beta, exact_beta)) =
        (coefficient::<T>(random), coefficient::<T>(random));
    let (product, (a, b)) = (a.meaning.times(&b.meaning), (a.view(), b.view()));
    assert_sparse(on, &on.spgemm(T::one(), a, b).unwrap(), &product);
    assert_eq!(on.spgemm_nnz(a, b).unwrap(), product.entries().count());
    let info = on.analyze_spgemm(a, b).unwrap();
    let mut c = info.zeros(on).unwrap();
    on.spgemm_into(&info, alpha, a, b, &mut c).unwrap();
    assert_sparse(on, &c, &product.map(|value| exact_alpha * value));

    let expected = product.combine(exact_alpha, exact_beta, &d.meaning);
    assert_sparse(on, &on.spgemm_add(alpha, a, b, beta, d.view()).unwrap(), &expected);
    let info = on.analyze_spgemm_add(a, b, d.view()).unwrap();
    assert_eq!(info.nnz(), expected.entries().count());
    let mut c = info.zeros(on).unwrap();
    on.spgemm_add_into(&info, T::one(), a, b, T::one(), d.view(), &mut c).unwrap();
    on.spgemm_add_into(&info, alpha, a, b, beta, d.view(), &mut c).unwrap();
    assert_sparse(on, &c, &expected);
    product
}

/// A random matrix with this meaning's shape, read in any way that its shape allows.
pub fn any_subject<T: Scalar, I: Index, B: Backend>(
    on: &B,
    shape: (usize, usize),
    random: &mut Rng,
) -> Subject<T, I, B> {
    let stored =
        Model::random(shape, random, |row| if row == 5 { 2000 } else { [0, 3, 70, 9][row % 4] });
    if shape.0 == shape.1 && random.bool() {
        let descriptor = Descriptor::Hermitian(sparlin::Triangle::Upper, sparlin::Diagonal::Unit);
        return Subject::new(on, &stored, descriptor, OPS[random.usize(..3)]);
    }
    Subject::general(on, &stored, OPS[random.usize(..3)])
}
