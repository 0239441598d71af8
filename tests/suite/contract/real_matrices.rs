//! Every operation on matrices from applications, with every row of each result checked.

use std::path::PathBuf;

use sparlin::io::{Field, Reader};
use sparlin::{Backend, Complex64, Csr, Dense, Layout, Scalar, gallery};

use crate::support::{gpu, test_data};

pub fn files() -> Vec<PathBuf> {
    let folder = test_data("matrices");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().unwrap() == "gz").collect();
    assert!(!paths.is_empty(), "no matrices in {}", folder.display());
    paths.sort();
    paths
}

/// Visits the matrices whose files list at most so many entries.
pub fn for_each_matrix(most_entries: usize, visit: impl Fn(&Csr<Complex64>)) {
    for path in files() {
        let reader = Reader::open(&path).unwrap();
        if reader.header().entries <= most_entries {
            println!("{}", path.display());
            visit(&reader.read_csr().unwrap());
        }
    }
}

outside_data::test! {
    fn with_data_on_the_cpu() {
        check_all(&sparlin::Cpu::new());
    }
}

#[test]
#[ignore = "needs a GPU, the cuda feature and SPARLIN_TEST_DATA"]
fn with_data_on_cuda() {
    check_all(gpu());
}

fn check_all(on: &impl Backend) {
    for path in files() {
        println!("{}", path.display());
        let reader = Reader::open(&path).unwrap();
        match reader.header().field {
            Field::Complex => check::<Complex64>(on, &reader.read_csr().unwrap()),
            _ => check::<f64>(on, &reader.read_csr().unwrap()),
        }
    }
}

/// A value, and the sum of the sizes of its terms.
type Bounded = (Complex64, f64);

fn times<T: Scalar>(
    rows: usize,
    entries: impl Iterator<Item = (usize, usize, T)>,
    x: impl Fn(usize) -> Bounded,
) -> Vec<Bounded> {
    let mut y = vec![Bounded::default(); rows];
    for (row, column, value) in entries {
        let (value, (x, size)) = (value.to_complex64(), x(column));
        y[row] = (y[row].0 + value * x, y[row].1 + value.l1_norm() * size);
    }
    y
}

fn column<T: Scalar>(x: &Dense<T>, column: usize) -> impl Fn(usize) -> Bounded {
    move |row| (x[(row, column)].to_complex64(), x[(row, column)].to_complex64().l1_norm())
}

#[track_caller]
fn assert_close(found: impl Fn(usize) -> Bounded, expected: &[Bounded]) {
    for (row, &(expected, size)) in expected.iter().enumerate() {
        let found = found(row).0;
        assert!(
            (found - expected).l1_norm() <= 1e-13 * size + 1e-300,
            "row {row}: {found} is not {expected}"
        );
    }
}

fn check<T: Scalar>(on: &impl Backend, host: &Csr<T>) {
    let ((rows, cols), one, a) = (host.shape(), T::one(), host.upload(on).unwrap());
    let transposed = || host.triplets().map(|(row, column, value)| (column, row, value));
    let random = |rows, cols| gallery::random_dense::<T>((rows, cols), Layout::RowMajor).unwrap();

    for width in [1, 6] {
        let (b, mut c) =
            (random(cols, width), Dense::zeros(on, (rows, width), Layout::RowMajor).unwrap());
        on.spmm(one, &a, &b.upload(on).unwrap(), T::zero(), &mut c).unwrap();
        let c = c.download(on).unwrap();
        (0..width).for_each(|at| {
            assert_close(column(&c, at), &times(rows, host.triplets(), column(&b, at)))
        });
    }

    // Sparse results are judged by their product with a random vector.
    let x = random(rows, 1);
    let (right, inner) = match rows == cols {
        true => (a.view(), times(cols, host.triplets(), column(&x, 0))),
        false => (a.transpose(), times(cols, transposed(), column(&x, 0))),
    };
    let product = on.spgemm(one, &a, right).unwrap().into_host(on).unwrap();
    assert!(
        (0..rows).all(|row| product.row(row).unwrap().0.is_sorted_by(|left, right| left < right))
    );
    let found = times(rows, product.triplets(), column(&x, 0));
    assert_close(|row| found[row], &times(rows, host.triplets(), |row| inner[row]));
    if rows != cols {
        return;
    }

    let sum = on.add(one, &a, one, a.transpose()).unwrap().into_host(on).unwrap();
    assert_eq!(sum, Csr::from_triplets((rows, cols), host.triplets().chain(transposed())).unwrap());

    let host_l = gallery::dominant_lower(host).unwrap();
    let l = host_l.upload(on).unwrap();
    let info = on.analyze_triangular(l.lower()).unwrap();
    for width in [1, 6] {
        let b = random(rows, width);
        let mut x = b.upload(on).unwrap();
        on.solve_triangular_in_place(&info, one, l.lower(), &mut x).unwrap();
        let x = x.download(on).unwrap();
        (0..width).for_each(|at| {
            assert_close(column(&b, at), &times(rows, host_l.triplets(), column(&x, at)))
        });
    }
}
