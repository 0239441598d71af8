//! The steps of multigrid's set-up that are not products: weighting rows, and choosing interpolations.
//!
//! `preconditioners` checks the operands. The CPU chooses coarse unknowns in the order of the rows, and a
//! GPU in a shuffled order, so their hierarchies differ.

pub(crate) mod contract;
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches, and vouching for the patterns that they list")]
mod cuda;
mod rules;
