//! The `reorder` verb.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use sparlin::io::{Field, FileKind, Writer};
use sparlin::{Backend, Cpu, Dense, Index, Layout, Reduce, Scalar, Structure, ordering};

use crate::inputs::Inputs;
use crate::output;
use crate::progress::Progress;

#[derive(Args)]
pub struct Reorder {
    /// The square matrix
    pub a: String,
    /// What the order is for
    #[arg(long, value_enum)]
    method: Ordering,
    /// Where to write the reordered matrix, or - for standard output [default: print a summary]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Where to write the order, as a column with the old number of each new row
    #[arg(long, value_name = "FILE")]
    pub permutation: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Ordering {
    /// Reverse Cuthill-McKee, for a narrow band
    Rcm,
    /// Approximate minimum degree, for little fill
    Amd,
    /// Nested dissection, for little fill in large meshes
    Nd,
    /// Colour by colour, for few levels
    #[value(alias = "colour")]
    Color,
}

pub fn run<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Reorder,
) -> Result<()> {
    let (cpu, a) = (Cpu::new(), inputs.sparse::<T, I>(&args.a)?);
    let progress = Progress::start("ordering");
    let order = match args.method {
        Ordering::Rcm => ordering::reverse_cuthill_mckee(&cpu, &a),
        Ordering::Amd => ordering::amd(&cpu, &a),
        Ordering::Nd => ordering::nested_dissection(&cpu, &a),
        Ordering::Color => ordering::by_color(&cpu, &a),
    }?;
    let b = on.permute(&a.upload(on)?, Some(&order), Some(&order))?.into_host(on)?;
    drop(progress);

    // The order comes first, since the matrix may replace the input that it was found from.
    if let Some(path) = &args.permutation {
        let base = inputs.files.base() as usize;
        let column = Dense::from_fn((order.len(), 1), Layout::RowMajor, |row, _| {
            (order[row] + base) as f64
        })?;
        let is_market = FileKind::of_name(path).is_none_or(|kind| kind == FileKind::MatrixMarket);
        let writer = if is_market { Writer::new().field(Field::Integer) } else { Writer::new() };
        output::write(writer, path, &column).context("the permutation")?;
    }
    output::sparse(inputs.files, args.output.as_deref(), &b)?;
    if args.output.is_none() {
        let [before, after] =
            [&a, &b].map(|it| cpu.bandwidth(it).map(|(below, above)| below.max(above)));
        writeln!(stdout(), "bandwidth {}, and before {}", after?, before?)?;
    }
    Ok(())
}
