//! Counts and offsets that need more than 31 or 32 bits. These tests are run by name, one at a time.

use sparlin::level3::Buffer;
use sparlin::{Backend, Blas, Cpu, Csr, CsrRef, Dense, DenseRef, IndexBase, Layout, Stacking};

use crate::support::{assert_fails, elements, gpu};

#[test]
#[ignore = "needs 64 GB"]
fn entries_on_the_cpu() {
    entries(&Cpu::new());
}

#[test]
#[ignore = "needs 40 GB, and 80 GB on a GPU"]
fn entries_on_cuda() {
    entries(gpu());
}

#[test]
#[ignore = "needs 40 GB"]
fn elements_on_the_cpu() {
    dense_elements(&Cpu::new());
}

#[test]
#[ignore = "needs 40 GB, and as much on a GPU"]
fn elements_on_cuda() {
    dense_elements(gpu());
}

#[test]
#[ignore = "needs 4 GB, and 12 GB on a GPU"]
fn a_one_based_batch_on_a_row_of_4_gib_on_cuda() {
    let (on, count, cols) = (gpu(), 1 << 15, 1 << 29);
    let [offsets, columns] = [&[1, 2][..], &[1]].map(|it| Buffer::from_host(on, it).unwrap());
    let values = Buffer::from_host(on, &[0.0]).unwrap();
    let a = CsrRef::<f64, i32, _>::from_buffers(
        on,
        (1, 1),
        &offsets,
        &columns,
        &values,
        IndexBase::One,
    );
    let filled = |shape, value| {
        Dense::from_fn(shape, Layout::RowMajor, |_, _| value).unwrap().upload(on).unwrap()
    };
    let (values, b) = (filled((count, 1), 2.0), filled((1, cols), 3.0));
    let mut c = Dense::zeros(on, (1, cols), Layout::RowMajor).unwrap();
    on.spmm_batched(Stacking::Horizontal, 1.0, a.unwrap(), &values, &b, 0.0, &mut c).unwrap();
    assert_eq!(on.asum(c.transpose()).unwrap(), 6.0 * cols as f64);
}

/// A full lower triangle of ones, so that every sum is exact.
fn entries<B: Backend>(on: &B) {
    const N: usize = 65_600;
    let offsets: Vec<i64> = (0..=N as i64).map(|row| row * (row + 1) / 2).collect();
    let (nnz, counted) = (offsets[N] as usize, (0..N as i32).collect::<Vec<_>>());
    assert!(nnz > 1 << 31);
    let mut columns = Vec::with_capacity(nnz);
    (0..N).for_each(|row| columns.extend_from_slice(&counted[..=row]));
    let host = Csr::new((N, N), offsets, columns, vec![1f32; nnz], IndexBase::Zero).unwrap();
    let a = host.upload(on).unwrap();
    assert_fails(host.into_arrays::<i32>(), &format!("{nnz} does not fit the index type i32"));

    let filled = |cols, value: fn(usize) -> usize| {
        Dense::from_fn((N, cols), Layout::RowMajor, |row, _| value(row) as f32)
            .unwrap()
            .upload(on)
            .unwrap()
    };
    let assert_row_sums = |a: CsrRef<'_, f32, i32, B>, sum| {
        for cols in [1, 4] {
            let mut c = filled(cols, |_| 7);
            on.spmm(1.0, a, &filled(cols, |_| 1), 0.0, &mut c).unwrap();
            assert!(elements(on, &c) == elements(on, &filled(cols, sum)));
        }
    };
    assert_row_sums(a.view(), |row| row + 1);
    assert_row_sums(on.add(2.0, &a, 1.0, &a).unwrap().view(), |row| 3 * (row + 1));
    let identity = Csr::identity(N).unwrap().upload(on).unwrap();
    assert_row_sums(on.spgemm(2.0, &identity, &a).unwrap().view(), |row| 2 * (row + 1));

    let mut x = filled(1, |_| 7);
    on.spmm_prepared(1.0, &on.prepare_spmm(&a).unwrap(), &filled(1, |_| 1), 0.0, &mut x).unwrap();
    on.solve_triangular_in_place(
        &on.analyze_triangular(a.lower()).unwrap(),
        1.0,
        a.lower(),
        &mut x,
    )
    .unwrap();
    assert!(elements(on, &x) == [1.0; N]);
    assert_row_sums(on.materialize(a.transpose()).unwrap().view(), |row| N - row);
}

/// Spreads a few rows into an operand of over 2³² elements, solves with it, and collects them again.
fn dense_elements<B: Backend>(on: &B) {
    const COLS: usize = 64;
    const ROWS: usize = (1 << 26) + 1000;
    let places = [0, 1 << 25, 1 << 26, ROWS - 1];
    let matrix = |shape, entries: Vec<(usize, usize, f32)>| {
        Csr::<f32>::from_triplets(shape, entries).unwrap().upload(on).unwrap()
    };
    let spread = matrix((ROWS, 4), (0..4).map(|at| (places[at], at, 1.0)).collect());
    let collect = on.materialize(spread.transpose()).unwrap();
    let chain =
        matrix((ROWS, ROWS), places.array_windows().map(|&[from, to]| (to, from, -1.0)).collect());
    let chain = chain.described(sparlin::Descriptor::Triangular(
        sparlin::Triangle::Lower,
        sparlin::Diagonal::Unit,
    ));
    let info = on.analyze_triangular(chain).unwrap();

    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let few = |value: fn(usize, usize) -> usize| {
            Dense::from_fn((4, COLS), layout, |row, column| value(row, column) as f32).unwrap()
        };
        let (mut huge, mut found) =
            (Dense::zeros(on, (ROWS, COLS), layout).unwrap(), few(|_, _| 7).upload(on).unwrap());
        on.spmm(1.0, &spread, &few(|_, column| column + 1).upload(on).unwrap(), 0.0, &mut huge)
            .unwrap();
        on.solve_triangular_in_place(&info, 1.0, chain, &mut huge).unwrap();
        on.spmm(1.0, &collect, &huge, 0.0, &mut found).unwrap();
        assert_eq!(found.download(on).unwrap(), few(|row, column| (row + 1) * (column + 1)));

        // If offsets wrapped alike in every kernel, the above would still agree.
        let last: DenseRef<'_, f32, B> =
            huge.view().submatrix((ROWS - 1, COLS - 1), (1, 1)).unwrap();
        let mut element = Dense::zeros(on, (1, 1), layout).unwrap();
        on.spmm(1.0, &matrix((1, 1), vec![(0, 0, 1.0)]), last, 0.0, &mut element).unwrap();
        assert_eq!(elements(on, &element), [4.0 * COLS as f32]);
    }
}
