//! Parsing a file's entries on all ranks, with the checks and line numbers of a single reader.

use super::Reader;
use super::source::Batch;
use crate::api::Backend;
use crate::base::{Result, Scalar, Width};
use crate::distributed::assembly::{ItemsByRow, deliver};
use crate::distributed::ranks::Ranks;
use crate::distributed::{Cluster, Partition};
use crate::host::limit::HOST;
use crate::host::team::Team;
use crate::io::body::{
    Tally, check_one_side, check_sums, for_each_entry, off_diagonal, parse_batch, sides, terms,
};
use crate::io::chunk::Chunk;
use crate::io::separators::{Separators, Sighting};
use crate::io::text::{check_length, too_long};
use crate::io::{FileFormat, Header};

/// What a rank has parsed in each round. The file's order is by round, and then by rank.
pub(super) struct Body<T, W> {
    header: Header,
    rounds: Vec<Vec<Chunk<T, W>>>,
}

/// The entries of a round. With `is_sparse`, an array's zeros are left out.
fn entries<T: Scalar, W: Width>(
    header: &Header,
    chunks: &[Chunk<T, W>],
    is_sparse: bool,
) -> impl ItemsByRow<(usize, T)> {
    let keeps_zeros = !is_sparse || header.format == FileFormat::Coordinate;
    move |post: &mut dyn FnMut(_, _)| {
        _ = for_each_entry(header, chunks, |row, column, value| {
            if keeps_zeros || !value.is_zero() {
                post(row, (column, value));
            }
            Ok(())
        });
    }
}

impl<T: Scalar, W: Width> Body<T, W> {
    pub fn read<B: Backend>(reader: Reader<'_, B>) -> Result<Self> {
        let Reader { cluster, header, mut source, banner_line, size_line, .. } = reader;
        header.check_fits::<T>(banner_line)?;
        // The entries as listed, and then as they arrive.
        let share = header.entries.div_ceil(cluster.size()) as u128;
        cluster.agree(HOST.check_room(share, 2 * (size_of::<T>() + size_of::<W>())))?;
        let (ranks, mut rounds) = (&cluster.ranks, Vec::new());
        let (mut tally, mut bytes) = (Tally { line: size_line, entries: 0 }, 0);
        let batch_bytes = source.batch_bytes(ranks, header.entries);
        while let Some(Batch { text, is_cut_short }) =
            source.next(ranks, batch_bytes, tally.line)?
        {
            let parse = || parse_batch::<T, W>(Team::new(None, text.len()), &header, &text);
            let chunks: Vec<_> = cluster.agree(cluster.install(parse).into_iter().collect())?;
            let lines = chunks.iter().map(|it| it.line_of(it.values.len()) as usize - 1).sum();
            let found = chunks.iter().map(|chunk| chunk.values.len()).sum();

            let mut own = tally;
            for (rank, [lines, found, len]) in
                ranks.gather(&[[lines, found, text.len()]]).into_iter().enumerate()
            {
                own = if rank == ranks.own { tally } else { own };
                tally = Tally { line: tally.line + lines as u64, entries: tally.entries + found };
                bytes += len as u64;
            }
            let next_line = own.line + lines as u64 + 1;
            let admitted =
                chunks.into_iter().filter_map(|chunk| own.admit(&header, chunk).transpose());
            let overlong = is_cut_short.then(|| Err(too_long(next_line)));
            rounds.push(cluster.agree(admitted.chain(overlong).collect())?);
            check_length(bytes, tally.line, tally.entries)?;
        }
        tally.check_complete(&header)?;
        let body = Self { header, rounds };
        body.check_separators(ranks)?;
        body.check_one_side(cluster)?;
        body.check_sums(cluster).map(|()| body)
    }

    fn check_separators(&self, ranks: &Ranks) -> Result<()> {
        let first = |own: Option<Sighting>| {
            let lines = ranks.gather(&[own.as_ref().map_or(u64::MAX, |(line, _)| *line)]);
            let (line, rank) = lines.into_iter().zip(0..).min().filter(|it| it.0 < u64::MAX)?;
            Some((line, ranks.broadcast(rank, own.unwrap_or_default().1)))
        };
        let own = Separators::of(self.rounds.iter().flatten());
        let all = Separators {
            ambiguous_comma: first(own.ambiguous_comma),
            decimal_comma: first(own.decimal_comma),
            point: first(own.point),
        };
        all.check(self.header.field)
    }

    fn check_one_side<B: Backend>(&self, cluster: &Cluster<B>) -> Result<()> {
        let has = |side: usize| self.rounds.iter().any(|chunks| sides(chunks)[side]);
        if [0, 1].map(|side| cluster.ranks.any(has(side))) != [true; 2] {
            return Ok(());
        }
        let mut met = self.listed_by_row(cluster, off_diagonal)?;
        cluster.agree(check_one_side(self.header.symmetry, &mut met))
    }

    fn check_sums<B: Backend>(&self, cluster: &Cluster<B>) -> Result<()> {
        if !cluster.ranks.any(self.rounds.iter().flatten().any(|chunk| chunk.has_huge_value)) {
            return Ok(());
        }
        cluster.agree(check_sums::<T>(&mut self.listed_by_row(cluster, terms)?))
    }

    /// Brings the items that `list` makes together on one rank if they start with the same row.
    fn listed_by_row<B: Backend, const N: usize>(
        &self,
        cluster: &Cluster<B>,
        list: impl Fn(&[Chunk<T, W>]) -> Result<Vec<[usize; N]>>,
    ) -> Result<Vec<[usize; N]>> {
        let (rows, mut met) = (Partition::even(cluster, self.header.shape.0)?, Vec::new());
        for chunks in &self.rounds {
            let own = cluster.agree(list(chunks))?;
            let items = |post: &mut dyn FnMut(_, _)| own.iter().for_each(|&it| post(it[0], it));
            let arrived = deliver(&cluster.ranks, &rows, items)?;
            cluster.agree(HOST.make_room(&mut met, arrived.len()))?;
            met.extend(arrived);
        }
        Ok(met)
    }

    /// A partition of the rows with about as many entries for each rank.
    pub fn balanced_rows<B: Backend>(&self, cluster: &Cluster<B>) -> Result<Partition> {
        let even = Partition::even(cluster, self.header.shape.0)?;
        let own = even.range(cluster.rank());
        let mut counts = cluster.agree(HOST.zeros::<usize>(own.len()))?;
        for chunks in &self.rounds {
            let entries = entries(&self.header, chunks, true);
            let items = |post: &mut dyn FnMut(_, _)| entries(&mut |row, _| post(row, row));
            deliver(&cluster.ranks, &even, items)?
                .iter()
                .for_each(|row| counts[row - own.start] += 1);
        }
        even.balanced(&cluster.ranks, &counts)
    }

    /// Gives up each round's entries in turn, so that they are never held twice.
    pub fn drain(
        self,
        is_sparse: bool,
        mut take: impl FnMut(&dyn ItemsByRow<(usize, T)>) -> Result<()>,
    ) -> Result<()> {
        self.rounds
            .into_iter()
            .try_for_each(|chunks| take(&entries(&self.header, &chunks, is_sparse)))
    }
}
