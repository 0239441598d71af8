//! The forms in which a solver takes its right-hand sides and its guess.

use super::Space;
use crate::{Cpu, Dense, DenseRef, Layout, Result, Scalar};

/// What a solver takes as `b` and `x`: a block of the space `S`, or on the CPU a slice, a `Vec` or an
/// array. It copies those three to a [`Dense`] column, and that is what an operator then sees.
pub trait Vectors<S> {
    /// The type that the solver works on.
    type Block;

    /// Lets `work` see both as blocks.
    #[doc(hidden)]
    fn as_blocks<R>(
        space: &S,
        both: (&Self, &mut Self),
        work: impl FnOnce(&Self::Block, &mut Self::Block) -> Result<R>,
    ) -> Result<R>;
}

impl<S: Space<V>, V> Vectors<S> for V {
    type Block = V;

    fn as_blocks<R>(
        _: &S,
        (b, x): (&V, &mut V),
        work: impl FnOnce(&V, &mut V) -> Result<R>,
    ) -> Result<R> {
        work(b, x)
    }
}

macro_rules! host_columns {
    ($([$($generics:tt)*] $column:ty),*) => {$(
        impl<T: Scalar, $($generics)*> Vectors<Cpu> for $column {
            type Block = Dense<T>;

            fn as_blocks<R>(
                _: &Cpu,
                (b, x): (&Self, &mut Self),
                work: impl FnOnce(&Dense<T>, &mut Dense<T>) -> Result<R>,
            ) -> Result<R> {
                let copy = |column: &Self| DenseRef::from(column).to_dense(Layout::RowMajor);
                let mut solution = copy(x)?;
                work(&copy(b)?, &mut solution).inspect(|_| x.copy_from_slice(solution.as_slice()))
            }
        }
    )*};
}

host_columns!([] [T], [] Vec<T>, [const N: usize] [T; N]);
