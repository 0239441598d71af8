//! The operands and the calls of each case.
//!
//! Calls are boxed at once, so that little is compiled for every scalar, index and format.

use anyhow::{Result, ensure};
use sparlin::format::Format;
use sparlin::io::{Reader, Writer};
use sparlin::{Backend, Bsr, Cpu, Csr, Dense, Direction, Index, Layout, Scalar, Sparse, gallery};

use super::check::{self, Matrix};
use super::timing::{DenseCase, Measurement, flops, repeat, timed};
use crate::args::{Bench, BenchOp, DenseLayout};

pub fn measure<T: Scalar, I: Index, B: Backend>(
    on: &B,
    args: &Bench,
    a: &Csr<T, I>,
) -> Result<Measurement> {
    let is_square = a.shape().0 == a.shape().1;
    let derived = match args.op {
        BenchOp::Read => {
            ensure!(
                args.block_dim.is_none(),
                "files hold no blocks, so `bench read` takes no --block-dim"
            );
            return read(on, a);
        }
        BenchOp::Trsm => {
            ensure!(is_square, "trsm needs a square matrix, but this is {:?}", a.shape());
            Some(gallery::dominant_lower(a)?)
        }
        BenchOp::Spgemm | BenchOp::SpgemmReuse if !is_square => {
            Some(Cpu::new().materialize(a.transpose())?)
        }
        BenchOp::Add => Some(gallery::rows_rotated(a)?),
        _ => None,
    };
    let b = derived.as_ref().unwrap_or(a);
    let hosts = if matches!(args.op, BenchOp::Spmm | BenchOp::Trsm) { &[b][..] } else { &[a, b] };
    let placed = match args.block_dim {
        None => place(hosts, |host| host.upload(on))?,
        Some(dim) => place(hosts, |host| on.to_bsr(&host.upload(on)?, dim.get(), Direction::Row))?,
    };
    let terms = || {
        let rows = a.column_indices().iter().filter_map(|inner| b.row(inner.to_usize()));
        rows.map(|(columns, _)| columns.len()).sum()
    };
    Ok(match args.op {
        BenchOp::Spmm => placed.spmm(on, a, &dense_operand(args, a)?)?,
        BenchOp::Trsm => placed.trsm(on, b, &dense_operand(args, a)?)?,
        BenchOp::Add => {
            let (measured, c) = from_nothing(on, &mut || placed.add(on))?;
            let flops = flops::<T>(a.nnz() + b.nnz()) / 2.0;
            Measurement {
                flops,
                bytes: bytes([a, b, &*c]),
                verdict: check::sum(&[a, b], &*c)?,
                ..measured
            }
        }
        _ => {
            let (measured, c) = spgemm(on, &*placed, args.op == BenchOp::SpgemmReuse)?;
            let verdict = check::sparse_product([a, b], &*c)?;
            Measurement {
                flops: flops::<T>(terms()),
                bytes: bytes([a, b, &*c]),
                verdict,
                ..measured
            }
        }
    })
}

fn dense_operand<T: Scalar>(args: &Bench, a: &dyn Matrix) -> sparlin::Result<Dense<T>> {
    let layout = match args.layout {
        DenseLayout::Row => Layout::RowMajor,
        DenseLayout::Col => Layout::ColumnMajor,
    };
    gallery::random_dense((a.shape().1, args.cols.get()), layout)
}

fn bytes(matrices: [&dyn Matrix; 3]) -> f64 {
    matrices.iter().map(|matrix| matrix.bytes()).sum::<usize>() as f64
}

/// A sparse result on the backend.
trait Outcome<B> {
    fn into_csr(self: Box<Self>, on: &B) -> sparlin::Result<Box<dyn Matrix>>;
}

impl<T: Scalar, I: Index, B: Backend> Outcome<B> for Csr<T, I, B> {
    fn into_csr(self: Box<Self>, on: &B) -> sparlin::Result<Box<dyn Matrix>> {
        Ok(Box::new(self.into_host(on)?))
    }
}

impl<T: Scalar, I: Index, B: Backend> Outcome<B> for Bsr<T, I, B> {
    fn into_csr(self: Box<Self>, on: &B) -> sparlin::Result<Box<dyn Matrix>> {
        Box::new(on.to_csr(&*self)?).into_csr(on)
    }
}

type Formed<B> = sparlin::Result<Box<dyn Outcome<B>>>;

/// The times of a case, and its result.
type Timed = sparlin::Result<(Measurement, Box<dyn Matrix>)>;

/// One or two sparse operands on the backend, in the format to be timed.
trait Placed<T: Scalar, B: Backend> {
    fn spmm(&self, on: &B, host: &dyn Matrix, b: &Dense<T>) -> sparlin::Result<Measurement>;
    fn trsm(&self, on: &B, host: &dyn Matrix, b: &Dense<T>) -> sparlin::Result<Measurement>;
    fn add(&self, on: &B) -> Formed<B>;
    fn spgemm(&self, on: &B) -> Formed<B>;
    fn spgemm_reuse(&self, on: &B, measured: &mut Measurement) -> Formed<B>;
}

fn place<T: Scalar, I: Index, B: Backend, F: Format>(
    hosts: &[&Csr<T, I>],
    convert: impl Fn(&Csr<T, I>) -> sparlin::Result<Sparse<T, I, B, F>>,
) -> sparlin::Result<Box<dyn Placed<T, B>>>
where
    Sparse<T, I, B, F>: Outcome<B>,
{
    let mut placed = Vec::with_capacity(hosts.len());
    for host in hosts {
        placed.push(convert(host)?);
    }
    Ok(Box::new(placed))
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Placed<T, B> for Vec<Sparse<T, I, B, F>>
where
    Sparse<T, I, B, F>: Outcome<B>,
{
    fn spmm(&self, on: &B, host: &dyn Matrix, b: &Dense<T>) -> sparlin::Result<Measurement> {
        let (a, one, zero) = (&self[0], T::one(), T::zero());
        let case = DenseCase {
            a: host,
            is_solve: false,
            one_shot: &|b, c| on.spmm(one, a, b, zero, c),
            prepare: &|| {
                let prepared = on.prepare_spmm(a)?;
                Ok(Box::new(move |b, c| on.spmm_prepared(one, &prepared, b, zero, c)))
            },
        };
        case.measure(on, b)
    }

    fn trsm(&self, on: &B, host: &dyn Matrix, b: &Dense<T>) -> sparlin::Result<Measurement> {
        let (l, one) = (self[0].lower(), T::one());
        let case = DenseCase {
            a: host,
            is_solve: true,
            one_shot: &|b, x| on.solve_triangular(&on.analyze_triangular(l)?, one, l, b, x),
            prepare: &|| {
                let prepared = on.prepare_triangular(&on.analyze_triangular(l)?, l)?;
                Ok(Box::new(move |b, x| on.solve_prepared(one, &prepared, b, x)))
            },
        };
        case.measure(on, b)
    }

    fn add(&self, on: &B) -> Formed<B> {
        Ok(Box::new(on.add(T::one(), &self[0], T::one(), &self[1])?))
    }

    fn spgemm(&self, on: &B) -> Formed<B> {
        Ok(Box::new(on.spgemm(T::one(), &self[0], &self[1])?))
    }

    fn spgemm_reuse(&self, on: &B, measured: &mut Measurement) -> Formed<B> {
        let (a, b) = (&self[0], &self[1]);
        let (info, setup) = timed(on, &mut || on.analyze_spgemm(a, b))?;
        let mut c = info.zeros(on)?;
        measured.setup = setup;
        measured.times = repeat(on, &mut || on.spgemm_into(&info, T::one(), a, b, &mut c))?;
        Ok(Box::new(c))
    }
}

fn from_nothing<B: Backend>(on: &B, form: &mut dyn FnMut() -> Formed<B>) -> Timed {
    let first = timed(on, form)?.1;
    let measured = Measurement { first, times: repeat(on, form)?, ..Measurement::default() };
    Ok((measured, form()?.into_csr(on)?))
}

fn spgemm<T: Scalar, B: Backend>(on: &B, placed: &dyn Placed<T, B>, reuse: bool) -> Timed {
    let form = &mut || placed.spgemm(on);
    if !reuse {
        return from_nothing(on, form);
    }
    let mut measured = Measurement { first: timed(on, form)?.1, ..Measurement::default() };
    let c = placed.spgemm_reuse(on, &mut measured)?.into_csr(on)?;
    Ok((measured, c))
}

/// Times an uncompressed, general copy of the matrix, whatever its source was.
fn read<T: Scalar, I: Index, B: Backend>(on: &B, a: &Csr<T, I>) -> Result<Measurement> {
    let file = tempfile::NamedTempFile::new()?;
    Writer::new().write(file.as_file(), a)?;
    let read = &mut || -> sparlin::Result<Box<dyn Matrix>> {
        Ok(Box::new(Reader::open(file.path())?.read_csr::<T, I>()?))
    };
    let ((copy, first), times) = (timed(on, read)?, repeat(on, read)?);
    let (bytes, verdict) = (file.as_file().metadata()?.len() as f64, check::sum(&[a], &*copy)?);
    Ok(Measurement { first, times, bytes, verdict, ..Measurement::default() })
}
