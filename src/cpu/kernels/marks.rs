//! A set of columns, as a bitmap that remembers which of its words are in use.

use crate::error::Result;
use crate::host::memory;

/// Invariant: between rows the set is empty, and every word is zero.
#[derive(Default)]
pub(crate) struct Marks {
    words: Vec<u64>,
    /// One bit for each word; used only while draining.
    summary: Vec<u64>,
    /// The words in use, with a spare slot for the write that turns out not to be needed.
    touched: Vec<u32>,
}

/// A set that is being filled. It must end in [`count`](Self::count) or [`drain`](Self::drain).
pub(crate) struct Marking<'a> {
    words: &'a mut [u64],
    summary: &'a mut [u64],
    touched: &'a mut [u32],
    used: usize,
}

impl Marks {
    /// Makes room for the columns below `width`.
    pub fn reserve(&mut self, width: usize) -> Result<()> {
        let words = width.div_ceil(64);
        memory::ensure_len(&mut self.touched, words + 1)?;
        memory::ensure_len(&mut self.summary, words.div_ceil(64))?;
        memory::ensure_len(&mut self.words, words)
    }

    #[inline(always)]
    pub fn begin(&mut self) -> Marking<'_> {
        Marking {
            words: &mut self.words,
            summary: &mut self.summary,
            touched: &mut self.touched,
            used: 0,
        }
    }
}

impl Marking<'_> {
    /// Adds the columns `64·word + bit` for each bit of `mask`.
    ///
    /// # Safety
    /// They must be below the reserved width, and `mask` must not be zero.
    #[inline(always)]
    pub unsafe fn insert_word(&mut self, word: usize, mask: u64) {
        // SAFETY: the word is in bounds by the promise. Each word is counted only when it stops
        // being zero, so `used` never exceeds their number.
        unsafe {
            let bits = self.words.get_unchecked_mut(word);
            *self.touched.get_unchecked_mut(self.used) = word as u32;
            self.used += usize::from(*bits == 0);
            *bits |= mask;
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
        for &word in &self.touched[..self.used] {
            count += std::mem::take(&mut self.words[word as usize]).count_ones() as usize;
        }
        count
    }

    /// Empties the set, giving `visit` its columns in ascending order.
    #[inline(always)]
    pub fn drain(self, mut visit: impl FnMut(usize)) {
        let touched = &mut self.touched[..self.used];
        sort_words(touched, self.summary);
        for &word in &*touched {
            let mut bits = std::mem::take(&mut self.words[word as usize]);
            while bits != 0 {
                visit(64 * word as usize + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }
}

/// Sorts distinct numbers: through the summary bitmap, unless they are few and far apart.
#[inline(always)]
fn sort_words(words: &mut [u32], summary: &mut [u64]) {
    if words.len() <= 8 {
        for end in 1..words.len() {
            for at in (0..end).rev() {
                (words[at], words[at + 1]) =
                    (words[at].min(words[at + 1]), words[at].max(words[at + 1]));
            }
        }
        return;
    }
    let (low, high) =
        words.iter().fold((u32::MAX, 0), |(low, high), &word| (low.min(word), high.max(word)));
    let groups = low as usize / 64..high as usize / 64 + 1;
    if groups.len() > 8 * words.len() {
        return words.sort_unstable();
    }
    for &word in &*words {
        summary[word as usize / 64] |= 1 << (word % 64);
    }
    let mut sorted = 0;
    for group in groups {
        let mut bits = std::mem::take(&mut summary[group]);
        while bits != 0 {
            words[sorted] = 64 * group as u32 + bits.trailing_zeros();
            sorted += 1;
            bits &= bits - 1;
        }
    }
}
