//! What every operation promises besides its result.

mod accuracy;
mod allocation;
mod beyond_32_bits;
#[expect(unsafe_code, reason = "an allocator of its own")]
mod heap;
mod long_sums;
mod misfits;
mod pitfalls;
mod real_matrices;
mod refusals;
mod repeatability;

use sparlin::{
    Backend, Complex64, Cpu, Csr, Dense, Descriptor, Diagonal, Error, Layout, PivotKind, Triangle,
};

use crate::support::{MakesHandles, arrays, assert_fails, dense, elements, sparse, stored};

on_every_backend!(
    zero_alpha_reads_no_factor,
    infinity_spreads_through_stored_entries_only,
    nan_of_any_bits_passes_through_a_solve,
    infos_refuse_other_matrices,
    lowest_pivot_is_named,
    prepared_objects_take_updates,
    extreme_complex_pivots_divide,
    real_coefficients_keep_complex_infinities,
    huge_results_are_refused,
    things_are_dropped_in_any_order_on_any_thread,
);

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

fn zero_alpha_reads_no_factor(on: &impl Backend) {
    let (a, b) = (sparse(on, &[[NAN, NAN], [NAN, NAN]]), dense(on, &[[NAN; 3]; 2]));
    for view in [a.view(), a.transpose()] {
        let mut c = dense(on, &[[1., 2., 3.]; 2]);
        on.spmm(0.0, view, &b, 2.0, &mut c).unwrap();
        assert_eq!(elements(on, &c), [2., 4., 6., 2., 4., 6.]);
    }
    let mut x = dense(on, &[[NAN; 3]; 2]);
    on.solve_triangular(&on.analyze_triangular(a.lower()).unwrap(), 0.0, a.lower(), &b, &mut x)
        .unwrap();
    assert_eq!(elements(on, &x), [0.; 6]);
}

fn infinity_spreads_through_stored_entries_only(on: &impl Backend) {
    let a = stored(on, (3, 2), &[(0, 0, 1.), (1, 1, 1.), (2, 0, 0.)]);
    for cols in [1, 3, 8] {
        let b = Dense::from_fn((2, cols), Layout::RowMajor, |row, _| [INFINITY, 5.][row]).unwrap();
        let mut c = Dense::zeros(on, (3, cols), Layout::RowMajor).unwrap();
        on.spmm(1.0, &a, &b.upload(on).unwrap(), 0.0, &mut c).unwrap();
        let c = c.download(on).unwrap();
        assert!(
            (0..cols).all(|at| c[(0, at)] == INFINITY && c[(1, at)] == 5. && c[(2, at)].is_nan())
        );
    }
    let (left, right) = (sparse(on, &[[1., 0.]]), sparse(on, &[[0., 2.]]));
    assert_eq!(arrays(on, &on.add(INFINITY, &left, 1.0, &right).unwrap()).2, [INFINITY, 2.]);
    let product = on.spgemm_add(INFINITY, &sparse(on, &[[1.]]), &left, 1.0, &right).unwrap();
    assert_eq!(arrays(on, &product).2, [INFINITY, 2.]);
    assert!(
        arrays(on, &on.add(0.0, &sparse(on, &[[NAN, 0.]]), 1.0, &right).unwrap()).2[0].is_nan()
    );
}

fn nan_of_any_bits_passes_through_a_solve(on: &impl Backend) {
    let a = sparse(on, &[[NAN, NAN, 0.], [1., NAN, 0.], [0., 0., NAN]]);
    let l = a.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit));
    let mut x = dense(on, &[[f64::from_bits(u64::MAX)], [1.], [2.]]);
    on.solve_triangular_in_place(&on.analyze_triangular(l).unwrap(), 1.0, l, &mut x).unwrap();
    let x = elements(on, &x);
    assert!(x[0].is_nan() && x[1].is_nan() && x[2] == 2.);
}

fn infos_refuse_other_matrices(on: &impl Backend) {
    let [a, twin, other] = [[[1., 0.], [2., 3.]], [[4., 0.], [5., 6.]], [[0., 1.], [2., 3.]]]
        .map(|rows| sparse(on, &rows));
    let is_mismatch = |result| matches!(result, Err(Error::AnalysisMismatch { .. }));

    let info = on.analyze_spgemm(&a, &a).unwrap();
    let mut c = info.zeros(on).unwrap();
    on.spgemm_into(&info, 1.0, &twin, &a, &mut c).unwrap();
    assert!(is_mismatch(on.spgemm_into(&info, 1.0, &a, &other, &mut c)));
    assert!(is_mismatch(on.spgemm_into(&info, 1.0, a.transpose(), &a, &mut c)));
    assert_fails(on.spgemm_add_into(&info, 1.0, &a, &a, 1.0, &a, &mut c), "both have a D");
    assert_fails(
        on.spgemm_into(&info, 1.0, &a, &a, &mut on.materialize(&other).unwrap()),
        "C does not have the pattern",
    );
    assert_eq!(arrays(on, &c).2, [4., 17., 18.]);

    assert!(is_mismatch(on.add_into(
        &on.analyze_add(&a, &a).unwrap(),
        1.0,
        &other,
        1.0,
        &a,
        &mut c
    )));
    let (info, mut x) = (on.analyze_triangular(a.lower()).unwrap(), dense(on, &[[1.]; 2]));
    for alpha in [0.0, 1.0] {
        assert!(is_mismatch(on.solve_triangular_in_place(&info, alpha, other.lower(), &mut x)));
        assert!(is_mismatch(on.solve_triangular_in_place(&info, alpha, a.upper(), &mut x)));
    }
}

fn lowest_pivot_is_named(on: &impl Backend) {
    let n = 100_000;
    let diagonal = (0..n)
        .filter(|&row| row != 70_000)
        .map(|row| (row, row, f64::from(row % 30_000 != 29_999)));
    let a = stored(on, (n, n), &diagonal.collect::<Vec<_>>());
    for view in [a.lower(), a.upper(), a.lower().transpose()] {
        let info = on.analyze_triangular(view).unwrap();
        let pivot = on.zero_pivot(&info, view).unwrap().unwrap();
        assert_eq!(
            (pivot.row, pivot.kind, info.structural_pivot().unwrap().row),
            (29_999, PivotKind::Numerical, 70_000)
        );
    }
}

fn prepared_objects_take_updates(on: &impl Backend) {
    let (mut a, b, mut x) =
        (sparse(on, &[[2., 0.], [1., 4.]]), dense(on, &[[2.], [9.]]), dense(on, &[[0.]; 2]));
    let mut product = on.prepare_spmm(a.transpose()).unwrap();
    let mut solve =
        on.prepare_triangular(&on.analyze_triangular(a.lower()).unwrap(), a.lower()).unwrap();

    a.set_values(on, &[1., 3., 2.]).unwrap();
    product.update(on, a.transpose()).unwrap();
    solve.update(on, a.lower()).unwrap();
    a.set_values(on, &[5., 5., 0.]).unwrap();
    assert_fails(solve.update(on, a.lower()), "row 1 has a diagonal entry of zero");
    assert_fails(product.update(on, &a), "differs from the analysed matrix");

    on.spmm_prepared(1.0, &product, &b, 0.0, &mut x).unwrap();
    assert_eq!(elements(on, &x), [29., 18.]);
    on.solve_prepared(1.0, &solve, &b, &mut x).unwrap();
    assert_eq!(elements(on, &x), [2., 1.5]);
}

fn extreme_complex_pivots_divide(on: &impl Backend) {
    for (scale, cols) in [(1e200, 1), (1e-200, 1), (1e200, 4), (1e-200, 4), (4e307, 1), (4e307, 4)]
    {
        let pivot = Complex64::new(3.0 * scale, -4.0 * scale);
        let a = Csr::<_, i32>::from_triplets((1, 1), [(0, 0, pivot)]).unwrap().upload(on).unwrap();
        let mut x = Dense::from_fn((1, cols), Layout::RowMajor, |_, _| pivot / 2.0)
            .unwrap()
            .upload(on)
            .unwrap();
        on.solve_triangular_in_place(
            &on.analyze_triangular(a.lower()).unwrap(),
            Complex64::ONE,
            a.lower(),
            &mut x,
        )
        .unwrap();
        assert!(elements(on, &x).iter().all(|x| (x - 0.5).norm() < 1e-15));
    }
}

fn real_coefficients_keep_complex_infinities(on: &impl Backend) {
    let (one, infinite, both) =
        (Complex64::ONE, Complex64::from(INFINITY), Complex64::new(INFINITY, INFINITY));
    let [a, b] = [infinite, Complex64::new(1., 1.)].map(|value| {
        Csr::<_, i32>::from_triplets((1, 1), [(0, 0, value)]).unwrap().upload(on).unwrap()
    });
    let value = |c: sparlin::Result<Csr<_, _, _>>| c.unwrap().download(on).unwrap().values()[0];
    assert_eq!(value(on.add(one, &a, one, &a)), infinite);
    assert_eq!(value(on.spgemm_add(one, &a, &b, one, &a)), both);
    for (view, cols) in [(a.view(), 1), (a.transpose(), 1), (a.view(), 8)] {
        let [x, mut y] = [Complex64::new(1., 1.), infinite].map(|value| {
            Dense::from_fn((1, cols), Layout::RowMajor, |_, _| value).unwrap().upload(on).unwrap()
        });
        on.spmm(one, view, &x, one, &mut y).unwrap();
        assert_eq!(elements(on, &y), vec![both; cols]);
    }
}

fn huge_results_are_refused<B: Backend>(on: &B) {
    let refusal = Dense::<f64, B>::zeros(on, (1 << 25, 1 << 25), Layout::RowMajor).unwrap_err();
    assert!(matches!(refusal, Error::OutOfMemory { bytes, .. } if bytes >= 8 << 50), "{refusal}");
    assert_fails(
        Dense::<f64, B>::zeros(on, (usize::MAX, usize::MAX), Layout::RowMajor),
        "out of memory",
    );
    assert_eq!(elements(on, &dense(on, &[[1.]])), [1.]);
}

#[test]
fn handles_matrices_and_infos_cross_threads() {
    fn shared_by_threads<B: Backend>(on: &B) -> Vec<f64> {
        let (a, b) = (sparse(on, &[[2., 0.], [1., 4.]]), dense(on, &[[2.], [9.]]));
        let (info, mut x) = (on.analyze_triangular(a.lower()).unwrap(), dense(on, &[[0.]; 2]));
        let (view, unknowns) = (a.lower(), x.view_mut());
        std::thread::scope(|scope| {
            _ = scope.spawn(|| on.solve_triangular(&info, 1.0, view, &b, unknowns).unwrap())
        });
        elements(on, &x)
    }
    assert_eq!(shared_by_threads(&Cpu::new()), [1., 2.]);
}

fn things_are_dropped_in_any_order_on_any_thread<B: MakesHandles + 'static>(on: &B) {
    for seed in 0..20 {
        let (first, second) = (on.another_handle(), on.another_handle());
        let (a, mut x) = (sparse(&first, &[[2., 0.], [1., 4.]]), dense(&second, &[[2.], [9.]]));
        let (info, product) =
            (first.analyze_triangular(a.lower()).unwrap(), second.analyze_spgemm(&a, &a).unwrap());
        let (prepared, mut c) =
            (second.prepare_triangular(&info, a.lower()).unwrap(), product.zeros(&first).unwrap());
        first.solve_prepared_in_place(1.0, &prepared, &mut x).unwrap();
        second.spgemm_into(&product, 1.0, &a, &a, &mut c).unwrap();

        let mut things: [Box<dyn Send>; 6] = [
            Box::new(first),
            Box::new(second),
            Box::new(a),
            Box::new(info),
            Box::new(product),
            Box::new(prepared),
        ];
        fastrand::Rng::with_seed(seed).shuffle(&mut things);
        for thing in things {
            std::thread::spawn(move || drop(thing)).join().unwrap();
        }
        assert_eq!((elements(on, &x), arrays(on, &c).2), (vec![1., 2.], vec![4., 6., 16.]));
    }
}
