//! Updates, sums and formulas in one pass over some blocks of vectors.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;

use num_complex::Complex64;

use super::spmm::Prepared;
use crate::base::sweep::{Block, Sweep};
use crate::base::{Error, Result, Scalar, check_shape};
use crate::device::{Cpu, Device};
use crate::matrix::{Dense, Layout};
use contract::{Pass, SweepBackend};

/// What a [`Sweep`] works on.
#[derive(Debug)]
pub struct Operands<'a, T: Scalar, B: Device = Cpu> {
    blocks: &'a mut [Dense<T, B>],
    registers: &'a mut Dense<Complex64, B>,
    weights: Option<&'a Dense<T, B>>,
}

impl<'a, T: Scalar, B: Device> Operands<'a, T, B> {
    /// The blocks that a sweep names must have one shape. The row-major `registers` have a row for
    /// each register, and a column for each of theirs.
    pub fn new(blocks: &'a mut [Dense<T, B>], registers: &'a mut Dense<Complex64, B>) -> Self {
        Self { blocks, registers, weights: None }
    }

    /// These operands, with the one column by which [weighted](Block::weighted) blocks are multiplied.
    #[must_use]
    pub fn with_weights(self, weights: &'a Dense<T, B>) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Returns the shape of the blocks that `sweep` names, and of some `others`.
    fn check(&self, sweep: &Sweep, others: &[Block]) -> Result<(usize, usize)> {
        let (registers, cols) = self.registers.shape();
        sweep.check(self.blocks.len(), registers, self.weights.is_some())?;
        if self.registers.layout() != Layout::RowMajor && cols > 1 {
            return Err(Error::invalid("the registers must be row-major; copy them with `copy`"));
        }
        let named = || sweep.blocks().chain(others.iter().copied());
        let shape_of = |block: Block| self.blocks[block.position].shape();
        let shape = (named().next().map_or(0, |block| shape_of(block).0), cols);
        named().try_for_each(|block| check_shape("a block", shape_of(block), shape))?;
        if let Some(weights) = self.weights.filter(|_| named().any(|block| block.is_weighted)) {
            check_shape("the column of weights", weights.shape(), (shape.0, 1))?;
        }
        Ok(shape)
    }

    fn pass<'p>(&'p mut self, sweep: &'p Sweep, shape: (usize, usize)) -> Pass<'p, T, B> {
        let weights = self.weights.filter(|_| sweep.blocks().any(|block| block.is_weighted));
        let (weights, registers) =
            (weights.map(|it| it.view().span), self.registers.view_mut().span);
        Pass { sweep, shape, blocks: self.blocks, weights, registers }
    }
}

pub(crate) fn run<T: Scalar, B: SweepBackend>(
    on: &B,
    sweep: &Sweep,
    mut operands: Operands<'_, T, B>,
) -> Result<()> {
    match operands.check(sweep, &[])? {
        (_, 0) => Ok(()),
        shape => on.sweep_kernels().run_pass(operands.pass(sweep, shape)),
    }
}

pub(crate) fn run_after_product<T: Scalar, B: SweepBackend>(
    on: &B,
    (a, factors): (&Prepared<T, B>, [Block; 2]),
    sweep: &Sweep,
    mut operands: Operands<'_, T, B>,
) -> Result<()> {
    let positions = factors.map(|block| block.position);
    if factors.iter().any(|block| block.is_weighted)
        || operands.blocks.get_disjoint_mut(positions).is_err()
    {
        return Err(Error::invalid("a product needs two of the given blocks, neither weighted"));
    }
    let shape @ (rows, cols) = operands.check(sweep, &factors)?;
    check_shape("op(A)", a.shape, (rows, rows))?;
    if cols == 1
        && sweep.updates.is_empty()
        && !sweep.sums.is_empty()
        && on.sweep_kernels().run_with_product(
            &a.repacked,
            positions,
            operands.pass(sweep, shape),
        )?
    {
        return Ok(());
    }
    let [x, y] = operands.blocks.get_disjoint_mut(positions).expect("checked above");
    a.multiply(on, T::one(), x.view(), T::zero(), y.view_mut())?;
    run(on, sweep, operands)
}
