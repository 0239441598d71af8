//! The `solve` verb.

mod args;
pub mod iterate;
mod one_call;
mod summary;
mod watch;

use std::io::stdout;

use anyhow::{Result, ensure};
use sparlin::{Backend, Dense, Index, Layout, Scalar, direct};

use crate::inputs::Inputs;
use crate::output;
use crate::progress::Progress;
#[cfg(feature = "mpi")]
pub use args::Precond;
pub use args::Solve;
pub use summary::{Summary, Way};
pub use watch::Watch;

pub fn run<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Solve,
) -> Result<()> {
    args.check(true)?;
    let a = inputs.sparse::<T, I>(&args.a)?;
    let (rows, cols) = a.shape();
    args.check_shape(a.shape())?;
    let mut read = |name: &Option<String>, label: &str, (height, side): (usize, &str)| {
        let Some(name) = name else { return Ok(None) };
        let found = inputs.dense::<T>(name, &|width| (height, width))?;
        ensure!(
            found.shape().0 == height,
            "{label} has {} rows, but A has {height} {side}",
            found.shape().0
        );
        Ok(Some(found))
    };
    let (b, guess) =
        (read(&args.b, "B", (rows, "rows"))?, read(&args.guess, "the guess", (cols, "columns"))?);
    let near_null_space = read(&args.near_null_space, "the near-null space", (rows, "rows"))?;
    let a = { a }.upload(on)?;
    let b = match b {
        Some(b) => b.upload(on)?,
        None => {
            let mut b = Dense::zeros(on, (rows, 1), Layout::RowMajor)?;
            let ones = Dense::from_fn((cols, 1), Layout::RowMajor, |_, _| T::one())?.upload(on)?;
            on.spmm(T::one(), &a, &ones, T::zero(), &mut b).map(|()| b)?
        }
    };

    let watch = Watch::new(Progress::start("setting up"), args);
    let (x, summary, mut history) = if args.is_iterative() {
        let shape = (cols, b.shape().1);
        let mut x =
            guess.map_or_else(|| Dense::zeros(on, shape, Layout::RowMajor), |it| it.upload(on))?;
        ensure!(x.shape() == shape, "the guess has {} columns, but B has {}", x.shape().1, shape.1);
        let system = (a.view(), near_null_space.as_ref());
        let mut summary = iterate::solve(on, system, (&b, &mut x), args, &watch)?;
        if args.json {
            summary.backward_error = Some(direct::backward_error(on, &a, &b, &x)?);
        }
        (x, summary, watch.into_history())
    } else {
        one_call::solve(on, &a, &b, args, watch)?
    };
    drop((a, b));
    if summary.is_solved(args) && (args.output.is_some() || !args.json) {
        output::dense(inputs.files, args.output.as_deref(), &x.download(on)?)?;
    }
    if let Some(path) = &args.history {
        history.extend(matches!(summary.way, Way::Direct(_)).then(|| summary.report.residual()));
        watch::draw(path, &summary.title(args), &history)?;
    }
    summary.tell(stdout(), args)
}
