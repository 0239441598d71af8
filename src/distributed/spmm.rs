//! Sparse × dense. The own block's product hides the exchange that the ghost block's needs.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::blocks::{self, GHOST, OWN, columns_of, pattern_from};
use super::csr::Pattern;
use super::halo::Halo;
use super::route::Route;
use super::{Cluster, CsrRef, Dense, Partition};
use crate::api::{Backend, Blas};
use crate::base::{Error, Result, Scalar, check_shape};
use crate::device::{Array, Cpu, Indices, Span, SpanMut};
use crate::host::limit::HOST;
use crate::matrix::{self, DenseMut, DenseRef, Frame, Layout};

/// A copy of op(A) and its plan of communication, for [`Cluster::spmm_prepared`].
pub struct PreparedSpmm<T: Scalar, B: Backend = Cpu> {
    source: Arc<Pattern<B>>,
    is_transposed: bool,
    /// Takes rows of B to the ranks that refer to them, or for a transpose, sums to their owners.
    route: Route,
    /// The own rows that travel.
    wanted: B::Buffer<u32>,
    /// The rows of the ghost block that count: all for a transpose, and otherwise those with entries.
    boundary: B::Buffer<u32>,
    ghost_pattern: matrix::Pattern<B>,
    blocks: [crate::ops::spmm::PreparedSpmm<T, i32, B>; 2],
    /// The most columns for which every rank has found work space: with β = 0, and otherwise.
    widest: [AtomicUsize; 2],
}

/// Rows on their way out and on their way in, the ghost block's sums, and unless β = 0 the whole sums.
type Space<'h, T, B> = [<B as crate::device::Storage>::Scratch<'h, T>; 4];

fn packed<T, B: Backend>(span: Span<'_, T, B>, cols: usize) -> DenseRef<'_, T, B> {
    let frame = Frame::packed((span.len() / cols, cols), Layout::RowMajor);
    DenseRef { span, frame, conjugated: false }
}

fn packed_mut<T, B: Backend>(span: SpanMut<'_, T, B>, cols: usize) -> DenseMut<'_, T, B> {
    DenseMut { frame: packed(span.as_span(), cols).frame, span }
}

impl<T: Scalar, B: Backend> PreparedSpmm<T, B> {
    fn new(on: &B, a: CsrRef<'_, T, B>, halo: Halo<B>) -> Result<Self> {
        let all = halo.blocks.patterns[GHOST].view().download(on)?;
        let (all, mut boundary) = (all.view(), HOST.with_capacity(halo.blocks.rows())?);
        let counts = |&row: &usize| a.is_transposed || !all.row(row).is_empty();
        boundary.extend((0..all.rows).filter(counts).map(|row| row as u32));
        let row = |at: usize| columns_of(all, boundary[at] as usize).iter().copied();
        let ghost_pattern = pattern_from((boundary.len(), all.cols), row)?.view().upload(on)?;

        let [own, ghost] = Self::operands(a, &ghost_pattern).map(|block| on.prepare_spmm(block));
        Ok(Self {
            source: Arc::clone(&a.matrix.pattern),
            is_transposed: a.is_transposed,
            route: if a.is_transposed { halo.route.reversed() } else { halo.route },
            wanted: on.upload(&halo.wanted)?,
            boundary: on.upload(if a.is_transposed { &[] } else { &boundary })?,
            blocks: [own?, ghost?],
            ghost_pattern,
            widest: Default::default(),
        })
    }

    fn operands<'a>(
        a: CsrRef<'a, T, B>,
        ghost_pattern: &'a matrix::Pattern<B>,
    ) -> [matrix::CsrRef<'a, T, i32, B>; 2] {
        let ghost_values = a.matrix.pattern.blocks.values(GHOST, a.matrix.values.span());
        [a.matrix.diagonal_block(), blocks::matrix(ghost_pattern, ghost_values)]
            .map(|it| a.read(it))
    }

    /// Takes new values from `a`, and keeps the plan.
    ///
    /// # Errors
    /// If `a` differs from the prepared matrix in more than its values.
    pub fn update<'a>(
        &mut self,
        cluster: &Cluster<B>,
        a: impl Into<CsrRef<'a, T, B>>,
    ) -> Result<()> {
        let a = a.into();
        if a.is_transposed != self.is_transposed {
            return Err(Error::AnalysisMismatch { operand: "A" });
        }
        self.source.check(cluster, "A", &a.matrix.pattern)?;
        let mut pairs = self.blocks.iter_mut().zip(Self::operands(a, &self.ghost_pattern));
        cluster.locally(|on| pairs.try_for_each(|(prepared, block)| prepared.update(on, block)))
    }

    /// Those of op(A)'s rows and columns.
    pub(super) fn partitions(&self) -> [&Partition; 2] {
        let Pattern { rows, columns, .. } = &*self.source;
        if self.is_transposed { [columns, rows] } else { [rows, columns] }
    }

    /// The largest magnitude in each row of op(A).
    pub(super) fn largest_in_rows(&self, cluster: &Cluster<B>) -> Result<Dense<T, B>> {
        let ([rows, _], on) = (self.partitions(), &cluster.on);
        rows.check_on(&cluster.ranks)?;
        let of_block =
            |block: usize| Ok(self.blocks[block].row_scales(on)?.download(on)?.into_vec());
        let (others, places) = match self.is_transposed {
            true => (self.route.carry(&cluster.ranks, of_block(GHOST)), &self.wanted),
            false => (of_block(GHOST), &self.boundary),
        };
        let local = cluster.locally(|on| {
            let mut own: Vec<T> = of_block(OWN)?;
            for (row, other) in on.download(places.span())?.into_iter().zip(others?) {
                if other.re() > own[row as usize].re() {
                    own[row as usize] = other;
                }
            }
            matrix::Dense::from(own).upload(on)
        })?;
        Ok(Dense { rows: rows.clone(), local })
    }

    fn space<'h>(
        &self,
        cluster: &'h Cluster<B>,
        (height, cols): (usize, usize),
        keeps_c: bool,
    ) -> Result<Space<'h, T, B>> {
        let rows = |count: usize| cluster.on.scratch(count.saturating_mul(cols));
        let lease = || {
            let (sums, whole) = (self.boundary.span().len(), if keeps_c { height } else { 0 });
            Ok([rows(self.route.sent())?, rows(self.route.received())?, rows(sums)?, rows(whole)?])
        };
        let widest = &self.widest[usize::from(keeps_c)];
        if cols <= widest.load(Relaxed) {
            return Ok(cluster.ranks.or_abort(lease()));
        }
        cluster.agree(lease()).inspect(|_| widest.store(cols, Relaxed))
    }

    /// The blocks' sums are added before α and β apply, since they may cancel.
    fn multiply(
        &self,
        cluster: &Cluster<B>,
        (alpha, b): (T, &Dense<T, B>),
        (beta, mut c): (T, DenseMut<'_, T, B>),
        [outgoing, incoming, sums, mut whole]: Space<'_, T, B>,
    ) -> Result<()> {
        let (on, cols, space) = (&cluster.on, c.shape().1, [outgoing, incoming, sums]);
        if !beta.is_zero() {
            self.sum(cluster, b, packed_mut(whole.span_mut(), cols), space)?;
            return on.axpby(alpha, packed(whole.span(), cols), beta, c);
        }
        self.sum(cluster, b, c.view_mut(), space)?;
        if alpha.is_one() { Ok(()) } else { on.scal(alpha, c) }
    }

    /// `C ← op(A)·B`.
    fn sum(
        &self,
        cluster: &Cluster<B>,
        b: &Dense<T, B>,
        mut c: DenseMut<'_, T, B>,
        [mut outgoing, mut incoming, mut sums]: [B::Scratch<'_, T>; 3],
    ) -> Result<()> {
        let (on, cols, wanted) = (&cluster.on, c.shape().1, self.wanted.span());
        let ghost_product = |b: DenseRef<'_, T, B>, to: SpanMut<'_, T, B>| {
            on.spmm_prepared(T::one(), &self.blocks[GHOST], b, T::zero(), packed_mut(to, cols))
        };
        if self.is_transposed {
            ghost_product(b.local.view(), outgoing.span_mut())?;
        } else {
            let rows = Some(Indices::new(wanted, 0));
            on.gather_kernel().gather(b.elements(), cols, rows, false, outgoing.span_mut())?;
        }
        on.on_host(outgoing.span(), incoming.span_mut(), |from, to| {
            self.route.run_beside(cluster, cols, (from, to), || {
                on.spmm_prepared(T::one(), &self.blocks[OWN], &b.local, T::zero(), &mut c)
            })
        })?;
        if !self.is_transposed {
            ghost_product(packed(incoming.span(), cols), sums.span_mut())?;
            return on.combine_kernels().add_rows(
                sums.span(),
                Indices::new(self.boundary.span(), 0),
                c,
            );
        }
        // Rank after rank, so that the order of the sums is fixed.
        self.route.receives.iter().try_for_each(|(_, rows)| {
            let sums = incoming.span().take(rows.end * cols).skip(rows.start * cols);
            let rows = Indices::new(wanted.take(rows.end).skip(rows.start), 0);
            on.combine_kernels().add_rows(sums, rows, c.view_mut())
        })
    }
}

impl<B: Backend> Cluster<B> {
    /// Sparse × dense: `C ← α·op(A)·B + β·C`. To repeat it, [prepare](Self::prepare_spmm) A.
    ///
    /// ```
    /// # use sparlin::{Error, distributed::*};
    /// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    /// # let cluster = Cluster::cpu(&universe.world())?;
    /// let own = sparlin::Csr::<f64>::from_triplets((1, 3), [(0, 0, 1.0), (0, 2, 2.0)])?;
    /// let a = Csr::from_rows(&cluster, &own, None)?;
    /// let b = Dense::from_fn(&cluster, a.column_partition(), 1, |row, _| row as f64)?;
    /// let mut c = Dense::zeros(&cluster, a.row_partition(), 1)?;
    /// cluster.spmm(1.0, &a, &b, 0.0, &mut c)?;
    /// assert_eq!(c.local().as_slice(), [4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`spmm_prepared`](Self::spmm_prepared).
    pub fn spmm<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<CsrRef<'a, T, B>>,
        b: &Dense<T, B>,
        beta: T,
        c: &mut Dense<T, B>,
    ) -> Result<()> {
        self.spmm_prepared(alpha, &self.prepare_spmm(a)?, b, beta, c)
    }

    /// Finds which rows must travel in a product with op(A), and copies it for multiplying.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn prepare_spmm<'a, T: Scalar>(
        &self,
        a: impl Into<CsrRef<'a, T, B>>,
    ) -> Result<PreparedSpmm<T, B>> {
        let a = a.into();
        let halo = Halo::new(self, &a.matrix.pattern.blocks, a.matrix.column_partition())?;
        self.locally(|on| PreparedSpmm::new(on, a, halo))
    }

    /// `C ← α·op(A)·B + β·C` with a prepared op(A). After the first call with so many columns, a rank
    /// talks only to those with which it shares entries.
    ///
    /// # Errors
    /// If the shapes do not fit, B's rows are not spread as op(A)'s columns or C's as its rows, or
    /// that first call finds no work space. Any other failure aborts the job.
    pub fn spmm_prepared<T: Scalar>(
        &self,
        alpha: T,
        a: &PreparedSpmm<T, B>,
        b: &Dense<T, B>,
        beta: T,
        c: &mut Dense<T, B>,
    ) -> Result<()> {
        let ([rows, inner], cols) = (a.partitions(), b.shape().1);
        rows.check_on(&self.ranks)?;
        check_shape("op(B)", b.shape(), (inner.total(), cols))?;
        check_shape("C", c.shape(), (rows.total(), cols))?;
        b.rows.check_matches("B's rows", inner, "op(A)'s columns")?;
        c.rows.check_matches("C's rows", rows, "op(A)'s rows")?;
        if cols > 0 {
            let space = a.space(self, c.local.shape(), !beta.is_zero())?;
            self.ranks.or_abort(a.multiply(self, (alpha, b), (beta, c.local_mut()), space));
        }
        Ok(())
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for PreparedSpmm<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedSpmm")
            .field("rows_sent", &self.route.sent())
            .field("rows_received", &self.route.received())
            .finish_non_exhaustive()
    }
}
