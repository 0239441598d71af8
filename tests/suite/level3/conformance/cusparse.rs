//! Just enough of NVIDIA's cuSPARSE, loaded at run time, to give it our inputs.

use std::sync::LazyLock;

use libloading::Library;
use sparlin::Scalar;

pub const ZERO_PIVOT: i32 = 9;

/// Calls a function of the driver, with words for arguments as in [`Cusparse::status`].
#[track_caller]
fn driver(name: &str, [first, second, third]: [usize; 3]) {
    // SAFETY: the driver may be loaded at any time.
    static DRIVER: LazyLock<Library> =
        LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());
    type Function = unsafe extern "C" fn(usize, usize, usize) -> i32;
    // SAFETY: each caller passes what the driver documents.
    let status = unsafe { DRIVER.get::<Function>(name).unwrap()(first, second, third) };
    assert_eq!(status, 0, "{name}");
}

/// An array on the device.
pub struct Array {
    address: usize,
    bytes: usize,
}

impl Array {
    pub fn new<T: bytemuck::Pod>(host: &[T]) -> Self {
        let (mut address, bytes) = (0usize, size_of_val(host));
        driver("cuMemAlloc_v2", [&raw mut address as usize, bytes.max(1), 0]);
        driver("cuMemcpyHtoD_v2", [address, host.as_ptr() as usize, bytes]);
        Self { address, bytes }
    }

    pub fn zeros(bytes: usize) -> Self {
        Self::new(&vec![0u8; bytes.max(1)])
    }

    pub fn at(&self) -> usize {
        self.address
    }

    pub fn read<T: bytemuck::Pod>(&self) -> Vec<T> {
        let mut bytes = vec![0u8; self.bytes];
        driver("cuMemcpyDtoH_v2", [bytes.as_mut_ptr() as usize, self.address, self.bytes]);
        bytemuck::pod_collect_to_vec(&bytes)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        driver("cuMemFree_v2", [self.address, 0, 0]);
    }
}

/// The address of a lasting copy, aligned as CUDA's complex numbers are and Rust's are not.
pub fn address<T: Copy>(value: &T) -> usize {
    #[repr(C, align(16))]
    struct Aligned<T>(T);
    Box::into_raw(Box::new(Aligned(*value))) as usize
}

/// The letter in a routine's name, and the `cudaDataType`.
pub fn type_codes<T: Scalar>() -> (char, usize) {
    match (T::IS_COMPLEX, size_of::<T>()) {
        (false, 4) => ('S', 0),
        (false, _) => ('D', 1),
        (true, 8) => ('C', 4),
        (true, _) => ('Z', 5),
    }
}

pub struct Cusparse {
    library: Library,
    pub handle: usize,
}

impl Cusparse {
    pub fn load() -> Self {
        let mut context = 0usize;
        driver("cuInit", [0; 3]);
        driver("cuDevicePrimaryCtxRetain", [&raw mut context as usize, 0, 0]);
        driver("cuCtxSetCurrent", [context, 0, 0]);
        let paths = ["libcusparse.so.12", "/usr/local/cuda/lib64/libcusparse.so"];
        // SAFETY: loading cuSPARSE runs nothing that has preconditions.
        let library = paths
            .iter()
            .find_map(|&path| unsafe { Library::new(path) }.ok())
            .expect("cuSPARSE is installed");
        let mut cusparse = Self { library, handle: 0 };
        cusparse.handle = cusparse.fetch("Create", &[], &[]);
        cusparse
    }

    /// Every argument is an integer or a pointer, and 64-bit Unix passes each of those in a word of
    /// its own and lets the callee ignore extra ones. So one signature serves.
    pub fn status(&self, name: &str, arguments: &[usize]) -> i32 {
        macro_rules! call {
            ($($at:literal)*) => {{
                type Routine = unsafe extern "C" fn($(word!($at)),*) -> i32;
                // SAFETY: as said above, and each test passes what cuSPARSE documents.
                unsafe {
                    let routine = self.library.get::<Routine>(format!("cusparse{name}").as_bytes()).unwrap();
                    routine($(arguments.get($at).copied().unwrap_or(0)),*)
                }
            }};
        }
        macro_rules! word {
            ($at:literal) => {
                usize
            };
        }
        call!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
    }

    #[track_caller]
    pub fn call(&self, name: &str, arguments: &[&[usize]]) {
        assert_eq!(self.status(name, &arguments.concat()), 0, "cusparse{name}");
    }

    /// Calls a routine that writes one word, through a pointer between `before` and `after`.
    #[track_caller]
    pub fn fetch(&self, name: &str, before: &[usize], after: &[usize]) -> usize {
        let mut word = 0usize;
        self.call(name, &[before, &[&raw mut word as usize], after]);
        word
    }

    pub fn descriptor(&self, base: usize, fill: usize, diag: usize) -> usize {
        let descriptor = self.fetch("CreateMatDescr", &[], &[]);
        for (setter, value) in
            [("SetMatIndexBase", base), ("SetMatFillMode", fill), ("SetMatDiagType", diag)]
        {
            self.call(setter, &[&[descriptor, value]]);
        }
        descriptor
    }
}
