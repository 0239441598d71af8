//! Running a solve's windows side by side, each a few levels behind the one before.
//!
//! A window is a run of consecutive rows, sorted by level.

use std::ops::Range;

use super::tuning::SOLVE_STEP;
use crate::device::Cpu;
use crate::host::handoff::{FINISHED, Progress, Step, solve_window};
use crate::host::team::{Order, Team};

pub(crate) struct Pipeline {
    stages: Vec<Stage>,
}

/// The windows between two long rows, or one such row.
struct Stage {
    windows: Vec<Vec<Step>>,
    entries: usize,
    is_long_row: bool,
    /// All the work over the longest chain of waits: the most threads that can be kept busy.
    parallelism: usize,
}

impl Pipeline {
    /// A slot with more entries than `threshold` is long, and must have a window to itself.
    pub(crate) fn new(windows: Vec<Vec<Step>>, threshold: usize) -> Self {
        let mut stages: Vec<Stage> = Vec::new();
        for steps in windows {
            let entries = steps.iter().map(|step| step.entries).sum();
            let is_long_row = slots_of(&steps).len() == 1 && entries > threshold;
            match stages.last_mut() {
                Some(stage) if !is_long_row && !stage.is_long_row => {
                    stage.windows.push(steps);
                    stage.entries += entries;
                }
                _ => stages.push(Stage {
                    windows: vec![steps],
                    entries,
                    is_long_row,
                    parallelism: 1,
                }),
            }
        }
        for stage in &mut stages {
            let longest_chain = critical_path(&stage.windows).max(1);
            stage.parallelism = (stage.entries + longest_chain / 3) / longest_chain;
        }
        Self { stages }
    }

    pub(crate) fn has_long_rows(&self) -> bool {
        self.stages.iter().any(|stage| stage.is_long_row)
    }

    /// Solves every slot after all that it depends on. `begin` gets a window's slots before `solve`
    /// gets any of them. A long slot goes to `solve_long` instead, which may use threads itself.
    ///
    /// Each thread has one of `states`, so there are no more threads than those.
    pub(crate) fn run<S: Send>(
        &self,
        cpu: &Cpu,
        work_per_entry: usize,
        states: &mut [S],
        begin: impl Fn(Range<usize>) + Sync,
        solve: impl Fn(&mut S, Range<usize>) + Sync,
        mut solve_long: impl FnMut(&mut S, usize),
    ) {
        for stage in &self.stages {
            let team = cpu.team(stage.entries.saturating_mul(work_per_entry));
            if stage.is_long_row {
                solve_long(&mut states[0], slots_of(&stage.windows[0]).start);
            } else {
                stage.run(
                    cpu,
                    team.at_most(stage.parallelism.min(states.len())),
                    states,
                    &begin,
                    &solve,
                );
            }
        }
    }
}

impl Stage {
    fn run<S: Send>(
        &self,
        cpu: &Cpu,
        team: Team<'_>,
        states: &mut [S],
        begin: &(dyn Fn(Range<usize>) + Sync),
        solve: &(dyn Fn(&mut S, Range<usize>) + Sync),
    ) {
        if team.size() == 1 {
            for steps in &self.windows {
                begin(slots_of(steps));
                solve(&mut states[0], slots_of(steps));
            }
            return;
        }
        let mut progress = cpu.scratch.lease::<Vec<Progress>>();
        progress.clear();
        progress.resize_with(self.windows.len(), Progress::default);
        let progress = progress.as_slice();

        team.in_order(Order::Queued).run_with(states, self.windows.len(), |state, window| {
            begin(slots_of(&self.windows[window]));
            solve_window(progress, window, &self.windows[window], |slots| solve(state, slots));
        });
    }
}

fn slots_of(steps: &[Step]) -> Range<usize> {
    steps[0].slots.start..steps[steps.len() - 1].slots.end
}

/// The time, in entries, that [`Pipeline::run`] would take with a thread for every window.
fn critical_path(windows: &[Vec<Step>]) -> usize {
    let handover = SOLVE_STEP / 4;
    // When the previous window published each of its progresses.
    let mut published = vec![(FINISHED, 0)];
    for steps in windows {
        let time_of = |level| published[published.partition_point(|&(at, _)| at < level)].1;
        let (mut own, mut now) = (Vec::with_capacity(steps.len() + 1), 0);
        for step in steps {
            now = time_of(step.lowest_level).max(now);
            own.push((step.lowest_level, now + handover));
            now = time_of(step.highest_level).max(now) + step.entries;
        }
        own.push((FINISHED, time_of(FINISHED).max(now) + handover));
        published = own;
    }
    published.last().map_or(0, |&(_, time)| time)
}
