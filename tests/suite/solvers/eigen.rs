//! Eigenpairs, judged by formulas and by the dense decompositions.

use std::f64::consts::PI;
use std::ops::ControlFlow;

use sparlin::decompositions::Eigh;
use sparlin::io::Reader;
use sparlin::solvers::eigen::{Eigenpairs, Eigs, Svds};
use sparlin::solvers::{Identity, Multigrid, WithAdjoint};
use sparlin::{Backend, Build, Complex64, Cpu, Csr, Dense, Layout, Scalar, gallery};

use super::bases::{allowed, assert_orthonormal, column, times};
use super::{floating, length, poisson, turned};
use crate::support::{assert_fails, bits, sparse, test_data};

on_every_backend!(
    repeated_values_come_back_repeated,
    copies_of_values_that_stand_apart_are_found,
    any_size_and_count,
    no_value_near_a_target_is_missed,
    a_mass_matrix,
    stiff_and_singular_matrices,
    values_of_very_different_sizes,
    operators,
    endings_and_refusals,
);
on_every_backend!(with_data: the_lowest_modes_of_a_real_stiffness_matrix);

/// Errors are measured against the largest of the values, or else against `floor`.
#[track_caller]
fn assert_pairs<T: Scalar, B: Backend>(
    on: &B,
    (a, mass): (&Csr<T>, Option<&Csr<T>>),
    found: Eigenpairs<T, B>,
    expected: &[f64],
    floor: f64,
) {
    let (unit, vectors) =
        (Csr::identity(a.shape().0).unwrap(), found.vectors.download(on).unwrap());
    let (mass, size) =
        (mass.unwrap_or(&unit), expected.iter().fold(floor, |all, it| all.max(it.abs())));
    assert!(found.converged && found.values.len() == expected.len(), "{found:?}");
    assert_orthonormal(&vectors, mass);
    for (at, (value, expected)) in found.values.iter().zip(expected).enumerate() {
        let [image, weighted] = [a, mass].map(|it| times(it, &column(&vectors, at)));
        let missed =
            length(image.iter().zip(&weighted).map(|(image, weighted)| image - weighted * value));
        assert!(
            (value - expected).abs() <= allowed::<T>() * size,
            "{value} for {expected} in {found:?}"
        );
        assert!(
            missed <= allowed::<T>() * size * length(weighted)
                && found.residuals[at] < allowed::<T>(),
            "{missed:e} in {found:?}"
        );
    }
}

/// Those of Poisson's matrix, in ascending order.
fn grid_values(sides: &[usize]) -> Vec<f64> {
    let mut values = sides.iter().fold(vec![0.0], |sums, &side| {
        let own = |at: usize| 4.0 * (at as f64 * PI / (2 * side + 2) as f64).sin().powi(2);
        sums.into_iter().flat_map(|sum| (1..=side).map(move |at| sum + own(at))).collect()
    });
    values.sort_by(f64::total_cmp);
    values
}

/// Each way to ask for so many of these values, with its answer.
fn searches(all: &[f64], count: usize, targets: &[f64]) -> Vec<(Eigs<'static>, Vec<f64>)> {
    let near = |&target: &f64| {
        let mut nearest = all.to_vec();
        nearest.sort_by(|one, other| (one - target).abs().total_cmp(&(other - target).abs()));
        nearest.truncate(count);
        nearest.sort_by(f64::total_cmp);
        (Eigs::near(target, count), nearest)
    };
    let ends = [
        (Eigs::smallest(count), all[..count].to_vec()),
        (Eigs::largest(count), all[all.len() - count..].to_vec()),
    ];
    ends.into_iter().chain(targets.iter().map(near)).collect()
}

fn repeated_values_come_back_repeated(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        for shift in [0.0, -3.0, 20.0] {
            let shifted = Cpu::new().map_indexed(&poisson::<f64, 3>([7; 3]), |row, column, it| {
                it + shift * f64::from(row == column)
            });
            let (a, all) = (
                turned::<T>(&shifted.unwrap()),
                Vec::from_iter(grid_values(&[7; 3]).iter().map(|it| it + shift)),
            );
            for (mut eigs, expected) in searches(&all, 10, &[all[12], 2.9 + shift, 1e4]) {
                assert_pairs(
                    on,
                    (&a, None),
                    eigs.solve(on, &a.upload(on).unwrap()).unwrap(),
                    &expected,
                    1.0,
                );
            }
        }
    }
    for_each_type!(check(on));
}

/// A single recurrence converges on such values long before rounding would bring their copies out.
fn copies_of_values_that_stand_apart_are_found(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, outside: &[f64]) {
        let crowd = (outside.len()..600).map(|at| 1.0 + at as f64 / 600.0);
        let mut all: Vec<_> = crowd.chain(outside.iter().copied()).collect();
        all.sort_by(f64::total_cmp);
        // Each value shares a block of two with one from the other half.
        let entries = (0..300).flat_map(|at| {
            let (mean, half) = (all[at].midpoint(all[at + 300]), (all[at] - all[at + 300]) / 2.0);
            [(0, 0, mean), (0, 1, half), (1, 0, half), (1, 1, mean)]
                .map(|(row, column, it)| (2 * at + row, 2 * at + column, it))
        });
        let a = turned::<T>(&Csr::from_triplets((600, 600), entries).unwrap());
        let (stored, ends) = (a.upload(on).unwrap(), searches(&all, 6, &[]));
        let (mut eigs, expected) = ends.into_iter().nth(usize::from(outside[0] > 1.0)).unwrap();
        assert_pairs(on, (&a, None), eigs.solve(on, &stored).unwrap(), &expected, 0.0);
        if outside[0] > 1.0 {
            let found = Svds::largest(6).solve(on, &stored).unwrap();
            let mut pairs = found.values.iter().rev().zip(expected);
            assert!(found.converged, "{found:?}");
            assert!(pairs.all(|(one, other)| (one - other).abs() < allowed::<T>()), "{found:?}");
        }
    }
    let cases: [&[f64]; 4] = [
        &[3.0, 3.2, 3.4, 3.6, 3.8, 4.0, 4.2],
        &[3.0, 3.2, 3.4, 3.4, 3.6, 3.8, 4.0],
        &[3.0, 3.1, 3.2, 3.3, 3.5, 3.5, 3.5, 3.5, 3.5 + 1e-10, 4.0],
        &[3.0, 3.1, 3.2, 3.3, 3.4, 3.6, 3.6, 3.6, 3.6, 3.6, 3.6, 3.6],
    ];
    for outside in cases {
        for_each_type!(check(on, outside));
        for_each_type!(check(on, &Vec::from_iter(outside.iter().map(|it| 1.0 / it))));
        for_each_type!(check(on, &Vec::from_iter(outside.iter().map(|it| -it))));
    }
}

#[test]
fn a_value_does_not_hide_beside_an_often_repeated_one() {
    for place in (0..1000).step_by(40) {
        let value = |at| {
            if at == place {
                10.03
            } else if at % 2 == 1 {
                10.0
            } else {
                at as f32 / 1e3
            }
        };
        let a = Csr::<f32>::from_triplets((1000, 1000), (0..1000).map(|at| (at, at, value(at))))
            .unwrap();
        let found = Eigs::largest(1).solve(&Cpu::new(), &a).unwrap();
        assert!((found.values[0] - 10.03).abs() < 1e-3, "{place}: {found:?}");
    }
}

/// A recurrence then runs through all the values, and its vectors drift fastest.
#[test]
fn many_values_of_a_few_small_copies() {
    let (cpu, random) = (Cpu::new(), &mut fastrand::Rng::with_seed(1));
    for _ in 0..6 {
        let edges = (0..500).map(|_| (random.usize(..140), random.usize(..140), 1.0));
        let half = Csr::<f64>::from_triplets((140, 140), edges).unwrap();
        let one = cpu.add(1.0, &half, 1.0, half.transpose()).unwrap();
        let values = Eigh::new(&cpu, &one.to_dense(Layout::RowMajor).unwrap()).unwrap().values;
        let a = turned::<sparlin::Complex32>(&cpu.block_diagonal([&one; 3]).unwrap());
        let found = Eigs::largest(32).tolerance(1e-3).solve(&cpu, &a).unwrap();
        let mut pairs = found.values.iter().rev().enumerate();
        assert!(pairs.all(|(at, it)| (it - values[139 - at / 3]).abs() < 2e-3), "{found:?}");
    }
}

#[test]
fn values_that_stand_apart_take_few_products() {
    let (cpu, products) = (Cpu::new(), std::cell::Cell::new(0));
    let entries = (0..5000).map(|at| (at, at, 1.0 / (1.0 + at as f64)));
    let a = Csr::<f64>::from_triplets((5000, 5000), entries).unwrap();
    let counted = |x: &Dense<f64>, y: &mut Dense<f64>| {
        products.set(products.get() + x.shape().1);
        cpu.spmm(1.0, &a, x, 0.0, y)
    };
    let found = Eigs::largest(5).solve_operator(&cpu, 5000, &counted, None, &Identity).unwrap();
    assert_pairs(&cpu, (&a, None), found, &[0.2, 0.25, 1.0 / 3.0, 0.5, 1.0], 0.0);
    assert!(products.get() < 70, "{products:?}");
}

fn any_size_and_count(on: &impl Backend) {
    for (rows, count) in
        [(0, 0), (5, 0), (1, 1), (7, 7), (13, 2), (40, 9), (200, 0), (200, 1), (200, 45)]
    {
        let random = gallery::uniform::<f64, i32>(rows, 3).unwrap();
        let a = Cpu::new().add(1.0, &random, 1.0, random.transpose()).unwrap();
        let all = Eigh::new(&Cpu::new(), &a.to_dense(Layout::RowMajor).unwrap()).unwrap().values;
        for (mut eigs, expected) in searches(&all, count, &[0.1]) {
            assert_pairs(
                on,
                (&a, None),
                eigs.solve(on, &a.upload(on).unwrap()).unwrap(),
                &expected,
                1.0,
            );
        }
    }
    for value in [0.0, 1e-200, -3.0, 1e200] {
        let a = Csr::<f64>::identity(100).unwrap().map(|_| value).unwrap();
        for (mut eigs, expected) in searches(&[value; 100], 3, &[value]) {
            assert_pairs(
                on,
                (&a, None),
                eigs.solve(on, &a.upload(on).unwrap()).unwrap(),
                &expected,
                0.0,
            );
        }
    }
}

fn no_value_near_a_target_is_missed(on: &impl Backend) {
    let (cpu, random) = (Cpu::new(), gallery::uniform::<f64, i32>(50, 2).unwrap());
    let part = cpu.add(1.0, &random, 1.0, random.transpose()).unwrap();
    let a = cpu.block_diagonal([&part; 5]).unwrap();
    let all = Eigh::new(&cpu, &a.to_dense(Layout::RowMajor).unwrap()).unwrap().values;
    // Five copies on either side are nearly as near.
    let targets: Vec<_> =
        (3..45).step_by(5).map(|at| 0.505 * all[5 * at] + 0.495 * all[5 * at + 15]).collect();
    for (mut eigs, expected) in
        [10, 14].into_iter().flat_map(|count| searches(&all, count, &targets))
    {
        assert_pairs(
            on,
            (&a, None),
            eigs.solve(on, &a.upload(on).unwrap()).unwrap(),
            &expected,
            1.0,
        );
    }
}

fn a_mass_matrix(on: &impl Backend) {
    let stiffness = poisson::<f64, 1>([300]);
    let mass = stiffness.map(|it| if it > 0.0 { 4e-6 } else { 1e-6 }).unwrap();
    let all: Vec<_> = grid_values(&[300]).iter().map(|it| 1e6 * it / (6.0 - it)).collect();
    let [a, mass] = [stiffness, mass].map(|it| turned::<Complex64>(&it));
    for (mut eigs, expected) in searches(&all, 5, &[3e5]) {
        let found =
            eigs.solve_with_mass(on, &a.upload(on).unwrap(), &mass.upload(on).unwrap()).unwrap();
        assert_pairs(on, (&a, Some(&mass)), found, &expected, 0.0);
    }

    // Only every other point of the chain has a mass, so the springs between those are half as stiff.
    let (a, lumps) = (
        poisson::<f64, 1>([201]),
        Csr::from_triplets((201, 201), (0..100).map(|at| (2 * at + 1, 2 * at + 1, 1.0))).unwrap(),
    );
    let found = Eigs::smallest(4)
        .solve_with_mass(on, &a.upload(on).unwrap(), &lumps.upload(on).unwrap())
        .unwrap();
    assert_pairs(
        on,
        (&a, Some(&lumps)),
        found,
        &Vec::from_iter(grid_values(&[100])[..4].iter().map(|it| it / 2.0)),
        0.0,
    );
    let [uploaded, weights] = [&a, &lumps].map(|it| it.upload(on).unwrap());
    let found = Eigs::near(2.1, 2).solve_with_mass(on, &uploaded, &weights).unwrap();
    assert!(
        found.converged && (found.values[1] - grid_values(&[100])[99] / 2.0).abs() < 1e-9,
        "{found:?}"
    );
    assert_fails(
        Eigs::largest(1).solve_with_mass(on, &uploaded, &weights),
        "row 0 (from zero) has no mass",
    );
}

fn stiff_and_singular_matrices(on: &impl Backend) {
    let cpu = Cpu::new();
    let lowest =
        |a: &Csr<f64>, count| Eigs::smallest(count).solve(on, &a.upload(on).unwrap()).unwrap();
    // A beam, whose condition is 10¹⁰.
    let beam = cpu.spgemm(1.0, &poisson::<f64, 1>([500]), &poisson([500])).unwrap();
    let found = lowest(&beam, 6);
    assert!(
        found.converged
            && found.values.iter().zip(grid_values(&[500])).all(|(found, root)| (found
                / (root * root)
                - 1.0)
                .abs()
                < 1e-6)
    );

    for rows in [20, 400] {
        let pinned =
            cpu.map_indexed(&poisson::<f64, 1>([rows + 1]), |row, column, it| {
                if row + column == 0 { 1e30 } else { it }
            })
            .unwrap();
        assert_pairs(on, (&pinned, None), lowest(&pinned, 3), &grid_values(&[rows])[..3], 0.0);
    }
    let chain = floating(&poisson([100]));
    let (pieces, first) = (cpu.block_diagonal([&chain; 3]).unwrap(), 2.0 * grid_values(&[99])[0]);
    assert_pairs(on, (&pieces, None), lowest(&pieces, 5), &[0.0, 0.0, 0.0, first, first], 0.0);
    assert_pairs(on, (&pieces, None), lowest(&pieces, 2), &[0.0; 2], first);
}

fn values_of_very_different_sizes<B: Backend>(on: &B) {
    fn diagonal<T: Scalar>(values: &[f64]) -> Csr<T> {
        Csr::from_triplets(
            (values.len(), values.len()),
            values.iter().enumerate().map(|(at, &it)| (at, at, T::from_complex64(it.into()))),
        )
        .unwrap()
    }
    #[track_caller]
    fn assert_each(found: (bool, Vec<f64>), expected: &[f64], share: f64) {
        assert!(
            found.0 && found.1.iter().zip(expected).all(|(x, y)| (x - y).abs() <= share * y.abs()),
            "{found:?}"
        );
    }
    fn search<T: Scalar, B: Backend>(on: &B, mut eigs: Eigs<'_>, a: &Csr<T>) -> (bool, Vec<f64>) {
        eigs.solve(on, &a.upload(on).unwrap()).map(|it| (it.converged, it.values)).unwrap()
    }
    let with = |first: &[f64]| {
        Vec::from_iter(first.iter().copied().chain((0..300).map(|at| 2.0 - at as f64 / 300.0)))
    };
    assert_each(
        search(on, Eigs::near(2e-9, 1), &diagonal::<f64>(&with(&[0.0, 1e-9, 2e-9]))),
        &[2e-9],
        1e-6,
    );
    let all = with(&[1e10]);
    assert_each(
        search(on, Eigs::largest(3), &diagonal::<f64>(&all)),
        &[all[2], all[1], all[0]],
        1e-5,
    );
    assert_each(
        search(on, Eigs::largest(3), &diagonal::<f32>(&with(&[1e6]))),
        &[all[2], all[1], 1e6],
        1e-3,
    );
    for (all, count) in
        [(with(&[1e13]), 4), (Vec::from_iter((0..200).map(|at| 0.1f64.powi(at))), 11)]
    {
        let found =
            Svds::largest(count).solve(on, &diagonal::<f64>(&all).upload(on).unwrap()).unwrap();
        assert_each((found.converged, found.values), &all, 1e-5);
    }

    let pinned = Cpu::new().map_indexed(&poisson::<f64, 1>([401]), |row, column, it| {
        if row + column == 0 { 1e30 } else { it - f64::from(row == column) }
    });
    assert_each(
        search(on, Eigs::smallest(3), &pinned.unwrap()),
        &Vec::from_iter(grid_values(&[400]).iter().map(|it| it - 1.0)),
        1e-10,
    );
}

fn operators<B: Backend>(on: &B) {
    let (a, all) = (poisson::<f64, 2>([30; 2]), grid_values(&[30; 2]));
    let uploaded = a.upload(on).unwrap();
    let closure = |x: &Dense<f64, B>, y: &mut Dense<f64, B>| on.spmm(1.0, &uploaded, x, 0.0, y);
    for (mut eigs, expected) in searches(&all, 6, &[]) {
        assert_pairs(
            on,
            (&a, None),
            eigs.solve_operator(on, 900, &closure, None, &Identity).unwrap(),
            &expected,
            0.0,
        );
    }
    let (mass, m) = (
        Csr::<f64>::identity(900).unwrap().map(|_| 0.5).unwrap(),
        Multigrid::new(on, &uploaded).unwrap(),
    );
    let found = Eigs::smallest(3)
        .max_iterations(30)
        .solve_operator(on, 900, &uploaded, Some(&mass.upload(on).unwrap()), &m)
        .unwrap();
    assert_pairs(on, (&a, Some(&mass)), found, &[0, 1, 2].map(|at| 2.0 * all[at]), 0.0);
    assert_fails(
        Eigs::near(1.0, 2).solve_operator(on, 900, &closure, None, &Identity),
        "pass a matrix",
    );
    assert_fails(Svds::largest(2).solve_operator(on, &closure), "adjoint");
    let found =
        Svds::largest(3).solve_operator(on, &WithAdjoint::new(on, &uploaded).unwrap()).unwrap();
    assert!((0..3).all(|at| (found.values[at] - all[899 - at]).abs() < 1e-10));
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let a = poisson::<f64, 2>([120, 110]);
    let [alone, five] = [1, 5].map(|threads| {
        let cpu = Cpu::with_threads(threads).unwrap();
        [Eigs::smallest(3), Eigs::largest(3)]
            .map(|mut it| bits(it.solve(&cpu, &a).unwrap().vectors.as_slice()))
    });
    assert!(alone == five);
}

/// The values are those of LAPACK's dense solver.
fn the_lowest_modes_of_a_real_stiffness_matrix(on: &impl Backend) {
    let a: Csr<f64> =
        Reader::open(test_data("matrices").join("bcsstk13.mtx.gz")).unwrap().read_csr().unwrap();
    let found = Eigs::smallest(6).solve(on, &a.upload(on).unwrap()).unwrap();
    let expected = [284.333, 406.101, 419.446, 583.337, 719.864, 837.406];
    assert!(
        found.converged
            && found.values.iter().zip(expected).all(|(found, it)| (found - it).abs() < 0.01),
        "{found:?}"
    );
}

fn endings_and_refusals(on: &impl Backend) {
    let a = poisson::<f64, 2>([30; 2]).upload(on).unwrap();
    for mut eigs in [
        Eigs::smallest(4).max_iterations(1),
        Eigs::largest(4).on_progress(|_| ControlFlow::Break(())),
    ] {
        let found = eigs.solve(on, &a).unwrap();
        assert!(!found.converged && found.iterations == 1 && found.residuals[3] > 1e-6);
    }
    assert_fails(Eigs::smallest(901).solve(on, &a), "only 900");
    assert_fails(Eigs::near(f64::NAN, 1).solve(on, &a), "finite");
    assert_fails(Eigs::smallest(1).tolerance(-1.0).solve(on, &a), "zero or more");
    assert_fails(Eigs::smallest(1).solve(on, &sparse(on, &[[1.0, 2.0]])), "square");
    assert_fails(
        Eigs::smallest(1).solve(on, &sparse(on, &[[1.0, 2.0], [0.0, 1.0]])),
        "not symmetric",
    );
    assert_fails(Eigs::smallest(1).solve(on, &sparse(on, &[[f64::INFINITY]])), "infinity");
    assert_fails(Svds::largest(1).solve(on, &sparse(on, &[[f64::NAN, 1.0]])), "finite");
    let unit = sparse(on, &[[1.0, 0.0], [0.0, 1.0]]);
    assert_fails(Eigs::smallest(1).solve_with_mass(on, &a, &unit), "M is 2×2");
    for mass in [[[1.0, 0.0], [0.0, -1.0]], [[1.0, 2.0], [2.0, 1.0]]] {
        assert_fails(
            Eigs::smallest(1).solve_with_mass(on, &unit, &sparse(on, &mass)),
            "not positive definite",
        );
    }
}
