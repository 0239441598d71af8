//! A solve's space and operator, and the vector arithmetic that does not depend on its progress.

use std::cell::RefCell;
use std::rc::Rc;

use num_complex::Complex64;

use super::monitor::Norms;
use super::{Operator, Space};
use crate::base::{Result, RowScaling, Scalar, check_length, epsilon};

pub(super) const ZERO: Complex64 = Complex64::ZERO;

pub(super) const ONE: Complex64 = Complex64::ONE;

/// In double precision, a matrix that is Hermitian to this share counts as such.
const NEARLY_HERMITIAN: f64 = 1e-10;

pub(super) struct System<'a, S, V> {
    pub space: &'a S,
    pub a: &'a dyn Operator<S, V>,
    width: usize,
    /// The operator's row scales if it has any, and room for a block that is scaled by them.
    scales: Option<Rc<(V, RefCell<V>)>>,
}

/// The least normal number, and the largest.
pub(super) fn normal_range<T: Scalar>() -> [f64; 2] {
    let is_single = epsilon::<T>() > f64::EPSILON;
    if is_single {
        [f32::MIN_POSITIVE, f32::MAX].map(f64::from)
    } else {
        [f64::MIN_POSITIVE, f64::MAX]
    }
}

impl<'a, S: Space<V>, V> System<'a, S, V> {
    /// For blocks that are shaped `like` this one.
    pub fn new(space: &'a S, a: &'a dyn Operator<S, V>, like: &V) -> Result<Self> {
        let with_room = |scales| space.zeros_like(like).map(|room| (scales, RefCell::new(room)));
        let scales = a.row_scales(space)?.map(with_room).transpose()?.map(Rc::new);
        Ok(Self { space, a, width: space.column_count(like), scales })
    }

    /// This system, through another handle on its space.
    pub fn in_space<'s>(&'s self, space: &'s S) -> System<'s, S, V> {
        System { space, a: self.a, width: self.width, scales: self.scales.clone() }
    }

    pub fn has_scales(&self) -> bool {
        self.scales.is_some()
    }

    pub fn multiply(&self, x: &V, y: &mut V) -> Result<()> {
        self.a.apply(self.space, x, y)
    }

    pub fn dots(&self, x: &V, y: &V) -> Result<Vec<Complex64>> {
        let dots = self.space.dots(x, y)?;
        check_length("inner products", dots.len(), self.width)?;
        Ok(dots.into_iter().map(Scalar::to_complex64).collect())
    }

    pub fn norms(&self, x: &V) -> Result<Vec<f64>> {
        let norms = self.space.norms(x)?;
        check_length("norms", norms.len(), self.width).map(|()| norms)
    }

    /// `y ← α·x + β·y`, where `coefficients` gives each column's α and β.
    pub fn combine(
        &self,
        coefficients: &dyn Fn(usize) -> (Complex64, Complex64),
        x: &V,
        y: &mut V,
    ) -> Result<()> {
        let rounded =
            |(alpha, beta)| (S::Scalar::from_complex64(alpha), S::Scalar::from_complex64(beta));
        let (alpha, beta): (Vec<_>, Vec<_>) =
            (0..self.width).map(coefficients).map(rounded).unzip();
        self.space.combine(&alpha, x, &beta, y)
    }

    pub fn scale_rows(&self, scaling: RowScaling, y: &mut V) -> Result<()> {
        self.scales
            .as_deref()
            .map_or(Ok(()), |(scales, _)| self.space.scale_rows(scaling, scales, y))
    }

    /// Gives `work` a scaled copy of `x`.
    pub fn with_rows_scaled<R>(
        &self,
        scaling: RowScaling,
        x: &V,
        work: impl FnOnce(&V) -> Result<R>,
    ) -> Result<R> {
        let Some((_, room)) = self.scales.as_deref() else { return work(x) };
        let copy = &mut *room.borrow_mut();
        self.combine(&|_| (ONE, ZERO), x, copy)?;
        self.scale_rows(scaling, copy)?;
        work(copy)
    }

    /// Of a residual whose rows are divided by their scales already, or are not.
    pub fn all_norms(&self, residual: &V, is_divided: bool) -> Result<Vec<Norms>> {
        let own = self.norms(residual)?;
        let Some((_, room)) = self.scales.as_deref() else {
            return Ok(own
                .into_iter()
                .map(|it| Norms { plain: it, scaled: it, balanced: it })
                .collect());
        };
        let scaling = if is_divided { RowScaling::Multiply } else { RowScaling::Divide };
        let others = self.with_rows_scaled(scaling, residual, |it| self.norms(it))?;

        // With one factor of unit length, the inner product stays in range.
        let ([least, _], other) = (normal_range::<S::Scalar>(), &mut *room.borrow_mut());
        let length = |column: usize| others[column].clamp(least, least.recip());
        self.combine(&|column| (ZERO, ONE / length(column)), residual, other)?;
        let products = self.dots(residual, other)?;
        let norms = |at: usize| {
            let (plain, scaled) =
                if is_divided { (others[at], own[at]) } else { (own[at], others[at]) };
            Norms { plain, scaled, balanced: products[at].re.abs().sqrt() * length(at).sqrt() }
        };
        Ok((0..self.width).map(norms).collect())
    }

    /// Vectors in no special direction. In a space that cannot hash, `like` is bent by its image.
    pub fn arbitrary(&self, like: &V, seed: u64) -> Result<V> {
        if let Some(hashed) = self.space.hashed_like(like, seed)? {
            return Ok(hashed);
        }
        let mut bent = self.space.zeros_like(like)?;
        self.multiply(like, &mut bent)?;
        let (lengths, image_lengths) = (self.norms(like)?, self.norms(&bent)?);
        let share =
            |share: f64, length: f64| if length > 0.0 { ONE * share / length } else { ZERO };
        let angle = seed as f64 + 1.0;
        self.combine(
            &|at| (share(angle.cos(), lengths[at]), share(angle.sin(), image_lengths[at])),
            like,
            &mut bent,
        )?;
        Ok(bent)
    }

    /// Whether `uᴴ·(A·v) = (A·u)ᴴ·v` to rounding, for arbitrary vectors. A second pair is divided by
    /// the row scales, so that the rows of a small scale count too.
    pub fn is_hermitian(&self, like: &V) -> Result<bool> {
        let share = NEARLY_HERMITIAN.max(16.0 * epsilon::<S::Scalar>());
        let (mut u, mut v) = (self.arbitrary(like, 0)?, self.arbitrary(like, 1)?);
        let mut image = self.space.zeros_like(like)?;
        let mut agree = |u: &V, v: &V| -> Result<bool> {
            self.multiply(v, &mut image)?;
            let (left, left_lengths) =
                (self.dots(u, &image)?, [self.norms(u)?, self.norms(&image)?]);
            self.multiply(u, &mut image)?;
            let right = self.dots(&image, v)?;
            let differs = |at: usize| {
                (left[at] - right[at]).norm() > share * left_lengths[0][at] * left_lengths[1][at]
            };
            Ok(!(0..self.width).any(differs))
        };
        if !agree(&u, &v)? {
            return Ok(false);
        }
        self.scale_rows(RowScaling::Divide, &mut u)?;
        self.scale_rows(RowScaling::Divide, &mut v)?;
        Ok(!self.has_scales() || agree(&u, &v)?)
    }
}
