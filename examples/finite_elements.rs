//! Heat in a plate with a hole: assembles linear triangles, imposes the temperatures of both rims,
//! solves, and draws the result.
//!
//! `cargo run --release [--features cuda] --example finite_elements [PICTURE.svg]`

use std::f64::consts::TAU;
use std::fmt::Write;

use sparlin::solvers::{Incomplete, Solver};
use sparlin::{Assembly, Backend, Build, Cpu, Dense, Layout, Result};

const RINGS: usize = 24;
const SPOKES: usize = 96;
const NODES: usize = RINGS * SPOKES;

/// The hole is off the plate's centre, and the nodes are numbered ring by ring from its rim outwards.
fn position(node: usize) -> [f64; 2] {
    let outwards = (node / SPOKES) as f64 / (RINGS - 1) as f64;
    let (radius, angle) = (0.2 + 0.8 * outwards, TAU * (node % SPOKES) as f64 / SPOKES as f64);
    [0.4 * (1.0 - outwards) + radius * angle.cos(), radius * angle.sin()]
}

fn triangles() -> impl Iterator<Item = [usize; 3]> {
    (0..NODES - SPOKES).flat_map(|node| {
        let next = node - node % SPOKES + (node + 1) % SPOKES;
        [[node, node + SPOKES, next + SPOKES], [node, next + SPOKES, next]]
    })
}

/// A triangle's matrix, row by row: the products of the sides that face its corners, over four times
/// its area.
fn stiffness(corners: [usize; 3]) -> [f64; 9] {
    let [a, b, c] = corners.map(position);
    let sides = [(b, c), (c, a), (a, b)].map(|(from, to)| [to[0] - from[0], to[1] - from[1]]);
    let area = (sides[0][0] * sides[1][1] - sides[0][1] * sides[1][0]).abs() / 2.0;
    std::array::from_fn(|at| {
        let (one, other) = (sides[at / 3], sides[at % 3]);
        (one[0] * other[0] + one[1] * other[1]) / (4.0 * area)
    })
}

/// The hole's rim is held at one, and the outer rim at zero.
fn temperatures<B: Backend>(on: &B) -> Result<Vec<f64>> {
    let assembly = Assembly::<i32>::from_elements(NODES, triangles())?.upload(on)?;
    let values = Dense::from(triangles().flat_map(stiffness).collect::<Vec<_>>()).upload(on)?;
    let mut a = assembly.zeros(on)?;
    on.assemble(&assembly, &values, &mut a)?;

    let rims: Vec<_> = (0..SPOKES).chain(NODES - SPOKES..NODES).collect();
    let held = Dense::from_fn((NODES, 1), Layout::RowMajor, |node, _| f64::from(node < SPOKES))?;
    let (mut x, mut b) = (held.upload(on)?, Dense::zeros(on, (NODES, 1), Layout::RowMajor)?);
    on.zero_rows_and_columns(&rims, 1.0, &x, &mut a, &mut b)?;

    let report = Solver::cg().solve(on, &a, &Incomplete::ic0(on, 0.0, &a)?, &b, &mut x)?;
    assert!(report.converged(), "{report:?}");
    println!("{NODES} nodes, solved in {} iterations", report.iterations());
    Ok(x.download(on)?.into_vec())
}

/// Between two circles, the temperature is that of a source and a sink at their common inverse points.
fn exact([x, y]: [f64; 2]) -> f64 {
    let middle: f64 = (1.0 + 0.4 * 0.4 - 0.2 * 0.2) / (2.0 * 0.4);
    let source = middle - (middle * middle - 1.0).sqrt();
    let potential =
        |x: f64, y: f64| ((x - source).hypot(y) / (1.0 - source * x).hypot(source * y)).ln();
    potential(x, y) / potential(0.6, 0.0)
}

fn picture(temperatures: &[f64]) -> String {
    let mut svg = String::from("<svg xmlns='http://www.w3.org/2000/svg' viewBox='-1 -1 2 2'>\n");
    for corners in triangles() {
        let heat = corners.iter().map(|&node| temperatures[node]).sum::<f64>() / 3.0;
        let points = corners.map(position).map(|[x, y]| format!("{x:.4},{y:.4}")).join(" ");
        let colour = format!("hsl({:.0},80%,55%)", 240.0 * (1.0 - heat));
        _ = writeln!(
            svg,
            "<polygon points='{points}' fill='{colour}' stroke='{colour}' stroke-width='.002'/>"
        );
    }
    svg + "</svg>\n"
}

fn main() -> Result<()> {
    #[cfg(feature = "cuda")]
    temperatures(&sparlin::Cuda::new(0)?)?;
    let found = temperatures(&Cpu::new())?;
    let errors = found.iter().enumerate().map(|(node, it)| (it - exact(position(node))).abs());
    println!("The largest error against the exact solution is {:.4}", errors.fold(0.0, f64::max));

    let path = std::env::args().nth(1).unwrap_or("plate.svg".into());
    std::fs::write(&path, picture(&found))?;
    println!("The picture is in {path}");
    Ok(())
}
