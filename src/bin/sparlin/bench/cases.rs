//! What each case times, and the work that it amounts to.

use std::time::Instant;

use anyhow::{Result, ensure};
use sparlin::format::Format;
use sparlin::io::{Reader, Writer};
use sparlin::{
    Backend, Bsr, Cpu, Csr, Dense, Direction, Index, Layout, Scalar, Sparse, SparseRef, gallery,
};

use super::check;
use crate::args::{Bench, BenchOp, DenseLayout};

const LEAST_RUNS: usize = 3;
const MOST_RUNS: usize = 1000;
const SECONDS_PER_CASE: f64 = 0.5;

/// Times are in seconds.
#[derive(Default)]
pub struct Measurement {
    /// Analysis and `prepare`.
    pub setup: f64,
    /// The first call from nothing, with cold caches and kernels still to load.
    pub first: f64,
    /// Ascending.
    pub times: Vec<f64>,
    pub flops: f64,
    /// The least that must move: each input read once, and each output written once.
    pub bytes: f64,
    pub error: f64,
}

impl Measurement {
    pub fn min(&self) -> f64 {
        self.times[0]
    }

    pub fn median(&self) -> f64 {
        self.times[self.times.len() / 2]
    }
}

pub fn measure<T: Scalar, I: Index, B: Backend>(
    on: &B,
    args: &Bench,
    a: &Csr<T, I>,
) -> Result<Measurement> {
    let layout = match args.layout {
        DenseLayout::Row => Layout::RowMajor,
        DenseLayout::Col => Layout::ColumnMajor,
    };
    let operand = || gallery::random_dense((a.shape().1, args.cols.get()), layout);
    let Some(dim) = args.block_dim else {
        return measure_in(on, args.op, a, operand, |host| host.upload(on));
    };
    ensure!(args.op != BenchOp::Read, "files hold no blocks, so `bench read` takes no --block-dim");
    measure_in(on, args.op, a, operand, |host| {
        on.to_bsr(&host.upload(on)?, dim.get(), Direction::Row)
    })
}

/// A sparse result that can be checked as CSR.
trait Checkable<T: Scalar, I, B> {
    fn into_csr(self, on: &B) -> sparlin::Result<Csr<T, I>>;
}

impl<T: Scalar, I: Index, B: Backend> Checkable<T, I, B> for Csr<T, I, B> {
    fn into_csr(self, on: &B) -> sparlin::Result<Csr<T, I>> {
        self.into_host(on)
    }
}

impl<T: Scalar, I: Index, B: Backend> Checkable<T, I, B> for Bsr<T, I, B> {
    fn into_csr(self, on: &B) -> sparlin::Result<Csr<T, I>> {
        on.to_csr(&self)?.into_host(on)
    }
}

/// `place` puts a matrix on the backend, in the format to be timed.
fn measure_in<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    op: BenchOp,
    a: &Csr<T, I>,
    operand: impl Fn() -> sparlin::Result<Dense<T>>,
    place: impl Fn(&Csr<T, I>) -> sparlin::Result<Sparse<T, I, B, F>>,
) -> Result<Measurement>
where
    Sparse<T, I, B, F>: Checkable<T, I, B>,
{
    let is_square = a.shape().0 == a.shape().1;
    match op {
        BenchOp::Spmm => spmm(on, a, place(a)?.view(), &operand()?),
        BenchOp::Trsm => {
            ensure!(is_square, "trsm needs a square matrix, but this is {:?}", a.shape());
            let l = gallery::dominant_lower(a)?;
            trsm(on, &l, place(&l)?.lower(), &operand()?)
        }
        BenchOp::Spgemm | BenchOp::SpgemmReuse => {
            let b = if is_square { a.clone() } else { Cpu::new().materialize(a.transpose())? };
            spgemm(on, [a, &b], [place(a)?, place(&b)?], op == BenchOp::SpgemmReuse)
        }
        BenchOp::Add => {
            let b = gallery::rows_rotated(a)?;
            add(on, [a, &b], [place(a)?, place(&b)?])
        }
        BenchOp::Read => read(on, a),
    }
}

/// The wall clock runs until the device has finished.
fn timed<R>(on: &impl Backend, call: impl FnOnce() -> sparlin::Result<R>) -> Result<(R, f64)> {
    on.synchronize()?;
    let start = Instant::now();
    let result = call()?;
    on.synchronize()?;
    Ok((result, start.elapsed().as_secs_f64()))
}

fn repeat<R>(on: &impl Backend, mut call: impl FnMut() -> sparlin::Result<R>) -> Result<Vec<f64>> {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < LEAST_RUNS
        || (times.len() < MOST_RUNS && start.elapsed().as_secs_f64() < SECONDS_PER_CASE)
    {
        times.push(timed(on, &mut call)?.1);
    }
    times.sort_by(f64::total_cmp);
    Ok(times)
}

fn flops<T: Scalar>(multiply_adds: usize) -> f64 {
    multiply_adds as f64 * if T::IS_COMPLEX { 8.0 } else { 2.0 }
}

fn bytes<T: Scalar, I: Index>(sparse: &[&Csr<T, I>], dense: &[&Dense<T>]) -> f64 {
    let sparse = sparse
        .iter()
        .map(|a| a.nnz() * (size_of::<T>() + size_of::<I>()) + a.shape().0 * size_of::<I>());
    sparse.chain(dense.iter().map(|x| size_of_val(x.as_slice()))).sum::<usize>() as f64
}

fn spmm<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    host: &Csr<T, I>,
    a: SparseRef<'_, T, I, B, F>,
    b: &Dense<T>,
) -> Result<Measurement> {
    let zeros = || Dense::zeros(on, (a.shape().0, b.shape().1), b.layout());
    let (x, mut c) = (b.upload(on)?, zeros()?);
    let ((), first) = timed(on, || on.spmm(T::one(), a, &x, T::zero(), &mut c))?;
    let ((prepared, setup), mut c) = (timed(on, || on.prepare_spmm(a))?, zeros()?);
    let times = repeat(on, || on.spmm_prepared(T::one(), &prepared, &x, T::zero(), &mut c))?;
    let c = c.download(on)?;
    let (flops, bytes) = (flops::<T>(host.nnz() * b.shape().1), bytes(&[host], &[b, &c]));
    Ok(Measurement { setup, first, times, flops, bytes, error: check::dense_product(host, b, &c) })
}

fn trsm<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    host: &Csr<T, I>,
    l: SparseRef<'_, T, I, B, F>,
    b: &Dense<T>,
) -> Result<Measurement> {
    let zeros = || Dense::zeros(on, b.shape(), b.layout());
    let (right, mut x) = (b.upload(on)?, zeros()?);
    let ((), first) =
        timed(on, || on.solve_triangular(&on.analyze_triangular(l)?, T::one(), l, &right, &mut x))?;
    let ((prepared, setup), mut x) =
        (timed(on, || on.prepare_triangular(&on.analyze_triangular(l)?, l))?, zeros()?);
    let times = repeat(on, || on.solve_prepared(T::one(), &prepared, &right, &mut x))?;
    let x = x.download(on)?;
    let (flops, bytes) = (flops::<T>(host.nnz() * b.shape().1), bytes(&[host], &[b, &x]));
    Ok(Measurement { setup, first, times, flops, bytes, error: check::dense_product(host, &x, b) })
}

fn spgemm<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    [a, b]: [&Csr<T, I>; 2],
    [left, right]: [Sparse<T, I, B, F>; 2],
    reuse: bool,
) -> Result<Measurement>
where
    Sparse<T, I, B, F>: Checkable<T, I, B>,
{
    let multiply = || on.spgemm(T::one(), &left, &right);
    let (first, mut setup) = (timed(on, multiply)?.1, 0.0);
    let (times, c) = if reuse {
        let info;
        (info, setup) = timed(on, || on.analyze_spgemm(&left, &right))?;
        let mut c = info.zeros(on)?;
        (repeat(on, || on.spgemm_into(&info, T::one(), &left, &right, &mut c))?, c)
    } else {
        (repeat(on, multiply)?, multiply()?)
    };
    let c = c.into_csr(on)?;
    let products = a
        .column_indices()
        .iter()
        .filter_map(|inner| b.row(inner.to_usize()))
        .map(|(columns, _)| columns.len());
    let (flops, bytes) = (flops::<T>(products.sum()), bytes(&[a, b, &c], &[]));
    Ok(Measurement { setup, first, times, flops, bytes, error: check::sparse_product(a, b, &c)? })
}

fn add<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    [a, b]: [&Csr<T, I>; 2],
    [left, right]: [Sparse<T, I, B, F>; 2],
) -> Result<Measurement>
where
    Sparse<T, I, B, F>: Checkable<T, I, B>,
{
    let add = || on.add(T::one(), &left, T::one(), &right);
    let (first, times, c) = (timed(on, add)?.1, repeat(on, add)?, add()?.into_csr(on)?);
    let (flops, bytes) = (flops::<T>(a.nnz() + b.nnz()) / 2.0, bytes(&[a, b, &c], &[]));
    Ok(Measurement {
        first,
        times,
        flops,
        bytes,
        error: check::sum(&[a, b], &c)?,
        ..Measurement::default()
    })
}

/// Times an uncompressed, general copy of the matrix, whatever its source was.
fn read<T: Scalar, I: Index>(on: &impl Backend, a: &Csr<T, I>) -> Result<Measurement> {
    let file = tempfile::NamedTempFile::new()?;
    Writer::new().write(file.as_file(), a)?;
    let read = || Reader::open(file.path())?.read_csr::<T, I>();
    let ((copy, first), times) = (timed(on, read)?, repeat(on, read)?);
    let bytes = file.as_file().metadata()?.len() as f64;
    Ok(Measurement {
        first,
        times,
        bytes,
        error: check::sum(&[a], &copy)?,
        ..Measurement::default()
    })
}
