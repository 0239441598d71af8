//! Products of half precision and of bytes.

use fastrand::Rng;
use sparlin::{Backend, Blas, Byte, Dense, Layout, Storable, Value, bf16, f16};

use crate::judge::checks::{Padded, coefficient};
use crate::judge::reference::Full;
use crate::support::assert_fails;

on_every_backend!(halves, bytes, byte_sums_are_exact_and_saturate);

fn halves(on: &impl Backend) {
    fn check<H: Value<Wide = f32>, B: Backend>(
        on: &B,
        (rows, inner, cols): (usize, usize, usize),
        random: &mut Rng,
    ) {
        let [a, b, c] =
            [(rows, inner), (inner, cols), (rows, cols)].map(|it| Full::random::<H>(it, random));
        let ((alpha, wide_alpha), (beta, wide_beta)) = (coefficient(random), coefficient(random));
        let [left, right] = [&a, &b].map(|it| Padded::<H, B>::input(on, it, random));
        let mut found = Padded::<f32, B>::output(on, &c, random);
        on.gemm_mixed(alpha, left.view(), right.view(), beta, found.view_mut()).unwrap();
        found.assert_holds(on, &a.times(&b).combine(wide_alpha, wide_beta, &c));
    }
    let random = &mut Rng::with_seed(1);
    let shapes = [
        (3, 0, 2),
        (1, 1, 1),
        (7, 19, 5),
        (40, 33, 20),
        (300, 9, 3),
        (200, 17, 30),
        (5, 9000, 6),
        (70, 530, 131),
        (264, 72, 256),
    ];
    for shape in shapes.repeat(4) {
        check::<f16, _>(on, shape, random);
        check::<bf16, _>(on, shape, random);
    }
}

fn filled<T: Storable, B: Backend>(on: &B, shape: (usize, usize), value: T) -> Dense<T, B> {
    Dense::from_fn(shape, Layout::RowMajor, |_, _| value).unwrap().upload(on).unwrap()
}

fn bytes(on: &impl Backend) {
    fn random_matrix<T: Storable>(
        shape: (usize, usize),
        random: &mut Rng,
        element: fn(u8) -> T,
    ) -> Dense<T> {
        let layout = if random.bool() { Layout::RowMajor } else { Layout::ColumnMajor };
        Dense::from_fn(shape, layout, |_, _| element(random.u8(..))).unwrap()
    }
    fn check<L: Byte, R: Byte>(
        on: &impl Backend,
        (rows, inner, cols): (usize, usize, usize),
        random: &mut Rng,
    ) {
        let (a, b) = (
            random_matrix::<L>((rows, inner), random, bytemuck::cast),
            random_matrix::<R>((inner, cols), random, bytemuck::cast),
        );
        let zeros: (L, R) = (bytemuck::cast(random.u8(..)), bytemuck::cast(random.u8(..)));
        let bias_shape = [(1, 1), (rows, 1), (1, cols), (rows, cols)][random.usize(..4)];
        let [c, bias] = [(rows, cols), bias_shape].map(|it| random_matrix(it, random, i32::from));
        let (left, right, mut found) =
            (a.upload(on).unwrap(), b.upload(on).unwrap(), c.upload(on).unwrap());
        on.gemm_bias(
            0.25,
            (&left, zeros.0),
            (&right, zeros.1),
            &bias.upload(on).unwrap(),
            -2.0,
            &mut found,
        )
        .unwrap();
        let expected = Dense::from_fn((rows, cols), Layout::RowMajor, |row, column| {
            let term = |at| {
                (a[(row, at)].into() - zeros.0.into()) * (b[(at, column)].into() - zeros.1.into())
            };
            let rest = bias[(row % bias_shape.0, column % bias_shape.1)] - 2 * c[(row, column)];
            (0.25 * f64::from((0..inner).map(term).sum::<i32>()) + f64::from(rest))
                .round_ties_even() as i32
        });
        assert!(found.download(on).unwrap() == expected.unwrap(), "{rows}×{inner}×{cols}");
    }
    let random = &mut Rng::with_seed(2);
    for shape in [(0, 2, 2), (2, 0, 3), (1, 1, 1), (9, 5, 7), (70, 100, 131)].repeat(2) {
        check::<i8, i8>(on, shape, random);
        check::<u8, i8>(on, shape, random);
        check::<i8, u8>(on, shape, random);
    }
}

fn byte_sums_are_exact_and_saturate(on: &impl Backend) {
    let (x, mut c) = (filled(on, (40_000, 1), 255u8), filled(on, (1, 1), 0));
    for (alpha, expected) in [(0.5, 1_300_500_000), (1.0, i32::MAX), (-1.0, i32::MIN), (0.0, 0)] {
        on.gemm_integer(alpha, x.transpose(), &x, 0.0, &mut c).unwrap();
        assert_eq!(c.download(on).unwrap().as_slice(), [expected]);
    }
    assert_fails(on.gemm_integer(f32::NAN, x.transpose(), &x, 0.0, &mut c), "finite");
    assert_fails(
        on.gemm_bias(1.0, (x.transpose(), 0), (&x, 0), &filled(on, (2, 1), 0), 0.0, &mut c),
        "the bias is 2×1",
    );
}
