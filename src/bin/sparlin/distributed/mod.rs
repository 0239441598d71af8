//! `--distributed`. Every rank takes the same steps and meets the same errors, and rank 0 speaks.

mod inputs;
mod launcher;
mod output;
mod verbs;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use sparlin::distributed::mpi::traits::{Communicator, Root};
use sparlin::distributed::{Cluster, Share, mpi};
use sparlin::{Backend, Complex32, Complex64};

use crate::args::{Cli, Device, ScalarType};
use crate::{conclude, dispatch, preflight};
use inputs::Inputs;

pub fn main(cli: &Cli) -> ExitCode {
    let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) else {
        return conclude(Err(anyhow!("MPI did not start")));
    };
    let outcome = match cli.common.device {
        Device::Cpu => run(cli, |share| dispatch::with_simd(share.cpu(), cli.common.simd)),
        #[cfg(feature = "cuda")]
        Device::Cuda => run(cli, Share::cuda),
        #[cfg(not(feature = "cuda"))]
        Device::Cuda => Err(anyhow!(dispatch::NO_CUDA)),
    };
    // The others wait in MPI's finalisation until rank 0 has spoken.
    match universe.world().rank() {
        0 => conclude(outcome),
        _ if outcome.is_ok() => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

fn run<B: Backend>(cli: &Cli, backend: impl FnOnce(&Share) -> sparlin::Result<B>) -> Result<()> {
    on_rank_0(|| preflight::check_output(&cli.verb))?;
    let cluster = Cluster::new(&world(), cli.common.threads, backend)?;
    let (names, scalars) = cli.verb.inputs();
    let inputs = Inputs::open(&cluster, &names)?;
    match dispatch::scalar_type(&cli.common, inputs.any_complex(), &scalars)? {
        ScalarType::F32 => verbs::run::<f32, B>(&cluster, inputs, &cli.verb),
        ScalarType::F64 => verbs::run::<f64, B>(&cluster, inputs, &cli.verb),
        ScalarType::C32 => verbs::run::<Complex32, B>(&cluster, inputs, &cli.verb),
        ScalarType::C64 => verbs::run::<Complex64, B>(&cluster, inputs, &cli.verb),
    }
}

fn world() -> mpi::topology::SimpleCommunicator {
    mpi::topology::SimpleCommunicator::world()
}

fn as_rank_0_says(mut flag: bool) -> bool {
    world().process_at_rank(0).broadcast_into(&mut flag);
    flag
}

/// Takes a step on rank 0 alone. If it fails, so do the others.
fn on_rank_0<R>(step: impl FnOnce() -> Result<R>) -> Result<Option<R>> {
    let outcome = (world().rank() == 0).then(step).transpose();
    match as_rank_0_says(outcome.is_ok()) {
        true => outcome,
        false => outcome.and(Err(anyhow!("rank 0 has failed"))),
    }
}
