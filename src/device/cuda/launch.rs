//! Launching a kernel. Its parameters are passed as a run of 64-bit words.

use std::ffi::{CStr, c_void};

use super::context::Current;
use super::driver::{check, device_error};
use super::memory::{Access, Buffer};
use super::modules::Module;
use super::sys;
use crate::base::{Result, Scalar};
use crate::device::{Array, Cuda, IndexBuffer, Indices, IndicesMut, Span, SpanMut};

// These mirror the constants of `cuda-kernels/include`.
pub(crate) const WARP: usize = 32;

pub(crate) const BLOCK: usize = 256;

const ENTRIES_PER_BLOCK: usize = 4 * BLOCK;

pub(crate) const MOST_BLOCKS_DOWN: usize = 65_535;

const MOST_WORDS: usize = 80;

/// The threads of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    blocks: usize,
    panels: usize,
    batch: usize,
    block: usize,
    shared_bytes: usize,
}

impl Shape {
    pub fn blocks(blocks: usize) -> Self {
        Self { blocks, panels: 1, batch: 1, block: BLOCK, shared_bytes: 0 }
    }

    /// At least so many threads.
    pub fn threads(threads: usize) -> Self {
        Self::blocks(threads.div_ceil(BLOCK))
    }

    /// So many groups of `lanes`, in blocks of `block` threads.
    pub fn groups(count: usize, lanes: usize, block: usize) -> Self {
        Self::blocks((count * lanes).div_ceil(block)).with_block(block)
    }

    /// For a kernel whose blocks take `ENTRIES_PER_BLOCK` each, as in `for_each_entry`.
    pub fn entries(nnz: usize) -> Self {
        Self::blocks(nnz.div_ceil(ENTRIES_PER_BLOCK))
    }

    pub fn with_block(self, block: usize) -> Self {
        Self { block, ..self }
    }

    /// A second dimension, which the kernel must loop over since it is capped.
    pub fn with_panels(self, panels: usize) -> Self {
        Self { panels: panels.min(MOST_BLOCKS_DOWN), ..self }
    }

    /// A third dimension, of at most [`MOST_BLOCKS_DOWN`].
    pub fn with_batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    pub fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }
}

/// The parameters of a launch, so far.
pub(crate) struct Words<'h> {
    cuda: &'h Cuda,
    current: &'h Current,
    words: [u64; MOST_WORDS],
    len: usize,
}

/// Something that a kernel takes, laid out as its counterpart in `cuda-kernels/include` is.
pub(crate) trait Argument {
    /// The number of words, which an absent argument fills with zeros.
    const WORDS: usize;

    fn push(self, words: &mut Words<'_>) -> Result<()>;
}

/// α or β.
#[derive(Clone, Copy)]
pub(crate) enum Coefficient<T> {
    Value(T),
    /// An address that the stream has been admitted to.
    At(u64),
}

impl<T> From<T> for Coefficient<T> {
    fn from(value: T) -> Self {
        Self::Value(value)
    }
}

impl<T: Scalar> Coefficient<T> {
    pub(crate) fn zero() -> Self {
        Self::Value(T::zero())
    }

    pub(crate) fn is_known_zero(self) -> bool {
        matches!(self, Self::Value(value) if value.is_zero())
    }
}

impl Cuda {
    /// Does nothing if there are no blocks.
    ///
    /// # Safety
    /// The arguments must be what the kernel declares, with arrays as long as it expects, and it
    /// may write only to those that are passed mutably.
    pub(crate) unsafe fn launch(
        &self,
        module: Module,
        name: &'static CStr,
        shape: Shape,
        arguments: impl Argument,
    ) -> Result<()> {
        if shape.blocks == 0 {
            return Ok(());
        }
        let current = self.device().enter()?;
        let mut words = Words { cuda: self, current: &current, words: [0; MOST_WORDS], len: 0 };
        arguments.push(&mut words)?;
        // SAFETY: the caller's promise.
        unsafe { words.launch(module, name, shape) }
    }
}

impl Words<'_> {
    fn word(&mut self, word: u64) {
        self.words[self.len] = word;
        self.len += 1;
    }

    fn address<T>(&mut self, span: Span<'_, T, Cuda>, access: Access) -> Result<()> {
        let address = self.cuda.admit(self.current, span, access)?;
        self.word(address);
        Ok(())
    }

    /// # Safety
    /// As for [`Cuda::launch`].
    unsafe fn launch(mut self, module: Module, name: &'static CStr, shape: Shape) -> Result<()> {
        const BUFFER: usize = 1;
        const BUFFER_SIZE: usize = 2;
        let blocks = i32::try_from(shape.blocks).map_err(|_| {
            device_error("the matrix is too large for one launch; split it by rows")
        })?;
        let kernel = self.cuda.device().kernel(self.current, module, name)?;
        let mut bytes = self.len * size_of::<u64>();
        let mut parameters: [*mut c_void; 5] = [
            BUFFER as _,
            self.words.as_mut_ptr().cast(),
            BUFFER_SIZE as _,
            (&raw mut bytes).cast(),
            std::ptr::null_mut(),
        ];
        let (panels, block, shared) =
            (shape.panels as u32, shape.block as u32, shape.shared_bytes as u32);
        let (stream, no_list, packed) =
            (self.cuda.stream.raw(), std::ptr::null_mut(), parameters.as_mut_ptr());
        // SAFETY: the words suit the kernel by the caller's promise, and the driver copies them.
        check(unsafe {
            sys::cuLaunchKernel(
                kernel,
                blocks as u32,
                panels,
                shape.batch as u32,
                block,
                1,
                1,
                shared,
                stream,
                no_list,
                packed,
            )
        })
    }
}

/// Implements [`Argument`] for a type that is passed as some others.
macro_rules! passed_as {
    ($([$($generics:tt)*] $type:ty, $words:expr, |$this:ident| $parts:expr;)*) => {$(
        impl<$($generics)*> Argument for $type {
            const WORDS: usize = $words;

            fn push(self, words: &mut $crate::device::cuda::launch::Words<'_>) -> $crate::base::Result<()> {
                let $this = self;
                $parts.push(words)
            }
        }
    )*};
}
pub(crate) use passed_as;

passed_as! {
    [] bool, 1, |flag| usize::from(flag);
    [] u32, 1, |number| number as usize;
    [] i64, 1, |number| number as usize;
    [] f64, 1, |number| number.to_bits() as usize;
    [T] &Buffer<T>, 1, |buffer| buffer.span();
    [T] &mut Buffer<T>, 1, |buffer| buffer.span_mut();
    [] Indices<'_, Cuda>, 3, |indices| (indices.words, indices.wide, indices.base);
    [] IndicesMut<'_, Cuda>, 3, |indices| (indices.words, indices.wide, indices.base);
    [] &IndexBuffer<Cuda>, 3, |buffer| buffer.view();
    [] &mut IndexBuffer<Cuda>, 3, |buffer| buffer.view_mut();
}

impl Argument for usize {
    const WORDS: usize = 1;

    fn push(self, words: &mut Words<'_>) -> Result<()> {
        words.word(self as u64);
        Ok(())
    }
}

impl<T> Argument for Span<'_, T, Cuda> {
    const WORDS: usize = 1;

    fn push(self, words: &mut Words<'_>) -> Result<()> {
        words.address(self, Access::Read)
    }
}

impl<T> Argument for SpanMut<'_, T, Cuda> {
    const WORDS: usize = 1;

    fn push(self, words: &mut Words<'_>) -> Result<()> {
        words.address(self.as_span(), Access::Write)
    }
}

impl<T: Scalar> Argument for Coefficient<T> {
    const WORDS: usize = 3;

    fn push(self, words: &mut Words<'_>) -> Result<()> {
        let (address, value) = match self {
            Self::Value(value) => (0, value),
            Self::At(address) => (address as usize, T::zero()),
        };
        let mut bits = [0usize; 2];
        bytemuck::bytes_of_mut(&mut bits)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        (address, bits[0], bits[1]).push(words)
    }
}

impl<A: Argument> Argument for Option<A> {
    const WORDS: usize = A::WORDS;

    fn push(self, words: &mut Words<'_>) -> Result<()> {
        match self {
            Some(argument) => argument.push(words),
            None => (0..A::WORDS).try_for_each(|_| 0usize.push(words)),
        }
    }
}

macro_rules! impl_tuples {
    ($(($($part:ident $at:tt),*))*) => {$(
        impl<$($part: Argument),*> Argument for ($($part,)*) {
            const WORDS: usize = 0 $(+ $part::WORDS)*;

            fn push(self, words: &mut Words<'_>) -> Result<()> {
                $(self.$at.push(words)?;)*
                Ok(())
            }
        }
    )*};
}

impl_tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
}
