//! Which rank owns which rows.

use std::ops::Range;
use std::sync::Arc;

use super::Cluster;
use super::ranks::{Ranks, digest};
use crate::api::Backend;
use crate::base::{Error, Result};
use crate::host::ranges::even_part;

/// A row weighs one, and an entry this much: enough that rows count only where they are empty.
const ENTRY_WEIGHT: usize = 64;

/// A run of rows, or of columns, for each rank in turn. A run may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Partition {
    /// Where each rank's run starts, and the last ends.
    starts: Arc<[usize]>,
    group: u64,
}

impl Partition {
    /// Gives each rank the number of rows that it asks for.
    ///
    /// # Errors
    /// If a rank asks for 2³¹ or more.
    pub fn new<B: Backend>(cluster: &Cluster<B>, own_len: usize) -> Result<Self> {
        let lens = cluster.ranks.gather(&[own_len]).into_iter();
        let ends = lens.scan(0usize, |end, len| {
            *end = end.saturating_add(len);
            Some(*end)
        });
        Self::from_starts(&cluster.ranks, [0].into_iter().chain(ends).collect())
    }

    /// Divides `len` rows evenly.
    ///
    /// # Errors
    /// If the ranks give different numbers, or one would get 2³¹ or more.
    pub fn even<B: Backend>(cluster: &Cluster<B>, len: usize) -> Result<Self> {
        cluster.ranks.check_same("length", &[len])?;
        let starts = (0..cluster.size()).map(|rank| even_part(len, cluster.size(), rank).start);
        Self::from_starts(&cluster.ranks, starts.chain([len]).collect())
    }

    /// Another partition of the same rows, with about as many entries for each rank. `entries` has
    /// the count of each row that this rank owns now.
    pub(super) fn balanced(&self, ranks: &Ranks, entries: &[usize]) -> Result<Self> {
        let weight = |entries: &usize| ENTRY_WEIGHT * entries + 1;
        let (mut before, total) = ranks.scan(entries.iter().map(weight).sum());
        let mut lens = vec![0; ranks.count];
        for own in entries.iter().map(weight) {
            // A row goes to the rank in whose share its middle lies.
            lens[((before + own / 2) as u128 * ranks.count as u128 / total as u128) as usize] += 1;
            before += own;
        }
        let lens = ranks.gather(&[ranks.transpose(&lens).iter().sum::<usize>()]);
        Self::from_starts(ranks, (0..=ranks.count).map(|rank| lens[..rank].iter().sum()).collect())
    }

    fn from_starts(ranks: &Ranks, starts: Arc<[usize]>) -> Result<Self> {
        let lens = starts.array_windows().map(|[start, end]| end - start);
        match lens.enumerate().find(|&(_, len)| i32::try_from(len).is_err()) {
            None => Ok(Self { starts, group: ranks.group }),
            Some((rank, len)) => Err(Error::invalid(format!(
                "rank {rank} would own {len} rows or columns, which its 32-bit indices cannot \
                 number; use more ranks"
            ))),
        }
    }

    /// The number of rows on all ranks together.
    pub fn total(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The rows of a rank; none if there is no such rank.
    pub fn range(&self, rank: usize) -> Range<usize> {
        let start = |rank: usize| self.starts.get(rank).copied().unwrap_or(self.total());
        start(rank)..start(rank.saturating_add(1))
    }

    /// The rank that owns a row, if there is such a row.
    pub fn owner(&self, row: usize) -> Option<usize> {
        (row < self.total()).then(|| self.starts.partition_point(|&start| start <= row) - 1)
    }

    /// A row's number among those of its owner.
    pub(super) fn local_number(&self, row: usize) -> usize {
        row - self.owner(row).map_or(0, |rank| self.starts[rank])
    }

    /// How many of some rows each rank owns.
    pub(super) fn count_by_owner(&self, rows: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.starts.len() - 1];
        rows.filter_map(|row| self.owner(row)).for_each(|rank| counts[rank] += 1);
        counts
    }

    /// Errors unless it divides among these very ranks. Needs no communication.
    pub(super) fn check_on(&self, ranks: &Ranks) -> Result<()> {
        if self.group == ranks.group {
            return Ok(());
        }
        Err(Error::invalid("an operand is spread over the ranks of another cluster; use that one"))
    }

    /// For a partition that the caller passes: errors unless all ranks pass it, and it fits.
    pub(super) fn check_shared(&self, ranks: &Ranks, what: &str, total: usize) -> Result<()> {
        ranks.agree(self.check_on(ranks))?;
        let numbers = [total, self.total(), digest(&self.starts) as usize];
        ranks.check_same(&format!("partition of the {what}"), &numbers)?;
        if self.total() == total {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the matrix has {total} {what}, but their partition has {}",
            self.total()
        )))
    }

    /// Errors unless an operand's rows or columns lie as another's do. Needs no communication.
    pub(super) fn check_matches(&self, what: &str, expected: &Self, whose: &str) -> Result<()> {
        if self == expected {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{what} must be spread over the ranks as {whose} are; make or redistribute it with that \
             partition"
        )))
    }
}
