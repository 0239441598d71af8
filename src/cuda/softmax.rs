//! The softmax of each row.

use super::Cuda;
use super::launch::Shape;
use super::modules::Family;
use super::schedule::lanes_along_rows;
use crate::engine::Target;
use crate::error::Result;
use crate::scalar::Value;

pub(super) fn normalize<T: Value>(
    cuda: &Cuda,
    Target { pattern, values, .. }: Target<'_, T, Cuda>,
) -> Result<()> {
    let lanes = lanes_along_rows(pattern);
    let arguments = (pattern.offsets, pattern.rows, values, lanes);
    // SAFETY: there is a value for each entry.
    unsafe {
        cuda.launch(
            Family::Softmax.typed::<T>(),
            c"normalize_rows",
            Shape::threads(pattern.rows * lanes),
            arguments,
        )
    }
}
