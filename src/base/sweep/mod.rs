//! Describing one pass over some blocks of vectors.

mod formula;
mod program;

use formula::Operation;
pub use formula::{Formula, Number, Register, abs, conj, hypot, if_below, sqrt};
#[cfg(feature = "cuda")]
pub(crate) use program::Step;
pub(crate) use program::{MOST_NAMED, MOST_STEPS, Program};

use super::{Error, Result};

/// The most updates of a sweep, and the most sums.
pub(crate) const MOST_OF_A_KIND: usize = 2;

/// One of the dense matrices that a sweep is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub(crate) position: usize,
    pub(crate) is_weighted: bool,
}

impl Block {
    /// The one at this position in the list.
    pub const fn at(position: usize) -> Self {
        Self { position, is_weighted: false }
    }

    /// This block as an input, with each row multiplied by its element of the column of weights.
    #[must_use]
    pub const fn weighted(self) -> Self {
        Self { is_weighted: true, ..self }
    }
}

/// Up to two updates of blocks, then up to two sums over them, and then some formulas.
///
/// The steps of each kind take place in the order in which they are added. Together they may name 15
/// registers and constants, and the formulas may have 24 operations.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Sweep {
    pub(crate) updates: Vec<Update>,
    pub(crate) sums: Vec<Sum>,
    pub(crate) program: Program,
}

/// `Y ← α·X + β·Y`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Update {
    pub alpha: Number,
    pub x: Block,
    pub beta: Number,
    pub y: Block,
}

/// `Xᴴ·Y`, or without a Y the norm of X.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sum {
    pub slot: usize,
    pub x: Block,
    pub y: Option<Block>,
}

impl Sweep {
    /// A sweep that does nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// `Y ← α·X + β·Y` in each column. A zero coefficient drops its term, even if that is NaN.
    pub fn axpby(
        mut self,
        alpha: impl Into<Number>,
        x: Block,
        beta: impl Into<Number>,
        y: Block,
    ) -> Self {
        self.updates.push(Update { alpha: alpha.into(), x, beta: beta.into(), y });
        self
    }

    /// Sets a register to each column's `xᴴ·y`, which is summed in double precision.
    pub fn dot(self, to: Register, x: Block, y: Block) -> Self {
        self.sum(to, x, Some(y))
    }

    /// Sets a register to each column's norm, even where its squares would leave the range.
    pub fn norm(self, to: Register, x: Block) -> Self {
        self.sum(to, x, None)
    }

    fn sum(mut self, to: Register, x: Block, y: Option<Block>) -> Self {
        self.sums.push(Sum { slot: self.program.slot_of(to.into()), x, y });
        self
    }

    /// Sets a register to the value of a formula.
    pub fn set(mut self, to: Register, formula: impl Into<Formula>) -> Self {
        self.program.assign(to, formula.into());
        self
    }

    /// Sets [`Register::STOP`] to `reason` where it is still zero and the real part of `x` is not less
    /// than that of `bound`. So a NaN stops its column. The rest of this sweep still takes place.
    pub fn stop_unless_below(
        self,
        x: impl Into<Formula>,
        bound: impl Into<Formula>,
        reason: f64,
    ) -> Self {
        let operands = [x.into(), bound.into(), reason.into(), Register::STOP.into()];
        self.set(Register::STOP, Operation::StopUnlessBelow.of(operands))
    }

    /// Every block that is read or written, some perhaps twice.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block> {
        let summed = self.sums.iter().flat_map(|sum| [sum.x].into_iter().chain(sum.y));
        self.updates.iter().flat_map(|update| [update.x, update.y]).chain(summed)
    }

    /// For so many blocks and registers.
    pub(crate) fn check(&self, blocks: usize, registers: usize, has_weights: bool) -> Result<()> {
        let coefficients = self.updates.iter().flat_map(|update| [&update.alpha, &update.beta]);
        let mut numbers = coefficients.chain(&self.program.named);
        let is_beyond = |it: &Number| matches!(it, Number::Register(it) if it.0 >= registers);
        let is_odd = |it: &Update| it.x.position == it.y.position || it.y.is_weighted;
        let fault = if self.updates.len().max(self.sums.len()) > MOST_OF_A_KIND {
            format!("has more than {MOST_OF_A_KIND} updates or sums; split it")
        } else if !self.program.fits() {
            format!(
                "has more than {} registers and constants, or {MOST_STEPS} operations; split it",
                MOST_NAMED - 1
            )
        } else if self.blocks().any(|block| block.position >= blocks) {
            format!("names a block beyond the {blocks} that are given")
        } else if numbers.any(is_beyond) {
            format!("names a register beyond the {registers} that are given")
        } else if self.updates.iter().any(is_odd) {
            "updates a weighted block, or one with itself; name another".into()
        } else if !has_weights && self.blocks().any(|block| block.is_weighted) {
            "has a weighted block, but no weights are given".into()
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("the sweep {fault}")))
    }
}
