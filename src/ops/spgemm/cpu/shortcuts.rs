//! What is worth working out about the factors before their product is computed.

use super::kernels::terms::{SAME, SHIFTED};
use super::tuning::{COLUMNS_TO_MASK, ENTRIES_TO_FIND_LIKENESS, USES_TO_MASK};
use crate::base::{Result, Width};
use crate::device::cpu::prefix;
use crate::device::{Cpu, IndexBuffer, Offsets, Storage};
use crate::host::shared::Shared;
use crate::matrix::PatternRef;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::sample;
use crate::ops::spgemm::contract::Terms;

/// How each row follows from the one before.
pub(crate) struct RowLikeness {
    pub of_product: Vec<u8>,
    pub of_b: Vec<u8>,
}

/// B's rows as bitmap words, which mark many columns at once.
pub(crate) struct Masked {
    offsets: IndexBuffer<Cpu>,
    words: IndexBuffer<Cpu>,
    masks: Vec<u64>,
}

impl Masked {
    pub fn view<W: Width>(&self) -> Matrix<'_, u64, W> {
        // SAFETY: the offsets are the running sums of the words of each row.
        Matrix::from_rows(
            unsafe { Rows::from_valid(self.offsets.view(), self.words.view()) },
            &self.masks,
        )
    }
}

/// The running sums of the rows' numbers of terms.
pub(super) fn count_terms<W: Width>(
    cpu: &Cpu,
    Terms { a, b, d }: Terms<'_, Cpu>,
) -> Result<Offsets> {
    let (team, factors) = (cpu.team(a.nnz() + a.rows), a.columns.stored::<W>());
    let mut counts = cpu.scratch::<usize>(a.rows)?;
    let counts = counts.as_mut_slice();
    team.run_chunks(counts, |first, counts| {
        let terms = |inner: &W| b.row(inner.get() - a.columns.base).len();
        for (row, count) in (first..).zip(counts) {
            let own = &factors[a.row(row)];
            *count = own.iter().map(terms).sum::<usize>() + d.map_or(0, |d| d.row(row).len());
        }
    });
    prefix::offsets(team, a.rows, false, |row| counts[row])
}

/// How each row's columns follow from those of the row before.
fn likeness<W: Width>(cpu: &Cpu, pattern: PatternRef<'_, Cpu>) -> Result<Vec<u8>> {
    let (rows, mut likeness) = (Rows::<W>::new(pattern), cpu.memory.zeros(pattern.rows)?);
    cpu.team(pattern.nnz() + pattern.rows).run_chunks(&mut likeness, |first, own| {
        let (mut row, end) = (first.saturating_sub(1), first + own.len());
        while row + 1 < end {
            // SAFETY: the rows exist.
            let (alike, shift) = unsafe { rows.alike(row..end) };
            own[row + 1 - first..alike.end - first].fill(if shift == 0 { SAME } else { SHIFTED });
            row = (alike.end - 1).max(row + 1);
        }
    });
    Ok(likeness)
}

/// How each row of the product follows from the one before, if a quarter of them do.
pub(super) fn find_likeness<W: Width>(
    cpu: &Cpu,
    Terms { a, b, d }: Terms<'_, Cpu>,
) -> Result<Option<RowLikeness>> {
    if d.is_some() || a.nnz() < ENTRIES_TO_FIND_LIKENESS.max(b.rows) || !sample::is_regular::<W>(a)
    {
        return Ok(None);
    }
    let mut found = likeness::<W>(cpu, a)?;
    let in_b =
        if a.is(b) { cpu.memory.collect(found.iter().copied())? } else { likeness::<W>(cpu, b)? };
    let columns = a.columns.stored::<W>();
    cpu.team(a.nnz()).run_chunks(&mut found, |first, own| {
        let mut row = first;
        // A run of shifted rows names runs of B's rows, which must all be shifted too.
        for run in own.chunk_by_mut(u8::eq) {
            for inner in if run[0] == SHIFTED { &columns[a.row(row)] } else { &[] } {
                let named = &in_b[inner.get() - a.columns.base..];
                run.iter_mut().zip(named).for_each(|(own, named)| *own &= named);
            }
            row += run.len();
        }
    });
    let related = sample::rows(a).filter(|&row| found[row] != 0).count();
    Ok(Some(RowLikeness { of_product: found, of_b: in_b })
        .filter(|_| 4 * related > sample::rows(a).len()))
}

/// Masks B if its rows are used often, and have several columns to a word.
pub(super) fn mask<W: Width>(
    cpu: &Cpu,
    Terms { a, b, .. }: Terms<'_, Cpu>,
) -> Result<Option<Masked>> {
    if a.nnz() < USES_TO_MASK * b.rows {
        return Ok(None);
    }
    let words_in = |row| word_runs::<W>(b, row).count();
    let sample = sample::rows(b);
    if COLUMNS_TO_MASK * sample.clone().map(words_in).sum::<usize>()
        >= sample.map(|row| b.row(row).len()).sum::<usize>()
    {
        return Ok(None);
    }

    let team = cpu.team(b.nnz());
    let offsets = prefix::offsets(team, b.rows, false, words_in)?;
    let (mut words, mut masks) =
        (cpu.memory.zeros(offsets.total)?, cpu.memory.zeros(offsets.total)?);
    let (to_words, to_masks) = (Shared::new(&mut words), Shared::new(&mut masks));
    team.run_ranges(b.rows, |rows| {
        let first = offsets.buffer.view().get(rows.start);
        for (position, (word, mask)) in (first..).zip(rows.flat_map(|row| word_runs::<W>(b, row))) {
            // SAFETY: these rows, counted just as they are visited, are this task's alone.
            unsafe {
                to_words.write(position, W::new(word));
                to_masks.write(position, mask);
            }
        }
    });
    let words = IndexBuffer::from_vec(words);
    Ok(Some(Masked { offsets: offsets.buffer, words, masks }))
}

/// A row's columns as `(word, mask)`.
fn word_runs<W: Width>(b: PatternRef<'_, Cpu>, row: usize) -> impl Iterator<Item = (usize, u64)> {
    let column = move |stored: &W| stored.get() - b.columns.base;
    let runs =
        b.columns.stored::<W>()[b.row(row)].chunk_by(move |x, y| column(x) / 64 == column(y) / 64);
    runs.map(move |run| {
        (column(&run[0]) / 64, run.iter().fold(0, |mask, at| mask | 1 << (column(at) % 64)))
    })
}
