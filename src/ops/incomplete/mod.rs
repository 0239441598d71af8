//! Incomplete factorisations.
//!
//! Backends eliminate single elements, so a BSR matrix is broken up for them and put together again.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;

use std::fmt;
use std::marker::PhantomData;

use super::rearrange::contract::{Remap, Side, Splice};
use super::rearrange::resolve::{Analysed, Outcome, Resolver};
use super::triangular::contract::{Order, Schedule, System};
use crate::base::{
    Descriptor, Diagonal, Division, Error, Index, Pivot, PivotKind, Result, Scalar, Triangle,
};
use crate::device::{Array, Cpu, IndexBuffer, Indices};
use crate::matrix::format::{Format, Rows};
use crate::matrix::{Geometry, Operand, PatternRef, Reading, Sparse, SparseRef, StoredMatrix};
use contract::{Elimination, IncompleteBackend};

/// The analysis of a factorisation, from
/// [`Factorize::analyze_ilu0`](crate::Factorize::analyze_ilu0) or
/// [`Factorize::analyze_ic0`](crate::Factorize::analyze_ic0). It serves any scalar type.
pub struct FactorInfo<I = i32, B: IncompleteBackend = Cpu, F = Rows> {
    division: Division,
    /// The triangle of op(A) that IC(0) reads if A has no descriptor.
    triangle: Triangle,
    /// Whether A has entries in both triangles, of which one is ignored.
    assumes_symmetry: bool,
    a: Analysed<B>,
    /// The first row with no diagonal entry, and the pattern with a zero in place of all such.
    filled: Option<(usize, Remap<B>)>,
    schedule: Schedule<B>,
    plan: B::EliminationPlan,
    result: Outcome<B>,
    /// Where the values of the result's blocks are among the elements.
    sources: Option<IndexBuffer<B>>,
    types: PhantomData<fn() -> (I, F)>,
}

/// The operand as the elimination reads it: for IC(0), its lower triangle.
fn as_read<T: Scalar, B: IncompleteBackend>(
    mut a: Operand<'_, T, B>,
    division: Division,
    usual: Triangle,
) -> Result<Operand<'_, T, B>> {
    let lower = Triangle::Lower.flipped_if(a.reading.transposed);
    let (triangle, diagonal) = match a.reading.descriptor {
        _ if division == Division::Lu => return Ok(a),
        Descriptor::General => (usual.flipped_if(a.reading.transposed), Diagonal::Stored),
        Descriptor::Hermitian(triangle, diagonal) => (triangle, diagonal),
        Descriptor::Symmetric(triangle, diagonal) if !T::IS_COMPLEX => (triangle, diagonal),
        _ => return Err(Error::invalid("IC(0) needs a Hermitian descriptor, or none")),
    };
    a.reading.descriptor = Descriptor::Triangular(triangle, diagonal);
    if triangle != lower {
        a.reading.transposed ^= true;
        a.reading.conjugated ^= T::IS_COMPLEX;
    }
    Ok(a)
}

fn schedule<B: IncompleteBackend>(on: &B, pattern: PatternRef<'_, B>) -> Result<Schedule<B>> {
    let (triangle, order) = (Triangle::Lower, Order::ByLevel);
    on.schedule(System { pattern, sources: None, triangle, order })
}

fn with_diagonal<B: IncompleteBackend>(on: &B, own: PatternRef<'_, B>) -> Result<Remap<B>> {
    let [before, after] = [(); 2].map(|()| Some(Side { mirror: None, conjugated: false }));
    let diagonal = Diagonal::Stored;
    on.splice_pattern(Splice { own, before, diagonal, fills_diagonal: true, after })
}

impl<I: Index, B: IncompleteBackend, F: Format> FactorInfo<I, B, F> {
    pub(crate) fn new<T: Scalar>(on: &B, a: Operand<'_, T, B>, division: Division) -> Result<Self> {
        let shape @ (rows, cols) = a.shape();
        if rows != cols {
            return Err(Error::invalid(format!(
                "only a square matrix can be factorised, but this is {rows}×{cols}"
            )));
        }
        let geometry = Geometry { shape, ..a.stored.geometry };
        let analyse = |triangle| -> Result<_> {
            let a = as_read(a, division, triangle)?;
            let resolver = if geometry.is_blocked() {
                Resolver::by_elements(on, &a)
            } else {
                Resolver::new(on, &a)
            };
            let a = Analysed::resolved_by(resolver?, on, &a)?;
            Ok((triangle, schedule(on, a.pattern())?, a))
        };
        let mut found = analyse(Triangle::Lower)?;
        let has_upper = division == Division::Cholesky
            && a.reading.descriptor == Descriptor::General
            && found.2.pattern().nnz() < a.stored.pattern.nnz();
        let has_lower = found.1.levels > 1;
        if has_upper && !has_lower {
            found = analyse(Triangle::Upper)?;
        }

        let (triangle, mut order, a) = found;
        let fill = |row| with_diagonal(on, a.pattern()).map(|remap| (row, remap));
        let filled = order.first_missing.map(fill).transpose()?;
        let pattern = filled.as_ref().map_or(a.pattern(), |(_, remap)| remap.pattern.view());
        if filled.is_some() {
            order = schedule(on, pattern)?;
        }
        let plan = on.plan_elimination(pattern, division == Division::Cholesky)?;

        let blocks =
            geometry.is_blocked().then(|| on.block_pattern(pattern, geometry)).transpose()?;
        let (pattern, sources) = match blocks {
            Some(Remap { pattern, sources }) => (pattern, Some(sources)),
            None => (pattern.to_owned(on)?, None),
        };
        let result = Outcome { pattern, geometry };
        Ok(Self {
            division,
            triangle,
            assumes_symmetry: has_upper && has_lower,
            a,
            filled,
            schedule: order,
            plan,
            result,
            sources,
            types: PhantomData,
        })
    }

    /// Whether this is IC(0) of a matrix with entries in both triangles, of which it ignores one.
    pub fn assumes_symmetry(&self) -> bool {
        self.assumes_symmetry
    }

    /// A matrix with the factors' pattern, for
    /// [`Factorize::factorize_into`](crate::Factorize::factorize_into) to fill.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        self.result.zeros(on)
    }

    /// Views of the lower and the upper triangular factor, whose product approximates the matrix.
    pub fn triangles<'a, T: Scalar>(
        &self,
        factors: &'a Sparse<T, I, B, F>,
    ) -> [SparseRef<'a, T, I, B, F>; 2] {
        if self.division == Division::Cholesky {
            return [factors.lower(), factors.lower().adjoint()];
        }
        [
            factors.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit)),
            factors.upper(),
        ]
    }

    /// Where among A's values each entry of the factors was read, unless that is its own place, and
    /// whether it was conjugated. No two share a place, if the factorisation succeeds without a shift.
    pub(crate) fn origins<T: Scalar>(
        &self,
        a: Operand<'_, T, B>,
    ) -> Result<(Option<Indices<'_, B>>, bool)> {
        let Reading { descriptor, conjugated, .. } =
            as_read(a, self.division, self.triangle)?.reading;
        if !matches!(descriptor, Descriptor::General | Descriptor::Triangular(_, Diagonal::Stored))
        {
            return Err(Error::invalid(
                "the factors would have entries that A does not store; `materialize` it first",
            ));
        }
        Ok((self.a.resolver.sources(), conjugated))
    }

    pub(crate) fn factorize<T: Scalar>(
        &self,
        on: &B,
        shift: T,
        a: Operand<'_, T, B>,
        factors: &mut Sparse<T, I, B, F>,
    ) -> Result<()> {
        let output = self.result.exact_target(on, factors)?;
        let resolved = self.a.resolve(on, "A", &as_read(a, self.division, self.triangle)?)?;
        let (mut a, schedule) = (resolved.stored(), &self.schedule);
        let mut room = None;
        if let Some((_, Remap { pattern, sources })) = &self.filled {
            let values = room.insert(on.scratch(sources.view().len())?);
            on.gather_kernel().gather(
                a.values,
                1,
                Some(sources.view()),
                false,
                values.span_mut(),
            )?;
            a = StoredMatrix { pattern: pattern.view(), values: values.span(), ..a };
        }

        // Apart from the output, which a zero pivot must leave as it is.
        let mut values = on.scratch(a.pattern.nnz())?;
        let (factors, is_cholesky) = (values.span_mut(), self.division == Division::Cholesky);
        on.elimination_kernel().eliminate(Elimination {
            a,
            schedule,
            plan: &self.plan,
            shift,
            is_cholesky,
            factors,
        })?;
        let factors = StoredMatrix { values: values.span(), ..a };
        let unshifted = self.filled.as_ref().filter(|_| shift.is_zero());
        let missing = unshifted.map(|&(row, _)| Pivot::new(row, PivotKind::Structural));
        let zero = on.solve_kernels().zero_pivot(schedule.diagonals.view(), factors)?;
        if let Some(pivot) = missing.into_iter().chain(zero).min_by_key(|pivot| pivot.row) {
            return Err(pivot.met_in(self.division));
        }
        let sources = self.sources.as_ref().map(IndexBuffer::view);
        on.gather_kernel().gather(factors.values, 1, sources, false, output.values)
    }
}

impl<I: Index, B: IncompleteBackend, F: Format> fmt::Debug for FactorInfo<I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FactorInfo")
            .field("shape", &self.result.geometry.shape)
            .field("levels", &self.schedule.levels)
            .finish_non_exhaustive()
    }
}
