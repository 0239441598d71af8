//! What a backend supplies, and its checked arguments.

use num_complex::Complex64;

use crate::base::{Diagonal, Result, Scalar, Triangle, Value};
#[cfg(feature = "mpi")]
use crate::device::Indices;
use crate::device::{Device, Span, SpanMut};
use crate::matrix::{Band, DenseMut, DenseRef};

/// How often a kernel does its work. Its views are those of the first time.
pub(crate) struct Items<'a, B: Device> {
    pub count: usize,
    /// Of the two inputs, and of the output.
    pub spacings: [Spacing<'a, B>; 3],
    /// The first one's number, if they are from a batch.
    pub first: Option<usize>,
    /// Whether the call is only to be checked.
    pub is_rehearsal: bool,
}

/// The bytes from an operand's first item to each of the others.
pub(crate) enum Spacing<'a, B: Device> {
    Even(usize),
    Listed(Span<'a, i64, B>),
}

impl<B: Device> Items<'_, B> {
    pub const ONE: Self =
        Self { count: 1, spacings: [Spacing::Even(0); 3], first: None, is_rehearsal: false };

    /// For a kernel whose operands are these of the call's.
    pub fn picking(self, operands: [usize; 3]) -> Self {
        Self { spacings: operands.map(|at| self.spacings[at]), ..self }
    }
}

/// A scaled matrix of the output's shape.
pub(crate) struct Summand<'a, T, B: Device> {
    pub scale: Scale<'a, T, B>,
    /// `None` for what the output holds now.
    pub matrix: Option<DenseRef<'a, T, B>>,
}

pub(crate) enum Scale<'a, T, B: Device> {
    /// If it is zero, the matrix is not read.
    Coefficient(T),
    /// One for each column. Where that is zero, the column is not read.
    Coefficients(Span<'a, T, B>),
    /// A diagonal matrix on the right, as a column whose zeros are numbers like any other. It is
    /// spaced as the second input is.
    Diagonal(DenseRef<'a, T, B>),
}

/// What is found of each column, in double precision and in an order that its shape decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reduction {
    /// `Σ x`, of X as it is stored.
    Sum,
    /// `Σ x·y`.
    Dot,
    /// `Σ |scale·x|²`.
    Squares { scale: f64 },
    /// `Σ |Re x| + |Im x|`.
    Sizes,
    /// The largest such size of `scale·x`, where NaN is above infinity, and as the imaginary part's
    /// bits its first row. Only complex numbers need be scaled.
    Largest { scale: f64 },
    /// The same, after each size is [reversed](reversed_size).
    Smallest { scale: f64 },
}

/// Maps the sizes from zero to infinity onto themselves in the opposite order, and keeps NaN.
#[inline(always)]
pub(crate) fn reversed_size(size: f64) -> f64 {
    let reversed = f64::from_bits(f64::INFINITY.to_bits().wrapping_sub(size.to_bits()));
    if size.is_nan() { size } else { reversed }
}

pub(crate) struct Reduce<'a, T, B: Device> {
    pub reduction: Reduction,
    pub x: DenseRef<'a, T, B>,
    /// Of X's shape. Only a dot product reads it.
    pub y: DenseRef<'a, T, B>,
    /// One for each column.
    pub totals: SpanMut<'a, Complex64, B>,
    /// A column that gets them too.
    pub rounded: Option<DenseMut<'a, T, B>>,
}

/// `C ← α·A·B + β·C`. If α is zero, A has no columns. If β is, C is not read.
pub(crate) struct Gemm<'a, T: Value, B: Device> {
    pub alpha: T::Wide,
    pub a: DenseRef<'a, T, B>,
    pub b: DenseRef<'a, T, B>,
    pub beta: T::Wide,
    pub c: DenseMut<'a, T::Wide, B>,
    pub items: Items<'a, B>,
    /// The only part of C that is touched.
    pub triangle: Option<Triangle>,
    pub has_real_diagonal: bool,
}

/// `X ← A·X`, or `X ← A⁻¹·X` for a triangle with no zero pivot.
pub(crate) struct SmallTriangle<'a, T, B: Device> {
    pub a: DenseRef<'a, T, B>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
    pub inverts: bool,
    pub x: DenseMut<'a, T, B>,
    pub items: Items<'a, B>,
}

/// A structured matrix as kernels read it. It is not empty, and square unless its diagonal is in
/// the band.
pub(crate) struct BandMatrix<'a, T, B: Device> {
    pub elements: Span<'a, T, B>,
    pub band: Band,
    /// If the lines are the matrix's rows, whether they are conjugated as such.
    pub as_rows: Option<bool>,
    /// The same for columns. A mirrored band is both.
    pub as_columns: Option<bool>,
    pub diagonal: BandDiagonal,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BandDiagonal {
    InBand,
    /// Each line holds it next to the band.
    Stored,
    Conjugated,
    RealPart,
    Unit,
}

/// Adds `Σ factors[line]·terms[place]` over one or two pairs to each element of a band.
pub(crate) struct BandUpdate<'a, T, B: Device> {
    pub elements: SpanMut<'a, T, B>,
    pub band: Band,
    pub first: [Span<'a, T, B>; 2],
    pub second: Option<[Span<'a, T, B>; 2]>,
    pub has_real_diagonal: bool,
}

/// A factor of bytes. An element is its byte with the bits of `flip` inverted, less `zero`.
pub(crate) struct Bytes<'a, B: Device> {
    pub bytes: DenseRef<'a, u8, B>,
    pub flip: u8,
    pub zero: u8,
}

/// `C ← α·A·B + β·C + bias`, to the nearest `i32`. If α is zero, A has no columns.
pub(crate) struct IntegerGemm<'a, B: Device> {
    pub alpha: f64,
    pub a: Bytes<'a, B>,
    pub b: Bytes<'a, B>,
    pub beta: f64,
    /// With the distances between its rows and its columns, which are zero where it repeats.
    pub bias: Option<(Span<'a, i32, B>, (usize, usize))>,
    pub c: DenseMut<'a, i32, B>,
}

macro_rules! copied {
    ($($type:ident $(<$element:ident>)?),*) => {$(
        impl<$($element,)? B: Device> Copy for $type<'_, $($element,)? B> {}

        impl<$($element,)? B: Device> Clone for $type<'_, $($element,)? B> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}

copied!(Items, Spacing, BandMatrix<T>);

impl<T, B: Device> BandMatrix<'_, T, B> {
    pub fn shape(&self) -> (usize, usize) {
        let Band { lines, places, .. } = self.band;
        if self.as_rows.is_some() { (lines, places) } else { (places, lines) }
    }

    /// Of a triangle.
    pub fn is_lower(&self) -> bool {
        self.as_rows.is_some() == (self.band.high < 0)
    }
}

impl<'a, T, B: Device> Summand<'a, T, B> {
    pub fn new(coefficient: T, matrix: Option<DenseRef<'a, T, B>>) -> Self {
        Self { scale: Scale::Coefficient(coefficient), matrix }
    }
}

/// The many names of BLAS come down to these few kernels.
pub(crate) trait DenseBackend: Device {
    /// The most rows of a [`SmallTriangle`].
    const SMALL_TRIANGLE: usize;

    /// With fewer rows or columns, a full matrix times a vector is faster as a [`Gemm`].
    const THINNEST_BAND: usize;

    /// Whether a band's solve may divide by a zero pivot. The pivots then need a pass of their own only if the
    /// solution is not finite.
    const SOLVES_BEFORE_CHECKING: bool;

    fn combine_kernels<T: Scalar>(&self) -> &dyn CombineKernels<T, Self>;

    fn reduce_kernel<T: Scalar>(&self) -> &dyn ReduceKernel<T, Self>;

    fn gemm_kernel<T: Value>(&self) -> &dyn GemmKernel<T, Self>;

    fn triangle_kernel<T: Scalar>(&self) -> &dyn TriangleKernel<T, Self>;

    fn band_kernels<T: Scalar>(&self) -> &dyn BandKernels<T, Self>;

    /// C is not empty.
    fn multiply_bytes(&self, call: IntegerGemm<'_, Self>) -> Result<()>;
}

/// Work element by element. No output is empty.
pub(crate) trait CombineKernels<T, B: Device> {
    /// `C ← first + second`, element by element.
    fn combine(
        &self,
        terms: [Summand<'_, T, B>; 2],
        c: DenseMut<'_, T, B>,
        items: Items<'_, B>,
    ) -> Result<()>;

    /// Multiplies each pair of elements of X and Y by a matrix, whose zeros are coefficients.
    fn mix(&self, matrix: [[T; 2]; 2], pair: [DenseMut<'_, T, B>; 2]) -> Result<()>;

    /// Multiplies or divides each row of C by its scale's real part, unless that is zero.
    fn scale_rows(
        &self,
        scales: Span<'_, T, B>,
        divides: bool,
        c: DenseMut<'_, T, B>,
    ) -> Result<()>;

    /// Fills each row of C with a hash of its number, counted from `first`.
    fn fill_hashed(&self, first: usize, c: DenseMut<'_, T, B>) -> Result<()>;

    /// Adds the packed rows of `from` to those `rows` of C, which are distinct.
    #[cfg(feature = "mpi")]
    fn add_rows(
        &self,
        from: Span<'_, T, B>,
        rows: Indices<'_, B>,
        c: DenseMut<'_, T, B>,
    ) -> Result<()>;
}

/// Finds one number for each column.
pub(crate) trait ReduceKernel<T, B: Device> {
    fn reduce(&self, call: Reduce<'_, T, B>) -> Result<()>;
}

/// Multiplies into a result that is not empty.
pub(crate) trait GemmKernel<T: Value, B: Device> {
    fn gemm(&self, call: Gemm<'_, T, B>) -> Result<()>;
}

/// X is not empty.
pub(crate) trait TriangleKernel<T, B: Device> {
    fn apply_small(&self, call: SmallTriangle<'_, T, B>) -> Result<()>;
}

/// All of level 2. The vectors have the lengths that the matrix asks for.
pub(crate) trait BandKernels<T, B: Device> {
    /// `y ← α·A·x + β·y`, where α is not zero.
    fn multiply(
        &self,
        product: (T, BandMatrix<'_, T, B>, Span<'_, T, B>),
        beta: T,
        y: DenseMut<'_, T, B>,
    ) -> Result<()>;

    /// `x ← A⁻¹·x`, for a triangle. See [`DenseBackend::SOLVES_BEFORE_CHECKING`] for zero pivots.
    fn solve(&self, a: BandMatrix<'_, T, B>, x: SpanMut<'_, T, B>) -> Result<()>;

    fn update(&self, call: BandUpdate<'_, T, B>) -> Result<()>;

    /// Writes the whole of A row by row, or else its diagonal.
    fn unpack(&self, a: BandMatrix<'_, T, B>, is_whole: bool, to: SpanMut<'_, T, B>) -> Result<()>;

    /// Waits for a device.
    fn first_zero(&self, pivots: Span<'_, T, B>) -> Result<Option<usize>>;
}
