//! Substitution with a narrow band, which is one chain of rows.
//!
//! Each thread solves a stretch as if nothing came before it. One thread then solves the start of
//! each stretch again, until a band's width of unknowns comes out the same. From there on the stretch
//! has the very bits of the chain. With a dominant diagonal that happens soon.

use std::ops::Range;

use super::super::tuning::{ROWS_OF_A_STRETCH, ROWS_SOLVED_AGAIN};
use super::substitution::{GROUP, Substitution};
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Storage};
use crate::host::ranges::even_part;
use crate::host::shared::Shared;
use crate::ops::dense::contract::{BandDiagonal, BandMatrix};

/// Ranges are of turns in the substitution, which an upper triangle takes from its last row.
#[derive(Clone, Copy)]
struct Chain<'a, T> {
    cpu: &'a Cpu,
    a: BandMatrix<'a, T, Cpu>,
}

pub(super) fn solve<T: Scalar>(
    cpu: &Cpu,
    mut a: BandMatrix<'_, T, Cpu>,
    x: &mut [T],
) -> Result<()> {
    // A conjugated system is the plain one for the conjugated vectors.
    let is_conjugated = T::IS_COMPLEX && a.as_rows.or(a.as_columns) == Some(true);
    let conjugate = |x: &mut [T]| {
        x.iter_mut().take_while(|_| is_conjugated).for_each(|it| *it = it.conjugate())
    };
    if a.diagonal == BandDiagonal::Conjugated {
        a.diagonal = BandDiagonal::Stored;
    }
    let (chain, n) = (Chain { cpu, a }, x.len());
    let team = cpu.team(n * a.band.width()).at_most(n / ROWS_OF_A_STRETCH);
    let stretch = |number| {
        let groups = even_part(n.div_ceil(GROUP), team.size(), number);
        groups.start * GROUP..n.min(groups.end * GROUP)
    };
    let mut room = cpu.scratch::<T>(if team.size() > 1 { n } else { 0 })?;

    conjugate(x);
    let (shared, given) = (Shared::new(x), Shared::new(room.as_mut_slice()));
    team.run(team.size(), |number| {
        let rows = chain.rows(stretch(number));
        // SAFETY: the stretches do not overlap, and there is room if there are several.
        let (own, kept) =
            unsafe { (shared.slice(rows.clone()), (number > 0).then(|| given.slice(rows))) };
        kept.into_iter().for_each(|kept| kept.copy_from_slice(own));
        chain.substitute(stretch(number), 0, own);
    });
    (1..team.size()).for_each(|number| chain.mend(stretch(number), room.as_mut_slice(), x));
    conjugate(x);
    Ok(())
}

impl<T: Scalar> Chain<'_, T> {
    fn rows(self, turns: Range<usize>) -> Range<usize> {
        let n = self.a.band.lines;
        if self.a.is_lower() { turns } else { n - turns.end..n - turns.start }
    }

    /// Makes a stretch follow from the right unknowns before it. Its right-hand side is used up.
    fn mend(self, stretch: Range<usize>, given: &mut [T], x: &mut [T]) {
        let width = self.a.band.width().next_multiple_of(GROUP);
        let (mut start, mut len) = (stretch.start, ROWS_SOLVED_AGAIN);
        while start < stretch.end {
            let end = stretch.end.min(start + len);
            let (again, last) = (self.rows(start..end), self.rows(start.max(end - width)..end));
            x[again.clone()].swap_with_slice(&mut given[again]);
            self.substitute(start - width..end, width, &mut x[self.rows(start - width..end)]);
            let [new, old] =
                [&*x, &*given].map(|it| bytemuck::cast_slice::<T, u8>(&it[last.clone()]));
            if new == old {
                return;
            }
            (start, len) = (end, 2 * len);
        }
    }

    /// Solves as if there were no other turns. The first few of these are `known` already.
    fn substitute(self, turns: Range<usize>, known: usize, x: &mut [T]) {
        let rows = self.rows(turns);
        let (a, n) = (BandMatrix { band: self.a.band.part(rows.clone(), rows), ..self.a }, x.len());
        assert_eq!(a.shape(), (n, n));
        // SAFETY: the shape was just asserted.
        unsafe { self.cpu.simd.run(Substitution { a, known, x }) };
    }
}
