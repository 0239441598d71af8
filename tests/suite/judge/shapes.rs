//! Matrices shaped to reach each strategy of each backend, and their parallel paths.

use fastrand::Rng;
use sparlin::gallery;

use crate::judge::reference::{Model, small};

/// Mostly short rows, some empty, and a few of every greater length.
pub fn skewed(shape: (usize, usize), random: &mut Rng) -> Model {
    Model::random(shape, random, |row| match row % 1000 {
        997 => 3000,
        500 | 501 => 129 + row % 500,
        _ if row % 50 == 7 => 20 + row % 47,
        _ => row % 9,
    })
}

/// A 27-point stencil with two unknowns to a point.
pub fn mesh(side: usize, random: &mut Rng) -> Model {
    let pattern = gallery::blocks::<f32, i32>(side, 2).unwrap();
    Model::new(
        pattern.shape(),
        pattern.triplets().map(|(row, column, _)| (row, column, small(random))),
    )
}

/// Diagonals at some offsets, of which one entry in a hundred is out of line.
pub fn flawed_grid(n: usize, offsets: &[usize], random: &mut Rng) -> Model {
    let band = (0..n).flat_map(|row| offsets.iter().map(move |offset| (row, row + offset)));
    let entries =
        band.map(|(row, column)| (row, column + usize::from(random.u8(..100) == 0), small(random)));
    Model::new((n, n), entries.filter(|&(_, column, _)| column < n))
}

pub const BANDS: [&[usize]; 4] =
    [&[0], &[0, 1, 50], &[0, 1, 2, 3, 70, 71, 72, 73], &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]];

/// Short rows, but for some that are nearly full: the first, the last, and two side by side.
pub fn hubs((rows, cols): (usize, usize), random: &mut Rng) -> Model {
    let is_hub = |row| [0, rows / 2, rows / 2 + 1, rows - 1].contains(&row);
    Model::random((rows, cols), random, |row| if is_hub(row) { 2 * cols } else { row % 3 })
}

/// Rows that are all unlike, with runs of neighbouring columns that have gaps.
pub fn clustered(n: usize, random: &mut Rng) -> Model {
    let mut entries = Vec::new();
    for row in (0..n).flat_map(|row| [row; 3]) {
        let start = row + random.usize(..200);
        for column in start..start + 9 {
            if random.u8(..6) > 0 {
                entries.push((row, column % n, small(random)));
            }
        }
    }
    Model::new((n, n), entries)
}

/// Empty, small and oblong shapes, and one that threads share.
pub const SHAPES: [(usize, usize); 8] =
    [(0, 0), (0, 4), (3, 0), (1, 1), (9, 5), (30, 30), (4, 700), (700, 700)];
