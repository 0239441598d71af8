//! Lanczos's method, which needs far fewer products than a block does if the wanted values stand apart.
//!
//! A recurrence sees each eigenvalue once, however often it is repeated. So further ones start from other
//! vectors, until they have found the copies or shown that there are none.

use super::quest::{Ending, Quest};
use super::recurrence::Recurrence;
use super::room::{Product, Room, Tall};
use super::trail::{Known, Trail};
use crate::base::{Result, Scalar, epsilon, real};
use crate::{Backend, Dense, Layout};

/// For more values, a block's products of matrices do better.
const MOST_VALUES: usize = 32;

/// A recurrence may take so many steps, and so many more for each value. That is about a block's memory.
const MOST_STEPS: [usize; 2] = [128, 8];

/// The values are crowded if, after so many steps, even the first has a residual of this share of their spread.
const CROWDED: (usize, f64) = (24, 3e-3);

/// A value can hide beside one that is repeated often, until their sum has converged far beyond the tolerance.
const LEAST_STEPS: usize = 20;

/// Near the end, progress is looked at after so many steps.
const STEPS_BETWEEN_LOOKS: usize = 4;

/// A copy stays unseen only if a random vector has this little of its usual part along it.
const RISK: f64 = 1e-6;

/// Residuals must be so far within the tolerance, since those of several recurrences add up.
const SAFETY: f64 = 0.25;

struct Search<'a, 'r, T: Scalar, B: Backend> {
    room: &'r Room<'r, T, B>,
    a: Product<'a, T, B>,
    known: Known<'r, T, B>,
    /// Wanted values that may have another copy.
    doubtful: Vec<f64>,
    size: f64,
}

/// Nearly orthonormal vectors, whose residuals have only been estimated.
pub(super) struct Found<'r, T: Scalar, B: Backend> {
    pub vectors: Tall<'r, T, B>,
    pub ending: Ending,
    /// The norm of the map, from below.
    pub size: f64,
}

/// What a recurrence has seen so far.
struct Look {
    values: Vec<f64>,
    residuals: Vec<f64>,
    /// How many of the values are among the wanted.
    new: usize,
    /// The last wanted value, and how far rounding may have moved it.
    bar: f64,
    rounding: f64,
}

/// The vectors of A's smallest values, or `None` if a block would do better.
pub(super) fn search<'r, T: Scalar, B: Backend>(
    room: &'r Room<'r, T, B>,
    rows: usize,
    a: Product<'_, T, B>,
    quest: &mut Quest<'_, '_>,
) -> Result<Option<Found<'r, T, B>>> {
    let most_steps = MOST_STEPS[0] + MOST_STEPS[1] * quest.count;
    if !(1..=MOST_VALUES).contains(&quest.count) || rows <= most_steps || quest.is_spent() {
        return Ok(None);
    }
    quest.begin();
    let known = Known { vectors: room.take((rows, 0))?, values: Vec::new(), residuals: Vec::new() };
    let mut search = Search { room, a, known, doubtful: Vec::new(), size: 0.0 };
    for draw in 0..=quest.count {
        match search.run(room.random((rows, 1), draw)?, most_steps, quest)? {
            Ending::Slow => break,
            Ending::Converged if !search.doubtful.is_empty() => {}
            ending => {
                let size = search.size;
                return Ok(Some(Found { vectors: search.best(quest.count)?, ending, size }));
            }
        }
    }
    Ok(None)
}

impl<'r, T: Scalar, B: Backend> Search<'_, 'r, T, B> {
    /// One recurrence, which adds to the known pairs unless it is slow.
    fn run(
        &mut self,
        mut start: Tall<'r, T, B>,
        most_steps: usize,
        quest: &mut Quest<'_, '_>,
    ) -> Result<Ending> {
        let (room, rows, width) = (self.room, start.shape().0, quest.width());
        room.project(self.known.vectors.view(), &mut start)?;
        let mut recurrence = Recurrence::new(room, self.a, start)?;
        let (mut trail, mut is_near) =
            (Trail::new(room, self.known.values.len(), quest.tolerance), false);
        for steps in 1..=most_steps {
            if !(recurrence.step()? && trail.follow(&mut recurrence, &self.known)?) {
                break;
            }
            if steps % if is_near { STEPS_BETWEEN_LOOKS } else { width } != 0 {
                continue;
            }
            let look = self.look(&recurrence, quest.count)?;
            let mut errors: Vec<_> = (0..look.new).map(|at| look.error(at)).collect();
            errors.resize(quest.count, 0.0);
            let worst = errors.iter().copied().fold(0.0, f64::max);
            let is_stopped = steps % width == 0 && quest.count_iteration(&errors);

            let doubtful = self.doubts(&look, &recurrence, rows, quest.tolerance);
            let is_done = worst <= SAFETY * quest.tolerance
                && if look.new > 0 { steps >= LEAST_STEPS } else { doubtful.is_empty() };
            if is_done && look.rounding > quest.tolerance * look.bar.abs() {
                break;
            }
            if is_done || is_stopped {
                self.learn(&look, &recurrence, &trail)?;
                let is_cut_short = is_stopped && !(is_done && doubtful.is_empty());
                self.doubtful = doubtful;
                return Ok(if is_cut_short { Ending::Over } else { Ending::Converged });
            }
            let spread = look.values[steps - 1] - look.values[0];
            if steps >= CROWDED.0
                && self.doubtful.is_empty()
                && look.residuals[0] > CROWDED.1 * spread
            {
                break;
            }
            is_near = worst < quest.tolerance.powf(0.25);
        }
        Ok(Ending::Slow)
    }

    fn look(&mut self, recurrence: &Recurrence<'_, 'r, T, B>, count: usize) -> Result<Look> {
        let ([values, residuals], known) = (recurrence.estimates()?, &self.known.values);
        self.size = values.iter().fold(self.size, |size, value| value.abs().max(size));
        let (order, rounding) = (self.order(), 64.0 * epsilon::<T>() * self.size);
        // Each new value takes the place of the last known one that is still wanted.
        let rival = |new: usize| order.get(count - 1 - new).map(|&at| known[at]);
        let wins = |&new: &usize| rival(new).is_none_or(|rival| values[new] < rival - rounding);
        let new = (0..count).take_while(wins).count();
        let last_of_each =
            [values[..new].last().copied(), (new < count).then(|| rival(new)).flatten()];
        let bar = last_of_each.into_iter().flatten().fold(f64::NEG_INFINITY, f64::max);
        Ok(Look { values, residuals, new, bar, rounding })
    }

    /// The values that would be doubtful if the recurrence ended here.
    ///
    /// Its latest vector has length one, and is a polynomial in A times the first. So where that polynomial is
    /// huge, the first had next to nothing of any eigenvector.
    fn doubts(
        &self,
        look: &Look,
        recurrence: &Recurrence<'_, 'r, T, B>,
        rows: usize,
        tolerance: f64,
    ) -> Vec<f64> {
        if look.new == 0 && look.error(0) <= SAFETY * tolerance {
            return Vec::new();
        }
        let may_hide = |value: &f64| {
            let factors = look.values.iter().zip(&recurrence.below);
            let growth: f64 =
                factors.map(|(root, length)| ((root - value).abs() / length).ln()).sum();
            growth < ((rows as f64).sqrt() / RISK).ln()
        };
        let all = self
            .doubtful
            .iter()
            .copied()
            .filter(may_hide)
            .chain(look.values[..look.new].iter().copied());
        all.filter(|&value| value < look.bar - look.rounding).collect()
    }

    fn learn(
        &mut self,
        look: &Look,
        recurrence: &Recurrence<'_, 'r, T, B>,
        trail: &Trail<'r, T, B>,
    ) -> Result<()> {
        if look.new == 0 {
            return Ok(());
        }
        let (room, known) = (self.room, &mut self.known);
        let mut found =
            trail.combine(&recurrence.ritz_pairs(0..recurrence.steps())?.vectors, look.new)?;
        if !known.values.is_empty() {
            room.project(known.vectors.view(), &mut found)?;
            found = room.joined([&known.vectors, &found])?;
        }
        known.vectors = found;
        known.values.extend(&look.values[..look.new]);
        known.residuals.extend(&look.residuals[..look.new]);
        Ok(())
    }

    /// The places of the known values, from the lowest on.
    fn order(&self) -> Vec<usize> {
        let (values, mut order) = (&self.known.values, Vec::from_iter(0..self.known.values.len()));
        order.sort_by(|&one, &other| values[one].total_cmp(&values[other]));
        order
    }

    fn best(self, count: usize) -> Result<Tall<'r, T, B>> {
        let order = self.order();
        if order.len() == count {
            return Ok(self.known.vectors);
        }
        let choice = Dense::from_fn((order.len(), count), Layout::RowMajor, |row, at| {
            real(f64::from(row == order[at]))
        })?;
        self.room.combine(&[&self.known.vectors], &choice)
    }
}

impl Look {
    fn error(&self, at: usize) -> f64 {
        self.residuals[at] / self.values[at].abs().max(self.bar.abs()).max(f64::MIN_POSITIVE)
    }
}
