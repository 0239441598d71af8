//! Banded, packed, triangular, symmetric and Hermitian views. All that they leave out is NaN.

use fastrand::Rng;
use sparlin::{
    Backend, Blas, Complex64, Dense, DenseMut, DenseRef, Descriptor, Diagonal, Layout, Scalar,
    Triangle,
};

use crate::judge::checks::{Padded, coefficient};
use crate::judge::reference::{Full, OPS, Op, narrowed, stored_as};
use crate::support::{assert_fails, dense, elements};

on_every_backend!(
    every_view,
    large_views,
    large_narrow_bands,
    what_is_not_stored_meets_no_infinity,
    refusals
);

#[derive(Debug, Clone, Copy)]
enum Storage {
    Full,
    Banded(usize, usize),
    Packed(Triangle),
}

#[derive(Debug, Clone, Copy)]
struct Form {
    shape: (usize, usize),
    storage: Storage,
    layout: Layout,
    descriptor: Descriptor,
}

fn contains(triangle: Triangle, row: usize, column: usize) -> bool {
    row == column || (column < row) == (triangle == Triangle::Lower)
}

impl Form {
    /// The shape of the dense view, which has a padded leading dimension unless it is packed.
    fn array(self) -> ((usize, usize), usize) {
        let ((rows, cols), by_rows) = (self.shape, self.layout == Layout::RowMajor);
        let shape = match self.storage {
            Storage::Full => self.shape,
            Storage::Banded(below, above) if by_rows => (rows, below + above + 1),
            Storage::Banded(below, above) => (below + above + 1, cols),
            Storage::Packed(_) if by_rows => return ((rows * (rows + 1) / 2, 1), 1),
            Storage::Packed(_) => return ((1, rows * (rows + 1) / 2), 1),
        };
        (shape, 3 + if by_rows { shape.1 } else { shape.0 })
    }

    /// Each element that is stored and read, with its place in the array.
    fn places(self) -> Vec<(usize, usize, usize)> {
        let (by_rows, apart, mut places) =
            (self.layout == Layout::RowMajor, self.array().1, Vec::new());
        let (lines, len) = if by_rows { self.shape } else { (self.shape.1, self.shape.0) };
        for (line, at) in (0..lines).flat_map(|line| (0..len).map(move |at| (line, at))) {
            let (row, column) = if by_rows { (line, at) } else { (at, line) };
            let place = match self.storage {
                Storage::Full => Some(line * apart + at),
                Storage::Banded(below, above) => (row <= column + below && column <= row + above)
                    .then(|| line * apart + at + if by_rows { below } else { above } - line),
                Storage::Packed(triangle) => {
                    contains(triangle, row, column).then_some(places.len())
                }
            };
            places.extend(place.map(|place| (row, column, place)));
        }
        places.retain(|&(row, column, _)| match self.descriptor {
            Descriptor::Symmetric(own, diagonal)
            | Descriptor::Hermitian(own, diagonal)
            | Descriptor::Triangular(own, diagonal) => {
                contains(own, row, column) && (row != column || diagonal == Diagonal::Stored)
            }
            _ => true,
        });
        places
    }

    fn stored(self, content: &Full) -> Vec<Complex64> {
        let (shape, apart) = self.array();
        let lines = if self.layout == Layout::RowMajor { shape.0 } else { shape.1 };
        let mut array = vec![Complex64::new(f64::NAN, f64::NAN); lines * apart];
        self.places().into_iter().for_each(|(row, column, at)| array[at] = content.at(row, column));
        array
    }

    fn meaning(self, content: &Full) -> Full {
        let mut meaning = Full::from_fn(self.shape, |row, column| {
            let is_one = row == column && !self.has_stored_diagonal();
            f64::from(is_one).into()
        });
        for (row, column, _) in self.places() {
            let value = content.at(row, column);
            let mut put =
                |row, column, value| meaning.elements[row * self.shape.1 + column] = value;
            put(row, column, value);
            match self.descriptor {
                Descriptor::Hermitian(..) if row == column => put(row, row, value.re.into()),
                Descriptor::Hermitian(..) => put(column, row, value.conj()),
                Descriptor::Symmetric(..) => put(column, row, value),
                _ => {}
            }
        }
        meaning
    }

    fn has_stored_diagonal(self) -> bool {
        use {Descriptor::*, Diagonal::Unit};
        !matches!(self.descriptor, Symmetric(_, Unit) | Hermitian(_, Unit) | Triangular(_, Unit))
    }
}

macro_rules! structured {
    ($form:expr, $array:expr) => {{
        let (shape, apart) = $form.array();
        let view = $array.view_as(shape, $form.layout, apart).unwrap();
        match $form.storage {
            Storage::Full => view.into(),
            Storage::Banded(below, above) => view.banded($form.shape, (below, above)).unwrap(),
            Storage::Packed(triangle) => {
                view.packed($form.shape.0, triangle, $form.layout).unwrap()
            }
        }
        .described($form.descriptor)
    }};
}

fn check<T: Scalar, B: Backend>(on: &B, form: Form, random: &mut Rng) {
    println!("{form:?}");
    let mut content = Full::random::<T>(form.shape, random);
    for at in 0..form.shape.0.min(form.shape.1) {
        let pivot = [2.0.into(), -Complex64::ONE, Complex64::new(1.0, 1.0)][at % 3];
        content.elements[at * (form.shape.1 + 1)] = narrowed::<T>(pivot);
    }
    let array = Vec::from_iter(form.stored(&content).into_iter().map(stored_as::<T>));
    let (mut array, op) = (Dense::from(array).upload(on).unwrap(), OPS[random.usize(..3)]);
    let (a, meaning) = (structured!(form, array.view()), form.meaning(&content).op(op));
    let a = match op {
        Op::None => a,
        Op::Transpose => a.transpose(),
        Op::Adjoint => a.adjoint(),
    };
    let (rows, inner) = meaning.shape;
    let ((alpha, wide_alpha), (beta, wide_beta)) =
        (coefficient::<T>(random), coefficient::<T>(random));

    let mut whole = Padded::<T, B>::poisoned(on, meaning.shape, random);
    on.unpack(a, whole.view_mut()).unwrap();
    whole.assert_holds(on, &meaning);
    for cols in [1, 3] {
        let [x, y] = [inner, rows].map(|len| Full::random::<T>((len, cols), random));
        let (input, expected) =
            (Padded::input(on, &x, random), meaning.times(&x).combine(wide_alpha, wide_beta, &y));
        let mut found = Padded::output(on, &y, random);
        match (cols, random.bool()) {
            (1, _) => on.gemv(alpha, a, input.view(), beta, found.view_mut()),
            (_, true) => on.gemm(alpha, a, input.view(), beta, found.view_mut()),
            _ => on.gemm(
                alpha,
                input.view().transpose(),
                a.transpose(),
                beta,
                found.view_mut().transpose(),
            ),
        }
        .unwrap();
        found.assert_holds(on, &expected);
    }
    if let Descriptor::Triangular(..) = form.descriptor {
        let x = Full::random::<T>((rows, 1), random);
        let mut found = Padded::output(on, &x, random);
        on.trmv(a, found.view_mut()).unwrap();
        found.assert_holds(on, &meaning.times(&x));
        on.trsv(a, found.view_mut()).unwrap();
        found.assert_holds(on, &x);
    }
    if form.has_stored_diagonal() {
        check_update(on, form, (&content, &mut array), random);
    }
}

fn check_update<T: Scalar, B: Backend>(
    on: &B,
    form: Form,
    (content, array): (&Full, &mut Dense<T, B>),
    random: &mut Rng,
) {
    let [x, y] = [form.shape.0, form.shape.1].map(|len| Full::random::<T>((len, 1), random));
    let [left, right] = [&x, &y].map(|it| Padded::<T, B>::input(on, it, random));
    let (a, wide) = (structured!(form, array.view_mut()), narrowed::<T>(Complex64::new(2.0, -1.0)));
    let is_hermitian = matches!(form.descriptor, Descriptor::Hermitian(..));
    let (turn, image) =
        if is_hermitian { (Op::Adjoint, wide.conj()) } else { (Op::Transpose, wide) };
    let (alpha, zero) = (T::from_complex64(wide), Complex64::ZERO);
    let added =
        match (is_hermitian || matches!(form.descriptor, Descriptor::Symmetric(..)), random.bool())
        {
            (true, true) => on
                .syr2(alpha, left.view(), right.view(), a)
                .map(|()| x.times(&y.op(turn)).combine(wide, image, &y.times(&x.op(turn)))),
            (true, false) => on.syr(T::one(), left.view(), a).map(|()| x.times(&x.op(turn))),
            (false, _) => on
                .gerc(alpha, left.view(), right.view(), a)
                .map(|()| x.times(&y.op(Op::Adjoint)).combine(wide, zero, content)),
        }
        .unwrap();
    let expected = form.stored(&Full::from_fn(form.shape, |row, column| {
        let sum = content.at(row, column) + added.at(row, column);
        if is_hermitian && row == column { sum.re.into() } else { sum }
    }));
    for (found, expected) in elements(on, array).into_iter().map(T::to_complex64).zip(expected) {
        assert!(found == expected || (found.is_nan() && expected.is_nan()), "{found} ≠ {expected}");
    }
}

fn forms(shape: (usize, usize), reach: (usize, usize)) -> Vec<Form> {
    let mut forms = Vec::new();
    for (layout, triangle) in [Layout::RowMajor, Layout::ColumnMajor]
        .into_iter()
        .flat_map(|it| [(it, Triangle::Lower), (it, Triangle::Upper)])
    {
        let (storages, descriptors) = (
            [Storage::Full, Storage::Banded(reach.0, reach.1), Storage::Packed(triangle)],
            [
                Descriptor::General,
                Descriptor::Symmetric(triangle, Diagonal::Stored),
                Descriptor::Hermitian(triangle, Diagonal::Stored),
                Descriptor::Hermitian(triangle, Diagonal::Unit),
                Descriptor::Triangular(triangle, Diagonal::Stored),
                Descriptor::Triangular(triangle, Diagonal::Unit),
            ],
        );
        let counts = if shape.0 == shape.1 { (3, 6) } else { (2, 1) };
        for &storage in &storages[..counts.0] {
            forms.extend(descriptors[..counts.1].iter().map(|&descriptor| Form {
                shape,
                storage,
                layout,
                descriptor,
            }));
        }
    }
    forms
}

fn every_view(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    let cases = [
        ((0, 0), (1, 1)),
        ((1, 1), (0, 0)),
        ((5, 0), (2, 0)),
        ((3, 11), (1, 20)),
        ((12, 4), (2, 1)),
        ((9, 9), (0, 2)),
        ((37, 37), (5, 17)),
    ];
    for form in cases.into_iter().flat_map(|(shape, reach)| forms(shape, reach)) {
        for_each_type!(check(on, form, random));
    }
}

/// They are cut among threads and blocks.
fn large_views(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let cases = [((600, 600), (290, 70)), ((70, 5000), (3, 900)), ((5000, 70), (4500, 2))];
    for form in cases.into_iter().flat_map(|(shape, reach)| forms(shape, reach)) {
        match random.bool() {
            true => check::<f32, _>(on, form, random),
            false => check::<Complex64, _>(on, form, random),
        }
    }
}

/// They are solved in stretches, which agree only if the diagonal is dominant. Either way the first rows
/// get the bits that they have in a band too short for stretches.
fn large_narrow_bands(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(
        on: &B,
        (reach, weight): (usize, f64),
        op: Op,
        random: &mut Rng,
    ) {
        let (n, short) = (30_001, 16_000);
        let beside = |random: &mut Rng| -weight / reach as f64 * (1.0 - 1e-6 * random.f64());
        let mut element = |at| if at == reach { 1.0 } else { beside(random) };
        let stored: Vec<f64> = (0..n * (reach + 1)).map(|at| element(at % (reach + 1))).collect();
        let entry = |row: usize, at| narrowed::<T>(Complex64::from(stored[row * (reach + 1) + at]));
        let truth: Vec<_> =
            (0..n).map(|_| narrowed::<T>(Complex64::new(random.f64(), 0.5))).collect();
        let array = Dense::from_fn((n, reach + 1), Layout::RowMajor, |row, at| {
            T::from_complex64(entry(row, at))
        });
        let array = array.unwrap().upload(on).unwrap();
        let band = |first: usize, rows| {
            let part = array.view().submatrix((first, 0), (rows, reach + 1)).unwrap();
            let lower = part.banded((rows, rows), (reach, 0)).unwrap().lower();
            if op == Op::None { lower } else { lower.adjoint() }
        };
        let mut b = Dense::from(truth.iter().map(|&it| T::from_complex64(it)).collect::<Vec<_>>())
            .upload(on)
            .unwrap();
        on.trmv(band(0, n), &mut b).unwrap();
        let given = elements(on, &b);
        let solved = |first: usize, rows: usize| {
            let mut x = Dense::from(given[first..first + rows].to_vec()).upload(on).unwrap();
            on.trsv(band(first, rows), &mut x).unwrap();
            elements(on, &x)
        };
        let (whole, first) = (solved(0, n), if op == Op::None { 0 } else { n - short });
        assert!(solved(first, short) == whole[first..first + short], "{reach} {weight} {op:?}");
        let worst = whole
            .iter()
            .zip(&truth)
            .map(|(x, y)| (x.to_complex64() - y).norm())
            .fold(0.0, f64::max);
        assert!(
            worst < if size_of::<T>() == 4 { 2e-3 } else { 1e-10 },
            "{reach} {weight} {op:?}: {worst}"
        );
    }
    let random = &mut Rng::with_seed(3);
    for band in [(1, 0.3), (1, 1.0), (5, 0.9), (33, 0.2), (33, 1.0)] {
        for op in [Op::None, Op::Adjoint] {
            check::<f32, _>(on, band, op, random);
            check::<Complex64, _>(on, band, op, random);
        }
    }
}

fn what_is_not_stored_meets_no_infinity(on: &impl Backend) {
    let (a, infinity) = (dense(on, &[[1.0, 1.0], [1.0, 1.0]]), f64::INFINITY);
    let (x, mut c) = (dense(on, &[[1.0, 1.0], [infinity, 1.0]]), dense(on, &[[0.0; 2]; 2]));
    on.gemm(1.0, a.lower(), &x, 0.0, &mut c).unwrap();
    assert_eq!(elements(on, &c), [1.0, 1.0, infinity, 2.0]);
    let diagonal = a.view().submatrix((0, 0), (2, 1)).unwrap().banded((2, 2), (0, 0)).unwrap();
    let mirrored = diagonal.described(Descriptor::Symmetric(Triangle::Upper, Diagonal::Stored));
    on.gemm(1.0, mirrored, &x, 0.0, &mut c).unwrap();
    assert_eq!(elements(on, &c), elements(on, &x));
}

fn refusals(on: &impl Backend) {
    assert_fails(
        DenseRef::from(&[1.0; 4]).packed(2, Triangle::Lower, Layout::RowMajor),
        "expected 3",
    );
    assert_fails(DenseRef::from(&[1.0; 4]).banded((4, 4), (1, 0)), "the band's array is 4×1");
    assert_fails(DenseMut::from(&mut [1.0; 4]).view_as((2, 2), Layout::RowMajor, 3), "needs 5");
    let (mut a, mut x) = (dense(on, &[[1.0, 0.0], [2.0, 0.0]]), dense(on, &[[5.0], [6.0]]));
    let column = a.view().submatrix((0, 0), (2, 1)).unwrap();
    assert_fails(column.view_as((2, 1), Layout::RowMajor, 1), "has padding");

    let hermitian = |diagonal| Descriptor::Hermitian(Triangle::Lower, diagonal);
    let one = dense(on, &[[1.0]]);
    assert_fails(
        on.gemv(1.0, column.described(hermitian(Diagonal::Stored)), &one, 0.0, &mut x),
        "needs a square",
    );
    assert_fails(on.trsv(a.view().into(), &mut x), "triangular view");
    assert_fails(on.trsv(a.lower(), &mut x), "zero pivot: row 1");
    assert_fails(
        on.gemm(1.0, a.lower(), a.upper(), 0.0, &mut dense(on, &[[0.0; 2]; 2])),
        "only one factor",
    );
    assert_fails(on.syr(1.0, &x, a.view_mut().into()), "symmetric or Hermitian");
    assert_fails(
        on.syr(1.0, &x, a.view_mut().described(hermitian(Diagonal::Unit))),
        "unit diagonal",
    );
    assert_eq!((elements(on, &a), elements(on, &x)), (vec![1.0, 0.0, 2.0, 0.0], vec![5.0, 6.0]));
    let [x, mut a] = [(); 2].map(|()| Dense::from(vec![Complex64::ONE]).upload(on).unwrap());
    assert_fails(
        on.syr(Complex64::I, &x, a.view_mut().described(hermitian(Diagonal::Stored))),
        "must be real",
    );
}
