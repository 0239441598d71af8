//! Parts and rearrangements of a matrix.

use fastrand::Rng;
use sparlin::{Backend, Descriptor, Diagonal, Direction, Index, Scalar, Side, Structure, Triangle};

use crate::judge::checks::{Padded, Subject, assert_sparse};
use crate::judge::reference::{Full, Model, OPS, narrowed};
use crate::support::{arrays, assert_fails, elements, sparse, stored};

on_every_backend!(
    parts_and_rearrangements,
    transposed_blocks,
    row_scales,
    special_values,
    refusals
);

fn parts_and_rearrangements(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let is_described = stored.shape().0 == stored.shape().1 && random.bool();
        let descriptor = if is_described {
            Descriptor::Hermitian(Triangle::Upper, Diagonal::Unit)
        } else {
            Descriptor::General
        };
        let subject = Subject::<T, I, B>::new(on, stored, descriptor, OPS[random.usize(..3)]);
        let (a, model) = (subject.view(), &subject.meaning);
        let shape @ (rows, cols) = model.shape();

        let diagonal = (0..rows.min(cols))
            .map(|row| T::from_complex64(model.rows[row].get(&row).copied().unwrap_or_default()));
        assert_eq!(elements(on, &on.diagonal(a).unwrap()), diagonal.collect::<Vec<_>>());
        assert_sparse(on, &on.band(a, ..0).unwrap(), &model.filter(|row, column, _| column < row));
        assert_sparse(on, &on.band(a, 0..).unwrap(), &model.filter(|row, column, _| column >= row));
        assert_sparse(
            on,
            &on.band(a, -1..=2).unwrap(),
            &model.filter(|row, column, _| column + 1 >= row && column <= row + 2),
        );
        for tolerance in [0.0, 2.0] {
            assert_sparse(
                on,
                &on.prune(a, tolerance).unwrap(),
                &model.filter(|_, _, value| value.norm() > tolerance),
            );
        }
        let range = rows / 3..rows - rows / 4;
        assert_sparse(
            on,
            &on.row_range(a, range.clone()).unwrap(),
            &Model { cols, rows: model.rows[range].to_vec() },
        );

        let [down, across] = [rows, cols].map(|len| {
            let mut order: Vec<_> = (0..len).collect();
            random.shuffle(&mut order);
            order
        });
        for (down, across) in
            [(Some(&*down), Some(&*across)), (Some(&down), None), (None, Some(&across))]
        {
            let found = Model::of(&on.permute(a, down, across).unwrap().download(on).unwrap());
            let old = |order: Option<&[usize]>, at: usize| order.map_or(at, |order| order[at]);
            let restored = found
                .entries()
                .map(|(row, column, value)| (old(down, row), old(across, column), value));
            assert_eq!(&Model::new(found.shape(), restored), model);
        }

        let info = on.analyze_materialize(a).unwrap();
        let mut c = info.zeros(on).unwrap();
        for (side, len) in [(Side::Left, rows), (Side::Right, cols)] {
            on.materialize_into(&info, a, &mut c).unwrap();
            assert_sparse(on, &c, model);
            let d = Full::random::<T>((len, 1), random);
            on.scale_by_diagonal(side, Padded::input(on, &d, random).view(), &mut c).unwrap();
            let scaled = |row: usize, column: usize| {
                model.rows[row][&column] * d.at(if side == Side::Left { row } else { column }, 0)
            };
            assert_sparse(on, &c, &model.refilled(scaled));
        }
        assert_eq!(c.shape(), shape);
    }
    let random = &mut Rng::with_seed(1);
    for shape in [(0, 0), (0, 4), (3, 0), (1, 1), (9, 5), (30, 30), (30, 30), (4, 700)] {
        let stored = Model::random(shape, random, |row| [0, 3, 400][row % 3]);
        for_all_scalars!(check(on, &stored, random));
    }
    check::<f64, usize, _>(
        on,
        &Model::random((9000, 7000), random, |row| if row == 77 { 9000 } else { row % 15 }),
        random,
    );
}

fn transposed_blocks(on: &impl Backend) {
    let model = Model::random((11, 7), &mut Rng::with_seed(2), |_| 3).map(narrowed::<f64>);
    let a = on.to_bsr(&model.upload::<f64, i32, _>(on), 3, Direction::Row).unwrap();
    let info = on.analyze_materialize(a.transpose()).unwrap();
    let mut c = info.zeros(on).unwrap();
    on.materialize_into(&info, a.transpose(), &mut c).unwrap();
    assert_eq!(
        Model::of(&on.to_csr(&c).unwrap().download(on).unwrap()).full(),
        model.op(OPS[1]).full()
    );
}

fn special_values(on: &impl Backend) {
    let a = stored(
        on,
        (1, 4),
        &[(0, 0, f64::NAN), (0, 1, -0.0), (0, 2, 1e-300), (0, 3, f64::INFINITY)],
    );
    assert_eq!(arrays(on, &on.prune(&a, 0.0).unwrap()).1, [0, 2, 3]);
    assert_eq!(arrays(on, &on.prune(&a, f64::INFINITY).unwrap()).1, [0]);
    let both = [(0, 0, sparlin::Complex64::new(f64::INFINITY, f64::NAN))];
    let both = sparlin::Csr::<_>::from_triplets((1, 1), both).unwrap().upload(on).unwrap();
    assert_eq!(on.prune(&both, f64::INFINITY).unwrap().nnz(), 1);
    assert_eq!(on.band(&a, ..).unwrap().nnz(), 4);
    assert_eq!(on.band(&a, ..i64::MIN).unwrap().nnz(), 0);
}

fn refusals(on: &impl Backend) {
    let mut a = sparse(on, &[[1.0, 2.0, 0.0], [0.0, 3.0, 4.0]]);
    assert_fails(on.prune(&a, f64::NAN), "zero or more");
    assert_fails(on.row_range(&a, 1..3), "no range of the matrix's 2 rows");
    assert_fails(on.permute(&a, Some(&[0]), None), "expected 2 rows");
    assert_fails(on.permute(&a, Some(&[1, 1]), None), "row 1, a second time");
    assert_fails(on.permute(&a, None, Some(&[0, 3, 1])), "column 3, beyond the last");
    assert_fails(on.scale_by_diagonal(Side::Right, &on.diagonal(&a).unwrap(), &mut a), "d is 2×1");
    let info = on.analyze_materialize(a.transpose()).unwrap();
    assert_fails(on.materialize_into(&info, &a, &mut info.zeros(on).unwrap()), "analyse it again");
    assert_eq!(arrays(on, &a).2, [1.0, 2.0, 3.0, 4.0]);
}

fn row_scales(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let a = Subject::<T, I, B>::general(on, stored, OPS[random.usize(..3)]);
        let largest =
            |row: usize| a.meaning.rows[row].values().map(|it| it.norm()).fold(0.0, f64::max);
        let blocks = on.to_bsr(a.view(), 3, Direction::Column).unwrap();
        let prepared = on.prepare_spmm(a.view()).unwrap();
        let found = [on.row_scales(a.view()), on.row_scales(&blocks), prepared.row_scales(on)];
        for scales in found.map(|scales| elements(on, &scales.unwrap())) {
            assert_eq!(scales.len(), a.meaning.shape().0);
            let is_near =
                |(row, scale): (usize, &T)| (scale.to_complex64() - largest(row)).norm() < 1e-5;
            assert!(scales.iter().enumerate().all(is_near));
        }
    }
    let random = &mut Rng::with_seed(9);
    let hub = Model::random((700, 30_001), random, |row| if row == 7 { 60_000 } else { row % 4 });
    let grid = Model::of(&sparlin::gallery::stencil7::<f64, i32>(13).unwrap());
    for stored in [Model::random((0, 4), random, |_| 0), hub, grid] {
        for_all_scalars!(check(on, &stored, random));
    }
}
