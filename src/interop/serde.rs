//! Host matrices as the arguments of their constructors, through which they come back in.

use std::borrow::Cow;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::{Index, IndexBase, Scalar};
use crate::device::Cpu;
use crate::matrix::format::Format;
use crate::matrix::{Bsr, Coo, Csr, Dense, Direction, Layout, Permutation, Sparse};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Sparse", deny_unknown_fields)]
struct SparseFields<'a, T: Clone, I: Clone, Offsets = Vec<u64>> {
    shape: (usize, usize),
    block_dim: usize,
    column_major_blocks: bool,
    row_offsets: Offsets,
    columns: Cow<'a, [I]>,
    values: Cow<'a, [T]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Coo", deny_unknown_fields)]
struct CooFields<Triplets> {
    shape: (usize, usize),
    triplets: Triplets,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Dense", deny_unknown_fields)]
struct DenseFields<'a, T: Clone> {
    shape: (usize, usize),
    column_major: bool,
    elements: Cow<'a, [T]>,
}

/// The items of an iterator that it makes anew each time.
struct Sequence<Items>(Items);

impl<Items: Fn() -> Iter, Iter: Iterator<Item: Serialize>> Serialize for Sequence<Items> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0())
    }
}

impl<T: Scalar + Serialize, I: Index + Serialize, F: Format> Serialize for Sparse<T, I, Cpu, F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let fields = SparseFields {
            shape: self.shape(),
            block_dim: self.geometry.block_dim,
            column_major_blocks: self.geometry.column_major_blocks,
            row_offsets: Sequence(|| self.row_offsets()),
            columns: self.column_indices().into(),
            values: self.values().into(),
        };
        fields.serialize(to)
    }
}

impl<'de, T: Scalar + Deserialize<'de>, I: Index + Deserialize<'de>> Deserialize<'de>
    for Bsr<T, I>
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let it = SparseFields::<T, I>::deserialize(from)?;
        let direction = if it.column_major_blocks { Direction::Column } else { Direction::Row };
        let (columns, values) = (it.columns.into_owned(), it.values.into_owned());
        Self::new(
            it.shape,
            it.block_dim,
            direction,
            it.row_offsets,
            columns,
            values,
            IndexBase::Zero,
        )
        .map_err(D::Error::custom)
    }
}

impl<'de, T: Scalar + Deserialize<'de>, I: Index + Deserialize<'de>> Deserialize<'de>
    for Csr<T, I>
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Bsr::<T, I>::deserialize(from)? {
            it if it.block_dim() == 1 => Ok(Self::from_entries((it.pattern, it.values))),
            _ => Err(D::Error::custom("the matrix has blocks; read it as a `Bsr`")),
        }
    }
}

impl<T: Scalar + Serialize, I: Index> Serialize for Coo<T, I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        CooFields { shape: self.view().shape(), triplets: Sequence(|| self.view().triplets()) }
            .serialize(to)
    }
}

impl<'de, T: Scalar + Deserialize<'de>, I: Index> Deserialize<'de> for Coo<T, I> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let it = CooFields::<Vec<(usize, usize, T)>>::deserialize(from)?;
        Self::from_triplets(it.shape, it.triplets).map_err(D::Error::custom)
    }
}

impl<T: Scalar + Serialize> Serialize for Dense<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let column_major = self.layout() == Layout::ColumnMajor;
        DenseFields { shape: self.shape(), column_major, elements: self.as_slice().into() }
            .serialize(to)
    }
}

impl<'de, T: Scalar + Deserialize<'de>> Deserialize<'de> for Dense<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let it = DenseFields::<T>::deserialize(from)?;
        let layout = if it.column_major { Layout::ColumnMajor } else { Layout::RowMajor };
        Self::from_vec(it.shape, layout, it.elements.into_owned()).map_err(D::Error::custom)
    }
}

impl Serialize for Permutation {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Permutation {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(from)?).map_err(D::Error::custom)
    }
}
