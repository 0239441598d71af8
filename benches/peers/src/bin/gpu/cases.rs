//! Each case's operands, and sparlin's call on them.

use anyhow::Result;
use clap::ValueEnum;
use sparlin::format::Format;
use sparlin::{Backend, Bsr, Cpu, Csr, Dense, Direction, Layout, Scalar, Sparse, f16, gallery};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;
use sparlin_peers::report::Outcome;
use sparlin_peers::suite::{
    Matrix, bytes, count_terms, in_blocks, laplacian, transpose_if_oblong, with_imaginary_parts,
};

use crate::cusparse::Cusparse;
use crate::learning::Sample;
use crate::operands::{Value, in_unit_range, random, units};
use crate::ours::{Bench, Call, Ready, ready};
use crate::preconditioning::{Factor, Iterate};
use crate::{dense_results, sparse_results};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Case {
    /// SpMV, prepared
    Spmv,
    /// SpMM, 8 columns
    Spmm8,
    /// SpMM, 32 columns
    Spmm32,
    /// SpMM 128, f32
    F32,
    /// SpMM 32, column-major
    ColumnMajor,
    /// SpMM 32, transposed A
    Transposed,
    /// SpMM 32, complex
    Complex,
    /// BSR multiply, 32 columns
    Bsr,
    /// BSR solve, 1 column
    BsrSolve1,
    /// BSR solve, 16 columns
    BsrSolve16,
    /// SpGEMM
    Spgemm,
    /// SpGEMM, reused pattern
    Reuse,
    /// Add
    Add,
    /// Solve, 1 column
    Solve1,
    /// Solve, 16 columns
    Solve16,
    /// Triangular analysis
    Analysis,
    /// ILU(0)
    Ilu0,
    /// IC(0)
    Ic0,
    /// IC(0)-CG, 10 iterations
    Cg,
    /// Plain CG, 500 iterations
    PlainCg,
    /// SDDMM 64, f32
    Sddmm,
    /// SDDMM 64, f16
    HalfSddmm,
    /// SpMM 128, f16
    Half,
}

/// The matrices that a case runs on by default.
#[derive(Clone, Copy, PartialEq)]
pub enum Suite {
    Entries,
    Blocks,
    Grids,
}

impl Case {
    pub fn suite(self) -> Suite {
        match self {
            Self::Bsr | Self::BsrSolve1 | Self::BsrSolve16 => Suite::Blocks,
            Self::PlainCg => Suite::Grids,
            _ => Suite::Entries,
        }
    }
}

/// A product with more terms would not fit cuSPARSE's 32-bit counts, nor perhaps the device.
const MOST_TERMS: usize = 1 << 32;

impl Bench {
    /// `None` if the case does not apply to the matrix.
    pub fn run(&self, case: Case, Matrix { name, a, .. }: &Matrix) -> Result<Option<Outcome>> {
        let (by_rows, is_square) = (Layout::RowMajor, a.shape().0 == a.shape().1);
        let blocks = if case.suite() == Suite::Blocks { in_best_blocks(a)? } else { None };
        if case.suite() == Suite::Blocks && blocks.is_none() {
            return Ok(None);
        }
        let outcome = match case {
            Case::Spmv => self.measure(name, &WithBlocks::new(a, 1, by_rows, false)?),
            Case::Spmm8 => self.measure(name, &WithBlocks::new(a, 8, by_rows, false)?),
            Case::Spmm32 => self.measure(name, &WithBlocks::new(a, 32, by_rows, false)?),
            Case::F32 => {
                self.measure(name, &WithBlocks::new(&a.map(|it| it as f32)?, 128, by_rows, false)?)
            }
            Case::ColumnMajor => {
                self.measure(name, &WithBlocks::new(a, 32, Layout::ColumnMajor, false)?)
            }
            Case::Transposed => self.measure(name, &Multiply::new(a, true, 32, by_rows)?),
            Case::Complex => {
                self.measure(name, &WithBlocks::new(&with_imaginary_parts(a)?, 32, by_rows, false)?)
            }
            Case::Bsr => self.measure(name, &WithBlocks::new(a, 32, by_rows, true)?),
            Case::Spgemm | Case::Reuse => {
                let transpose = transpose_if_oblong(a)?;
                let b = transpose.as_ref().unwrap_or(a);
                if count_terms(a, b) > MOST_TERMS {
                    return Ok(None);
                }
                self.measure(name, &Combine { case, a, b })
            }
            Case::Add => self.measure(name, &Combine { case, a, b: &gallery::rows_rotated(a)? }),
            Case::Half => {
                self.measure(name, &Multiply::new(&in_unit_range::<f16>(a)?, false, 128, by_rows)?)
            }
            Case::Sddmm => self.measure(name, &Sample::<f32>::new(a, 64)?),
            Case::HalfSddmm => self.measure(name, &Sample::<f16>::new(a, 64)?),
            _ if !is_square => return Ok(None),
            Case::Ilu0 | Case::Ic0 => {
                self.measure(name, &Factor { a: laplacian(a)?, is_cholesky: case == Case::Ic0 })
            }
            Case::Cg => self.measure(name, &Iterate::new(laplacian(a)?, true)?),
            Case::PlainCg => self.measure(name, &Iterate::new(a.clone(), false)?),
            Case::BsrSolve1 | Case::BsrSolve16 | Case::Solve1 | Case::Solve16 | Case::Analysis => {
                let cols = if matches!(case, Case::Solve16 | Case::BsrSolve16) { 16 } else { 1 };
                let (l, b) = (
                    gallery::dominant_lower(a)?,
                    gallery::random_dense((a.shape().0, cols), by_rows)?,
                );
                let blocks = blocks
                    .map(|it| Cpu::new().to_bsr(&l, it.block_dim(), Direction::Row))
                    .transpose()?;
                self.measure(name, &Solve { l, blocks, b, analysis: case == Case::Analysis })
            }
        };
        outcome.map(Some)
    }
}

fn stored_bytes<T: Value, F: Format>(a: &Sparse<T, i32, Cpu, F>) -> usize {
    size_of_val(a.values()) + 4 * (a.nnz() + a.row_offsets().len())
}

struct Multiply<'a, T: Value> {
    a: &'a Csr<T>,
    /// Aᵀ written out, if the product is with that.
    transpose: Option<Csr<T>>,
    x: Dense<T>,
}

impl<'a, T: Value> Multiply<'a, T> {
    fn new(a: &'a Csr<T>, transposed: bool, cols: usize, layout: Layout) -> Result<Self> {
        let inner = if transposed { a.shape().0 } else { a.shape().1 };
        let transpose = || Cpu::new().materialize(a.map(T::widen)?.transpose())?.map(T::narrow);
        Ok(Self {
            a,
            transpose: transposed.then(transpose).transpose()?,
            x: random((inner, cols), layout)?,
        })
    }

    fn set_up_as<'s, B: Backend, F: Format>(
        &'s self,
        on: &'s B,
        a: &Sparse<T, i32, Cpu, F>,
    ) -> Result<Box<dyn Ready + 's>> {
        let (there, x, (height, width)) = (a.upload(on)?, self.x.upload(on)?, a.shape());
        let view = if self.transpose.is_some() { there.transpose() } else { there.view() };
        let y = Dense::zeros(on, (view.shape().0, x.shape().1), x.layout())?;
        let [one, zero] = units::<T>();
        let (prepared, bytes) = (
            on.prepare_spmm(view)?,
            stored_bytes(a) + (height + width) * x.shape().1 * size_of::<T>(),
        );
        ready(
            on,
            y,
            move |y| on.spmm_prepared(one, &prepared, &x, zero, y),
            move |y| Ok((Digest::of_dense(&y.download(on)?), bytes)),
        )
    }
}

impl<T: Value> Call for Multiply<'_, T> {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        self.set_up_as(on, self.a)
    }

    /// sparlin prepares a transposed copy, so cuSPARSE gets one too.
    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        let mut peers =
            dense_results::multiply(cusparse, self.a, self.transpose.is_some(), &self.x)?;
        if size_of::<T>() == 2 {
            // cuSPARSE loses digits on long rows in half precision. It may still compete.
            peers.iter_mut().for_each(|peer| peer.digest.tolerance = 0.3);
        }
        if let Some(copy) = &self.transpose {
            peers.extend(dense_results::multiply(cusparse, copy, false, &self.x)?);
        }
        Ok(peers)
    }
}

/// The matrix in the largest blocks that it nearly fills.
fn in_best_blocks<T: Value + Scalar>(a: &Csr<T>) -> Result<Option<Bsr<T>>> {
    [16, 8, 4, 3, 2].into_iter().find_map(|dim| in_blocks(a, dim).transpose()).transpose()
}

/// A product for which cuSPARSE also gets BSR, if the matrix has blocks.
struct WithBlocks<'a, T: Value + Scalar> {
    product: Multiply<'a, T>,
    blocks: Option<Bsr<T>>,
    /// Whether sparlin gets them too.
    is_ours_blocked: bool,
}

impl<'a, T: Value + Scalar> WithBlocks<'a, T> {
    fn new(a: &'a Csr<T>, cols: usize, layout: Layout, is_ours_blocked: bool) -> Result<Self> {
        let product = Multiply::new(a, false, cols, layout)?;
        Ok(Self { product, blocks: in_best_blocks(a)?, is_ours_blocked })
    }
}

impl<T: Value + Scalar> Call for WithBlocks<'_, T> {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        match self.blocks.as_ref().filter(|_| self.is_ours_blocked) {
            Some(blocks) => self.product.set_up_as(on, blocks),
            None => self.product.set_up(on),
        }
    }

    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        let mut peers = self.product.peers(cusparse)?;
        if let Some(blocks) = &self.blocks {
            peers.extend(dense_results::multiply_blocks(cusparse, blocks, &self.product.x)?);
        }
        Ok(peers)
    }
}

struct Combine<'a> {
    case: Case,
    a: &'a Csr<f64>,
    b: &'a Csr<f64>,
}

impl Call for Combine<'_> {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        let (a, b) = (self.a.upload(on)?, self.b.upload(on)?);
        let info = (self.case == Case::Reuse).then(|| on.analyze_spgemm(&a, &b)).transpose()?;
        let c = info.as_ref().map(|info| info.zeros(on)).transpose()?;
        let run = move |c: &mut Option<Csr<f64, i32, B>>| {
            if let (Some(info), Some(c)) = (&info, &mut *c) {
                return on.spgemm_into(info, 1.0, &a, &b, c);
            }
            *c = None;
            *c = Some(if self.case == Case::Add {
                on.add(1.0, &a, 1.0, &b)
            } else {
                on.spgemm(1.0, &a, &b)
            }?);
            Ok(())
        };
        ready(on, c, run, move |c| {
            let c = c.as_ref().expect("the call has run").download(on)?;
            let inputs =
                bytes(self.a) + if std::ptr::eq(self.a, self.b) { 0 } else { bytes(self.b) };
            let written =
                if self.case == Case::Reuse { size_of_val(c.values()) } else { bytes(&c) };
            Ok((Digest::of_sparse(&c), inputs + written))
        })
    }

    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        match self.case {
            Case::Add => sparse_results::add(cusparse, self.a, self.b),
            Case::Reuse => sparse_results::multiply_again(cusparse, self.a, self.b),
            _ => sparse_results::multiply(cusparse, self.a, self.b),
        }
    }
}

struct Solve {
    l: Csr<f64>,
    blocks: Option<Bsr<f64>>,
    b: Dense<f64>,
    /// Whether the analysis and `prepare` are timed, and not the solve.
    analysis: bool,
}

impl Solve {
    fn set_up_as<'a, B: Backend, F: Format + 'a>(
        &'a self,
        on: &'a B,
        l: &Sparse<f64, i32, Cpu, F>,
    ) -> Result<Box<dyn Ready + 'a>> {
        let (stored, l, b) = (stored_bytes(l), l.upload(on)?, self.b.upload(on)?);
        let bytes =
            stored + if self.analysis { stored } else { 2 * size_of_val(self.b.as_slice()) };
        let prepare = move || on.prepare_triangular(&on.analyze_triangular(l.lower())?, l.lower());
        let state = (prepare()?, Dense::zeros(on, b.shape(), b.layout())?, b);
        ready(
            on,
            state,
            move |(prepared, x, b)| match self.analysis {
                true => prepare().map(|fresh| *prepared = fresh),
                false => on.solve_prepared(1.0, prepared, &*b, x),
            },
            move |(prepared, x, b)| {
                if self.analysis {
                    on.solve_prepared(1.0, prepared, &*b, &mut *x)?;
                }
                Ok((Digest::of_dense(&x.download(on)?), bytes))
            },
        )
    }
}

impl Call for Solve {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        match &self.blocks {
            Some(blocks) => self.set_up_as(on, blocks),
            None => self.set_up_as(on, &self.l),
        }
    }

    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        let mut peers = dense_results::solve(cusparse, &self.l, &self.b, self.analysis)?;
        if let Some(blocks) = &self.blocks {
            peers.extend(dense_results::solve_blocks(cusparse, blocks, &self.b)?);
        }
        Ok(peers)
    }
}
