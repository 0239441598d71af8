//! `α·A + β·B` by way of a script: two bits for each entry of the sum, which say who has it.
//!
//! Only writing the script compares columns, or knows of rows. Following it is one flat loop.

use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, pod_read_unaligned};
use num_traits::Float;

use crate::base::{Scalar, Width};
use crate::device::cpu::simd::{Isa, Kernel, Run};
use crate::device::{Cpu, IndicesMut};
use crate::ops::common::cpu::read_padded;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::tile::{Tile, Vector};

/// Bytes that writing a script may touch beyond its bits.
pub(super) const SCRIPT_SLACK: usize = 9;

/// A place in the union of two patterns: a row, and the next entry of each.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub row: usize,
    pub entries: [usize; 2],
}

/// The script of the entries between two places.
#[derive(Clone, Copy)]
pub(crate) struct Script<'a> {
    /// For A and for B, a bit for each entry of the sum.
    pub bits: [&'a [u8]; 2],
    pub first_entries: [usize; 2],
}

/// Writes a script. For each row that ends among its entries, also writes where, counting from the
/// script's start.
///
/// Invariant, from whoever builds one: the patterns have one shape, the places are in both, and the
/// offsets of those rows' ends are this task's alone.
pub(crate) struct Compare<'a, W> {
    pub patterns: [Rows<'a, W>; 2],
    pub places: Range<Place>,
    /// Whether it pays to look for rows that are alike.
    pub is_regular: bool,
    pub bits: [&'a mut [u8]; 2],
    pub offsets: &'a IndicesMut<'a, Cpu>,
    pub len: &'a mut usize,
}

/// A script that is being written.
struct Writer<'a> {
    bits: [&'a mut [u8]; 2],
    /// The bits of the last byte, which is written again until it is full.
    pending: [u64; 2],
    len: usize,
}

impl Writer<'_> {
    /// The most bits that can be appended at once.
    const MOST: usize = 56;

    #[inline(always)]
    fn append(&mut self, bits: [u64; 2], len: usize) {
        for (side, bits) in bits.into_iter().enumerate() {
            let word = self.pending[side] | bits << (self.len % 8);
            self.bits[side][self.len / 8..][..8].copy_from_slice(&word.to_le_bytes());
            self.pending[side] = word >> ((self.len % 8 + len) / 8 * 8);
        }
        self.len += len;
    }
}

impl<W: Width> Kernel for Compare<'_, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let Self { patterns: [a, b], places: Range { start, end }, bits, offsets, len, is_regular } =
            self;
        let mut script = Writer { bits, pending: [0; 2], len: 0 };
        let (mut row, mut next, mut checked) = (start.row, start.entries, 0);
        // SAFETY: the rows before the last place's exist, and end among this task's entries.
        // What is merged lies within one row.
        unsafe {
            loop {
                let ends =
                    if row < end.row { [a.range(row).end, b.range(row).end] } else { end.entries };
                let (row_start, mut row_bits) = (script.len, [0u64; 2]);
                let rest = [
                    a.columns.get_unchecked(next[0]..ends[0]),
                    b.columns.get_unchecked(next[1]..ends[1]),
                ];
                if rest[0].len() > Writer::MOST && a.base == b.base && rest[0] == rest[1] {
                    for part in rest[0].chunks(Writer::MOST) {
                        script.append([(1 << part.len()) - 1; 2], part.len());
                    }
                    next = ends;
                }
                loop {
                    let merged = simd.merge([
                        Run { columns: a.columns.get_unchecked(next[0]..ends[0]), base: a.base },
                        Run { columns: b.columns.get_unchecked(next[1]..ends[1]), base: b.base },
                    ]);
                    for side in 0..2 {
                        row_bits[side] |= u64::from(merged.from[side])
                            .wrapping_shl((script.len - row_start) as u32);
                        next[side] += merged.taken[side] as usize;
                    }
                    script.append(
                        [merged.from[0].into(), merged.from[1].into()],
                        merged.len as usize,
                    );
                    if next[0] + next[1] == ends[0] + ends[1] {
                        break;
                    }
                }
                if row == end.row {
                    break;
                }
                // They are equal already, but now the next row need not wait for this one's merge.
                next = ends;
                offsets.set(row + 1, script.len);

                // Inside a regular grid, the rows that follow have the same script.
                let row_len = script.len - row_start;
                if is_regular && row > start.row.max(checked) && row_len <= Writer::MOST {
                    let (in_a, shift) = a.alike(row..end.row);
                    let (in_both, shift_of_b) = b.alike(in_a.clone());
                    // If B keeps breaking A's run, comparing it again for each row would cost too much.
                    if shift != shift_of_b || 4 * in_both.len() < in_a.len() {
                        checked = row + in_a.len() / 4;
                    }
                    while shift == shift_of_b && row + 1 < in_both.end {
                        row += 1;
                        script.append(row_bits, row_len);
                        offsets.set(row + 1, script.len);
                    }
                    next = [a.range(row).end, b.range(row).end];
                }
                row += 1;
            }
        }
        *len = script.len;
    }
}

impl<W: Width> Compare<'_, W> {
    /// Does the same one entry at a time, which is faster if no row has more than a few.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    pub unsafe fn one_by_one(self) {
        let Self { patterns: [a, b], places: Range { start, end }, bits, offsets, len, .. } = self;
        let mut script = Writer { bits, pending: [0; 2], len: 0 };
        let ([mut i, mut j], mut word, mut filled) = (start.entries, [0u64; 2], 0);
        // SAFETY: the rows before the last place's exist, and end among this task's entries.
        unsafe {
            for row in start.row..end.row + 1 {
                let ends =
                    if row < end.row { [a.range(row).end, b.range(row).end] } else { end.entries };
                while i + j < ends[0] + ends[1] {
                    let left = if i < ends[0] { a.column(i) } else { usize::MAX };
                    let right = if j < ends[1] { b.column(j) } else { usize::MAX };
                    word[0] |= u64::from(left <= right) << filled;
                    word[1] |= u64::from(right <= left) << filled;
                    (i, j) = (i + usize::from(left <= right), j + usize::from(right <= left));
                    filled += 1;
                    if filled == Writer::MOST {
                        script.append(std::mem::take(&mut word), std::mem::take(&mut filled));
                    }
                }
                if row < end.row {
                    offsets.set(row + 1, script.len + filled);
                }
            }
        }
        script.append(word, filled);
        *len = script.len;
    }
}

impl Script<'_> {
    /// Each entry's position in A and in B.
    pub fn sources(self) -> impl Iterator<Item = [Option<usize>; 2]> {
        let mut next = self.first_entries;
        (0..).map(move |at| {
            [0, 1].map(|side| {
                let has = self.bits[side][at / 8] >> (at % 8) & 1 == 1;
                next[side] += usize::from(has);
                has.then(|| next[side] - 1)
            })
        })
    }

    /// Fills `to` a vector at a time, which `combine` makes from each side's next items and its bits.
    #[inline(always)]
    fn follow<P: Pod, V: Pod>(
        self,
        from: [&[P]; 2],
        to: &mut [MaybeUninit<P>],
        combine: impl Fn([V; 2], [u16; 2]) -> V,
    ) {
        const TURN: usize = u16::BITS as usize;
        let (lanes, mut next, mut done) = (size_of::<V>() / size_of::<P>(), self.first_entries, 0);
        let bits = self.bits.map(|bits| bits.as_chunks::<2>().0);
        while done < to.len() {
            // A turn takes and gives at most sixteen items. Near an end, copies stand in.
            let whole_turns =
                (to.len() - done).min(from[0].len() - next[0]).min(from[1].len() - next[1]) / TURN;
            let copies: [[P; TURN]; 2] =
                [read_padded(from[0], next[0]), read_padded(from[1], next[1])];
            let mut last = [MaybeUninit::uninit(); TURN];
            let (sources, mut target) = match whole_turns {
                0 => ([copies[0].as_ptr(), copies[1].as_ptr()], last.as_mut_ptr()),
                _ => (
                    [from[0][next[0]..].as_ptr(), from[1][next[1]..].as_ptr()],
                    to[done..].as_mut_ptr(),
                ),
            };
            let (turns, mut taken) = (done / TURN..done / TURN + whole_turns.max(1), [0; 2]);
            for (&in_a, &in_b) in bits[0][turns.clone()].iter().zip(&bits[1][turns]) {
                for first in (0..TURN / lanes).map(|vector| vector * lanes) {
                    let own = |bits| u16::from_le_bytes(bits) >> first & u16::MAX >> (TURN - lanes);
                    let places = [own(in_a), own(in_b)];
                    // SAFETY: each turn has sixteen items on either side, and room for sixteen.
                    unsafe {
                        let read = |side: usize| {
                            sources[side].add(taken[side]).cast::<V>().read_unaligned()
                        };
                        target.cast::<V>().write_unaligned(combine([read(0), read(1)], places));
                        target = target.add(lanes);
                    }
                    taken = [
                        taken[0] + places[0].count_ones() as usize,
                        taken[1] + places[1].count_ones() as usize,
                    ];
                }
            }
            if whole_turns == 0 {
                to[done..].iter_mut().zip(last).for_each(|(to, item)| *to = item);
            }
            (next, done) =
                ([next[0] + taken[0], next[1] + taken[1]], done + TURN * whole_turns.max(1));
        }
    }
}

/// Writes all `columns` of a script that was made from these patterns.
pub(crate) struct Columns<'a, W> {
    pub script: Script<'a>,
    pub patterns: [Rows<'a, W>; 2],
    pub columns: &'a mut [MaybeUninit<W>],
}

impl<W: Width> Kernel for Columns<'_, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let [a, b] = self.patterns;
        let base = |rows: Rows<'_, W>| match W::WIDE {
            false => simd.splat_u32s(rows.base as u32),
            true => bytemuck::cast(simd.splat_u64s(rows.base as u64)),
        };
        let bases = [base(a), base(b)];
        let less = |stored: S::u32s, base: S::u32s| match W::WIDE {
            false => simd.sub_u32s(stored, base),
            true => bytemuck::cast(simd.sub_u64s(bytemuck::cast(stored), bytemuck::cast(base))),
        };
        self.script.follow(
            [a.columns, b.columns],
            self.columns,
            #[inline(always)]
            |[a, b]: [S::u32s; 2], places| {
                let from_b = simd.expand::<W, _>(less(b, bases[1]), places[1], b);
                simd.expand::<W, _>(less(a, bases[0]), places[0], from_b)
            },
        );
    }
}

/// Writes all `values` of a script that was made from the summands' patterns.
pub(crate) struct Values<'a, T> {
    pub script: Script<'a>,
    pub summands: [(T, &'a [T]); 2],
    pub values: &'a mut [MaybeUninit<T>],
}

impl<T: Scalar> Kernel for Values<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let [(alpha, a), (beta, b)] = self.summands;
        self.script.follow(
            [a, b],
            self.values,
            #[inline(always)]
            |[a, b]: [Vector<T, S>; 2], places| {
                let from_a = Tile::<T, S, 1>::new(simd, a).times(alpha).expanded(places[0]);
                let from_b = Tile::new(simd, b).times(beta).expanded(places[1]);
                from_a.plus(T::one(), from_b).into_vector()
            },
        );
    }
}

/// As [`Values`], but writes the larger of two real elements, or else the smaller. NaN wins.
pub(crate) struct Choices<'a, T, const LARGER: bool> {
    pub script: Script<'a>,
    pub operands: [&'a [T]; 2],
    pub values: &'a mut [MaybeUninit<T>],
}

impl<T: Scalar, const LARGER: bool> Kernel for Choices<'_, T, LARGER> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        assert!(!T::IS_COMPLEX);
        self.script.follow(
            self.operands,
            self.values,
            #[inline(always)]
            |[a, b]: [Vector<T, S>; 2], places| {
                let mut from_a = simd.expand::<T, _>(a, places[0], Zeroable::zeroed());
                let from_b = simd.expand::<T, _>(b, places[1], Zeroable::zeroed());
                // As bytes, since a vector may be less strictly aligned than its items.
                let lanes = bytes_of_mut(&mut from_a).chunks_exact_mut(size_of::<T>());
                for (own, other) in lanes.zip(bytes_of(&from_b).chunks_exact(size_of::<T>())) {
                    let (x, y): (T::Real, T::Real) =
                        (pod_read_unaligned(own), pod_read_unaligned(other));
                    let wins = (if LARGER { x > y } else { x < y }) | x.is_nan();
                    own.copy_from_slice(bytes_of(&if wins { x } else { y }));
                }
                from_a
            },
        );
    }
}
