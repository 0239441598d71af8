//! Times the CUDA backend beside cuSPARSE and cuBLAS.

mod cases;
mod cusparse;
mod dense;
mod dense_results;
mod formats;
mod learning;
mod operands;
mod ours;
mod preconditioning;
mod solvers;
mod sparse_results;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use sparlin_peers::report::Report;
use sparlin_peers::suite::Choice;

use cases::{Case, Suite};
use ours::{Bench, COLUMNS, Extent};

const SUITE: [&str; 14] = [
    "stencil7:128",
    "stencil27:80",
    "elasticity:40",
    "rmat:20,16",
    "uniform:1000000,8",
    "uniform:3000,300",
    "G3_circuit",
    "FEM_3D_thermal1",
    "web-NotreDame",
    "TSOPF_RS_b39_c30",
    "cage11",
    "wave",
    "road-NY",
    "soc-Slashdot0902",
];
const BLOCK_SUITE: [&str; 6] =
    ["bcsstk16", "wiki-Vote*4", "blocks:40,3", "blocks:32,4", "blocks:20,8", "blocks:13,16"];
/// About 10⁵ and 10⁶ rows.
const GRIDS: [&str; 2] = ["poisson:316", "poisson:1000"];

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    choice: Choice,
    /// The cases to time [default: all]
    #[arg(long, value_delimiter = ',')]
    cases: Vec<Case>,
    /// Time dense BLAS beside cuBLAS and the bandwidth instead: these cases, or else all
    #[arg(long, value_delimiter = ',', num_args = 0..=1, require_equals = true)]
    dense: Option<Vec<sparlin_peers::dense::Case>>,
    /// Time solvers beside the CPU backend instead: these cases, or else all
    #[arg(long, value_delimiter = ',', num_args = 0..=1, require_equals = true)]
    solvers: Option<Vec<solvers::Case>>,
    /// What to run
    #[arg(long, default_value = "all")]
    extent: Extent,
    /// The folder for gpu.md and gpu.svg
    #[arg(long, default_value = "target/peers")]
    out: PathBuf,
}

fn run(args: &Args) -> Result<()> {
    let bench = Bench::new(args.extent)?;
    if let Some(cases) = &args.dense {
        let title = "GPU, dense: cuBLAS's time, or the bandwidth's, over sparlin's";
        let report = sparlin_peers::dense::compare(&bench.gpu, &bench, cases, title)?;
        return Report { machine: bench.to_string(), ..report }.finish(&args.out.join("gpu-dense"));
    }
    if let Some(cases) = &args.solvers {
        return solvers::compare(&bench, cases, &args.choice)?
            .finish(&args.out.join("gpu-solvers"));
    }
    let cases = if args.cases.is_empty() { Case::value_variants() } else { &args.cases };
    let load = |suite| match cases.iter().any(|case| case.suite() == suite) {
        true => args.choice.load([&SUITE[..], &BLOCK_SUITE, &GRIDS][suite as usize]),
        false => Ok(Vec::new()),
    };
    let matrices = [load(Suite::Entries)?, load(Suite::Blocks)?, load(Suite::Grids)?];
    let mut report = Report {
        title: "GPU: cuSPARSE's time over sparlin's".into(),
        machine: bench.to_string(),
        columns: &COLUMNS,
        cases: Vec::new(),
    };
    for &case in cases {
        report.begin_case(&case);
        for matrix in &matrices[case.suite() as usize] {
            if let Some(outcome) = bench.run(case, matrix).with_context(|| matrix.name.clone())? {
                report.record(outcome);
            }
        }
    }
    report.finish(&args.out.join("gpu"))
}

fn main() -> Result<()> {
    run(&Args::parse())
}
