//! Running sweeps in a space: fused and with resident registers on a backend, and elsewhere step by
//! step, with the registers on the host.

use std::any::Any;

use num_complex::Complex64;

use super::Space;
use super::system::{ONE, ZERO};
use crate::base::{Error, Result, Scalar, check_length};
use crate::sweep::{Operands, Register, Sweep, Sweeps};
use crate::{Backend, Dense};

/// The registers on the host, with a row for each.
pub(super) type Table = Dense<Complex64>;

/// Runs recorded work again.
pub(super) type Replay<S> = Box<dyn Fn(&S) -> Result<()>>;

/// What a sweep works on in any space. Only the engine that made the registers knows their type.
#[derive(Debug)]
pub struct State<'a, V> {
    pub(super) blocks: &'a mut [V],
    pub(super) registers: &'a mut dyn Any,
    pub(super) weights: Option<&'a V>,
}

pub trait Engine<S, V> {
    fn new_registers(&self, space: &S, table: &Table) -> Result<Box<dyn Any>>;

    /// Overwrites registers of the table's shape where they are, so that recordings stay valid.
    fn write(&self, space: &S, table: &Table, registers: &mut dyn Any) -> Result<()>;

    fn read(&self, space: &S, registers: &dyn Any) -> Result<Table>;

    fn sweep(&self, space: &S, sweep: &Sweep, state: State<'_, V>) -> Result<()>;

    /// Whether work goes on while the host does not look, and can be recorded.
    fn runs_ahead(&self, _space: &S) -> bool {
        false
    }

    fn record(&self, _: &S, _work: &mut dyn FnMut(&S) -> Result<()>) -> Result<Replay<S>> {
        Err(Error::invalid("this space cannot record its work"))
    }
}

const MADE_HERE: &str = "this engine made the registers";

pub(super) struct Fused;

impl<'a, T: Scalar, B: Backend> State<'a, Dense<T, B>> {
    pub(super) fn into_operands(self) -> Operands<'a, T, B> {
        let operands = Operands::new(self.blocks, self.registers.downcast_mut().expect(MADE_HERE));
        match self.weights {
            Some(weights) => operands.with_weights(weights),
            None => operands,
        }
    }
}

impl<T: Scalar, B: Backend> Engine<B, Dense<T, B>> for Fused {
    fn new_registers(&self, on: &B, table: &Table) -> Result<Box<dyn Any>> {
        Ok(Box::new(table.upload(on)?))
    }

    fn write(&self, on: &B, table: &Table, registers: &mut dyn Any) -> Result<()> {
        let registers: &mut Dense<Complex64, B> = registers.downcast_mut().expect(MADE_HERE);
        registers.set_values(on, table.as_slice())
    }

    fn read(&self, on: &B, registers: &dyn Any) -> Result<Table> {
        registers.downcast_ref::<Dense<Complex64, B>>().expect(MADE_HERE).download(on)
    }

    fn sweep(&self, on: &B, sweep: &Sweep, state: State<'_, Dense<T, B>>) -> Result<()> {
        on.sweep(sweep, state.into_operands())
    }

    fn runs_ahead(&self, on: &B) -> bool {
        on.can_record()
    }

    fn record(&self, on: &B, work: &mut dyn FnMut(&B) -> Result<()>) -> Result<Replay<B>> {
        let recording = on.record(work)?;
        Ok(Box::new(move |on| on.replay(&recording)))
    }
}

pub(super) struct StepByStep;

impl<S: Space<V>, V> Engine<S, V> for StepByStep {
    fn new_registers(&self, _: &S, table: &Table) -> Result<Box<dyn Any>> {
        Ok(Box::new(table.clone()))
    }

    fn write(&self, _: &S, table: &Table, registers: &mut dyn Any) -> Result<()> {
        registers.downcast_mut::<Table>().expect(MADE_HERE).clone_from(table);
        Ok(())
    }

    fn read(&self, _: &S, registers: &dyn Any) -> Result<Table> {
        Ok(registers.downcast_ref::<Table>().expect(MADE_HERE).clone())
    }

    fn sweep(&self, space: &S, sweep: &Sweep, state: State<'_, V>) -> Result<()> {
        let table: &mut Table = state.registers.downcast_mut().expect(MADE_HERE);
        let (blocks, width) = (state.blocks, table.shape().1);
        sweep.check(blocks.len(), table.shape().0, false)?;
        let goes_on = |table: &Table, column: usize| table[(Register::STOP.0, column)] == ZERO;
        for update in &sweep.updates {
            let [alpha, beta] =
                [(update.alpha, ZERO), (update.beta, ONE)].map(|(number, at_rest)| {
                    let own = |column| number.value((table.as_slice(), width), column);
                    let values =
                        (0..width).map(|at| if goes_on(table, at) { own(at) } else { at_rest });
                    values.map(S::Scalar::from_complex64).collect::<Vec<_>>()
                });
            let positions = [update.x.position, update.y.position];
            let [x, y] = blocks.get_disjoint_mut(positions).expect("the sweep was checked");
            space.combine(&alpha, x, &beta, y)?;
        }

        let mut totals = Vec::new();
        for sum in &sweep.sums {
            let x = &blocks[sum.x.position];
            let own: Vec<_> = match sum.y.map(|y| space.dots(x, &blocks[y.position])) {
                Some(dots) => dots?.into_iter().map(Scalar::to_complex64).collect(),
                None => space.norms(x)?.into_iter().map(Complex64::from).collect(),
            };
            check_length("inner products or norms", own.len(), width)?;
            totals.push((sum.slot, own));
        }
        for column in 0..width {
            if goes_on(table, column) {
                let sums = totals.iter().map(|(slot, own)| (*slot, own[column]));
                sweep.program.run::<S::Scalar>((table.as_mut_slice(), width), column, sums);
            }
        }
        Ok(())
    }
}
