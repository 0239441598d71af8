//! Summaries of a matrix and of its lines.

mod semiring;

use fastrand::Rng;
use sparlin::{Backend, Complex64, Cpu, Csr, Index, Norm, Reduce, Reduction, Scalar, gallery};

use crate::judge::checks::{Subject, any_subject};
use crate::judge::reference::{Model, Op};
use crate::judge::shapes::SHAPES;
use crate::support::{assert_fails, bits, elements, sparse, stored};

on_every_backend!(summaries, symmetry, extreme_values);

const REDUCTIONS: [Reduction; 7] = {
    use Reduction::*;
    [Sum, Count, Max, Min, Norm1, Norm2, NormInfinity]
};

fn reduced(how: Reduction, a: &Model) -> Vec<Complex64> {
    let reduce = |row: usize| {
        let (values, all) = (a.rows[row].values(), (0..a.cols).map(|column| a.at(row, column).re));
        let sizes = values.clone().map(|it| it.norm());
        Complex64::from(match how {
            Reduction::Sum => return values.sum(),
            Reduction::Count => values.len() as f64,
            Reduction::Max => all.reduce(f64::max).unwrap_or(0.0),
            Reduction::Min => all.reduce(f64::min).unwrap_or(0.0),
            Reduction::Norm1 => sizes.sum(),
            Reduction::Norm2 => sizes.fold(0.0, f64::hypot),
            _ => sizes.fold(0.0, f64::max),
        })
    };
    (0..a.rows.len()).map(reduce).collect()
}

#[track_caller]
fn assert_near(found: impl Scalar, expected: impl Into<Complex64>) {
    let (found, expected) = (found.to_complex64(), expected.into());
    assert!((found - expected).norm() <= 2e-7 * expected.norm(), "{found} is not {expected}");
}

fn summaries(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
        let subject = any_subject::<T, I, B>(on, shape, random);
        let (a, model, turned) =
            (subject.view(), &subject.meaning, &subject.meaning.op(Op::Transpose));
        for how in REDUCTIONS {
            if T::IS_COMPLEX && matches!(how, Reduction::Max | Reduction::Min) {
                assert_fails(on.reduce_rows(how, a), "have no order");
                continue;
            }
            for (found, lines) in
                [(on.reduce_rows(how, a), model), (on.reduce_columns(how, a), turned)]
            {
                let (found, expected) = (elements(on, &found.unwrap()), reduced(how, lines));
                assert_eq!(found.len(), expected.len());
                found
                    .into_iter()
                    .zip(expected)
                    .for_each(|(found, expected)| assert_near(found, expected));
            }
        }
        let largest_sum =
            |it| reduced(Reduction::Norm1, it).iter().fold(0.0, |most, it| it.re.max(most));
        assert_near(on.norm(Norm::One, a).unwrap(), largest_sum(turned));
        assert_near(on.norm(Norm::Infinity, a).unwrap(), largest_sum(model));
        assert_near(
            on.norm(Norm::Frobenius, a).unwrap(),
            model.entries().fold(0.0, |all, it| it.2.norm().hypot(all)),
        );
        assert_near(on.sum(a).unwrap(), model.entries().map(|it| it.2).sum::<Complex64>());
        assert_near(
            on.trace(a).unwrap(),
            model.entries().filter(|it| it.0 == it.1).map(|it| it.2).sum::<Complex64>(),
        );
        let reach =
            |it: &Model| it.entries().map(|it| it.0.saturating_sub(it.1)).max().unwrap_or(0);
        assert_eq!(on.bandwidth(a).unwrap(), (reach(model), reach(turned)));
    }
    let random = &mut Rng::with_seed(1);
    for shape in SHAPES.into_iter().chain([(5000, 60)]) {
        for_all_scalars!(check(on, shape, random));
    }
}

fn symmetry(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let half = Model::random((900, 900), random, |row| row % 30);
    for (op, expected) in [(Op::Transpose, [true, false]), (Op::Adjoint, [false, true])] {
        let whole = half.combine(Complex64::ONE, Complex64::ONE, &half.op(op));
        let answers = |model: &Model, tolerance| {
            let a = Subject::<Complex64, i32, _>::general(on, model, op);
            [on.is_symmetric(a.view(), tolerance), on.is_hermitian(a.view(), tolerance)]
                .map(Result::unwrap)
        };
        assert_eq!(answers(&whole, 0.0), expected);
        for (row, column) in [(0, 870), (870, 0)] {
            assert!(!whole.rows[row].contains_key(&column));
            let with = |value: f64| {
                whole.combine(
                    Complex64::ONE,
                    value.into(),
                    &Model::new((900, 900), [(row, column, Complex64::ONE)]),
                )
            };
            assert_eq!([answers(&with(0.0), 0.0), answers(&with(0.5), 0.5)], [expected; 2]);
            assert_eq!([answers(&with(0.5), 0.4), answers(&with(f64::NAN), 9.0)], [[false; 2]; 2]);
        }
    }
    assert!(!on.is_symmetric(&sparse(on, &[[1.0, 0.0]]), 0.0).unwrap());
    assert!(on.is_symmetric(&sparse(on, &[[f64::INFINITY]]), 0.0).unwrap());
}

fn extreme_values(on: &impl Backend) {
    let a =
        sparse(on, &[[3e-200, 4e-200], [3e200, -4e200], [1e-300, 2.0], [f64::NAN, f64::INFINITY]]);
    let norms = elements(on, &on.reduce_rows(Reduction::Norm2, &a).unwrap());
    norms
        .iter()
        .zip([5e-200, 5e200, 2.0])
        .for_each(|(&found, expected)| assert_near(found, expected));
    for how in REDUCTIONS.into_iter().filter(|&how| how != Reduction::Count) {
        assert!(elements(on, &on.reduce_rows(how, &a).unwrap())[3].is_nan(), "{how:?}");
        assert!(elements(on, &on.reduce_columns(how, &a).unwrap())[0].is_nan(), "{how:?}");
    }
    assert!(on.norm(Norm::Infinity, &a).unwrap().is_nan());
    let negative = stored(on, (2, 2), &[(0, 0, -1.0), (0, 1, -2.0), (1, 0, -3.0)]);
    assert_eq!(elements(on, &on.reduce_rows(Reduction::Max, &negative).unwrap()), [-1.0, 0.0]);
}

#[test]
fn column_sums_do_not_depend_on_the_threads() {
    let a: Csr<f64> = gallery::stencil27(25).unwrap();
    let sums =
        |threads| Cpu::with_threads(threads).unwrap().reduce_columns(Reduction::Sum, &a).unwrap();
    assert!([2, 5].map(sums).iter().all(|it| bits(it.as_slice()) == bits(sums(1).as_slice())));
}
