//! The `sparlin` command.

mod args;
mod bench;
mod compute;
mod dispatch;
#[cfg(feature = "mpi")]
mod distributed;
mod files;
mod generator;
mod info;
mod inputs;
mod output;
mod positions;
mod preflight;
mod progress;
mod reorder;
mod solve;
mod spectrum;
mod spy;
mod streams;

use std::io::{ErrorKind, Write, stderr};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use sparlin::Cpu;

use args::{Cli, Verb};
use inputs::Inputs;

fn main() -> ExitCode {
    let cli = Cli::parse();
    sparlin::set_memory_limit(cli.common.max_memory.map(|size| size.as_u64() as usize));
    match cli.verb.spread() == Some(true) {
        false => conclude(run(&cli)),
        #[cfg(feature = "mpi")]
        true => distributed::main(&cli),
        #[cfg(not(feature = "mpi"))]
        true => {
            conclude(Err(anyhow::anyhow!("this build has no MPI; build it with `--features mpi`")))
        }
    }
}

fn conclude(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // Whoever closed the pipe, such as `head`, wants to hear no more.
            if !is_broken_pipe(&error) {
                _ = writeln!(stderr(), "sparlin: {error:#}");
            }
            ExitCode::FAILURE
        }
    }
}

fn run(cli: &Cli) -> Result<()> {
    preflight::check_alone(&cli.verb)?;
    preflight::check_output(&cli.verb)?;
    let threads = match cli.common.threads {
        Some(threads) => threads.get(),
        None => Cpu::threads_from_environment()?.unwrap_or(0),
    };
    rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
        if let Verb::Bench(args) = &cli.verb {
            return bench::run(&cli.common, args);
        }
        let (names, scalars) = cli.verb.inputs();
        dispatch::run(&cli.common, Inputs::open(&names, cli.common.files)?, &scalars, &cli.verb)
    })
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let io_error = match error.downcast_ref() {
        Some(sparlin::Error::Io(error)) => Some(error),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    io_error.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
