//! Tells three spiral arms apart by the lowest eigenvectors of their graph's Laplacian, and draws them.
//!
//! `cargo run --release --example spectral_clustering [PICTURE.svg]`

use std::f64::consts::TAU;
use std::fmt::Write;

use sparlin::solvers::eigen::Eigs;
use sparlin::{Backend, Build, Cpu, Csr, Dense, Reduce, Reduction, Result, gallery};

const ARMS: usize = 3;
const POINTS: usize = 900;

/// Points that are further apart than a few times this are no neighbours.
const REACH: f64 = 0.05;

/// The points belong to the arms in turn.
fn position(point: usize) -> [f64; 2] {
    let along = (point as f64 / POINTS as f64).sqrt();
    let (radius, angle) =
        (0.2 + 0.7 * along, TAU * (0.7 * along + (point % ARMS) as f64 / ARMS as f64));
    let noise = |axis: usize| 0.04 * gallery::random_element::<f64>(2 * point + axis);
    [radius * angle.cos() + noise(0), radius * angle.sin() + noise(1)]
}

fn squared_distance(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| (one - other).powi(2)).sum()
}

/// A row for each point: its part in the lowest solutions of `(D − W)·x = λ·D·x`.
fn embedding(cpu: &Cpu, points: &[[f64; 2]]) -> Result<Dense<f64>> {
    let pairs = (0..POINTS).flat_map(|one| (0..POINTS).map(move |other| (one, other)));
    let weighted = pairs
        .map(|(i, j)| (i, j, (-squared_distance(&points[i], &points[j]) / (REACH * REACH)).exp()));
    let weights: Csr<f64> =
        Csr::from_triplets((POINTS, POINTS), weighted.filter(|it| it.2 > 1e-6))?;
    let degrees =
        cpu.diags((POINTS, POINTS), [(0, &cpu.reduce_rows(Reduction::Sum, &weights)?)])?;
    let found = Eigs::smallest(ARMS).solve_with_mass(
        cpu,
        &cpu.add(1.0, &degrees, -1.0, &weights)?,
        &degrees,
    )?;
    assert!(found.converged);
    Ok(found.vectors)
}

/// Each centre is the row that is furthest from those before it, and each row joins the nearest.
fn clusters(embedding: &Dense<f64>) -> Vec<usize> {
    let rows: Vec<_> = embedding.as_slice().chunks(ARMS).collect();
    let nearest = |row: &[f64], centres: &[&[f64]]| {
        let distances = centres.iter().map(|centre| squared_distance(row, centre)).enumerate();
        distances.min_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default()
    };
    let mut centres = vec![rows[0]];
    while centres.len() < ARMS {
        centres.extend(
            rows.iter().max_by(|one, other| {
                nearest(one, &centres).1.total_cmp(&nearest(other, &centres).1)
            }),
        );
    }
    rows.iter().map(|row| nearest(row, &centres).0).collect()
}

fn main() -> Result<()> {
    let points: Vec<_> = (0..POINTS).map(position).collect();
    let clusters = clusters(&embedding(&Cpu::new(), &points)?);
    let right = (0..POINTS)
        .filter(|&point| clusters[point] == clusters[POINTS - ARMS + point % ARMS])
        .count();
    let sizes = [0, 1, 2].map(|own| clusters.iter().filter(|&&it| it == own).count());
    println!("{right} of {POINTS} points are with their own arm, in clusters of {sizes:?}");

    let mut svg = String::from("<svg xmlns='http://www.w3.org/2000/svg' viewBox='-1 -1 2 2'>\n");
    for ([x, y], cluster) in points.iter().zip(clusters) {
        _ = writeln!(
            svg,
            "<circle cx='{x:.3}' cy='{y:.3}' r='.012' fill='hsl({},70%,45%)'/>",
            10 + 110 * cluster
        );
    }
    let path = std::env::args().nth(1).unwrap_or("clusters.svg".into());
    std::fs::write(&path, svg + "</svg>\n")?;
    println!("The picture is in {path}");
    Ok(())
}
