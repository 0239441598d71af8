//! Making plane rotations. That is arithmetic on a few numbers, on the host.

use num_complex::Complex64;

use crate::base::{Result, Scalar, check_real};

/// The plane rotation `[[c, s], [−conj(s), c]]`, which [`rot`](crate::Blas::rot) applies.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rotation<T> {
    /// The cosine.
    pub c: f64,
    /// The sine.
    pub s: T,
}

impl<T: Scalar> Rotation<T> {
    /// The rotation with this cosine and sine.
    pub fn new(c: f64, s: T) -> Self {
        Self { c, s }
    }

    /// The rotation that takes `(a, b)` to `(r, 0)`, and r. As in BLAS, a real r has the sign of
    /// the larger of the two, and a complex r has the direction of a. Nothing overflows unless r does.
    ///
    /// ```
    /// let (rotation, r) = sparlin::Rotation::rotg(3.0, -4.0);
    /// assert_eq!((rotation.c, rotation.s, r), (-0.6, 0.8, -5.0));
    /// ```
    #[doc(alias("givens", "planerot"))]
    pub fn rotg(a: T, b: T) -> (Self, T) {
        if b.is_zero() {
            return (Self::new(1.0, T::zero()), a);
        }
        let [a, b] = [a, b].map(T::to_complex64);
        // Tiny numbers have too few digits for their length to divide them accurately.
        let unit = if a.l1_norm().max(b.l1_norm()) < 1e-290 { 2f64.powi(200) } else { 1.0 };
        let [a, b] = [a, b].map(|it| it.scale(unit));
        let (size, length) = (a.norm(), a.norm().hypot(b.norm()));
        let direction = match T::IS_COMPLEX {
            true if size == 0.0 => Complex64::ONE,
            true => a.unscale(size),
            false => if size > b.norm() { a.re } else { b.re }.signum().into(),
        };
        let c = if T::IS_COMPLEX { size } else { a.re * direction.re } / length;
        let s = direction * b.conj().unscale(length);
        (Self::new(c, T::from_complex64(s)), T::from_complex64(direction.scale(length / unit)))
    }

    /// The matrix, row by row.
    pub fn matrix(self) -> [[T; 2]; 2] {
        let c = T::from_complex64(self.c.into());
        [[c, self.s], [-self.s.conjugate(), c]]
    }
}

/// The H of Gentleman's rotation without square roots, for [`rotm`](crate::Blas::rotm).
///
/// H takes `(x, y)` to a multiple of `(1, 0)`, whose first element replaces x. The squared scales
/// `weights` change so that `√weights·H` is a rotation of the scaled vector. As in BLAS, they are
/// kept between 2⁻²⁴ and 2²⁴, and everything becomes zero if no such H exists.
///
/// ```
/// let (mut weights, mut x) = ([1.0, 1.0], 4.0);
/// assert_eq!(sparlin::rotmg(&mut weights, &mut x, 3.0)?, [[1.0, 0.75], [-0.75, 1.0]]);
/// assert_eq!((weights, x), ([0.64, 0.64], 6.25));
/// # Ok::<(), sparlin::Error>(())
/// ```
///
/// # Errors
/// If the type is complex.
pub fn rotmg<T: Scalar>(weights: &mut [T; 2], x: &mut T, y: T) -> Result<[[T; 2]; 2]> {
    const STEP: f64 = 4096.0;
    check_real::<T>()?;
    let [first, second, top, bottom] =
        [weights[0], weights[1], *x, y].map(|it| it.to_complex64().re);
    let (upper, lower) = (first * top * top, second * bottom * bottom);
    if first >= 0.0 && second * bottom == 0.0 {
        return Ok([[T::one(), T::zero()], [T::zero(), T::one()]]);
    }
    let (mut h, mut scales, mut length) = if first < 0.0 || (lower < 0.0 && -lower >= upper) {
        ([[0.0; 2]; 2], [0.0; 2], 0.0)
    } else if upper > lower.abs() {
        let (above, below) = (second * bottom / (first * top), -bottom / top);
        let growth = 1.0 - above * below;
        ([[1.0, above], [below, 1.0]], [first / growth, second / growth], top * growth)
    } else {
        let (left, right) = (first * top / (second * bottom), top / bottom);
        let growth = 1.0 + left * right;
        ([[left, 1.0], [-1.0, right]], [second / growth, first / growth], bottom * growth)
    };

    for (row, (h, scale)) in h.iter_mut().zip(&mut scales).enumerate() {
        let is_extreme = |size: f64| size <= STEP.powi(-2) || size >= STEP.powi(2);
        while *scale != 0.0 && scale.is_finite() && is_extreme(scale.abs()) {
            let by = if scale.abs() < 1.0 { STEP.recip() } else { STEP };
            (*h, *scale) = (h.map(|it| it * by), *scale / (by * by));
            length *= if row == 0 { by } else { 1.0 };
        }
    }
    let narrow = |it: f64| T::from_complex64(it.into());
    (*weights, *x) = (scales.map(narrow), narrow(length));
    Ok(h.map(|row| row.map(narrow)))
}
