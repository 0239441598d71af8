//! The verbs `eigs` and `svds`.

use std::io::{Write, stdout};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;
use sparlin::solvers::{self, eigen};
use sparlin::{Backend, Index, Scalar};

use crate::args::{OPERANDS, scalar, tolerance};
use crate::inputs::Inputs;
use crate::output;
use crate::progress::Progress;

#[derive(Args)]
#[command(after_help = OPERANDS)]
pub struct Eigs {
    /// The symmetric (Hermitian) matrix
    pub a: String,
    /// The mass matrix of A·x = λ·M·x [default: the identity]
    #[arg(long, value_name = "M")]
    pub mass: Option<String>,
    /// The end of the spectrum, where negative values are the smaller
    #[arg(long, value_enum, default_value_t = Which::Smallest, conflicts_with = "near")]
    which: Which,
    /// Find the values that are nearest to this number instead
    #[arg(long, value_name = "SIGMA", allow_hyphen_values = true, value_parser = real_number)]
    near: Option<f64>,
    /// Where to write the vectors, as columns, or - for standard output
    #[arg(short, long, value_name = "VECTORS")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(after_help = OPERANDS)]
pub struct Svds {
    /// The matrix
    pub a: String,
    /// Where to write the left vectors, as columns
    #[arg(long, value_name = "U")]
    pub left: Option<PathBuf>,
    /// Where to write the right vectors, as columns
    #[arg(long, value_name = "V")]
    pub right: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct Search {
    /// How many values to find
    #[arg(short = 'k', value_name = "K")]
    count: NonZeroUsize,
    /// The residual to reach, over the size of the values [default: 1e-8, or 1e-4 in single precision]
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = tolerance)]
    tol: Option<f64>,
    /// The most steps of the search
    #[arg(long, value_name = "N", default_value_t = 1000)]
    max_iterations: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Which {
    Smallest,
    Largest,
}

fn real_number(text: &str) -> Result<f64, &'static str> {
    let number = Some(scalar(text)?).filter(|it| it.im == 0.0 && it.re.is_finite());
    number.map(|it| it.re).ok_or("expected a finite real number, such as 2 or -0.5")
}

fn watch(progress: &Progress) -> impl FnMut(solvers::Progress<'_>) -> ControlFlow<()> + Send {
    |now| {
        let residual = now.residuals.iter().copied().fold(0.0, f64::max);
        progress.say(|| format!("searching: iteration {}, residual {residual:.1e}", now.iteration));
        ControlFlow::Continue(())
    }
}

pub fn eigs<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Eigs,
) -> Result<()> {
    let mut read = |name: &String| anyhow::Ok(inputs.sparse::<T, I>(name)?.upload(on)?);
    let (a, mass) = (read(&args.a)?, args.mass.as_ref().map(read).transpose()?);
    let (progress, start, count) =
        (Progress::start("setting up"), Instant::now(), args.search.count.get());
    let mut eigs = match (args.near, args.which) {
        (Some(sigma), _) => eigen::Eigs::near(sigma, count),
        (None, Which::Smallest) => eigen::Eigs::smallest(count),
        (None, Which::Largest) => eigen::Eigs::largest(count),
    };
    if let Some(tolerance) = args.search.tol {
        eigs = eigs.tolerance(tolerance);
    }
    eigs = eigs.max_iterations(args.search.max_iterations).on_progress(watch(&progress));
    let eigen::Eigenpairs { values, vectors, residuals, converged, iterations, setup_time, .. } =
        match &mass {
            Some(mass) => eigs.solve_with_mass(on, &a, mass),
            None => eigs.solve(on, &a),
        }?;
    let found =
        Found { values, residuals, converged, iterations, times: [setup_time, start.elapsed()] };
    drop(eigs);
    drop(progress);

    if let Some(path) = args.output.as_deref().filter(|_| converged) {
        output::dense(inputs.files, Some(path), &vectors.download(on)?)?;
        if path == "-" {
            return Ok(());
        }
    }
    found.tell(&args.search, args.json)
}

pub fn svds<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Svds,
) -> Result<()> {
    let a = inputs.sparse::<T, I>(&args.a)?.upload(on)?;
    let (progress, start) = (Progress::start("setting up"), Instant::now());
    let mut svds =
        eigen::Svds::largest(args.search.count.get()).max_iterations(args.search.max_iterations);
    if let Some(tolerance) = args.search.tol {
        svds = svds.tolerance(tolerance);
    }
    let eigen::SingularTriplets {
        values, u, v, residuals, converged, iterations, setup_time, ..
    } = svds.on_progress(watch(&progress)).solve(on, &a)?;
    let found =
        Found { values, residuals, converged, iterations, times: [setup_time, start.elapsed()] };
    drop(progress);

    for (path, vectors) in [(&args.left, u), (&args.right, v)] {
        if converged && path.is_some() {
            output::dense(inputs.files, path.as_deref(), &vectors.download(on)?)?;
        }
    }
    found.tell(&args.search, args.json)
}

struct Found {
    values: Vec<f64>,
    residuals: Vec<f64>,
    converged: bool,
    iterations: usize,
    /// Of the set-up, and of the whole.
    times: [Duration; 2],
}

impl Found {
    /// Fails unless the search has converged.
    fn tell(self, search: &Search, as_json: bool) -> Result<()> {
        let Self { values, residuals, converged, iterations, times: [setup, whole] } = self;
        let mut out = stdout().lock();
        if as_json {
            let object = json!({
                "values": values, "residuals": residuals, "converged": converged, "iterations": iterations,
                "setup_s": setup.as_secs_f64(), "solve_s": whole.saturating_sub(setup).as_secs_f64(),
            });
            writeln!(out, "{object}")?;
        } else if converged {
            for (value, residual) in values.iter().zip(&residuals) {
                writeln!(out, "{value:>22.14e}   residual {residual:.1e}")?;
            }
        }
        ensure!(
            converged || iterations < search.max_iterations,
            "the search did not converge in {iterations} iterations; raise --max-iterations"
        );
        ensure!(
            converged,
            "the search did not converge: it stalled after {iterations} iterations; raise --tol, or use double precision"
        );
        Ok(())
    }
}
