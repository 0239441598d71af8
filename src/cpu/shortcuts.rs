//! What is worth working out about B before finding the pattern of A·B.

use super::Cpu;
use super::kernels::product::is_shifted;
use super::kernels::rows::{Matrix, Rows};
use crate::engine::Terms;
use crate::error::Result;
use crate::host::shared::Shared;
use crate::host::{memory, prefix};
use crate::index::Width;
use crate::matrix::PatternRef;
use crate::storage::IndexBuffer;
use crate::tuning::USES_TO_MASK;

/// Each is there only if a sample of the rows says that it pays.
pub(super) struct Shortcuts {
    masked: Option<Masked>,
    shifted: Option<Vec<u8>>,
}

/// B's rows as bitmap words, which mark many columns at once.
struct Masked {
    offsets: IndexBuffer<Cpu>,
    words: IndexBuffer<Cpu>,
    masks: Vec<u64>,
}

impl Shortcuts {
    pub fn find<W: Width>(cpu: &Cpu, terms: Terms<'_, Cpu>) -> Result<Self> {
        Ok(Self { masked: mask::<W>(cpu, terms)?, shifted: find_shifts::<W>(cpu, terms)? })
    }

    pub fn masked<W: Width>(&self) -> Option<Matrix<'_, u64, W>> {
        let Masked { offsets, words, masks } = self.masked.as_ref()?;
        Some(Matrix::from_rows(Rows::from_valid(offsets.view(), words.view()), masks))
    }

    pub fn shifted(&self) -> Option<&[u8]> {
        self.shifted.as_deref()
    }
}

/// The step is odd, so as not to keep meeting the edge of a grid.
fn sample(pattern: PatternRef<'_, Cpu>) -> impl ExactSizeIterator<Item = usize> + Clone {
    (0..pattern.rows).step_by((pattern.rows / 64) | 1)
}

/// Flags B's shifted rows, if most rows of both factors are.
fn find_shifts<W: Width>(cpu: &Cpu, Terms { a, b, d }: Terms<'_, Cpu>) -> Result<Option<Vec<u8>>> {
    let follows = |pattern: PatternRef<'_, Cpu>, row: usize| {
        let columns = pattern.columns.stored::<W>();
        row > 0 && is_shifted(&columns[pattern.row(row - 1)], &columns[pattern.row(row)])
    };
    let is_regular = |pattern| {
        2 * sample(pattern).filter(|&row| follows(pattern, row)).count() > sample(pattern).len()
    };
    if d.is_some() || !is_regular(a) || !is_regular(b) {
        return Ok(None);
    }
    let mut flags = memory::zeros(b.rows)?;
    cpu.team(b.nnz()).run_chunks(&mut flags, |first, flags| {
        (first..).zip(flags).for_each(|(row, flag)| *flag = u8::from(follows(b, row)));
    });
    Ok(Some(flags))
}

/// Masks B if its rows are used often, and have several columns to a word.
fn mask<W: Width>(cpu: &Cpu, Terms { a, b, .. }: Terms<'_, Cpu>) -> Result<Option<Masked>> {
    if a.nnz() < USES_TO_MASK * b.rows {
        return Ok(None);
    }
    let words_in = |row| word_runs::<W>(b, row).count();
    let sample = sample(b);
    if 3 * sample.clone().map(words_in).sum::<usize>()
        >= 2 * sample.map(|row| b.row(row).len()).sum::<usize>()
    {
        return Ok(None);
    }

    let team = cpu.team(b.nnz());
    let offsets = prefix::offsets(team, b.rows, false, words_in)?;
    let (mut words, mut masks) = (memory::zeros(offsets.total)?, memory::zeros(offsets.total)?);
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
