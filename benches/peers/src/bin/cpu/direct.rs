//! Direct solves from A to x, ordering included, beside PARDISO, the open solvers and SciPy's `splu`.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use faer::linalg::solvers::Solve;
use faer::sparse::{SparseColMat, Triplet};
use num_complex::Complex64;
use sparlin::direct::{Analysis, Method, Options, Summary, backward_error, solve_once};
use sparlin::io::Reader;
use sparlin::{Backend, Cpu, Csr, Dense, Layout, Reduce, Structure, gallery};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::{Contender, least_time, least_time_after, race};
use sparlin_peers::report::{Column, Outcome, Report};
use sparlin_peers::suite::Matrix;

use crate::heap::usage_of;
use crate::limits::{Limits, Work};
use crate::mkl::Mkl;
use crate::peer::Value;
use crate::python::Python;

/// The real systems with values, and grids that are made positive definite.
pub const SUITE: [&str; 22] = [
    "young1c",
    "qc324",
    "mhd1280a",
    "mhd1280b",
    "plskz362",
    "adder_dcop_05",
    "bcsstk13",
    "bcsstk16",
    "pyamg_bar",
    "pyamg_helmholtz_2D",
    "nlevp_foundation_K",
    "bayer10",
    "TSOPF_RS_b39_c30",
    "FEM_3D_thermal1",
    "ani4_amd_chol",
    "cage11",
    "G3_circuit",
    "poisson:300",
    "poisson:1000",
    "stencil7:40",
    "stencil7:56",
    "elasticity:20",
];

const COLUMNS: [Column; 5] = [
    Column { title: "Entries over the best peer's", unit: "×", with_largest: true },
    Column {
        title: "The best peer's backward error over sparlin's",
        unit: "×",
        with_largest: false,
    },
    Column { title: "Peak memory over the factors'", unit: "×", with_largest: true },
    Column { title: "Factors, MB", unit: "", with_largest: true },
    Column { title: "Time over the floor", unit: "×", with_largest: true },
];

/// Beyond this, faer's LU and `splu` would take minutes for each turn.
const MOST_OPERATIONS_OF_A_SLOW_PEER: f64 = 1.5e10;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Peer {
    /// MKL PARDISO
    Pardiso,
    /// The best of faer, and with --petsc of CHOLMOD, UMFPACK and MUMPS
    Open,
    /// SciPy's splu
    Splu,
}

pub struct Solvers {
    pub cpu: Cpu,
    pub limits: Limits,
    pub mkl: Mkl,
    pub scipy: Python,
    /// Each solver, in each build of PETSc.
    pub petsc: Vec<Python>,
}

impl Solvers {
    pub fn compare(&self, peers: &[Peer], matrices: &[Matrix]) -> Result<Report> {
        let title = "CPU, direct solves: the peer's time over sparlin's".into();
        let mut report = Report {
            title,
            machine: format!("{:?}", self.cpu),
            columns: &COLUMNS,
            cases: Vec::new(),
        };
        for &peer in if peers.is_empty() { Peer::value_variants() } else { peers } {
            report.begin_case(&peer);
            for Matrix { name, path, a } in matrices {
                let outcome = match path.as_ref().map(Reader::open).transpose()? {
                    Some(file) if file.header().field == sparlin::io::Field::Complex => {
                        self.measure::<Complex64>(peer, name, &file.read_csr()?)
                    }
                    Some(_) => self.measure(peer, name, a),
                    None => self.measure(peer, name, &self.grid_laplacian(a)?),
                };
                outcome?.into_iter().for_each(|outcome| report.record(outcome));
            }
        }
        Ok(report)
    }

    /// The Laplacian of a grid's pattern, whose boundary is held at zero.
    fn grid_laplacian(&self, a: &Csr<f64>) -> Result<Csr<f64>> {
        let longest =
            (0..a.shape().0).filter_map(|row| Some(a.row(row)?.0.len())).max().unwrap_or(1);
        Ok(self.cpu.map_indexed(
            a,
            |row, column, _| if row == column { longest as f64 - 1.0 } else { -1.0 },
        )?)
    }

    fn measure<T: Value + faer::traits::ComplexField>(
        &self,
        peer: Peer,
        name: &str,
        a: &Csr<T>,
    ) -> Result<Option<Outcome>> {
        let (cpu, n) = (&self.cpu, a.shape().0);
        let zeros = || Dense::<T>::zeros(cpu, (n, 1), Layout::RowMajor);
        let (given, mut b, mut x) =
            (gallery::random_dense((n, 1), Layout::RowMajor)?, zeros()?, zeros()?);
        cpu.spmm(T::from_complex64(1.0.into()), a, &given, T::from_complex64(0.0.into()), &mut b)?;
        let b = &b;
        // A handle of its own, so that no turn finds the work space of the last.
        let fresh = || Cpu::new().with_simd(cpu.simd());
        let ours = |x: &mut Dense<T>| anyhow::Ok(solve_once(&fresh()?, a, b, x, &Options::new())?);
        let start = Instant::now();
        let ((whole, outcome), first) = (usage_of(|| ours(&mut x)), start.elapsed());
        let Summary { method, factor_nnz: nnz, .. } = outcome?;
        // The analysis holds the factors' indices.
        let (indices, analysis) =
            usage_of(|| Analysis::new(&fresh()?, a, &Options::new().method(method)));
        let (operations, factor_bytes) =
            (analysis?.operations(), nnz * size_of::<T>() + indices.kept);
        let is_large = operations > MOST_OPERATIONS_OF_A_SLOW_PEER;
        if is_large && peer == Peer::Splu {
            return Ok(None);
        }

        // Solutions differ as far as the condition allows, so their backward errors are told instead.
        let own_error = backward_error(cpu, a, b, &x)?;
        let mut figures = vec![
            None,
            None,
            Some(whole.peak as f64 / factor_bytes as f64),
            Some(factor_bytes as f64 / 1e6),
        ];
        ensure!(own_error <= 1e-12, "sparlin's backward error is {own_error:e}");
        let nothing = || Digest::of_fn((0, 0), |_, _| 0.0);
        let mut judge = |x: &[T], entries: Option<usize>| {
            figures[0] = entries
                .map(|it| nnz as f64 / it as f64)
                .into_iter()
                .chain(figures[0])
                .reduce(f64::max);
            let ratio = backward_error(cpu, a, b, x)?.max(1e-16) / own_error.max(1e-16);
            figures[1] = Some(figures[1].map_or(ratio, |least: f64| least.min(ratio)));
            Ok(nothing())
        };
        let mut contenders = match peer {
            Peer::Pardiso => {
                let is_hermitian =
                    cpu.materialize(a.adjoint())? == *a || method == Method::Cholesky;
                let system = self.mkl.pardiso(
                    &cpu.band(a, if method == Method::Lu { i64::MIN } else { 0 }..)?,
                    method,
                    is_hermitian,
                );
                let run = move |x: &mut Vec<T>| system.solve(b.as_slice(), x);
                vec![Contender::new("PARDISO", b.as_slice().to_vec(), run, |x, entries| {
                    judge(x, entries)
                })?]
            }
            Peer::Open if is_large && method != Method::Cholesky => Vec::new(),
            Peer::Open => {
                let entries: Vec<_> = a
                    .triplets()
                    .map(|(row, column, it)| Triplet::new(row as u32, column as u32, it))
                    .collect();
                let by_columns = SparseColMat::<u32, T>::try_new_from_triplets(n, n, &entries)?;
                let run = move |(): &mut ()| {
                    let b = faer::ColRef::from_slice(b.as_slice());
                    Ok(match method {
                        Method::Cholesky => by_columns.sp_cholesky(faer::Side::Lower)?.solve(b),
                        _ => by_columns.sp_lu()?.solve(b),
                    })
                };
                vec![Contender::new("faer", (), run, |(), x| {
                    judge(&x.iter().copied().collect::<Vec<_>>(), None)
                })?]
            }
            Peer::Splu => Vec::new(),
        };
        let in_python = match peer {
            Peer::Pardiso => &[],
            Peer::Open => self.petsc.as_slice(),
            Peer::Splu => std::slice::from_ref(&self.scipy),
        };
        for python in in_python {
            for contender in python.solve_directly(method, a, b)? {
                // The digest of one column is that column.
                let x: Vec<_> =
                    contender.digest.sums.iter().map(|&it| T::from_complex64(it)).collect();
                contenders
                    .push(Contender { digest: judge(&x, contender.digest.entries)?, ..contender });
            }
        }
        // The solve in one call sees that a triangle needs no factors, as UMFPACK does.
        let is_triangle = matches!(cpu.bandwidth(a)?, (0, _) | (_, 0));
        let turn = || match is_triangle {
            true => least_time(|| Ok(sparlin::solvers::solve(&Cpu::new(), a, b)?)),
            false => least_time_after(first, || ours(&mut x)),
        };
        let times = race(&nothing(), turn, contenders, Default::default())?;
        // A is read, and the factors are written and then read twice. Ordering counts for nothing.
        let bytes = a.nnz() * (size_of::<T>() + size_of::<u32>()) + 3 * nnz * size_of::<T>();
        let work = Work { bytes, multiply_adds: (operations / 2.0) as usize };
        figures.push(Some(times.ours / self.limits.floor(work)?));
        Ok(Some(Outcome { matrix: name.into(), times, figures }))
    }
}
