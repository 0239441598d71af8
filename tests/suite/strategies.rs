//! Matrices shaped to reach each strategy of each backend, and their parallel paths.

use fastrand::Rng;
use sparlin::{
    Backend, Complex32, Complex64, Csr, Dense, Descriptor, Diagonal, Index, IndexBase, Layout,
    Scalar, Triangle, gallery,
};

use crate::checks::{self, Subject, assert_sparse};
use crate::reference::{Full, Model, OPS, Op, small};

use crate::support::elements;

on_every_backend!(
    spmm_with_long_rows,
    spmm_beyond_the_caches,
    prepared_spmv_of_grids_and_graphs,
    spgemm_of_many_scattered_rows,
    descriptors_of_a_large_matrix,
    few_columns_of_a_large_described_matrix,
    wide_column_major_operands,
    add_with_long_rows,
    add_of_grids,
    add_at_the_last_columns,
    spgemm_of_every_row_size,
    spgemm_of_each_short_length,
    spgemm_of_a_mesh,
    spgemm_of_a_grid_with_flaws,
    spgemm_wider_than_any_window,
    solve_of_every_shape,
    solve_of_a_long_chain,
    solve_of_a_chain_of_a_million_rows,
    spmm_of_short_rows_at_every_width,
);

/// Mostly short rows, some empty, and a few of every greater length.
fn skewed(shape: (usize, usize), random: &mut Rng) -> Model {
    Model::random(shape, random, |row| match row % 1000 {
        997 => 3000,
        500 | 501 => 129 + row % 500,
        _ if row % 50 == 7 => 20 + row % 47,
        _ => row % 9,
    })
}

/// A 27-point stencil with two unknowns to a point.
fn mesh(side: usize, random: &mut Rng) -> Model {
    let pattern = gallery::blocks::<f32, i32>(side, 2).unwrap();
    Model::new(
        pattern.shape(),
        pattern.triplets().map(|(row, column, _)| (row, column, small(random))),
    )
}

fn spmm_with_long_rows(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        for (op, cols) in
            [(Op::None, 1), (Op::None, 3), (Op::None, 32), (Op::Adjoint, 2), (Op::Transpose, 13)]
        {
            let a = Subject::<T, I, B>::new(on, stored, Descriptor::General, op);
            let b = Full::random::<T>((a.meaning.cols, cols), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
    let random = &mut Rng::with_seed(1);
    let (skewed, mesh) = (skewed((6000, 7001), random), mesh(9, random));
    for_all_types!(check(on, &skewed, random));
    check::<f64, i32, _>(on, &mesh, random);
    check::<Complex32, i64, _>(on, &mesh, random);
}

fn spmm_of_short_rows_at_every_width(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let a = Subject::<T, I, B>::general(on, stored, Op::None);
        for cols in [8, 16, 32, 64, 96, 129, 192] {
            let b = Full::random::<T>((stored.cols, cols), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
    let random = &mut Rng::with_seed(17);
    for longest in [9, 120] {
        let stored = Model::random((301, 200), random, |row| row % longest);
        for_all_types!(check(on, &stored, random));
    }
}

fn descriptors_of_a_large_matrix(on: &impl Backend) {
    let stored = skewed((9000, 9000), &mut Rng::with_seed(2));
    let descriptors = [
        Descriptor::General,
        Descriptor::Hermitian(Triangle::Upper, Diagonal::Stored),
        Descriptor::Triangular(Triangle::Lower, Diagonal::Unit),
    ];
    for (descriptor, op) in
        descriptors.into_iter().flat_map(|descriptor| OPS.map(|op| (descriptor, op)))
    {
        let a = Subject::<Complex64, i32, _>::new(on, &stored, descriptor, op);
        assert_sparse(on, &on.materialize(a.view()).unwrap(), &a.meaning);
    }
}

pub fn sum<T: Scalar, I: Index, B: Backend>(on: &B, [a, b]: &[Model; 2], random: &mut Rng) {
    let (a, b) = (Subject::<T, I, B>::general(on, a, Op::None), Subject::general(on, b, Op::None));
    checks::add(on, &a, &b, random);
    checks::add(on, &a, &a, random);
}

fn add_with_long_rows(on: &impl Backend) {
    let random = &mut Rng::with_seed(3);
    let operands = [(); 2].map(|()| skewed((9000, 4000), random));
    sum::<f64, i32, _>(on, &operands, random);
    sum::<Complex32, u64, _>(on, &operands, random);
}

pub fn product<T: Scalar, I: Index, B: Backend>(on: &B, operands: [&Model; 3], random: &mut Rng) {
    let [a, b, d] = operands.map(|model| Subject::<T, I, B>::general(on, model, Op::None));
    checks::spgemm(on, [&a, &b, &d], random);
}

fn spgemm_of_every_row_size(on: &impl Backend) {
    let random = &mut Rng::with_seed(4);
    let [a, b, d] =
        [(2000, 3000), (3000, 20_000), (2000, 20_000)].map(|shape| skewed(shape, random));
    product::<f64, i32, _>(on, [&a, &b, &d], random);
    product::<Complex64, i64, _>(on, [&a, &b, &d], random);
}

fn spgemm_of_a_mesh(on: &impl Backend) {
    let random = &mut Rng::with_seed(5);
    let a = mesh(7, random);
    product::<f32, i32, _>(on, [&a, &a, &skewed(a.shape(), random)], random);
    product::<Complex32, i64, _>(on, [&a, &a, &a], random);
}

/// Diagonals at some offsets, of which one entry in a hundred is out of line.
fn flawed_grid(n: usize, offsets: &[usize], random: &mut Rng) -> Model {
    let band = (0..n).flat_map(|row| offsets.iter().map(move |offset| (row, row + offset)));
    let entries =
        band.map(|(row, column)| (row, column + usize::from(random.u8(..100) == 0), small(random)));
    Model::new((n, n), entries.filter(|&(_, column, _)| column < n))
}

const BANDS: [&[usize]; 4] =
    [&[0], &[0, 1, 50], &[0, 1, 2, 3, 70, 71, 72, 73], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]];

fn spgemm_of_a_grid_with_flaws(on: &impl Backend) {
    let random = &mut Rng::with_seed(11);
    for offsets in BANDS {
        let [a, b] = [(); 2].map(|()| flawed_grid(3000, offsets, random));
        product::<f64, i32, _>(on, [&a, &b, &a], random);
    }
}

fn add_of_grids(on: &impl Backend) {
    let random = &mut Rng::with_seed(13);
    for pair in BANDS.windows(2) {
        let operands = [pair[0], pair[1]].map(|offsets| flawed_grid(9000, offsets, random));
        sum::<f32, i32, _>(on, &operands, random);
        sum::<Complex64, i64, _>(on, &operands, random);
    }
    let a = mesh(6, random);
    sum::<f64, u32, _>(on, &[skewed(a.shape(), random), a], random);
}

fn add_at_the_last_columns(on: &impl Backend) {
    let last = u32::MAX;
    let row = |columns: &[u32], base| {
        let (offsets, values) =
            ([0, columns.len()].map(|at| at + base as usize), vec![1.0; columns.len()]);
        let a = Csr::<f64, u32>::new(
            (1, last as usize),
            offsets.to_vec(),
            columns.to_vec(),
            values,
            base,
        );
        a.unwrap().upload(on).unwrap()
    };
    let a = row(&[0, 1 << 31, last - 1], IndexBase::Zero);
    let b = row(&[1 << 31, last - 1, last], IndexBase::One);
    let c = on.add(1.0, &a, 2.0, &b).unwrap().download(on).unwrap();
    assert_eq!(c.column_indices(), [0, (1 << 31) - 1, 1 << 31, last - 2, last - 1]);
    assert_eq!(c.values(), [1.0, 2.0, 1.0, 2.0, 3.0]);
}

fn spgemm_of_each_short_length(on: &impl Backend) {
    let random = &mut Rng::with_seed(14);
    let b = Model::random((2000, 100_000), random, |_| 1);
    let a = Model::random((1200, 2000), random, |row| row / 2);
    product::<f32, i32, _>(
        on,
        [&a, &b, &Model::random((1200, 100_000), random, |row| row % 2)],
        random,
    );
}

fn few_columns_of_a_large_described_matrix(on: &impl Backend) {
    let random = &mut Rng::with_seed(15);
    let descriptors = [
        Descriptor::General,
        Descriptor::Hermitian(Triangle::Upper, Diagonal::Stored),
        Descriptor::Triangular(Triangle::Upper, Diagonal::Unit),
    ];
    for stored in [flawed_grid(30_000, BANDS[2], random), skewed((25_000, 25_000), random)] {
        for (descriptor, op) in
            descriptors.into_iter().flat_map(|it| [(it, Op::None), (it, Op::Adjoint)])
        {
            let a = Subject::<Complex32, i32, _>::new(on, &stored, descriptor, op);
            let b = Full::random::<Complex32>((stored.cols, random.usize(1..=4)), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
}

fn wide_column_major_operands(on: &impl Backend) {
    let random = &mut Rng::with_seed(16);
    let scattered = Model::random((3000, 30_000), random, |row| 25 + row % 7);
    for (stored, cols) in [(scattered, 67), (flawed_grid(5000, BANDS[1], random), 33)] {
        let a = Subject::<f64, i32, _>::general(on, &stored, Op::None);
        let (b, prepared) =
            (Full::random::<f64>((stored.cols, cols), random), on.prepare_spmm(a.view()).unwrap());
        let by_columns = |full: &Full| {
            Dense::from_fn(full.shape, Layout::ColumnMajor, |row, column| full.at(row, column).re)
                .unwrap()
        };
        let mut c = Dense::zeros(on, (stored.rows.len(), cols), Layout::ColumnMajor).unwrap();
        on.spmm_prepared(1.0, &prepared, &by_columns(&b).upload(on).unwrap(), 0.0, &mut c).unwrap();
        assert!(elements(on, &c) == by_columns(&a.meaning.times_full(&b)).into_vec());
    }
}

fn spgemm_wider_than_any_window(on: &impl Backend) {
    let random = &mut Rng::with_seed(6);
    // Most rows stay within a band far from column zero; some reach across the whole width.
    let mut widened = |shape: (usize, usize), cols: usize| {
        let place = |row: usize, column: usize| match row % 40 {
            0 => column / 20 * (cols / 100) + column % 20,
            _ => cols - 5000 + column / 16 + row,
        };
        let narrow = skewed(shape, random);
        Model::new(
            (shape.0, cols),
            narrow.entries().map(|(row, column, value)| (row, place(row, column), value)),
        )
    };
    let [b, d] = [300, 1000].map(|rows| widened((rows, 2000), 1_000_000_000));
    let [wider_b, wider_d] = [300, 1000].map(|rows| widened((rows, 2000), 1 << 40));
    let a = skewed((1000, 300), random);
    product::<f64, i32, _>(on, [&a, &b, &d], random);
    product::<Complex32, u64, _>(on, [&a, &wider_b, &wider_d], random);
}

pub fn solve<T: Scalar, I: Index, B: Backend>(
    on: &B,
    stored: &Model,
    ways: &[(Triangle, Op, usize)],
    random: &mut Rng,
) {
    let stored = stored.clone().with_exact_pivots::<T>();
    for &(triangle, op, cols) in ways {
        let a = Subject::<T, I, B>::new(
            on,
            &stored,
            Descriptor::Triangular(triangle, Diagonal::Stored),
            op,
        );
        let x = Full::random::<T>((stored.cols, cols), random);
        checks::solve(on, a.view(), (&x, &a.meaning.times_full(&x)), random);
    }
}

fn solve_of_every_shape(on: &impl Backend) {
    let random = &mut Rng::with_seed(7);
    let ways = [
        (Triangle::Lower, Op::None, 1),
        (Triangle::Upper, Op::None, 16),
        (Triangle::Lower, Op::Adjoint, 5),
    ];
    for stored in [skewed((20_000, 20_000), random), mesh(16, random)] {
        solve::<f64, i32, _>(on, &stored, &ways, random);
        solve::<Complex32, i64, _>(on, &stored, &ways, random);
    }
}

fn solve_of_a_long_chain(on: &impl Backend) {
    let (n, random) = (10_000, &mut Rng::with_seed(8));
    let chain = Model::new((n, n), (1..n).map(|row| (row, row - 1, Complex64::ONE)));
    solve::<f64, i32, _>(
        on,
        &chain,
        &[(Triangle::Lower, Op::None, 1), (Triangle::Lower, Op::Transpose, 8)],
        random,
    );
    let chain = chain.to_csr::<f32, i32>().upload(on).unwrap();
    assert_eq!(on.analyze_triangular(chain.lower()).unwrap().levels(), n);
    assert_eq!(on.analyze_triangular(chain.upper()).unwrap().levels(), 1);
}

fn solve_of_a_chain_of_a_million_rows(on: &impl Backend) {
    const N: usize = 1_000_000;
    let offsets = (0..=N).map(|row| row.saturating_sub(1)).collect::<Vec<_>>();
    let columns = (0..N as u32 - 1).collect();
    let chain = Csr::<f64, u32>::new((N, N), offsets, columns, vec![-1.0; N - 1], IndexBase::Zero);
    let chain = chain.unwrap().upload(on).unwrap();
    let l = chain.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit));
    let mut x = Dense::from_fn((N, 1), Layout::RowMajor, |_, _| 1.0).unwrap().upload(on).unwrap();
    on.solve_triangular_in_place(&on.analyze_triangular(l).unwrap(), 1.0, l, &mut x).unwrap();
    assert!(elements(on, &x).into_iter().eq((1..=N).map(|count| count as f64)));
}

fn spmm_beyond_the_caches(on: &impl Backend) {
    let (n, random) = (90_000, &mut Rng::with_seed(9));
    let a = Subject::<f64, u32, _>::general(
        on,
        &Model::random((n, n), random, |row| row % 3),
        Op::None,
    );
    let b = Full::random::<f64>((n, 48), random);
    let host =
        Dense::from_fn(b.shape, Layout::RowMajor, |row, column| b.at(row, column).re).unwrap();
    let (b_there, mut c) = (host.upload(on).unwrap(), host.upload(on).unwrap());
    on.spmm(2.0, a.view(), &b_there, 0.0, &mut c).unwrap();
    assert!(
        elements(on, &c).into_iter().eq(a
            .meaning
            .times_full(&b)
            .elements
            .iter()
            .map(|sum| 2.0 * sum.re))
    );
}

fn spgemm_of_many_scattered_rows(on: &impl Backend) {
    let (n, random) = (210_000, &mut Rng::with_seed(10));
    let a = Model::random((n, n), random, |row| row % 3);
    let host = a.to_csr::<Complex64, i64>().upload(on).unwrap();
    assert_sparse(on, &on.spgemm(Complex64::ONE, &host, &host).unwrap(), &a.times(&a));
}

fn prepared_spmv_of_grids_and_graphs(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let stale = Subject::<T, I, B>::general(on, &stored.map(|_| Complex64::ONE), Op::None);
        let (a, mut prepared) =
            (Subject::general(on, stored, Op::None), on.prepare_spmm(stale.view()).unwrap());
        prepared.update(on, a.view()).unwrap();
        let x = Full::random::<T>((stored.cols, 1), random);
        let upload = |x: &Full| {
            Dense::from_fn(x.shape, Layout::RowMajor, |row, _| T::from_complex64(x.at(row, 0)))
                .unwrap()
                .upload(on)
                .unwrap()
        };
        let (product, mut y) = (a.meaning.times_full(&x), upload(&x));
        for (beta, times) in [(T::zero(), -1.0), (T::one(), -2.0)] {
            on.spmm_prepared(-T::one(), &prepared, &upload(&x), beta, &mut y).unwrap();
            assert!(
                elements(on, &y)
                    .into_iter()
                    .map(T::to_complex64)
                    .eq(product.elements.iter().map(|sum| times * sum))
            );
        }
    }
    let (random, grid) = (&mut Rng::with_seed(12), gallery::stencil7::<f32, i32>(21).unwrap());
    let grid = Model::new(
        grid.shape(),
        grid.triplets().map(|(row, column, _)| (row, column, small(random))),
    );
    for stored in [grid, skewed((9001, 9001), random)] {
        for_all_types!(check(on, &stored, random));
    }
}
