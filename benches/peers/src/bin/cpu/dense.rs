//! MKL's CBLAS as the peer of dense BLAS, and half precision beside single.

use std::time::Duration;

use anyhow::Result;
use sparlin::{Backend, Cpu, Csr, Dense, Scalar, Value, bf16, f16};
use sparlin_peers::dense::{Case, Product, Routine, Vendor, hashed};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::{Contender, race};
use sparlin_peers::report::Outcome;
use sparlin_peers::suite::Matrix;

use crate::limits::{Limits, Work};
use crate::mkl::Mkl;

const ROW_MAJOR: usize = 101;
const PLAIN: usize = 111;
const TRANSPOSED: usize = 112;
const LOWER: usize = 122;
const STORED_DIAGONAL: usize = 131;
const LEFT: usize = 141;

pub struct Cblas<'a>(pub Mkl, pub &'a Limits);

impl Vendor for Cblas<'_> {
    const CASES: &'static [Case] = {
        use Case::*;
        &[Gemm, Syrk, Trsm, Tall, Gram, Batch, Level1, Level2, BandSolve]
    };
    const SIDES: &'static [usize] = &[128, 256, 512, 1024, 2048, 4096];
    const LARGE_SIDE: usize = 12_000;

    fn enter<'a, T: Value>(
        &'a self,
        product: Product,
        factors: [&'a Dense<T>; 2],
        c: Dense<T::Wide>,
    ) -> Result<Contender<'a>> {
        let Product { routine, rows, cols, inner, count } = product;
        let name = match routine {
            Routine::Gemm if count > 1 => "gemm_batch_strided",
            Routine::Gemm | Routine::Gram => "gemm",
            Routine::Syrk => "syrk",
            Routine::Trsm => "trsm",
        };
        let address = self
            .0
            .address(&format!("cblas_{}{name}", if size_of::<T>() == 4 { 's' } else { 'd' }))?;
        let [one, zero] = [1.0, 0.0].map(|it| T::Wide::from_complex64(it.into()));
        let [a, b] = factors.map(|it| it.as_slice().as_ptr() as usize);
        let run = move |c: &mut Dense<T::Wide>| {
            let c = c.as_mut_slice().as_mut_ptr() as usize;
            let words: &[usize] = match routine {
                Routine::Gemm if count > 1 => &[
                    PLAIN,
                    PLAIN,
                    rows,
                    cols,
                    inner,
                    a,
                    inner,
                    rows * inner,
                    b,
                    cols,
                    inner * cols,
                    c,
                    cols,
                    rows * cols,
                    count,
                ],
                Routine::Gemm => &[PLAIN, PLAIN, rows, cols, inner, a, inner, b, cols, c, cols],
                Routine::Gram => &[TRANSPOSED, PLAIN, rows, cols, inner, a, rows, a, cols, c, cols],
                Routine::Syrk => &[LOWER, PLAIN, rows, inner, a, inner, c, cols],
                Routine::Trsm => {
                    &[LEFT, LOWER, PLAIN, STORED_DIAGONAL, rows, cols, a, inner, c, cols]
                }
            };
            let mut words = [ROW_MAJOR].into_iter().chain(words.iter().copied());
            macro_rules! call {
                ($($word:ident)*) => {{
                    type Routine<R> = unsafe extern "C" fn(R, R, $($word),*);
                    // SAFETY: 64-bit Unix passes floats apart from the other arguments, each of
                    // those in a word, and lets the callee ignore extra ones. The arrays fit.
                    unsafe { std::mem::transmute::<usize, Routine<T::Wide>>(address)(one, zero, $(words.next().unwrap_or($word::MIN)),*) }
                }};
            }
            call!(usize usize usize usize usize usize usize usize usize usize usize usize usize usize usize usize);
            Ok(())
        };
        Contender::new("MKL", c, run, |c, ()| Ok(product.digest(c)))
    }

    fn floor(&self, bytes: usize) -> Result<f64> {
        self.1.floor(Work { bytes, multiply_adds: 0 })
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Halved {
    /// SpMM 128, f16
    Spmm,
    /// SpMM 128, bf16
    SpmmBrain,
    /// SDDMM 64, f16
    Sddmm,
}

/// The peer is sparlin's own call in `f32`.
pub fn halved(cpu: &Cpu, case: Halved, Matrix { name, a, .. }: &Matrix) -> Result<Outcome> {
    let single = enter::<f32>(cpu, case, a)?;
    let mut half = if let Halved::SpmmBrain = case {
        enter::<bf16>(cpu, case, a)?
    } else {
        enter::<f16>(cpu, case, a)?
    };
    half.digest.tolerance = 4e-2;
    let times = race(&half.digest, &mut half.turn, vec![single], Duration::ZERO)?;
    Ok(Outcome { matrix: name.clone(), times, figures: vec![None; crate::ours::COLUMNS.len()] })
}

fn enter<'a, T: Value>(cpu: &'a Cpu, case: Halved, a: &Csr<f64>) -> Result<Contender<'a>> {
    let mut values = hashed::<T>((a.nnz(), 1), 0)?.into_vec().into_iter();
    let (a, (rows, cols)) = (a.map(|_| values.next().expect("one for each entry"))?, a.shape());
    let [one, zero] = [1.0, 0.0].map(|it| T::Wide::from_complex64(it.into()));
    // Magnitudes are compared, since the roundings of a row would outweigh a sum that cancels.
    let size = |it: T| it.widen().to_complex64().norm() as f32;
    if let Halved::Sddmm = case {
        let (x, y) = (hashed::<T>((rows, 64), 1)?, hashed::<T>((cols, 64), 2)?);
        let run = move |c: &mut Csr<T>| Ok(cpu.sddmm(one, &x, y.transpose(), zero, c)?);
        return Contender::new("f32", a, run, |c, ()| Ok(Digest::of_sparse(&c.map(size)?)));
    }
    let x = hashed::<T>((cols, 128), 1)?;
    let run = move |y: &mut Dense<T>| Ok(cpu.spmm(one, &a, &x, zero, y)?);
    Contender::new("f32", hashed((rows, 128), 2)?, run, |y, ()| {
        Ok(Digest::of_fn(y.shape(), |row, column| size(y[(row, column)])))
    })
}
