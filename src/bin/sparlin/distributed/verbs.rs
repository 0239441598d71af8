//! The verbs that run on distributed matrices.

use std::io::{Write, sink, stderr};
use std::time::Instant;

use anyhow::{Result, ensure};
use sparlin::distributed::{Cluster, Csr, Dense};
use sparlin::solvers::Preconditioner;
use sparlin::{Backend, Scalar};

use super::inputs::{Inputs, view};
use super::launcher::standard_output;
use super::output;
use crate::args::{Add, Op, Spgemm, Spmm, Verb};
use crate::compute::beta_or_one;
use crate::progress::Progress;
use crate::solve::iterate::Preconditioning;
use crate::solve::{self, Precond, Solve, Summary, Watch};

pub fn run<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    inputs: Inputs<'_, B>,
    verb: &Verb,
) -> Result<()> {
    match verb {
        Verb::Spmm(args) => spmm::<T, B>(cluster, inputs, args),
        Verb::Spgemm(args) => spgemm::<T, B>(cluster, inputs, args),
        Verb::Add(args) => add::<T, B>(cluster, inputs, args),
        Verb::Solve(args) => solve::<T, B>(cluster, inputs, args),
        _ => unreachable!("no other verb has --distributed"),
    }
}

fn spmm<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    mut inputs: Inputs<'_, B>,
    args: &Spmm,
) -> Result<()> {
    if args.block_dim.is_some() && cluster.rank() == 0 {
        _ = writeln!(
            stderr(),
            "sparlin: a distributed matrix stays CSR, whatever --block-dim says"
        );
    }
    let stored = inputs.sparse::<T>(&args.formula.a, [None; 2])?;
    let a = view(args.ops.op_a, &stored);
    let b = inputs.dense(&args.formula.b, args.ops.op_b, a.column_partition())?;
    let (beta, mut c) = match &args.c {
        Some(name) => (beta_or_one(args.beta), inputs.dense(name, Op::N, a.row_partition())?),
        None => (T::zero(), Dense::zeros(cluster, a.row_partition(), b.shape().1)?),
    };
    cluster.spmm(T::from_complex64(args.formula.alpha), a, &b, beta, &mut c)?;
    drop((stored, b));
    output::dense(cluster, args.formula.output.as_deref(), &c)
}

fn spgemm<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    mut inputs: Inputs<'_, B>,
    args: &Spgemm,
) -> Result<()> {
    let (a_name, b_name) = (&args.formula.a, &args.formula.b);
    let stored = inputs.sparse::<T>(a_name, [None; 2])?;
    let a = view(args.ops.op_a, &stored);
    let inner = Some(a.column_partition());
    let wanted = if args.ops.op_b == Op::N { [inner, None] } else { [None, inner] };
    let other = (b_name != a_name).then(|| inputs.sparse(b_name, wanted)).transpose()?;
    let stored_b = other.as_ref().unwrap_or(&stored);
    let b = view(args.ops.op_b, stored_b);

    let mut c = cluster.spgemm(T::from_complex64(args.formula.alpha), a, b)?;
    for (name, is_mask) in [(&args.d, false), (&args.mask, true)] {
        let Some(name) = name else { continue };
        let known = [(a_name, &stored), (b_name, stored_b)].into_iter().find(|it| it.0 == name);
        let read;
        let operand = match known {
            Some((_, matrix)) => matrix,
            None => {
                read =
                    inputs.sparse(name, [Some(c.row_partition()), Some(c.column_partition())])?;
                &read
            }
        };
        let (rows, cols) = c.shape();
        ensure!(operand.shape() == c.shape(), "shape mismatch: {name} must be {rows}×{cols}");
        c = match is_mask {
            true => masked(cluster, &c, operand)?,
            false => cluster.add(T::one(), &c, beta_or_one(args.beta), operand)?,
        };
    }
    output::sparse(cluster, args.formula.output.as_deref(), &c)
}

fn masked<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    c: &Csr<T, B>,
    mask: &Csr<T, B>,
) -> Result<Csr<T, B>> {
    let mask =
        cluster.redistribute(mask, c.row_partition(), c.column_partition())?.to_rows(cluster)?;
    let all = c.to_rows(cluster)?;
    let wanted = all.triplets().filter(|&(row, column, _)| mask.get(row, column).is_some());
    let own = cluster.agree(sparlin::Csr::<T, i64>::from_triplets(all.shape(), wanted))?;
    Ok(Csr::from_rows(cluster, &own, Some(c.column_partition()))?)
}

fn add<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    mut inputs: Inputs<'_, B>,
    args: &Add,
) -> Result<()> {
    let a = inputs.sparse::<T>(&args.formula.a, [None; 2])?;
    let alike = [Some(a.row_partition()), Some(a.column_partition())];
    let b = (args.formula.b != args.formula.a)
        .then(|| inputs.sparse(&args.formula.b, alike))
        .transpose()?;
    let (alpha, beta) = (T::from_complex64(args.formula.alpha), T::from_complex64(args.beta));
    let c = cluster.add(alpha, &a, beta, b.as_ref().unwrap_or(&a))?;
    drop((a, b));
    output::sparse(cluster, args.formula.output.as_deref(), &c)
}

fn solve<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    mut inputs: Inputs<'_, B>,
    args: &Solve,
) -> Result<()> {
    args.check(false)?;
    let a = inputs.sparse::<T>(&args.a, [None; 2])?;
    args.check_shape(a.shape())?;
    let mut b =
        inputs.dense::<T>(args.b.as_deref().unwrap_or("ones:1"), Op::N, a.row_partition())?;
    let zeros = |b: &Dense<T, B>| Dense::zeros(cluster, b.row_partition(), b.shape().1);

    let (start, mut sweeps) = (Instant::now(), 0);
    let m: sparlin::Result<Box<dyn Preconditioner<_, _>>> = match args.precond() {
        Precond::Amg => cluster.multigrid(&a).map(|m| Box::new(m) as _),
        _ => cluster
            .block_jacobi(&a, |on, block| {
                Preconditioning::new(on, args, (block, None))
                    .inspect(|it| sweeps = it.sweeps)
                    .map(|it| it.m)
            })
            .map(|m| Box::new(m) as _),
    };
    let m = m.map_err(|error| solve::iterate::advise(error, args))?;
    let prepared = cluster.prepare_spmm(&a)?;
    cluster.agree(cluster.backend().synchronize())?;
    let setup = start.elapsed();
    drop(a);
    if args.b.is_none() {
        let mut product = zeros(&b)?;
        cluster.spmm_prepared(T::one(), &prepared, &b, T::zero(), &mut product)?;
        b = product;
    }

    let (mut x, start) = (zeros(&b)?, Instant::now());
    let progress =
        if cluster.rank() == 0 { Progress::start("solving") } else { Progress::default() };
    let watch = Watch::new(progress, args);
    let report =
        solve::iterate::solver(args, &watch, 0).solve(cluster, &prepared, &m, &b, &mut x)?;
    let times = [setup, setup + start.elapsed()];
    drop(watch);

    if report.converged() && (args.output.is_some() || !args.json) {
        output::dense(cluster, args.output.as_deref(), &x)?;
    }
    let summary = Summary::iterated(report, args, sweeps, times);
    match cluster.rank() {
        0 => summary.tell(standard_output(), args),
        _ => summary.tell(sink(), args),
    }
}
