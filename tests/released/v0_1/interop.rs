use sparlin::{Backend, Cpu, CsrRef, Result};
use sprs::CsMat;

#[test]
fn squares_a_sprs_matrix() -> Result<()> {
    let a = CsMat::new((2, 2), vec![0, 1, 3], vec![0, 0, 1], vec![2.0, 1.0, 4.0]);
    let view = CsrRef::try_from(&a)?;
    let square: CsMat<f64> = Cpu::new().spgemm(1.0, view, view)?.try_into()?;
    assert_eq!((square.indices(), square.data()), (&[0, 0, 1][..], &[4.0, 6.0, 16.0][..]));
    Ok(())
}
