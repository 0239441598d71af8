//! Formulas as a list of steps on a few slots, and running those on the host.

use num_complex::Complex64;
use num_traits::Zero;

use super::formula::{Formula, Node, Number, Operation, Register};
use crate::base::Scalar;

/// The slots for registers and constants. As many again follow them, for parts of formulas.
pub(crate) const MOST_NAMED: usize = 16;

pub(crate) const MOST_STEPS: usize = 24;

#[derive(Debug, Clone)]
pub(crate) struct Program {
    /// What each of the first slots holds. The very first is [`Register::STOP`].
    pub named: Vec<Number>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    pub operation: Operation,
    pub to: usize,
    pub from: [usize; 4],
}

impl Default for Program {
    fn default() -> Self {
        Self { named: vec![Register::STOP.into()], steps: Vec::new() }
    }
}

impl Program {
    pub(super) fn slot_of(&mut self, number: Number) -> usize {
        self.named.iter().position(|&known| known == number).unwrap_or_else(|| {
            self.named.push(number);
            self.named.len() - 1
        })
    }

    pub(super) fn assign(&mut self, register: Register, formula: Formula) {
        let to = self.slot_of(register.into());
        let from = self.emit(formula, to, MOST_NAMED);
        if from != to {
            self.steps.push(Step { operation: Operation::Copy, to, from: [from; 4] });
        }
    }

    /// Returns the slot that will hold the value, which is `to` unless it has one already. Only the
    /// slots from `free` on may be overwritten on the way.
    fn emit(&mut self, Formula(node): Formula, to: usize, mut free: usize) -> usize {
        let (operation, operands) = match node {
            Node::Leaf(number) => return self.slot_of(number),
            Node::Branch(operation, operands) => (operation, operands),
        };
        let mut from = [0; 4];
        for (slot, operand) in from.iter_mut().zip(operands) {
            *slot = self.emit(operand, free, free);
            free += usize::from(*slot == free);
        }
        self.steps.push(Step { operation, to, from });
        to
    }

    pub(super) fn fits(&self) -> bool {
        self.named.len() <= MOST_NAMED
            && self.steps.len() <= MOST_STEPS
            && self.steps.iter().all(|step| step.to < 2 * MOST_NAMED)
    }

    /// Runs for blocks of `T` on one column of the row-major `registers`, after setting some slots.
    pub fn run<T: Scalar>(
        &self,
        (registers, cols): (&mut [Complex64], usize),
        column: usize,
        sums: impl Iterator<Item = (usize, Complex64)>,
    ) {
        let mut slots = [T::Double::zero(); 2 * MOST_NAMED];
        for (slot, number) in slots.iter_mut().zip(&self.named) {
            *slot = Scalar::from_complex64(number.value((registers, cols), column));
        }
        sums.for_each(|(slot, sum)| slots[slot] = Scalar::from_complex64(sum));
        for step in &self.steps {
            slots[step.to] = step.operation.apply(step.from.map(|slot| slots[slot]));
        }
        for (slot, number) in slots.iter().zip(&self.named) {
            if let Number::Register(Register(row)) = number {
                registers[row * cols + column] = slot.to_complex64();
            }
        }
    }
}

impl Number {
    /// In one column of the row-major `registers`.
    pub(crate) fn value(
        self,
        (registers, cols): (&[Complex64], usize),
        column: usize,
    ) -> Complex64 {
        match self {
            Self::Register(Register(row)) => registers[row * cols + column],
            Self::Constant(constant) => constant.into(),
        }
    }
}

impl Operation {
    fn apply<D: Scalar>(self, [a, b, c, d]: [D; 4]) -> D {
        let real = |number: f64| D::from_complex64(number.into());
        let (x, y) = (a.to_complex64(), b.to_complex64());
        match self {
            Self::Copy => a,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a.over(b),
            Self::Abs => real(x.norm()),
            Self::Sqrt => real(x.re.sqrt()),
            Self::Conj => a.conjugate(),
            Self::Hypot => real(x.norm().hypot(y.norm())),
            Self::IfBelow if x.re < y.re => c,
            Self::StopUnlessBelow if x.re < y.re || !d.is_zero() => d,
            Self::IfBelow => d,
            Self::StopUnlessBelow => c,
        }
    }
}
