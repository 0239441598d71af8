//! cuSPARSE and cuBLAS, loaded at run time, and device memory for them.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Context as _, Result, ensure};
use bytemuck::Pod;
use cust::context::{Context, CurrentContext};
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use libloading::Library;

pub struct Cusparse {
    pub handle: usize,
    pub blas_handle: usize,
    routines: RefCell<HashMap<&'static str, usize>>,
    stream: Stream,
    libraries: [Library; 2],
    _context: Context,
}

/// One of cuSPARSE's descriptors or infos.
pub struct Object<'c> {
    cusparse: &'c Cusparse,
    pub at: usize,
    destroy: &'static str,
}

/// Bytes on the device.
#[derive(Default)]
pub struct Array(Option<DeviceBuffer<u8>>);

pub fn address<T>(value: &T) -> usize {
    std::ptr::from_ref(value) as usize
}

fn open(name: &str) -> Result<Library> {
    let paths =
        [format!("{name}.12"), format!("{name}.13"), format!("/usr/local/cuda/lib64/{name}")];
    // SAFETY: loading these libraries runs nothing that has preconditions.
    let library = paths.iter().find_map(|path| unsafe { Library::new(path) }.ok());
    library.with_context(|| format!("{name} is not installed"))
}

impl Cusparse {
    pub fn load() -> Result<Self> {
        let _context = cust::quick_init()?;
        let libraries = [open("libcusparse.so")?, open("libcublas.so")?];
        let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
        let mut cusparse = Self {
            handle: 0,
            blas_handle: 0,
            routines: RefCell::default(),
            stream,
            libraries,
            _context,
        };
        cusparse.handle = cusparse.fetch("cusparseCreate", &[], &[])?;
        cusparse.blas_handle = cusparse.fetch("cublasCreate_v2", &[], &[])?;
        let stream = cusparse.stream.as_inner() as usize;
        cusparse.call("cusparseSetStream", &[&[cusparse.handle, stream]])?;
        cusparse.call("cublasSetStream_v2", &[&[cusparse.blas_handle, stream]])?;
        Ok(cusparse)
    }

    /// All arguments but one float are integers or pointers. 64-bit Unix passes each of those in a
    /// word of its own, floats apart, and lets the callee ignore extra ones. So one signature serves.
    pub fn call_with_float(
        &self,
        name: &'static str,
        float: f32,
        arguments: &[&[usize]],
    ) -> Result<()> {
        let mut routines = self.routines.borrow_mut();
        if !routines.contains_key(name) {
            let library = &self.libraries[usize::from(name.starts_with("cublas"))];
            // SAFETY: the symbol is read only as an address.
            routines.insert(name, *unsafe { library.get::<usize>(name) }?);
        }
        let mut words = arguments.iter().copied().flatten().copied();
        macro_rules! call {
            ($($word:ident)*) => {{
                type Routine = unsafe extern "C" fn(f32, $($word),*) -> i32;
                // SAFETY: as said above, and each caller passes what cuSPARSE documents.
                unsafe { std::mem::transmute::<usize, Routine>(routines[name])(float, $(words.next().unwrap_or($word::MIN)),*) }
            }};
        }
        let status = call!(
            usize usize usize usize usize usize usize usize usize usize
            usize usize usize usize usize usize usize usize usize usize
        );
        ensure!(status == 0, "{name} failed with status {status}");
        Ok(())
    }

    pub fn call(&self, name: &'static str, arguments: &[&[usize]]) -> Result<()> {
        self.call_with_float(name, 0.0, arguments)
    }

    /// Some algorithms have no such step, and race without it. That is said, since it may slow them.
    pub fn preprocess(&self, name: &'static str, arguments: &[&[usize]]) {
        if let Err(error) = self.call(name, arguments) {
            eprintln!("not preprocessed: {error}");
        }
    }

    /// Calls a routine that writes one number, through a pointer between `before` and `after`.
    pub fn fetch(&self, name: &'static str, before: &[&[usize]], after: &[usize]) -> Result<usize> {
        let mut word = 0usize;
        self.call(name, &[&before.concat(), &[&raw mut word as usize], after])?;
        Ok(word)
    }

    pub fn create(
        &self,
        [create, destroy]: [&'static str; 2],
        arguments: &[usize],
    ) -> Result<Object<'_>> {
        Ok(Object { cusparse: self, at: self.fetch(create, &[], arguments)?, destroy })
    }

    pub fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    pub fn version(&self) -> Result<String> {
        let version = self.fetch("cusparseGetVersion", &[&[self.handle]], &[])?;
        Ok(format!("{}.{}.{}", version / 1000, version % 1000 / 100, version % 100))
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        _ = self.cusparse.call(self.destroy, &[&[self.at]]);
    }
}

impl Array {
    pub fn new<T: Pod>(host: &[T]) -> Result<Self> {
        let array = Self(Some(DeviceBuffer::from_slice(bytemuck::cast_slice(host))?));
        // The copy may still be under way, and cuSPARSE's stream would not wait for it.
        CurrentContext::synchronize()?;
        Ok(array)
    }

    /// Its address, once it has grown to `bytes` if it was smaller.
    pub fn reserve(&mut self, bytes: usize) -> Result<usize> {
        if self.0.as_ref().is_none_or(|buffer| buffer.len() < bytes) {
            self.0 = None;
            // SAFETY: any bytes are valid.
            self.0 = Some(unsafe { DeviceBuffer::uninitialized(bytes.max(1)) }?);
        }
        Ok(self.at())
    }

    pub fn at(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.as_device_ptr().as_raw() as usize)
    }

    pub fn read_into<T: Pod>(&self, host: &mut [T]) -> Result<()> {
        let host: &mut [u8] = bytemuck::cast_slice_mut(host);
        Ok(self.0.as_ref().context("the array is empty")?.index(..host.len()).copy_to(host)?)
    }

    pub fn read<T: Pod>(&self, len: usize) -> Result<Vec<T>> {
        let mut host = bytemuck::zeroed_vec(len);
        self.read_into(&mut host).map(|()| host)
    }

    /// Copies all of `other`, and waits.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        let (to, from) = self.0.as_mut().zip(other.0.as_ref()).context("an array is empty")?;
        to.copy_from(from)?;
        Ok(CurrentContext::synchronize()?)
    }
}
