//! Turning an operand, with its transposition and descriptor, into a general matrix.

use super::contract::{Keep, RearrangeBackend, Remap, Side, Splice};
use crate::base::{Descriptor, Error, Index, Result, Triangle, Value};
use crate::device::{Array, Indices, Span, SpanMut};
use crate::matrix::format::Format;
use crate::matrix::{
    Geometry, Operand, Pattern, PatternRef, Reading, Sparse, StoredMatrix, Target, Untyped,
};

/// The part of resolving an operand that depends on its pattern alone.
pub(crate) struct Resolver<B: RearrangeBackend> {
    /// A first step from blocks to elements, if there is one.
    elements: Option<Remap<B>>,
    /// `None` if the pattern then serves as it is.
    remap: Option<Remap<B>>,
}

/// An operand as a general matrix, whose values may be a temporary copy.
pub(crate) struct Resolved<'a, T: Value, B: RearrangeBackend> {
    matrix: StoredMatrix<'a, T, B>,
    gathered: Option<B::Scratch<'a, T>>,
}

/// What an info handle remembers of an operand, so as to refuse another.
pub(crate) struct Signature<B: RearrangeBackend> {
    pub pattern: Pattern<B>,
    geometry: Geometry,
    reading: Reading,
}

/// An operand's signature and its resolver: all that a numeric phase needs of it.
pub(crate) struct Analysed<B: RearrangeBackend> {
    signature: Signature<B>,
    pub resolver: Resolver<B>,
}

/// Errors unless the operand's descriptor makes sense for it.
pub(crate) fn check_descriptor<T, B: RearrangeBackend>(a: &Operand<'_, T, B>) -> Result<()> {
    let (rows, cols) = a.shape();
    if a.reading.descriptor != Descriptor::General && rows != cols {
        return Err(Error::invalid(format!(
            "a symmetric, Hermitian or triangular matrix must be square, but this is {rows}×{cols}"
        )));
    }
    Ok(())
}

/// Errors unless the operands of a sparse result have one block size.
pub(crate) fn check_block_dims<T, B: RearrangeBackend>(
    a: &Operand<'_, T, B>,
    b: &Operand<'_, T, B>,
) -> Result<()> {
    let (left, right) = (a.stored.geometry.block_dim, b.stored.geometry.block_dim);
    if left != right {
        return Err(Error::invalid(format!(
            "the operands have blocks of {left} and of {right}; convert them to one size"
        )));
    }
    Ok(())
}

/// The geometry of an operand's values once they are gathered.
pub(crate) fn resolved_geometry<T, B: RearrangeBackend>(a: &Operand<'_, T, B>) -> Geometry {
    if a.reading.transposed { a.stored.geometry.transposed() } else { a.stored.geometry }
}

/// The rearrangement that reading a pattern so takes, if any.
fn rearrange<B: RearrangeBackend>(
    on: &B,
    own: PatternRef<'_, B>,
    reading: Reading,
    keep: Keep,
) -> Result<Option<Remap<B>>> {
    let Reading { descriptor, transposed, .. } = reading;
    let needs_mirror = transposed || descriptor.is_mirrored();
    // A mirror image is only spliced.
    let keep = if descriptor == Descriptor::General { keep } else { Keep::ForOneCall };
    let mirror = needs_mirror.then(|| on.transpose_pattern(own, keep)).transpose()?;
    let Some((triangle, diagonal)) = descriptor.part() else {
        return Ok(mirror);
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
    Ok(Some(on.splice_pattern(Splice { own, before, diagonal, fills_diagonal: false, after })?))
}

impl<B: RearrangeBackend> Resolver<B> {
    /// Keeps the operand's block size.
    pub fn new<T>(on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        Self::by_blocks(on, a, Keep::ForLater)
    }

    fn by_blocks<T>(on: &B, a: &Operand<'_, T, B>, keep: Keep) -> Result<Self> {
        check_descriptor(a)?;
        if a.cuts_blocks() {
            return Err(Error::invalid(
                "a descriptor cuts through a BSR matrix's diagonal blocks, so it cannot be an operand \
                 of a sparse result; convert it with `to_csr` first",
            ));
        }
        Ok(Self { elements: None, remap: rearrange(on, a.stored.pattern, a.reading, keep)? })
    }

    /// Breaks the operand's blocks up into elements.
    pub fn by_elements<T>(on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        check_descriptor(a)?;
        let elements = on.element_pattern(a.stored.pattern, a.stored.geometry)?;
        Ok(Self {
            remap: rearrange(on, elements.pattern.view(), a.reading, Keep::ForLater)?,
            elements: Some(elements),
        })
    }

    /// Keeps the operand's blocks, unless its descriptor cuts through them.
    pub fn for_dense_result<T>(on: &B, a: &Operand<'_, T, B>, keep: Keep) -> Result<Self> {
        if a.cuts_blocks() { Self::by_elements(on, a) } else { Self::by_blocks(on, a, keep) }
    }

    pub fn pattern<'a, T>(&'a self, a: &Operand<'a, T, B>) -> PatternRef<'a, B> {
        self.last_remap().map_or(a.stored.pattern, |remap| remap.pattern.view())
    }

    pub fn geometry<T>(&self, a: &Operand<'_, T, B>) -> Geometry {
        if self.elements.is_some() { Geometry::scalar(a.shape()) } else { resolved_geometry(a) }
    }

    fn last_remap(&self) -> Option<&Remap<B>> {
        self.remap.as_ref().or(self.elements.as_ref())
    }

    /// The last step's [codes](super::contract::SourceCodes) for the values, if it has any step.
    pub fn sources(&self) -> Option<Indices<'_, B>> {
        self.last_remap().map(|remap| remap.sources.view())
    }

    /// Writes the values that go with [`pattern`](Self::pattern).
    pub fn gather<T: Value>(
        &self,
        on: &B,
        a: &Operand<'_, T, B>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()> {
        let (mut from, mut unblocked) = (a.stored.values, None);
        if let (Some(elements), Some(_)) = (&self.elements, &self.remap) {
            let values = unblocked.insert(on.scratch(elements.sources.view().len())?);
            on.gather_kernel().gather(
                from,
                1,
                Some(elements.sources.view()),
                false,
                values.span_mut(),
            )?;
            from = values.span();
        }
        let sources = self.sources();
        on.gather_kernel().gather(
            from,
            self.geometry(a).block_len(),
            sources,
            a.reading.conjugated,
            to,
        )
    }

    pub fn resolve<'a, T: Value>(
        &'a self,
        on: &'a B,
        a: &Operand<'a, T, B>,
    ) -> Result<Resolved<'a, T, B>> {
        let matrix =
            StoredMatrix { pattern: self.pattern(a), geometry: self.geometry(a), ..a.stored };
        if self.last_remap().is_none() && !a.reading.conjugated {
            return Ok(Resolved { matrix, gathered: None });
        }
        let mut values = on.scratch(matrix.geometry.value_count::<T>(matrix.pattern.nnz())?)?;
        self.gather(on, a, values.span_mut())?;
        Ok(Resolved { matrix, gathered: Some(values) })
    }

    pub fn materialize<T: Value, I: Index, F: Format>(
        &self,
        on: &B,
        a: &Operand<'_, T, B>,
    ) -> Result<Sparse<T, I, B, F>> {
        let mut matrix = Sparse::zeros_on(on, self.pattern(a).to_owned(on)?, self.geometry(a))?;
        self.gather(on, a, Array::<T, B>::span_mut(&mut matrix.values))?;
        Ok(matrix)
    }
}

impl<T: Value, B: RearrangeBackend> Resolved<'_, T, B> {
    pub fn stored(&self) -> StoredMatrix<'_, T, B> {
        let values = self.gathered.as_ref().map_or(self.matrix.values, Array::span);
        StoredMatrix { values, ..self.matrix }
    }
}

impl<B: RearrangeBackend> Signature<B> {
    pub fn of<T>(on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        let pattern = a.stored.pattern.to_owned(on)?;
        Ok(Self { pattern, geometry: a.stored.geometry, reading: a.reading })
    }

    /// Conjugation concerns only values, so it may differ.
    fn is_read_as<T>(&self, a: &Operand<'_, T, B>) -> bool {
        let structure = |geometry: Geometry, reading: Reading| {
            (geometry, reading.descriptor, reading.transposed)
        };
        structure(self.geometry, self.reading) == structure(a.stored.geometry, a.reading)
    }

    pub fn check<T>(&self, on: &B, operand: &'static str, a: &Operand<'_, T, B>) -> Result<()> {
        let same = self.is_read_as(a) && self.pattern.matches(on, a.stored.pattern)?;
        if same { Ok(()) } else { Err(Error::AnalysisMismatch { operand }) }
    }
}

impl<B: RearrangeBackend> Analysed<B> {
    pub fn new<T>(on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        Self::resolved_by(Resolver::new(on, a)?, on, a)
    }

    /// Two views of one borrowed pattern share its copy.
    pub fn both<T>(on: &B, a: &Operand<'_, T, B>, b: &Operand<'_, T, B>) -> Result<[Self; 2]> {
        let (first, mut b) = (Self::new(on, a)?, *b);
        if a.stored.pattern.is(b.stored.pattern) {
            b.stored.pattern = first.signature.pattern.view();
        }
        let second = Self::new(on, &b)?;
        Ok([first, second])
    }

    pub fn resolved_by<T>(resolver: Resolver<B>, on: &B, a: &Operand<'_, T, B>) -> Result<Self> {
        Ok(Self { resolver, signature: Signature::of(on, a)? })
    }

    /// The pattern of the resolved operand.
    pub fn pattern(&self) -> PatternRef<'_, B> {
        self.resolver.last_remap().map_or(&self.signature.pattern, |remap| &remap.pattern).view()
    }

    pub fn check<T>(&self, on: &B, name: &'static str, a: &Operand<'_, T, B>) -> Result<()> {
        self.signature.check(on, name, a)
    }

    /// Whether both operands are the analysed ones. Not even a trusted one is taken at its word.
    pub fn are_both<T>(on: &B, pairs: [(&Self, &Operand<'_, T, B>); 2]) -> Result<bool> {
        let patterns = pairs.map(|(own, a)| (&own.signature.pattern, a.stored.pattern));
        Ok(pairs.iter().all(|(own, a)| own.signature.is_read_as(a))
            && Pattern::are_both_equal(on, patterns)?)
    }

    /// Checks that `a` is the analysed operand, and resolves it.
    pub fn resolve<'a, T: Value>(
        &'a self,
        on: &'a B,
        name: &'static str,
        a: &Operand<'a, T, B>,
    ) -> Result<Resolved<'a, T, B>> {
        self.check(on, name, a)?;
        self.resolve_after_check(on, a)
    }

    /// `a` must have passed [`check`](Self::check). The result has the analysed pattern itself, since plans were made
    /// for that, and `a` may have another index base.
    pub fn resolve_after_check<'a, T: Value>(
        &'a self,
        on: &'a B,
        a: &Operand<'a, T, B>,
    ) -> Result<Resolved<'a, T, B>> {
        let mut resolved = self.resolver.resolve(on, a)?;
        resolved.matrix.pattern = self.pattern();
        Ok(resolved)
    }
}

/// Offers a matrix's values to be overwritten.
pub(crate) fn target<T: Value, I, B: RearrangeBackend, F>(
    c: &mut Sparse<T, I, B, F>,
) -> Target<'_, T, B> {
    Target { pattern: c.pattern.view(), geometry: c.geometry, values: c.values.span_mut() }
}

/// A matrix of the values that `remap` picks.
pub(crate) fn rearranged<T: Value, B: RearrangeBackend>(
    on: &B,
    values: Span<'_, T, B>,
    Remap { pattern, sources }: Remap<B>,
    geometry: Geometry,
) -> Result<Untyped<T, B>> {
    let mut matrix = Untyped::<T, B>::zeros_on(on, pattern, geometry)?;
    on.gather_kernel().gather(values, 1, Some(sources.view()), false, matrix.values.span_mut())?;
    Ok(matrix)
}

/// The pattern and geometry that an analysis found for its result.
pub(crate) struct Outcome<B: RearrangeBackend> {
    pub pattern: Pattern<B>,
    pub geometry: Geometry,
}

impl<B: RearrangeBackend> Outcome<B> {
    pub fn zeros<T: Value, I: Index, F: Format>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        Ok(Untyped::zeros_on(on, self.pattern.clone(), self.geometry)?.typed())
    }

    /// As [`target`](Self::target), for values that are copied and so cannot change direction.
    pub fn exact_target<'a, T: Value, I: Index, F: Format>(
        &'a self,
        on: &B,
        c: &'a mut Sparse<T, I, B, F>,
    ) -> Result<Target<'a, T, B>> {
        let target = self.target(on, c)?;
        if target.geometry != self.geometry {
            return Err(Error::invalid(
                "the output's blocks have another direction than the analysed result's; make it with \
                 the info's `zeros`",
            ));
        }
        Ok(target)
    }

    /// Checks that `c` has this pattern, and offers its values to be overwritten.
    pub fn target<'a, T: Value, I: Index, F: Format>(
        &'a self,
        on: &B,
        c: &'a mut Sparse<T, I, B, F>,
    ) -> Result<Target<'a, T, B>> {
        self.check(on, c.pattern.view(), c.geometry)?;
        Ok(Target { pattern: self.pattern.view(), ..target(c) })
    }

    fn check(&self, on: &B, pattern: PatternRef<'_, B>, geometry: Geometry) -> Result<()> {
        let same = (geometry.shape, geometry.block_dim)
            == (self.geometry.shape, self.geometry.block_dim)
            && self.pattern.matches(on, pattern)?;
        if !same {
            return Err(Error::invalid(
                "C does not have the pattern of the analysed result; make it with the info's `zeros`",
            ));
        }
        Ok(())
    }
}
