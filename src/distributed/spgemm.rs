//! Sparse × sparse.
//!
//! A rank's rows of C are A's own block times its own rows of B, plus A's ghost block times the rows
//! of B that it fetches. The first product hides the fetching.

use std::fmt;

use super::analysed::Analysed;
use super::blocks::{self, Blocks, GHOST, OWN, distinct};
use super::csr::Pattern;
use super::halo::Halo;
use super::route::Route;
use super::{Cluster, Csr, CsrRef};
use crate::api::Backend;
use crate::base::{Result, Scalar, check_shape};
use crate::device::cpu::prefix;
use crate::device::{Array, Cpu, Indices, Span, SpanMut};
use crate::host::limit::HOST;
use crate::host::team::Team;
use crate::ops::spgemm::{Analysis, Operands};

/// The analysis of a product and its plan of communication, from [`Cluster::analyze_spgemm`]. It
/// serves any scalar type.
pub struct SpgemmInfo<B: Backend = Cpu> {
    analysed: Analysed<B>,
    local: Local<B>,
}

/// How the entries of B's fetched rows travel.
struct Fetch<B: Backend> {
    route: Route,
    /// The position among B's values of each that is sent.
    sent: B::Buffer<u64>,
    /// For each of the fetched blocks' values, its place among those that are received.
    received: B::Buffer<u64>,
}

struct Local<B: Backend> {
    fetch: Fetch<B>,
    a: Blocks<B>,
    /// The own rows of B and the fetched ones, on C's ghosts.
    b: Blocks<B>,
    fetched: Blocks<B>,
    /// For each block of C, the product with the own rows.
    near: [Analysis<B>; 2],
    /// Adds the product with the fetched rows to that, unless there are none.
    far: Option<[Analysis<B>; 2]>,
}

type Analyse<T, B> = fn(&B, Operands<'_, T, B>) -> Result<Analysis<B>>;

impl<B: Backend> Fetch<B> {
    /// Also returns the pattern of the fetched rows.
    fn new(cluster: &Cluster<B>, halo: &Halo<B>, b: &Blocks<B>) -> Result<(Self, Blocks<B>)> {
        let (ranks, b) = (&cluster.ranks, cluster.locally(|on| b.download(on))?);
        let wanted = || halo.wanted.iter().map(|&row| row as usize);
        let lengths = halo.route.carry(ranks, HOST.collect(wanted().map(|row| b.row_len(row))))?;
        let route = halo.route.expanded(ranks, |at| b.row_len(halo.wanted[at] as usize));
        let list = |part: fn((usize, usize)) -> usize| {
            let mut items = HOST.with_capacity(route.sent())?;
            items.extend(wanted().flat_map(|row| b.row(row)).map(|entry| part(entry) as u64));
            Ok(items)
        };
        let columns = route.carry(ranks, list(|(column, _)| column))?;
        cluster.locally(|on| {
            let offsets =
                prefix::offsets(Team::new(None, 0), lengths.len(), true, |at| lengths[at])?;
            let row = |row| columns[offsets.buffer.view().range(row)].iter().map(|&it| it as usize);
            let fetched = Blocks::split(lengths.len(), b.columns.clone(), row)?;
            let sent = on.upload(&list(|(_, position)| position)?)?;
            let received = on.upload(&fetched.arrange(0u64..)?)?;
            Ok((Self { route: route.clone(), sent, received }, fetched.upload(on)?))
        })
    }

    /// Fills `fetched` with the values of the rows that are fetched, and does some work `meanwhile`.
    fn run<T: Scalar>(
        &self,
        cluster: &Cluster<B>,
        b: Span<'_, T, B>,
        [outgoing, incoming, fetched]: &mut [B::Scratch<'_, T>; 3],
        meanwhile: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        let on = &cluster.on;
        let pick = |from: Span<'_, T, B>, positions: &B::Buffer<u64>, to: SpanMut<'_, T, B>| {
            on.gather_kernel().gather(from, 1, Some(Indices::new(positions.span(), 0)), false, to)
        };
        pick(b, &self.sent, outgoing.span_mut())?;
        on.on_host(outgoing.span(), incoming.span_mut(), |from, to| {
            self.route.run_beside(cluster, 1, (from, to), meanwhile)
        })?;
        pick(incoming.span(), &self.received, fetched.span_mut())
    }
}

impl<B: Backend> Local<B> {
    /// Also returns C's blocks.
    fn new<T: Scalar>(
        on: &B,
        (a_matrix, b_matrix): (&Csr<T, B>, &Csr<T, B>),
        (a, fetch, fetched): (Blocks<B>, Fetch<B>, Blocks<B>),
        analyse: Analyse<T, B>,
    ) -> Result<(Self, Blocks<B>)> {
        let b = &b_matrix.pattern.blocks;
        let ghosts = distinct(b.ghosts.iter().chain(&fetched.ghosts).copied())?;
        let (b, fetched) = (b.with_ghosts(on, &ghosts)?, fetched.with_ghosts(on, &ghosts)?);
        let [a_own, a_ghost] = [OWN, GHOST].map(|block| a.block(block, a_matrix.values.span()));

        let near =
            |block| analyse(on, Operands::new(a_own, b.block(block, b_matrix.values.span()), None));
        let near = [near(OWN)?, near(GHOST)?];
        let far = |block: usize| {
            // An analysis reads no values, but a matrix must have some.
            let values = on.scratch::<T>(fetched.nnz().max(near[block].nnz()))?;
            let addend =
                blocks::matrix(&near[block].result.pattern, values.span().take(near[block].nnz()));
            analyse(on, Operands::new(a_ghost, fetched.block(block, values.span()), Some(addend)))
        };
        let far = if a.ghosts.is_empty() { None } else { Some([far(OWN)?, far(GHOST)?]) };

        let patterns = far.as_ref().unwrap_or(&near).each_ref().map(|it| it.result.pattern.clone());
        let result = Blocks { columns: b.columns.clone(), ghosts, patterns };
        Ok((Self { fetch, a, b, fetched, near, far }, result))
    }
}

/// Values on their way out, on their way in and in place; and the sums with the own rows.
type Space<'h, T, B> = ([Scratch<'h, T, B>; 3], [Scratch<'h, T, B>; 2]);

type Scratch<'h, T, B> = <B as crate::device::Storage>::Scratch<'h, T>;

impl<B: Backend> SpgemmInfo<B> {
    fn new<T: Scalar>(
        cluster: &Cluster<B>,
        a: &Csr<T, B>,
        b: &Csr<T, B>,
        analyse: Analyse<T, B>,
    ) -> Result<Self> {
        check_shape("op(B)", b.shape(), (a.shape().1, b.shape().1))?;
        b.row_partition().check_matches("B's rows", a.column_partition(), "A's columns")?;
        let halo = Halo::new(cluster, &a.pattern.blocks, a.column_partition())?;
        let (fetch, fetched) = Fetch::new(cluster, &halo, &b.pattern.blocks)?;
        let parts = (halo.blocks, fetch, fetched);
        let (local, result) = cluster.locally(|on| Local::new(on, (a, b), parts, analyse))?;
        let result = Pattern::new(cluster, [a.row_partition(), b.column_partition()], result);
        Ok(Self { analysed: Analysed::new([a, b], result), local })
    }

    /// A matrix with the result's pattern, for [`Cluster::spgemm_into`] to fill.
    ///
    /// # Errors
    /// If there is no memory for it, or for the work space of that call.
    pub fn zeros<T: Scalar>(&self, cluster: &Cluster<B>) -> Result<Csr<T, B>> {
        cluster.locally(|on| self.space::<T>(on).map(drop))?;
        self.analysed.result.zeros(cluster)
    }

    fn space<'h, T: Scalar>(&self, on: &'h B) -> Result<Space<'h, T, B>> {
        let Local { fetch: Fetch { route, .. }, near, far, .. } = &self.local;
        let [own, ghost] =
            near.each_ref().map(|it| on.scratch(if far.is_some() { it.nnz() } else { 0 }));
        let (outgoing, incoming) = (on.scratch(route.sent())?, on.scratch(route.received())?);
        Ok(([outgoing, incoming, on.scratch(route.received())?], [own?, ghost?]))
    }

    fn compute<T: Scalar>(
        &self,
        cluster: &Cluster<B>,
        alpha: T,
        (a_matrix, b_matrix): (&Csr<T, B>, &Csr<T, B>),
        c: &mut Csr<T, B>,
    ) -> Result<()> {
        let (on, Local { fetch, a, b, fetched, near, far }) = (&cluster.on, &self.local);
        let (mut travelling, mut partial) = self.space(on)?;
        let [a_own, a_ghost] = [OWN, GHOST].map(|block| a.block(block, a_matrix.values.span()));
        let (scalars, b_values) = (|| [alpha, T::one()].map(Into::into), b_matrix.values.span());

        let sums = partial.each_mut().map(|sums| sums.span_mut());
        fetch.run(cluster, b_values, &mut travelling, || {
            [OWN, GHOST].into_iter().zip(sums).try_for_each(|(block, sums)| {
                let to = match far {
                    Some(_) => blocks::target(&near[block].result.pattern, sums),
                    None => self.analysed.result.blocks.target(block, c.values.span_mut()),
                };
                let operands = Operands::new(a_own, b.block(block, b_values), None);
                near[block].compute(on, scalars(), operands, to)
            })
        })?;
        far.iter().flatten().zip([OWN, GHOST]).try_for_each(|(far, block)| {
            let addend = blocks::matrix(&near[block].result.pattern, partial[block].span());
            let operands =
                Operands::new(a_ghost, fetched.block(block, travelling[2].span()), Some(addend));
            far.compute(
                on,
                scalars(),
                operands,
                self.analysed.result.blocks.target(block, c.values.span_mut()),
            )
        })
    }
}

impl<B: Backend> Cluster<B> {
    /// Sparse × sparse: `α·op(A)·op(B)`, with the partitions of op(A)'s rows and op(B)'s columns. A
    /// transposed operand is [redistributed](Self::redistribute) first, and so is B if its rows are
    /// not spread as op(A)'s columns.
    ///
    /// ```
    /// # use sparlin::{Error, distributed::*};
    /// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    /// # let cluster = Cluster::cpu(&universe.world())?;
    /// let a = gallery::stencil7::<f64, _>(&cluster, 2)?;
    /// assert_eq!((a.nnz(), cluster.spgemm(1.0, &a, &a)?.nnz()), (32, 56));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or the result does not fit in memory. A failure in the arithmetic
    /// aborts the job.
    pub fn spgemm<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<CsrRef<'a, T, B>>,
        b: impl Into<CsrRef<'a, T, B>>,
    ) -> Result<Csr<T, B>> {
        let (a, b) = (a.into(), b.into());
        check_shape("op(B)", b.shape(), (a.shape().1, b.shape().1))?;
        let (inner, mut copies) = (a.column_partition(), (None, None));
        let a = self.spread_as(a, [a.row_partition(), inner], &mut copies.0)?;
        let b = self.spread_as(b, [inner, b.column_partition()], &mut copies.1)?;
        let info = SpgemmInfo::new(self, a, b, Analysis::new)?;
        let mut c = info.zeros(self)?;
        self.ranks.or_abort(info.compute(self, alpha, (a, b), &mut c));
        Ok(c)
    }

    /// Finds the pattern of `A·B` and which entries must travel, for
    /// [`spgemm_into`](Self::spgemm_into).
    ///
    /// # Errors
    /// If the shapes do not fit, B's rows are not spread as A's columns, or memory runs out.
    pub fn analyze_spgemm<T: Scalar>(&self, a: &Csr<T, B>, b: &Csr<T, B>) -> Result<SpgemmInfo<B>> {
        SpgemmInfo::new(self, a, b, Analysis::for_reuse)
    }

    /// `C ← α·A·B` on analysed patterns. With the analysed matrices, only values of B travel, and
    /// only to the ranks that refer to their rows.
    ///
    /// # Errors
    /// If A, B or C does not match `info`. Any other failure aborts the job.
    pub fn spgemm_into<T: Scalar>(
        &self,
        info: &SpgemmInfo<B>,
        alpha: T,
        a: &Csr<T, B>,
        b: &Csr<T, B>,
        c: &mut Csr<T, B>,
    ) -> Result<()> {
        info.analysed.check(self, [a, b, c])?;
        self.ranks.or_abort(info.compute(self, alpha, (a, b), c));
        Ok(())
    }
}

impl<B: Backend> fmt::Debug for SpgemmInfo<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.analysed.describe("SpgemmInfo", f)
    }
}
