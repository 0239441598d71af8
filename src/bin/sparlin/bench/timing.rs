//! Timing a case, and the work that it amounts to.

use std::time::Instant;

use sparlin::{Backend, Dense, Result, Scalar};

use super::check::{self, Matrix, Verdict};

const LEAST_RUNS: usize = 3;
const MOST_RUNS: usize = 1000;
const SECONDS_PER_CASE: f64 = 0.5;

/// Times are in seconds.
#[derive(Default)]
pub struct Measurement {
    /// Analysis and `prepare`.
    pub setup: f64,
    /// The first call from nothing, with cold caches and kernels still to load.
    pub first: f64,
    /// Ascending.
    pub times: Vec<f64>,
    pub flops: f64,
    /// The least that must move: each input read once, and each output written once.
    pub bytes: f64,
    pub verdict: Verdict,
}

impl Measurement {
    pub fn min(&self) -> f64 {
        self.times[0]
    }

    pub fn median(&self) -> f64 {
        self.times[self.times.len() / 2]
    }
}

/// Writes its second argument from its first.
pub type DenseCall<'a, T, B> = dyn Fn(&Dense<T, B>, &mut Dense<T, B>) -> Result<()> + 'a;

/// A product or a solve with a dense result.
pub struct DenseCase<'a, T: Scalar, B: Backend> {
    pub a: &'a dyn Matrix,
    pub is_solve: bool,
    pub one_shot: &'a DenseCall<'a, T, B>,
    pub prepare: &'a dyn Fn() -> Result<Box<DenseCall<'a, T, B>>>,
}

impl<T: Scalar, B: Backend> DenseCase<'_, T, B> {
    pub fn measure(&self, on: &B, b: &Dense<T>) -> Result<Measurement> {
        let (a, cols) = (self.a, b.shape().1);
        let zeros = || Dense::zeros(on, (a.shape().0, cols), b.layout());
        let (given, mut x) = (b.upload(on)?, zeros()?);
        let ((), first) = timed(on, &mut || (self.one_shot)(&given, &mut x))?;
        let ((prepared, setup), mut x) = (timed(on, &mut || (self.prepare)())?, zeros()?);
        let times = repeat(on, &mut || prepared(&given, &mut x))?;
        let x = x.download(on)?;
        let (factor, product) = if self.is_solve { (&x, b) } else { (b, &x) };
        Ok(Measurement {
            setup,
            first,
            times,
            flops: flops::<T>(a.nnz() * cols),
            bytes: (a.bytes() + size_of_val(b.as_slice()) + size_of_val(x.as_slice())) as f64,
            verdict: check::dense_product(a, factor, product),
        })
    }
}

/// The wall clock runs until the device has finished.
pub fn timed<R>(on: &impl Backend, call: &mut dyn FnMut() -> Result<R>) -> Result<(R, f64)> {
    on.synchronize()?;
    let start = Instant::now();
    let result = call()?;
    on.synchronize()?;
    Ok((result, start.elapsed().as_secs_f64()))
}

pub fn repeat<R>(on: &impl Backend, call: &mut dyn FnMut() -> Result<R>) -> Result<Vec<f64>> {
    sorted_times(&mut || Ok(timed(on, call)?.1))
}

fn sorted_times(time: &mut dyn FnMut() -> Result<f64>) -> Result<Vec<f64>> {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < LEAST_RUNS
        || (times.len() < MOST_RUNS && start.elapsed().as_secs_f64() < SECONDS_PER_CASE)
    {
        times.push(time()?);
    }
    times.sort_by(f64::total_cmp);
    Ok(times)
}

pub fn flops<T: Scalar>(multiply_adds: usize) -> f64 {
    multiply_adds as f64 * if T::IS_COMPLEX { 8.0 } else { 2.0 }
}
