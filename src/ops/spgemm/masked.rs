//! Sparse × sparse on the entries of a mask alone.

use super::contract::{Product, SpgemmBackend};
use super::long_sums::{has_long_rows, in_double, is_single};
use crate::base::{Result, Scalar, check_shape};
use crate::device::Array;
use crate::matrix::{Geometry, Operand, Target, Untyped};
use crate::ops::rearrange::resolve::{Resolver, rearranged};

pub(crate) fn multiply<T: Scalar, B: SpgemmBackend>(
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
    let product = Product { alpha: alpha.into(), a: a.stored(), b: b.stored(), addend: None };
    let c = Target { pattern, geometry, values: values.span_mut() };
    let marks = match is_single::<T>() && has_long_rows(on, product.a.pattern, 1)? {
        true => {
            in_double(on, product, c, |product, c| on.masked_kernel().masked_product(product, c))?
        }
        false => on.masked_kernel().masked_product(product, c)?,
    };
    rearranged(on, values.span(), on.keep_marked(pattern, &marks)?, geometry)
}
