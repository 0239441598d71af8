//! cuBLAS as the peer of dense BLAS. It is column-major, so it sees each matrix transposed.

use anyhow::Result;
use sparlin::{Dense, Value};
use sparlin_peers::dense::{Case, Product, Routine, Vendor};
use sparlin_peers::race::Contender;

use crate::cusparse::{Array, address};
use crate::operands::{type_code, units};
use crate::ours::Bench;

const SUMS_IN_F32: usize = 68;
const DEFAULT_ALGORITHM: usize = usize::MAX;

impl Vendor for Bench {
    const CASES: &'static [Case] = {
        use Case::*;
        &[Gemm, Half, Tall, Gram, Batch, Level1, Level2, BandSolve]
    };
    const SIDES: &'static [usize] = &[4096];
    const LARGE_SIDE: usize = 24_000;

    fn enter<'a, T: Value>(
        &'a self,
        product: Product,
        factors: [&'a Dense<T>; 2],
        c: Dense<T::Wide>,
    ) -> Result<Contender<'a>> {
        let (Product { routine, rows, cols, inner, count }, library) = (product, &self.cusparse);
        let (a, other) = (
            Array::new(factors[0].as_slice())?,
            (routine == Routine::Gemm).then(|| Array::new(factors[1].as_slice())).transpose()?,
        );
        let run = move |c: &mut Array| {
            let (b, a, c, coefficients) =
                (other.as_ref().unwrap_or(&a).at(), a.at(), c.at(), units::<T>());
            let [one, zero] = coefficients.each_ref().map(address);
            let is_gram = routine == Routine::Gram;
            let (sizes, apart) = (
                [library.blas_handle, 0, is_gram.into(), cols, rows, inner, one],
                if is_gram { rows } else { inner },
            );
            let [narrow, wide] = [type_code::<T>(), type_code::<T::Wide>()];
            let (names, operands): ([_; 2], &[usize]) = match (size_of::<T>(), count) {
                (2, _) => (
                    ["cublasGemmEx"; 2],
                    &[
                        b,
                        narrow,
                        cols,
                        a,
                        narrow,
                        apart,
                        zero,
                        c,
                        wide,
                        cols,
                        SUMS_IN_F32,
                        DEFAULT_ALGORITHM,
                    ],
                ),
                (_, 1) => {
                    (["cublasSgemm_v2", "cublasDgemm_v2"], &[b, cols, a, apart, zero, c, cols])
                }
                _ => (
                    ["cublasSgemmStridedBatched", "cublasDgemmStridedBatched"],
                    &[
                        b,
                        cols,
                        inner * cols,
                        a,
                        apart,
                        rows * inner,
                        zero,
                        c,
                        cols,
                        rows * cols,
                        count,
                    ],
                ),
            };
            library.call(names[size_of::<T>() / 8], &[&sizes, operands])?;
            library.synchronize()
        };
        Contender::new("cuBLAS", Array::new(c.as_slice())?, run, |result, ()| {
            let mut c = c;
            result.read_into(c.as_mut_slice()).map(|()| product.digest(&c))
        })
    }

    fn floor(&self, bytes: usize) -> Result<f64> {
        Ok(bytes as f64 / self.bytes_per_second)
    }
}
