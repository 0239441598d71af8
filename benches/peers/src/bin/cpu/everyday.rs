//! The work around the kernels, beside SciPy. `peers.py` has its side of each case.

use anyhow::Result;
use clap::ValueEnum;
use sparlin::{
    Assembly, Build, Coo, Cpu, Csr, Dense, Elementwise, Layout, Norm, Reduce, Reduction, Semiring,
    Structure, gallery, graph, ordering,
};
use sparlin_peers::digest::Digest;
use sparlin_peers::report::Outcome;
use sparlin_peers::suite::{Matrix, bytes};

use crate::cases::{Bench, facts};
use crate::limits::Work;
use crate::peer::Problem;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Task {
    /// Identity
    Identity,
    /// Two diagonals
    Diags,
    /// Kronecker product with a 2×2 matrix
    Kron,
    /// Kronecker sum with a 2×2 matrix
    Kronsum,
    /// Vertical stack
    Vstack,
    /// Horizontal stack
    Hstack,
    /// 2×2 block matrix
    Blocks,
    /// Block diagonal
    BlockDiagonal,
    /// Assembly into a fixed pattern
    Assemble,
    /// Half the rows, by range
    RowRange,
    /// Half the rows, by list
    RowList,
    /// Half the columns, by range
    ColumnRange,
    /// Half the columns, by mask
    ColumnMask,
    /// Permute rows and columns
    Permute,
    /// A diagonal
    Diagonal,
    /// Set the diagonal
    SetDiagonal,
    /// Boundary values
    Boundary,
    /// Elementwise product
    Multiply,
    /// Elementwise maximum
    Maximum,
    /// Elementwise minimum
    Minimum,
    /// Map with position
    Map,
    /// Change of type
    Cast,
    /// Row sums
    RowSums,
    /// Column sums
    ColumnSums,
    /// Row maxima
    RowMaxima,
    /// 1-norm
    Norm1,
    /// Frobenius norm
    Frobenius,
    /// Trace
    Trace,
    /// Symmetry
    Symmetry,
    /// Bandwidth
    Bandwidth,
    /// Min-plus product
    MinPlus,
    /// Product with maxima
    MaxTimes,
    /// Product with means
    MeanTimes,
    /// Or-and product
    OrAnd,
    /// Connected components
    Components,
    /// Strong components
    Strong,
    /// Breadth-first levels
    Levels,
    /// Reverse Cuthill-McKee
    Rcm,
}

/// What a task returns. Making a digest of it is not timed.
enum Answer {
    Sparse(Csr<f64>),
    Single(Csr<f32>),
    Column(Dense<f64>),
    Number(f64),
    Reached(graph::Levels),
    /// The task has changed its copy of the matrix.
    InPlace,
}

impl Answer {
    fn digest(self, changed: &Csr<f64>) -> Digest {
        match self {
            Self::Sparse(c) => Digest::of_sparse(&c),
            Self::Single(c) => Digest::of_sparse(&c),
            Self::Column(c) => Digest::of_dense(&c),
            Self::Number(number) => Digest::of_fn((1, 1), |_, _| number),
            Self::Reached(all) => Digest::of_fn((1, 1), |_, _| all.iter().flatten().count() as f64),
            Self::InPlace => Digest::of_sparse(changed),
        }
    }
}

impl Bench {
    /// `None` if the task needs a square matrix, and this is none.
    pub fn everyday(&self, task: Task, Matrix { name, a, .. }: &Matrix) -> Result<Option<Outcome>> {
        use {Answer::*, Task::*};
        let (rows, cols) = a.shape();
        if rows != cols
            && matches!(
                task,
                Kronsum
                    | Trace
                    | Permute
                    | Boundary
                    | Symmetry
                    | Components
                    | Strong
                    | Levels
                    | Rcm
            )
        {
            return Ok(None);
        }
        // The sums of a stiffness matrix's rows are mere rounding, on which no two libraries agree.
        let a =
            &a.map(|it| if matches!(task, RowSums | ColumnSums | Trace) { it.abs() } else { it })?;
        let (b, x) =
            (&gallery::rows_rotated(a)?, &gallery::random_dense((cols, 1), Layout::RowMajor)?);
        let mut shuffled: Vec<_> = (0..rows).collect();
        shuffled.sort_by_key(|&row| scrambled(row));
        let mask: Vec<_> = (0..cols).map(|column| scrambled(column) < 1 << 31).collect();
        let fixed: Vec<_> = (0..rows).step_by(16).collect();
        let small = Csr::<f64>::from_triplets((2, 2), [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
        let twice =
            a.triplets().chain(a.triplets()).take(if task == Assemble { usize::MAX } else { 0 });
        let twice = Coo::<f64>::from_triplets(a.shape(), twice)?;
        let assembly = Assembly::new(&twice)?;

        let run = |cpu: &Cpu, (copy, y): &mut (Csr<f64>, Vec<f64>)| {
            let mut over = |semiring| cpu.spmm_over(semiring, a, x, &mut *y).map(|()| InPlace);
            Ok(match task {
                Identity => Sparse(cpu.identity(rows)?),
                Kronsum => Sparse(cpu.kronsum(a, &small)?),
                Diags => Sparse(cpu.diags((cols + 1, cols), [(-1, x), (0, x)])?),
                Kron => Sparse(cpu.kron(a, &small)?),
                Vstack => Sparse(cpu.vstack([a, b])?),
                Hstack => Sparse(cpu.hstack([a, b])?),
                Blocks => Sparse(cpu.block_matrix([[Some(a), Some(b)], [Some(b), None]])?),
                BlockDiagonal => Sparse(cpu.block_diagonal([a, b])?),
                Assemble => {
                    cpu.assemble(&assembly, twice.view().values(), copy).map(|()| InPlace)?
                }
                RowRange => Sparse(cpu.select(a, rows / 4..rows * 3 / 4, ..)?),
                RowList => Sparse(cpu.select(a, &shuffled[..rows / 2], ..)?),
                ColumnRange => Sparse(cpu.select(a, .., cols / 4..cols * 3 / 4)?),
                ColumnMask => Sparse(cpu.select(a, .., &mask)?),
                Permute => Sparse(cpu.permute(a, Some(&shuffled), Some(&shuffled))?),
                Diagonal => Column(cpu.diagonal_at(a, 1)?),
                SetDiagonal => cpu.set_diagonal(0, &[2.0], copy).map(|()| InPlace)?,
                Boundary => cpu.zero_rows_and_columns(&fixed, 1.0, x, copy, y).map(|()| InPlace)?,
                Multiply => Sparse(cpu.multiply(a, b)?),
                Maximum => Sparse(cpu.maximum(a, b)?),
                Minimum => Sparse(cpu.minimum(a, b)?),
                Map => Sparse(cpu.map_indexed(a, |row, column, it| (row + column) as f64 * it)?),
                Cast => Single(cpu.cast(a)?),
                RowSums => Column(cpu.reduce_rows(Reduction::Sum, a)?),
                ColumnSums => Column(cpu.reduce_columns(Reduction::Sum, a)?),
                RowMaxima => Column(cpu.reduce_rows(Reduction::Max, a)?),
                Norm1 => Number(cpu.norm(Norm::One, a)?),
                Frobenius => Number(cpu.norm(Norm::Frobenius, a)?),
                Trace => Number(cpu.trace(a)?),
                Symmetry => Number(cpu.is_symmetric(a, 0.0)?.into()),
                Bandwidth => {
                    Number(cpu.bandwidth(a).map(|(below, above)| below.max(above))? as f64)
                }
                MinPlus => over(Semiring::MinPlus)?,
                MaxTimes => over(Semiring::Max)?,
                MeanTimes => over(Semiring::Mean)?,
                OrAnd => over(Semiring::OrAnd)?,
                Components => Number(graph::connected_components(cpu, a)?.count() as f64),
                Strong => Number(graph::strong_components(cpu, a)?.count() as f64),
                Levels => Reached(graph::breadth_first_levels(cpu, a, &[rows / 2])?),
                Rcm => Number(ordering::reverse_cuthill_mckee(cpu, a)?.len() as f64),
            })
        };
        let digest = |(copy, y): &(Csr<f64>, Vec<f64>), answer: Answer| match task {
            MinPlus | MaxTimes | MeanTimes | OrAnd => {
                Digest::of_fn((rows, 1), |row, _| if y[row].is_finite() { y[row] } else { 0.0 })
            }
            _ => answer.digest(copy),
        };
        let spelling = task.to_possible_value().expect("none is hidden");
        let peers = self.peers.enter(Problem::Everyday(spelling.get_name(), [a, b], x))?;
        let facts = facts(name, Work { bytes: bytes(a), multiply_adds: 0 });
        self.ours.measure(facts, (a.clone(), vec![0.0; rows]), run, digest, peers).map(Some)
    }
}

/// `peers.py` computes the same. No two numbers below 2³² give the same.
fn scrambled(number: usize) -> u32 {
    (number as u32).wrapping_mul(2_654_435_761)
}
