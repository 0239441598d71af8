//! A graph attention layer in `f32` and `bf16`, checked against dense loops.
//!
//! `cargo run --release --features half[,cuda] --example graph_attention [FILE]`

use sparlin::io::Reader;
use sparlin::{Backend, Blas, Cpu, Csr, Dense, Layout, Result, Structure, Value, bf16, gallery};

const FEATURES: usize = 32;

/// `softmax(Q·Kᵀ / √d)·V`, where each vertex attends only to its neighbours.
fn attend<T: Value<Wide = f32>, B: Backend>(
    on: &B,
    graph: &Csr<f32>,
    inputs: &[Dense<f32>; 3],
) -> Result<Dense<T>> {
    let stored = |x: &Dense<f32>| {
        Dense::from_fn(x.shape(), x.layout(), |row, column| T::narrow(x[(row, column)]))?.upload(on)
    };
    let (queries, keys, values) = (stored(&inputs[0])?, stored(&inputs[1])?, stored(&inputs[2])?);
    let mut weights = graph.map(T::narrow)?.upload(on)?;
    let mut output = Dense::zeros(on, queries.shape(), Layout::RowMajor)?;

    on.sddmm((FEATURES as f32).sqrt().recip(), &queries, keys.transpose(), 0.0, &mut weights)?;
    on.softmax_rows(&mut weights)?;
    on.spmm(1.0, &weights, &values, 0.0, &mut output)?;
    output.download(on)
}

/// One row of the same, from a dense row of scores in which the missing edges are −∞.
fn dense_row(graph: &Csr<f32>, [queries, keys, values]: &[Dense<f32>; 3], row: usize) -> Vec<f64> {
    let score = |other| {
        let product: f64 =
            (0..FEATURES).map(|at| f64::from(queries[(row, at)] * keys[(other, at)])).sum();
        graph.get(row, other).map_or(f64::NEG_INFINITY, |_| product / (FEATURES as f64).sqrt())
    };
    let weights: Vec<f64> = (0..graph.shape().1).map(|other| score(other).exp()).collect();
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let term = |at, (other, weight): (usize, &f64)| weight / total * f64::from(values[(other, at)]);
    (0..FEATURES).map(|at| weights.iter().enumerate().map(|pair| term(at, pair)).sum()).collect()
}

/// The largest error in up to 128 rows, which must be within `allowed`.
fn error<T: Value<Wide = f32>>(
    found: &Dense<T>,
    expected: impl Fn(usize) -> Vec<f64>,
    allowed: f64,
) -> f64 {
    let (rows, mut largest) = (found.shape().0, 0.0f64);
    for row in (0..rows).step_by(rows.div_ceil(128).max(1)) {
        for (at, expected) in expected(row).into_iter().enumerate() {
            let error = (f64::from(found[(row, at)].widen()) - expected).abs();
            assert!(error <= allowed, "row {row} is off by {error}");
            largest = largest.max(error);
        }
    }
    largest
}

fn compare<B: Backend>(on: &B, graph: &Csr<f32>) -> Result<String> {
    let n = graph.shape().0;
    let features = gallery::random_dense::<f32>((n, FEATURES), Layout::RowMajor)?.upload(on)?;
    let parameters =
        gallery::random_dense((3 * FEATURES, FEATURES), Layout::RowMajor)?.upload(on)?;
    let project = |number: usize| {
        let own = parameters.view().submatrix((number * FEATURES, 0), (FEATURES, FEATURES))?;
        let mut projected = Dense::zeros(on, (n, FEATURES), Layout::RowMajor)?;
        on.gemm(0.5, &features, own, 0.0, &mut projected)?;
        projected.download(on)
    };
    let inputs = [project(0)?, project(1)?, project(2)?];

    let expected = |row| dense_row(graph, &inputs, row);
    let single = error(&attend::<f32, B>(on, graph, &inputs)?, expected, 1e-4);
    let half = error(&attend::<bf16, B>(on, graph, &inputs)?, expected, 0.05);
    Ok(format!("it agrees with the dense reference to {single:.1e} in f32, and {half:.1e} in bf16"))
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("data/poisson.mtx".into());
    let a = Reader::open(path)?.read_csr()?;
    println!("CPU: {}", compare(&Cpu::new(), &a)?);
    #[cfg(feature = "cuda")]
    println!("GPU: {}", compare(&sparlin::Cuda::new(0)?, &a)?);
    Ok(())
}
