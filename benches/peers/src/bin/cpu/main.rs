//! Times the CPU backend beside MKL, SciPy, GraphBLAS, faer, sprs and matrix-market-rs.

mod cases;
mod faer_peer;
mod heap;
mod limits;
mod mkl;
mod mkl_peer;
mod ours;
mod peer;
mod python;
mod sprs_peer;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use sparlin::{Cpu, SimdLevel};
use sparlin_peers::report::Report;
use sparlin_peers::suite::Choice;

use cases::{Bench, Case};
use ours::{COLUMNS, Ours};
use peer::{PeerName, Peers};

const SUITE: [&str; 12] = [
    "stencil7:64",
    "stencil27:40",
    "elasticity:20",
    "uniform:100000,8",
    "G3_circuit",
    "cage11",
    "TSOPF_RS_b39_c30",
    "road-NY",
    "ca-CondMat",
    "bcsstk16",
    "wave",
    "soc-Slashdot0902",
];

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    choice: Choice,
    /// The cases to time [default: all]
    #[arg(long, value_delimiter = ',')]
    cases: Vec<Case>,
    /// The peers to time, which may be none [default: all]
    #[arg(long, value_delimiter = ',', num_args = 0..=1)]
    peers: Option<Vec<PeerName>>,
    /// Hold sparlin and MKL to AVX2
    #[arg(long)]
    avx2: bool,
    /// Leave out the time on one thread, and the serial share
    #[arg(long)]
    quick: bool,
    /// The folder for cpu.md and cpu.svg
    #[arg(long, default_value = "target/peers")]
    out: PathBuf,
    /// The Python environment that has MKL, SciPy and GraphBLAS
    #[arg(long, hide = true, default_value = ".")]
    environment: PathBuf,
}

fn run(args: &Args) -> Result<()> {
    let level = if args.avx2 { SimdLevel::Avx2 } else { Cpu::new().simd() };
    let names = args.peers.as_deref().unwrap_or(PeerName::value_variants());
    let peers = Peers::load(names, &args.environment, args.avx2)?;
    let bench = Bench { ours: Ours::new(level, !args.quick)?, peers };
    let matrices = args.choice.load(&SUITE)?;
    let mut report = Report {
        title: "CPU: the fastest peer's time over sparlin's".into(),
        machine: format!("{:?}", bench.ours.cpu),
        columns: &COLUMNS,
        cases: Vec::new(),
    };
    for &case in if args.cases.is_empty() { Case::value_variants() } else { &args.cases } {
        report.begin_case(&case);
        for matrix in &matrices {
            if let Some(outcome) = bench.run(case, matrix).with_context(|| matrix.name.clone())? {
                report.record(outcome);
            }
        }
    }
    report.machine += &format!(". {}", bench.ours.limits);
    report.finish(&args.out.join("cpu"))
}

fn main() -> Result<()> {
    // As a thread of the pool, the caller takes part in the work, as it does with MKL.
    rayon::ThreadPoolBuilder::new().build()?.install(|| run(&Args::parse()))
}
