//! Matrices on the device, as cuSPARSE describes them.

use anyhow::Result;
use bytemuck::Pod;
use sparlin::format::Format;
use sparlin::{Bsr, Cpu, Csr, Dense, Layout, Scalar, gallery};
use sparlin_peers::digest::Digest;

use crate::cusparse::{Array, Cusparse, Object};

pub trait Value: sparlin::Value + Pod {}

impl<T: sparlin::Value + Pod> Value for T {}

pub const INDEX_32I: usize = 2;
const COLUMN_ORDER: usize = 1;
const ROW_ORDER: usize = 2;

/// Its `cudaDataType`. Half precision is `f16`.
pub fn type_code<T: sparlin::Value>() -> usize {
    let is_complex = usize::from(T::Wide::IS_COMPLEX);
    4 * is_complex
        + match size_of::<T>() >> is_complex {
            2 => 2,
            4 => 0,
            _ => 1,
        }
}

/// One and zero, as coefficients.
pub fn units<T: Value>() -> [T::Wide; 2] {
    [1.0, 0.0].map(|unit| Scalar::from_complex64(unit.into()))
}

pub fn random<T: Value>(shape: (usize, usize), layout: Layout) -> Result<Dense<T>> {
    let wide = gallery::random_dense(shape, layout)?;
    Ok(Dense::from_fn(shape, layout, |row, column| T::narrow(wide[(row, column)]))?)
}

/// A's pattern with values that half precision can hold.
pub fn in_unit_range<T: Value>(a: &Csr<f64>) -> Result<Csr<T>> {
    let mut values = random((a.nnz(), 1), Layout::RowMajor)?.into_vec().into_iter();
    Ok(a.map(|_| values.next().expect("one for each entry"))?)
}

pub struct SparseArrays {
    /// In blocks, if it has them.
    pub shape: (usize, usize),
    pub nnz: usize,
    pub offsets: Array,
    pub columns: Array,
    pub values: Array,
}

impl SparseArrays {
    fn upload<T: Value, F: Format>(
        a: &sparlin::Sparse<T, i32, Cpu, F>,
        dim: usize,
    ) -> Result<Self> {
        let offsets: Vec<_> = a.row_offsets().map(i32::try_from).collect::<Result<_, _>>()?;
        Ok(Self {
            shape: (a.shape().0 / dim, a.shape().1 / dim),
            nnz: a.nnz(),
            offsets: Array::new(&offsets)?,
            columns: Array::new(a.column_indices())?,
            values: Array::new(a.values())?,
        })
    }

    pub fn csr<T: Value>(a: &Csr<T>) -> Result<Self> {
        Self::upload(a, 1)
    }

    pub fn bsr<T: Scalar + Pod>(a: &Bsr<T>) -> Result<Self> {
        Self::upload(a, a.block_dim())
    }

    /// A result that has no entries yet.
    pub fn unset(shape: (usize, usize)) -> Result<Self> {
        let offsets = Array::new(&vec![0i32; shape.0 + 1])?;
        Ok(Self { shape, nnz: 0, offsets, columns: Array::default(), values: Array::default() })
    }

    /// Makes room for so many doubles, and returns the addresses of the three arrays.
    pub fn resize(&mut self, nnz: usize) -> Result<[usize; 3]> {
        self.nnz = nnz;
        Ok([self.offsets.at(), self.columns.reserve(4 * nnz)?, self.values.reserve(8 * nnz)?])
    }

    /// In the order of the legacy routines.
    pub fn legacy(&self) -> [usize; 3] {
        [self.values.at(), self.offsets.at(), self.columns.at()]
    }

    pub fn describe<'c, T: Value>(&self, cusparse: &'c Cusparse) -> Result<Object<'c>> {
        let sizes = [self.shape.0, self.shape.1, self.nnz];
        cusparse.create(
            ["cusparseCreateCsr", "cusparseDestroySpMat"],
            &[&sizes[..], &self.generic::<T>()].concat(),
        )
    }

    pub fn describe_blocks<'c, T: Value>(
        &self,
        cusparse: &'c Cusparse,
        dim: usize,
    ) -> Result<Object<'c>> {
        let sizes = [self.shape.0, self.shape.1, self.nnz, dim, dim];
        let arguments = [&sizes[..], &self.generic::<T>(), &[ROW_ORDER]].concat();
        cusparse.create(["cusparseCreateBsr", "cusparseDestroySpMat"], &arguments)
    }

    fn generic<T: Value>(&self) -> [usize; 7] {
        [
            self.offsets.at(),
            self.columns.at(),
            self.values.at(),
            INDEX_32I,
            INDEX_32I,
            0,
            type_code::<T>(),
        ]
    }

    pub fn digest<T: Value>(&self) -> Result<Digest> {
        let offsets = self.offsets.read::<u32>(self.shape.0 + 1)?;
        let (columns, values) =
            (self.columns.read::<u32>(self.nnz)?, self.values.read::<T>(self.nnz)?);
        Ok(Digest::of_rows(self.shape.0, |row| {
            (offsets[row] as usize..offsets[row + 1] as usize)
                .map(|at| (columns[at] as usize, values[at]))
        }))
    }
}

pub struct DenseArray {
    pub shape: (usize, usize),
    pub layout: Layout,
    pub elements: Array,
}

impl DenseArray {
    pub fn upload<T: Value>(x: &Dense<T>) -> Result<Self> {
        Ok(Self { shape: x.shape(), layout: x.layout(), elements: Array::new(x.as_slice())? })
    }

    pub fn unset<T: Value>(shape: (usize, usize), layout: Layout) -> Result<Self> {
        let mut elements = Array::default();
        elements.reserve(shape.0 * shape.1 * size_of::<T>())?;
        Ok(Self { shape, layout, elements })
    }

    /// As a vector if it has one column.
    pub fn describe<'c, T: Value>(&self, cusparse: &'c Cusparse) -> Result<Object<'c>> {
        let ((rows, cols), at, code) = (self.shape, self.elements.at(), type_code::<T>());
        if cols == 1 {
            return cusparse
                .create(["cusparseCreateDnVec", "cusparseDestroyDnVec"], &[rows, at, code]);
        }
        let (lead, order) =
            if self.layout == Layout::RowMajor { (cols, ROW_ORDER) } else { (rows, COLUMN_ORDER) };
        cusparse.create(
            ["cusparseCreateDnMat", "cusparseDestroyDnMat"],
            &[rows, cols, lead, at, code, order],
        )
    }

    pub fn digest<T: Value>(&self) -> Result<Digest> {
        let mut host = Dense::<T>::zeros(&Cpu::new(), self.shape, self.layout)?;
        self.elements.read_into(host.as_mut_slice())?;
        Ok(Digest::of_dense(&host))
    }
}
