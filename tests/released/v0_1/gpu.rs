use sparlin::io::Reader;
use sparlin::solvers::{Incomplete, Solver};
use sparlin::{Backend, Csr, Cuda, Dense, Layout, Result};

#[test]
#[ignore = "needs a GPU"]
fn solves_a_system_from_a_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.mtx");
    let text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 2\n2 2 5\n";
    std::fs::write(&path, text)?;

    let gpu = Cuda::new(0)?;
    let a: Csr<f64> = Reader::open(path)?.read_csr()?;
    let a = a.upload(&gpu)?;
    let b = Dense::from_vec((2, 1), Layout::RowMajor, vec![8.0, 12.0])?.upload(&gpu)?;
    let mut x = Dense::zeros(&gpu, (2, 1), Layout::RowMajor)?;
    let m = Incomplete::ic0(&gpu, 0.0, &a)?;
    assert!(Solver::cg().solve(&gpu, &gpu.prepare_spmm(&a)?, &m, &b, &mut x)?.converged());
    let x = x.download(&gpu)?.into_vec();
    assert!((x[0] - 1.0).abs() + (x[1] - 2.0).abs() < 1e-6);
    Ok(())
}
