//! The forms that a prepared matrix takes.

use fastrand::Rng;
use sparlin::{Backend, Complex64, Dense, Index, Layout, Scalar, gallery};

use crate::judge::checks;
use crate::judge::checks::Subject;
use crate::judge::reference::{Full, Model, Op, small};
use crate::judge::shapes::{BANDS, flawed_grid, hubs, mesh, skewed};
use crate::support::elements;

on_every_backend!(
    one_column_with_values_that_come_to_repeat_and_cease_to,
    many_columns_in_each_form,
    packed_operands_of_either_layout,
    a_neighbours_infinity_stays_in_its_row
);

fn grid(side: usize, random: &mut Rng) -> Model {
    Model::of(&gallery::stencil7::<f32, i32>(side).unwrap()).refilled(|_, _| small(random))
}

fn one_column_with_values_that_come_to_repeat_and_cease_to(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let mut entries = 0..;
        let nearly_ones = stored
            .refilled(|_, _| if entries.next().unwrap() % 997 == 5 { 2.0 } else { 1.0 }.into());
        let versions = [&stored.map(|_| Complex64::ONE), stored, &nearly_ones]
            .map(|it| Subject::<T, I, B>::general(on, it, Op::None));
        let upload = |x: &Full| {
            let element = |row, _| T::from_complex64(x.at(row, 0));
            Dense::from_fn(x.shape, Layout::RowMajor, element).unwrap().upload(on).unwrap()
        };
        let x = Full::random::<T>((stored.cols, 1), random);
        let mut prepared = on.prepare_spmm(versions[0].view()).unwrap();
        for a in &versions {
            prepared.update(on, a.view()).unwrap();
            let product = a.meaning.times_full(&x);
            let mut y = upload(&product);
            for (beta, times) in [(T::zero(), -1.0), (T::one(), -2.0)] {
                on.spmm_prepared(-T::one(), &prepared, &upload(&x), beta, &mut y).unwrap();
                let found = elements(on, &y).into_iter().map(T::to_complex64);
                assert!(found.eq(product.elements.iter().map(|sum| times * sum)));
            }
        }
    }
    let random = &mut Rng::with_seed(12);
    let [narrow, just_wide_enough] =
        [7, 8].map(|cols| Model::random((2003, cols), random, |row| 4 + row % 9));
    let flawed = flawed_grid(3001, BANDS[2], random);
    let skewed = skewed((9001, 9001), random);
    for stored in [grid(21, random), skewed, flawed, mesh(5, random), narrow, just_wide_enough] {
        for_all_scalars!(check(on, &stored, random));
    }
    // A large matrix is stored without padding.
    let large = grid(45, random);
    check::<f32, i64, _>(on, &large, random);
    check::<f64, i32, _>(on, &large, random);
}

/// Each four rows share runs of columns in all fifteen ways, and the last rows make no whole four.
fn overlapping_rows(random: &mut Rng) -> Model {
    let has = |row: usize, column: usize| ((column / 9 + row / 4) % 16) >> (row % 4) & 1 == 1;
    let places = (0..403).flat_map(|row| (0..300).map(move |column| (row, column)));
    let places = places.filter(|&(row, column)| has(row, column));
    Model::new((403, 300), places.map(|(row, column)| (row, column, small(random))))
}

fn many_columns_in_each_form(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let a = Subject::<T, I, B>::general(on, stored, Op::None);
        for cols in [2, 8, 13, 32, 70] {
            let b = Full::random::<T>((stored.cols, cols), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }

        // New values must reach a form that the first product made.
        let stale = Subject::<T, I, B>::general(on, &stored.map(|_| Complex64::ONE), Op::None);
        let (mut prepared, b) =
            (on.prepare_spmm(stale.view()).unwrap(), Full::random::<T>((stored.cols, 32), random));
        let element = |row, column| T::from_complex64(b.at(row, column));
        let x = Dense::from_fn(b.shape, Layout::RowMajor, element).unwrap().upload(on).unwrap();
        let mut y = Dense::zeros(on, (stored.rows.len(), 32), Layout::RowMajor).unwrap();
        on.spmm_prepared(T::one(), &prepared, &x, T::zero(), &mut y).unwrap();
        prepared.update(on, a.view()).unwrap();
        on.spmm_prepared(T::one(), &prepared, &x, T::zero(), &mut y).unwrap();
        let found = elements(on, &y).into_iter().map(T::to_complex64);
        assert!(found.eq(a.meaning.times_full(&b).elements));
    }
    let random = &mut Rng::with_seed(18);
    let stored = overlapping_rows(random);
    for_all_scalars!(check(on, &stored, random));
    let scattered = Model::random((9000, 500), random, |row| row % 11);
    let ragged = Model::random((60, 500), random, |row| row % 30);
    for stored in [scattered, ragged, hubs((200, 9000), random)] {
        check::<f64, i32, _>(on, &stored, random);
    }
    let one_hub = Model::random((200, 20_000), random, |row| if row == 9 { 30_000 } else { 3 });
    check::<f32, i64, _>(on, &one_hub, random);
}

fn packed_operands_of_either_layout(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let a = Subject::<T, I, B>::general(on, stored, Op::None);
        let prepared = on.prepare_spmm(a.view()).unwrap();
        for cols in [1, 4, 11, 64] {
            let b = Full::random::<T>((stored.cols, cols), random);
            let product = a.meaning.times_full(&b);
            for layout in [Layout::RowMajor, Layout::ColumnMajor] {
                let host = |full: &Full| {
                    let element = |row, column| T::from_complex64(full.at(row, column));
                    Dense::from_fn(full.shape, layout, element).unwrap()
                };
                let (x, mut y) = (
                    host(&b).upload(on).unwrap(),
                    Dense::zeros(on, product.shape, layout).unwrap(),
                );
                for (alpha, beta) in [(-T::one(), T::zero()), (T::one() + T::one(), T::one())] {
                    on.spmm_prepared(alpha, &prepared, &x, beta, &mut y).unwrap();
                }
                assert!(elements(on, &y) == host(&product).into_vec(), "{cols} {layout:?}");
            }
        }
    }
    let random = &mut Rng::with_seed(20);
    let far_apart = Model::random((700, 70_000), random, |row| 5 + row % 2);
    let few_long_rows = Model::random((150, 3000), random, |row| 300 + row % 20);
    for stored in [grid(17, random), far_apart, few_long_rows] {
        check::<f64, i32, _>(on, &stored, random);
        check::<f32, i64, _>(on, &stored, random);
    }
}

fn a_neighbours_infinity_stays_in_its_row(on: &impl Backend) {
    let random = &mut Rng::with_seed(19);
    for (stored, cols) in [
        (overlapping_rows(random), 32),
        (overlapping_rows(random), 1),
        (flawed_grid(3001, BANDS[2], random), 1),
    ] {
        let mut host = stored.to_csr::<f64, i32>();
        let (rows, inner) = host.shape();
        // Padding may copy a window's first value.
        host.values_mut()[0] = f64::NAN;
        let first_row = host.triplets().next().unwrap().0;
        let prepared = on.prepare_spmm(&host.upload(on).unwrap()).unwrap();
        let element = |row, _| if row == 150 { f64::INFINITY } else { 1.0 };
        let x = Dense::from_fn((inner, cols), Layout::RowMajor, element).unwrap();
        let mut y = Dense::zeros(on, (rows, cols), Layout::RowMajor).unwrap();
        on.spmm_prepared(1.0, &prepared, &x.upload(on).unwrap(), 0.0, &mut y).unwrap();
        for (row, sums) in elements(on, &y).chunks(cols).enumerate() {
            let meets_one = row == first_row || host.row(row).unwrap().0.contains(&150);
            assert!(sums.iter().all(|sum| sum.is_finite() != meets_one), "row {row}");
        }
    }
}
