//! Multigrid's coarse matrix `R·A·P` over time steps. After the first, nothing is allocated.
//!
//! `cargo run --release [--features cuda] --example multigrid [FILE]`

use std::alloc::System;

use sparlin::io::Reader;
use sparlin::{Backend, Cpu, Csr, Dense, Layout, Result, Side, Structure};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const STEPS: usize = 10;
const DECAY: f64 = 0.9;

/// The prolongation P. A row that is in no aggregate yet starts one, with its free neighbours.
fn aggregate(a: &Csr<f64>) -> Result<Csr<f64>> {
    let (mut owners, mut count) = (vec![None; a.shape().0], 0);
    for row in 0..owners.len() {
        if owners[row].is_none() {
            let neighbours = a.row(row).unwrap_or_default().0.iter().map(|&column| column as usize);
            for member in neighbours.chain([row]) {
                owners.get_mut(member).map(|owner| owner.get_or_insert(count));
            }
            count += 1;
        }
    }
    let entries = owners.iter().flatten().enumerate().map(|(row, &owner)| (row, owner, 1.0));
    Csr::from_triplets((owners.len(), count), entries)
}

fn coarsen<B: Backend>(on: &B, fine: &Csr<f64>) -> Result<String> {
    let (mut a, p) = (fine.upload(on)?, aggregate(fine)?.upload(on)?);
    let decay = Dense::from_fn((a.shape().0, 1), Layout::RowMajor, |_, _| DECAY)?.upload(on)?;
    let transposition = on.analyze_materialize(p.transpose())?;
    let (mut r, right) = (transposition.zeros(on)?, on.analyze_spgemm(&a, &p)?);
    let mut ap = right.zeros(on)?;
    let left = on.analyze_spgemm(&r, &ap)?;
    let mut coarse = left.zeros(on)?;

    let mut step = || {
        on.scale_by_diagonal(Side::Left, &decay, &mut a)?;
        on.materialize_into(&transposition, p.transpose(), &mut r)?;
        on.spgemm_into(&right, 1.0, &a, &p, &mut ap)?;
        on.spgemm_into(&left, 1.0, &r, &ap, &mut coarse)
    };
    step()?;
    let later = Region::new(HEAP);
    (1..STEPS).try_for_each(|_| step())?;
    let allocations = later.change().allocations + later.change().reallocations;

    // Each row of P sums to one, so the coarse entries sum to what the fine ones do.
    let expected = fine.values().iter().sum::<f64>() * DECAY.powi(STEPS as i32);
    let found: f64 = coarse.download(on)?.values().iter().sum();
    Ok(format!(
        "{} coarse rows that sum to {found:.6e} (expected {expected:.6e}); {allocations} allocations after the first step",
        coarse.shape().0
    ))
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("data/poisson.mtx".into());
    let a = Reader::open(path)?.read_csr()?;
    // A call from outside the pool allocates to wake rayon's threads, and so do they as they start.
    rayon::broadcast(|_| rayon::yield_now());
    rayon::scope(|_| {
        println!("CPU: {}", coarsen(&Cpu::new(), &a)?);
        #[cfg(feature = "cuda")]
        println!("GPU: {}", coarsen(&sparlin::Cuda::new(0)?, &a)?);
        Ok(())
    })
}
