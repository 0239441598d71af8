//! What is worth working out about the factors before their product is computed.

use super::kernels::terms::{SAME, SHIFTED};
use super::tuning::ENTRIES_TO_FIND_LIKENESS;
use crate::base::{Result, Width};
use crate::device::cpu::prefix;
use crate::device::{Cpu, Offsets, Storage};
use crate::matrix::PatternRef;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::sample;
use crate::ops::spgemm::contract::Terms;

/// How each row follows from the one before.
pub(crate) struct RowLikeness {
    pub of_product: Vec<u8>,
    pub of_b: Vec<u8>,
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
