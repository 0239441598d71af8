//! Sparse × dense over other semirings.

use fastrand::Rng;
use sparlin::{Backend, Index, Reduce, Scalar, Semiring};

use crate::judge::checks::{Padded, any_subject};
use crate::judge::reference::Full;
use crate::support::{assert_fails, dense, elements, sparse, stored};

on_every_backend!(best_terms_and_their_winners, means_and_special_values);

fn best_terms_and_their_winners(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(
        on: &B,
        (m, n, k): (usize, usize, usize),
        random: &mut Rng,
    ) {
        let (a, b) =
            (any_subject::<T, I, B>(on, (m, n), random), Full::random::<T>((n, k), random));
        for semiring in
            [Semiring::Max, Semiring::Min, Semiring::MinPlus, Semiring::MaxPlus, Semiring::OrAnd]
        {
            let sign =
                if matches!(semiring, Semiring::Min | Semiring::MinPlus) { -1.0 } else { 1.0 };
            let is_path = matches!(semiring, Semiring::MinPlus | Semiring::MaxPlus);
            let best = |row: usize, column: usize| {
                let terms = a.meaning.rows[row].iter().filter_map(|(&inner, value)| {
                    let (x, y) = (value.re, b.at(inner, column).re);
                    match semiring {
                        Semiring::OrAnd => (x * y != 0.0).then_some((1.0, Some(inner))),
                        _ => Some((if is_path { x + y } else { x * y }, Some(inner))),
                    }
                });
                let none = (if is_path { -sign * f64::INFINITY } else { 0.0 }, None);
                terms
                    .reduce(|best, new| if sign * new.0 > sign * best.0 { new } else { best })
                    .unwrap_or(none)
            };
            let (x, expected) = (
                Padded::input(on, &b, random),
                Full::from_fn((m, k), |row, it| best(row, it).0.into()),
            );
            let [mut c, mut d] = [(); 2].map(|()| Padded::<T, B>::poisoned(on, (m, k), random));
            on.spmm_over(semiring, a.view(), x.view(), c.view_mut()).unwrap();
            let winners = on
                .spmm_winners(semiring, a.view(), x.view(), d.view_mut())
                .unwrap()
                .download(on)
                .unwrap();
            [c, d].iter().for_each(|it| it.assert_holds(on, &expected));
            assert!(
                (0..m * k).all(|at| winners.get(at / k, at % k) == best(at / k, at % k).1),
                "{semiring:?}"
            );
        }
    }
    let random = &mut Rng::with_seed(1);
    for sizes in [(0, 3, 2), (4, 0, 2), (5, 5, 0), (30, 30, 1), (20, 700, 3), (200, 90, 19)] {
        check::<f32, i32, _>(on, sizes, random);
        check::<f64, usize, _>(on, sizes, random);
    }
}

fn means_and_special_values(on: &impl Backend) {
    let (a, mut c) =
        (sparse(on, &[[1.0, 2.0, 0.0], [0.0; 3], [1.0; 3]]), dense(on, &[[f64::NAN]; 3]));
    let b = dense(on, &[[1.0], [4.0], [f64::NAN]]);
    for (semiring, expected) in [
        (Semiring::Mean, "[4.5, 0.0, NaN]"),
        (Semiring::Min, "[1.0, 0.0, NaN]"),
        (Semiring::OrAnd, "[1.0, 0.0, 1.0]"),
    ] {
        on.spmm_over(semiring, &a, &b, &mut c).unwrap();
        assert_eq!(format!("{:?}", elements(on, &c)), expected);
    }
    let (unreached, free) = (
        dense(on, &[[f64::INFINITY], [0.0], [0.0]]),
        stored(on, (3, 3), &[(0, 0, 1.0), (1, 2, 0.0)]),
    );
    let winners = on.spmm_winners(Semiring::MinPlus, &free, &unreached, &mut c).unwrap();
    assert_eq!(winners.download(on).unwrap().as_slice(), [-1, 2, -1]);
    assert_fails(on.spmm_winners(Semiring::Mean, &a, &b, &mut c), "no winner");
    assert_fails(on.spmm_over(Semiring::Max, &a, b.transpose(), &mut c), "op(B) is 1×3");
}
