//! Building a matrix from entries that any rank may have.

use super::blocks::{Blocks, distinct, number_among};
use super::ranks::Ranks;
use super::route::Route;
use super::{Cluster, Csr, Partition};
use crate::api::Backend;
use crate::base::{Error, Plain, Result, Scalar, Width};
use crate::device::Cpu;
use crate::host::limit::HOST;
use crate::matrix::compress::{self, Triplets};
use crate::matrix::{self};

/// Lists the same items each time that it is called, each with the row that it belongs to.
pub(super) trait ItemsByRow<P>: Fn(&mut dyn FnMut(usize, P)) {}

impl<P, F: Fn(&mut dyn FnMut(usize, P))> ItemsByRow<P> for F {}

/// Sends items to the owners of their rows. They arrive in the order of their senders, and then in
/// their own.
pub(super) fn deliver<P: Plain>(
    ranks: &Ranks,
    rows: &Partition,
    items: impl ItemsByRow<P>,
) -> Result<Vec<P>> {
    let owner = |row| rows.owner(row).expect("rows are checked when they are read");
    let mut cursors = vec![0; ranks.count];
    items(&mut |row, _| cursors[owner(row)] += 1);
    let route = Route::new(ranks, &cursors);
    route.sends.iter().for_each(|(rank, items)| cursors[*rank] = items.start);
    let sorted = HOST.zeros(route.sent()).map(|mut sorted| {
        items(&mut |row, item| {
            let cursor = &mut cursors[owner(row)];
            sorted[*cursor] = item;
            *cursor += 1;
        });
        sorted
    });
    route.carry(ranks, sorted)
}

/// Entries that have reached the owner of their rows.
pub(super) struct Parcel<T> {
    positions: Vec<[usize; 2]>,
    values: Vec<T>,
}

impl<T: Scalar> Parcel<T> {
    /// `entries` lists a row, and then a column and a value.
    pub fn deliver(
        ranks: &Ranks,
        rows: &Partition,
        entries: impl ItemsByRow<(usize, T)>,
    ) -> Result<Self> {
        let parcel = Self {
            positions: deliver(ranks, rows, |post: &mut dyn FnMut(_, _)| {
                entries(&mut |row, (column, _)| post(row, [rows.local_number(row), column]))
            })?,
            values: deliver(ranks, rows, |post: &mut dyn FnMut(_, _)| {
                entries(&mut |row, (_, value)| post(row, value))
            })?,
        };
        let own = rows.range(ranks.own).len();
        let stray = || {
            Error::invalid(
                "another rank sent a row that is not this rank's; all ranks must pass the same partition",
            )
        };
        let are_own = parcel.positions.iter().all(|&[row, _]| row < own);
        ranks.agree(are_own.then_some(parcel).ok_or_else(stray))
    }

    /// Each entry's local row, global column and value.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, T)> + Clone {
        self.positions.iter().zip(&self.values).map(|(&[row, column], &value)| (row, column, value))
    }
}

struct List<T, W> {
    rows: Vec<u32>,
    columns: Vec<W>,
    values: Vec<T>,
}

impl<T: Scalar, W: Width> List<T, W> {
    fn new(entries: impl Iterator<Item = (usize, usize, T)> + Clone) -> Result<Self> {
        let len = entries.clone().count();
        let (rows, columns) = (HOST.with_capacity(len)?, HOST.with_capacity(len)?);
        let mut list = (rows, columns, HOST.with_capacity(len)?);
        list.extend(entries.map(|(row, column, value)| (row as u32, W::new(column), value)));
        Ok(Self { rows: list.0, columns: list.1, values: list.2 })
    }
}

/// Sums duplicates in order.
fn compressed<T: Scalar>(
    shape: (usize, usize),
    lists: Vec<List<T, u32>>,
) -> Result<matrix::Csr<T>> {
    let triplets = lists.iter().map(|list| Triplets {
        rows: &list.rows,
        columns: &list.columns,
        payload: &list.values,
        base: 0,
    });
    compress::to_csr(shape, &triplets.collect::<Vec<_>>(), None)
}

/// The entries that a rank has received so far, by block.
pub(super) struct Assembly<'a, T, B: Backend> {
    cluster: &'a Cluster<B>,
    partitions: [&'a Partition; 2],
    own: Vec<List<T, u32>>,
    /// With global columns, until all the ghosts are known.
    foreign: Vec<List<T, u64>>,
}

impl<'a, T: Scalar, B: Backend> Assembly<'a, T, B> {
    pub fn new(cluster: &'a Cluster<B>, partitions: [&'a Partition; 2]) -> Self {
        Self { cluster, partitions, own: Vec::new(), foreign: Vec::new() }
    }

    pub fn add(&mut self, entries: impl ItemsByRow<(usize, T)>) -> Result<()> {
        let parcel = Parcel::deliver(&self.cluster.ranks, self.partitions[0], entries)?;
        let columns = self.partitions[1].range(self.cluster.rank());
        self.cluster.locally(|_| {
            let own = parcel.entries().filter(|entry| columns.contains(&entry.1));
            self.own.push(List::new(
                own.map(|(row, column, value)| (row, column - columns.start, value)),
            )?);
            self.foreign
                .push(List::new(parcel.entries().filter(|entry| !columns.contains(&entry.1)))?);
            Ok(())
        })
    }

    pub fn finish(self) -> Result<Csr<T, B>> {
        let Self { cluster, partitions, own, foreign } = self;
        let [rows, columns] = partitions.map(|partition| partition.range(cluster.rank()));
        let host = cluster.install(|| {
            let own = compressed((rows.len(), columns.len()), own)?;
            let ghosts =
                distinct(foreign.iter().flat_map(|list| &list.columns).map(|it| it.get()))?;
            let numbered = foreign.into_iter().map(|List { rows, columns, values }| {
                let numbers = columns.iter().map(|column| number_among(&ghosts, column.get()));
                Ok(List { rows, columns: HOST.collect(numbers)?, values })
            });
            let ghost = compressed((rows.len(), ghosts.len()), numbered.collect::<Result<_>>()?)?;
            let blocks = Blocks::<Cpu> { columns, ghosts, patterns: [own.pattern, ghost.pattern] };
            Ok(([own.values, ghost.values], blocks))
        });
        Csr::upload(cluster, partitions, host)
    }
}
