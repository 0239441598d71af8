//! Sets of columns within a window, which are emptied after each row.

use crate::base::Result;
use crate::host::limit::Memory;
use crate::ops::spgemm::cpu::tuning::FEW_COLUMNS;

/// Words of 64 columns with two levels of flags above them, so that they can be read back in order at a cost
/// that follows their contents. Invariant: between rows, all is zero.
#[derive(Default)]
pub(crate) struct Marks {
    /// For columns that come a word at a time.
    bits: Vec<u64>,
    /// For those that come singly. To set a bit, each would have to wait for its neighbour's to be stored.
    bytes: Vec<Flags>,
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
pub(crate) type Flags = [u8; 64];

const SET: u8 = 0x80;

/// A set that is being filled. It must end in [`count`](Self::count) or [`drain`](Self::drain).
pub(crate) struct Marking<'a, Word> {
    words: &'a mut [Word],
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
        memory.ensure_len(&mut self.bytes, words)?;
        memory.ensure_len(&mut self.bits, words)
    }

    #[inline(always)]
    pub fn by_columns(&mut self) -> Marking<'_, Flags> {
        let Self { bytes, word_flags, group_flags, listed, len, .. } = self;
        let group_flags = &mut group_flags[..len.div_ceil(64 * 64)];
        Marking { words: &mut bytes[..*len], word_flags, group_flags, listed }
    }

    #[inline(always)]
    pub fn by_words(&mut self) -> Marking<'_, u64> {
        let Self { bits, word_flags, group_flags, listed, len, .. } = self;
        let group_flags = &mut group_flags[..len.div_ceil(64 * 64)];
        Marking { words: &mut bits[..*len], word_flags, group_flags, listed }
    }
}

pub(crate) trait TakeBits {
    /// Clears the word, and returns a bit for each of its columns.
    fn take_bits(&mut self) -> u64;
}

impl TakeBits for u64 {
    #[inline(always)]
    fn take_bits(&mut self) -> u64 {
        std::mem::take(self)
    }
}

impl Marking<'_, u64> {
    /// Adds the columns `64·word + bit` for each bit of `mask`.
    ///
    /// # Safety
    /// They must be below the reserved width.
    #[inline(always)]
    pub unsafe fn insert(&mut self, word: usize, mask: u64) {
        // SAFETY: the caller's promise.
        *unsafe { self.flagged(word) } |= mask;
    }
}

impl Marking<'_, Flags> {
    /// # Safety
    /// The column must be below the reserved width.
    #[inline(always)]
    pub unsafe fn insert(&mut self, column: usize) {
        // SAFETY: the caller's promise.
        let word = unsafe { self.flagged(column / 64) };
        word[column % 64] = SET;
    }
}

impl<Word: TakeBits> Marking<'_, Word> {
    /// # Safety
    /// The word must be within the reserved width.
    #[inline(always)]
    unsafe fn flagged(&mut self, word: usize) -> &mut Word {
        // SAFETY: the word is in bounds by the promise, and so are its flags.
        unsafe {
            *self.word_flags.as_flattened_mut().get_unchecked_mut(word) = SET;
            *self.group_flags.as_flattened_mut().get_unchecked_mut(word / 64) = SET;
            self.words.get_unchecked_mut(word)
        }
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
                visit(word, bits.take_bits());
            }
            return;
        }
        let mut len = 0;
        for (top, flags) in self.group_flags.iter_mut().enumerate() {
            for_each_bit(flags.take_bits(), |bit| {
                let group = 64 * top + bit;
                for_each_bit(self.word_flags[group].take_bits(), |bit| {
                    self.listed[len] = (64 * group + bit) as u32;
                    len += 1;
                });
            });
        }
        for &word in &self.listed[..len] {
            visit(word as usize, self.words[word as usize].take_bits());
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

impl TakeBits for Flags {
    #[inline(always)]
    fn take_bits(&mut self) -> u64 {
        let mut bits = 0;
        for (at, sixteen) in std::mem::replace(self, [0; 64]).as_chunks::<16>().0.iter().enumerate()
        {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: SSE2 is part of x86-64.
            let part =
                unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(*sixteen)) } as u64;
            #[cfg(not(target_arch = "x86_64"))]
            let part =
                sixteen.iter().rev().fold(0, |part, &flag| part << 1 | u64::from(flag == SET));
            bits |= part << (16 * at);
        }
        bits
    }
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
