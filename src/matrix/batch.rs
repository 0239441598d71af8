//! Many dense views that one call works on.

use super::{DenseMut, DenseRef, Frame, Layout};
use crate::base::{Error, Result, Storable};
use crate::device::{Cpu, Device};

/// The dense views `V` of one operand of a [`Batched`](crate::Batched) call.
///
/// Matrices that lie evenly in one array come from [`DenseRef::stacked`] or [`DenseRef::strided_batch`].
/// Any others are collected from their views, and may differ in shape and layout. Neighbours that are
/// alike in every operand are a group, and a GPU does each group in one launch.
///
/// ```
/// use sparlin::{BatchMut, Batched, Cpu, DenseRef};
///
/// let (mut short, mut long) = ([1.0], [2.0, 3.0]);
/// let x = [&[10.0][..], &[20.0, 30.0]].into_iter().map(DenseRef::from).collect();
/// let mut y: BatchMut<f64> = [&mut short[..], &mut long].into_iter().map(Into::into).collect();
/// Cpu::new().axpy_batch(1.0, &x, &mut y)?;
/// assert_eq!((short, long), ([11.0], [22.0, 33.0]));
/// # Ok::<(), sparlin::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Batch<V> {
    /// Every matrix, or only the first if they are `strided`.
    pub(crate) views: Vec<V>,
    pub(crate) len: usize,
    /// The elements from the start of one matrix to that of the next.
    pub(crate) stride: Option<usize>,
}

/// A [`Batch`] that is read.
pub type BatchRef<'a, T, B = Cpu> = Batch<DenseRef<'a, T, B>>;

/// A [`Batch`] that is written. Its matrices do not overlap.
pub type BatchMut<'a, T, B = Cpu> = Batch<DenseMut<'a, T, B>>;

impl<V> Batch<V> {
    /// The number of matrices.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no matrix.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn map(self, turn: fn(V) -> V) -> Self {
        Self { views: self.views.into_iter().map(turn).collect(), ..self }
    }
}

impl<V> FromIterator<V> for Batch<V> {
    fn from_iter<Views: IntoIterator<Item = V>>(views: Views) -> Self {
        let views = Vec::from_iter(views);
        Self { len: views.len(), views, stride: None }
    }
}

impl<T: Storable, B: Device> BatchRef<'_, T, B> {
    /// The transpose of each matrix.
    #[must_use]
    pub fn transpose(self) -> Self {
        self.map(DenseRef::transpose)
    }

    /// The conjugate transpose of each matrix.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.map(DenseRef::adjoint)
    }
}

impl<'a, T: Storable, B: Device> DenseRef<'a, T, B> {
    /// This matrix, `count` times.
    pub fn repeated(self, count: usize) -> BatchRef<'a, T, B> {
        Batch { views: vec![self], len: count, stride: Some(0) }
    }
}

/// Errors unless each matrix follows the one before, or each of its lines follows that one's.
fn check_apart(frame: Frame, (count, stride): (usize, usize)) -> Result<()> {
    let line = Frame::packed(frame.shape, frame.layout).leading_dim;
    let all_lines = count.saturating_sub(1).saturating_mul(stride).saturating_add(line);
    let interleave = stride >= line && all_lines <= frame.leading_dim;
    if count <= 1 || stride as u128 >= frame.extent() || interleave {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "matrices that are written overlap with a stride of {stride}; make it at least {}",
        frame.extent()
    )))
}

macro_rules! strided_batches {
    ($($view:ident, $is_written:literal;)*) => {$(
        impl<T: Storable, B: Device> $view<'_, T, B> {
            /// The `count` matrices of equal height that lie on top of each other in this one.
            ///
            /// # Errors
            /// If the rows do not divide evenly.
            pub fn stacked(self, count: usize) -> Result<Batch<Self>> {
                let ((rows, cols), down) = (self.shape(), self.frame.strides().0);
                if !rows.is_multiple_of(count) {
                    return Err(Error::invalid(format!(
                        "{rows} rows do not divide among {count} matrices"
                    )));
                }
                let height = rows / count.max(1);
                let stride = if count > 1 && cols > 0 { height * down } else { 0 };
                let first = self.submatrix((0, 0), (height, cols))?;
                Ok(Batch { views: vec![first], len: count, stride: Some(stride) })
            }

            /// The `count` matrices that start `stride` elements apart in this array, each as
            /// [`view_as`](Self::view_as) would give it.
            ///
            /// # Errors
            /// As for that, or if matrices that are written would overlap.
            pub fn strided_batch(
                mut self,
                (count, stride): (usize, usize),
                shape: (usize, usize),
                layout: Layout,
                leading_dim: usize,
            ) -> Result<Batch<Self>> {
                let len = self.frame.len_as_array()?;
                let last = count.saturating_sub(1).saturating_mul(stride);
                if last > len {
                    return Err(Error::invalid(format!(
                        "{count} matrices that are {stride} apart do not fit in {len} elements"
                    )));
                }
                let room = if count == 0 { usize::MAX } else { len - last };
                self.frame = Frame::checked(shape, layout, leading_dim, room)?;
                if $is_written {
                    check_apart(self.frame, (count, stride))?;
                }
                Ok(Batch { views: vec![self], len: count, stride: Some(stride.min(last)) })
            }
        }
    )*};
}

strided_batches! {
    DenseRef, false;
    DenseMut, true;
}
