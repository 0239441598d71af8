//! The products of a graph layer, by sparlin and by cuSPARSE or cuBLAS.

use anyhow::Result;
use sparlin::{Backend, Blas, Csr, Dense, Layout};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;
use sparlin_peers::suite::bytes;

use crate::cusparse::{Array, Cusparse, address};
use crate::dense_results::{accepted, contender};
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

/// `X·W` or `Xᵀ·X`, where X is tall and thin.
pub struct Thin {
    x: Dense<f64>,
    w: Option<Dense<f64>>,
}

const WIDTH: usize = 32;

impl Thin {
    pub fn new(rows: usize, is_gram: bool) -> Result<Self> {
        let w = (!is_gram).then(|| random((WIDTH, WIDTH), Layout::RowMajor)).transpose()?;
        Ok(Self { x: random((rows, WIDTH), Layout::RowMajor)?, w })
    }

    fn result_shape(&self) -> (usize, usize) {
        if self.w.is_some() { self.x.shape() } else { (WIDTH, WIDTH) }
    }
}

impl Call for Thin {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        let (x, w) = (self.x.upload(on)?, self.w.as_ref().map(|w| w.upload(on)).transpose()?);
        let bytes = 8 * WIDTH * (x.shape().0 + self.result_shape().0);
        ready(
            on,
            Dense::zeros(on, self.result_shape(), Layout::RowMajor)?,
            move |c| match &w {
                Some(w) => on.gemm(1.0, &x, w, 0.0, c),
                None => on.gemm(1.0, x.transpose(), &x, 0.0, c),
            },
            move |c| Ok((Digest::of_dense(&c.download(on)?), bytes)),
        )
    }

    /// cuBLAS is column-major, so it sees each matrix transposed.
    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        let (x, w) =
            (DenseArray::upload(&self.x)?, self.w.as_ref().map(DenseArray::upload).transpose()?);
        let c = DenseArray::unset::<f64>(self.result_shape(), Layout::RowMajor)?;
        Ok(accepted([contender::<f64>(cusparse, "cuBLAS", c, move |c| {
            let (rows, first) = (x.shape.0, w.as_ref().unwrap_or(&x));
            let sizes =
                if w.is_some() { [0, 0, WIDTH, rows, WIDTH] } else { [0, 1, WIDTH, WIDTH, rows] };
            let factors = [address(&1.0f64), first.elements.at(), WIDTH, x.elements.at(), WIDTH];
            let result = [address(&0.0f64), c.elements.at(), WIDTH];
            cusparse.call("cublasDgemm_v2", &[&[cusparse.blas_handle], &sizes, &factors, &result])
        })]))
    }
}
