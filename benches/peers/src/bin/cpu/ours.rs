//! Measuring one of sparlin's calls: against the peers, the machine's limits and one thread.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use cpu_time::ThreadTime;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sparlin::{Cpu, SimdLevel};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::{Contender, least_time, race};
use sparlin_peers::report::{Column, Outcome};

use crate::heap;
use crate::limits::{Limits, Work};

pub const COLUMNS: [Column; 5] = [
    Column { title: "Over the floor", unit: "×", with_largest: false },
    Column { title: "Gain on 1 thread", unit: "×", with_largest: false },
    Column { title: "Serial share", unit: "%", with_largest: true },
    Column { title: "Set-up, in calls", unit: "", with_largest: true },
    Column { title: "Peak memory", unit: "×", with_largest: true },
];

/// The global pool, on which the serial share is measured, however few cores there are.
const MANY_THREADS: usize = 64;

/// Shared cores are slow for tenths of a second at a time, so a race must outlast that.
const RACE: Duration = Duration::from_millis(1500);

pub struct Ours {
    pub cpu: Cpu,
    pub limits: Limits,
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
    /// The bytes of the operands, if the call makes a sparse result.
    pub input_bytes: Option<usize>,
}

impl Ours {
    pub fn new(level: SimdLevel, compares_threads: bool) -> Result<Self> {
        ThreadPoolBuilder::new().num_threads(MANY_THREADS).build_global()?;
        let single = Arc::new(ThreadPoolBuilder::new().num_threads(1).build()?);
        Ok(Self {
            cpu: Cpu::new().with_simd(level)?,
            limits: Limits::default(),
            compares_threads,
            one_thread: Cpu::with_pool(Arc::clone(&single)).with_simd(level)?,
            single,
        })
    }

    /// A thread outside the global pool only waits for tasks, so its own time is what runs outside them.
    fn serial_time<R>(
        &self,
        mut run: impl FnMut(&Cpu) -> sparlin::Result<R> + Send,
    ) -> Result<f64> {
        let cpu = Cpu::new().with_simd(self.cpu.simd())?;
        let least = move || {
            (0..3).try_fold(f64::INFINITY, |least, _| {
                let start = ThreadTime::now();
                let _result = run(&cpu)?;
                Ok(least.min(start.elapsed().as_secs_f64()))
            })
        };
        std::thread::scope(|scope| scope.spawn(least).join().expect("the call does not panic"))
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
        let (peak, result) = heap::peak_of(|| run(&fresh, &mut state));
        let expected = digest(&state, result?);
        let (mut alone, one_thread) = (f64::INFINITY, &self.one_thread);
        let turn = || {
            if self.compares_threads {
                alone = alone
                    .min(self.single.install(|| least_time(|| Ok(run(one_thread, &mut state)?)))?);
            }
            least_time(|| Ok(run(&self.cpu, &mut state)?))
        };
        let times = race(&expected, turn, peers, RACE)?;
        let again = run(&self.cpu, &mut state)?;
        expected.check(&digest(&state, again)).context("sparlin's result has changed")?;

        let serial = self.compares_threads.then(|| self.serial_time(|cpu| run(cpu, &mut state)));
        let serial = serial.transpose()?;

        let figures = vec![
            Some(times.ours / self.limits.floor(facts.work)?),
            alone.is_finite().then_some(alone / times.ours),
            serial.map(|serial| 100.0 * (serial / alone).min(1.0)),
            facts.setup.map(|setup| setup / times.ours),
            facts.input_bytes.map(|inputs| (inputs + peak) as f64 / facts.work.bytes as f64),
        ];
        Ok(Outcome { matrix: facts.matrix.into(), times, figures })
    }
}
