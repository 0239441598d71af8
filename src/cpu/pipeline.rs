//! Running a solve's windows side by side, each a few levels behind the one before.
//!
//! A window is a run of consecutive rows, sorted by level. Its *progress* is a level below which
//! its own rows and those of all earlier windows are solved. A step therefore waits for one number
//! only: the previous window's progress. Windows are claimed in order, so that one is running.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Cpu;
use crate::tuning::{SOLVE_STEP, SPINS_BEFORE_YIELD};

/// Slots that are solved between two looks at the previous window.
pub(super) struct Step {
    pub slots: Range<usize>,
    pub lowest_level: usize,
    pub highest_level: usize,
    pub entries: usize,
}

pub(crate) struct Pipeline {
    windows: Vec<Vec<Step>>,
    /// All the work over the longest chain of waits: the most threads that can be kept busy.
    parallelism: usize,
}

/// On a cache line of its own, since one thread writes it while another polls.
#[derive(Default)]
#[repr(align(128))]
struct Progress(AtomicUsize);

const FINISHED: usize = usize::MAX;

impl Pipeline {
    pub(super) fn new(windows: Vec<Vec<Step>>) -> Self {
        let work: usize = windows.iter().flatten().map(|step| step.entries).sum();
        let longest_chain = critical_path(&windows).max(1);
        let parallelism = (work + longest_chain / 3) / longest_chain;
        Self { windows, parallelism }
    }

    /// Calls `solve` on every slot, after all slots that it depends on.
    pub(super) fn run(&self, cpu: &Cpu, work: usize, solve: impl Fn(Range<usize>) + Sync) {
        let team = cpu.team(work).at_most(self.parallelism);
        if team.size() == 1 {
            return self.windows.iter().for_each(|steps| solve(slots_of(steps)));
        }
        let mut progress = cpu.scratch.lease::<Vec<Progress>>();
        progress.clear();
        progress.resize_with(self.windows.len(), Progress::default);
        let progress = progress.as_slice();

        team.run(self.windows.len(), |window| {
            let mut previous = if window == 0 { FINISHED } else { 0 };
            let mut wait_for = |level| {
                if previous < level {
                    previous = progress[window - 1].wait_for(level);
                }
            };
            for step in &self.windows[window] {
                wait_for(step.lowest_level);
                progress[window].0.store(step.lowest_level, Ordering::Release);
                wait_for(step.highest_level);
                solve(step.slots.clone());
            }
            wait_for(FINISHED);
            progress[window].0.store(FINISHED, Ordering::Release);
        });
    }
}

fn slots_of(steps: &[Step]) -> Range<usize> {
    steps[0].slots.start..steps[steps.len() - 1].slots.end
}

impl Progress {
    fn wait_for(&self, level: usize) -> usize {
        let mut spins = 0;
        loop {
            let reached = self.0.load(Ordering::Acquire);
            if reached >= level {
                return reached;
            }
            if spins < SPINS_BEFORE_YIELD {
                spins += 1;
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
    }
}

/// The time, in entries, that [`Pipeline::run`] would take with a thread for every window.
fn critical_path(windows: &[Vec<Step>]) -> usize {
    const HANDOVER: usize = SOLVE_STEP / 4;
    // When the previous window published each of its progresses.
    let mut published = vec![(FINISHED, 0)];
    for steps in windows {
        let time_of = |level| published[published.partition_point(|&(at, _)| at < level)].1;
        let (mut own, mut now) = (Vec::with_capacity(steps.len() + 1), 0);
        for step in steps {
            now = time_of(step.lowest_level).max(now);
            own.push((step.lowest_level, now + HANDOVER));
            now = time_of(step.highest_level).max(now) + step.entries;
        }
        own.push((FINISHED, time_of(FINISHED).max(now) + HANDOVER));
        published = own;
    }
    published.last().map_or(0, |&(_, time)| time)
}
