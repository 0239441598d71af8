//! A matrix in each of the formats that cuSPARSE takes, with that format's algorithms.

use std::rc::Rc;

use anyhow::Result;
use sparlin::Csr;

use crate::cusparse::{Array, Cusparse, Object};
use crate::operands::{INDEX_32I, SparseArrays, Value, type_code};

/// The heights of sliced ELL's slices that are tried.
const SLICE_HEIGHTS: [usize; 2] = [32, 128];

/// Sliced ELL is left out if padding would make it this many times larger.
const MOST_PADDING: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Csr,
    Coo,
    SlicedEll { height: usize, padded: usize },
    Bsr { dim: usize },
}

#[derive(Clone)]
pub struct Formatted {
    pub kind: Kind,
    /// COO has its rows in place of the offsets.
    pub arrays: Rc<SparseArrays>,
}

impl Formatted {
    pub fn csr<T: Value>(a: &Csr<T>) -> Result<Self> {
        Ok(Self { kind: Kind::Csr, arrays: Rc::new(SparseArrays::csr(a)?) })
    }

    /// CSR and COO, and for one column sliced ELL.
    pub fn all<T: Value>(a: &Csr<T>, cols: usize) -> Result<Vec<Self>> {
        let rows: Vec<_> = a.triplets().map(|(row, ..)| row as i32).collect();
        let coo = SparseArrays { offsets: Array::new(&rows)?, ..SparseArrays::csr(a)? };
        let mut formats = vec![Self::csr(a)?, Self { kind: Kind::Coo, arrays: Rc::new(coo) }];
        for height in SLICE_HEIGHTS.into_iter().filter(|_| cols == 1) {
            formats.extend(Self::sliced_ell(a, height)?);
        }
        Ok(formats)
    }

    fn sliced_ell<T: Value>(a: &Csr<T>, height: usize) -> Result<Option<Self>> {
        let entries = |row| a.row(row).unwrap_or_default();
        let mut offsets = vec![0];
        for first in (0..a.shape().0).step_by(height) {
            let longest = (first..first + height).map(|row| entries(row).0.len()).max();
            offsets.push(offsets[first / height] + height * longest.unwrap_or(0));
        }
        let padded = offsets[offsets.len() - 1];
        if padded > MOST_PADDING * a.nnz() {
            return Ok(None);
        }
        let (mut columns, mut values) = (vec![-1; padded], bytemuck::zeroed_vec::<T>(padded));
        for row in 0..a.shape().0 {
            let places = (offsets[row / height] + row % height..).step_by(height);
            for (place, entry) in places.zip(entries(row).0.iter().zip(entries(row).1)) {
                (columns[place], values[place]) = (*entry.0, *entry.1);
            }
        }
        let offsets: Vec<_> = offsets.into_iter().map(i32::try_from).collect::<Result<_, _>>()?;
        let arrays = SparseArrays {
            shape: a.shape(),
            nnz: a.nnz(),
            offsets: Array::new(&offsets)?,
            columns: Array::new(&columns)?,
            values: Array::new(&values)?,
        };
        Ok(Some(Self { kind: Kind::SlicedEll { height, padded }, arrays: Rc::new(arrays) }))
    }

    pub fn name(&self) -> String {
        match self.kind {
            Kind::Csr => "CSR".into(),
            Kind::Coo => "COO".into(),
            Kind::SlicedEll { height, .. } => format!("SELL{height}"),
            Kind::Bsr { dim } => format!("BSR{dim}"),
        }
    }

    /// The codes of this format's algorithms, from the first on, for a product with so many columns.
    pub fn algorithms(&self, cols: usize) -> &'static [usize] {
        match (self.kind, cols) {
            (Kind::Csr, 1) => &[2, 3],
            (Kind::Csr, _) => &[4, 6, 12],
            (Kind::Coo, 1) => &[1, 4],
            (Kind::Coo, _) => &[1, 2, 3, 5],
            (Kind::SlicedEll { .. }, _) => &[5],
            (Kind::Bsr { .. }, 1) => &[6],
            (Kind::Bsr { .. }, _) => &[14],
        }
    }

    pub fn describe<'c, T: Value>(&self, cusparse: &'c Cusparse) -> Result<Object<'c>> {
        let a = &*self.arrays;
        let create = |name, arguments: &[&[usize]]| {
            let sizes = [a.shape.0, a.shape.1, a.nnz];
            cusparse
                .create([name, "cusparseDestroySpMat"], &[&sizes, &*arguments.concat()].concat())
        };
        let (arrays, types) =
            ([a.offsets.at(), a.columns.at(), a.values.at()], [INDEX_32I, 0, type_code::<T>()]);
        match self.kind {
            Kind::Csr => a.describe::<T>(cusparse),
            Kind::Bsr { dim } => a.describe_blocks::<T>(cusparse, dim),
            Kind::Coo => create("cusparseCreateCoo", &[&arrays, &types]),
            Kind::SlicedEll { height, padded } => create(
                "cusparseCreateSlicedEll",
                &[&[padded, height], &arrays, &[INDEX_32I], &types],
            ),
        }
    }
}
