//! Singular triplets, judged by the dense decomposition.

use sparlin::decompositions::Svd;
use sparlin::solvers::eigen::Svds;
use sparlin::{Backend, Build, Cpu, Csr, Dense, Layout, Scalar, gallery};

use super::bases::{allowed, assert_orthonormal, column, times};
use super::{is_double, length};

on_every_backend!(singular_triplets);

fn singular_triplets(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        let (cpu, real) = (Cpu::new(), |it: f64| T::from_complex64(it.into()));
        let wide = cpu
            .hstack([
                &gallery::uniform::<T, i32>(45, 3).unwrap(),
                &gallery::uniform(45, 2).unwrap(),
            ])
            .unwrap();
        let twice = cpu.block_diagonal([wide.adjoint(); 2]).unwrap();
        let graded =
            cpu.map_indexed(&wide, |row, _, it| it * real(0.05f64.powi(row as i32))).unwrap();
        let of_rank_two =
            cpu.map_indexed(&wide, |row, _, it| it * real(f64::from(row < 2) * 1e15)).unwrap();
        for (a, count) in [
            (wide.map(|_| T::zero()).unwrap(), 2),
            (twice, 6),
            (graded, 8),
            (of_rank_two, 5),
            (wide.clone(), 45),
            (wide, 0),
        ] {
            let expected = Svd::new(
                &cpu,
                &a.map(T::to_complex64).unwrap().to_dense(Layout::RowMajor).unwrap(),
            )
            .unwrap()
            .values;
            let found = Svds::largest(count).solve(on, &a.upload(on).unwrap()).unwrap();
            let [u, v] = [&found.u, &found.v].map(|it| it.download(on).unwrap());
            assert!(found.converged && found.values.len() == count, "{found:?}");
            assert_orthonormal(&u, &Csr::identity(a.shape().0).unwrap());
            assert_orthonormal(&v, &Csr::identity(a.shape().1).unwrap());
            let adjoint = cpu.materialize(a.adjoint()).unwrap();
            for (at, value) in found.values.iter().enumerate() {
                let missed = |a, [x, y]: [&Dense<T>; 2]| {
                    length(
                        times(a, &column(x, at))
                            .iter()
                            .zip(column(y, at))
                            .map(|(image, y)| image - y * value),
                    )
                };
                assert!(
                    missed(&a, [&v, &u]).max(missed(&adjoint, [&u, &v]))
                        <= allowed::<T>() * expected[0]
                );
                let bound = allowed::<T>() * expected[at]
                    + if is_double::<T>() { 1e-13 } else { 2e-5 } * expected[0];
                assert!(
                    (value - expected[at]).abs() <= bound && found.residuals[at] < allowed::<T>(),
                    "{found:?} {expected:?}"
                );
            }
        }
    }
    for_each_type!(check(on));
}
