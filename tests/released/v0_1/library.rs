use sparlin::level3::{self, Algorithm, Handle, MatrixDescriptor, Operation, Policy};
use sparlin::solvers::{Incomplete, Solver};
use sparlin::{Backend, Cpu, Csr, CsrRef, Dense, IndexBase, Layout, Result};

fn lower() -> Result<Csr<f64>> {
    Csr::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])
}

fn column(values: [f64; 2]) -> Result<Dense<f64>> {
    Dense::from_vec((2, 1), Layout::RowMajor, values.to_vec())
}

/// `(A·A)⁻¹·2·Aᵀ·x`
fn on_any_backend<B: Backend>(on: &B) -> Result<Vec<f64>> {
    let (a, x) = (lower()?.upload(on)?, column([1.0, 2.0])?.upload(on)?);
    let zeros = || Dense::zeros(on, (2, 1), Layout::RowMajor);
    let (mut y, mut z) = (zeros()?, zeros()?);
    on.spmm(2.0, a.transpose(), &x, 0.0, &mut y)?;
    let square = on.spgemm(1.0, &a, &a)?;
    let info = on.analyze_triangular(square.lower())?;
    on.solve_triangular(&info, 1.0, square.lower(), &y, &mut z)?;
    Ok(z.download(on)?.into_vec())
}

#[test]
fn multiplies_and_solves() -> Result<()> {
    assert_eq!(on_any_backend(&Cpu::new())?, [2.0, 0.25]);
    Ok(())
}

#[test]
fn borrows_one_based_arrays() -> Result<()> {
    let a = CsrRef::new((2, 2), &[1, 2, 3], &[2, 1], &[2.0, 3.0], IndexBase::One)?;
    let square = Cpu::new().spgemm(0.5, a, a)?;
    assert_eq!(square.triplets().collect::<Vec<_>>(), [(0, 0, 3.0), (1, 1, 3.0)]);
    Ok(())
}

#[test]
fn solves_by_conjugate_gradients() -> Result<()> {
    let cpu = Cpu::new();
    let a =
        Csr::<f64>::from_triplets((2, 2), [(0, 0, 4.0), (0, 1, 2.0), (1, 0, 2.0), (1, 1, 5.0)])?;
    let (m, mut x) = (Incomplete::ic0(&cpu, 0.0, &a)?, column([0.0, 0.0])?);
    let mut solver = Solver::cg().tolerance(1e-12).max_iterations(5);
    assert!(solver.solve(&cpu, &a, &m, &column([8.0, 12.0])?, &mut x)?.converged());
    assert!(x.as_slice().iter().zip([1.0, 2.0]).all(|(x, exact)| (x - exact).abs() < 1e-10));
    Ok(())
}

#[test]
fn calls_csrsm2() -> Result<()> {
    let (handle, a) = (Handle::new(Cpu::new()), lower()?);
    let (n, descriptor) = (Operation::NonTranspose, MatrixDescriptor::default());
    let (algorithm, policy) = (Algorithm::NonBlocked, Policy::UseLevel);
    let mut buffer = vec![0; level3::csrsm2_buffer_size_ext(&handle, &a)?];
    let mut info = level3::csrsm2_analysis(&handle, n, descriptor, &a, policy)?;
    let mut b = vec![4.0, 14.0];
    level3::csrsm2_solve(
        &handle,
        algorithm,
        n,
        n,
        1.0,
        descriptor,
        &a,
        &mut b,
        &mut info,
        policy,
        &mut buffer,
    )?;
    assert_eq!((b, level3::csrsm2_zero_pivot(&handle, &info)?), (vec![2.0, 3.0], None));
    Ok(())
}
