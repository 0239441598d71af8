//! Sets of columns within a window, which are emptied after each row.

use crate::base::Result;
use crate::host::limit::Memory;
use crate::ops::spgemm::cpu::tuning::FEW_COLUMNS;

/// A bitmap with two levels of flags above it, so that it can be read back in order at a cost
/// that follows its contents. Invariant: between rows, all three are zero.
#[derive(Default)]
pub(crate) struct Marks {
    words: Vec<u64>,
    /// A flag for each word, in groups of 64.
    word_flags: Vec<Flags>,
    /// A flag for each of those groups.
    group_flags: Vec<Flags>,
    /// The words in use, listed while the set is read back.
    listed: Vec<u32>,
    /// How many words the reserved width needs.
    len: usize,
}

/// Each is zero or `SET`.
type Flags = [u8; 64];

const SET: u8 = 0x80;

/// A set that is being filled. It must end in [`count`](Self::count) or [`drain`](Self::drain).
pub(crate) struct Marking<'a> {
    words: &'a mut [u64],
    word_flags: &'a mut [Flags],
    group_flags: &'a mut [Flags],
    listed: &'a mut [u32],
}

impl Marks {
    /// Makes room for the columns below `width`.
    pub fn reserve(&mut self, memory: Memory, width: usize) -> Result<()> {
        let words = width.div_ceil(64);
        self.len = words;
        memory.ensure_len(&mut self.listed, words)?;
        memory.ensure_len(&mut self.group_flags, words.div_ceil(64 * 64))?;
        memory.ensure_len(&mut self.word_flags, words.div_ceil(64))?;
        memory.ensure_len(&mut self.words, words)
    }

    #[inline(always)]
    pub fn begin(&mut self) -> Marking<'_> {
        let Self { words, word_flags, group_flags, listed, len } = self;
        Marking {
            words: &mut words[..*len],
            word_flags,
            group_flags: &mut group_flags[..len.div_ceil(64 * 64)],
            listed,
        }
    }
}

impl Marking<'_> {
    /// Adds the columns `64·word + bit` for each bit of `mask`.
    ///
    /// # Safety
    /// They must be below the reserved width.
    #[inline(always)]
    pub unsafe fn insert_word(&mut self, word: usize, mask: u64) {
        // SAFETY: the word is in bounds by the promise, and so are its flags.
        unsafe {
            *self.words.get_unchecked_mut(word) |= mask;
            *self.word_flags.as_flattened_mut().get_unchecked_mut(word) = SET;
            *self.group_flags.as_flattened_mut().get_unchecked_mut(word / 64) = SET;
        }
    }

    /// # Safety
    /// The column must be below the reserved width.
    #[inline(always)]
    pub unsafe fn insert(&mut self, column: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.insert_word(column / 64, 1 << (column % 64)) }
    }

    /// Empties the set, and returns its size.
    #[inline(always)]
    pub fn count(self) -> usize {
        let mut count = 0;
        self.drain_words(|_, bits| count += bits.count_ones() as usize);
        count
    }

    /// Empties the set, giving `visit` its columns in ascending order.
    #[inline(always)]
    pub fn drain(self, mut visit: impl FnMut(usize)) {
        self.drain_words(
            #[inline(always)]
            |word, bits| for_each_bit(bits, |bit| visit(64 * word + bit)),
        );
    }

    /// Listing the words first keeps the loops flat, and so their branches predictable.
    #[inline(always)]
    fn drain_words(self, mut visit: impl FnMut(usize, u64)) {
        if self.words.len() <= FEW_COLUMNS / 64 {
            for (word, bits) in self.words.iter_mut().enumerate() {
                (self.word_flags[0][word], self.group_flags[0][0]) = (0, 0);
                visit(word, std::mem::take(bits));
            }
            return;
        }
        let mut len = 0;
        for (top, flags) in self.group_flags.iter_mut().enumerate() {
            for_each_bit(take_flags(flags), |bit| {
                let group = 64 * top + bit;
                for_each_bit(take_flags(&mut self.word_flags[group]), |bit| {
                    self.listed[len] = (64 * group + bit) as u32;
                    len += 1;
                });
            });
        }
        for &word in &self.listed[..len] {
            visit(word as usize, std::mem::take(&mut self.words[word as usize]));
        }
    }
}

#[inline(always)]
pub(super) fn for_each_bit(mut bits: u64, mut visit: impl FnMut(usize)) {
    while bits != 0 {
        visit(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// Clears the flags, and returns a bit for each.
#[inline(always)]
fn take_flags(flags: &mut Flags) -> u64 {
    let mut bits = 0;
    for (at, sixteen) in std::mem::replace(flags, [0; 64]).as_chunks::<16>().0.iter().enumerate() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE2 is part of x86-64.
        let part = unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(*sixteen)) } as u64;
        #[cfg(not(target_arch = "x86_64"))]
        let part = sixteen.iter().rev().fold(0, |part, &flag| part << 1 | u64::from(flag == SET));
        bits |= part << (16 * at);
    }
    bits
}

/// A set that can only be counted: each column remembers the last row that had it.
#[derive(Default)]
pub(crate) struct Stamps {
    stamps: Vec<u16>,
    current: u16,
}

impl Stamps {
    /// Makes room for the columns below `width`.
    pub fn reserve(&mut self, memory: Memory, width: usize) -> Result<()> {
        memory.ensure_len(&mut self.stamps, width)
    }

    /// The stamps, and one that no column has yet.
    #[inline(always)]
    pub fn begin(&mut self) -> (&mut [u16], u16) {
        if self.current == u16::MAX {
            self.stamps.fill(0);
            self.current = 0;
        }
        self.current += 1;
        (&mut self.stamps, self.current)
    }
}
