//! Fused passes over vectors, whose coefficients and results stay in the backend's memory.
//!
//! An iteration that is written with them never waits for a device, so it can be
//! [recorded](crate::Backend::record). The [`solvers`](crate::solvers) are written so. Here is
//! steepest descent:
//!
//! ```
//! use sparlin::sweep::{Block, Operands, Register, Sweep, Sweeps};
//! use sparlin::{Backend, Cpu, Csr, Dense, Layout};
//!
//! let [x, residual, image] = [0, 1, 2].map(Block::at);
//! let [squares, curvature, step, back] = [1, 2, 3, 4].map(Register);
//! let measure = Sweep::new()
//!     .dot(squares, residual, residual)
//!     .dot(curvature, residual, image)
//!     .stop_unless_below(1e-20, squares, 1.0)
//!     .set(step, squares / curvature)
//!     .set(back, -step);
//! let descend = Sweep::new().axpby(step, residual, 1.0, x).axpby(back, image, 1.0, residual);
//!
//! let cpu = Cpu::new();
//! let a = cpu.prepare_spmm(&Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 1, 4.0)])?)?;
//! let mut blocks = [[0.0; 2], [2.0, 8.0], [0.0; 2]].map(|it| Dense::from(it.to_vec()));
//! let mut registers = Dense::zeros(&cpu, (5, 1), Layout::RowMajor)?;
//! for _ in 0..50 {
//!     let operands = Operands::new(&mut blocks, &mut registers);
//!     cpu.spmm_and_sweep(&a, [residual, image], &measure, operands)?;
//!     cpu.sweep(&descend, Operands::new(&mut blocks, &mut registers))?;
//! }
//! assert!(registers[(Register::STOP.0, 0)].re == 1.0 && (blocks[0][(1, 0)] - 2.0).abs() < 1e-9);
//! # Ok::<(), sparlin::Error>(())
//! ```

use super::Backend;
pub use crate::base::sweep::{
    Block, Formula, Number, Register, Sweep, abs, conj, hypot, if_below, sqrt,
};
use crate::base::{Index, Result, Scalar};
use crate::matrix::format::Format;
use crate::ops::spmm::PreparedSpmm;
use crate::ops::sweep;
pub use crate::ops::sweep::Operands;

/// Running a [`Sweep`]. Every [`Backend`] has it, and neither call waits for the device.
///
/// # Errors
/// If the sweep is too long, names what it is not given, or its operands' shapes do not fit.
pub trait Sweeps: Backend {
    /// Does all of `sweep` in one pass over memory, in each column that has not stopped.
    fn sweep<T: Scalar>(&self, sweep: &Sweep, operands: Operands<'_, T, Self>) -> Result<()> {
        sweep::run(self, sweep, operands)
    }

    /// `Y ← A·X` for two of the blocks, and then a sweep. If that has no updates, it may share the
    /// product's pass. What Y then holds in a column that had stopped is unspecified.
    fn spmm_and_sweep<T: Scalar, I: Index, F: Format>(
        &self,
        a: &PreparedSpmm<T, I, Self, F>,
        [x, y]: [Block; 2],
        sweep: &Sweep,
        operands: Operands<'_, T, Self>,
    ) -> Result<()> {
        sweep::run_after_product(self, (&a.untyped, [x, y]), sweep, operands)
    }
}

impl<B: Backend> Sweeps for B {}
