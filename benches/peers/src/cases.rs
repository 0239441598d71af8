//! Each case's contenders, sparlin first, and each with its best set-up.

use anyhow::Result;
use clap::ValueEnum;
use ndarray::{Array2, ArrayView2};
use sparlin::{Backend, Cpu, Csr, Dense, Direction, Layout, gallery};
use sprs::CsMatI;

use crate::mkl::{self, Mkl};
use crate::race::{Contender, race};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Case {
    Spmv,
    Spmm8,
    Spmm32,
    Spmm32ColumnMajor,
    Spmm32Transposed,
    Bsr32,
    Spgemm,
    SpgemmReuse,
    Add,
    Solve1,
    Solve16,
}

pub type Times = Vec<(&'static str, f64)>;

/// `None` if the case does not apply to the matrix.
pub fn run(case: Case, cpu: &Cpu, mkl: &Mkl, a: &Csr<f64>) -> Result<Option<Times>> {
    let operand = |cols, layout| gallery::random_dense((a.shape().1, cols), layout);
    let by_rows = |cols| operand(cols, Layout::RowMajor);
    let peers = Peers { cpu, mkl, a };
    Ok(Some(match case {
        Case::Spmv => peers.spmm(&by_rows(1)?, false)?,
        Case::Spmm8 => peers.spmm(&by_rows(8)?, false)?,
        Case::Spmm32 => peers.spmm(&by_rows(32)?, false)?,
        Case::Spmm32ColumnMajor => peers.spmm(&operand(32, Layout::ColumnMajor)?, false)?,
        Case::Spmm32Transposed => peers.spmm(&by_rows(32)?, true)?,
        Case::Bsr32 => return peers.block_spmm(&by_rows(32)?),
        Case::Spgemm => peers.spgemm()?,
        Case::SpgemmReuse => peers.spgemm_reuse()?,
        Case::Add => peers.add()?,
        Case::Solve1 => peers.solve(&by_rows(1)?)?,
        Case::Solve16 => peers.solve(&by_rows(16)?)?,
    }))
}

struct Peers<'a> {
    cpu: &'a Cpu,
    mkl: &'a Mkl,
    a: &'a Csr<f64>,
}

/// A sparse result's product with a fixed vector.
fn digest(c: &Csr<f64>) -> Vec<f64> {
    (c * &gallery::random_dense((c.shape().1, 1), Layout::RowMajor).unwrap()).into_vec()
}

fn sprs_digest((): &(), c: CsMatI<f64, i32>) -> Vec<f64> {
    digest(&Cpu::new().materialize(sparlin::CsrRef::try_from(&c).unwrap()).unwrap())
}

fn dense<'a>(
    name: &'static str,
    like: &Dense<f64>,
    run: impl Fn(&mut Dense<f64>) + 'a,
) -> Result<Contender<'a>> {
    let output = Dense::zeros(&Cpu::new(), like.shape(), like.layout())?;
    Ok(Contender::new(name, output, run, |output, ()| output.as_slice().to_vec()))
}

impl Peers<'_> {
    fn spmm(&self, x: &Dense<f64>, transposed: bool) -> Result<Times> {
        let Self { cpu, mkl, a } = *self;
        let (view, op) =
            if transposed { (a.transpose(), mkl::TRANSPOSED) } else { (a.view(), mkl::PLAIN) };
        let (ours, theirs) = (cpu.prepare_spmm(view)?, mkl.csr(a).tuned_to_multiply(op, x));
        let sprs: CsMatI<f64, i32> = cpu.materialize(view)?.try_into()?;
        let mut contenders = vec![
            dense("sparlin", x, |y| cpu.spmm_prepared(1.0, &ours, x, 0.0, y).unwrap())?,
            dense("MKL", x, |y| theirs.multiply(op, x, y))?,
        ];
        if x.layout() == Layout::RowMajor {
            let (sprs, x) = (sprs.view(), ArrayView2::from_shape(x.shape(), x.as_slice())?);
            // It adds to its output, so it is spared the clearing that the others do.
            let multiply = move |y: &mut Array2<f64>| match x.ncols() {
                1 => sprs::prod::mul_acc_mat_vec_csr(
                    sprs,
                    x.to_slice().unwrap(),
                    y.as_slice_mut().unwrap(),
                ),
                _ => sprs::prod::csr_mulacc_dense_rowmaj(sprs, x, y.view_mut()),
            };
            contenders.push(Contender::new("sprs", Array2::zeros(x.dim()), multiply, |y, ()| {
                y.iter().copied().collect()
            }));
        }
        race(contenders)
    }

    /// Applies only where 3×3 blocks are nearly full.
    fn block_spmm(&self, x: &Dense<f64>) -> Result<Option<Times>> {
        let Self { cpu, mkl, a } = *self;
        let blocks = cpu.to_bsr(a, 3, Direction::Row)?;
        if !a.shape().0.is_multiple_of(3) || 4 * blocks.values().len() > 5 * a.nnz() {
            return Ok(None);
        }
        let formats =
            [mkl.csr(a), mkl.bsr(&blocks)].map(|matrix| matrix.tuned_to_multiply(mkl::PLAIN, x));
        let ours = cpu.prepare_spmm(&blocks)?;
        let times = race(vec![
            dense("sparlin", x, |y| cpu.spmm_prepared(1.0, &ours, x, 0.0, y).unwrap())?,
            dense("MKL", x, |y| formats[0].multiply(mkl::PLAIN, x, y))?,
            dense("MKL", x, |y| formats[1].multiply(mkl::PLAIN, x, y))?,
        ])?;
        Ok(Some(times))
    }

    fn spgemm(&self) -> Result<Times> {
        let Self { cpu, mkl, a } = *self;
        let (theirs, sprs): (_, CsMatI<f64, i32>) = (mkl.csr(a), a.clone().try_into()?);
        let mkl_product = |(): &mut ()| {
            let mut c = mkl.unset();
            c.set_to_product(&theirs, &theirs, mkl::FULL_PRODUCT);
            c.sort();
            c
        };
        race(vec![
            Contender::new("sparlin", (), |()| cpu.spgemm(1.0, a, a).unwrap(), |(), c| digest(&c)),
            Contender::new("MKL", (), mkl_product, |(), c| digest(&c.to_csr())),
            Contender::new("sprs", (), |()| &sprs * &sprs, sprs_digest),
        ])
    }

    /// MKL's result is left unsorted, in its favour.
    fn spgemm_reuse(&self) -> Result<Times> {
        let Self { cpu, mkl, a } = *self;
        let (info, theirs, mut counted) = (cpu.analyze_spgemm(a, a)?, mkl.csr(a), mkl.unset());
        counted.set_to_product(&theirs, &theirs, mkl::COUNTING_PHASE);
        race(vec![
            Contender::new(
                "sparlin",
                info.zeros(cpu)?,
                |c| cpu.spgemm_into(&info, 1.0, a, a, c).unwrap(),
                |c, ()| digest(c),
            ),
            Contender::new(
                "MKL",
                counted,
                |c| c.set_to_product(&theirs, &theirs, mkl::NUMERIC_PHASE),
                |c, ()| digest(&c.to_csr()),
            ),
        ])
    }

    fn add(&self) -> Result<Times> {
        let (Self { cpu, mkl, a }, b) = (self, gallery::rows_rotated(self.a)?);
        let theirs = [mkl.csr(a), mkl.csr(&b)];
        let sprs: [CsMatI<f64, i32>; 2] = [Csr::clone(a).try_into()?, b.clone().try_into()?];
        let mkl_sum = |(): &mut ()| {
            let mut c = mkl.unset();
            c.set_to_sum(&theirs[0], &theirs[1]);
            c.sort();
            c
        };
        race(vec![
            Contender::new(
                "sparlin",
                (),
                |()| cpu.add(1.0, *a, 1.0, &b).unwrap(),
                |(), c| digest(&c),
            ),
            Contender::new("MKL", (), mkl_sum, |(), c| digest(&c.to_csr())),
            Contender::new("sprs", (), |()| &sprs[0] + &sprs[1], sprs_digest),
        ])
    }

    fn solve(&self, b: &Dense<f64>) -> Result<Times> {
        let (cpu, l) = (self.cpu, gallery::dominant_lower(self.a)?);
        let ours = cpu.prepare_triangular(&cpu.analyze_triangular(l.lower())?, l.lower())?;
        let theirs = self.mkl.csr(&l).tuned_to_solve(b);
        race(vec![
            dense("sparlin", b, |x| cpu.solve_prepared(1.0, &ours, b, x).unwrap())?,
            dense("MKL", b, |x| theirs.solve(b, x))?,
        ])
    }
}
