//! BSR: every operation, at block sizes that do and do not divide the shape.

use fastrand::Rng;
use sparlin::{
    Backend, Bsr, Complex64, Cpu, Descriptor, Diagonal, Direction, Index, IndexBase, PivotKind,
    Scalar, Triangle,
};

use crate::checks::{self, assert_sparse, coefficient};
use crate::properties::{Case, any_part, for_cases};
use crate::reference::{Full, Model, OPS, Op, narrowed};
use crate::support::{assert_fails, dense, elements, sparse};

on_every_backend!(
    convert,
    spmm,
    sparse_results,
    solve,
    large_blocks_and_matrices,
    pivots_and_refusals,
    missing_unit_block_spreads_no_nan
);

const DIMS: [usize; 12] = [1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 16, 35];

/// Every element of the blocks that hold an entry.
pub fn filled(model: &Model, dim: usize) -> Model {
    let (rows, cols) = model.shape();
    let blocks: std::collections::BTreeSet<_> =
        model.entries().map(|(row, column, _)| (row / dim * dim, column / dim * dim)).collect();
    let zeros = blocks.into_iter().flat_map(|(top, left)| {
        (top..rows.min(top + dim)).flat_map(move |row| {
            (left..cols.min(left + dim)).map(move |column| (row, column, Complex64::ZERO))
        })
    });
    Model::new((rows, cols), zeros.chain(model.entries()))
}

/// Built by hand, with NaN for padding.
pub fn blocked<T: Scalar, I: Index>(model: &Model, dim: usize, direction: Direction) -> Bsr<T, I> {
    let (rows, cols) = model.shape();
    let coarse = model.entries().map(|(row, column, _)| (row / dim, column / dim, Complex64::ONE));
    let pattern = Model::new((rows.div_ceil(dim), cols.div_ceil(dim)), coarse);
    let values = pattern.entries().flat_map(|(block_row, block_column, _)| {
        (0..dim * dim).map(move |at| {
            let (down, across) = if direction == Direction::Row {
                (at / dim, at % dim)
            } else {
                (at % dim, at / dim)
            };
            let (row, column) = (block_row * dim + down, block_column * dim + across);
            let inside = row < rows && column < cols;
            T::from_complex64(if inside {
                model.rows[row].get(&column).copied().unwrap_or_default()
            } else {
                f64::NAN.into()
            })
        })
    });
    let (offsets, columns, _) = pattern.to_csr::<f32, I>().into_arrays::<I>().unwrap();
    Bsr::new((rows, cols), dim, direction, offsets, columns, values.collect(), IndexBase::Zero)
        .unwrap()
}

pub fn any_direction(random: &mut Rng) -> Direction {
    if random.bool() { Direction::Row } else { Direction::Column }
}

/// A matrix, the op to apply to it, and what that means.
fn operand<T: Scalar, I: Index, B: Backend>(
    on: &B,
    meaning: &Model,
    dim: usize,
    random: &mut Rng,
) -> (Bsr<T, I, B>, Op, Model) {
    let (meaning, op) = (filled(&meaning.map(narrowed::<T>), dim), OPS[random.usize(..3)]);
    (blocked(&meaning.op(op), dim, any_direction(random)).upload(on).unwrap(), op, meaning)
}

fn convert(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, case: &Case, random: &mut Rng) {
        let (dim, direction, op) =
            (DIMS[random.usize(..12)], any_direction(random), OPS[random.usize(..3)]);
        let model = case.model((case.rows, case.cols), random).map(narrowed::<T>);
        let a = on
            .to_bsr(
                op.view(model.op(op).to_csr::<T, I>().upload(on).unwrap().view()),
                dim,
                direction,
            )
            .unwrap();
        assert_eq!(a.download(on).unwrap(), blocked(&model, dim, direction));
        assert!(dim == 1 || a.direction() == direction);
        assert_sparse(on, &on.to_csr(op.view(a.view())).unwrap(), &filled(&model, dim).op(op));
        assert_sparse(
            on,
            &on.to_csr(&on.materialize(op.view(a.view())).unwrap()).unwrap(),
            &filled(&model, dim).op(op),
        );
    }
    for_cases(|case| for_all_scalars!(check(on, case, &mut Rng::with_seed(case.seed))));
}

pub fn multiply<T: Scalar, I: Index, B: Backend>(
    on: &B,
    model: &Model,
    dim: usize,
    cols: usize,
    random: &mut Rng,
) {
    let ((a, op, meaning), b) =
        (operand::<T, I, B>(on, model, dim, random), Full::random::<T>((model.cols, cols), random));
    checks::spmm(on, op.view(a.view()), (&b, &meaning.times_full(&b)), random);
    if model.cols == model.rows.len() {
        let (triangle, diagonal) = any_part(random);
        let descriptor = [Descriptor::Symmetric, Descriptor::Hermitian, Descriptor::Triangular]
            [random.usize(..3)](triangle, diagonal);
        checks::spmm(
            on,
            op.view(a.view()).described(descriptor),
            (&b, &meaning.described(descriptor).times_full(&b)),
            random,
        );
    }
}

fn spmm(on: &impl Backend) {
    for_cases(|case| {
        let random = &mut Rng::with_seed(case.seed);
        let model =
            case.model((case.rows, if random.bool() { case.rows } else { case.inner }), random);
        for_all_scalars!(multiply(on, &model, DIMS[random.usize(..12)], case.cols, random));
    });
}

fn combine<T: Scalar, I: Index, B: Backend>(
    on: &B,
    models: &[Model; 4],
    dim: usize,
    random: &mut Rng,
) {
    let operands = models.each_ref().map(|model| operand::<T, I, B>(on, model, dim, random));
    let [a, b, d, e] = operands.each_ref().map(|(matrix, op, _)| op.view(matrix.view()));
    let [left, right, added, other] = operands.each_ref().map(|(_, _, meaning)| meaning);
    let ((alpha, exact_alpha), (beta, exact_beta)) =
        (coefficient::<T>(random), coefficient::<T>(random));
    let assert_is =
        |c: &Bsr<T, I, B>, expected: &Model| assert_sparse(on, &on.to_csr(c).unwrap(), expected);

    let product = left.times(right);
    assert_is(&on.spgemm(T::one(), a, b).unwrap(), &product);
    let info = on.analyze_spgemm_add(a, b, d).unwrap();
    let mut c = info.zeros(on).unwrap();
    (0..2).for_each(|_| on.spgemm_add_into(&info, alpha, a, b, beta, d, &mut c).unwrap());
    assert_is(&c, &product.combine(exact_alpha, exact_beta, added));

    let (sum, info) =
        (added.combine(exact_alpha, exact_beta, other), on.analyze_add(d, e).unwrap());
    assert_is(&on.add(alpha, d, beta, e).unwrap(), &sum);
    let mut c = blocked::<T, I>(&sum.map(|_| Complex64::ONE), dim, any_direction(random))
        .upload(on)
        .unwrap();
    let padding = |c: &Bsr<T, I, B>| {
        c.download(on)
            .unwrap()
            .values()
            .iter()
            .filter(|value| value.to_complex64().is_nan())
            .count()
    };
    let before = padding(&c);
    on.add_into(&info, alpha, d, beta, e, &mut c).unwrap();
    assert_is(&c, &sum);
    assert_eq!(padding(&c), before);
}

fn sparse_results(on: &impl Backend) {
    for_cases(|case| {
        let (random, Case { rows, inner, .. }, cols) =
            (&mut Rng::with_seed(case.seed), *case, case.cols / 3);
        let sparser = |shape| {
            Model::random(shape, random, |row| usize::from(row % 3 == 0) * (1 + case.per_row / 8))
        };
        let models = [(rows, inner), (inner, cols), (rows, cols), (rows, cols)].map(sparser);
        for_all_scalars!(combine(on, &models, DIMS[random.usize(..12)], random));
    });
}

pub fn substitute<T: Scalar, I: Index, B: Backend>(
    on: &B,
    model: &Model,
    dim: usize,
    cols: usize,
    random: &mut Rng,
) {
    let (triangle, diagonal) = any_part(random);
    let model = if diagonal == Diagonal::Stored {
        model.clone().with_exact_pivots::<T>()
    } else {
        model.clone()
    };
    let (descriptor, (a, op, meaning)) =
        (Descriptor::Triangular(triangle, diagonal), operand::<T, I, B>(on, &model, dim, random));
    let x = Full::random::<T>((model.cols, cols), random);
    checks::solve(
        on,
        op.view(a.view()).described(descriptor),
        (&x, &meaning.described(descriptor).times_full(&x)),
        random,
    );
}

fn solve(on: &impl Backend) {
    for_cases(|case| {
        let random = &mut Rng::with_seed(case.seed);
        let model = case.model((case.rows, case.rows), random);
        for_all_scalars!(substitute(on, &model, DIMS[random.usize(..12)], case.cols, random));
    });
}

fn large_blocks_and_matrices(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for (n, dim) in [(14_000, 3), (150, 70)] {
        let mut model =
            || Model::random((n, n), random, |row| if row == 100 { 300 } else { row % 3 });
        let models = [model(), model(), model(), model()];
        for cols in [1, 9] {
            multiply::<f64, usize, _>(on, &models[0], dim, cols, random);
            substitute::<f64, usize, _>(on, &models[0], dim, cols, random);
        }
        combine::<f32, i32, _>(on, &models, dim, random);
    }
}

fn pivots_and_refusals(on: &impl Backend) {
    let blocks =
        |rows: &[[f64; 3]], dim| on.to_bsr(&sparse(on, rows), dim, Direction::Column).unwrap();
    for (rows, row, kind) in [
        ([[2., 0., 0.], [1., 0., 0.], [0., 1., 3.]], 1, PivotKind::Numerical),
        ([[2., 0., 0.], [1., 1., 0.], [0., 1., 0.]], 2, PivotKind::Structural),
    ] {
        let a = blocks(&rows, 2);
        let pivot =
            on.zero_pivot(&on.analyze_triangular(a.lower()).unwrap(), a.lower()).unwrap().unwrap();
        assert_eq!((pivot.row, pivot.kind), (row, kind));
    }
    let (twos, threes) = (blocks(&[[1.; 3]; 3], 2), blocks(&[[1.; 3]; 3], 3));
    assert_fails(on.add(1.0, &twos, 1.0, &threes), "blocks of 2 and of 3");
    assert_fails(on.spgemm(1.0, &twos, &threes), "blocks of 2 and of 3");
    assert_fails(on.spgemm(1.0, twos.lower(), &twos), "to_csr");
    let tall = Bsr::<f64, i64>::new(
        (1 << 45, 1),
        i32::MAX as usize,
        Direction::Row,
        vec![0; 16_386],
        vec![],
        vec![],
        IndexBase::Zero,
    );
    assert_fails(Cpu::new().to_csr(&tall.unwrap()), "out of memory");
    assert_fails(on.to_bsr(&sparse(on, &[[1.]]), 0, Direction::Row), "dimension must be from 1");
    assert_fails(
        Bsr::new((3, 3), 2, Direction::Row, vec![0, 1, 1], vec![0], vec![1.; 3], IndexBase::Zero),
        "expected 4 values",
    );
    assert_eq!(
        Cpu::new()
            .to_bsr(&sparse(&Cpu::new(), &[[1., 0., 2.]]), 2, Direction::Row)
            .unwrap()
            .get(0, 2),
        Some(2.)
    );
}

fn missing_unit_block_spreads_no_nan(on: &impl Backend) {
    let a = on.to_bsr(&sparse(on, &[[0.; 2]; 2]), 2, Direction::Row).unwrap();
    let (l, mut x) = (
        a.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit)),
        dense(on, &[[f64::INFINITY], [1.]]),
    );
    on.solve_triangular_in_place(&on.analyze_triangular(l).unwrap(), 1.0, l, &mut x).unwrap();
    assert_eq!(elements(on, &x), [f64::INFINITY, 1.]);
}
