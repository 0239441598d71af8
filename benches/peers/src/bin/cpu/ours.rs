//! Measuring one of sparlin's calls: against the peers, the machine's limits and one thread.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use sparlin::{Cpu, SimdLevel};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::{Contender, least_time, race};
use sparlin_peers::report::{Column, Outcome};

use crate::heap;
use crate::limits::{Limits, Work};

pub const COLUMNS: [Column; 6] = [
    Column { title: "Over the floor", unit: "×", with_largest: false },
    Column { title: "Gain on 1 thread", unit: "×", with_largest: false },
    Column { title: "Set-up, in calls", unit: "", with_largest: true },
    Column { title: "Gain on one-shot", unit: "×", with_largest: false },
    Column { title: "Calls to pay off", unit: "", with_largest: true },
    Column { title: "Peak memory", unit: "×", with_largest: true },
];

/// A smaller gain of a prepared call is within the noise, so its set-up never pays off.
const LEAST_GAIN: f64 = 1.05;

pub struct Ours {
    pub cpu: Cpu,
    pub limits: Limits,
    race: Duration,
    compares_threads: bool,
    one_thread: Cpu,
    single: Arc<ThreadPool>,
}

/// What is known of a call besides how to make it.
pub struct Facts<'a> {
    pub matrix: &'a str,
    pub work: Work,
    /// The seconds of the slower of analysis and `prepare`, if there are any.
    pub setup: Option<f64>,
    /// The seconds of the call that needs no `prepare`, if this one does.
    pub one_shot: Option<f64>,
    /// The bytes of the operands, if the call makes a sparse result.
    pub input_bytes: Option<usize>,
}

impl Ours {
    pub fn new(level: SimdLevel, race: Duration, compares_threads: bool) -> Result<Self> {
        let single = Arc::new(ThreadPoolBuilder::new().num_threads(1).build()?);
        Ok(Self {
            cpu: Cpu::new().with_simd(level)?,
            limits: Limits::default(),
            race,
            compares_threads,
            one_thread: Cpu::with_pool(Arc::clone(&single)).with_simd(level)?,
            single,
        })
    }

    /// `state` is the output, if `run` does not return one.
    pub fn measure<S: Send, R>(
        &self,
        facts: Facts<'_>,
        mut state: S,
        run: impl Fn(&Cpu, &mut S) -> sparlin::Result<R> + Sync,
        digest: impl Fn(&S, R) -> Digest,
        peers: Vec<Contender<'_>>,
    ) -> Result<Outcome> {
        // A new handle has no work space yet.
        let fresh = Cpu::new().with_simd(self.cpu.simd())?;
        let (heap::Usage { peak, .. }, result) = heap::usage_of(|| run(&fresh, &mut state));
        let expected = digest(&state, result?);
        let (mut alone, one_thread) = (f64::INFINITY, &self.one_thread);
        let turn = || {
            if self.compares_threads {
                alone = alone
                    .min(self.single.install(|| least_time(|| Ok(run(one_thread, &mut state)?)))?);
            }
            least_time(|| Ok(run(&self.cpu, &mut state)?))
        };
        let times = race(&expected, turn, peers, self.race)?;
        let again = run(&self.cpu, &mut state)?;
        expected.check(&digest(&state, again)).context("sparlin's result has changed")?;

        let gaining = facts.one_shot.filter(|&one_shot| one_shot >= LEAST_GAIN * times.ours);
        let figures = vec![
            Some(times.ours / self.limits.floor(facts.work)?),
            alone.is_finite().then_some(alone / times.ours),
            facts.setup.map(|setup| setup / times.ours),
            facts.one_shot.map(|one_shot| one_shot / times.ours),
            facts.setup.zip(gaining).map(|(setup, one_shot)| setup / (one_shot - times.ours)),
            facts.input_bytes.map(|inputs| (inputs + peak) as f64 / facts.work.bytes as f64),
        ];
        Ok(Outcome { matrix: facts.matrix.into(), times, figures })
    }
}
