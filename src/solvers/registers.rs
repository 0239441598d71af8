//! The blocks and registers that all methods share, and the test that ends each iteration.

use crate::sweep::{Block, Register, Sweep};

pub(super) const SOLUTION: Block = Block::at(0);

/// It has unit length when a cycle begins.
pub(super) const RESIDUAL: Block = Block::at(1);

/// The position of a method's first own block.
pub(super) const OWN_BLOCKS: usize = 2;

/// A column's iterations so far, and the most that it may take.
pub(super) const TAKEN: Register = Register(1);

pub(super) const LIMIT: Register = Register(2);

/// The method's estimate of the residual's norm, and the one at which the column pauses.
pub(super) const NORM: Register = Register(3);

pub(super) const GOAL: Register = Register(4);

/// What the cycle's first residual was divided by.
pub(super) const SCALE: Register = Register(5);

/// The number of a method's first own register.
pub(super) const OWN_REGISTERS: usize = 6;

/// The reasons in [`Register::STOP`].
pub(super) const GOES_ON: f64 = 0.0;

pub(super) const RESTS: f64 = 1.0;

pub(super) const AT_GOAL: f64 = 2.0;

pub(super) const BROKEN: f64 = 3.0;

/// So many registers of a method's own.
pub(super) fn own_registers<const N: usize>() -> [Register; N] {
    std::array::from_fn(|at| Register(OWN_REGISTERS + at))
}

/// So many blocks of a method's own.
pub(super) fn own_blocks<const N: usize>() -> [Block; N] {
    std::array::from_fn(|at| Block::at(OWN_BLOCKS + at))
}

/// Ends a sweep that has set [`NORM`] with the count of its iteration, and the stop test.
pub(super) fn ending_an_iteration(sweep: Sweep, epsilon: f64) -> Sweep {
    sweep
        .set(TAKEN, TAKEN + 1.0)
        // The rounding of a larger residual is more than the cycle began with.
        .stop_unless_below(NORM, epsilon.recip(), BROKEN)
        .stop_unless_below(GOAL, NORM, AT_GOAL)
        .stop_unless_below(TAKEN, LIMIT, RESTS)
}
