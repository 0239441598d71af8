//! The verbs that compute a matrix from others.

use anyhow::{Result, ensure};
use sparlin::format::Format;
use sparlin::io::FileFormat;
use sparlin::{
    Backend, Complex64, Csr, Dense, DenseRef, Descriptor, Diagonal, Direction, Index, Layout,
    PivotKind, Scalar, SparseRef, Triangle,
};

use crate::args::{Add, Convert, Op, ScalarType, Spgemm, Spmm, Trsm, Verb};
use crate::dispatch::Job;
use crate::inputs::Inputs;
use crate::progress::Progress;
use crate::{info, output, solve, spy};

impl Job for Verb {
    fn run<T: Scalar, I: Index, B: Backend>(
        &self,
        on: &B,
        mut inputs: Inputs,
        _: ScalarType,
    ) -> Result<()> {
        match self {
            Self::Spmm(args) => {
                let a = inputs.sparse::<T, I>(&args.formula.a)?;
                match args.block_dim {
                    None => spmm(on, inputs, args, a.upload(on)?.view()),
                    Some(dim) => spmm(
                        on,
                        inputs,
                        args,
                        on.to_bsr(&a.upload(on)?, dim.get(), Direction::Row)?.view(),
                    ),
                }
            }
            Self::Trsm(args) => {
                let a = inputs.sparse::<T, I>(&args.formula.a)?;
                match args.block_dim {
                    None => trsm(on, inputs, args, a.upload(on)?.view()),
                    Some(dim) => trsm(
                        on,
                        inputs,
                        args,
                        on.to_bsr(&a.upload(on)?, dim.get(), Direction::Row)?.view(),
                    ),
                }
            }
            Self::Spgemm(args) => spgemm::<T, I, B>(on, inputs, args),
            Self::Add(args) => add::<T, I, B>(on, inputs, args),
            Self::Solve(args) => solve::run::<T, I, B>(on, inputs, args),
            Self::Convert(args) => convert::<T, I>(inputs, args),
            Self::Info(args) => {
                info::run(args, inputs.header(&args.a), &inputs.sparse::<T, I>(&args.a)?)
            }
            Self::Spy(args) => spy::run(args, &inputs.sparse::<T, I>(&args.a)?),
            Self::Bench(_) => unreachable!("`bench` dispatches for each of its matrices"),
        }
    }
}

impl Op {
    fn on_sparse<T: Scalar, I: Index, B: Backend, F: Format>(
        self,
        a: SparseRef<'_, T, I, B, F>,
    ) -> SparseRef<'_, T, I, B, F> {
        match self {
            Self::N => a,
            Self::T => a.transpose(),
            Self::H => a.adjoint(),
        }
    }

    fn on_dense<T: Scalar, B: Backend>(self, b: &Dense<T, B>) -> DenseRef<'_, T, B> {
        match self {
            Self::N => b.view(),
            Self::T => b.transpose(),
            Self::H => b.adjoint(),
        }
    }

    /// The shape that this op turns into `(rows, cols)`.
    fn stored_shape(self, rows: usize, cols: usize) -> (usize, usize) {
        if self == Self::N { (rows, cols) } else { (cols, rows) }
    }
}

pub fn beta_or_one<T: Scalar>(beta: Option<Complex64>) -> T {
    beta.map_or(T::one(), T::from_complex64)
}

fn spmm<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    mut inputs: Inputs,
    args: &Spmm,
    a: SparseRef<'_, T, I, B, F>,
) -> Result<()> {
    let a = args.ops.op_a.on_sparse(a);
    let (rows, inner) = a.shape();
    let b = inputs
        .dense::<T>(&args.formula.b, |cols| args.ops.op_b.stored_shape(inner, cols))?
        .upload(on)?;
    let b = args.ops.op_b.on_dense(&b);
    let (beta, mut c) = match &args.c {
        Some(name) => {
            (beta_or_one(args.beta), inputs.dense(name, |cols| (rows, cols))?.upload(on)?)
        }
        None => (T::zero(), Dense::zeros(on, (rows, b.shape().1), Layout::RowMajor)?),
    };
    let progress = Progress::start("multiplying");
    on.spmm(T::from_complex64(args.formula.alpha), a, b, beta, &mut c)?;
    let c = c.download(on)?;
    drop(progress);
    output::dense(args.formula.output.as_deref(), &c)
}

fn trsm<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    mut inputs: Inputs,
    args: &Trsm,
    a: SparseRef<'_, T, I, B, F>,
) -> Result<()> {
    let triangle = if args.triangle.lower { Triangle::Lower } else { Triangle::Upper };
    let diagonal = if args.unit_diagonal { Diagonal::Unit } else { Diagonal::Stored };
    let a = args.ops.op_a.on_sparse(a.described(Descriptor::Triangular(triangle, diagonal)));
    let rows = a.shape().0;
    let b = inputs
        .dense::<T>(&args.formula.b, |cols| args.ops.op_b.stored_shape(rows, cols))?
        .upload(on)?;
    let b = args.ops.op_b.on_dense(&b);

    let progress = Progress::start("solving");
    let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor)?;
    let info = on.analyze_triangular(a)?;
    on.solve_triangular(&info, T::from_complex64(args.formula.alpha), a, b, &mut x).map_err(
        |error| {
            output::zero_pivot(error, |kind| match kind {
                PivotKind::Structural => "is missing; set it, or pass --unit-diagonal",
                _ => "is zero; set it, or pass --unit-diagonal",
            })
        },
    )?;
    let x = x.download(on)?;
    drop(progress);
    output::dense(args.formula.output.as_deref(), &x)
}

/// Loads each name once, so that a square takes the memory of one matrix.
fn load_distinct<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    names: &[&String],
) -> Result<std::collections::HashMap<String, Csr<T, I, B>>> {
    let mut matrices = std::collections::HashMap::new();
    for &name in names {
        if !matrices.contains_key(name) {
            matrices.insert(name.clone(), inputs.sparse::<T, I>(name)?.upload(on)?);
        }
    }
    Ok(matrices)
}

fn spgemm<T: Scalar, I: Index, B: Backend>(on: &B, inputs: Inputs, args: &Spgemm) -> Result<()> {
    let names: Vec<_> =
        [&args.formula.a, &args.formula.b].into_iter().chain(&args.d).chain(&args.mask).collect();
    let matrices = load_distinct::<T, I, B>(on, inputs, &names)?;
    let a = args.ops.op_a.on_sparse(matrices[&args.formula.a].view());
    let b = args.ops.op_b.on_sparse(matrices[&args.formula.b].view());
    let (alpha, progress) = (T::from_complex64(args.formula.alpha), Progress::start("multiplying"));
    let [d, mask] = [&args.d, &args.mask].map(|name| name.as_ref().map(|name| &matrices[name]));
    let c = match (d, mask) {
        (None, None) => on.spgemm(alpha, a, b)?,
        (Some(d), None) => on.spgemm_add(alpha, a, b, beta_or_one(args.beta), d)?,
        (None, Some(mask)) => on.spgemm_masked(alpha, a, b, mask)?,
        (Some(d), Some(mask)) => {
            let product = on.spgemm_masked(alpha, a, b, mask)?;
            ensure!(d.shape() == mask.shape(), "D must have the mask's shape, {:?}", mask.shape());
            let (d, mask) = (d.download(on)?, mask.download(on)?);
            let wanted = d.triplets().filter(|&(row, column, _)| mask.get(row, column).is_some());
            let d = Csr::from_triplets(d.shape(), wanted)?.upload(on)?;
            on.add(T::one(), &product, beta_or_one(args.beta), &d)?
        }
    };
    let c = c.into_host(on)?;
    drop(progress);
    output::sparse(args.formula.output.as_deref(), &c)
}

fn add<T: Scalar, I: Index, B: Backend>(on: &B, inputs: Inputs, args: &Add) -> Result<()> {
    let (a, b) = (&args.formula.a, &args.formula.b);
    let matrices = load_distinct::<T, I, B>(on, inputs, &[a, b])?;
    let (alpha, beta) = (T::from_complex64(args.formula.alpha), T::from_complex64(args.beta));
    let progress = Progress::start("adding");
    let c = on.add(alpha, &matrices[a], beta, &matrices[b])?.into_host(on)?;
    drop(progress);
    output::sparse(args.formula.output.as_deref(), &c)
}

fn convert<T: Scalar, I: Index>(mut inputs: Inputs, args: &Convert) -> Result<()> {
    match inputs.header(&args.a).filter(|header| header.format == FileFormat::Array) {
        Some(header) => {
            output::dense(args.output.as_deref(), &inputs.dense::<T>(&args.a, |_| header.shape)?)
        }
        None => output::sparse(args.output.as_deref(), &inputs.sparse::<T, I>(&args.a)?),
    }
}
