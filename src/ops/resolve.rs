//! Turning an operand, with its transposition and descriptor, into a general matrix.

use super::Backend;
use crate::descriptor::{Descriptor, Triangle};
use crate::engine::{Remap, Side, Splice, Target};
use crate::error::{Error, Result};
use crate::index::Index;
use crate::matrix::format::Format;
use crate::matrix::{General, Geometry, Operand, Pattern, PatternRef, Reading, Sparse};
use crate::scalar::Scalar;
use crate::storage::{Array, SpanMut};

/// The part of resolving an operand that depends on its pattern alone.
pub(crate) struct Resolver<B: Backend> {
    /// `None` if the stored pattern serves as it is.
    remap: Option<Remap<B>>,
}

/// An operand as a general matrix, whose values may be a temporary copy.
pub(crate) struct Resolved<'a, T: Scalar, B: Backend> {
    matrix: General<'a, T, B>,
    gathered: Option<B::Scratch<'a, T>>,
}

/// What an info handle remembers of an operand, so as to refuse another.
pub(crate) struct Signature<B: Backend> {
    pattern: Pattern<B>,
    geometry: Geometry,
    reading: Reading,
}

/// An operand's signature and its resolver: all that a numeric phase needs of it.
pub(crate) struct Analysed<B: Backend> {
    signature: Signature<B>,
    pub resolver: Resolver<B>,
}

/// Errors unless the operand's descriptor makes sense for it.
pub(crate) fn check_descriptor<T, B: Backend>(a: &Operand<'_, T, B>) -> Result<()> {
    let (rows, cols) = a.shape();
    if a.reading.descriptor != Descriptor::General && rows != cols {
        return Err(Error::invalid(format!(
            "a symmetric, Hermitian or triangular matrix must be square, but this is {rows}×{cols}"
        )));
    }
    Ok(())
}

/// The geometry of an operand's values once they are gathered.
pub(crate) fn resolved_geometry<T, B: Backend>(a: &Operand<'_, T, B>) -> Geometry {
    if a.reading.transposed { a.stored.geometry.transposed() } else { a.stored.geometry }
}

impl<B: Backend> Resolver<B> {
    pub fn new<T>(on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        check_descriptor(a)?;
        let (own, Reading { descriptor, transposed, .. }) = (a.stored.pattern, a.reading);
        let needs_mirror = transposed || descriptor.is_mirrored();
        let mirror = needs_mirror.then(|| on.transpose_pattern(own)).transpose()?;
        let Some((triangle, diagonal)) = descriptor.part() else {
            return Ok(Self { remap: mirror });
        };

        // Transposing a Hermitian matrix conjugates the stored side instead of its mirror image.
        let hermitian = matches!(descriptor, Descriptor::Hermitian(..));
        let stored_side = (descriptor.is_mirrored() || !transposed)
            .then_some(Side { mirror: None, conjugated: hermitian && transposed });
        let mirrored_side = needs_mirror
            .then_some(Side { mirror: mirror.as_ref(), conjugated: hermitian && !transposed });
        let (before, after) = match triangle {
            Triangle::Lower => (stored_side, mirrored_side),
            Triangle::Upper => (mirrored_side, stored_side),
        };
        Ok(Self { remap: Some(on.splice_pattern(Splice { own, before, diagonal, after })?) })
    }

    pub fn pattern<'a, T>(&'a self, a: &Operand<'a, T, B>) -> PatternRef<'a, B> {
        self.remap.as_ref().map_or(a.stored.pattern, |remap| remap.pattern.view())
    }

    /// Writes the values that go with [`pattern`](Self::pattern).
    pub fn gather<T: Scalar>(
        &self,
        on: &B,
        a: &Operand<'_, T, B>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()> {
        let sources = self.remap.as_ref().map(|remap| remap.sources.view());
        on.numeric().gather(a.stored, sources, a.reading.conjugated, to)
    }

    pub fn resolve<'a, T: Scalar>(
        &'a self,
        on: &'a B,
        a: &Operand<'a, T, B>,
    ) -> Result<Resolved<'a, T, B>> {
        let matrix =
            General { pattern: self.pattern(a), geometry: resolved_geometry(a), ..a.stored };
        if self.remap.is_none() && !a.reading.conjugated {
            return Ok(Resolved { matrix, gathered: None });
        }
        let mut values = on.scratch(matrix.geometry.value_count::<T>(matrix.pattern.nnz())?)?;
        self.gather(on, a, values.span_mut())?;
        Ok(Resolved { matrix, gathered: Some(values) })
    }

    pub fn materialize<T: Scalar, I: Index, F: Format>(
        &self,
        on: &B,
        a: &Operand<'_, T, B>,
    ) -> Result<Sparse<T, I, B, F>> {
        let mut matrix = Sparse::zeros_on(on, self.pattern(a).to_owned(on)?, resolved_geometry(a))?;
        self.gather(on, a, Array::<T, B>::span_mut(&mut matrix.values))?;
        Ok(matrix)
    }
}

impl<T: Scalar, B: Backend> Resolved<'_, T, B> {
    pub fn general(&self) -> General<'_, T, B> {
        let values = self.gathered.as_ref().map_or(self.matrix.values, Array::span);
        General { values, ..self.matrix }
    }
}

impl<B: Backend> Signature<B> {
    pub fn of<T>(on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        let pattern = a.stored.pattern.to_owned(on)?;
        Ok(Self { pattern, geometry: a.stored.geometry, reading: a.reading })
    }

    /// Conjugation and the order within blocks concern only values, so they may differ.
    pub fn check<T>(&self, on: &B, operand: &'static str, a: &Operand<'_, T, B>) -> Result<()> {
        let structure = |geometry: Geometry, reading: Reading| {
            (geometry.shape, geometry.block_dim, reading.descriptor, reading.transposed)
        };
        let same = structure(self.geometry, self.reading)
            == structure(a.stored.geometry, a.reading)
            && self.pattern.matches(on, a.stored.pattern)?;
        if same { Ok(()) } else { Err(Error::AnalysisMismatch { operand }) }
    }
}

impl<B: Backend> Analysed<B> {
    pub fn new<T>(on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        Ok(Self { resolver: Resolver::new(on, a)?, signature: Signature::of(on, a)? })
    }

    pub fn check<T>(&self, on: &B, name: &'static str, a: &Operand<'_, T, B>) -> Result<()> {
        self.signature.check(on, name, a)
    }

    /// Checks that `a` is the analysed operand, and resolves it.
    pub fn resolve<'a, T: Scalar>(
        &'a self,
        on: &'a B,
        name: &'static str,
        a: &Operand<'a, T, B>,
    ) -> Result<Resolved<'a, T, B>> {
        self.check(on, name, a)?;
        self.resolver.resolve(on, a)
    }
}

/// The pattern and geometry that an analysis found for its result.
pub(crate) struct Outcome<B: Backend> {
    pub pattern: Pattern<B>,
    pub geometry: Geometry,
}

impl<B: Backend> Outcome<B> {
    pub fn zeros<T: Scalar, I: Index, F: Format>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        Sparse::zeros_on(on, self.pattern.clone(), self.geometry)
    }

    /// Checks that `c` has this pattern, and offers its values to be overwritten.
    pub fn target<'a, T: Scalar, I: Index, F: Format>(
        &'a self,
        on: &B,
        c: &'a mut Sparse<T, I, B, F>,
    ) -> Result<Target<'a, T, B>> {
        let same = (c.geometry.shape, c.geometry.block_dim)
            == (self.geometry.shape, self.geometry.block_dim)
            && self.pattern.matches(on, c.pattern.view())?;
        if !same {
            return Err(Error::invalid(
                "C does not have the pattern of the analysed result; make it with the info's `zeros`",
            ));
        }
        Ok(Target {
            pattern: self.pattern.view(),
            geometry: c.geometry,
            values: c.values.span_mut(),
        })
    }
}
