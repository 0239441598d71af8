//! A sprs program made faster by changing one line.
//!
//! `cargo run --release --features sprs --example faster_sprs`

use std::time::Instant;

use sparlin::{Backend, Cpu, CsrRef, gallery};
use sprs::CsMat;

fn main() -> sparlin::Result<()> {
    let a: CsMat<f64> = gallery::stencil27(24)?.try_into()?;

    let start = Instant::now();
    let before: CsMat<f64> = &a * &a;
    let middle = Instant::now();
    let after: CsMat<f64> =
        Cpu::new().spgemm(1.0, CsrRef::try_from(&a)?, CsrRef::try_from(&a)?)?.try_into()?;
    let end = Instant::now();

    assert_eq!(before.indices(), after.indices());
    assert!(before.data().iter().zip(after.data()).all(|(x, y)| (x - y).abs() < 1e-12));
    println!("{} entries: sprs {:.1?}, sparlin {:.1?}", after.nnz(), middle - start, end - middle);
    Ok(())
}
