//! A rank's part in making the next level.

use std::ops::Range;

use crate::api::{Backend, Build};
use crate::base::{Index, IndexBase, Result, Scalar, magnitude};
use crate::device::Cpu;
use crate::distributed::{Cluster, Csr, Dense, Partition};
use crate::matrix;
use crate::ops::coarsen::contract::CoarsenBackend;
use crate::ops::coarsen::cpu::classical::Splitting;
use crate::preconditioners::host::check_finite;
use crate::preconditioners::multigrid::galerkin::Grid;

/// A rank's own columns, and then the others that its rows have.
struct Numbering {
    own: Range<usize>,
    /// Ascending.
    others: Vec<usize>,
}

impl Numbering {
    fn new<T: Scalar>(cpu: &Cpu, own: Range<usize>, rows: &matrix::Csr<T, i64>) -> Result<Self> {
        let foreign =
            || rows.column_indices().iter().map(|&it| it as usize).filter(|it| !own.contains(it));
        let mut others = cpu.memory.with_capacity(foreign().count())?;
        others.extend(foreign());
        others.sort_unstable();
        others.dedup();
        Ok(Self { own, others })
    }

    fn localized<T: Scalar>(
        &self,
        cpu: &Cpu,
        rows: &matrix::Csr<T, i64>,
    ) -> Result<matrix::Csr<T>> {
        renumbered(cpu, rows, self.own.len() + self.others.len(), |column| {
            match self.own.contains(&column) {
                true => column - self.own.start,
                false => self.own.len() + self.others.partition_point(|&it| it < column),
            }
        })
    }

    fn global(&self, column: usize) -> usize {
        column.checked_sub(self.own.len()).map_or(self.own.start + column, |at| self.others[at])
    }
}

fn renumbered<T: Scalar, I: Index, J: Index + TryFrom<usize>>(
    cpu: &Cpu,
    rows: &matrix::Csr<T, I>,
    width: usize,
    new: impl Fn(usize) -> usize,
) -> Result<matrix::Csr<T, J>> {
    J::check_fits(width)?;
    let column = |old: &I| J::try_from(new(old.to_usize())).ok().expect("the width fits");
    let (offsets, columns) = (
        cpu.memory.collect(rows.row_offsets())?,
        cpu.memory.collect(rows.column_indices().iter().map(column))?,
    );
    matrix::Csr::from_unsorted(
        (rows.shape().0, width),
        &offsets,
        &columns,
        rows.values(),
        IndexBase::Zero,
    )
}

/// A rank's rows of a level, on the host. Its calls are collective.
pub(super) struct Patch<'a, T: Scalar, B: Backend> {
    cluster: &'a Cluster<B>,
    cpu: &'a Cpu,
    rows: Partition,
    columns: Numbering,
    grid: Grid<T>,
    pub weights: Vec<T>,
}

impl<'a, T: Scalar, B: Backend> Patch<'a, T, B> {
    /// A level that is not the finest comes with its [gross](Grid::gross) diagonal.
    pub fn new(
        (cluster, cpu): (&'a Cluster<B>, &'a Cpu),
        a: &Csr<T, B>,
        gross: Option<Vec<f64>>,
    ) -> Result<Self> {
        let (rows, given) = (a.row_partition().clone(), a.to_rows(cluster)?);
        let own = rows.range(cluster.rank());
        cluster.locally(|_| {
            check_finite("multigrid", &given, own.start)?;
            let columns = Numbering::new(cpu, own.clone(), &given)?;
            let local = columns.localized(cpu, &given)?;
            let made = match gross {
                Some(gross) => Grid::new(cpu, local, gross),
                None => Grid::finest(cpu, local),
            };
            let (grid, weights) = made.map_err(|error| error.with_rows_from(own.start))?;
            Ok(Self { cluster, cpu, rows, columns, grid, weights })
        })
    }

    /// From rows whose columns are in a rank's own numbering.
    fn spread(
        &self,
        rows: &matrix::Csr<T>,
        numbering: &Numbering,
        columns: &Partition,
    ) -> Result<Csr<T, B>> {
        let global = renumbered::<T, _, i64>(self.cpu, rows, columns.total(), |column| {
            numbering.global(column)
        });
        Csr::from_rows(self.cluster, &self.cluster.agree(global)?, Some(columns))
    }

    /// The interpolation that only moves the whole level to the first rank.
    pub fn gathering(&self) -> Result<Csr<T, B>> {
        let cluster = self.cluster;
        let to = Partition::new(cluster, if cluster.rank() == 0 { self.rows.total() } else { 0 })?;
        self.spread(&cluster.agree(self.cpu.identity(self.columns.own.len()))?, &self.columns, &to)
    }

    /// If it `is_plain`, each unknown has only one weight.
    pub fn interpolation(&self, is_plain: bool) -> Result<Csr<T, B>> {
        let (cluster, cpu, others) = (self.cluster, self.cpu, &self.columns.others);
        let splitting = cluster.agree(Splitting::new(cpu, &self.grid.a, self.grid.is_finest))?;
        let nearest = cluster.agree(splitting.nearest(cpu))?;
        let coarse = Partition::new(cluster, nearest.shape().1)?;
        let own = Numbering { own: coarse.range(cluster.rank()), others: Vec::new() };

        // A product with rows of the identity fetches what the other ranks' unknowns stand for.
        let picks = others.iter().enumerate().map(|(row, &column)| (row, column, T::one()));
        let picks = cluster.agree(matrix::Csr::<T, i64>::from_triplets(
            (others.len(), self.rows.total()),
            picks,
        ))?;
        let picks = Csr::from_rows(cluster, &picks, Some(&self.rows))?;
        let fetched = cluster
            .spgemm(T::one(), &picks, &self.spread(&nearest, &own, &coarse)?)?
            .to_rows(cluster)?;

        let (p, numbering) = cluster.locally(|_| {
            let numbering = Numbering::new(cpu, own.own, &fetched)?;
            let fetched = numbering.localized(cpu, &fetched)?;
            let nearest: matrix::Csr<T> =
                renumbered(cpu, &nearest, fetched.shape().1, |column| column)?;
            let p = splitting.interpolate(cpu, &cpu.vstack([&nearest, &fetched])?)?;
            Ok((if is_plain { cpu.coarsen_kernels().strongest_only(&p)? } else { p }, numbering))
        })?;
        self.spread(&p, &numbering, &coarse)
    }

    /// `Pᴴ·A·P`.
    pub fn product(&self, a: &Csr<T, B>, p: &Csr<T, B>) -> Result<Csr<T, B>> {
        self.cluster.spgemm(T::one(), p.adjoint(), &self.cluster.spgemm(T::one(), a, p)?)
    }

    /// The rank's part of the next level's gross diagonal.
    pub fn coarse_gross(&self, p: &Csr<T, B>) -> Result<Vec<f64>> {
        let (cluster, first) = (self.cluster, self.columns.own.start);
        let sizes = cluster.agree(p.to_rows(cluster)?.map(magnitude))?;
        let share = |row: usize| {
            self.grid.gross[row] * sizes.row(row).unwrap_or_default().1.iter().sum::<f64>()
        };
        let shares = Dense::from_fn(cluster, &self.rows, 1, |row, _| share(row - first))?;
        let mut gross = Dense::zeros(cluster, p.column_partition(), 1)?;
        cluster.spmm(
            1.0,
            Csr::from_rows(cluster, &sizes, Some(p.column_partition()))?.transpose(),
            &shares,
            0.0,
            &mut gross,
        )?;
        cluster.locally(|on| Ok(gross.local.download(on)?.into_vec()))
    }
}
