//! Dense BLAS on either backend: products beside a vendor's, and levels 1 and 2 beside the bandwidth.

mod products;
mod streams;

use anyhow::Result;
use clap::ValueEnum;
use sparlin::{Backend, Dense, Value, f16};

use crate::race::Contender;
use crate::report::Report;
pub use products::{Product, Routine, hashed};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Case {
    /// gemm
    Gemm,
    /// gemm in f16
    Half,
    /// syrk
    Syrk,
    /// trsm
    Trsm,
    /// Tall X·W
    Tall,
    /// Tall Xᴴ·X
    Gram,
    /// Batches of 10⁴ products
    Batch,
    /// Level 1
    Level1,
    /// Level 2
    Level2,
    /// Banded solve
    BandSolve,
}

/// What a backend is measured against.
pub trait Vendor {
    /// The cases that it has a peer for.
    const CASES: &[Case];
    /// The sides of square products.
    const SIDES: &[usize];
    /// The side of a matrix that is far larger than the caches.
    const LARGE_SIDE: usize;

    /// All operands are row-major.
    fn enter<'a, T: Value>(
        &'a self,
        product: Product,
        factors: [&'a Dense<T>; 2],
        c: Dense<T::Wide>,
    ) -> Result<Contender<'a>>;

    /// The least seconds in which so many bytes can move.
    fn floor(&self, bytes: usize) -> Result<f64>;
}

/// Times these cases, or all if none is named.
pub fn compare<V: Vendor>(
    on: &impl Backend,
    vendor: &V,
    cases: &[Case],
    title: &str,
) -> Result<Report> {
    let mut report =
        Report { title: title.into(), machine: format!("{on:?}"), columns: &[], cases: Vec::new() };
    for &case in V::CASES.iter().filter(|it| cases.is_empty() || cases.contains(it)) {
        for is_double in [false, true].into_iter().take(if case == Case::Half { 1 } else { 2 }) {
            report.begin_case(&case);
            if case != Case::Half {
                report.cases.last_mut().expect("it was begun").0 +=
                    if is_double { ", f64" } else { ", f32" };
            }
            match (case, is_double) {
                (Case::Level1 | Case::Level2 | Case::BandSolve, false) => {
                    streams::measure::<f32, _, V>(on, vendor, case, &mut report)?
                }
                (Case::Level1 | Case::Level2 | Case::BandSolve, true) => {
                    streams::measure::<f64, _, V>(on, vendor, case, &mut report)?
                }
                _ => {
                    for product in products::of(case, V::SIDES) {
                        report.record(match (case, is_double) {
                            (Case::Half, _) => product.measure::<f16>(on, vendor)?,
                            (_, false) => product.measure::<f32>(on, vendor)?,
                            (_, true) => product.measure::<f64>(on, vendor)?,
                        });
                    }
                }
            }
        }
    }
    Ok(report)
}
