//! Sparse + sparse. Operands that are spread alike need no exchange.

use std::fmt;

use super::analysed::Analysed;
use super::blocks::{Blocks, GHOST, OWN, distinct};
use super::csr::Pattern;
use super::{Cluster, Csr, CsrRef};
use crate::api::Backend;
use crate::base::{Result, Scalar, check_shape};
use crate::device::{Array, Cpu};

/// The analysis of a sum, from [`Cluster::analyze_add`]. It serves any scalar type.
pub struct AddInfo<B: Backend = Cpu> {
    analysed: Analysed<B>,
    /// A's blocks and B's, on the ghosts of both.
    terms: [Blocks<B>; 2],
    by_block: [crate::ops::elementwise::AddInfo<i32, B>; 2],
}

impl<B: Backend> AddInfo<B> {
    /// A matrix with the result's pattern, for [`Cluster::add_into`] to fill.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, cluster: &Cluster<B>) -> Result<Csr<T, B>> {
        self.analysed.result.zeros(cluster)
    }
}

impl<B: Backend> Cluster<B> {
    /// `α·op(A) + β·op(B)`, spread as op(A) is. An operand that is transposed, or spread otherwise, is
    /// [redistributed](Self::redistribute) first.
    ///
    /// ```
    /// # use sparlin::{Error, distributed::*};
    /// # let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    /// # let cluster = Cluster::cpu(&universe.world())?;
    /// let a = gallery::stencil7::<f64, _>(&cluster, 2)?;
    /// let zeros = cluster.add(1.0, &a, -1.0, &a)?.to_rows(&cluster)?;
    /// assert!(zeros.values().iter().all(|&value| value == 0.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes differ, or memory runs out.
    pub fn add<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<CsrRef<'a, T, B>>,
        beta: T,
        b: impl Into<CsrRef<'a, T, B>>,
    ) -> Result<Csr<T, B>> {
        let (a, b) = (a.into(), b.into());
        check_shape("B", b.shape(), a.shape())?;
        let (partitions, mut copies) = ([a.row_partition(), a.column_partition()], (None, None));
        let a = self.spread_as(a, partitions, &mut copies.0)?;
        let b = self.spread_as(b, partitions, &mut copies.1)?;
        let info = self.analyze_add(a, b)?;
        let mut c = info.zeros(self)?;
        self.agree(info.compute(&self.on, [(alpha, a), (beta, b)], &mut c)).map(|()| c)
    }

    /// Finds the pattern of `A + B`, for [`add_into`](Self::add_into).
    ///
    /// # Errors
    /// If the shapes or the partitions differ, or memory runs out.
    pub fn analyze_add<T: Scalar>(&self, a: &Csr<T, B>, b: &Csr<T, B>) -> Result<AddInfo<B>> {
        check_shape("B", b.shape(), a.shape())?;
        a.row_partition().check_on(&self.ranks)?;
        b.row_partition().check_matches("B's rows", a.row_partition(), "A's")?;
        b.column_partition().check_matches("B's columns", a.column_partition(), "A's")?;
        let (terms, by_block, result) = self.locally(|on| {
            let [left, right] = [a, b].map(|matrix| &matrix.pattern.blocks);
            let ghosts = distinct(left.ghosts.iter().chain(&right.ghosts).copied())?;
            let terms = [left.with_ghosts(on, &ghosts)?, right.with_ghosts(on, &ghosts)?];
            let analyse = |block| {
                on.analyze_add(
                    terms[0].block(block, a.values.span()),
                    terms[1].block(block, b.values.span()),
                )
            };
            let by_block = [analyse(OWN)?, analyse(GHOST)?];
            let patterns = by_block.each_ref().map(|info| info.result.pattern.clone());
            Ok((terms, by_block, Blocks { columns: left.columns.clone(), ghosts, patterns }))
        })?;
        let result = Pattern::new(self, [a.row_partition(), a.column_partition()], result);
        Ok(AddInfo { analysed: Analysed::new([a, b], result), terms, by_block })
    }

    /// `C ← α·A + β·B` on analysed patterns. With the analysed matrices, the ranks do not talk.
    ///
    /// # Errors
    /// If A, B or C does not match `info`. Any other failure aborts the job.
    pub fn add_into<T: Scalar>(
        &self,
        info: &AddInfo<B>,
        alpha: T,
        a: &Csr<T, B>,
        beta: T,
        b: &Csr<T, B>,
        c: &mut Csr<T, B>,
    ) -> Result<()> {
        info.analysed.check(self, [a, b, c])?;
        self.ranks.or_abort(info.compute(&self.on, [(alpha, a), (beta, b)], c));
        Ok(())
    }
}

impl<B: Backend> AddInfo<B> {
    fn compute<T: Scalar>(
        &self,
        on: &B,
        terms: [(T, &Csr<T, B>); 2],
        c: &mut Csr<T, B>,
    ) -> Result<()> {
        [OWN, GHOST].into_iter().try_for_each(|block| {
            let [a, b] = [0, 1].map(|at| {
                let (coefficient, matrix) = terms[at];
                (coefficient.into(), self.terms[at].block(block, matrix.values.span()).operand)
            });
            self.by_block[block].compute(
                on,
                a,
                b,
                self.analysed.result.blocks.target(block, c.values.span_mut()),
            )
        })
    }
}

impl<B: Backend> fmt::Debug for AddInfo<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.analysed.describe("AddInfo", f)
    }
}
