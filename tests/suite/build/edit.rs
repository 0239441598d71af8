//! Assembly, setting a diagonal, and boundary values.

use fastrand::Rng;
use sparlin::{Assembly, Backend, Build, Complex64, Index, Scalar};

use crate::judge::checks::{Padded, any_subject, assert_sparse};
use crate::judge::reference::{Full, Model};
use crate::judge::shapes::SHAPES;
use crate::support::{arrays, assert_fails, dense, sparse};

on_every_backend!(assembly, diagonals_and_boundaries, patterns_stay_and_refusals_change_nothing);

fn assembly(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, n: usize, random: &mut Rng) {
        let elements: Vec<Vec<_>> =
            (0..2 * n).map(|at| (0..at % 5).map(|_| random.usize(..n)).collect()).collect();
        let assembly = Assembly::<I>::from_elements(n, &elements).unwrap().upload(on).unwrap();
        let places = elements
            .iter()
            .flat_map(|own| own.iter().flat_map(|&row| own.iter().map(move |&it| (row, it))));
        let mut a = assembly.zeros::<T>(on).unwrap();
        for _ in 0..2 {
            let values = Full::random::<T>((places.clone().count(), 1), random);
            on.assemble(&assembly, Padded::input(on, &values, random).view(), &mut a).unwrap();
            let entries =
                places.clone().zip(values.elements).map(|((row, column), it)| (row, column, it));
            assert_sparse(on, &a, &Model::new((n, n), entries));
        }
    }
    for n in [0, 7, 1500] {
        for_all_scalars!(check(on, n, &mut Rng::with_seed(1)));
    }
}

fn diagonals_and_boundaries(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(
        on: &B,
        shape @ (m, n): (usize, usize),
        random: &mut Rng,
    ) {
        let subject = any_subject::<T, I, B>(on, shape, random);
        let (mut a, mut model) = (on.materialize(subject.view()).unwrap(), subject.meaning.clone());
        // The second time, the whole diagonal is stored.
        for _ in 0..2 {
            let d = Full::random::<T>((m.min(n.saturating_sub(2)), 1), random);
            on.set_diagonal(2, Padded::input(on, &d, random).view(), &mut a).unwrap();
            d.elements
                .iter()
                .enumerate()
                .for_each(|(row, &it)| _ = model.rows[row].insert(row + 2, it));
            assert_sparse(on, &a, &model);
        }

        let (fixed, two): (Vec<_>, _) =
            ((0..m).map(|_| random.u8(..3) == 0).collect(), T::one() + T::one());
        let zeroed = |columns_too: bool| {
            let is_zeroed =
                |row: usize, column: usize| fixed[row] || (columns_too && fixed[column]);
            let mut all = model.refilled(|row, column| {
                if is_zeroed(row, column) { Complex64::ZERO } else { model.at(row, column) }
            });
            (0..m.min(n))
                .filter(|&row| fixed[row])
                .for_each(|row| _ = all.rows[row].insert(row, 2.0.into()));
            all
        };
        let mut rows_only = on.materialize(&a).unwrap();
        on.zero_rows(&fixed, two, &mut rows_only).unwrap();
        assert_sparse(on, &rows_only, &zeroed(false));
        if m != n {
            return;
        }
        let [x, b] = [(); 2].map(|()| Full::random::<T>((n, 3), random));
        let only_fixed = |rest: f64| {
            Full::from_fn((n, 3), |row, it| if fixed[row] { x.at(row, it) } else { rest.into() })
        };
        let (known, mut sides) =
            (Padded::input(on, &only_fixed(f64::NAN), random), Padded::output(on, &b, random));
        on.zero_rows_and_columns(&fixed, two, known.view(), &mut a, sides.view_mut()).unwrap();
        assert_sparse(on, &a, &zeroed(true));
        let moved = model.times_full(&only_fixed(0.0));
        let element = |row: usize, it| {
            if fixed[row] { 2.0 * x.at(row, it) } else { b.at(row, it) - moved.at(row, it) }
        };
        sides.assert_holds(on, &Full::from_fn((n, 3), element));
    }
    let random = &mut Rng::with_seed(2);
    for shape in SHAPES {
        for_all_scalars!(check(on, shape, random));
    }
}

fn patterns_stay_and_refusals_change_nothing(on: &impl Backend) {
    let mut saddle = sparse(on, &[[4.0, 1.0], [1.0, 0.0]]);
    let (x, mut b) = (dense(on, &[[1.0]; 2]), dense(on, &[[1.0]; 3]));
    assert_fails(on.zero_rows_and_columns(&[0], 1.0, &x, &mut saddle, &mut b), "B is 3×1");
    assert_fails(on.zero_rows(&[2], 1.0, &mut saddle), "names row 2");
    assert_fails(on.set_diagonal(0, &b, &mut saddle), "takes a column of 2 values");
    let assembly = Assembly::from_elements(2, [[0], [1]]).unwrap().upload(on).unwrap();
    assert_fails(on.assemble(&assembly, &x, &mut saddle), "analyse it again");
    assert_eq!(arrays(on, &saddle).2, [4.0, 1.0, 1.0]);
    on.zero_rows(&[0], 1.0, &mut saddle).unwrap();
    assert_eq!(arrays(on, &saddle), (vec![0, 2, 3], vec![0, 1, 0], vec![1.0, 0.0, 1.0]));
}
