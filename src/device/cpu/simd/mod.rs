//! Choosing an instruction set at run time, and the steps that differ from one to another.

#[cfg(feature = "half")]
pub(crate) mod halves;
#[cfg(target_arch = "x86_64")]
mod merge;
#[cfg(target_arch = "x86_64")]
mod sort;
#[cfg(target_arch = "x86_64")]
mod turn;
#[cfg(target_arch = "x86_64")]
mod wide_merge;

use bytemuck::Pod;
#[cfg(target_arch = "x86_64")]
use bytemuck::cast;
use pulp::Scalar128b;
#[cfg(target_arch = "x86_64")]
use pulp::x86::{V3, V4};

use crate::base::{Fusing, Width};

/// The most keys that [`Isa::sort`] takes.
pub(crate) const MOST_SORTED: usize = 256;

/// The rest of a sorted row, as stored.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a, W> {
    pub columns: &'a [W],
    pub base: usize,
}

/// The first `len` columns of the union of two runs, with a bit for each that a run has.
pub(crate) struct Merged {
    pub len: u32,
    pub from: [u32; 2],
    /// How many bits each has set.
    pub taken: [u32; 2],
}

/// An instruction set for the CPU kernels. Results may differ between levels in their last bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// Whatever the compiler makes of plain code for the target, such as SSE2 or NEON.
    Portable,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512.
    Avx512,
}

impl SimdLevel {
    /// The levels that this processor has, from the slowest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [Self::Portable, Self::Avx2, Self::Avx512];
        all.into_iter().filter(|&level| Dispatch::at(level).is_some())
    }
}

/// Proof that an instruction set is there.
pub(crate) trait Isa: Fusing {
    /// Whether one instruction loads part of a vector.
    const MASKED: bool;

    /// Calls `work`, which must be inlined, with the set's instructions enabled.
    #[inline(always)]
    fn enable(self, work: impl FnOnce()) {
        self.vectorize(work);
    }

    /// Stores one of this set's vectors past the caches, where it has a way to.
    ///
    /// # Safety
    /// `to` must be writable, and aligned to the vector's size.
    #[inline(always)]
    unsafe fn stream<V: Pod>(self, to: *mut V, vector: V) {
        // SAFETY: the caller's promise.
        unsafe { to.write(vector) }
    }

    /// Transposes lines of 16 bytes into lines of 32, so many items apart on each side.
    ///
    /// # Safety
    /// Both sides must have those lines.
    #[inline(always)]
    unsafe fn turn<P: Pod>(self, from: (*const P, usize), to: (*mut P, usize)) {
        for line in 0..32 / size_of::<P>() {
            for at in 0..16 / size_of::<P>() {
                // SAFETY: the caller's promise.
                unsafe { *to.0.add(at * to.1 + line) = *from.0.add(line * from.1 + at) };
            }
        }
    }

    /// Sorts the first `len` keys, and may overwrite the others.
    #[inline(always)]
    fn sort(self, keys: &mut [u32; MOST_SORTED], len: usize) {
        keys[..len].sort_unstable();
    }

    /// Merges the starts of two runs: up to 32 columns, and at least one if there is any.
    #[inline(always)]
    fn merge<W: Width>(self, runs: [Run<'_, W>; 2]) -> Merged {
        merge_one_by_one(runs)
    }

    /// Moves the first items of `vector` to the lanes that the bits of `places` name, in order. The
    /// other lanes come from `filler`.
    #[inline(always)]
    fn expand<P: Pod, V: Pod>(self, vector: V, places: u16, mut filler: V) -> V {
        // As bytes, since a vector may be less strictly aligned than its items.
        let item = |vector: &V, at: usize| -> P {
            bytemuck::pod_read_unaligned(
                &bytemuck::bytes_of(vector)[at * size_of::<P>()..][..size_of::<P>()],
            )
        };
        let mut taken = 0;
        for place in 0..size_of::<V>() / size_of::<P>() {
            let is_named = places >> place & 1 == 1;
            let chosen = std::hint::select_unpredictable(
                is_named,
                item(&vector, taken),
                item(&filler, place),
            );
            bytemuck::bytes_of_mut(&mut filler)[place * size_of::<P>()..][..size_of::<P>()]
                .copy_from_slice(bytemuck::bytes_of(&chosen));
            taken += usize::from(is_named);
        }
        filler
    }
}

#[inline(always)]
fn merge_one_by_one<W: Width>([a, b]: [Run<'_, W>; 2]) -> Merged {
    let column = |run: Run<'_, W>, at: usize| {
        run.columns.get(at).map_or(usize::MAX, |it| it.get() - run.base)
    };
    let (mut i, mut j, mut merged) = (0, 0, Merged { len: 0, from: [0; 2], taken: [0; 2] });
    while merged.len < 16 && i + j < a.columns.len() + b.columns.len() {
        let (in_a, in_b) = (column(a, i) <= column(b, j), column(b, j) <= column(a, i));
        merged.from[0] |= u32::from(in_a) << merged.len;
        merged.from[1] |= u32::from(in_b) << merged.len;
        merged.len += 1;
        (i, j) = (i + usize::from(in_a), j + usize::from(in_b));
    }
    Merged { taken: [i as u32, j as u32], ..merged }
}

impl Fusing for Scalar128b {
    const FUSED: bool = cfg!(target_arch = "aarch64");
}

impl Isa for Scalar128b {
    const MASKED: bool = false;
}

#[cfg(target_arch = "x86_64")]
impl Fusing for V3 {
    const FUSED: bool = true;
}

#[cfg(target_arch = "x86_64")]
impl Isa for V3 {
    const MASKED: bool = true;

    /// pulp's own set lacks the conversions of half precision.
    #[inline(always)]
    fn enable(self, work: impl FnOnce()) {
        #[target_feature(enable = "avx2,bmi1,bmi2,f16c,fma,lzcnt,popcnt")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: `self` proves all but F16C, for which `Dispatch::at` has asked.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    unsafe fn turn<P: Pod>(self, from: (*const P, usize), to: (*mut P, usize)) {
        // SAFETY: the caller's promise, and `self` proves that AVX is there.
        unsafe { turn::turn(from, to) }
    }

    #[inline(always)]
    unsafe fn stream<V: Pod>(self, to: *mut V, vector: V) {
        // SAFETY: the caller's promise, and `self` proves that the instruction is there.
        unsafe { std::arch::x86_64::_mm256_stream_pd(to.cast(), cast(vector)) }
    }

    #[inline(always)]
    fn sort(self, keys: &mut [u32; MOST_SORTED], len: usize) {
        // SAFETY: `self` proves that AVX2 is there.
        unsafe { sort::sort(self, keys, len) }
    }

    #[inline(always)]
    fn merge<W: Width>(self, runs: [Run<'_, W>; 2]) -> Merged {
        if W::WIDE {
            return merge_one_by_one(runs);
        }
        // SAFETY: `self` proves that AVX2 is there, and the columns have 32 bits.
        unsafe { merge::merge(runs) }
    }

    #[inline(always)]
    fn expand<P: Pod, V: Pod>(self, vector: V, places: u16, filler: V) -> V {
        // SAFETY: `self` proves that AVX2 is there.
        cast(unsafe { merge::expand::<P>(cast(vector), places as u8, cast(filler)) })
    }
}

#[cfg(target_arch = "x86_64")]
impl Fusing for V4 {
    const FUSED: bool = true;
}

#[cfg(target_arch = "x86_64")]
impl Isa for V4 {
    const MASKED: bool = true;

    #[inline(always)]
    unsafe fn turn<P: Pod>(self, from: (*const P, usize), to: (*mut P, usize)) {
        // SAFETY: the caller's promise, and `self` proves that AVX is there.
        unsafe { turn::turn(from, to) }
    }

    #[inline(always)]
    unsafe fn stream<V: Pod>(self, to: *mut V, vector: V) {
        // SAFETY: the caller's promise, and `self` proves that the instruction is there.
        unsafe { std::arch::x86_64::_mm512_stream_pd(to.cast(), cast(vector)) }
    }

    #[inline(always)]
    fn merge<W: Width>(self, runs: [Run<'_, W>; 2]) -> Merged {
        if W::WIDE {
            return merge_one_by_one(runs);
        }
        // SAFETY: `self` proves that AVX-512 is there, and the columns have 32 bits.
        unsafe { wide_merge::merge(runs) }
    }

    #[inline(always)]
    fn expand<P: Pod, V: Pod>(self, vector: V, places: u16, filler: V) -> V {
        let (vector, filler) = (cast(vector), cast(filler));
        cast(match size_of::<P>() {
            4 => self.avx512f._mm512_mask_expand_epi32(filler, places, vector),
            8 => self.avx512f._mm512_mask_expand_epi64(filler, places as u8, vector),
            _ => {
                // SAFETY: `self` proves that BMI2 is there.
                let halves = 3 * unsafe { std::arch::x86_64::_pdep_u32(places.into(), 0x55) };
                self.avx512f._mm512_mask_expand_epi64(filler, halves as u8, vector)
            }
        })
    }
}

/// Code to be compiled for each instruction set. `run`, and all it calls, must be inlined, but for a
/// function that [enables](Isa::enable) the set again.
pub(crate) trait Kernel: Sized {
    /// # Safety
    /// The fields must keep the invariant that their type states: nothing is checked.
    unsafe fn run<S: Isa>(self, simd: S);

    /// Calls `run` with the set's instructions enabled. rustc compiles a method with its type's
    /// module, so this spreads the kernels over the cores of a build.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    #[inline(never)]
    unsafe fn enter<S: Isa>(self, simd: S) {
        simd.enable(
            #[inline(always)]
            // SAFETY: the caller's promise.
            move || unsafe { self.run(simd) },
        );
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Dispatch {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(V4),
}

impl Dispatch {
    pub fn best() -> Self {
        SimdLevel::available().last().and_then(Self::at).unwrap_or(Self::Portable)
    }

    pub fn at(level: SimdLevel) -> Option<Self> {
        match level {
            SimdLevel::Portable => Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            _ if !is_x86_feature_detected!("f16c") => None,
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 => V4::try_new().map(Self::Avx512),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }

    pub fn level(self) -> SimdLevel {
        match self {
            Self::Portable => SimdLevel::Portable,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => SimdLevel::Avx2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => SimdLevel::Avx512,
        }
    }

    /// Calls safe code, which must be inlined, with instructions up to AVX2 enabled.
    pub fn enable(self, work: impl FnOnce()) {
        match self {
            Self::Portable => work(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd.enable(work),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => (*simd).enable(work),
        }
    }

    /// # Safety
    /// As for [`Kernel::run`].
    pub unsafe fn run(self, kernel: impl Kernel) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                #[cfg(target_arch = "x86_64")]
                Self::Avx512(simd) => kernel.enter(simd),
                _ => self.run_up_to_avx2(kernel),
            }
        }
    }

    /// Runs at AVX2 at most: for kernels that gain nothing from AVX-512, or need at most eight lanes.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    pub unsafe fn run_up_to_avx2(self, kernel: impl Kernel) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Portable => kernel.enter(Scalar128b),
                #[cfg(target_arch = "x86_64")]
                Self::Avx2(simd) => kernel.enter(simd),
                #[cfg(target_arch = "x86_64")]
                Self::Avx512(simd) => kernel.enter(*simd),
            }
        }
    }
}
