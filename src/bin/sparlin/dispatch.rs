//! From the command line's choices to the types that generic code needs.

use anyhow::{Result, bail};
use sparlin::{Backend, Complex32, Complex64, Cpu, Index, Scalar, SimdLevel};

use crate::args::{Common, Device, ScalarType, Simd, spelling};
use crate::inputs::Inputs;

#[cfg(not(feature = "cuda"))]
pub const NO_CUDA: &str = "this build has no CUDA backend; build it with `--features cuda`";

/// Work that is generic over the scalar type, the index type and the backend.
pub trait Job {
    fn run<T: Scalar, I: Index, B: Backend>(
        &self,
        on: &B,
        inputs: Inputs,
        scalar: ScalarType,
    ) -> Result<()>;
}

pub fn scalar_type(
    common: &Common,
    has_complex_input: bool,
    scalars: &[Complex64],
) -> Result<ScalarType> {
    let complex_scalar = scalars.iter().find(|scalar| scalar.im != 0.0);
    let natural = if has_complex_input || complex_scalar.is_some() {
        ScalarType::C64
    } else {
        ScalarType::F64
    };
    let scalar = common.scalar.unwrap_or(natural);
    if let (Some(value), ScalarType::F32 | ScalarType::F64) = (complex_scalar, scalar) {
        bail!(
            "the scalar {value} is complex, so it cannot be used with --type {}",
            spelling(scalar)
        );
    }
    let outgrows_single = |part: f64| {
        part.is_finite() && part != 0.0 && (part as f32 == 0.0 || (part as f32).is_infinite())
    };
    let extreme = scalars
        .iter()
        .flat_map(|scalar| [scalar.re, scalar.im])
        .find(|&part| outgrows_single(part));
    if let (Some(part), ScalarType::F32 | ScalarType::C32) = (extreme, scalar) {
        bail!("the scalar {part:e} is beyond the range of --type {}", spelling(scalar));
    }
    Ok(scalar)
}

pub fn run(common: &Common, inputs: Inputs, scalars: &[Complex64], job: &impl Job) -> Result<()> {
    let scalar = scalar_type(common, inputs.any_complex(), scalars)?;
    match common.device {
        Device::Cpu => on_backend(&with_simd(Cpu::new(), common.simd)?, inputs, scalar, job),
        #[cfg(feature = "cuda")]
        Device::Cuda => on_backend(&sparlin::Cuda::new(0)?, inputs, scalar, job),
        #[cfg(not(feature = "cuda"))]
        Device::Cuda => bail!(NO_CUDA),
    }
}

pub fn with_simd(cpu: Cpu, simd: Option<Simd>) -> sparlin::Result<Cpu> {
    match simd {
        None => Ok(cpu),
        Some(Simd::Portable) => cpu.with_simd(SimdLevel::Portable),
        Some(Simd::Avx2) => cpu.with_simd(SimdLevel::Avx2),
        Some(Simd::Avx512) => cpu.with_simd(SimdLevel::Avx512),
    }
}

fn on_backend<B: Backend>(
    on: &B,
    inputs: Inputs,
    scalar: ScalarType,
    job: &impl Job,
) -> Result<()> {
    macro_rules! with_index {
        ($T:ty) => {
            match inputs.need_wide_indices() {
                false => job.run::<$T, i32, B>(on, inputs, scalar),
                true => job.run::<$T, i64, B>(on, inputs, scalar),
            }
        };
    }
    match scalar {
        ScalarType::F32 => with_index!(f32),
        ScalarType::F64 => with_index!(f64),
        ScalarType::C32 => with_index!(Complex32),
        ScalarType::C64 => with_index!(Complex64),
    }
}
