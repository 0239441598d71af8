//! Plane rotations.

use fastrand::Rng;
use sparlin::{Backend, Blas, Complex64, Rotation, Scalar, rotmg};

use crate::judge::checks::Padded;
use crate::judge::reference::{Full, narrowed};
use crate::support::assert_fails;

on_every_backend!(each_pair_is_turned);

fn each_pair_is_turned(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
        let ([x, y], s) = (
            [(); 2].map(|()| Full::random::<T>(shape, random)),
            narrowed::<T>(Complex64::new(3.0, -1.0)),
        );
        let [mut first, mut second] = [&x, &y].map(|it| Padded::<T, B>::output(on, it, random));
        on.rot(Rotation::new(0.5, T::from_complex64(s)), first.view_mut(), second.view_mut())
            .unwrap();
        first.assert_holds(on, &x.combine(0.5.into(), s, &y));
        second.assert_holds(on, &x.combine(-s.conj(), 0.5.into(), &y));
    }
    let random = &mut Rng::with_seed(1);
    for shape in [(0, 1), (1, 9), (9, 1), (7, 5), (20_001, 1), (90, 70)].repeat(2) {
        for_each_type!(check(on, shape, random));
    }
}

#[test]
fn a_rotation_is_unitary_and_zeroes_the_second_at_any_scale() {
    let parts = [0.0, 1.0, -3.0].map(|re| [0.0, 2.0].map(|im| Complex64::new(re, im))).concat();
    for (unit, a, b) in [1.0, 1e300, 1e-300, 1e-320]
        .into_iter()
        .flat_map(|unit| parts.iter().map(move |a| (unit, a)))
        .flat_map(|(unit, a)| parts.iter().map(move |b| (unit, a, b)))
    {
        let (Rotation { c, s, .. }, r) = Rotation::rotg(a * unit, b * unit);
        assert!((c * c + s.norm_sqr() - 1.0).abs() < 1e-15, "{a} {b} {unit}");
        assert!((c * b - s.conj() * a).norm() < 1e-14, "{a} {b} {unit}");
        assert!(((c * a + s * b) * unit - r).norm() <= 1e-14 * unit + 1e-323, "{a} {b} {unit}");
    }
}

#[test]
fn a_modified_rotation_keeps_the_weighted_length() {
    for (old, x, y) in [
        ([2.0, 3.0], 5.0, -1.0),
        ([2.0, 3.0], 1.0, 7.0),
        ([1e-30, 1e30], 1.0, 1e-20),
        ([4.0, -1.0], 2.0, 1.0),
    ] {
        let (mut weights, mut length): ([f64; 2], f64) = (old, x);
        let [top, bottom] = rotmg(&mut weights, &mut length, y)
            .unwrap()
            .map(|[a, b]| (a * x + b * y, (a * x).abs()));
        assert!((top.0 / length - 1.0).abs() < 1e-15 && bottom.0.abs() <= 1e-15 * bottom.1);
        assert!(
            (weights[0] * length * length / (old[0] * x * x + old[1] * y * y) - 1.0).abs() < 1e-15
        );
        assert!(weights.iter().all(|it| it.abs().log2().abs() < 24.0));
    }
    assert_fails(rotmg(&mut [Complex64::ONE; 2], &mut 1.0.into(), Complex64::I), "complex");
}
