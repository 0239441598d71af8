//! Linear maps, as the solvers see them.

use super::engine::State;
use crate::format::Format;
use crate::sweep::{Block, Sweep, Sweeps};
use crate::{
    Backend, Cpu, CsrRef, Dense, Index, PreparedSpmm, Result, Scalar, Sparse, SparseRef, Structure,
};

/// A linear map on the vectors of a space: a sparse matrix, a view or a prepared copy of one, or a
/// closure `|x: &V, y: &mut V|`.
///
/// A closure can only be applied. A type of your own can also tell its shape, and offer its adjoint
/// and its row scales.
pub trait Operator<S, V> {
    /// `y ← A·x` in each column, whatever `y` held.
    fn apply(&self, space: &S, x: &V, y: &mut V) -> Result<()>;

    /// The numbers of rows and columns, if they are known.
    fn shape(&self) -> Option<(usize, usize)> {
        None
    }

    /// The map Aᴴ, if it is offered. Matrices and views offer it. A prepared copy does so as
    /// [`WithAdjoint`].
    fn adjoint_operator(&self) -> Option<Box<dyn Operator<S, V> + '_>> {
        None
    }

    /// The largest magnitude in each row, as one column. Without it, a solver cannot tell whether
    /// rows that are far smaller than the others are solved.
    fn row_scales(&self, _space: &S) -> Result<Option<V>> {
        Ok(None)
    }

    /// Whether [`apply`](Self::apply) only makes calls that can be [recorded](Backend::record), the
    /// same ones each time, through the space that it is given. A solver on a GPU then replays them,
    /// and does not wait for the device after each iteration.
    fn is_replayable(&self) -> bool {
        false
    }

    /// Applies the map and runs a sweep, if it can fuse the two. Returns whether.
    #[doc(hidden)]
    fn apply_and_sweep(&self, _: &S, _: [Block; 2], _: &Sweep, _: State<'_, V>) -> Result<bool> {
        Ok(false)
    }
}

impl<S, V, Map: Fn(&V, &mut V) -> Result<()>> Operator<S, V> for Map {
    fn apply(&self, _: &S, x: &V, y: &mut V) -> Result<()> {
        self(x, y)
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Operator<B, Dense<T, B>>
    for SparseRef<'_, T, I, B, F>
{
    fn apply(&self, on: &B, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        on.spmm(T::one(), *self, x, T::zero(), y)
    }

    fn shape(&self) -> Option<(usize, usize)> {
        Some(SparseRef::shape(self))
    }

    fn adjoint_operator(&self) -> Option<Box<dyn Operator<B, Dense<T, B>> + '_>> {
        Some(Box::new(self.adjoint()))
    }

    fn row_scales(&self, on: &B) -> Result<Option<Dense<T, B>>> {
        on.row_scales(*self).map(Some)
    }

    fn is_replayable(&self) -> bool {
        self.is_as_stored()
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Operator<B, Dense<T, B>> for Sparse<T, I, B, F> {
    fn apply(&self, on: &B, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        self.view().apply(on, x, y)
    }

    fn shape(&self) -> Option<(usize, usize)> {
        Some(Sparse::shape(self))
    }

    fn adjoint_operator(&self) -> Option<Box<dyn Operator<B, Dense<T, B>> + '_>> {
        Some(Box::new(self.adjoint()))
    }

    fn row_scales(&self, on: &B) -> Result<Option<Dense<T, B>>> {
        on.row_scales(self).map(Some)
    }

    fn is_replayable(&self) -> bool {
        true
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Operator<B, Dense<T, B>>
    for PreparedSpmm<T, I, B, F>
{
    fn apply(&self, on: &B, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        on.spmm_prepared(T::one(), self, x, T::zero(), y)
    }

    fn shape(&self) -> Option<(usize, usize)> {
        Some(PreparedSpmm::shape(self))
    }

    fn row_scales(&self, on: &B) -> Result<Option<Dense<T, B>>> {
        PreparedSpmm::row_scales(self, on).map(Some)
    }

    fn is_replayable(&self) -> bool {
        true
    }

    fn apply_and_sweep(
        &self,
        on: &B,
        factors: [Block; 2],
        sweep: &Sweep,
        state: State<'_, Dense<T, B>>,
    ) -> Result<bool> {
        on.spmm_and_sweep(self, factors, sweep, state.into_operands()).map(|()| true)
    }
}

/// Prepared copies of a matrix and of its adjoint, for the methods that need both.
#[derive(Debug)]
pub struct WithAdjoint<T: Scalar, I: Index = i32, B: Backend = Cpu> {
    pub(super) both: [PreparedSpmm<T, I, B>; 2],
}

impl<T: Scalar, I: Index, B: Backend> WithAdjoint<T, I, B> {
    /// Prepares op(A) and its adjoint.
    ///
    /// # Errors
    /// As for [`Backend::prepare_spmm`].
    pub fn new<'a>(on: &B, a: impl Into<CsrRef<'a, T, I, B>>) -> Result<Self> {
        let a = a.into();
        Ok(Self { both: [on.prepare_spmm(a)?, on.prepare_spmm(a.adjoint())?] })
    }
}

impl<T: Scalar, I: Index, B: Backend> Operator<B, Dense<T, B>> for WithAdjoint<T, I, B> {
    fn apply(&self, on: &B, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        self.both[0].apply(on, x, y)
    }

    fn shape(&self) -> Option<(usize, usize)> {
        Some(self.both[0].shape())
    }

    fn adjoint_operator(&self) -> Option<Box<dyn Operator<B, Dense<T, B>> + '_>> {
        Some(Box::new(Borrowed(&self.both[1])))
    }

    fn row_scales(&self, on: &B) -> Result<Option<Dense<T, B>>> {
        self.both[0].row_scales(on).map(Some)
    }

    fn is_replayable(&self) -> bool {
        true
    }
}

struct Borrowed<'a, S, V>(&'a dyn Operator<S, V>);

impl<S, V> Operator<S, V> for Borrowed<'_, S, V> {
    fn apply(&self, space: &S, x: &V, y: &mut V) -> Result<()> {
        self.0.apply(space, x, y)
    }

    fn shape(&self) -> Option<(usize, usize)> {
        self.0.shape()
    }

    fn row_scales(&self, space: &S) -> Result<Option<V>> {
        self.0.row_scales(space)
    }
}
