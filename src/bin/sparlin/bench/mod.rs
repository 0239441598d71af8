//! The `bench` verb: time an operation on each matrix, check it, and report.

mod cases;
mod check;
mod timing;

use std::io::{Write, stdout};

use anyhow::{Result, ensure};
use serde_json::json;
use sparlin::{Backend, Index, Scalar};

use crate::args::{Bench, BenchOp, Common, ScalarType, spelling};
use crate::dispatch::{self, Job};
use crate::inputs::Inputs;
use crate::progress::Progress;
use check::Verdict;
use timing::Measurement;

struct Run<'a> {
    common: &'a Common,
    args: &'a Bench,
    matrix: &'a str,
    is_first: bool,
}

pub fn run(common: &Common, args: &Bench) -> Result<()> {
    args.matrices.iter().enumerate().try_for_each(|(number, matrix)| {
        dispatch::run(
            common,
            Inputs::open(&[matrix], common.files)?,
            &[],
            &Run { common, args, matrix, is_first: number == 0 },
        )
    })
}

impl Job for Run<'_> {
    fn run<T: Scalar, I: Index, B: Backend>(
        &self,
        on: &B,
        mut inputs: Inputs,
        scalar: ScalarType,
    ) -> Result<()> {
        let a = inputs.sparse::<T, I>(self.matrix)?;
        let progress = Progress::start(format!("timing {}", self.matrix));
        let measurement = cases::measure(on, self.args, &a)?;
        drop(progress);
        let report = if self.args.json {
            self.json(scalar, &measurement)
        } else {
            self.line(scalar, &measurement)
        };
        writeln!(stdout(), "{report}")?;

        let Verdict { error, is_sound } = measurement.verdict;
        ensure!(
            is_sound,
            "{}: the result failed its check, with an error of {error:e}",
            self.matrix
        );
        Ok(())
    }
}

impl Run<'_> {
    fn cols(&self) -> Option<usize> {
        matches!(self.args.op, BenchOp::Spmm | BenchOp::Trsm).then(|| self.args.cols.get())
    }

    fn json(&self, scalar: ScalarType, measurement: &Measurement) -> String {
        json!({
            "op": spelling(self.args.op),
            "matrix": self.matrix,
            "device": spelling(self.common.device),
            "type": spelling(scalar),
            "cols": self.args.cols,
            "block_dim": self.args.block_dim,
            "layout": spelling(self.args.layout),
            "threads": rayon::current_num_threads(),
            "setup_s": measurement.setup,
            "first_s": measurement.first,
            "min_s": measurement.min(),
            "median_s": measurement.median(),
            "runs": measurement.times.len(),
            "gflops": measurement.flops / measurement.min() / 1e9,
            "gbytes_per_s": measurement.bytes / measurement.min() / 1e9,
            "error": measurement.verdict.error,
        })
        .to_string()
    }

    fn line(&self, scalar: ScalarType, measurement: &Measurement) -> String {
        let width =
            self.args.matrices.iter().map(|name| name.chars().count()).max().unwrap_or(0).max(6);
        let row = |name: &str, cells: [String; 8]| {
            format!("{name:<width$}{}", cells.map(|cell| format!("{cell:>10}")).concat())
        };
        let [setup, first, min, median] =
            [measurement.setup, measurement.first, measurement.min(), measurement.median()]
                .map(|seconds| format!("{:.3}", 1e3 * seconds));
        let [gflops, gbytes] = [measurement.flops, measurement.bytes]
            .map(|amount| format!("{:.2}", amount / measurement.min() / 1e9));
        let error = format!("{:.1e}", measurement.verdict.error);
        let line =
            row(self.matrix, [spelling(scalar), setup, first, min, median, gflops, gbytes, error]);
        if !self.is_first {
            return line;
        }
        let titles =
            ["type", "setup ms", "first ms", "min ms", "median ms", "GFLOP/s", "GB/s", "error"];
        format!(
            "{}{} on {}, {} threads\n{}\n{line}",
            spelling(self.args.op),
            self.cols().map(|cols| format!(" with {cols} columns")).unwrap_or_default(),
            spelling(self.common.device),
            rayon::current_num_threads(),
            row("matrix", titles.map(String::from)),
        )
    }
}
