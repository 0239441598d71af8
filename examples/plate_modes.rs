//! The six lowest vibration modes of a square plate that is clamped all round, as a picture.
//!
//! `cargo run --release --example plate_modes [PICTURE.svg]`

use std::fmt::Write;

use sparlin::solvers::eigen::Eigs;
use sparlin::{Backend, Cpu, Csr, Dense, Result, gallery};

/// The inner points along a side.
const SIDE: usize = 60;

/// Bending is the Laplacian twice over. A clamped edge mirrors the points next to it.
fn stiffness(cpu: &Cpu) -> Result<Csr<f64>> {
    let laplacian: Csr<f64> = gallery::diffusion([SIDE; 2], |_, _| 1.0)?;
    let edges = |point: usize| {
        [point % SIDE, point / SIDE].iter().filter(|&&it| it == 0 || it == SIDE - 1).count()
    };
    let clamps = Csr::from_triplets(
        laplacian.shape(),
        (0..SIDE * SIDE).map(|it| (it, it, 2.0 * edges(it) as f64)),
    )?;
    cpu.spgemm_add(1.0, &laplacian, &laplacian, 1.0, &clamps)
}

fn picture(frequencies: &[f64], shapes: &Dense<f64>) -> String {
    let (across, down) = (SIDE + 6, SIDE + 12);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='-6 -4 {} {}'>\n",
        3 * across + 6,
        2 * down + 4
    );
    for (mode, frequency) in frequencies.iter().enumerate() {
        let (left, top) = (mode % 3 * across, mode / 3 * down);
        let peak = (0..SIDE * SIDE).map(|point| shapes[(point, mode)].abs()).fold(0.0, f64::max);
        for point in 0..SIDE * SIDE {
            let (x, y, height) =
                (left + point % SIDE, top + point / SIDE, shapes[(point, mode)] / peak);
            let (hue, lightness) =
                (if height > 0.0 { 10 } else { 220 }, 95.0 - 50.0 * height.abs());
            _ = writeln!(
                svg,
                "<rect x='{x}' y='{y}' width='1.1' height='1.1' fill='hsl({hue},80%,{lightness:.0}%)'/>"
            );
        }
        _ = writeln!(
            svg,
            "<text x='{left}' y='{}' font-size='5'>frequency {frequency:.1}</text>",
            top + SIDE + 6
        );
    }
    svg + "</svg>\n"
}

fn main() -> Result<()> {
    let cpu = Cpu::new();
    let modes = Eigs::smallest(6).solve(&cpu, &stiffness(&cpu)?)?;
    assert!(modes.converged);
    let frequencies: Vec<_> =
        modes.values.iter().map(|value| value.sqrt() * ((SIDE + 1) * (SIDE + 1)) as f64).collect();
    println!("The frequencies are {frequencies:.1?}. For the true plate, the first is 35.99.");

    let path = std::env::args().nth(1).unwrap_or("modes.svg".into());
    std::fs::write(&path, picture(&frequencies, &modes.vectors))?;
    println!("The picture is in {path}");
    Ok(())
}
