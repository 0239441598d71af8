//! Products of 8-bit integers.

use super::contract::{Bytes, DenseBackend, IntegerGemm};
use super::products::check_product;
use crate::base::{Byte, Error, Result, check_shape};
use crate::matrix::{DenseMut, DenseRef};

/// With the value that stands for zero.
type Factor<'a, T, B> = (DenseRef<'a, T, B>, T);

pub(crate) fn multiply<L: Byte, R: Byte, B: DenseBackend>(
    on: &B,
    (alpha, a, b): (f32, Factor<'_, L, B>, Factor<'_, R, B>),
    bias: Option<DenseRef<'_, i32, B>>,
    (beta, c): (f32, DenseMut<'_, i32, B>),
) -> Result<()> {
    check_product(a.0.shape(), b.0.shape(), c.shape())?;
    if !alpha.is_finite() || !beta.is_finite() {
        return Err(Error::invalid("α and β must be finite, since the result is whole numbers"));
    }
    let bias = bias.map(|bias| {
        let ((rows, cols), (down, across)) = (bias.shape(), bias.frame.strides());
        let fitting = |own, all| if own == 1 { 1 } else { all };
        check_shape(
            "the bias",
            (rows, cols),
            (fitting(rows, c.shape().0), fitting(cols, c.shape().1)),
        )
        .map(|()| {
            (bias.span, (if rows == 1 { 0 } else { down }, if cols == 1 { 0 } else { across }))
        })
    });
    let (bias, mut a, mut b) = (bias.transpose()?, as_bytes(a), as_bytes(b));
    if alpha == 0.0 {
        (a.bytes.frame.shape.1, b.bytes.frame.shape.0) = (0, 0);
    }
    if c.frame.is_empty() {
        return Ok(());
    }
    on.multiply_bytes(IntegerGemm { alpha: alpha.into(), a, b, beta: beta.into(), bias, c })
}

fn as_bytes<T: Byte, B: DenseBackend>((matrix, zero): (DenseRef<'_, T, B>, T)) -> Bytes<'_, B> {
    let bytes = DenseRef { span: matrix.span.cast(), frame: matrix.frame, conjugated: false };
    let lowest = bytemuck::cast::<u8, T>(0x80).into().min(0);
    Bytes { bytes, flip: lowest as u8, zero: (zero.into() - lowest) as u8 }
}
