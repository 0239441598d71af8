//! The `solve` verb.

pub mod iterate;
mod one_call;
mod summary;

use std::any::Any;
use std::io::stdout;

use anyhow::{Result, ensure};
use sparlin::{Backend, Cpu, Dense, Index, Layout, Scalar, direct};

use crate::args::{Method, Solve, spelling};
use crate::inputs::Inputs;
use crate::output;
pub use summary::{Summary, Way};

pub fn run<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Solve,
) -> Result<()> {
    let cpu = (on as &dyn Any).downcast_ref::<Cpu>();
    check_method(args, cpu.is_some())?;
    let a = inputs.sparse::<T, I>(&args.a)?;
    let n = order(a.shape())?;
    let mut b = inputs.dense::<T>(args.b.as_deref().unwrap_or("ones:1"), &|cols| (n, cols))?;
    ensure!(b.shape().0 == n, "B has {} rows, but A has {n}", b.shape().0);
    let host = Cpu::new();
    if args.b.is_none() {
        let ones = std::mem::replace(&mut b, Dense::zeros(&host, (n, 1), Layout::RowMajor)?);
        cpu.unwrap_or(&host).spmm(T::one(), &a, &ones, T::zero(), &mut b)?;
    }

    let (x, summary) = match cpu.filter(|_| !is_iterative(args)) {
        Some(cpu) => one_call::solve(cpu, a, &b, args)?,
        None => {
            let uploaded = a.upload(on)?;
            drop(a);
            let (x, mut summary) = iterate::solve(on, uploaded.view(), &b.upload(on)?, args)?;
            let x = x.download(on)?;
            if args.json {
                summary.backward_error =
                    Some(direct::backward_error(&host, &uploaded.into_host(on)?, &b, &x)?);
            }
            (x, summary)
        }
    };
    drop(b);
    if summary.is_solved(args) && (args.output.is_some() || !args.json) {
        output::dense(inputs.files, args.output.as_deref(), &x)?;
    }
    summary.tell(stdout(), args)
}

fn has_iterative_options(args: &Solve) -> bool {
    args.precond.is_some() || args.max_iterations.is_some() || args.restart.is_some()
}

fn is_iterative(args: &Solve) -> bool {
    args.method.direct().is_none() && (args.method != Method::Auto || has_iterative_options(args))
}

pub fn check_method(args: &Solve, is_on_one_cpu: bool) -> Result<()> {
    if args.method.direct().is_some() {
        let method = spelling(args.method);
        ensure!(
            is_on_one_cpu,
            "{method} runs only on the CPU of one process; leave out --device and --distributed, or pass --method auto"
        );
        ensure!(
            !has_iterative_options(args),
            "{method} does not iterate; leave out --precond, --max-iterations and --restart"
        );
    }
    Ok(())
}

pub fn order((n, cols): (usize, usize)) -> Result<usize> {
    ensure!(n == cols, "only a square matrix can be solved with, but A is {n}×{cols}");
    Ok(n)
}
