use sparlin::io::Reader;
use sparlin::{Complex64, Csr, Dense, Layout, Result};

fn open(name: &str) -> Result<Reader<'static>> {
    Reader::open(format!("tests/released/v0_1/files/{name}"))
}

#[test]
fn sparse_files_read_back() -> Result<()> {
    for name in ["real.mtx", "real.mtx.gz", "real.mtx.bz2"] {
        let a: Csr<f64> = open(name)?.read_csr()?;
        assert_eq!(a.shape(), (3, 4));
        let entries = [(0, 0, 0.1), (0, 3, -5e-324), (2, 1, 0.0), (2, 2, f64::INFINITY)];
        assert_eq!(a.triplets().collect::<Vec<_>>(), entries);
    }
    let a: Csr<Complex64> = open("complex.mtx")?.read_csr()?;
    assert_eq!(a.triplets().collect::<Vec<_>>(), [(1, 0, Complex64::new(1.5, -2e300))]);
    Ok(())
}

#[test]
fn a_dense_file_reads_back() -> Result<()> {
    let a: Dense<f64> = open("dense.mtx")?.read_dense(Layout::RowMajor)?;
    assert_eq!((a.shape(), a.as_slice()), ((2, 2), &[1.0, 3.0, 2.0, 0.25][..]));
    Ok(())
}
