//! Backends, test data, and short ways to write small matrices.

use std::path::PathBuf;

use sparlin::{Backend, Cpu, Csr, Dense, Layout, Scalar, SimdLevel};

/// A handle for each SIMD level, with more threads than most test machines have cores.
pub fn cpus() -> impl Iterator<Item = Cpu> {
    SimdLevel::available().map(|level| Cpu::with_threads(3).unwrap().with_simd(level).unwrap())
}

#[cfg(feature = "cuda")]
pub fn gpu() -> &'static sparlin::Cuda {
    static GPU: std::sync::OnceLock<sparlin::Cuda> = std::sync::OnceLock::new();
    GPU.get_or_init(|| sparlin::Cuda::new(0).unwrap())
}

#[cfg(not(feature = "cuda"))]
pub fn gpu() -> &'static Cpu {
    panic!("GPU tests need `--features cuda`")
}

/// A folder of the outside test data.
pub fn test_data(folder: &str) -> PathBuf {
    let root = std::env::var_os("SPARLIN_TEST_DATA").expect("SPARLIN_TEST_DATA is not set");
    let path = PathBuf::from(root).join(folder);
    assert!(path.is_dir(), "SPARLIN_TEST_DATA is wrong: {} is no folder", path.display());
    path
}

/// The `sparlin` command.
#[cfg(feature = "cli")]
pub fn program() -> String {
    std::env::var("SPARLIN_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_sparlin").into())
}

pub fn dense<B: Backend, const N: usize>(on: &B, rows: &[[f64; N]]) -> Dense<f64, B> {
    Dense::from_vec((rows.len(), N), Layout::RowMajor, rows.concat()).unwrap().upload(on).unwrap()
}

/// Zeros are not stored.
pub fn sparse<B: Backend, const N: usize>(on: &B, rows: &[[f64; N]]) -> Csr<f64, i32, B> {
    dense(&Cpu::new(), rows).view().to_csr().unwrap().upload(on).unwrap()
}

pub fn stored<B: Backend>(
    on: &B,
    shape: (usize, usize),
    entries: &[(usize, usize, f64)],
) -> Csr<f64, i32, B> {
    Csr::from_triplets(shape, entries.iter().copied()).unwrap().upload(on).unwrap()
}

/// In storage order.
pub fn elements<T: Scalar, B: Backend>(on: &B, matrix: &Dense<T, B>) -> Vec<T> {
    matrix.download(on).unwrap().into_vec()
}

pub fn arrays<B: Backend>(on: &B, matrix: &Csr<f64, i32, B>) -> (Vec<i32>, Vec<i32>, Vec<f64>) {
    matrix.download(on).unwrap().into_arrays().unwrap()
}

pub fn bits<T: Scalar>(values: &[T]) -> Vec<[u64; 2]> {
    values
        .iter()
        .map(|value| value.to_complex64())
        .map(|z| [z.re.to_bits(), z.im.to_bits()])
        .collect()
}

#[track_caller]
pub fn assert_fails<T>(result: sparlin::Result<T>, words: &str) {
    let message =
        result.err().unwrap_or_else(|| panic!("expected an error about `{words}`")).to_string();
    assert!(message.contains(words), "`{message}` does not say `{words}`");
}

/// A backend that can make another handle like itself, for a `level3::Handle` to own.
pub trait MakesHandles: Backend {
    fn another_handle(&self) -> Self;
}

impl MakesHandles for Cpu {
    fn another_handle(&self) -> Self {
        Cpu::new().with_simd(self.simd()).unwrap()
    }
}

#[cfg(feature = "cuda")]
impl MakesHandles for sparlin::Cuda {
    fn another_handle(&self) -> Self {
        Self::new(0).unwrap()
    }
}
