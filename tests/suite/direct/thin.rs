//! Very unsymmetric matrices, which the CPU factorises entry by entry.

use fastrand::Rng;
use sparlin::direct::{Analysis, Options, Ordering, solve_once};
use sparlin::{Backend, Complex32, Complex64, Cpu, Csr, Dense, Error, Operation, Scalar};

use super::{
    Kind, backward_error, compare_with_dense_factors, factorize, largest_residual, noise,
    right_sides, solved, unit_vector,
};

on_every_backend!(chains_of_blocks_agree_with_dense_factors, a_plan_for_the_cpu_serves_new_pivots);

/// Rings of up to `longest` rows, each of which also reads earlier ones, with rows and columns shuffled.
fn chain_of_rings<T: Scalar>(n: usize, longest: usize, random: &mut Rng) -> Csr<T> {
    let [rows, columns] = [(); 2].map(|()| {
        let mut order: Vec<_> = (0..n).collect();
        random.shuffle(&mut order);
        order
    });
    let (mut entries, mut first) = (Vec::new(), 0);
    while first < n {
        let end = n.min(first + random.usize(1..=longest));
        for (row, &own) in rows.iter().enumerate().take(end).skip(first) {
            let next = if row + 1 < end { row + 1 } else { first };
            let terms = [
                (row, 4.0),
                (next, 1.0),
                (random.usize(..end), 0.0),
                (random.usize(..=first), 0.0),
            ];
            entries.extend(
                terms.map(|(column, it)| {
                    (own, columns[column], T::from_complex64(noise(random) + it))
                }),
            );
        }
        first = end;
    }
    Csr::from_triplets((n, n), entries).unwrap()
}

/// Taking its pivots off the diagonal makes a recurrence that is unstable.
fn band(n: usize, values: [f64; 4]) -> Csr<f64> {
    let of_row = |row: usize| {
        [-3, -2, 0, 1].into_iter().zip(values).filter_map(move |(offset, it)| {
            Some((row, row.checked_add_signed(offset).filter(|&column| column < n)?, it))
        })
    };
    Csr::from_triplets((n, n), (0..n).flat_map(of_row)).unwrap()
}

fn band_with_scaled_columns(n: usize, decades: f64, seed: u64) -> Csr<f64> {
    let random = &mut Rng::with_seed(seed);
    let scales: Vec<_> = (0..n).map(|_| 10f64.powf(decades * (2.0 * random.f64() - 1.0))).collect();
    Cpu::new()
        .map_indexed(&band(n, [1.0, 1.0, 8.0, 1.0]), |_, column, it| it * scales[column])
        .unwrap()
}

#[test]
fn scaled_columns_do_not_hide_bad_pivots() {
    let cpu = Cpu::new();
    for (seed, n, decades) in
        (0..12).flat_map(|seed| [(seed, 1000, 100.0), (seed, 100, 30.0), (seed, 2000, 1.5)])
    {
        let a = band_with_scaled_columns(n, decades, seed);
        let mut factors = factorize(&cpu, &a, &Options::new()).unwrap();
        let (b, mut x) = (Dense::from(vec![1.0; n]), Dense::from(vec![0.0; n]));
        factors.substitute(&cpu, &b, &mut x).unwrap();
        let unrefined = backward_error(&a, Operation::NonTranspose, &b, &x);
        factors.solve(&cpu, &b, &mut x).unwrap();
        let error = backward_error(&a, Operation::NonTranspose, &b, &x);
        assert!(unrefined < 0.1 && error < 1e-12, "{seed}, {n} rows: {unrefined:e}, {error:e}");
        let mut once = b.clone();
        solve_once(&cpu, &a, &b, &mut once, &Options::new()).unwrap();
        assert_eq!(once, x);

        // Fronts that have stood in for the old values must not serve the new ones.
        let doubled = a.map(|it| 2.0 * it).unwrap();
        factors.refactor(&cpu, &doubled).unwrap();
        factors.solve(&cpu, &b, &mut x).unwrap();
        assert!(backward_error(&doubled, Operation::NonTranspose, &b, &x) < 1e-12);
    }
}

/// The last column of the inverse decays until it underflows. Only fronts may excuse the equations where it does.
#[test]
fn fronts_stand_in_for_a_hard_right_hand_side_until_the_values_change() {
    let (cpu, n) = (Cpu::new(), 1000);
    let (first, b) = (band_with_scaled_columns(n, 1.5, 0), unit_vector(n, n - 1));
    let mut factors = factorize(&cpu, &first, &Options::new()).unwrap();
    for a in [first.map(|it| 2.0 * it).unwrap(), first] {
        factors.refactor(&cpu, &a).unwrap();
        assert!(largest_residual(&a, &b, &solved(&cpu, &factors, &b)) < 1e-14);
    }
}

fn chains_of_blocks_agree_with_dense_factors(on: &impl Backend) {
    fn compare<T: Scalar>(on: &impl Backend, (n, longest): (usize, usize), random: &mut Rng) {
        let a = chain_of_rings::<T>(n, longest, random);
        compare_with_dense_factors(on, &a, Kind::General, (Options::new(), 0.01), random);
    }
    let random = &mut Rng::with_seed(5);
    for size in [(3, 3), (40, 1), (60, 5), (200, 30), (150, 150)] {
        compare::<f32>(on, size, random);
        compare::<f64>(on, size, random);
        compare::<Complex32>(on, size, random);
        compare::<Complex64>(on, size, random);
    }
}

#[test]
fn only_the_diagonal_blocks_fill_in() {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(6));
    let triangle = chain_of_rings::<f64>(3000, 1, random);
    let analysis = Analysis::new(&cpu, &triangle, &Options::new()).unwrap();
    assert_eq!((analysis.factor_nnz(), analysis.operations()), (triangle.nnz(), 0.0));

    let a = chain_of_rings::<f64>(3000, 8, random);
    let [thin, fronts] = [Ordering::Auto, Ordering::Amd]
        .map(|ordering| factorize(&cpu, &a, &Options::new().ordering(ordering)).unwrap());
    assert_eq!(thin.factor_nnz(), thin.analysis().factor_nnz());
    assert!(thin.factor_nnz() < 3 * a.nnz() / 2 && 10 * thin.factor_nnz() < fronts.factor_nnz());
}

#[test]
fn a_cap_on_memory_changes_no_bit() {
    let random = &mut Rng::with_seed(8);
    let (a, b) = (chain_of_rings::<f64>(400, 20, random), right_sides((400, 1), random));
    let [free, capped] = [Cpu::new(), Cpu::new().with_memory_limit(1 << 40)]
        .map(|cpu| solved(&cpu, &factorize(&cpu, &a, &Options::new()).unwrap(), &b));
    assert_eq!(free, capped);
}

/// The rings magnify alternating signs, so that the terms of an equation are far above its right-hand side.
#[test]
fn a_substitution_stays_in_range_near_the_largest_number() {
    let (cpu, n, size) = (Cpu::new(), 100, 2f32.powi(121));
    let entries = (0..n).flat_map(|row| {
        let ring =
            [(row, row, size), (row, row / 10 * 10 + (row + 1) % 10, size * (255.0 / 256.0))];
        ring.into_iter().chain((row >= 90).then(|| (row, row - 90, -size)))
    });
    let factors = factorize(&cpu, &Csr::from_triplets((n, n), entries).unwrap(), &Options::new());
    let (b, mut x) = ([size, -size].repeat(n / 2), vec![0.0; n]);
    factors.unwrap().substitute(&cpu, &b, &mut x).unwrap();
    assert!((x[0] / 256.0 - 1.0).abs() < 1e-3 && (x[99] / (257.0 * 256.0) + 1.0).abs() < 1e-3);
}

fn a_plan_for_the_cpu_serves_new_pivots(on: &impl Backend) {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(7));
    let (a, b) = (chain_of_rings::<f64>(400, 20, random), right_sides((400, 2), random));
    let analysis = Analysis::new(&cpu, &a, &Options::new()).unwrap();
    let mut factors = analysis.factor(on, &a.upload(on).unwrap()).unwrap();
    let first = solved(on, &factors, &b);

    // The diagonal has the planned pivots.
    let ring = |n: usize, own: f64| {
        let entries = (0..n).flat_map(|row| {
            [(row, row, own), (row, (row + 1) % n, 1.0), (row, (row + 3) % n, 0.25)]
        });
        Csr::from_triplets((n, n), entries).unwrap()
    };
    let planned = Analysis::new(&cpu, &ring(400, 4.0), &Options::new()).unwrap();
    for own in [0.0, 1e-14, 0.01, 0.1, 0.5, 0.9, 4.0] {
        let other = ring(400, own);
        let x = solved(on, &planned.factor(on, &other.upload(on).unwrap()).unwrap(), &b);
        assert!(backward_error(&other, Operation::NonTranspose, &b, &x) < 1e-14, "{own}");
    }

    let mut reused = factorize(on, &band(30, [1.0; 4]), &Options::new()).unwrap();
    let (dominant, ones) = (band(30, [1.0, 1.0, 8.0, 1.0]), Dense::from(vec![1.0; 30]));
    reused.refactor(on, &dominant.upload(on).unwrap()).unwrap();
    assert!(
        backward_error(&dominant, Operation::NonTranspose, &ones, &solved(on, &reused, &ones))
            < 1e-14
    );

    let singular = cpu.map_indexed(&a, |row, _, it| if row == 77 { 0.0 } else { it }).unwrap();
    let refused = factors.refactor(on, &singular.upload(on).unwrap());
    assert!(matches!(refused, Err(Error::ZeroPivot(pivot)) if pivot.row == 77), "{refused:?}");
    factors.refactor(on, &a.upload(on).unwrap()).unwrap();
    assert_eq!(solved(on, &factors, &b), first);
}
