//! The steps of an iteration, none of which waits for a device.
//!
//! In a method's careful attempt, every equation is divided by its row's scale.

use std::any::Any;

use super::engine::State;
use super::system::System;
use super::{Preconditioner, Space};
use crate::base::{Result, RowScaling};
use crate::sweep::{Block, Sweep};

const APART: &str = "a method names different blocks that it has made";

pub(super) struct Work<'a, S, V> {
    pub system: System<'a, S, V>,
    pub m: &'a dyn Preconditioner<S, V>,
    pub is_careful: bool,
    pub blocks: &'a mut [V],
    pub registers: &'a mut dyn Any,
}

impl<S: Space<V>, V> Work<'_, S, V> {
    fn state(&mut self) -> State<'_, V> {
        State { blocks: self.blocks, registers: self.registers, weights: self.m.diagonal() }
    }

    pub fn sweep(&mut self, sweep: &Sweep) -> Result<()> {
        let space = self.system.space;
        space.engine().sweep(space, sweep, self.state())
    }

    /// `y ← A·x` for the equations as they are given, and then a sweep.
    pub fn multiply_as_given(&mut self, [x, y]: [Block; 2], sweep: &Sweep) -> Result<()> {
        let System { space, a, .. } = self.system;
        if a.apply_and_sweep(space, [x, y], sweep, self.state())? {
            return Ok(());
        }
        self.apply_operator([x, y])?;
        self.sweep(sweep)
    }

    /// The same for the equations of this attempt.
    pub fn multiply(&mut self, [x, y]: [Block; 2], sweep: &Sweep) -> Result<()> {
        if !self.is_careful {
            return self.multiply_as_given([x, y], sweep);
        }
        self.apply_operator([x, y])?;
        self.scale_if_careful(RowScaling::Divide, y)?;
        self.sweep(sweep)
    }

    fn apply_operator(&mut self, [x, y]: [Block; 2]) -> Result<()> {
        let [x, y] = self.blocks.get_disjoint_mut([x.position, y.position]).expect(APART);
        self.system.multiply(x, y)
    }

    pub fn scale_if_careful(&mut self, scaling: RowScaling, block: Block) -> Result<()> {
        if !self.is_careful {
            return Ok(());
        }
        self.system.scale_rows(scaling, &mut self.blocks[block.position])
    }

    /// Takes `r` to the block `z` that [`Run::preconditioned`](super::run::Run::preconditioned) gave.
    pub fn precondition(&mut self, [r, z]: [Block; 2]) -> Result<()> {
        if r == z {
            return Ok(());
        }
        let [r, z] = self.blocks.get_disjoint_mut([r.position, z.position]).expect(APART);
        let mut apply = |r: &V| self.m.apply(self.system.space, r, z);
        if !self.is_careful {
            return apply(r);
        }
        self.system.with_rows_scaled(RowScaling::Multiply, r, apply)
    }
}
