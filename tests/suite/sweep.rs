//! Fused passes. Their numbers are small Gaussian integers, so every sum is exact.

use fastrand::Rng;
use sparlin::sweep::{Block, Operands, Register, Sweep, Sweeps, abs, conj, hypot, if_below, sqrt};
use sparlin::{Backend, Complex64, Dense, Index, Layout, Scalar};

use crate::judge::reference::{Full, Model, narrowed, small};
use crate::judge::shapes::{BANDS, flawed_grid, hubs, skewed};
use crate::support::{assert_fails, dense, elements, sparse};

on_every_backend!(
    updates_and_sums,
    large_blocks,
    a_zero_coefficient_hides_its_term,
    every_formula,
    the_first_reason_to_stop_is_kept,
    norms_keep_to_the_range,
    sums_after_a_product,
    refusals,
);

const BLOCKS: [Block; 3] = [Block::at(0), Block::at(1), Block::at(2)];
const REGISTERS: [Register; 4] = [Register(1), Register(2), Register(3), Register(4)];

fn upload<T: Scalar, B: Backend>(on: &B, full: &Full, layout: Layout) -> Dense<T, B> {
    let element = |row, column| T::from_complex64(full.at(row, column));
    Dense::from_fn(full.shape, layout, element).unwrap().upload(on).unwrap()
}

fn download<T: Scalar, B: Backend>(on: &B, x: &Dense<T, B>) -> Full {
    let host = x.download(on).unwrap();
    Full::from_fn(x.shape(), |row, column| host[(row, column)].to_complex64())
}

fn dot(x: &Full, y: &Full, column: usize) -> Complex64 {
    (0..x.shape.0).map(|row| x.at(row, column).conj() * y.at(row, column)).sum()
}

/// Every third column has stopped.
#[expect(clippy::extra_unused_type_parameters, reason = "the macro names an index type")]
fn check_pass<T: Scalar, I, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
    let ([x, y, z], [alpha, beta, first, second]) = (BLOCKS, REGISTERS);
    let has_stopped = |column: usize| column % 3 == 2;
    let given = [(); 3].map(|()| Full::random::<T>(shape, random));
    let weights = Full::random::<T>((shape.0, 1), random);
    let table = Full::from_fn((5, shape.1), |row, column| match row {
        0 => f64::from(has_stopped(column)).into(),
        _ => narrowed::<T>(small(random)),
    });
    let weighted = |x: &Full| Full::from_fn(shape, |row, at| weights.at(row, 0) * x.at(row, at));
    let axpby = |alpha: Register, x: &Full, beta: Register, y: &Full| {
        Full::from_fn(shape, |row, at| match has_stopped(at) {
            true => y.at(row, at),
            false => table.at(alpha.0, at) * x.at(row, at) + table.at(beta.0, at) * y.at(row, at),
        })
    };

    for target in [1, 2] {
        let sweep = Sweep::new()
            .axpby(alpha, x.weighted(), beta, y)
            .axpby(beta, if target == 1 { z } else { y }, alpha, BLOCKS[target])
            .dot(first, z.weighted(), y)
            .dot(second, x, z);
        let mut expected = given.clone();
        expected[1] = axpby(alpha, &weighted(&given[0]), beta, &given[1]);
        expected[target] = axpby(beta, &expected[3 - target], alpha, &expected[target]);
        let [xs, ys, zs] = &expected;
        let weighted_zs = weighted(zs);
        let expected_table = Full::from_fn(table.shape, |row, at| match Register(row) {
            register if register == first && !has_stopped(at) => dot(&weighted_zs, ys, at),
            register if register == second && !has_stopped(at) => dot(xs, zs, at),
            _ => table.at(row, at),
        });

        let mut layout = || if random.bool() { Layout::RowMajor } else { Layout::ColumnMajor };
        let mut blocks = given.each_ref().map(|it| upload::<T, B>(on, it, layout()));
        let (mut registers, weights) =
            (upload(on, &table, Layout::RowMajor), upload(on, &weights, layout()));
        on.sweep(&sweep, Operands::new(&mut blocks, &mut registers).with_weights(&weights))
            .unwrap();
        assert!(blocks.each_ref().map(|it| download(on, it)) == expected, "{shape:?}");
        assert_eq!(download(on, &registers), expected_table);
    }
}

fn updates_and_sums(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for shape in [(0, 1), (3, 0), (1, 1), (1500, 1), (70, 3), (300, 32), (19, 70)] {
        for_all_scalars!(check_pass(on, shape, random));
    }
}

fn large_blocks(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    for shape in [(300_001, 1), (40_000, 5)] {
        check_pass::<f64, i32, _>(on, shape, random);
    }
}

/// The registers of one real column after a sweep that began with zeros in them.
fn registers_after<B: Backend>(on: &B, sweep: &Sweep, blocks: &mut [Dense<f64, B>]) -> Vec<f64> {
    let mut registers = Dense::zeros(on, (5, 1), Layout::RowMajor).unwrap();
    on.sweep(sweep, Operands::new(blocks, &mut registers)).unwrap();
    elements(on, &registers).into_iter().map(|it| it.re).collect()
}

fn a_zero_coefficient_hides_its_term(on: &impl Backend) {
    let ([x, y, z], zero) = (BLOCKS, REGISTERS[0]);
    let mut blocks = [f64::NAN, 3.0, f64::INFINITY].map(|it| dense(on, &[[it]; 2]));
    registers_after(on, &Sweep::new().axpby(zero, x, 2.0, y).axpby(-1.0, y, 0.0, z), &mut blocks);
    registers_after(on, &Sweep::new().axpby(0.0, y, zero, x), &mut blocks);
    assert_eq!(blocks.each_ref().map(|it| elements(on, it)), [[0.0; 2], [6.0; 2], [-6.0; 2]]);
}

fn every_formula<B: Backend>(on: &B) {
    let [a, b, result, _] = REGISTERS;
    let number = Complex64::new;
    for (formula, expected) in [
        (a.into(), number(3.0, -4.0)),
        (-a + 1.0, number(-2.0, 4.0)),
        (2.0 - a * b, number(-4.0, 8.0)),
        ((a - b) / (b * b), number(0.25, -1.0)),
        (conj(a) * (1.0 / b), number(1.5, 2.0)),
        (sqrt(abs(a) + 4.0), number(3.0, 0.0)),
        (hypot(a, 6.0 * b), number(13.0, 0.0)),
        (if_below(b, a, a + b, 7.0) + if_below(a, 3.0, 100.0, b), number(7.0, -4.0)),
    ] {
        let table = [0.0.into(), number(3.0, -4.0), 2.0.into(), f64::NAN.into()];
        let mut registers = Dense::from(table.to_vec()).upload(on).unwrap();
        let operands = Operands::<Complex64, B>::new(&mut [], &mut registers);
        on.sweep(&Sweep::new().set(result, formula), operands).unwrap();
        assert_eq!(elements(on, &registers)[result.0], expected);
    }
}

fn the_first_reason_to_stop_is_kept(on: &impl Backend) {
    let sweep = Sweep::new()
        .stop_unless_below(1.0, 2.0, 5.0)
        .stop_unless_below(f64::NAN, 2.0, 6.0)
        .stop_unless_below(2.0, 2.0, 7.0)
        .set(REGISTERS[0], 8.0);
    assert_eq!(registers_after(on, &sweep, &mut [])[..2], [6.0, 8.0]);
}

fn norms_keep_to_the_range(on: &impl Backend) {
    for scale in [0.0, 1e-320, 1e-200, 1.0, 1e200, 1e306, f64::INFINITY, f64::NAN] {
        let mut blocks = [dense(on, &[[scale]; 2500])];
        let norm = registers_after(on, &Sweep::new().norm(REGISTERS[0], BLOCKS[0]), &mut blocks)[1];
        let tolerance = if scale < 1e-300 { 1e-4 } else { 1e-13 };
        let is_same = norm == scale * 50.0 || (norm.is_nan() && scale.is_nan());
        assert!(is_same || (norm / scale / 50.0 - 1.0).abs() < tolerance, "{scale}: {norm}");
    }
}

fn sums_after_a_product(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, model: &Model, random: &mut Rng) {
        let ([x, y, z], [first, second, ratio, _]) = (BLOCKS, REGISTERS);
        let model = model.map(narrowed::<T>);
        let a = on.prepare_spmm(&model.upload::<T, I, B>(on)).unwrap();
        let sweep = Sweep::new().dot(first, z, y).norm(second, y).set(ratio, 2.0 * first);
        for cols in [1, 2] {
            let given = [(); 3].map(|()| Full::random::<T>((model.cols, cols), random));
            let mut blocks = given.each_ref().map(|it| upload::<T, B>(on, it, Layout::RowMajor));
            let mut registers = Dense::zeros(on, (4, cols), Layout::RowMajor).unwrap();
            let operands = Operands::new(&mut blocks, &mut registers);
            on.spmm_and_sweep(&a, [x, y], &sweep, operands).unwrap();
            let (product, found) = (model.times_full(&given[0]), download(on, &registers));
            assert!(download(on, &blocks[1]) == product);
            for at in 0..cols {
                assert_eq!(found.at(ratio.0, at), 2.0 * dot(&given[2], &product, at));
                let norm = dot(&product, &product, at).re.sqrt();
                assert!((found.at(second.0, at).re - norm).abs() <= 1e-13 * norm);
            }
        }
    }
    let random = &mut Rng::with_seed(3);
    let empty = Model::new((5, 5), []);
    for model in [empty, flawed_grid(3001, BANDS[2], random), skewed((900, 900), random)] {
        for_all_scalars!(check(on, &model, random));
    }
    for model in [hubs((9000, 9000), random), flawed_grid(120_000, BANDS[1], random)] {
        check::<f64, i32, _>(on, &model, random);
    }
}

fn refusals(on: &impl Backend) {
    let ([x, y, z], [number, ..]) = (BLOCKS, REGISTERS);
    let mut blocks = [dense(on, &[[1.0]; 2]), dense(on, &[[2.0]; 2]), dense(on, &[[3.0]; 3])];
    let mut registers = Dense::zeros(on, (2, 1), Layout::RowMajor).unwrap();
    let begun = || Sweep::new().axpby(1.0, x, 1.0, y);
    for (sweep, words) in [
        (begun().axpby(1.0, x, 1.0, y).axpby(1.0, x, 1.0, y), "more than 2 updates"),
        ((0..25).fold(begun(), |it, _| it.set(number, 1.0)), "24 operations"),
        ((0..15).fold(begun(), |it, at| it.set(number, f64::from(at))), "15 registers"),
        (begun().norm(number, Block::at(3)), "a block beyond the 3"),
        (begun().axpby(Register(2), x, 1.0, y), "a register beyond the 2"),
        (begun().axpby(1.0, y, 1.0, y), "with itself"),
        (begun().norm(number, x.weighted()), "no weights"),
        (begun().dot(number, x, z), "shape mismatch"),
    ] {
        assert_fails(on.sweep(&sweep, Operands::new(&mut blocks, &mut registers)), words);
    }
    let a = on.prepare_spmm(&sparse(on, &[[1.0, 2.0]])).unwrap();
    for (factors, words) in [([x, x], "two of the given"), ([x, y], "shape mismatch")] {
        let operands = Operands::new(&mut blocks, &mut registers);
        assert_fails(on.spmm_and_sweep(&a, factors, &Sweep::new(), operands), words);
    }
    assert_eq!(elements(on, &blocks[1]), [2.0; 2]);
}
