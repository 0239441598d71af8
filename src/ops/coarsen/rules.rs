//! The choices that both backends make alike.

use crate::base::{Scalar, epsilon};

/// Rows are weighted in the units that make the diagonal one only if that damps so many times better.
pub(super) const MARGIN: f64 = 1.1;

/// Smoothing alone solves a row whose diagonal is this share of its sum, as at a boundary.
pub(super) const DOMINANCE: f64 = 0.9;

/// A coupling is strong from this share of its row's strongest on.
pub(super) const STRENGTH: f64 = 0.25;

/// The weights that a row keeps, and how many more if they have this share of the last of those.
pub(super) const MOST_WEIGHTS: usize = 4;
pub(super) const MOST_TIES: usize = 2;
pub(super) const TIE: f64 = 0.99;

/// Weights below this share of their row's largest are dropped.
pub(super) const LEAST_WEIGHT: f64 = 0.3;

/// Two nodes are neighbours if their block has this share of the norm of the row's largest.
pub(super) const STRENGTH_OF_A_BLOCK: f64 = 0.08;

/// A vector depends on the earlier ones unless it keeps more than this share of its length beside them.
pub(super) fn least_independence<T: Scalar>() -> f64 {
    64.0 * epsilon::<T>()
}
