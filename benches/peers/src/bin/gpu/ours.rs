//! Measuring one of sparlin's calls: against cuSPARSE, the bandwidth floor and the CPU backend.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::ValueEnum;
use sparlin::{Backend, Cpu, Cuda};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::{Contender, Times, least_time, race, setup_time};
use sparlin_peers::report::{Column, Outcome};

use crate::cusparse::{Array, Cusparse};

pub const COLUMNS: [Column; 2] = [
    Column { title: "Over the floor", unit: "×", with_largest: false },
    Column { title: "CPU backend's time", unit: "×", with_largest: false },
];

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
pub enum Extent {
    /// One call of sparlin's, for a profiler
    Once,
    /// sparlin's times, with no check
    Alone,
    /// Those and cuSPARSE's
    Peer,
    /// Those and the CPU backend's
    All,
}

pub struct Bench {
    pub extent: Extent,
    pub gpu: Cuda,
    cpu: Cpu,
    pub cusparse: Cusparse,
    pub bytes_per_second: f64,
}

/// A call of sparlin's on any backend.
pub trait Call {
    /// Does what is not timed, and returns what is.
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>>;

    /// cuSPARSE's ways to do the same.
    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>>;
}

pub trait Ready {
    /// Waits until the call has finished.
    fn run(&mut self) -> Result<()>;

    /// The last result, and the least bytes that a call must move.
    fn digest(&mut self) -> Result<(Digest, usize)>;
}

/// `state` holds the operands and the output.
pub fn ready<'a, S: 'a>(
    on: &'a impl Backend,
    state: S,
    run: impl Fn(&mut S) -> sparlin::Result<()> + 'a,
    digest: impl Fn(&mut S) -> Result<(Digest, usize)> + 'a,
) -> Result<Box<dyn Ready + 'a>> {
    struct Parts<S, Run, Check>(S, Run, Check);
    impl<S, Run: Fn(&mut S) -> Result<()>, Check: Fn(&mut S) -> Result<(Digest, usize)>> Ready
        for Parts<S, Run, Check>
    {
        fn run(&mut self) -> Result<()> {
            self.1(&mut self.0)
        }

        fn digest(&mut self) -> Result<(Digest, usize)> {
            self.2(&mut self.0)
        }
    }
    on.synchronize()?;
    Ok(Box::new(Parts(
        state,
        move |state: &mut S| Ok(run(state).and_then(|()| on.synchronize())?),
        digest,
    )))
}

impl Bench {
    pub fn new(extent: Extent) -> Result<Self> {
        const COPIED: usize = 1 << 30;
        let (gpu, cusparse) = (Cuda::new(0)?, Cusparse::load()?);
        let [mut from, mut to] = [Array::default(), Array::default()];
        from.reserve(COPIED).and(to.reserve(COPIED))?;
        let bytes_per_second = 2.0 * COPIED as f64 / setup_time(|| to.copy_from(&from))?;
        Ok(Self { extent, gpu, cpu: Cpu::new(), cusparse, bytes_per_second })
    }

    pub fn measure(&self, matrix: &str, call: &impl Call) -> Result<Outcome> {
        let (mut ours, start) = (call.set_up(&self.gpu)?, Instant::now());
        ours.run()?;
        let first = start.elapsed().as_secs_f64();
        let mut outcome = Outcome {
            matrix: matrix.into(),
            times: Times { ours: first, peers: Vec::new() },
            figures: vec![None; COLUMNS.len()],
        };
        if self.extent < Extent::Peer {
            if self.extent == Extent::Alone {
                outcome.times.ours = least_time(|| ours.run())?;
            }
            return Ok(outcome);
        }

        let ((expected, bytes), peers) = (ours.digest()?, call.peers(&self.cusparse)?);
        outcome.times = race(&expected, || least_time(|| ours.run()), peers, Duration::ZERO)?;
        expected.check(&ours.digest()?.0).context("sparlin's result has changed")?;
        outcome.figures[0] = Some(outcome.times.ours * self.bytes_per_second / bytes as f64);
        if self.extent == Extent::All {
            let mut on_cpu = call.set_up(&self.cpu)?;
            on_cpu.run()?;
            outcome.figures[1] = Some(least_time(|| on_cpu.run())? / outcome.times.ours);
            expected.check(&on_cpu.digest()?.0).context("the CPU backend disagrees")?;
        }
        Ok(outcome)
    }
}

impl fmt::Display for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (version, rate) =
            (self.cusparse.version().unwrap_or_default(), 1e-12 * self.bytes_per_second);
        write!(
            f,
            "{}, copying at {rate:.2} TB/s; cuSPARSE {version}; {:?}",
            self.gpu.name(),
            self.cpu
        )
    }
}
