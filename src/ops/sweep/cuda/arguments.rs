//! A sweep as the structs of `cuda-kernels/sweep` have it.

use num_complex::Complex64;

use crate::base::sweep::{Block, MOST_NAMED, MOST_OF_A_KIND, MOST_STEPS, Number, Register, Step};
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::sweep::{
    DOT, IS_BY_COLUMNS, IS_FIRST_RESULT, IS_SECOND_RESULT, IS_WEIGHTED, NORM, WORDS_PER_SUM,
};
use crate::device::cuda::scratch::{Scratch, Zeroed};
use crate::device::cuda::signature::Table;
use crate::device::{Array, Cuda, Span, SpanMut};
use crate::matrix::Layout;
use crate::ops::sweep::contract::Pass;

type Input<'a, T> = (Option<Span<'a, T, Cuda>>, usize);
type Output<'a, T> = (Option<SpanMut<'a, T, Cuda>>, usize);
type Factor<'a> = (Option<Span<'a, Complex64, Cuda>>, f64);
type Update<'a, T> = (Factor<'a>, Factor<'a>, Input<'a, T>, Input<'a, T>, Output<'a, T>);
type Sum<'a, T> = Option<(usize, usize, Input<'a, T>, Option<Input<'a, T>>)>;
type Program<'a> =
    (SpanMut<'a, Complex64, Cuda>, usize, usize, usize, Table<MOST_NAMED>, Table<MOST_STEPS>);
type Ending<'a, T> = (
    (Sum<'a, T>, Sum<'a, T>),
    Option<Span<'a, T, Cuda>>,
    usize,
    SpanMut<'a, usize, Cuda>,
    Program<'a>,
);

/// Where blocks leave their sums.
pub(super) type Parts<'h> = Scratch<'h, usize, Zeroed>;

/// For so many columns of so many blocks together.
pub(super) fn parts(cuda: &Cuda, count: usize) -> Result<Parts<'_>> {
    cuda.counters(count * MOST_OF_A_KIND * WORDS_PER_SUM)
}

/// Its spans overlap, and are for one launch.
pub(super) struct Arguments<'a, T: Scalar>(Pass<'a, T, Cuda>);

impl<'a, T: Scalar> Arguments<'a, T> {
    pub fn new(pass: Pass<'a, T, Cuda>) -> Self {
        Self(pass)
    }

    pub fn input(&self, position: usize) -> Span<'_, T, Cuda> {
        self.0.blocks[position].view().span
    }

    pub fn output(&self, position: usize) -> SpanMut<'_, T, Cuda> {
        self.writable(self.input(position))
    }

    fn writable<'s, E>(&'s self, span: Span<'s, E, Cuda>) -> SpanMut<'s, E, Cuda> {
        // SAFETY: the pass borrows its blocks and registers exclusively, and only a kernel that is
        // written for their overlap gets them.
        unsafe { SpanMut::from_raw(span.address().cast_mut(), span.len(), span.allocation()) }
    }

    fn layout(&self, block: Block) -> usize {
        IS_BY_COLUMNS * usize::from(self.0.blocks[block.position].layout() == Layout::ColumnMajor)
    }

    /// `results` are the positions of the blocks that earlier steps have written.
    fn operand(&self, block: Block, results: [Option<usize>; 2]) -> Input<'_, T> {
        let form = self.layout(block) | (IS_WEIGHTED * usize::from(block.is_weighted));
        match results.map(|it| it == Some(block.position)) {
            [_, true] => (None, form | IS_SECOND_RESULT),
            [true, _] => (None, form | IS_FIRST_RESULT),
            _ => (Some(self.input(block.position)), form),
        }
    }

    fn target(&self, number: usize) -> Option<usize> {
        self.0.sweep.updates.get(number).map(|update| update.y.position)
    }

    pub fn update(&self, number: usize) -> Option<Update<'_, T>> {
        let update = self.0.sweep.updates.get(number)?;
        let factor = |number| match number {
            Number::Register(Register(row)) => {
                (Some(self.0.registers.as_span().skip(row * self.0.shape.1)), 0.0)
            }
            Number::Constant(constant) => (None, constant),
        };
        let term = |coefficient, block| match coefficient {
            Number::Constant(0.0) => (None, 0),
            _ => self.operand(block, [self.target(0).filter(|_| number > 0), None]),
        };
        let is_last = self.target(number + 1) != self.target(number);
        let to = (is_last.then(|| self.output(update.y.position)), self.layout(update.y));
        let (x, y) = (term(update.alpha, update.x), term(update.beta, update.y));
        Some((factor(update.alpha), factor(update.beta), x, y, to))
    }

    /// `product` is the position of the block that a product writes, in place of any updates.
    pub fn ending<'s>(&'s self, parts: &'s mut Parts<'_>, product: Option<usize>) -> Ending<'s, T> {
        let operand = |block| self.operand(block, [product.or(self.target(0)), self.target(1)]);
        let sum = |number: usize| {
            let sum = self.0.sweep.sums.get(number)?;
            let kind = if sum.y.is_some() { DOT } else { NORM };
            Some((kind, sum.slot, operand(sum.x), sum.y.map(operand)))
        };
        ((sum(0), sum(1)), self.0.weights, self.used_words(), parts.span_mut(), self.program())
    }

    pub fn used_words(&self) -> usize {
        let (sweep, of_a_dot) = (self.0.sweep, if T::IS_COMPLEX { 0b11 } else { 0b1 });
        let words = sweep.sums.iter().map(|sum| if sum.y.is_some() { of_a_dot } else { 0b111 });
        let of_sums = words.rfold(0, |later, own| (later << WORDS_PER_SUM) | own);
        of_sums | usize::from(!sweep.program.steps.is_empty())
    }

    fn program(&self) -> Program<'_> {
        let program = &self.0.sweep.program;
        let (mut named, mut steps, mut constants) = ([0; MOST_NAMED], [0; MOST_STEPS], usize::MAX);
        for (slot, (word, number)) in named.iter_mut().zip(&program.named).enumerate() {
            constants ^= usize::from(matches!(number, Number::Register(_))) << slot;
            *word = match *number {
                Number::Register(Register(row)) => row as u64,
                Number::Constant(constant) => constant.to_bits(),
            };
        }
        for (word, &Step { operation, to, from: [a, b, c, d] }) in
            steps.iter_mut().zip(&program.steps)
        {
            *word =
                u64::from_le_bytes([operation as usize, to, a, b, c, d, 0, 0].map(|it| it as u8));
        }
        let (registers, cols) = (self.writable(self.0.registers.as_span()), self.0.shape.1);
        (registers, cols, program.steps.len(), constants, Table(named), Table(steps))
    }
}
