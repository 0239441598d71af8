//! Triangular solves.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
pub(crate) mod cuda;

use std::fmt;
use std::sync::Arc;

use super::rearrange::contract::{Keep, SourceCodes};
use super::rearrange::resolve::{Signature, check_descriptor, resolved_geometry};
use crate::base::{
    Descriptor, Diagonal, Error, Index, Pivot, PivotKind, Result, Scalar, Triangle, check_shape,
};
use crate::device::{Array, Cpu, Span, SpanMut};
use crate::matrix::format::Format;
use crate::matrix::{DenseMut, DenseRef, Geometry, Operand, SparseRef};
use contract::{Order, Schedule, Solve, System, TriangularBackend};

/// The analysis of a triangular matrix, from
/// [`Backend::analyze_triangular`](crate::Backend::analyze_triangular).
///
/// It serves any scalar type and any number of right-hand sides. Clones share it.
pub struct TriangularInfo<B: TriangularBackend = Cpu> {
    analysis: Arc<Analysis<B>>,
    /// It may differ from the analysed one, since nothing in an analysis depends on that.
    diagonal: Diagonal,
}

struct Analysis<B: TriangularBackend> {
    signature: Signature<B>,
    codes: SourceCodes,
    // These three are op(A)'s.
    triangle: Triangle,
    diagonal: Diagonal,
    geometry: Geometry,
    schedule: Schedule<B>,
}

/// A copy of a triangle with no zero pivot, arranged for
/// [`Backend::solve_prepared`](crate::Backend::solve_prepared).
pub struct PreparedTriangular<T: Scalar, B: TriangularBackend = Cpu> {
    info: TriangularInfo<B>,
    values: B::Buffer<T>,
}

/// The right-hand sides and the unknowns of a solve.
pub(crate) struct Sides<'a, T: Scalar, B: TriangularBackend> {
    pub alpha: B::Factor<T>,
    /// `None` if B is what X holds now.
    pub b: Option<DenseRef<'a, T, B>>,
    pub x: DenseMut<'a, T, B>,
}

impl<'a, T: Scalar, B: TriangularBackend> Sides<'a, T, B> {
    pub fn new(alpha: T, b: Option<DenseRef<'a, T, B>>, x: DenseMut<'a, T, B>) -> Self {
        Self { alpha: alpha.into(), b, x }
    }

    /// As far as the host can tell.
    fn has_zero_alpha(&self) -> bool {
        B::known(self.alpha).is_some_and(|alpha| alpha.is_zero())
    }
}

impl<B: TriangularBackend> TriangularInfo<B> {
    pub(crate) fn new<T>(on: &B, a: Operand<'_, T, B>, order: Order) -> Result<Self> {
        let Descriptor::Triangular(triangle, diagonal) = a.reading.descriptor else {
            return Err(Error::invalid(
                "a triangular solve needs a triangular descriptor; pass `a.lower()` or `a.upper()`",
            ));
        };
        check_descriptor(&a)?;
        let signature = Signature::of(on, &a)?;
        let stored = signature.pattern.view();
        let transpose = a
            .reading
            .transposed
            .then(|| on.transpose_pattern(stored, Keep::ForLater))
            .transpose()?;
        let triangle = triangle.flipped_if(a.reading.transposed);
        let schedule = on.schedule(System {
            pattern: transpose.as_ref().map_or(stored, |remap| remap.pattern.view()),
            sources: transpose.as_ref().map(|remap| remap.sources.view()),
            triangle,
            order,
        })?;
        // A missing diagonal block is filled in.
        let geometry = resolved_geometry(&a).bounded(stored.nnz());
        let codes = SourceCodes { entries: stored.nnz() };
        let analysis = Analysis { signature, codes, triangle, diagonal, geometry, schedule };
        Ok(Self { analysis: Arc::new(analysis), diagonal })
    }

    /// The analysis of the same triangle with that kind of diagonal. It shares this one, at no cost.
    #[must_use]
    pub fn with_diagonal(&self, diagonal: Diagonal) -> Self {
        Self { diagonal, ..self.clone() }
    }

    fn check<T>(&self, on: &B, a: &Operand<'_, T, B>) -> Result<()> {
        let mut a = *a;
        match &mut a.reading.descriptor {
            Descriptor::Triangular(_, own) if *own == self.diagonal => {
                *own = self.analysis.diagonal
            }
            _ => return Err(Error::AnalysisMismatch { operand: "A" }),
        }
        self.analysis.signature.check(on, "A", &a)
    }

    /// The length of the longest chain of rows that depend on each other.
    ///
    /// The fewer levels, the more rows can be solved at once.
    pub fn levels(&self) -> usize {
        self.analysis.schedule.levels
    }

    /// The lowest row that stores no diagonal entry, unless the diagonal is a unit one.
    ///
    /// [`Backend::zero_pivot`](crate::Backend::zero_pivot) also looks at the values.
    pub fn structural_pivot(&self) -> Option<Pivot> {
        let row =
            self.analysis.schedule.first_missing.filter(|_| self.diagonal == Diagonal::Stored)?;
        Some(Pivot::new(row * self.analysis.geometry.block_dim, PivotKind::Structural))
    }

    pub(crate) fn zero_pivot<T: Scalar>(
        &self,
        on: &B,
        a: &Operand<'_, T, B>,
    ) -> Result<Option<Pivot>> {
        self.check(on, a)?;
        match self.diagonal {
            Diagonal::Unit => Ok(None),
            Diagonal::Stored => {
                on.solve_kernels().zero_pivot(self.analysis.schedule.diagonals.view(), a.stored)
            }
        }
    }

    /// Leaves in `note` the word that [`Pivot::from_note`] reads, without waiting for a device.
    pub(crate) fn note_zero_pivot<T: Scalar>(
        &self,
        on: &B,
        a: &Operand<'_, T, B>,
        note: SpanMut<'_, usize, B>,
    ) -> Result<()> {
        self.check(on, a)?;
        match self.diagonal {
            Diagonal::Unit => Ok(()),
            Diagonal::Stored => on.solve_kernels().note_zero_pivot(
                self.analysis.schedule.diagonals.view(),
                a.stored,
                note,
            ),
        }
    }

    pub(crate) fn solve<T: Scalar>(
        &self,
        on: &B,
        a: Operand<'_, T, B>,
        sides: Sides<'_, T, B>,
    ) -> Result<()> {
        self.solve_checking(on, a, sides, true)
    }

    /// Unless it `checks_values`, it does not wait, and refuses only a pivot that is not stored.
    pub(crate) fn solve_checking<T: Scalar>(
        &self,
        on: &B,
        a: Operand<'_, T, B>,
        sides: Sides<'_, T, B>,
        checks_values: bool,
    ) -> Result<()> {
        self.check_sides(&sides)?;
        if sides.has_zero_alpha() || !checks_values {
            self.check(on, &a)?;
            self.structural_pivot().map_or(Ok(()), |pivot| Err(Error::ZeroPivot(pivot)))?;
        } else {
            self.refuse_zero_pivot(on, &a)?;
        }
        self.solve_in(on, a, sides, on.scratch(self.value_count::<T>()?)?.span_mut(), usize::MAX)
    }

    /// Solves in passes of a few columns, with `space` enough for the triangle's values. A zero pivot
    /// leaves infinities and NaNs in X.
    pub(crate) fn solve_in<T: Scalar>(
        &self,
        on: &B,
        a: Operand<'_, T, B>,
        mut sides: Sides<'_, T, B>,
        space: SpanMut<'_, T, B>,
        columns_per_pass: usize,
    ) -> Result<()> {
        self.check_sides(&sides)?;
        self.check(on, &a)?;
        let (mut values, (rows, cols)) = (space.take(self.value_count::<T>()?), sides.x.shape());
        if !sides.has_zero_alpha() {
            self.gather(on, &a, values.reborrow())?;
        }
        for first in (0..if rows == 0 { 0 } else { cols }).step_by(columns_per_pass) {
            let (corner, shape) = ((0, first), (rows, columns_per_pass.min(cols - first)));
            let b = sides.b.map(|b| b.submatrix(corner, shape)).transpose()?;
            let x = sides.x.view_mut().submatrix(corner, shape)?;
            self.substitute(on, values.as_span(), Sides { alpha: sides.alpha, b, x })?;
        }
        Ok(())
    }

    fn refuse_zero_pivot<T: Scalar>(&self, on: &B, a: &Operand<'_, T, B>) -> Result<()> {
        self.zero_pivot(on, a)?.map_or(Ok(()), |pivot| Err(Error::ZeroPivot(pivot)))
    }

    fn check_sides<T: Scalar>(&self, sides: &Sides<'_, T, B>) -> Result<()> {
        let columns = sides.b.map_or(sides.x.shape(), |b| b.shape()).1;
        let expected = (self.analysis.geometry.shape.0, columns);
        if let Some(b) = sides.b {
            check_shape("op(B)", b.shape(), expected)?;
        }
        check_shape("X", sides.x.shape(), expected)
    }

    fn value_count<T>(&self) -> Result<usize> {
        self.analysis.geometry.value_count::<T>(self.analysis.schedule.sources.view().len())
    }

    fn gather<T: Scalar>(
        &self,
        on: &B,
        a: &Operand<'_, T, B>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()> {
        let sources = self.analysis.schedule.sources.view();
        on.gather_kernel().gather(
            a.stored.values,
            self.analysis.geometry.block_len(),
            Some(sources),
            a.reading.conjugated,
            to,
        )
    }

    fn substitute<T: Scalar>(
        &self,
        on: &B,
        values: Span<'_, T, B>,
        Sides { alpha, b, x }: Sides<'_, T, B>,
    ) -> Result<()> {
        if x.frame.is_empty() {
            return Ok(());
        }
        let Analysis { ref schedule, triangle, geometry, codes, .. } = *self.analysis;
        on.solve_kernels().solve(Solve {
            alpha,
            schedule,
            triangle,
            diagonal: self.diagonal,
            geometry,
            codes,
            values,
            b,
            x,
        })
    }
}

impl<T: Scalar, B: TriangularBackend> PreparedTriangular<T, B> {
    pub(crate) fn new(on: &B, info: &TriangularInfo<B>, a: Operand<'_, T, B>) -> Result<Self> {
        let values = on.zeros(info.value_count::<T>()?)?;
        let mut prepared = Self { info: info.clone(), values };
        prepared.take_values(on, a)?;
        Ok(prepared)
    }

    /// Takes new values from `a`, without allocating. Waits for the device.
    ///
    /// # Errors
    /// If `a` has a zero pivot, or differs from the analysed matrix in more than its values.
    /// The old values then stay.
    pub fn update<'a, I: Index, F: Format>(
        &mut self,
        on: &B,
        a: impl Into<SparseRef<'a, T, I, B, F>>,
    ) -> Result<()> {
        self.take_values(on, a.into().operand)
    }

    fn take_values(&mut self, on: &B, a: Operand<'_, T, B>) -> Result<()> {
        self.info.refuse_zero_pivot(on, &a)?;
        self.info.gather(on, &a, self.values.span_mut())
    }

    pub(crate) fn solve(&self, on: &B, sides: Sides<'_, T, B>) -> Result<()> {
        self.info.check_sides(&sides)?;
        self.info.substitute(on, self.values.span(), sides)
    }
}

impl<B: TriangularBackend> Clone for TriangularInfo<B> {
    fn clone(&self) -> Self {
        Self { analysis: Arc::clone(&self.analysis), diagonal: self.diagonal }
    }
}

impl<B: TriangularBackend> fmt::Debug for TriangularInfo<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TriangularInfo")
            .field("shape", &self.analysis.geometry.shape)
            .field("levels", &self.levels())
            .finish_non_exhaustive()
    }
}

impl<T: Scalar, B: TriangularBackend> fmt::Debug for PreparedTriangular<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PreparedTriangular").field(&self.info).finish()
    }
}
