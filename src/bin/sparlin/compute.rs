//! The verbs that compute a matrix from others.

use anyhow::{Result, ensure};
use sparlin::format::Format;
use sparlin::io::FileFormat;
use sparlin::{
    Backend, Complex64, Csr, Dense, DenseRef, Descriptor, Diagonal, Direction, Index, Layout,
    PivotKind, Scalar, Sparse, SparseRef, Triangle,
};

use crate::args::{Add, Convert, Op, ScalarType, Spgemm, Spmm, Trsm, Verb};
use crate::dispatch::Job;
use crate::inputs::Inputs;
use crate::progress::Progress;
use crate::{info, output, reorder, solve, spectrum, spy};

impl Job for Verb {
    fn run<T: Scalar, I: Index, B: Backend>(
        &self,
        on: &B,
        mut inputs: Inputs,
        _: ScalarType,
    ) -> Result<()> {
        match self {
            Self::Spmm(args) => {
                let a = inputs.sparse::<T, I>(&args.formula.a)?.upload(on)?;
                match args.block_dim {
                    None => spmm(on, inputs, args, &a),
                    Some(dim) => spmm(on, inputs, args, &on.to_bsr(&a, dim.get(), Direction::Row)?),
                }
            }
            Self::Trsm(args) => {
                let a = inputs.sparse::<T, I>(&args.formula.a)?.upload(on)?;
                match args.block_dim {
                    None => trsm(on, inputs, args, &a),
                    Some(dim) => trsm(on, inputs, args, &on.to_bsr(&a, dim.get(), Direction::Row)?),
                }
            }
            Self::Spgemm(args) => spgemm::<T, I, B>(on, inputs, args),
            Self::Add(args) => add::<T, I, B>(on, inputs, args),
            Self::Solve(args) => solve::run::<T, I, B>(on, inputs, args),
            Self::Eigs(args) => spectrum::eigs::<T, I, B>(on, inputs, args),
            Self::Svds(args) => spectrum::svds::<T, I, B>(on, inputs, args),
            Self::Convert(args) => convert::<T, I>(inputs, args),
            Self::Reorder(args) => reorder::run::<T, I, B>(on, inputs, args),
            Self::Info(args) => {
                info::run(args, inputs.header(&args.a), &inputs.positions::<T, I>(&args.a)?)
            }
            Self::Spy(args) => spy::run(args, &inputs.positions::<T, I>(&args.a)?),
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

    fn on_shape(self, (rows, cols): (usize, usize)) -> (usize, usize) {
        if self == Self::N { (rows, cols) } else { (cols, rows) }
    }
}

pub fn beta_or_one<T: Scalar>(beta: Option<Complex64>) -> T {
    beta.map_or(T::one(), T::from_complex64)
}

/// A as the verbs with a dense result see it, so that they are compiled once for all index types and
/// formats.
trait Factor<T: Scalar, B: Backend> {
    fn shape(&self) -> (usize, usize);
    fn multiply(
        &self,
        on: &B,
        op: Op,
        terms: (T, DenseRef<'_, T, B>),
        sum: (T, &mut Dense<T, B>),
    ) -> sparlin::Result<()>;
    fn solve(
        &self,
        on: &B,
        reading: (Op, Descriptor),
        side: (T, DenseRef<'_, T, B>),
        x: &mut Dense<T, B>,
    ) -> sparlin::Result<()>;
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Factor<T, B> for Sparse<T, I, B, F> {
    fn shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn multiply(
        &self,
        on: &B,
        op: Op,
        (alpha, b): (T, DenseRef<'_, T, B>),
        (beta, c): (T, &mut Dense<T, B>),
    ) -> sparlin::Result<()> {
        on.spmm(alpha, op.on_sparse(self.view()), b, beta, c)
    }

    fn solve(
        &self,
        on: &B,
        (op, descriptor): (Op, Descriptor),
        (alpha, b): (T, DenseRef<'_, T, B>),
        x: &mut Dense<T, B>,
    ) -> sparlin::Result<()> {
        let a = op.on_sparse(self.described(descriptor));
        on.solve_triangular(&on.analyze_triangular(a)?, alpha, a, b, x)
    }
}

fn spmm<T: Scalar, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Spmm,
    a: &dyn Factor<T, B>,
) -> Result<()> {
    let (rows, inner) = args.ops.op_a.on_shape(a.shape());
    let b = inputs
        .dense::<T>(&args.formula.b, &|cols| args.ops.op_b.on_shape((inner, cols)))?
        .upload(on)?;
    let b = args.ops.op_b.on_dense(&b);
    let (beta, mut c) = match &args.c {
        Some(name) => {
            (beta_or_one(args.beta), inputs.dense(name, &|cols| (rows, cols))?.upload(on)?)
        }
        None => (T::zero(), Dense::zeros(on, (rows, b.shape().1), Layout::RowMajor)?),
    };
    let progress = Progress::start("multiplying");
    a.multiply(on, args.ops.op_a, (T::from_complex64(args.formula.alpha), b), (beta, &mut c))?;
    let c = c.download(on)?;
    drop(progress);
    output::dense(inputs.files, args.formula.output.as_deref(), &c)
}

fn trsm<T: Scalar, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Trsm,
    a: &dyn Factor<T, B>,
) -> Result<()> {
    let triangle = if args.triangle.lower { Triangle::Lower } else { Triangle::Upper };
    let diagonal = if args.unit_diagonal { Diagonal::Unit } else { Diagonal::Stored };
    let reading = (args.ops.op_a, Descriptor::Triangular(triangle, diagonal));
    let rows = args.ops.op_a.on_shape(a.shape()).0;
    let b = inputs
        .dense::<T>(&args.formula.b, &|cols| args.ops.op_b.on_shape((rows, cols)))?
        .upload(on)?;
    let b = args.ops.op_b.on_dense(&b);

    let progress = Progress::start("solving");
    let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor)?;
    a.solve(on, reading, (T::from_complex64(args.formula.alpha), b), &mut x).map_err(|error| {
        output::zero_pivot(error, |kind| match kind {
            PivotKind::Structural => "is missing; set it, or pass --unit-diagonal",
            _ => "is zero; set it, or pass --unit-diagonal",
        })
    })?;
    let x = x.download(on)?;
    drop(progress);
    output::dense(inputs.files, args.formula.output.as_deref(), &x)
}

/// Matrices by name. Each is loaded once, so that a square takes the memory of one.
struct Loaded<'n, T: Scalar, I, B: Backend>(Vec<(&'n str, Csr<T, I, B>)>);

impl<'n, T: Scalar, I: Index, B: Backend> Loaded<'n, T, I, B> {
    fn new(on: &B, mut inputs: Inputs, names: &[Option<&'n String>]) -> Result<Self> {
        let mut loaded = Self(Vec::new());
        for &name in names.iter().flatten() {
            if loaded.0.iter().all(|(other, _)| other != name) {
                loaded.0.push((name, inputs.sparse::<T, I>(name)?.upload(on)?));
            }
        }
        Ok(loaded)
    }

    fn get(&self, name: &str) -> &Csr<T, I, B> {
        &self.0.iter().find(|(other, _)| *other == name).expect("every name was loaded").1
    }
}

fn spgemm<T: Scalar, I: Index, B: Backend>(on: &B, inputs: Inputs, args: &Spgemm) -> Result<()> {
    let names = [Some(&args.formula.a), Some(&args.formula.b), args.d.as_ref(), args.mask.as_ref()];
    let files = inputs.files;
    let matrices = Loaded::<T, I, B>::new(on, inputs, &names)?;
    let a = args.ops.op_a.on_sparse(matrices.get(&args.formula.a).view());
    let b = args.ops.op_b.on_sparse(matrices.get(&args.formula.b).view());
    let (alpha, progress) = (T::from_complex64(args.formula.alpha), Progress::start("multiplying"));
    let [d, mask] = [&args.d, &args.mask].map(|name| name.as_ref().map(|name| matrices.get(name)));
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
    output::sparse(files, args.formula.output.as_deref(), &c)
}

fn add<T: Scalar, I: Index, B: Backend>(on: &B, inputs: Inputs, args: &Add) -> Result<()> {
    let (a, b) = (&args.formula.a, &args.formula.b);
    let files = inputs.files;
    let matrices = Loaded::<T, I, B>::new(on, inputs, &[Some(a), Some(b)])?;
    let (alpha, beta) = (T::from_complex64(args.formula.alpha), T::from_complex64(args.beta));
    let progress = Progress::start("adding");
    let c = on.add(alpha, matrices.get(a), beta, matrices.get(b))?.into_host(on)?;
    drop(progress);
    output::sparse(files, args.formula.output.as_deref(), &c)
}

fn convert<T: Scalar, I: Index>(mut inputs: Inputs, args: &Convert) -> Result<()> {
    match inputs.header(&args.a).filter(|header| header.format == FileFormat::Array) {
        Some(header) => output::dense(
            inputs.files,
            args.output.as_deref(),
            &inputs.dense::<T>(&args.a, &|_| header.shape)?,
        ),
        None => {
            output::sparse(inputs.files, args.output.as_deref(), &inputs.sparse::<T, I>(&args.a)?)
        }
    }
}
