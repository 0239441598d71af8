//! Multiplying, adding, solving and converting.

use crate::base::{Index, Pivot, Result, Scalar, Value, check_shape};
use crate::device::{Cpu, Device, Recording};
use crate::matrix::format::Format;
use crate::matrix::{Bsr, BsrRef, Csr, CsrRef, DenseMut, DenseRef, Direction, Sparse, SparseRef};
use crate::ops::build::contract::BuildBackend;
use crate::ops::coarsen::contract::CoarsenBackend;
use crate::ops::elementwise::contract::ElementwiseBackend;
use crate::ops::elementwise::{self, AddInfo};
use crate::ops::frontal::contract::FrontalBackend;
use crate::ops::incomplete::contract::IncompleteBackend;
use crate::ops::indexed::contract::IndexedBackend;
use crate::ops::rearrange::resolve::{Resolver, target};
use crate::ops::reduce::contract::ReduceBackend;
use crate::ops::sddmm::contract::SddmmBackend;
use crate::ops::spgemm::contract::SpgemmBackend;
use crate::ops::spgemm::{Operands, SpgemmInfo, masked};
use crate::ops::spmm::contract::{Spmm, SpmmBackend};
use crate::ops::spmm::{self, PreparedSpmm, Stacking};
use crate::ops::sweep::contract::SweepBackend;
use crate::ops::triangular::contract::Order;
use crate::ops::triangular::{PreparedTriangular, Sides, TriangularInfo};
use crate::ops::{convert, sddmm};

/// A handle that runs operations: [`Cpu`](crate::Cpu), or `Cuda` with the `cuda` feature. Sealed.
///
/// An operand is a reference to a matrix, or a view such as `a.transpose()` or `a.lower()`; op(A)
/// in a formula is what that view means. A call that refuses its arguments leaves its outputs
/// unchanged. After a lack of memory or a device's failure, they are unspecified.
///
/// Operands are CSR or BSR. Those of a sparse result must have one format and block size, and if
/// BSR, no descriptor.
///
/// [`Build`](crate::Build), [`Structure`](crate::Structure), [`Elementwise`](crate::Elementwise),
/// [`Reduce`](crate::Reduce), [`Blas`](crate::Blas) and [`Factorize`](crate::Factorize) add more calls
/// to every handle.
///
/// On a GPU, calls return before their work is done unless they say that they wait. So that
/// they need not wait, give an info handle the matrices that it was made from, or their
/// updates in place: any other matrix's pattern is compared with the analysed one, once.
#[expect(private_bounds, reason = "the private supertraits seal this one")]
pub trait Backend:
    Device
    + ElementwiseBackend
    + SpmmBackend
    + SpgemmBackend
    + SddmmBackend
    + IncompleteBackend
    + IndexedBackend
    + SweepBackend
    + BuildBackend
    + ReduceBackend
    + CoarsenBackend
    + FrontalBackend
{
    /// Waits until all work started through this handle is done.
    ///
    /// # Errors
    /// If some of that work failed on the device.
    fn synchronize(&self) -> Result<()> {
        self.finish()
    }

    /// The handle for this backend's steps on the host. That of a [`Cpu`] is itself.
    fn cpu(&self) -> &Cpu {
        self.host()
    }

    /// Lets `work` read op(A) on the host. The CPU lends the matrix as it is, and a GPU waits for a copy.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let on = Cpu::new();
    /// let a = Csr::<f64>::identity(3)?.upload(&on)?;
    /// assert_eq!(on.read_on_host(&a, |a| Ok(a.triplets().last()))?, Some((2, 2, 1.0)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of `work`, and if there is no memory for a copy.
    fn read_on_host<'a, T: Scalar, I: Index, R>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        work: impl FnOnce(CsrRef<'_, T, I>) -> Result<R>,
    ) -> Result<R> {
        self.reading_sparse(a.into(), work)
    }

    /// Whether this backend can [`record`](Self::record), as a GPU can and the CPU cannot.
    fn can_record(&self) -> bool {
        Self::RECORDS
    }

    /// Records the calls that `work` makes through the handle that it is given, and runs none of them.
    ///
    /// A replay reads what their operands hold then, and keeps the coefficients that were given.
    /// What `work` makes can be used only inside it, so make the outputs beforehand. Indices in a
    /// [`level3::Buffer`](crate::level3::Buffer) that it reads cannot change while the recording lives.
    ///
    /// ```no_run
    /// # use sparlin::*;
    /// # fn on(gpu: &impl Backend) -> Result<()> {
    /// let a = gpu.prepare_spmm(&gallery::stencil7::<f64, i32>(10)?.upload(gpu)?)?;
    /// let mut x = gallery::random_dense((1000, 1), Layout::RowMajor)?.upload(gpu)?;
    /// let mut y = Dense::zeros(gpu, (1000, 1), Layout::RowMajor)?;
    /// let there_and_back = gpu.record(|gpu| {
    ///     gpu.spmm_prepared(0.5, &a, &x, 0.0, &mut y)?;
    ///     gpu.spmm_prepared(0.5, &a, &y, 0.0, &mut x)
    /// })?;
    /// (0..100).try_for_each(|_| gpu.replay(&there_and_back))?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// On the CPU, or if `work` fails. A call that waits for the device, or writes indices, cannot be
    /// recorded, and fails.
    #[doc(alias("cudaStreamBeginCapture", "capture", "graph"))]
    fn record(&self, work: impl FnOnce(&Self) -> Result<()>) -> Result<Recording<Self>> {
        self.record_calls(work).map(Recording)
    }

    /// Runs recorded calls, in one launch. It is ordered with earlier and later calls as they would be.
    /// It borrows no operand, so another thread's call on one at the same time has no certain result.
    ///
    /// # Errors
    /// If they were recorded on another GPU, or this handle is recording.
    #[doc(alias = "cudaGraphLaunch")]
    fn replay(&self, recording: &Recording<Self>) -> Result<()> {
        self.replay_calls(&recording.0)
    }

    /// Sparse × dense: `C ← α·op(A)·op(B) + β·C`. With one column, this is SpMV.
    ///
    /// If β is zero C is not read, and if α is zero A and B are not. A transposed or described A
    /// is rearranged in each call: to repeat such a product, [prepare](Self::prepare_spmm) it.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr};
    ///
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
    /// let (x, mut y) = (vec![1.0, 1.0], vec![0.0; 2]);
    /// Cpu::new().spmm(2.0, a.transpose(), &x, 0.0, &mut y)?;
    /// assert_eq!(y, [2.0, 10.0]);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    #[doc(alias("matmul", "mtimes", "cusparseSpMM"))]
    fn spmm<'a, T: Value, I: Index, F: Format>(
        &self,
        alpha: T::Wide,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T::Wide,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        spmm::multiply(self, alpha.into(), a.into().operand, b.into(), beta.into(), c.into())
    }

    /// Sparse × vector: `y ← α·op(A)·x + β·y`. On the CPU, a vector may be a slice, a `Vec` or an array.
    ///
    /// ```
    /// # use sparlin::*;
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 1.0), (0, 1, 2.0), (1, 1, 3.0)])?;
    /// let mut y = [0.0; 3];
    /// Cpu::new().spmv(1.0, &a, &[1.0, 1.0], 0.0, &mut y[1..])?;
    /// assert_eq!(y, [0.0, 3.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If x is not one column, and as for [`spmm`](Self::spmm).
    #[doc(alias("matvec", "cusparseSpMV", "csrmv"))]
    fn spmv<'a, T: Value, I: Index, F: Format>(
        &self,
        alpha: T::Wide,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        x: impl Into<DenseRef<'a, T, Self>>,
        beta: T::Wide,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let (a, x, y) = (a.into(), x.into(), y.into());
        check_shape("x", x.shape(), (a.shape().1, 1))?;
        check_shape("y", y.shape(), (a.shape().0, 1))?;
        self.spmm(alpha, a, x, beta, y)
    }

    /// Dense × sparse: `C ← α·op(A)·op(B) + β·C`. It is fastest if B is
    /// [CSC](crate::CsrRef::from_csc) and the dense operands are column-major.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let b = Csr::<f64>::from_triplets((2, 1), [(1, 0, 10.0)])?;
    /// let mut c = vec![0.0; 2];
    /// cpu.dense_spmm(1.0, &a, &b, 0.0, &mut c)?;
    /// assert_eq!(c, [20.0, 40.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn dense_spmm<'a, T: Value, I: Index, F: Format>(
        &self,
        alpha: T::Wide,
        a: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
        beta: T::Wide,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        spmm::multiply_from_left(self, alpha.into(), a.into(), b.into(), beta.into(), c.into())
    }

    /// Copies op(A) into the arrangement that multiplies fastest. May wait for the device.
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    fn prepare_spmm<'a, T: Value, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<PreparedSpmm<T, I, Self, F>> {
        PreparedSpmm::new(self, a.into().operand)
    }

    /// [`spmm`](Self::spmm) with a prepared op(A).
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// let (prepared, mut y) = (cpu.prepare_spmm(a.transpose())?, vec![0.0; 2]);
    /// for x in [vec![1.0, 0.0], vec![0.0, 10.0]] {
    ///     cpu.spmm_prepared(1.0, &prepared, &x, 1.0, &mut y)?;
    /// }
    /// assert_eq!(y, [30.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn spmm_prepared<'a, T: Value, I: Index, F: Format>(
        &self,
        alpha: T::Wide,
        a: &PreparedSpmm<T, I, Self, F>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T::Wide,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        a.untyped.multiply(self, alpha, b.into(), beta, c.into())
    }

    /// `Cᵢ ← α·Aᵢ·op(B)ᵢ + β·Cᵢ` for each row i of `values`, where Aᵢ has those values on the pattern
    /// of `a`. On a GPU, up to 65,535 products are one launch.
    ///
    /// op(B) and C hold their parts as `stacking` says. An op(B) of one part's shape serves them all.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr, Dense, Layout, Stacking};
    ///
    /// let a = Csr::<f64>::identity(2)?;
    /// let values = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let (x, mut y) = (vec![1.0, 1.0, 10.0, 10.0], vec![0.0; 4]);
    /// Cpu::new().spmm_batched(Stacking::Vertical, 1.0, &a, &values, &x, 0.0, &mut y)?;
    /// assert_eq!(y, [1.0, 2.0, 30.0, 40.0]);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, `a` is transposed or has a descriptor, `values` is not row-major, or
    /// memory runs out.
    #[expect(clippy::too_many_arguments, reason = "one for each symbol of the formula")]
    fn spmm_batched<'a, T: Value, I: Index>(
        &self,
        stacking: Stacking,
        alpha: T::Wide,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        values: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T::Wide,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let a = a.into().operand.as_stored("the pattern of a batch")?;
        let whole = Spmm { alpha: alpha.into(), a, b: b.into(), beta: beta.into(), c: c.into() };
        spmm::multiply_batch(self, whole, values.into(), stacking)
    }

    /// Sampled dense × dense: `C ← α·op(A)·op(B) + β·C`, on the entries that C stores.
    ///
    /// If β is zero C's values are not read, and if α is zero A and B are not. It is fastest if op(A)
    /// is row-major and op(B) column-major.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr, Dense, Layout};
    ///
    /// let x = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut c = Csr::<f64>::from_triplets((2, 2), [(0, 1, 0.0), (1, 1, 0.0)])?;
    /// Cpu::new().sddmm(1.0, &x, x.transpose(), 0.0, &mut c)?;
    /// assert_eq!(c.values(), [11.0, 25.0]);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn sddmm<'a, T: Value, I: Index>(
        &self,
        alpha: T::Wide,
        a: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T::Wide,
        c: &mut Csr<T, I, Self>,
    ) -> Result<()> {
        sddmm::dense(self, alpha, [a.into(), b.into()], beta, target(c))
    }

    /// op(A) as a general matrix of its own: a transpose, a triangle, a symmetric expansion.
    /// Waits for the device if A has a descriptor.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr};
    ///
    /// let a = Csr::<f64>::from_triplets((2, 3), [(0, 2, 5.0)])?;
    /// assert_eq!(Cpu::new().materialize(a.transpose())?.get(2, 0), Some(5.0));
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    #[doc(alias("tocsc", "copy"))]
    fn materialize<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<Sparse<T, I, Self, F>> {
        let a = a.into().operand;
        Resolver::new(self, &a)?.materialize(self, &a)
    }

    /// op(A) as BSR. A block is stored if any of its entries is, and is filled up with zeros.
    /// Waits for the device.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// assert_eq!(cpu.to_bsr(&a, 2, Direction::Row)?.values(), [0.0, 2.0, 3.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If `block_dim` is zero, the descriptor does not suit A, or memory runs out.
    #[doc(alias("tobsr"))]
    fn to_bsr<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        block_dim: usize,
        direction: Direction,
    ) -> Result<Bsr<T, I, Self>> {
        convert::to_bsr(self, a.into().operand, block_dim, direction)
    }

    /// op(A) as CSR, with an entry for every element of its blocks, zeros included. Waits for the
    /// device.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// assert_eq!(cpu.to_csr(&cpu.to_bsr(&a, 2, Direction::Row)?)?.nnz(), 4);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    #[doc(alias("tocsr"))]
    fn to_csr<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<BsrRef<'a, T, I, Self>>,
    ) -> Result<Csr<T, I, Self>> {
        convert::to_csr(self, a.into().operand)
    }

    /// `α·op(A) + β·op(B)`, on the union of their patterns. Waits for the device.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr};
    ///
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 1.0), (0, 1, 2.0)])?;
    /// let skew = Cpu::new().add(1.0, &a, -1.0, a.transpose())?;
    /// assert_eq!(skew.values(), [0.0, 2.0, -2.0]); // Cancelled entries stay.
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes differ, or memory runs out.
    #[doc(alias("plus", "csrgeam"))]
    fn add<'a, T: Scalar, I: Index, F: Format>(
        &self,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        beta: T,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<Sparse<T, I, Self, F>> {
        elementwise::add(self, (alpha, a.into().operand), (beta, b.into().operand))
            .map(Sparse::typed)
    }

    /// Finds the pattern of `op(A) + op(B)`, for [`add_into`](Self::add_into). Waits for the
    /// device.
    ///
    /// # Errors
    /// If the shapes differ, or memory runs out.
    fn analyze_add<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<AddInfo<I, Self, F>> {
        AddInfo::new(self, a.into().operand, b.into().operand)
    }

    /// `C ← α·op(A) + β·op(B)` on analysed patterns. Once warm, it allocates nothing.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// let info = cpu.analyze_add(&a, a.transpose())?;
    /// let mut c = info.zeros(&cpu)?;
    /// cpu.add_into(&info, 1.0, &a, 10.0, a.transpose(), &mut c)?;
    /// assert_eq!(c.values(), [32.0, 23.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If A, B or C does not match `info`.
    fn add_into<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &AddInfo<I, Self, F>,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        beta: T,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
        c: &mut Sparse<T, I, Self, F>,
    ) -> Result<()> {
        let c = info.result.target(self, c)?;
        info.compute(self, (alpha.into(), a.into().operand), (beta.into(), b.into().operand), c)
    }

    /// Sparse × sparse: `α·op(A)·op(B)`. Waits for the device.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// assert!(cpu.spgemm(1.0, &a, a.transpose())?.triplets().eq([(0, 0, 4.0), (1, 1, 9.0)]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or the result does not fit in memory.
    #[doc(alias("matmul", "mtimes", "cusparseSpGEMM"))]
    fn spgemm<'a, T: Scalar, I: Index, F: Format>(
        &self,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<Sparse<T, I, Self, F>> {
        Operands::new(a.into(), b.into(), None)
            .multiply(self, (alpha, T::zero()))
            .map(Sparse::typed)
    }

    /// `α·op(A)·op(B) + β·op(D)`. Waits for the device.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// assert_eq!(cpu.spgemm_add(1.0, &a, &a, -1.0, &a)?.values(), [6.0, -2.0, -3.0, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or the result does not fit in memory.
    fn spgemm_add<'a, T: Scalar, I: Index, F: Format>(
        &self,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
        beta: T,
        d: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<Sparse<T, I, Self, F>> {
        Operands::new(a.into(), b.into(), Some(d.into()))
            .multiply(self, (alpha, beta))
            .map(Sparse::typed)
    }

    /// The entries of `α·op(A)·op(B)` at the positions that `mask` stores, whatever its values. No
    /// others are stored. Waits for the device.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr};
    ///
    /// let l = Csr::<f64>::from_triplets((3, 3), [(1, 0, 1.0), (2, 0, 1.0), (2, 1, 1.0)])?;
    /// let triangles = Cpu::new().spgemm_masked(1.0, &l, &l, &l)?;
    /// assert!(triangles.triplets().eq([(2, 0, 1.0)]));
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn spgemm_masked<'a, T: Scalar, I: Index>(
        &self,
        alpha: T,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<CsrRef<'a, T, I, Self>>,
        mask: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Csr<T, I, Self>> {
        masked::multiply(self, alpha, [a.into(), b.into(), mask.into()].map(|it| it.operand))
            .map(Sparse::typed)
    }

    /// The number of entries of `op(A)·op(B)`, found without storing them. Waits for the device.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((3, 1), [(0, 0, 1.0), (2, 0, 1.0)])?;
    /// assert_eq!(cpu.spgemm_nnz(&a, a.transpose())?, 4);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn spgemm_nnz<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<usize> {
        Operands::new(a.into(), b.into(), None).count(self)
    }

    /// Finds the pattern of `op(A)·op(B)`, for [`spgemm_into`](Self::spgemm_into). Waits for the
    /// device.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr};
    ///
    /// let cpu = Cpu::new();
    /// let mut a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// let info = cpu.analyze_spgemm(&a, &a)?;
    /// let mut c = info.zeros(&cpu)?;
    /// a.values_mut()[0] = 10.0;
    /// cpu.spgemm_into(&info, 1.0, &a, &a, &mut c)?;
    /// assert_eq!((info.nnz(), c.values()), (2, &[30.0, 30.0][..]));
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or the result's pattern does not fit in memory.
    fn analyze_spgemm<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<SpgemmInfo<I, Self, F>> {
        SpgemmInfo::new(self, Operands::new(a.into(), b.into(), None))
    }

    /// Finds the pattern of `op(A)·op(B) + op(D)`, for
    /// [`spgemm_add_into`](Self::spgemm_add_into). Waits for the device.
    ///
    /// # Errors
    /// If the shapes do not fit, or the result's pattern does not fit in memory.
    fn analyze_spgemm_add<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
        d: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<SpgemmInfo<I, Self, F>> {
        SpgemmInfo::new(self, Operands::new(a.into(), b.into(), Some(d.into())))
    }

    /// `C ← α·op(A)·op(B)` on analysed patterns. Once warm, it allocates nothing.
    ///
    /// # Errors
    /// If A, B or C does not match `info`, or `info` has a D.
    fn spgemm_into<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &SpgemmInfo<I, Self, F>,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
        c: &mut Sparse<T, I, Self, F>,
    ) -> Result<()> {
        let operands = Operands::new(a.into(), b.into(), None);
        info.analysis.compute(
            self,
            [alpha, T::zero()].map(Into::into),
            operands,
            info.analysis.result.target(self, c)?,
        )
    }

    /// `C ← α·op(A)·op(B) + β·op(D)` on analysed patterns. Once warm, it allocates nothing.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// let info = cpu.analyze_spgemm_add(&a, &a, &a)?;
    /// let mut c = info.zeros(&cpu)?;
    /// cpu.spgemm_add_into(&info, 1.0, &a, &a, -1.0, &a, &mut c)?;
    /// assert_eq!(c.values(), [6.0, -2.0, -3.0, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If A, B, C or D does not match `info`.
    #[expect(clippy::too_many_arguments, reason = "one for each symbol of the formula")]
    fn spgemm_add_into<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &SpgemmInfo<I, Self, F>,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<SparseRef<'a, T, I, Self, F>>,
        beta: T,
        d: impl Into<SparseRef<'a, T, I, Self, F>>,
        c: &mut Sparse<T, I, Self, F>,
    ) -> Result<()> {
        let operands = Operands::new(a.into(), b.into(), Some(d.into()));
        let c = info.analysis.result.target(self, c)?;
        info.analysis.compute(self, [alpha, beta].map(Into::into), operands, c)
    }

    /// Orders the rows of a triangular op(A) for solving. Waits for the device.
    ///
    /// # Errors
    /// If A is not square or has no triangular descriptor, or memory runs out. A zero pivot is
    /// not an error here.
    fn analyze_triangular<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<TriangularInfo<Self>> {
        TriangularInfo::new(self, a.into().operand, Order::ByLevel)
    }

    /// The lowest row whose diagonal entry is absent or zero, if any. Waits for the device.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 1, 0.0)])?;
    /// let pivot = cpu.zero_pivot(&cpu.analyze_triangular(a.lower())?, a.lower())?;
    /// assert_eq!(pivot.map(|it| (it.row, it.kind)), Some((1, PivotKind::Numerical)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If A does not match `info`.
    fn zero_pivot<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &TriangularInfo<Self>,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<Option<Pivot>> {
        info.zero_pivot(self, &a.into().operand)
    }

    /// Solves `op(A)·X = α·op(B)`, reading only the chosen triangle of A.
    ///
    /// If α is zero, X becomes zero and A's values are not read. Waits for the device to check the
    /// pivots: to repeat a solve with the same values, [prepare](Self::prepare_triangular) it.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr};
    ///
    /// let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// let info = cpu.analyze_triangular(a.lower())?;
    /// let (b, mut x) = (vec![2.0, 9.0], vec![0.0; 2]);
    /// cpu.solve_triangular(&info, 1.0, a.lower(), &b, &mut x)?;
    /// assert_eq!(x, [1.0, 2.0]);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If A has a zero pivot or does not match `info`, or the shapes do not fit.
    #[doc(alias("spsolve_triangular", "cusparseSpSM"))]
    fn solve_triangular<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &TriangularInfo<Self>,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        info.solve(self, a.into().operand, Sides::new(alpha, Some(b.into()), x.into()))
    }

    /// [`solve_triangular`](Self::solve_triangular), with B in `x` on entry.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// let (info, mut x) = (cpu.analyze_triangular(a.lower())?, vec![2.0, 9.0]);
    /// cpu.solve_triangular_in_place(&info, 1.0, a.lower(), &mut x)?;
    /// assert_eq!(x, [1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If A has a zero pivot or does not match `info`, or the shapes do not fit.
    fn solve_triangular_in_place<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &TriangularInfo<Self>,
        alpha: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        info.solve(self, a.into().operand, Sides::new(alpha, None, x.into()))
    }

    /// Checks the pivots, and copies the triangle in solving order. Waits for the device.
    ///
    /// # Errors
    /// If A has a zero pivot or does not match `info`, or memory runs out.
    fn prepare_triangular<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &TriangularInfo<Self>,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<PreparedTriangular<T, Self>> {
        PreparedTriangular::new(self, info, a.into().operand)
    }

    /// Solves `op(A)·X = α·op(B)` with a prepared op(A).
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// let prepared = cpu.prepare_triangular(&cpu.analyze_triangular(a.lower())?, a.lower())?;
    /// let (b, mut x) = (vec![2.0, 9.0], vec![0.0; 2]);
    /// cpu.solve_prepared(1.0, &prepared, &b, &mut x)?;
    /// assert_eq!(x, [1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn solve_prepared<'a, T: Scalar>(
        &self,
        alpha: T,
        a: &PreparedTriangular<T, Self>,
        b: impl Into<DenseRef<'a, T, Self>>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        a.solve(self, Sides::new(alpha, Some(b.into()), x.into()))
    }

    /// [`solve_prepared`](Self::solve_prepared), with B in `x` on entry.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// let prepared = cpu.prepare_triangular(&cpu.analyze_triangular(a.lower())?, a.lower())?;
    /// let mut x = vec![2.0, 9.0];
    /// cpu.solve_prepared_in_place(1.0, &prepared, &mut x)?;
    /// assert_eq!(x, [1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn solve_prepared_in_place<'a, T: Scalar>(
        &self,
        alpha: T,
        a: &PreparedTriangular<T, Self>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        a.solve(self, Sides::new(alpha, None, x.into()))
    }
}

impl Backend for Cpu {}

#[cfg(feature = "cuda")]
impl Backend for crate::device::Cuda {}
