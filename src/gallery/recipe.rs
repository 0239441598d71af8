//! Generating any run of a matrix's rows, without the others.

use std::ops::Range;

use fastrand::Rng;

use super::{SEED, random_value};
use crate::base::{Error, Index, IndexBase, Result, Scalar, Width};
use crate::device::Cpu;
use crate::host::limit::HOST;
use crate::matrix::{Coo, Csr, Geometry, Pattern, validate};

/// A matrix of the gallery.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Recipe {
    Stencil7 { n: usize },
    Blocks { n: usize, dim: usize },
    Uniform { shape: (usize, usize), per_row: usize },
    Rmat { scale: u32, per_row: usize },
    Hubs { n: usize, full: usize },
    Pruned { shape: (usize, usize), percent: usize },
}

/// Some rows, whose values are still zero.
pub(crate) struct Blank<T: Scalar, I> {
    pub matrix: Csr<T, I>,
    /// Where the whole matrix's values start.
    random: Rng,
}

impl<T: Scalar, I: Index> Blank<T, I> {
    pub fn fill(mut self, entries_before: usize) -> Csr<T, I> {
        (0..entries_before).for_each(|_| _ = random_value::<T>(&mut self.random));
        self.matrix.values_mut().fill_with(|| random_value(&mut self.random));
        self.matrix
    }
}

impl Recipe {
    pub fn shape(self) -> Result<(usize, usize)> {
        let cube = |n: usize| (n as u128).saturating_pow(3);
        let rows = match self {
            Self::Stencil7 { n } => cube(n),
            Self::Blocks { n, dim } => cube(n).saturating_mul(dim as u128),
            Self::Uniform { shape, .. } | Self::Pruned { shape, .. } => return Ok(shape),
            Self::Hubs { n, .. } => n as u128,
            Self::Rmat { scale, .. } => 1 << scale.min(64),
        };
        let too_large = |_| Error::invalid("that matrix would have 2⁶⁴ rows or more");
        usize::try_from(rows).map(|order| (order, order)).map_err(too_large)
    }

    pub(super) fn whole<T: Scalar, I: Index>(self) -> Result<Csr<T, I>> {
        Ok(self.rows(0..self.shape()?.0)?.fill(0))
    }

    pub fn rows<T: Scalar, I: Index>(self, rows: Range<usize>) -> Result<Blank<T, I>> {
        let shape = self.shape()?;
        validate::dimensions::<I>(shape)?;
        let geometry = Geometry::scalar((rows.len(), shape.1));
        let (pattern, random) = self.pattern::<I>(rows, size_of::<T>())?;
        Ok(Blank { matrix: Csr::zeros_on(&Cpu::new(), pattern, geometry)?, random })
    }

    /// Also returns where the values start. There must be room for those too.
    fn pattern<I: Index>(
        self,
        rows: Range<usize>,
        value_bytes: usize,
    ) -> Result<(Pattern<Cpu>, Rng)> {
        let (_, cols) = self.shape()?;
        let by_rows = |(per_row, more): (u128, u128), row: &mut dyn Row| {
            let most_entries = per_row.saturating_mul(rows.len() as u128).saturating_add(more);
            HOST.check_room(most_entries, size_of::<I>() + value_bytes)?;
            Ok((
                from_rows::<I>(rows.clone(), cols, most_entries as usize, row)?,
                Rng::with_seed(SEED),
            ))
        };
        match self {
            Self::Stencil7 { n } => by_rows((7, 0), &mut stencil(n, 1, 1)),
            Self::Blocks { n, dim } => by_rows((27 * dim as u128, 0), &mut stencil(n, 3, dim)),
            Self::Uniform { per_row, .. } => {
                let mut row = uniform(cols, per_row.min(cols));
                (0..rows.start).for_each(|number| row(number, &mut |_| ()));
                by_rows((per_row.min(cols) as u128, 0), &mut row)
            }
            Self::Pruned { percent, .. } => {
                let mean = (cols as u128 * percent as u128).div_ceil(100);
                by_rows((mean + mean / 2 + 1, 0), &mut pruned(cols, percent))
            }
            Self::Hubs { n, full } => {
                let first_full = n.saturating_sub(full);
                let own = rows.end.saturating_sub(rows.start.max(first_full));
                by_rows((1, own as u128 * n as u128), &mut hubs(n, first_full))
            }
            Self::Rmat { scale, per_row } => rmat::<I>(rows, scale, per_row, value_bytes),
        }
    }
}

/// Pushes the columns of a row, in order.
trait Row: FnMut(usize, &mut dyn FnMut(usize)) {}

impl<F: FnMut(usize, &mut dyn FnMut(usize))> Row for F {}

/// Joins grid points that differ by one in at most `reach` of their three coordinates.
fn stencil(n: usize, reach: usize, dim: usize) -> impl Row {
    move |row: usize, push: &mut dyn FnMut(usize)| {
        let point = [row / dim / n / n, row / dim / n % n, row / dim % n];
        let near = |axis: usize| point[axis].saturating_sub(1)..n.min(point[axis] + 2);
        for z in near(0) {
            for y in near(1) {
                for x in near(2) {
                    let moved =
                        [z, y, x].iter().zip(point).filter(|&(&to, from)| to != from).count();
                    if moved <= reach {
                        let first = ((z * n + y) * n + x) * dim;
                        (first..first + dim).for_each(&mut *push);
                    }
                }
            }
        }
    }
}

fn hubs(n: usize, first_full: usize) -> impl Row {
    move |row: usize, push: &mut dyn FnMut(usize)| {
        (if row < first_full { row..row + 1 } else { 0..n }).for_each(push)
    }
}

/// Rows differ from the mean by up to a half, as pruning by magnitude leaves them.
fn pruned(cols: usize, percent: usize) -> impl Row {
    move |row: usize, push: &mut dyn FnMut(usize)| {
        let mut random = Rng::with_seed(SEED ^ row as u64).fork();
        let mean = cols as f64 * percent as f64 / 100.0;
        let spread = (mean / 2.0).min(cols as f64 - mean) * (2.0 * random.f64() - 1.0);
        let mut wanted = (mean + spread + random.f64()) as usize;
        // Selection sampling, which gives the columns in order.
        for column in 0..cols {
            if wanted == 0 {
                break;
            }
            if random.usize(..cols - column) < wanted {
                wanted -= 1;
                push(column);
            }
        }
    }
}

/// Rows must be asked for in turn.
fn uniform(n: usize, per_row: usize) -> impl Row {
    let (mut random, mut chosen) = (Rng::with_seed(SEED + 1), std::collections::BTreeSet::new());
    move |_: usize, push: &mut dyn FnMut(usize)| {
        // Floyd's sampling without replacement.
        for limit in n - per_row..n {
            if !chosen.insert(random.usize(..=limit)) {
                chosen.insert(limit);
            }
        }
        std::mem::take(&mut chosen).into_iter().for_each(push);
    }
}

fn rmat<I: Index>(
    wanted: Range<usize>,
    scale: u32,
    per_row: usize,
    value_bytes: usize,
) -> Result<(Pattern<Cpu>, Rng)> {
    let expected = wanted.len() as u128 * per_row as u128;
    HOST.check_room(expected, 2 * size_of::<I>() + value_bytes)?;
    let (n, mut random) = (1 << scale, Rng::with_seed(SEED + 2));
    let mut names = HOST.collect((0..n).map(I::Width::new))?;
    random.shuffle(&mut names);

    let [mut rows, mut columns] =
        [HOST.with_capacity(expected as _)?, HOST.with_capacity(expected as _)?];
    for _ in 0..n as u128 * per_row as u128 {
        let (mut row, mut column) = (0, 0);
        for _ in 0..scale {
            // The quadrants get 57, 19, 19 and 5 in a hundred.
            let draw = random.u32(..100);
            let quadrant =
                usize::from(draw >= 57) + usize::from(draw >= 76) + usize::from(draw >= 95);
            (row, column) = (2 * row + quadrant / 2, 2 * column + quadrant % 2);
        }
        if wanted.contains(&names[row].get()) {
            HOST.make_room(&mut rows, 1).and(HOST.make_room(&mut columns, 1))?;
            rows.push(I::Width::new(names[row].get() - wanted.start));
            columns.push(names[column]);
        }
    }
    let (zeros, [rows, columns]) =
        (HOST.zeros(rows.len())?, [rows, columns].map(bytemuck::cast_vec));
    let graph = Coo::<f32, I>::new((wanted.len(), n), rows, columns, zeros, IndexBase::Zero)?;
    Ok((graph.view().to_csr()?.pattern, random))
}

fn from_rows<I: Index>(
    rows: Range<usize>,
    cols: usize,
    most_entries: usize,
    row: &mut dyn Row,
) -> Result<Pattern<Cpu>> {
    let shape = (rows.len(), cols);
    let mut columns: Vec<I::Width> = HOST.with_capacity(most_entries)?;
    let mut offsets: Vec<usize> = HOST.with_capacity(rows.len() + 1)?;
    offsets.push(0);
    for number in rows {
        row(number, &mut |column| columns.push(I::Width::new(column)));
        offsets.push(columns.len());
    }
    let (zeros, columns) = (HOST.zeros(columns.len())?, bytemuck::cast_vec(columns));
    let matrix: Csr<f32, I> = if I::check_fits(zeros.len()).is_ok() {
        let offsets = HOST.collect(offsets.into_iter().map(I::Width::new))?;
        Csr::new(shape, bytemuck::cast_vec::<_, I>(offsets), columns, zeros, IndexBase::Zero)?
    } else {
        Csr::new(shape, offsets, columns, zeros, IndexBase::Zero)?
    };
    Ok(matrix.pattern)
}
