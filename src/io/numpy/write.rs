//! Writing a dense array in row order, and a sparse matrix as CSR.

use std::io::{self, BufWriter, Write};

use npyz::{DType, Serialize, WriteOptions, WriterBuilder};
use num_complex::{Complex32, Complex64};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::base::{Element, Result, Scalar, cast};
use crate::host::limit::HOST;
use crate::io::writer::Entries;

pub(in crate::io) fn write_array<M: Entries>(out: &mut dyn Write, matrix: &M) -> Result<()> {
    let (rows, cols) = matrix.shape();
    HOST.check_size(rows as u128 * cols as u128, 1)?;
    let elements = (0..if cols == 0 { 0 } else { rows }).flat_map(|row| matrix.row_elements(row));
    Ok(values(out, &[rows, cols], elements)?)
}

pub(in crate::io) fn write_sparse<M: Entries>(out: &mut dyn Write, matrix: &M) -> Result<()> {
    let (rows, cols) = matrix.shape();
    HOST.check_room(rows as u128 + 1, size_of::<i32>())?;
    let entries = || (0..rows).flat_map(|row| matrix.row_entries(row));
    let nnz = entries().count();
    let offsets = [0].into_iter().chain((0..rows).scan(0, |end, row| {
        *end += matrix.row_entries(row).count();
        Some(*end)
    }));
    let is_wide = i32::try_from(nnz.max(rows).max(cols)).is_err();

    let mut archive = ZipWriter::new_stream(out);
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    let options = options.compression_level(Some(1)).large_file(true);
    let mut member = |name: &str, write: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>| {
        archive.start_file(format!("{name}.npy"), options)?;
        write(&mut archive)
    };
    member("indices", &mut |out| indices(out, is_wide, nnz, entries().map(|entry| entry.0)))?;
    member("indptr", &mut |out| indices(out, is_wide, rows + 1, offsets.clone()))?;
    member("format", &mut |out| array(out, "|S3", &[], [b"csr".to_vec()]))?;
    member("shape", &mut |out| indices(out, true, 2, [rows, cols].into_iter()))?;
    member("data", &mut |out| values(out, &[nnz], entries().map(|entry| entry.1)))?;
    member("_is_array", &mut |out| array(out, "|b1", &[], [true]))?;
    Ok(archive.finish().map_err(io::Error::from)?.flush()?)
}

fn indices(
    out: &mut dyn Write,
    is_wide: bool,
    len: usize,
    all: impl Iterator<Item = usize>,
) -> io::Result<()> {
    match is_wide {
        true => array(out, "<i8", &[len], all.map(|index| index as i64)),
        false => array(out, "<i4", &[len], all.map(|index| index as i32)),
    }
}

fn values<T: Scalar>(
    out: &mut dyn Write,
    shape: &[usize],
    all: impl Iterator<Item = T>,
) -> io::Result<()> {
    match (T::IS_COMPLEX, size_of::<<T as Element>::Real>()) {
        (false, 4) => array(out, "<f4", shape, all.map(cast::<T, f32>)),
        (false, _) => array(out, "<f8", shape, all.map(cast::<T, f64>)),
        (true, 4) => array(out, "<c8", shape, all.map(cast::<T, Complex32>)),
        (true, _) => array(out, "<c16", shape, all.map(cast::<T, Complex64>)),
    }
}

fn array<E: Serialize>(
    out: &mut dyn Write,
    element: &str,
    shape: &[usize],
    all: impl IntoIterator<Item = E>,
) -> io::Result<()> {
    let shape: Vec<_> = shape.iter().map(|&size| size as u64).collect();
    let options = WriteOptions::new().dtype(DType::Plain(element.parse().expect("a valid type")));
    let mut buffered = BufWriter::with_capacity(1 << 16, out);
    let mut writer = options.shape(&shape).writer(&mut buffered).begin_nd()?;
    writer.extend(all)?;
    writer.finish()?;
    buffered.flush()
}
