//! Times sparlin beside MKL and sprs in double precision, and prints Markdown tables.

mod cases;
mod mkl;
mod race;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use sparlin::io::{Field, Reader};
use sparlin::{Cpu, Csr, gallery};

use cases::{Case, Times};

const PEERS: [&str; 2] = ["MKL", "sprs"];
const SUITE_FILES: [&str; 8] = [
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
    /// MKL's libmkl_rt
    #[arg(long)]
    mkl: PathBuf,
    /// Time the real, square matrices of this folder [default: the suite, from SPARLIN_TEST_DATA]
    folder: Option<PathBuf>,
    /// The cases to time [default: all]
    #[arg(long, value_delimiter = ',')]
    cases: Vec<Case>,
}

fn suite() -> Result<Vec<(String, Csr<f64>)>> {
    let mut matrices = vec![
        ("stencil7:64".to_owned(), gallery::stencil7(64)?),
        ("stencil27:40".to_owned(), gallery::stencil27(40)?),
        ("elasticity:20".to_owned(), gallery::blocks(20, 3)?),
        ("uniform:100000,8".to_owned(), gallery::uniform(100_000, 8)?),
    ];
    let Some(data) = std::env::var_os("SPARLIN_TEST_DATA") else {
        eprintln!("SPARLIN_TEST_DATA is not set, so only the generated matrices are timed");
        return Ok(matrices);
    };
    for name in SUITE_FILES {
        let path = Path::new(&data).join(format!("matrices/{name}.mtx.gz"));
        matrices.push((
            name.to_owned(),
            Reader::open(&path).with_context(|| path.display().to_string())?.read_csr()?,
        ));
    }
    Ok(matrices)
}

fn folder(folder: &Path) -> Result<Vec<(String, Csr<f64>)>> {
    let mut matrices = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match Reader::open(&path).map(|reader| (reader.header(), reader)) {
            Ok((header, reader))
                if header.field != Field::Complex && header.shape.0 == header.shape.1 =>
            {
                matrices.push((name, reader.read_csr()?));
            }
            Ok(_) => eprintln!("skipping {name}: it is complex, or not square"),
            Err(error) => eprintln!("skipping {name}: {error}"),
        }
    }
    matrices.sort_by(|left, right| left.0.cmp(&right.0));
    Ok(matrices)
}

/// A peer's best time over ours.
fn ratio(times: &Times, peer: &str) -> Option<f64> {
    Some(
        times.iter().filter(|(name, _)| *name == peer).map(|&(_, time)| time).reduce(f64::min)?
            / times[0].1,
    )
}

/// The geometric mean, and the worst case.
fn summary(results: &[(&str, Times)], peer: &str) -> String {
    let ratios: Vec<_> =
        results.iter().filter_map(|(name, times)| Some((ratio(times, peer)?, name))).collect();
    let Some((worst, name)) = ratios.iter().min_by(|left, right| left.0.total_cmp(&right.0)) else {
        return " | ".into();
    };
    let mean =
        (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    format!("{mean:.2}× | {worst:.2}× ({name})")
}

fn run(args: &Args) -> Result<()> {
    let (cpu, matrices) = (Cpu::new(), args.folder.as_deref().map_or_else(suite, folder)?);
    let mkl = mkl::Mkl::load(&args.mkl, cpu.threads())?;
    println!(
        "{cpu:?}\n\n| Case | Against MKL | Worst | Against sprs | Worst |\n|---|---|---|---|---|"
    );
    for &case in if args.cases.is_empty() { Case::value_variants() } else { &args.cases } {
        let label = case.to_possible_value().expect("no case is hidden");
        let mut results = Vec::new();
        for (name, a) in &matrices {
            let Some(times) = cases::run(case, &cpu, &mkl, a).with_context(|| name.clone())? else {
                continue;
            };
            let each =
                times.iter().map(|(contender, time)| format!("{contender} {:.3} ms", 1e3 * time));
            eprintln!("{} {name}: {}", label.get_name(), each.collect::<Vec<_>>().join(", "));
            results.push((name.as_str(), times));
        }
        println!(
            "| {} | {} |",
            label.get_name(),
            PEERS.map(|peer| summary(&results, peer)).join(" | ")
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    // As a thread of the pool, the caller takes part in the work, as it does with MKL.
    rayon::ThreadPoolBuilder::new().build()?.install(|| run(&Args::parse()))
}
