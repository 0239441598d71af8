//! Sparse + sparse, and work on single entries.

mod blocks;
mod pairs;

use fastrand::Rng;
use sparlin::{Backend, Complex32, Complex64, Csr, Index, IndexBase, Scalar, Side, Structure};

use crate::judge::cases::{Case, for_cases};
use crate::judge::checks;
use crate::judge::checks::Subject;
use crate::judge::reference::{Model, Op};
use crate::judge::shapes::{BANDS, flawed_grid, hubs, mesh, skewed};
use crate::support::{arrays, dense, sparse};

on_every_backend!(
    scaling_by_a_diagonal,
    random_operands,
    long_rows,
    huge_rows,
    grids,
    rows_of_every_length_and_overlap,
    the_last_columns
);

fn random_operands(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, case: &Case, random: &mut Rng) {
        let [a, b] =
            [(); 2].map(|()| case.subject::<T, I, B>(on, (case.sizes().0, case.sizes().2), random));
        checks::add(on, &a, &b, random);
    }
    for_cases(|case| for_all_types!(check(on, case, &mut Rng::with_seed(case.seed))));
}

fn sum<T: Scalar, I: Index, B: Backend>(on: &B, [a, b]: &[Model; 2], random: &mut Rng) {
    let (a, b) = (Subject::<T, I, B>::general(on, a, Op::None), Subject::general(on, b, Op::None));
    checks::add(on, &a, &b, random);
    checks::add(on, &a, &a, random);
}

fn long_rows(on: &impl Backend) {
    let random = &mut Rng::with_seed(3);
    let operands = [(); 2].map(|()| skewed((9000, 4000), random));
    sum::<f64, i32, _>(on, &operands, random);
    sum::<Complex32, u64, _>(on, &operands, random);
}

fn huge_rows(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let operands = [(); 2].map(|()| hubs((50, 60_000), random));
    sum::<f64, i32, _>(on, &operands, random);
}

fn grids(on: &impl Backend) {
    let random = &mut Rng::with_seed(13);
    for pair in BANDS.windows(2) {
        let operands = [pair[0], pair[1]].map(|offsets| flawed_grid(9000, offsets, random));
        sum::<f32, i32, _>(on, &operands, random);
        sum::<Complex64, i64, _>(on, &operands, random);
    }
    let a = mesh(6, random);
    sum::<f64, u32, _>(on, &[skewed(a.shape(), random), a], random);
}

fn rows_of_every_length_and_overlap(on: &impl Backend) {
    let random = &mut Rng::with_seed(14);
    for cols in [40, 300, 100_000] {
        let a = Model::random((70 * 70, cols), random, |row| row % 70);
        let operands = [a, Model::random((70 * 70, cols), random, |row| row / 70)];
        sum::<f64, i32, _>(on, &operands, random);
        sum::<f32, u32, _>(on, &operands, random);
    }
}

fn the_last_columns(on: &impl Backend) {
    let last = u32::MAX;
    let row = |columns: &[u32], base| {
        let (offsets, values) =
            ([0, columns.len()].map(|at| at + base as usize), vec![1.0; columns.len()]);
        let a = Csr::<f64, u32>::new(
            (1, last as usize),
            offsets.to_vec(),
            columns.to_vec(),
            values,
            base,
        );
        a.unwrap().upload(on).unwrap()
    };
    let a = row(&[0, 1 << 31, last - 1], IndexBase::Zero);
    let b = row(&[1 << 31, last - 1, last], IndexBase::One);
    let c = on.add(1.0, &a, 2.0, &b).unwrap().download(on).unwrap();
    assert_eq!(c.column_indices(), [0, (1 << 31) - 1, 1 << 31, last - 2, last - 1]);
    assert_eq!(c.values(), [1.0, 2.0, 1.0, 2.0, 3.0]);
}

fn scaling_by_a_diagonal(on: &impl Backend) {
    let (mut a, d) = (sparse(on, &[[1., 2.], [0., 3.]]), dense(on, &[[10.], [100.]]));
    on.scale_by_diagonal(Side::Left, &d, &mut a).unwrap();
    assert_eq!(arrays(on, &a).2, [10., 20., 300.]);
    on.scale_by_diagonal(Side::Right, &d, &mut a).unwrap();
    assert_eq!(arrays(on, &a).2, [100., 2000., 30_000.]);
}
