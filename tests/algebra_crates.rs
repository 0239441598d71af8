//! faer's and nalgebra's matrices as operands and results.

use faer::sparse::{SparseColMat, SparseRowMat, Triplet};
use faer::{Mat, MatRef, mat};
use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};
use sparlin::{Backend, CooRef, Cpu, Csr, CsrRef, Dense, DenseMut, DenseRef, Layout, Result};

const ENTRIES: [(usize, usize, f64); 3] = [(0, 0, 1.0), (0, 2, 2.0), (1, 1, 3.0)];

#[test]
fn faer_matrices_are_borrowed_and_come_back() -> Result<()> {
    let (cpu, expected) = (Cpu::new(), Csr::<f64, u32>::from_triplets((2, 3), ENTRIES)?);
    let triplets =
        ENTRIES.map(|(row, column, value)| Triplet::new(row as u32, column as u32, value));
    let by_columns = SparseColMat::try_new_from_triplets(2, 3, &triplets).unwrap();
    let a = CsrRef::try_from(by_columns.as_ref())?;
    assert_eq!(a.values().as_ptr(), by_columns.val().as_ptr());
    assert_eq!(Csr::try_from(by_columns.as_ref())?, expected);

    let (x, mut y) = (mat![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], Mat::<f64>::zeros(2, 2));
    cpu.spmm(1.0, a, DenseRef::try_from(x.as_ref())?, 0.0, DenseMut::try_from(y.as_mut())?)?;
    assert_eq!([y[(0, 0)], y[(0, 1)], y[(1, 0)], y[(1, 1)]], [11.0, 14.0, 9.0, 12.0]);
    cpu.spmv(1.0, a, DenseRef::try_from(x.col(1))?, 0.0, DenseMut::try_from(y.col_mut(0))?)?;
    assert_eq!([y[(0, 0)], y[(1, 0)]], [14.0, 12.0]);

    let reversed = x.as_ref().reverse_rows();
    assert!(DenseRef::try_from(reversed).is_err());
    let copy = Dense::try_from(reversed)?;
    assert_eq!((MatRef::from(&copy)[(0, 1)], MatRef::from(&copy).shape()), (6.0, (3, 2)));

    let by_rows = SparseRowMat::try_from(expected.clone())?;
    assert_eq!(cpu.materialize(CsrRef::try_from(by_rows.as_ref())?)?, expected);
    assert_eq!(Csr::try_from(by_rows.as_ref())?, expected);
    Ok(())
}

#[test]
fn nalgebra_matrices_are_borrowed_and_come_back() -> Result<()> {
    let (cpu, expected) = (Cpu::new(), Csr::<f64, usize>::from_triplets((2, 3), ENTRIES)?);
    let mut listed = CooMatrix::new(2, 3);
    ENTRIES.into_iter().for_each(|(row, column, value)| listed.push(row, column, value));
    let (by_rows, by_columns) = (CsrMatrix::from(&listed), CscMatrix::from(&listed));
    assert_eq!(CooRef::try_from(&listed)?.to_csr()?, expected);
    assert_eq!(cpu.materialize(CsrRef::try_from(&by_columns)?)?, expected);
    assert_eq!(CsrMatrix::try_from(Csr::<f64>::from_triplets((2, 3), ENTRIES)?)?, by_rows);
    assert_eq!(CsrMatrix::try_from(expected)?, by_rows);

    let (x, mut y) =
        (DMatrix::from_fn(5, 4, |row, column| (4 * row + column) as f64), DVector::zeros(2));
    let part = x.view((1, 2), (3, 1));
    cpu.spmv(
        1.0,
        CsrRef::try_from(&by_rows)?,
        DenseRef::try_from(&part)?,
        0.0,
        DenseMut::try_from(&mut y)?,
    )?;
    assert_eq!(y.as_slice(), [34.0, 30.0]);

    let scattered = x.view_with_steps((0, 0), (2, 2), (1, 1));
    assert!(DenseRef::try_from(&scattered).is_err());
    let copy = Dense::try_from(&scattered)?;
    assert_eq!(DMatrix::from(copy.view().to_dense(Layout::RowMajor)?), scattered);
    assert_eq!(DMatrix::from(copy), scattered);
    Ok(())
}
