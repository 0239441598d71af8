//! Dense BLAS, on padded operands in every layout.

mod batches;
mod narrow;
mod rotations;
mod structured;

use fastrand::Rng;
use sparlin::{Backend, Blas, Complex64, Dense, Diagonal, Layout, Scalar, Side, Triangle};

use crate::judge::checks::{Padded, coefficient};
use crate::judge::reference::{Full, Model, Op, narrowed};
use crate::support::{assert_fails, dense, elements};

on_every_backend!(
    hashes_are_those_of_splitmix,
    sums_and_reductions,
    products,
    large_products,
    large_results,
    triangular_solves,
    norms_stay_in_range,
    special_values,
    complex_numbers_near_the_largest,
    refusals
);

/// Its content if the coefficient is not zero, and otherwise NaNs.
fn unless_zero(coefficient: Complex64, content: &Full) -> Full {
    let is_read = coefficient != Complex64::ZERO;
    Full::from_fn(
        content.shape,
        |row, column| if is_read { content.at(row, column) } else { f64::NAN.into() },
    )
}

fn sums_and_reductions(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
        let [x, y] = [(); 2].map(|()| Full::random::<T>(shape, random));
        let ((alpha, a), (beta, b)) = (coefficient::<T>(random), coefficient::<T>(random));
        let (one, zero) = (Complex64::ONE, Complex64::ZERO);
        let [left, right] = [&x, &y].map(|it| Padded::<T, B>::input(on, it, random));
        let mut run = |start: &Full,
                       call: &dyn Fn(&mut Padded<T, B>) -> sparlin::Result<()>,
                       expected: Full| {
            let mut c = Padded::output(on, start, random);
            call(&mut c).unwrap();
            c.assert_holds(on, &expected);
        };
        let unread = unless_zero(zero, &y);
        run(&y, &|c| on.axpy(alpha, left.view(), c.view_mut()), x.combine(a, one, &y));
        run(
            &unless_zero(b, &y),
            &|c| on.axpby(alpha, left.view(), beta, c.view_mut()),
            x.combine(a, b, &y),
        );
        run(&unless_zero(a, &y), &|c| on.scal(alpha, c.view_mut()), y.combine(a, zero, &y));
        run(&unread, &|c| on.copy(left.view(), c.view_mut()), x.clone());
        run(&unread, &|c| on.omatcopy(alpha, left.view(), c.view_mut()), x.combine(a, zero, &y));
        run(
            &unread,
            &|c| on.omatadd(alpha, left.view(), beta, right.view(), c.view_mut()),
            x.combine(a, b, &y),
        );

        for (side, len) in [(Side::Left, shape.0), (Side::Right, shape.1)] {
            let (d, mut c) =
                (Full::random::<T>((len, 1), random), Padded::poisoned(on, shape, random));
            on.dgmm(side, Padded::input(on, &d, random).view(), left.view(), c.view_mut()).unwrap();
            let factor = |row, column| d.at(if side == Side::Left { row } else { column }, 0);
            c.assert_holds(
                on,
                &Full::from_fn(shape, |row, column| factor(row, column) * x.at(row, column)),
            );
        }
        let [mut first, mut second] = [&x, &y].map(|it| Padded::<T, B>::output(on, it, random));
        on.swap(first.view_mut(), second.view_mut()).unwrap();
        first.assert_holds(on, &y);
        second.assert_holds(on, &x);

        let pairs = || x.elements.iter().zip(&y.elements);
        assert_eq!(
            on.dot(left.view(), right.view()).unwrap().to_complex64(),
            pairs().map(|(x, y)| x * y).sum()
        );
        assert_eq!(
            on.dotc(left.view(), right.view()).unwrap().to_complex64(),
            pairs().map(|(x, y)| x.conj() * y).sum()
        );
        assert_eq!(
            on.asum(left.view()).unwrap(),
            x.elements.iter().map(|x| x.l1_norm()).sum::<f64>()
        );
        let norm = x.elements.iter().map(|x| x.norm_sqr()).sum::<f64>().sqrt();
        assert!((on.nrm2(left.view()).unwrap() - norm).abs() <= 1e-13 * norm);
        let mut dots = Padded::poisoned(on, (shape.1, 1), random);
        on.dotc_columns(left.view(), right.view(), dots.view_mut()).unwrap();
        let dot =
            |column, _| (0..shape.0).map(|row| x.at(row, column).conj() * y.at(row, column)).sum();
        dots.assert_holds(on, &Full::from_fn((shape.1, 1), dot));

        // Two equal peaks, of which the first counts.
        let peak = random.usize(..shape.0.max(1));
        let peaks = |row, _| {
            narrowed::<T>(if row == peak || row == peak + 5000 { -9.0 } else { 2.0 }.into())
        };
        let column = Padded::<T, B>::input(on, &Full::from_fn((shape.0, 1), peaks), random);
        assert_eq!(on.iamax(column.view()).unwrap(), (shape.0 > 0).then_some(peak));
        let dips = Full::from_fn((shape.0, 1), |row, _| 18.0 / peaks(row, 0));
        let column = Padded::<T, B>::input(on, &dips, random);
        assert_eq!(on.iamin(column.view()).unwrap(), (shape.0 > 0).then_some(peak));
    }
    let random = &mut Rng::with_seed(1);
    let small = [(0, 0), (0, 3), (4, 0), (1, 1), (1, 70), (9, 1), (7, 5), (65, 130)];
    for shape in small.repeat(4).into_iter().chain([(200_001, 1), (9000, 11), (3, 9000)]) {
        for_each_type!(check(on, shape, random));
    }
}

fn check_product<T: Scalar, B: Backend>(
    on: &B,
    (rows, inner, cols): (usize, usize, usize),
    random: &mut Rng,
) {
    let [a, b, c] =
        [(rows, inner), (inner, cols), (rows, cols)].map(|it| Full::random::<T>(it, random));
    let ((alpha, wide_alpha), (beta, wide_beta)) =
        (coefficient::<T>(random), coefficient::<T>(random));
    let [left, right] =
        [&a, &b].map(|it| Padded::<T, B>::input(on, &unless_zero(wide_alpha, it), random));
    let mut found = Padded::output(on, &unless_zero(wide_beta, &c), random);
    match cols {
        1 => on.gemv(alpha, left.view(), right.view(), beta, found.view_mut()).unwrap(),
        _ => on.gemm(alpha, left.view(), right.view(), beta, found.view_mut()).unwrap(),
    }
    found.assert_holds(on, &a.times(&b).combine(wide_alpha, wide_beta, &c));
    if inner == 1 {
        let mut found = Padded::output(on, &c, random);
        on.ger(alpha, left.view(), right.view().transpose(), found.view_mut()).unwrap();
        found.assert_holds(on, &a.times(&b).combine(wide_alpha, Complex64::ONE, &c));
    }

    let left = Padded::<T, B>::input(on, &a, random);
    for op in [Op::Transpose, Op::Adjoint].into_iter().filter(|_| rows == cols) {
        let (triangle, mut found) = (
            if random.bool() { Triangle::Lower } else { Triangle::Upper },
            Padded::output(on, &c, random),
        );
        let whole = if op == Op::Transpose {
            on.syrk(triangle, alpha, left.view(), beta, found.view_mut()).unwrap();
            a.times(&a.op(op)).combine(wide_alpha, wide_beta, &c)
        } else {
            on.herk(triangle, wide_alpha.re, left.view(), wide_beta.re, found.view_mut()).unwrap();
            a.times(&a.op(op)).combine(wide_alpha.re.into(), wide_beta.re.into(), &c)
        };
        let expected =
            |row, column| match (row == column, (column < row) == (triangle == Triangle::Lower)) {
                (true, _) if op == Op::Adjoint => whole.at(row, row).re.into(),
                (false, false) => c.at(row, column),
                _ => whole.at(row, column),
            };
        found.assert_holds(on, &Full::from_fn(c.shape, expected));
    }
    if rows == cols {
        let (whole, mut found) =
            (a.times(&b).combine(wide_alpha, wide_beta, &c), Padded::output(on, &c, random));
        on.gemmt(Triangle::Upper, alpha, left.view(), right.view(), beta, found.view_mut())
            .unwrap();
        let expected = |row, column| if column < row { &c } else { &whole }.at(row, column);
        found.assert_holds(on, &Full::from_fn(c.shape, expected));
    }
}

/// They have several blocks of each kind, and tiles of every size.
fn large_products(on: &impl Backend) {
    let random = &mut Rng::with_seed(5);
    for shape in [(70, 530, 70), (1600, 9, 70), (30, 260, 300), (17, 8300, 19), (4100, 12, 13)] {
        for_each_type!(check_product(on, shape, random));
    }
}

/// They are written past the caches, in whole cache lines.
fn large_results(on: &impl Backend) {
    let n = 1792;
    let x = Dense::from(Vec::from_iter((0..3 * n).map(|at| (at % 7) as f64)));
    let (at, x) = (|row: usize, term: usize| x[(3 * row + term, 0)], x.upload(on).unwrap());
    let a = x.view().view_as((n, 3), Layout::RowMajor, 3).unwrap();
    for triangle in [None, Some(Triangle::Lower), Some(Triangle::Upper)] {
        let mut c = Dense::<f64, _>::zeros(on, (n, n), Layout::RowMajor).unwrap();
        match triangle {
            None => on.gemm(1.0, a, a.transpose(), 0.0, &mut c).unwrap(),
            Some(triangle) => on.syrk(triangle, 1.0, a, 0.0, &mut c).unwrap(),
        }
        for (place, found) in elements(on, &c).into_iter().enumerate() {
            let (row, column) = (place / n, place % n);
            let is_written = row == column
                || triangle.is_none_or(|it| (column < row) == (it == Triangle::Lower));
            let terms = (0..3).filter(|_| is_written).map(|term| at(row, term) * at(column, term));
            assert_eq!(found, terms.sum::<f64>());
        }
    }
    let (whole, mut copy) = (
        Dense::from(Vec::from_iter((0..n * n).map(|at| at as f64))),
        Dense::zeros(on, (n * n, 1), Layout::RowMajor).unwrap(),
    );
    let [from, inner] = [(3, 0), (1, 0)];
    let (source, shape) = (whole.upload(on).unwrap(), (n * n - 5, 1));
    on.omatcopy(
        2.0,
        source.view().submatrix(from, shape).unwrap(),
        copy.view_mut().submatrix(inner, shape).unwrap(),
    )
    .unwrap();
    let expected =
        (0..n * n).map(|at| if (1..=shape.0).contains(&at) { 2.0 * (at + 2) as f64 } else { 0.0 });
    assert!(elements(on, &copy).into_iter().eq(expected));
}

fn products(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let small = [
        (0, 2, 3),
        (3, 0, 3),
        (1, 1, 1),
        (6, 1, 9),
        (9, 7, 1),
        (5, 3, 5),
        (40, 50, 40),
        (300, 9, 5),
        (2, 20, 300),
    ];
    let large = [
        (700, 33, 35),
        (270, 18, 270),
        (4, 30_000, 4),
        (20, 9000, 20),
        (13, 9000, 1),
        (90, 700, 3),
    ];
    for shape in small.repeat(3).into_iter().chain(large) {
        for_each_type!(check_product(on, shape, random));
    }
}

fn triangular_solves(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, (n, others): (usize, usize), random: &mut Rng) {
        for case in 0..8 {
            let side = [Side::Left, Side::Right][case % 2];
            let triangle = [Triangle::Lower, Triangle::Upper][case / 2 % 2];
            let diagonal = [Diagonal::Stored, Diagonal::Unit][case / 4];
            let stored =
                Model::random((n, n), random, |_| n).map(narrowed::<T>).with_exact_pivots::<T>();
            let a = stored.described(sparlin::Descriptor::Triangular(triangle, diagonal)).full();
            let is_read = |row, column| {
                if row == column {
                    diagonal == Diagonal::Stored
                } else {
                    (column < row) == (triangle == Triangle::Lower)
                }
            };
            let poisoned = Full::from_fn((n, n), |row, column| {
                if is_read(row, column) { a.at(row, column) } else { f64::NAN.into() }
            });

            let x = Full::random::<T>(
                if side == Side::Left { (n, others) } else { (others, n) },
                random,
            );
            let product = if side == Side::Left { a.times(&x) } else { x.times(&a) };
            let mut found = Padded::<T, B>::output(on, &product, random);
            let (alpha, wide_alpha) = coefficient::<T>(random);
            on.trsm(
                side,
                triangle,
                diagonal,
                alpha,
                Padded::input(on, &poisoned, random).view(),
                found.view_mut(),
            )
            .unwrap();
            found.assert_holds(on, &x.combine(wide_alpha, Complex64::ZERO, &x));

            let (stored, mut found) =
                (Padded::input(on, &poisoned, random), Padded::<T, B>::output(on, &x, random));
            on.trmm(side, triangle, diagonal, alpha, stored.view(), found.view_mut()).unwrap();
            found.assert_holds(on, &product.combine(wide_alpha, Complex64::ZERO, &x));
        }
    }
    let random = &mut Rng::with_seed(3);
    for shape in [
        (0, 2),
        (3, 0),
        (1, 1),
        (7, 3),
        (32, 150),
        (33, 1),
        (100, 70),
        (20, 300),
        (270, 1),
        (270, 5),
    ] {
        for_each_type!(check(on, shape, random));
    }
}

fn norms_stay_in_range(on: &impl Backend) {
    for unit in [1.0, 2f64.powi(1020), 2f64.powi(520), 2f64.powi(-540), f64::from_bits(1), 0.0] {
        assert_eq!(on.nrm2(&dense(on, &[[3.0 * unit], [-4.0 * unit]])).unwrap(), 5.0 * unit);
        assert_eq!(
            on.nrm2(&dense(on, &[[3.0 * unit, 0.0], [0.0, 4.0 * unit]])).unwrap(),
            5.0 * unit
        );
    }
    for unit in [2f32.powi(125), f32::from_bits(1)] {
        let x = Dense::from_vec(
            (1, 1),
            Layout::RowMajor,
            vec![sparlin::Complex32::new(3.0 * unit, 4.0 * unit)],
        );
        assert_eq!(on.nrm2(&x.unwrap().upload(on).unwrap()).unwrap(), 5.0 * f64::from(unit));
    }
}

fn special_values(on: &impl Backend) {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    assert_eq!(on.nrm2(&dense(on, &[[1.0], [-infinity]])).unwrap(), infinity);
    assert!(on.nrm2(&dense(on, &[[1.0, nan], [infinity, 1.0]])).unwrap().is_nan());
    assert_eq!(on.iamax(&dense(on, &[[infinity], [nan], [nan]])).unwrap(), Some(1));
    assert_eq!(on.iamax(&dense(on, &[[0.0], [0.0]])).unwrap(), Some(0));
    assert_eq!(on.iamin(&dense(on, &[[0.0], [nan], [nan]])).unwrap(), Some(1));
    assert_eq!(on.iamin(&dense(on, &[[infinity], [-infinity]])).unwrap(), Some(0));
    assert_eq!(on.iamin(&dense(on, &[[infinity], [f64::MAX]])).unwrap(), Some(1));

    // The reciprocal of such a pivot is infinite.
    let (tiny, mut x) = (dense(on, &[[1e-320]]), dense(on, &[[1e-320, 2e-320]]));
    on.trsm(Side::Left, Triangle::Lower, Diagonal::Stored, 1.0, &tiny, &mut x).unwrap();
    assert_eq!(elements(on, &x), [1.0, 2.0]);
    let mut x = dense(on, &[[2e-320]]);
    on.trsv(tiny.lower(), &mut x).unwrap();
    assert_eq!(elements(on, &x), [2.0]);

    let (x, mut y) = (dense(on, &[[infinity], [nan]]), dense(on, &[[1.0], [2.0]]));
    on.axpy(0.0, &x, &mut y).unwrap();
    assert_eq!(elements(on, &y), [1.0, 2.0]);
    on.dgmm(Side::Left, &dense(on, &[[0.0], [0.0]]), &x, &mut y).unwrap();
    assert!(elements(on, &y).iter().all(|it| it.is_nan()), "a diagonal's zero is no coefficient");
}

fn refusals(on: &impl Backend) {
    let (square, long, mut y) =
        (dense(on, &[[1.0, 0.0], [2.0, 0.0]]), dense(on, &[[1.0]; 3]), dense(on, &[[5.0], [6.0]]));
    assert_fails(on.axpy(1.0, &long, &mut y), "is 3×1");
    assert_fails(on.swap(&mut dense(on, &[[1.0]; 3]), &mut y), "Y is 2×1");
    assert_fails(on.dot(&long, &y), "Y is 2×1");
    assert_fails(on.dotc_columns(&long, &long, &mut y), "d is 2×1");
    assert_fails(on.iamax(&square), "x is 2×2");
    assert_fails(on.dgmm(Side::Left, &long, &dense(on, &[[1.0]; 2]), &mut y), "d is 3×1");
    assert_fails(on.gemv(1.0, &square, &long, 0.0, &mut y), "x is 3×1");
    assert_fails(on.ger(1.0, &long, &long, &mut y), "x is 3×1");
    assert_fails(on.gemm(1.0, &square, &square, 0.0, &mut y), "C is 2×1");
    assert_fails(on.syrk(Triangle::Lower, 1.0, &square, 0.0, &mut y), "C is 2×1");
    let mut solve = |side| on.trsm(side, Triangle::Lower, Diagonal::Stored, 2.0, &square, &mut y);
    assert_fails(solve(Side::Left), "zero pivot: row 1");
    assert_fails(solve(Side::Right), "op(A) is 2×2");
    assert_eq!(elements(on, &y), [5.0, 6.0]);
}

fn complex_numbers_near_the_largest(on: &impl Backend) {
    let column = |values: &[Complex64]| Dense::from(values.to_vec()).upload(on).unwrap();
    let x = column(&[1e308, 1.7e308, 1.5e308].map(|part| Complex64::new(part, part)));
    assert_eq!(on.iamax(&x).unwrap(), Some(1));

    let ones = column(&[Complex64::ONE; 2]);
    for unit in [Complex64::ONE, -Complex64::I] {
        let (a, mut c) = (column(&[unit * 1e308; 2]), column(&[Complex64::ZERO]));
        on.gemm(Complex64::ONE, a.transpose(), &ones, Complex64::ZERO, &mut c).unwrap();
        let [re, im] =
            [unit.re, unit.im].map(|it| if it == 0.0 { 0.0 } else { it * f64::INFINITY });
        assert_eq!(elements(on, &c), [Complex64::new(re, im)]);
    }
}

fn hashes_are_those_of_splitmix(on: &impl Backend) {
    // The generator's first two outputs from a state of zero.
    let expected = [[0xe220_a839_u32, 0x7b1d_cdaf], [0x6e78_9e6a, 0xa1b9_65f4]]
        .map(|halves| halves.map(|half| f64::from(half as i32) / 2f64.powi(31)))
        .map(|[re, im]| Complex64::new(re, im));
    let mut x = Dense::<Complex64, _>::zeros(on, (2, 2), Layout::ColumnMajor).unwrap();
    on.fill_hashed(0, &mut x).unwrap();
    assert_eq!(elements(on, &x), [expected; 2].concat());
}
