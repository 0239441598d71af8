//! What a caller can choose about a factorisation.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::base::{Error, Result};
use crate::ops::frontal::contract::Watcher;

/// A factorisation. It is displayed as the command spells it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// For a symmetric, or if complex a Hermitian, positive definite matrix. Its factor is kept as
    /// `L·D·Lᴴ`, which needs no roots.
    #[doc(alias("chol", "cholmod", "llt"))]
    Cholesky,
    /// For any matrix that equals its transpose or its adjoint. D has blocks of one row or two.
    #[doc(alias("ldl", "ma57"))]
    Ldlt,
    /// For any matrix.
    #[doc(alias("umfpack", "superlu"))]
    Lu,
}

/// How rows and columns are ordered, so that the factors stay sparse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Ordering {
    /// By approximate minimum fill, and also by dissection if the factorisation would be costly.
    /// The cheaper factorisation is kept. On the CPU, a very unsymmetric matrix with thin factors is put in block
    /// triangular form instead, and its pivots are chosen by Markowitz's rule.
    #[default]
    Auto,
    /// By [approximate minimum degree](crate::ordering::amd).
    Amd,
    /// By [nested dissection](crate::ordering::nested_dissection).
    NestedDissection,
    /// As they are, for a matrix that is ordered already.
    Natural,
}

/// The settings of an [`Analysis`](super::Analysis), and of the factorisations that follow from it.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(super) method: Option<Method>,
    pub(super) ordering: Ordering,
    pub(super) matches: bool,
    pub(super) threshold: f64,
    pub(super) most_operations: f64,
    pub(super) watcher: Option<Arc<Watcher>>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            method: None,
            ordering: Ordering::Auto,
            matches: true,
            threshold: 0.01,
            most_operations: f64::INFINITY,
            watcher: None,
        }
    }

    /// By default it is the one that [suits](Method::suiting) the matrix.
    pub fn method(self, method: Method) -> Self {
        Self { method: Some(method), ..self }
    }

    /// By default, [`Ordering::Auto`].
    pub fn ordering(self, ordering: Ordering) -> Self {
        Self { ordering, ..self }
    }

    /// Whether LU and LDLᵀ first match each row to a column with a large entry, and plan for those to
    /// be the pivots. By default they do, unless the diagonal will serve. Without it the order depends on
    /// the pattern alone, but a singular matrix whose entries differ by hundreds of orders of magnitude can go unnoticed.
    #[doc(alias("mc64"))]
    pub fn matching(self, matches: bool) -> Self {
        Self { matches, ..self }
    }

    /// A pivot of LU or LDLᵀ must be at least this share, from 0 to 1, of the largest element
    /// in its column. Thin factors measure it against its row, and keep it for new values down to a tenth of that.
    /// By default that is 0.01. A higher one is more stable, and can give larger factors.
    #[doc(alias("diag_pivot_thresh"))]
    pub fn pivot_threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Makes the analysis give up with [`Error::TooMuchWork`] if the
    /// factorisation would take more [operations](super::Analysis::operations).
    pub fn max_operations(self, operations: f64) -> Self {
        Self { most_operations: operations, ..self }
    }

    /// Calls `callback` every few milliseconds of a factorisation, from any of its threads, with the
    /// share of it that is done. That is zero between the steps of the analysis. If it breaks, the
    /// call ends with [`Error::Cancelled`].
    pub fn on_progress(
        self,
        callback: impl Fn(f64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { watcher: Some(Arc::new(callback)), ..self }
    }

    pub(super) fn check_operations(&self, operations: f64) -> Result<()> {
        if operations > self.most_operations {
            Err(Error::TooMuchWork { operations })
        } else {
            Ok(())
        }
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        let is_cancelled = self.watcher.as_ref().is_some_and(|watcher| watcher(0.0).is_break());
        if is_cancelled { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("method", &self.method)
            .field("ordering", &self.ordering)
            .field("matching", &self.matches)
            .field("pivot_threshold", &self.threshold)
            .field("max_operations", &self.most_operations)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cholesky => "cholesky",
            Self::Ldlt => "ldlt",
            Self::Lu => "lu",
        })
    }
}
