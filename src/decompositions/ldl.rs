//! `P·A·Pᵀ = L·D·Lᴴ`, by the pivoting of Bunch and Kaufman (1977).

use num_complex::Complex64;

use super::steps::{Exchanges, check_finite, overflowed, working_copy};
use crate::api::{Backend, Blas};
use crate::base::{
    Descriptor, Diagonal, Division, Pivot, PivotKind, Result, Scalar, Side, Triangle, check_shape,
    check_square,
};
use crate::device::Cpu;
use crate::matrix::{Dense, DenseMut, DenseRef, Layout, Permutation};

/// (1 + √17) / 8, for which the two sizes of pivot bound the growth alike.
const THRESHOLD: f64 = 0.640_388_203_202_207_6;

/// Columns whose update of the rest is put off, to be done as one product.
const PANEL: usize = 48;

/// `P·A·Pᵀ = L·D·Lᴴ` for a Hermitian A, which may be indefinite, or `L·D·Lᵀ` for a complex symmetric
/// one. D has blocks of one row or two.
///
/// ```
/// # use sparlin::*;
/// # let cpu = Cpu::new();
/// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![0.0, 2.0, 2.0, 0.0])?;
/// let (factors, mut x) = (decompositions::Ldl::new(&cpu, &a)?, [4.0, 6.0]);
/// factors.solve(&cpu, &mut x)?;
/// assert_eq!((x, factors.inertia().map(|it| it.negative)), ([3.0, 2.0], Some(1)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("sytrf", "hetrf", "ldlt"))]
pub struct Ldl<T: Scalar, B: Backend = Cpu> {
    l: Dense<T, B>,
    blocks: Vec<Block>,
    exchanges: Exchanges,
    is_hermitian: bool,
}

/// How many of a Hermitian matrix's eigenvalues have each sign.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inertia {
    /// Those above zero.
    pub positive: usize,
    /// Those below zero.
    pub negative: usize,
}

#[derive(Debug, Clone, Copy)]
enum Block {
    One(Complex64),
    Two([[Complex64; 2]; 2]),
}

impl Block {
    fn len(self) -> usize {
        if let Self::One(_) = self { 1 } else { 2 }
    }

    fn transposed(self) -> Self {
        if let Self::Two([[a, b], [c, d]]) = self { Self::Two([[a, c], [b, d]]) } else { self }
    }

    /// Multiplies the block's rows of some matrix by its inverse.
    fn solve<T: Scalar, B: Backend>(self, on: &B, mut rows: DenseMut<'_, T, B>) -> Result<()> {
        let block = match self {
            Self::One(pivot) => return rows.divide(on, pivot),
            Self::Two(block) => block,
        };
        // The coupling is the block's measure, so the determinant is then near one.
        let size = block[1][0].norm();
        let [[a, b], [c, d]] = block.map(|row| row.map(|it| it.unscale(size)));
        let inverse =
            [[d, -b], [-c, a]].map(|row| row.map(|it| T::from_complex64(it / (a * d - b * c))));
        let [first, second] = rows.view_mut().two_rows(0, 1)?;
        on.rotm(inverse, first, second)?;
        rows.divide(on, size.into())
    }
}

impl<T: Scalar, B: Backend> Ldl<T, B> {
    /// For a real symmetric or a Hermitian matrix. Reads only the lower triangle of op(A).
    ///
    /// # Errors
    /// If A is not square and finite, or its factors overflow. A column that has no pivot left is a
    /// zero pivot, which names a row of A.
    pub fn new<'a>(on: &B, a: impl Into<DenseRef<'a, T, B>>) -> Result<Self> {
        Self::factor(on, a.into(), true)
    }

    /// For a complex matrix that equals its transpose.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn symmetric<'a>(on: &B, a: impl Into<DenseRef<'a, T, B>>) -> Result<Self> {
        Self::factor(on, a.into(), !T::IS_COMPLEX)
    }

    /// L, with ones on its diagonal and zeros above it.
    pub fn l(&self) -> &Dense<T, B> {
        &self.l
    }

    /// D, on the host.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn d(&self) -> Result<Dense<T>> {
        let mut d = Dense::zeros(&Cpu::new(), self.l.shape(), Layout::RowMajor)?;
        for (first, block) in self.placed_blocks() {
            let elements = match &block {
                Block::One(pivot) => std::slice::from_ref(pivot),
                Block::Two(all) => all.as_flattened(),
            };
            for (at, &element) in elements.iter().enumerate() {
                let (row, column) = (at / 2, at % 2);
                d[(first + row, first + column)] = T::from_complex64(element);
            }
        }
        Ok(d)
    }

    /// For each row and column of the product, its number in A.
    pub fn permutation(&self) -> Permutation {
        self.exchanges.permutation(self.l.shape().0)
    }

    /// `None` for a complex symmetric matrix, whose eigenvalues have no sign.
    pub fn inertia(&self) -> Option<Inertia> {
        // A block of two is chosen only where its determinant is negative.
        let is_positive = |block: &&Block| matches!(block, Block::One(pivot) if pivot.re > 0.0);
        let negative = self.blocks.len() - self.blocks.iter().filter(is_positive).count();
        self.is_hermitian.then_some(Inertia { positive: self.l.shape().0 - negative, negative })
    }

    /// `X ← A⁻¹·X`.
    ///
    /// # Errors
    /// If X has another number of rows.
    #[doc(alias("sytrs", "hetrs"))]
    pub fn solve<'a>(&self, on: &B, x: impl Into<DenseMut<'a, T, B>>) -> Result<()> {
        let mut x = x.into();
        let cols = x.shape().1;
        check_shape("X", x.shape(), (self.l.shape().0, cols))?;
        self.exchanges.apply(on, x.view_mut())?;
        on.trsm(Side::Left, Triangle::Lower, Diagonal::Unit, T::one(), &self.l, &mut x)?;
        for (first, block) in self.placed_blocks() {
            block.solve(on, x.view_mut().part(first..first + block.len(), 0..cols)?)?;
        }
        on.trsm(
            Side::Left,
            Triangle::Upper,
            Diagonal::Unit,
            T::one(),
            self.mirror(self.l.view()),
            &mut x,
        )?;
        self.exchanges.undo(on, x)
    }

    fn placed_blocks(&self) -> impl Iterator<Item = (usize, Block)> {
        let place = |next: &mut usize, &block: &Block| {
            *next += block.len();
            Some((*next - block.len(), block))
        };
        self.blocks.iter().scan(0, place)
    }

    fn mirror<'a>(&self, x: DenseRef<'a, T, B>) -> DenseRef<'a, T, B> {
        if self.is_hermitian { x.adjoint() } else { x.transpose() }
    }

    fn factor(on: &B, a: DenseRef<'_, T, B>, is_hermitian: bool) -> Result<Self> {
        check_square("an LDLᵀ factorisation", a.shape())?;
        let read = if is_hermitian { Descriptor::Hermitian } else { Descriptor::Symmetric };
        let rest = working_copy(
            on,
            a.described(read(Triangle::Lower, Diagonal::Stored)),
            Layout::ColumnMajor,
        )?;
        let (n, l) = (a.shape().0, Dense::zeros(on, a.shape(), Layout::ColumnMajor)?);
        let done = Self { l, blocks: Vec::new(), exchanges: Exchanges(Vec::new()), is_hermitian };
        let panel = Dense::zeros(on, (n, n.min(PANEL) + 1), Layout::ColumnMajor)?;
        let mut work = Elimination { on, done, rest, panel, start: 0, next: 0 };
        while work.next < n {
            let block = work.choose_pivot()?;
            work.eliminate(block)?;
        }
        check_finite(on, &work.done.l).map(|()| work.done)
    }
}

struct Elimination<'h, T: Scalar, B: Backend> {
    on: &'h B,
    done: Ldl<T, B>,
    /// All of A, with the updates of the columns before `start`.
    rest: Dense<T, B>,
    /// The columns of L·D from `start` to `next`, and then the candidates for the next pivot.
    panel: Dense<T, B>,
    start: usize,
    next: usize,
}

impl<T: Scalar, B: Backend> Elimination<'_, T, B> {
    /// Brings a column up to date as a candidate. Returns its diagonal element, and the row and size
    /// of its largest other one.
    fn offer(&mut self, column: usize, candidate: usize) -> Result<(Complex64, usize, f64)> {
        let (on, n, start, next) = (self.on, self.rest.shape().0, self.start, self.next);
        let [_, below] = self.panel.view_mut().split_rows(next)?;
        let [earlier, room] = below.split_columns(next - start)?;
        let mut own = room.part(0..n - next, candidate..candidate + 1)?;
        on.copy(self.rest.view().part(next..n, column..column + 1)?, &mut own)?;
        let factors = self.done.mirror(self.done.l.view().part(column..column + 1, start..next)?);
        on.gemv(-T::one(), earlier.view(), factors, T::one(), &mut own)?;

        let place = (column - next, 0);
        let diagonal = own.view().fetch(on, place.0, 0)?;
        let diagonal = if self.done.is_hermitian { diagonal.re.into() } else { diagonal };
        own.view_mut().put(on, place, Complex64::ZERO)?;
        let (row, peak) = own.view().peak(on)?;
        own.put(on, place, diagonal)?;
        if !diagonal.is_finite() || !peak.is_finite() {
            return Err(overflowed());
        }
        Ok((diagonal, next + row, peak.norm()))
    }

    /// Moves the pivot's rows to the front, and leaves its columns in the panel.
    fn choose_pivot(&mut self) -> Result<Block> {
        let (on, n, at, slot) = (self.on, self.rest.shape().0, self.next, self.next - self.start);
        let (own, rival, in_column) = self.offer(at, 0)?;
        if own == Complex64::ZERO && in_column == 0.0 {
            let row = self.done.exchanges.order(n)[at];
            return Err(Pivot::new(row, PivotKind::Numerical).met_in(Division::Pivoted));
        }
        if own.norm() >= THRESHOLD * in_column {
            return self.bring_forward(at).map(|()| Block::One(own));
        }
        let (other, _, in_rival) = self.offer(rival, 1)?;
        // The two columns share an element, but for rounding.
        let in_rival = in_rival.max(in_column);
        if own != Complex64::ZERO && own.norm() >= THRESHOLD * in_column * (in_column / in_rival) {
            return self.bring_forward(at).map(|()| Block::One(own));
        }
        if other.norm() >= THRESHOLD * in_rival {
            self.panel.view_mut().transpose().swap_rows(on, slot, slot + 1)?;
            return self.bring_forward(rival).map(|()| Block::One(other));
        }
        self.bring_forward(at)?;
        self.bring_forward(rival)?;
        let below = self.panel.view().fetch(on, at + 1, slot)?;
        Ok(Block::Two([
            [own, if self.done.is_hermitian { below.conj() } else { below }],
            [below, other],
        ]))
    }

    fn bring_forward(&mut self, row: usize) -> Result<()> {
        let (on, to) = (self.on, self.done.exchanges.0.len());
        self.done.exchanges.0.push(row);
        self.rest.view_mut().transpose().swap_rows(on, to, row)?;
        [&mut self.rest, &mut self.panel, &mut self.done.l]
            .into_iter()
            .try_for_each(|it| it.view_mut().swap_rows(on, to, row))
    }

    fn eliminate(&mut self, block: Block) -> Result<()> {
        let (on, n, start, at) = (self.on, self.rest.shape().0, self.start, self.next);
        let end = at + block.len();
        let mut columns = self.done.l.view_mut().part(end..n, at..end)?;
        on.copy(self.panel.view().part(end..n, at - start..end - start)?, &mut columns)?;
        block.transposed().solve(on, columns.transpose())?;
        (at..end).try_for_each(|row| self.done.l.view_mut().put(on, (row, row), Complex64::ONE))?;
        self.done.blocks.push(block);
        self.next = end;
        if end - start < PANEL {
            return Ok(());
        }
        self.start = end;
        let factors = self.done.mirror(self.done.l.view().part(end..n, start..end)?);
        let (panel, rest) = (self.panel.view().part(end..n, 0..end - start)?, self.rest.view_mut());
        on.gemm(-T::one(), panel, factors, T::one(), rest.part(end..n, end..n)?)
    }
}
