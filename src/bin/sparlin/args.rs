//! The command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand, ValueEnum};
use sparlin::{Complex64, Cpu};

use crate::files::Files;
use crate::reorder::Reorder;
use crate::solve::Solve;
use crate::spectrum::{Eigs, Svds};

/// Sparse matrix products, solvers and eigenvalues, on the CPU or a CUDA GPU.
#[derive(Parser)]
#[command(name = "sparlin", version, after_help = OPERANDS)]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
    #[command(flatten)]
    pub common: Common,
}

pub const OPERANDS: &str = "\
A matrix is a file (.mtx, .npz, .npy, .csv, .tsv, .txt or .edges, perhaps with .gz or .bz2, or a
SuiteSparse .tar.gz), - for standard input, or one of stencil7:N, stencil27:N, blocks:N,D,
elasticity:N, uniform:N,D, rmat:S,D, hubs:N,H, rectangle:M,N,D and pruned:M,N,P.
A dense operand B may also be ones:N or random:N, with N columns.";

#[derive(Args)]
#[command(next_help_heading = "Options of every verb")]
pub struct Common {
    /// Where to compute
    #[arg(long, global = true, value_enum, default_value_t = Device::Cpu)]
    pub device: Device,
    /// CPU threads [default: one for each core, which ranks on one machine divide]
    #[arg(long, global = true, value_name = "N", value_parser = thread_count)]
    pub threads: Option<NonZeroUsize>,
    /// Scalar type [default: f64, or c64 if an input or a scalar is complex]
    #[arg(long = "type", global = true, value_enum, value_name = "TYPE")]
    pub scalar: Option<ScalarType>,
    /// Refuse work that would take the process above this size, such as 2GiB [default: what the
    /// system allows]
    #[arg(long, global = true, value_name = "SIZE")]
    pub max_memory: Option<ByteSize>,
    /// Instruction set of the CPU kernels [default: the best there is]
    #[arg(long, global = true, value_enum, value_name = "LEVEL")]
    pub simd: Option<Simd>,
    #[command(flatten)]
    pub files: Files,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Sparse × dense: C = α·op(A)·op(B) + β·C0
    Spmm(Spmm),
    /// Sparse × sparse: C = α·op(A)·op(B) + β·D
    Spgemm(Spgemm),
    /// Sparse + sparse: C = α·A + β·B
    Add(Add),
    /// Triangular solve: op(A)·X = α·op(B)
    Trsm(Trsm),
    /// Solve A·X = B, or its least-squares problem
    Solve(Solve),
    /// A few eigenvalues and vectors of a symmetric (Hermitian) matrix
    Eigs(Eigs),
    /// The largest few singular values
    Svds(Svds),
    /// Write a matrix again, in the format that the output's name says
    Convert(Convert),
    /// Reorder a square matrix's rows and columns alike
    Reorder(Reorder),
    /// Describe a matrix
    Info(Info),
    /// Draw a matrix's pattern
    Spy(Spy),
    /// Time an operation, and check its result
    Bench(Bench),
}

/// What the verbs of a formula have in common.
#[derive(Args)]
#[command(after_help = OPERANDS)]
pub struct Formula {
    /// The left operand
    pub a: String,
    /// The right operand
    pub b: String,
    /// Where to write the result, or - for standard output [default: print a summary]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// α, such as 2, -0.5 or 1+2i
    #[arg(long, value_name = "X", default_value = "1", allow_hyphen_values = true, value_parser = scalar)]
    pub alpha: Complex64,
}

#[derive(Args)]
pub struct Ops {
    /// Transpose A (t), or conjugate it too (h)
    #[arg(long, value_enum, default_value_t = Op::N)]
    pub op_a: Op,
    /// Transpose B (t), or conjugate it too (h)
    #[arg(long, value_enum, default_value_t = Op::N)]
    pub op_b: Op,
}

#[derive(Args)]
pub struct Spread {
    /// Spread the matrices over the ranks that mpirun starts
    #[arg(long)]
    pub distributed: bool,
}

#[derive(Args)]
pub struct Spmm {
    #[command(flatten)]
    pub formula: Formula,
    /// β [default: 1]
    #[arg(long, value_name = "X", requires = "c", allow_hyphen_values = true, value_parser = scalar)]
    pub beta: Option<Complex64>,
    /// Convert A to BSR with blocks of this size
    #[arg(long, value_name = "D")]
    pub block_dim: Option<NonZeroUsize>,
    /// The dense matrix to add
    #[arg(long, value_name = "C0")]
    pub c: Option<String>,
    #[command(flatten)]
    pub ops: Ops,
    #[command(flatten)]
    pub spread: Spread,
}

#[derive(Args)]
pub struct Spgemm {
    #[command(flatten)]
    pub formula: Formula,
    /// β [default: 1]
    #[arg(long, value_name = "X", requires = "d", allow_hyphen_values = true, value_parser = scalar)]
    pub beta: Option<Complex64>,
    /// The sparse matrix to add
    #[arg(long, value_name = "D")]
    pub d: Option<String>,
    /// Compute only the positions that this matrix stores
    #[arg(long, value_name = "M")]
    pub mask: Option<String>,
    #[command(flatten)]
    pub ops: Ops,
    #[command(flatten)]
    pub spread: Spread,
}

#[derive(Args)]
pub struct Add {
    #[command(flatten)]
    pub formula: Formula,
    /// β
    #[arg(long, value_name = "X", default_value = "1", allow_hyphen_values = true, value_parser = scalar)]
    pub beta: Complex64,
    #[command(flatten)]
    pub spread: Spread,
}

#[derive(Args)]
pub struct Trsm {
    #[command(flatten)]
    pub formula: Formula,
    #[command(flatten)]
    pub triangle: TriangleFlags,
    /// Convert A to BSR with blocks of this size
    #[arg(long, value_name = "D")]
    pub block_dim: Option<NonZeroUsize>,
    /// Take the diagonal as ones, without reading it
    #[arg(long)]
    pub unit_diagonal: bool,
    #[command(flatten)]
    pub ops: Ops,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct TriangleFlags {
    /// Read the lower triangle of A as stored, before --op-a
    #[arg(long)]
    pub lower: bool,
    /// Read the upper triangle of A as stored, before --op-a
    #[arg(long)]
    pub upper: bool,
}

#[derive(Args)]
pub struct Convert {
    /// The matrix
    pub a: String,
    /// Where to write it, or - for standard output [default: print a summary]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Info {
    /// The matrix
    pub a: String,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Spy {
    /// The matrix
    pub a: String,
    /// Write a PNG, or - for standard output [default: draw in the terminal]
    #[arg(short, long, value_name = "PICTURE.png")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
#[command(after_help = OPERANDS)]
pub struct Bench {
    /// What to time
    pub op: BenchOp,
    /// The matrices to time it on
    #[arg(required = true, value_name = "A")]
    pub matrices: Vec<String>,
    /// Columns of the dense operands of spmm and trsm
    #[arg(long, value_name = "N", default_value = "1")]
    pub cols: NonZeroUsize,
    /// Layout of the dense operands
    #[arg(long, value_enum, default_value_t = DenseLayout::Row)]
    pub layout: DenseLayout,
    /// Convert A to BSR with blocks of this size
    #[arg(long, value_name = "D")]
    pub block_dim: Option<NonZeroUsize>,
    /// Print one JSON object for each matrix
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Device {
    Cpu,
    Cuda,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ScalarType {
    F32,
    F64,
    C32,
    C64,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Simd {
    Portable,
    Avx2,
    Avx512,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Op {
    N,
    T,
    H,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum BenchOp {
    Spmm,
    Spgemm,
    SpgemmReuse,
    Add,
    Trsm,
    Read,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DenseLayout {
    Row,
    Col,
}

/// A value as it is spelled on the command line.
pub fn spelling(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

pub fn scalar(text: &str) -> Result<Complex64, &'static str> {
    let number: Complex64 =
        text.parse().map_err(|_| "expected a number such as 2, -0.5 or 1+2i")?;
    check_range(text).map(|()| number)
}

/// Parsing turns a number that is too large into infinity, and one that is too small into zero.
fn check_range(text: &str) -> Result<(), &'static str> {
    let mut parts = vec![String::new()];
    for letter in text.to_lowercase().chars() {
        let part = parts.last_mut().expect("there is one");
        match letter {
            '+' | '-' if !part.ends_with('e') => parts.push(String::new()),
            '0'..='9' | '.' | 'e' | '+' | '-' => part.push(letter),
            _ => {}
        }
    }
    let is_lost = |part: &String| {
        let has_digit = part.split('e').take(1).any(|it| it.contains(|it| matches!(it, '1'..='9')));
        has_digit && part.parse().is_ok_and(|it: f64| it == 0.0 || it.is_infinite())
    };
    if parts.iter().any(is_lost) { Err("it is beyond the range of f64") } else { Ok(()) }
}

pub fn tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|it| (0.0..f64::INFINITY).contains(it));
    number.ok_or("expected a finite number that is zero or more, such as 1e-8")
}

fn thread_count(text: &str) -> Result<NonZeroUsize, String> {
    let count = text.parse().ok().filter(|it: &NonZeroUsize| it.get() <= Cpu::MOST_THREADS);
    count.ok_or_else(|| format!("expected a number of threads from 1 to {}", Cpu::MOST_THREADS))
}

impl Verb {
    /// Whether it is to be spread over ranks, if it can be.
    pub fn spread(&self) -> Option<bool> {
        match self {
            Self::Spmm(Spmm { spread, .. })
            | Self::Spgemm(Spgemm { spread, .. })
            | Self::Add(Add { spread, .. })
            | Self::Solve(Solve { spread, .. }) => Some(spread.distributed),
            _ => None,
        }
    }

    pub fn output(&self) -> Option<&Path> {
        match self {
            Self::Spmm(Spmm { formula, .. })
            | Self::Spgemm(Spgemm { formula, .. })
            | Self::Add(Add { formula, .. })
            | Self::Trsm(Trsm { formula, .. }) => formula.output.as_deref(),
            Self::Solve(Solve { output, .. })
            | Self::Eigs(Eigs { output, .. })
            | Self::Convert(Convert { output, .. })
            | Self::Reorder(Reorder { output, .. })
            | Self::Spy(Spy { output, .. }) => output.as_deref(),
            Self::Svds(_) | Self::Info(_) | Self::Bench(_) => None,
        }
    }

    /// The files that it writes beside its output, each with its flag.
    pub fn further_outputs(&self) -> Vec<(&'static str, &Path)> {
        let named = match self {
            Self::Reorder(args) => vec![("--permutation", &args.permutation)],
            Self::Solve(args) => vec![("--history", &args.history)],
            Self::Svds(args) => vec![("--left", &args.left), ("--right", &args.right)],
            _ => Vec::new(),
        };
        named.into_iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?))).collect()
    }

    /// The names of the matrices that it reads, and its scalars. `bench` takes its own in turn.
    pub fn inputs(&self) -> (Vec<&str>, Vec<Complex64>) {
        let (formula, others, beta) = match self {
            Self::Spmm(args) => (&args.formula, [&args.c, &None], args.beta),
            Self::Spgemm(args) => (&args.formula, [&args.d, &args.mask], args.beta),
            Self::Add(args) => (&args.formula, [&None; 2], Some(args.beta)),
            Self::Trsm(args) => (&args.formula, [&None; 2], None),
            Self::Solve(args) => return (args.inputs(), vec![args.shift]),
            Self::Eigs(Eigs { a, mass, .. }) => {
                return ([a].into_iter().chain(mass).map(String::as_str).collect(), Vec::new());
            }
            Self::Svds(Svds { a, .. })
            | Self::Convert(Convert { a, .. })
            | Self::Reorder(Reorder { a, .. })
            | Self::Info(Info { a, .. })
            | Self::Spy(Spy { a, .. }) => {
                return (vec![a], Vec::new());
            }
            Self::Bench(_) => return (Vec::new(), Vec::new()),
        };
        let names = [&formula.a, &formula.b]
            .into_iter()
            .chain(others.into_iter().flatten())
            .map(String::as_str);
        (names.collect(), [formula.alpha].into_iter().chain(beta).collect())
    }
}
