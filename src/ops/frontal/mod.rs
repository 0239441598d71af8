//! The numbers of a supernodal factorisation: `L·D·U` front by front, and substitution with it.
//!
//! A front is the dense matrix of some pivots and the rows that they touch. Eliminating the pivots updates later fronts.
//! On the CPU, those take their updates from the stored factors. A GPU hands each update to the parent's front, as the
//! multifrontal method does. `direct` plans the tree of fronts.

pub(crate) mod contract;
#[expect(
    unsafe_code,
    reason = "dense products on parts of a front, and tasks that share an output"
)]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;
pub(crate) mod progress;
pub(crate) mod source;
pub(crate) mod tree;
