//! Products that are computed only on a given pattern.

use super::Backend;
use super::long_products::{in_double, need_double};
use super::resolve::{Resolver, rearranged};
use crate::engine::{Product, Sampled, Target};
use crate::error::{Result, check_shape};
use crate::matrix::{DenseRef, Geometry, Operand, Untyped};
use crate::scalar::{Scalar, Value};
use crate::storage::Array;

pub(super) fn dense<T: Value, B: Backend>(
    on: &B,
    alpha: T::Wide,
    [a, b]: [DenseRef<'_, T, B>; 2],
    beta: T::Wide,
    c: Target<'_, T, B>,
) -> Result<()> {
    let ((rows, inner), cols) = (a.shape(), b.shape().1);
    check_shape("op(B)", b.shape(), (inner, cols))?;
    check_shape("C", c.geometry.shape, (rows, cols))?;
    if c.pattern.nnz() == 0 {
        return Ok(());
    }
    // A sum of no terms is zero, whatever α is.
    let alpha = if inner == 0 { bytemuck::Zeroable::zeroed() } else { alpha };
    on.mixed().sddmm(Sampled { alpha, a, b: b.transpose(), beta, c })
}

pub(super) fn sparse<T: Scalar, B: Backend>(
    on: &B,
    alpha: T,
    [a, b, mask]: [Operand<'_, T, B>; 3],
) -> Result<Untyped<T, B>> {
    let geometry = Geometry::scalar((a.shape().0, b.shape().1));
    check_shape("op(B)", b.shape(), (a.shape().1, b.shape().1))?;
    check_shape("the mask", mask.shape(), geometry.shape)?;
    let (left, right, masking) =
        (Resolver::new(on, &a)?, Resolver::new(on, &b)?, Resolver::new(on, &mask)?);
    let (a, b, pattern) = (left.resolve(on, &a)?, right.resolve(on, &b)?, masking.pattern(&mask));

    let mut values = on.scratch(pattern.nnz())?;
    let product = Product { alpha: alpha.into(), a: a.general(), b: b.general(), addend: None };
    let c = Target { pattern, geometry, values: values.span_mut() };
    let marks = match need_double(&product) {
        true => in_double(on, product, c, |product, c| on.numeric().masked_product(product, c))?,
        false => on.numeric().masked_product(product, c)?,
    };
    rearranged(on, values.span(), on.keep_marked(pattern, &marks)?, geometry)
}
