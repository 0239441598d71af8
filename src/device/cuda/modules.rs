//! The embedded PTX, and the kernels in it.

use std::ffi::CStr;
use std::io::Read;
use std::marker::PhantomData;

use flate2::read::GzDecoder;

use super::driver::device_error;
use crate::base::Result;

/// For each scalar type's name, and whether columns are wide, a source's compressed PTX.
type Variants = [(&'static str, bool, &'static [u8])];

/// One compiled variant of a source in `cuda-kernels/`.
#[derive(Clone, Copy)]
pub(crate) struct Module {
    /// `None` if the source is not compiled for the type.
    packed: Option<&'static [u8]>,
}

/// A kernel, whose `Parameters` are written in the types of [`signature`](super::signature).
pub(crate) struct Kernel<Parameters> {
    pub(super) module: Module,
    pub(super) name: &'static CStr,
    parameters: PhantomData<Parameters>,
}

impl Module {
    pub(super) fn new(variants: &Variants, scalar: &str, wide: bool) -> Self {
        Self { packed: variants.iter().find(|it| (it.0, it.1) == (scalar, wide)).map(|it| it.2) }
    }

    /// Tells modules apart.
    pub(super) fn id(self) -> usize {
        self.packed.map_or(0, |packed| packed.as_ptr().addr())
    }

    /// The text ends in a zero byte, as the driver wants it.
    pub(super) fn ptx(self) -> Result<Vec<u8>> {
        let packed =
            self.packed.ok_or_else(|| device_error("there is no such kernel for this type"))?;
        let mut text = Vec::new();
        GzDecoder::new(packed).chain(&[0][..]).read_to_end(&mut text)?;
        Ok(text)
    }
}

impl<Parameters> Kernel<Parameters> {
    pub(super) fn new(module: Module, name: &'static CStr) -> Self {
        Self { module, name, parameters: PhantomData }
    }
}

impl<Parameters> Copy for Kernel<Parameters> {}

impl<Parameters> Clone for Kernel<Parameters> {
    fn clone(&self) -> Self {
        *self
    }
}
