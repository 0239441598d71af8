//! Factorisations and multigrid on the GPU, beside the CPU backend on the same machine.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use sparlin::direct::{Factorization, Method, Options, Ordering};
use sparlin::solvers::{Multigrid, Solver};
use sparlin::{Backend, Cpu, Csr, Dense, Layout, gallery};
use sparlin_peers::race::Times;
use sparlin_peers::report::{Column, Outcome, Report};
use sparlin_peers::suite::Choice;

use crate::ours::{Bench, Extent};

/// Less half its diagonal, a cube is singular if its side is one less than a multiple of three.
const FACTORISED: [&str; 4] = ["poisson3d:64", "poisson3d:82", "poisson3d:100", "solid:40"];
const ITERATED: [&str; 3] = ["poisson:2000", "poisson3d:128", "poisson3d:256"];

const COLUMNS: [Column; 1] = [Column { title: "Second phase", unit: "×", with_largest: false }];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Case {
    /// Cholesky: refactoring, and then a refined solve
    Cholesky,
    /// LDLᵀ of the matrix less half its diagonal: likewise
    Ldlt,
    /// LU: likewise
    Lu,
    /// AMG-CG: set-up with the solve, and then the solve alone
    Multigrid,
}

pub fn compare(bench: &Bench, cases: &[Case], choice: &Choice) -> Result<Report> {
    let title = "GPU, solvers: the CPU backend's time over the GPU's".into();
    let mut report =
        Report { title, machine: bench.to_string(), columns: &COLUMNS, cases: Vec::new() };
    for &case in if cases.is_empty() { Case::value_variants() } else { cases } {
        report.begin_case(&case);
        for matrix in choice.load(if case == Case::Multigrid { &ITERATED } else { &FACTORISED })? {
            let system = System::new(case, matrix.a)?;
            let [ours, second] =
                system.times(&bench.gpu, if bench.extent == Extent::Once { 1 } else { 3 })?;
            let peer =
                (bench.extent >= Extent::Peer).then(|| system.times(&Cpu::new(), 2)).transpose()?;
            let peers = peer.iter().map(|[first, _]| ("CPU".into(), *first)).collect();
            let figures = vec![peer.map(|[_, other]| other / second)];
            report.record(Outcome { matrix: matrix.name, times: Times { ours, peers }, figures });
        }
    }
    Ok(report)
}

struct System {
    a: Csr<f64>,
    /// `None` for multigrid.
    options: Option<Options>,
}

impl System {
    fn new(case: Case, mut a: Csr<f64>) -> Result<Self> {
        let (cpu, method) = match case {
            Case::Cholesky => (Cpu::new(), Method::Cholesky),
            Case::Ldlt => (Cpu::new(), Method::Ldlt),
            Case::Lu => (Cpu::new(), Method::Lu),
            Case::Multigrid => return Ok(Self { a, options: None }),
        };
        if case == Case::Ldlt {
            a = cpu.map_indexed(&a, |row, column, it| if row == column { 0.5 * it } else { it })?;
        }
        let options = Options::new().method(method).ordering(Ordering::NestedDissection);
        Ok(Self { a, options: Some(options) })
    }

    /// The least seconds of each phase in so many turns.
    fn times(&self, on: &impl Backend, turns: usize) -> Result<[f64; 2]> {
        let (a, shape) = (self.a.upload(on)?, (self.a.shape().0, 1));
        let b = gallery::random_dense(shape, Layout::RowMajor)?.upload(on)?;
        let mut factors =
            self.options.as_ref().map(|it| Factorization::new(on, &a, it)).transpose()?;
        let mut least = [f64::INFINITY; 2];
        for _ in 0..turns {
            let (mut x, start) = (Dense::zeros(on, shape, Layout::RowMajor)?, Instant::now());
            let seconds = || on.synchronize().map(|()| start.elapsed().as_secs_f64());
            let times = if let Some(factors) = &mut factors {
                let factorised = factors.refactor(on, &a).and_then(|()| seconds())?;
                factors.solve(on, &b, &mut x)?;
                [factorised, seconds()? - factorised]
            } else {
                let (m, a, set_up) = (Multigrid::new(on, &a)?, on.prepare_spmm(&a)?, seconds()?);
                ensure!(
                    Solver::cg().solve(on, &a, &m, &b, &mut x)?.converged(),
                    "CG does not converge"
                );
                [seconds()?, seconds()? - set_up]
            };
            least = [0, 1].map(|phase| times[phase].min(least[phase]));
        }
        Ok(least)
    }
}
