//! Matrices from blocks, factors and diagonals.

mod edit;

use fastrand::Rng;
use sparlin::{Backend, Build, Complex64, Csr, Index, Scalar};

use crate::judge::checks::{Padded, any_subject, assert_sparse};
use crate::judge::reference::{Full, Model};
use crate::judge::shapes::SHAPES;
use crate::support::{assert_fails, dense, sparse};

on_every_backend!(blocks, kronecker, diagonals, refusals);

/// Each model comes after the position of its corner.
fn placed(shape: (usize, usize), blocks: &[(usize, usize, &Model)]) -> Model {
    let moved = blocks.iter().flat_map(|&(top, left, block)| {
        block.entries().map(move |(row, column, value)| (top + row, left + column, value))
    });
    Model::new(shape, moved)
}

fn blocks(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, (m, n): (usize, usize), random: &mut Rng) {
        let [a, right, below, thin] =
            [(m, n), (m, 7), (6, n), (0, n)].map(|it| any_subject::<T, I, B>(on, it, random));
        let (x, y, z) = (&a.meaning, &right.meaning, &below.meaning);
        let stacked = on.vstack([a.view(), thin.view(), below.view(), a.view()]).unwrap();
        assert_sparse(
            on,
            &stacked,
            &placed((2 * m + 6, n), &[(0, 0, x), (m, 0, z), (m + 6, 0, x)]),
        );
        let side_by_side = on.hstack([right.view(), a.view(), right.view()]).unwrap();
        assert_sparse(
            on,
            &side_by_side,
            &placed((m, n + 14), &[(0, 0, y), (0, 7, x), (0, n + 7, y)]),
        );
        let diagonal = on.block_diagonal([a.view(), thin.view(), right.view()]).unwrap();
        assert_sparse(on, &diagonal, &placed((2 * m, 2 * n + 7), &[(0, 0, x), (m, 2 * n, y)]));
        let rows = [[Some(right.view()), Some(a.view())], [None, None], [None, Some(below.view())]];
        let expected = placed((m + 6, n + 7), &[(0, 0, y), (0, 7, x), (m, 7, z)]);
        assert_sparse(on, &on.block_matrix(rows).unwrap(), &expected);
    }
    let random = &mut Rng::with_seed(1);
    for shape in SHAPES {
        for_all_scalars!(check(on, shape, random));
    }
}

fn kron(a: &Model, b: &Model) -> Model {
    let (height, width) = b.shape();
    let terms = a.entries().flat_map(|(row, column, x)| {
        b.entries()
            .map(move |(down, across, y)| (row * height + down, column * width + across, x * y))
    });
    Model::new((a.shape().0 * height, a.shape().1 * width), terms)
}

fn kronecker(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(
        on: &B,
        shapes: [(usize, usize); 2],
        random: &mut Rng,
    ) {
        let [a, b] = shapes.map(|shape| any_subject::<T, I, B>(on, shape, random));
        assert_sparse(on, &on.kron(a.view(), b.view()).unwrap(), &kron(&a.meaning, &b.meaning));
        if let [(m, _), (n, _)] = shapes
            && shapes == [(m, m), (n, n)]
        {
            let [left, right] =
                [n, m].map(|n| Model::new((n, n), (0..n).map(|at| (at, at, Complex64::ONE))));
            assert_sparse(on, &on.identity::<T, I>(n).unwrap(), &left);
            let sum = kron(&left, &a.meaning).combine(
                Complex64::ONE,
                Complex64::ONE,
                &kron(&b.meaning, &right),
            );
            assert_sparse(on, &on.kronsum(a.view(), b.view()).unwrap(), &sum);
        }
    }
    let random = &mut Rng::with_seed(2);
    for shapes in [
        [(0, 0), (3, 3)],
        [(4, 2), (0, 5)],
        [(9, 5), (4, 11)],
        [(7, 7), (12, 12)],
        [(40, 9), (25, 30)],
    ] {
        for_all_scalars!(check(on, shapes, random));
    }
}

fn diagonals(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
        let (mut entries, mut given) = (Vec::new(), Vec::new());
        for offset in [3, -8, 0, -1, 600, i64::MIN] {
            let column =
                |row: usize| usize::try_from(row as i64 + offset).ok().filter(|&it| it < shape.1);
            let places: Vec<_> = (0..shape.0).filter_map(|row| Some((row, column(row)?))).collect();
            let values =
                Full::random::<T>((if random.bool() { 1 } else { places.len() }, 1), random);
            let repeated = values.elements.iter().cycle();
            entries.extend(
                places.into_iter().zip(repeated).map(|((row, column), &it)| (row, column, it)),
            );
            given.push((offset, Padded::<T, B>::input(on, &values, random)));
        }
        let found: Csr<T, I, B> =
            on.diags(shape, given.iter().map(|(offset, it)| (*offset, it.view()))).unwrap();
        assert_sparse(on, &found, &Model::new(shape, entries));
    }
    let random = &mut Rng::with_seed(3);
    for shape in SHAPES.into_iter().chain([(700, 4), (9000, 8000)]) {
        for_all_scalars!(check(on, shape, random));
    }
}

fn refusals(on: &impl Backend) {
    let (a, d) = (sparse(on, &[[1.0, 2.0, 0.0], [0.0, 3.0, 4.0]]), dense(on, &[[1.0]; 2]));
    assert_fails(
        on.vstack([a.view(), a.transpose()]),
        "block [1, 0] has 2 columns, but block [0, 0] has 3",
    );
    assert_fails(on.hstack([a.view(), a.transpose()]), "block [0, 1] has 3 rows");
    assert_fails(on.block_matrix([vec![Some(&a), None], vec![Some(&a)]]), "row 1 lists 1 blocks");
    assert_fails(on.kronsum(&a, &a), "needs a square matrix");
    assert_fails(on.diags::<f64, i32>((3, 3), [(1, &d), (1, &d)]), "diagonal 1 is given twice");
    assert_fails(on.diags::<f64, i32>((3, 3), [(0, &d)]), "takes a column of 3 values");
    let wide = Csr::<f64>::from_triplets((1, 1 << 20), []).unwrap().upload(on).unwrap();
    assert_fails(on.kron(&wide, &wide), "does not fit the index type");
}
