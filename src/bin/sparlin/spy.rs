//! The `spy` verb: a picture of the pattern, in braille dots or as a PNG.

use std::io::{Write, stdout};

use anyhow::{Context, Result};
use sparlin::{Index, Scalar};

use crate::args::Spy;
use crate::positions::Positions;

/// Dots along the longer side; a braille character is two wide and four high.
const TERMINAL_DOTS: usize = 128;
const PICTURE_PIXELS: usize = 1024;

/// How many entries fall on each dot.
struct Raster {
    height: usize,
    width: usize,
    counts: Vec<u64>,
}

pub fn run<T: Scalar, I: Index>(args: &Spy, a: &Positions<T, I>) -> Result<()> {
    let (rows, cols) = a.shape;
    let Some(path) = &args.output else {
        let drawing = Raster::new(a, TERMINAL_DOTS.min(rows.max(cols).saturating_mul(4))).braille();
        return Ok(writeln!(stdout(), "{drawing}{rows} × {cols}, {} entries", a.matrix.nnz())?);
    };
    let picture = Raster::new(a, PICTURE_PIXELS).png()?;
    if path == "-" {
        return Ok(stdout().write_all(&picture).and_then(|()| stdout().flush())?);
    }
    sparlin::io::write_atomically(path, &mut |file| Ok(file.write_all(&picture)?))
        .with_context(|| crate::output::cannot_write(path))
}

impl Raster {
    fn new<T: Scalar, I: Index>(a: &Positions<T, I>, longer_side: usize) -> Self {
        let (rows, cols) = a.shape;
        let scale = |index: usize| {
            (index as u128 * longer_side as u128 / rows.max(cols).max(1) as u128) as usize
        };
        let (height, width) = (scale(rows).max(1), scale(cols).max(1));
        // An entry covers at least one dot, and several if the matrix is small.
        let dots = |index: usize, len: usize| {
            let first = scale(index).min(len - 1);
            first..scale(index + 1).clamp(first + 1, len)
        };
        let mut counts = vec![0; height * width];
        for (row, column) in a.iter() {
            for y in dots(row, height) {
                dots(column, width).for_each(|x| counts[y * width + x] += 1);
            }
        }
        Self { height, width, counts }
    }

    fn braille(&self) -> String {
        const DOT_BITS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
        let is_set =
            |y, x| y < self.height && x < self.width && self.counts[y * self.width + x] > 0;
        let cell = |top: usize, left: usize| {
            let dots = (0..8).filter(|dot| is_set(top + dot / 2, left + dot % 2));
            char::from_u32(0x2800 + dots.map(|dot| DOT_BITS[dot / 2][dot % 2]).sum::<u32>())
        };
        let line =
            |top| (0..self.width).step_by(2).filter_map(|left| cell(top, left)).collect::<String>();
        let lines: String =
            (0..self.height).step_by(4).map(|top| format!("│{}│\n", line(top))).collect();
        let rule = "─".repeat(self.width.div_ceil(2));
        format!("┌{rule}┐\n{lines}└{rule}┘\n")
    }

    /// White where there is nothing, and darker with the logarithm of the count.
    fn png(&self) -> Result<Vec<u8>> {
        let densest = (self.counts.iter().copied().max().unwrap_or(0) as f64).ln_1p();
        let shade = |&count: &u64| {
            if count == 0 { 255 } else { (180.0 * (1.0 - (count as f64).ln_1p() / densest)) as u8 }
        };
        let mut picture = Vec::new();
        let mut writer = png::Encoder::new(&mut picture, self.width as u32, self.height as u32)
            .write_header()?;
        writer.write_image_data(&self.counts.iter().map(shade).collect::<Vec<_>>())?;
        writer.finish()?;
        Ok(picture)
    }
}
