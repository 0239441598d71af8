//! Products, maxima and minima element by element, and maps.

use fastrand::Rng;
use sparlin::{Backend, Complex64, Cpu, Elementwise, Index, Scalar};

use crate::judge::checks::{any_subject, assert_sparse};
use crate::judge::shapes::SHAPES;
use crate::support::{arrays, assert_fails, stored};

on_every_backend!(pairs_of_elements, nan_wins_and_absent_entries_stay_out);

fn pairs_of_elements(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
        let [a, other] = [(); 2].map(|()| any_subject::<T, I, B>(on, shape, random));
        for b in [&a, &other] {
            let (x, y) = (&a.meaning, &b.meaning);
            let shared = x.filter(|row, column, _| y.rows[row].contains_key(&column));
            let product = shared.refilled(|row, column| x.at(row, column) * y.at(row, column));
            assert_sparse(on, &on.multiply(a.view(), b.view()).unwrap(), &product);
            if T::IS_COMPLEX {
                return assert_fails(on.maximum(a.view(), b.view()), "have no order");
            }
            let either = x.combine(Complex64::ONE, Complex64::ONE, y);
            let chosen = |choose: fn(f64, f64) -> f64| {
                either.refilled(|row, column| {
                    choose(x.at(row, column).re, y.at(row, column).re).into()
                })
            };
            assert_sparse(on, &on.maximum(a.view(), b.view()).unwrap(), &chosen(f64::max));
            assert_sparse(on, &on.minimum(a.view(), b.view()).unwrap(), &chosen(f64::min));
        }
    }
    let random = &mut Rng::with_seed(1);
    for shape in SHAPES.into_iter().chain([(3000, 200)]) {
        for_all_scalars!(check(on, shape, random));
    }
}

fn nan_wins_and_absent_entries_stay_out(on: &impl Backend) {
    let a = stored(on, (1, 3), &[(0, 0, f64::NAN), (0, 1, f64::INFINITY), (0, 2, 1.0)]);
    let b = stored(on, (1, 3), &[(0, 2, f64::NAN)]);
    assert_eq!(arrays(on, &on.multiply(&a, &b).unwrap()).1, [2]);
    assert_eq!(format!("{:?}", arrays(on, &on.minimum(&a, &b).unwrap()).2), "[NaN, 0.0, NaN]");
    assert_eq!(format!("{:?}", arrays(on, &on.maximum(&b, &a).unwrap()).2), "[NaN, inf, NaN]");
    assert_fails(on.multiply(&a, b.transpose()), "B is 3×1");
}

#[test]
fn a_map_sees_each_position() {
    let (cpu, random) = (Cpu::with_threads(3).unwrap(), &mut Rng::with_seed(2));
    for shape in SHAPES {
        let a = any_subject::<Complex64, i32, _>(&cpu, shape, random);
        let map =
            |row: usize, column: usize, value: Complex64| value + (1000 * row + column) as f64;
        let expected =
            a.meaning.refilled(|row, column| map(row, column, a.meaning.at(row, column)));
        assert_sparse(&cpu, &cpu.map_indexed(a.view(), map).unwrap(), &expected);
    }
}
