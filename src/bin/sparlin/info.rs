//! The `info` verb.

use std::io::{Write, stdout};

use anyhow::Result;
use serde_json::json;
use sparlin::io::{Field, Header, Symmetry};
use sparlin::{Backend, Cpu, Index, Scalar};

use crate::args::Info;
use crate::positions::Positions;

const BLOCK_DIMS: [usize; 7] = [2, 3, 4, 5, 6, 8, 16];

struct Facts {
    shape: (usize, usize),
    nnz: usize,
    field: Field,
    symmetry: Symmetry,
    /// The least, the median and the most.
    row_lengths: [usize; 3],
    empty_rows: usize,
    /// Below the diagonal, and above.
    bandwidth: (usize, usize),
    missing_diagonal: usize,
    /// `None` unless the matrix is square.
    levels: Option<usize>,
    /// For each of `BLOCK_DIMS`, the share of the blocks' elements that are entries.
    block_fill: Vec<f64>,
}

pub fn run<T: Scalar, I: Index>(
    args: &Info,
    header: Option<Header>,
    positions: &Positions<T, I>,
) -> Result<()> {
    let (a, (rows, cols)) = (&positions.matrix, positions.shape);
    let offsets = a.row_offsets().zip(a.row_offsets().skip(1));
    let mut lengths: Vec<_> =
        offsets.map(|(start, end)| end - start).filter(|&it| it > 0).collect();
    lengths.sort_unstable();
    let empty_rows = rows - lengths.len();
    let length = |at: usize| at.checked_sub(empty_rows).and_then(|at| lengths.get(at).copied());
    let reach = |(below, above): (usize, usize), (row, column): (usize, usize)| {
        (below.max(row.saturating_sub(column)), above.max(column.saturating_sub(row)))
    };
    let generated = if T::IS_COMPLEX { Field::Complex } else { Field::Real };
    let facts = Facts {
        shape: positions.shape,
        nnz: a.nnz(),
        field: header.map_or(generated, |header| header.field),
        symmetry: header.map_or(Symmetry::General, |header| header.symmetry),
        row_lengths: [0, rows / 2, rows.saturating_sub(1)].map(|at| length(at).unwrap_or(0)),
        empty_rows,
        bandwidth: positions.iter().fold((0, 0), reach),
        missing_diagonal: rows.min(cols) - positions.iter().filter(|it| it.0 == it.1).count(),
        levels: (rows == cols)
            .then(|| Cpu::new().analyze_triangular(a.lower()))
            .transpose()?
            .map(|info| info.levels()),
        block_fill: BLOCK_DIMS.iter().map(|&dim| block_fill(positions, dim)).collect(),
    };
    Ok(writeln!(stdout(), "{}", if args.json { facts.json() } else { facts.table() })?)
}

fn block_fill<T: Scalar, I: Index>(positions: &Positions<T, I>, dim: usize) -> f64 {
    let mut places = positions.iter().map(|(row, column)| (row / dim, column / dim)).peekable();
    let (mut blocks, mut block_columns) = (0, Vec::new());
    while let Some(&(block_row, _)) = places.peek() {
        block_columns.clear();
        while let Some((_, block_column)) = places.next_if(|place| place.0 == block_row) {
            block_columns.push(block_column);
        }
        block_columns.sort();
        block_columns.dedup();
        blocks += block_columns.len();
    }
    positions.matrix.nnz() as f64 / (blocks * dim * dim).max(1) as f64
}

impl Facts {
    fn mean_row_length(&self) -> f64 {
        self.nnz as f64 / self.shape.0.max(1) as f64
    }

    fn json(&self) -> String {
        let [least, median, most] = self.row_lengths;
        let fill = BLOCK_DIMS
            .iter()
            .zip(&self.block_fill)
            .map(|(dim, fill)| (dim.to_string(), json!(fill)));
        json!({
            "rows": self.shape.0,
            "cols": self.shape.1,
            "nnz": self.nnz,
            "field": self.field.to_string(),
            "symmetry": self.symmetry.to_string(),
            "row_length": { "min": least, "median": median, "mean": self.mean_row_length(), "max": most },
            "empty_rows": self.empty_rows,
            "bandwidth": { "lower": self.bandwidth.0, "upper": self.bandwidth.1 },
            "missing_diagonal": self.missing_diagonal,
            "levels": self.levels,
            "block_fill": fill.collect::<serde_json::Map<_, _>>(),
        })
        .to_string()
    }

    fn table(&self) -> String {
        let ([least, median, most], mean) = (self.row_lengths, self.mean_row_length());
        let fill = BLOCK_DIMS
            .iter()
            .zip(&self.block_fill)
            .map(|(dim, fill)| format!("{dim}×{dim} {:.0}%", 100.0 * fill));
        let lines = [
            ("shape", format!("{} × {}", self.shape.0, self.shape.1)),
            ("entries", self.nnz.to_string()),
            ("field", self.field.to_string()),
            ("symmetry", self.symmetry.to_string()),
            (
                "row lengths",
                format!(
                    "{least} to {most}, median {median}, mean {mean:.1}; {} empty",
                    self.empty_rows
                ),
            ),
            (
                "bandwidth",
                format!("{} below the diagonal, {} above", self.bandwidth.0, self.bandwidth.1),
            ),
            ("missing diagonal", self.missing_diagonal.to_string()),
            (
                "levels",
                self.levels.map_or("none: not square".into(), |levels| {
                    format!("{levels} in the lower triangle")
                }),
            ),
            ("block fill", fill.collect::<Vec<_>>().join(", ")),
        ];
        lines.map(|(name, value)| format!("{name:<18}{value}")).join("\n")
    }
}
