//! Single rows that hold most of a matrix, and are shared out among workers.

use fastrand::Rng;
use sparlin::{Backend, Complex32, Complex64, Cpu, Csr, Index, Scalar, Triangle};

use crate::checks::{self, Subject, assert_sparse};
use crate::reference::{Full, Model, Op, small};
use crate::{blocks, strategies};

on_every_backend!(spmm, add, spgemm, solve, block_rows);

/// Short rows, but for some that are nearly full: the first, the last, and two side by side.
fn hubs((rows, cols): (usize, usize), random: &mut Rng) -> Model {
    let is_hub = |row| [0, rows / 2, rows / 2 + 1, rows - 1].contains(&row);
    Model::random((rows, cols), random, |row| if is_hub(row) { 2 * cols } else { row % 3 })
}

fn spmm(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        for (op, cols) in [(Op::None, 1), (Op::None, 3), (Op::None, 18), (Op::Adjoint, 2)] {
            let a = Subject::<T, I, B>::new(on, stored, sparlin::Descriptor::General, op);
            let b = Full::random::<T>((a.meaning.cols, cols), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
    let random = &mut Rng::with_seed(1);
    let stored = hubs((3000, 30_000), random);
    check::<f64, i32, _>(on, &stored, random);
    check::<Complex32, i64, _>(on, &stored, random);
}

fn add(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let operands = [(); 2].map(|()| hubs((50, 60_000), random));
    strategies::sum::<f64, i32, _>(on, &operands, random);
}

fn spgemm(on: &impl Backend) {
    let (n, random) = (40_000, &mut Rng::with_seed(3));
    let one_hub = |shape: (usize, usize), random: &mut Rng| {
        Model::random(shape, random, |row| if row == 7 { 2 * shape.1 } else { row % 3 })
    };
    let band = (0..n).flat_map(|row| (0..3).map(move |step| (row, (row + 50 * step) % n)));
    let banded = Model::new((n, n), band.map(|(row, column)| (row, column, small(random))));
    let scattered = Model::random((n, n), random, |_| 3);
    let [a, d] = [(); 2].map(|()| one_hub((40, n), random));
    strategies::product::<f64, i32, _>(on, [&a, &banded, &d], random);
    strategies::product::<Complex32, i64, _>(on, [&a, &scattered, &d], random);

    // One short row of A names the huge row of B.
    let a = Model::new(
        (40, 40),
        [(3, 7, Complex64::ONE), (3, 8, Complex64::ONE), (4, 2, Complex64::ONE)],
    );
    let [b, d] = [(); 2].map(|()| one_hub((40, 100_000), random));
    strategies::product::<f32, i32, _>(on, [&a, &b, &d], random);
}

fn solve(on: &impl Backend) {
    let random = &mut Rng::with_seed(4);
    let stored = hubs((45_000, 45_000), random);
    let ways = [
        (Triangle::Lower, Op::None, 1),
        (Triangle::Upper, Op::None, 5),
        (Triangle::Lower, Op::None, 2),
    ];
    strategies::solve::<f64, i32, _>(on, &stored, &ways, random);
    strategies::solve::<Complex32, i64, _>(on, &stored, &ways[..2], random);
}

fn block_rows(on: &impl Backend) {
    let (n, random) = (40_001, &mut Rng::with_seed(5));
    let ends = (0..n).step_by(2).flat_map(|at| [(0, at), (n - 1, at), (at, 0), (at, n - 1)]);
    let arrow = Model::new((n, n), ends.map(|(row, column)| (row, column, small(random))));
    for cols in [1, 5] {
        blocks::multiply::<f64, i32, _>(on, &arrow, 2, cols, random);
        blocks::substitute::<f64, i32, _>(on, &arrow, 2, cols, random);
    }
}

/// More threads than entries to a row, which sorts in two steps.
#[test]
fn many_threads_sort_few_entries_to_a_row() {
    let (n, random) = (300_000, &mut Rng::with_seed(6));
    let model = Model::random((n, n), random, |row| if row == 9 { 50_000 } else { row % 2 });
    rayon::ThreadPoolBuilder::new().num_threads(16).build().unwrap().install(|| {
        let (cpu, a): (_, Csr<f64>) = (Cpu::new(), model.to_csr());
        let real = model.map(|value| value.re.into());
        assert_sparse(&cpu, &a, &real);
        assert_sparse(&cpu, &cpu.materialize(a.transpose()).unwrap(), &real.op(Op::Transpose));
    });
}
