//! The products of a graph layer, by sparlin and by cuSPARSE.

use anyhow::Result;
use sparlin::{Backend, Csr, Dense, Layout};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;
use sparlin_peers::suite::bytes;

use crate::cusparse::{Array, Cusparse, address};
use crate::dense_results::accepted;
use crate::operands::{DenseArray, SparseArrays, Value, in_unit_range, random, type_code, units};
use crate::ours::{Call, Ready, ready};

/// `X·Yᵀ` on the entries of C.
pub struct Sample<T: Value> {
    c: Csr<T>,
    x: Dense<T>,
    y: Dense<T>,
}

impl<T: Value> Sample<T> {
    pub fn new(a: &Csr<f64>, inner: usize) -> Result<Self> {
        let [x, y] = [a.shape().0, a.shape().1].map(|rows| random((rows, inner), Layout::RowMajor));
        Ok(Self { c: in_unit_range(a)?, x: x?, y: y? })
    }

    /// Y is described as it is and transposed by the call, or else as its transpose.
    fn peer<'c>(&self, cusparse: &'c Cusparse, transposes: bool) -> Result<Contender<'c>> {
        let (c, x, mut y) = (
            SparseArrays::csr(&self.c)?,
            DenseArray::upload(&self.x)?,
            DenseArray::upload(&self.y)?,
        );
        if !transposes {
            (y.shape, y.layout) = ((y.shape.1, y.shape.0), Layout::ColumnMajor);
        }
        let objects =
            [x.describe::<T>(cusparse)?, y.describe::<T>(cusparse)?, c.describe::<T>(cusparse)?];
        let (coefficients, mut buffer) = (Box::new(units::<T>()), Array::default());
        let ([x_at, y_at, c_at], [one, zero]) =
            (objects.each_ref().map(|it| it.at), coefficients.each_ref().map(address));
        let arguments = [
            cusparse.handle,
            0,
            transposes.into(),
            one,
            x_at,
            y_at,
            zero,
            c_at,
            type_code::<T::Wide>(),
            0,
        ];
        buffer.reserve(cusparse.fetch("cusparseSDDMM_bufferSize", &[&arguments], &[])?)?;
        cusparse.call("cusparseSDDMM_preprocess", &[&arguments, &[buffer.at()]])?;
        let run = move |_: &mut SparseArrays| {
            let _kept = (&x, &y, &objects, &coefficients);
            cusparse.call("cusparseSDDMM", &[&arguments, &[buffer.at()]])?;
            cusparse.synchronize()
        };
        Contender::new(if transposes { "SDDMM transposed" } else { "SDDMM" }, c, run, |c, ()| {
            c.digest::<T>()
        })
    }
}

impl<T: Value> Call for Sample<T> {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        let (x, y, [one, zero]) = (self.x.upload(on)?, self.y.upload(on)?, units::<T>());
        let bytes =
            bytes(&self.c) + size_of_val(self.x.as_slice()) + size_of_val(self.y.as_slice());
        ready(
            on,
            self.c.upload(on)?,
            move |c| on.sddmm(one, &x, y.transpose(), zero, c),
            move |c| Ok((Digest::of_sparse(&c.download(on)?), bytes)),
        )
    }

    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        Ok(accepted([false, true].map(|transposes| self.peer(cusparse, transposes))))
    }
}
