//! What a search is to find, and what it has spent.

use std::time::{Duration, Instant};

use crate::solvers::Progress;
use crate::solvers::report::UsersCallback;

/// Products are fastest with a multiple of so many columns.
pub(super) const COLUMNS_ABREAST: usize = 4;

pub(super) struct Quest<'a, 'p> {
    pub count: usize,
    pub tolerance: f64,
    pub limit: usize,
    pub iterations: usize,
    pub callback: Option<&'a mut UsersCallback<'p>>,
    pub start: Instant,
    pub setup_time: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Converged,
    /// Another form of the problem may do better.
    Slow,
    /// The iterations have run out, or the caller has had enough.
    Over,
}

impl Quest<'_, '_> {
    /// Of a block with a few vectors to spare.
    pub fn width(&self) -> usize {
        (self.count + (self.count / 5).max(2)).next_multiple_of(COLUMNS_ABREAST)
    }

    /// Ends the set-up, if that is still going on.
    pub fn begin(&mut self) {
        self.setup_time.get_or_insert_with(|| self.start.elapsed());
    }

    pub fn is_spent(&self) -> bool {
        self.iterations >= self.limit
    }

    /// Tells the caller of the last iteration, and returns whether they have had enough.
    pub fn report(&mut self, residuals: &[f64]) -> bool {
        let progress = Progress { iteration: self.iterations, residuals };
        self.callback.as_mut().is_some_and(|it| it(progress).is_break())
    }

    /// Counts and reports an iteration, and returns whether it must be the last.
    pub fn count_iteration(&mut self, residuals: &[f64]) -> bool {
        self.iterations += 1;
        self.report(residuals) || self.is_spent()
    }
}
