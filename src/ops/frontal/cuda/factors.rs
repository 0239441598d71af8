//! The factors in a device's memory, and the room that making them takes.

use super::super::contract::{Inverse, PivotVisitor, Pivoting};
use super::super::source::Columns;
use super::super::tree::Tree;
use super::levels::{Extent, Record, lay_out, records_by_level};
use crate::base::{Plain, Result, Scalar};
use crate::device::cuda::kernels::frontal::{DEFINITE, GENERAL, HERMITIAN, SYMMETRIC};
use crate::device::cuda::memory::Buffer;
use crate::device::{Array, Cuda, Span, SpanMut, Storage};
use crate::host::limit::HOST;
use crate::host::lists::Lists;

pub(crate) struct Factors<T> {
    /// `Tree` in `cuda-kernels/frontal/front.cuh`.
    pub(super) tree: [Buffer<u32>; 3],
    /// From the deepest up.
    pub(super) levels: Vec<Level<T>>,
}

/// Invariant: after [`lay_out`](Self::lay_out), the arrays are as long as the extent says.
pub(super) struct Level<T> {
    pivoting: Pivoting,
    pub records: Vec<Record>,
    pub extent: Extent,
    pub on_device: Buffer<Record>,
    values: Buffer<T>,
    inverses: Buffer<T>,
    names: Buffer<u32>,
}

/// `Level` in `cuda-kernels/frontal/front.cuh`.
type LevelArgument<Records, Values, Handed, Names> =
    (Records, usize, usize, Values, Handed, Values, Names);

type In<'a, E> = Span<'a, E, Cuda>;
type Out<'a, E> = SpanMut<'a, E, Cuda>;

/// The lengths of a level's values, inverses and names.
fn lengths(extent: Extent, pivoting: Pivoting) -> [usize; 3] {
    [extent.factors, 2 * extent.candidates, pivoting.sides() * extent.rows]
}

/// The most that any level takes of something.
pub(super) fn most<T>(levels: &[Level<T>], of: impl Fn(Extent) -> usize) -> usize {
    levels.iter().map(|level| of(level.extent)).max().unwrap_or(0)
}

/// About the entries of the matrix that fronts take.
fn entry_count(tree: &Tree, a: Columns<'_>) -> usize {
    if tree.pivoting == Pivoting::General { a.items.len() } else { (a.items.len() + a.len()) / 2 }
}

pub(super) fn bytes<T>(tree: &Tree, a: Columns<'_>) -> Result<u128> {
    let (mut kept, mut updates, mut panels) = (entry_count(tree, a), 0, 0);
    let mut words = 2 * (tree.borders.items.len() + kept);
    for mut records in records_by_level(tree, |_| 0)? {
        let extent = lay_out(&mut records, &[], tree.pivoting.sides());
        let [values, inverses, names] = lengths(extent, tree.pivoting);
        kept += values + inverses;
        words += names + size_of_val(&records[..]) / size_of::<u32>();
        (updates, panels) = (extent.updates.max(updates), extent.panels.max(panels));
    }
    let elements = (kept + 2 * updates + panels + 2 * tree.rows()) as u128;
    Ok(elements * size_of::<T>() as u128 + (words * size_of::<u32>()) as u128)
}

/// For each row of each border, its place among the parent's planned rows. Also the row and the column there of each
/// front's entries.
fn places_in_fronts(tree: &Tree, a: Columns<'_>) -> Result<(Vec<u32>, Lists<[u32; 2]>)> {
    let count = tree.parents.len();
    let (mut places, mut of_borders) =
        (HOST.zeros(tree.rows())?, HOST.zeros(tree.borders.items.len())?);
    let mut entries =
        Lists { offsets: HOST.zeros(count + 1)?, items: HOST.with_capacity(a.items.len())? };
    let mut waiting = HOST.with_capacity::<usize>(count)?;
    for front in 0..count {
        tree.locate(front, &mut places);
        let children =
            std::iter::from_fn(|| waiting.pop_if(|it| tree.parents[*it] as usize == front));
        for at in children.flat_map(|child| tree.borders.range(child)) {
            of_borders[at] = places[tree.row_named(tree.borders.items[at]) as usize];
        }
        waiting.push(front);
        tree.visit_entries(a, front, |_, _, entry| {
            entries.items.push(entry.map(|it| places[it as usize]))
        });
        entries.offsets[front + 1] = entries.items.len();
    }
    Ok((of_borders, entries))
}

impl<T: Scalar> Factors<T> {
    pub(super) fn new(cuda: &Cuda, tree: &Tree, a: Columns<'_>) -> Result<Self> {
        // Levels hand their sums up the tree, and so have no use for ghosts.
        let borders =
            cuda.upload(&HOST.collect(tree.borders.items.iter().map(|&it| tree.row_named(it)))?)?;
        let (places, entries) = places_in_fronts(tree, a)?;
        let (pivoting, planned) =
            (tree.pivoting, records_by_level(tree, |front| entries.offsets[front])?);
        let mut levels = HOST.with_capacity(planned.len())?;
        for mut records in planned {
            let extent = lay_out(&mut records, &[], pivoting.sides());
            let [values, inverses, names] = lengths(extent, pivoting);
            levels.push(Level {
                on_device: cuda.allocate(records.len())?,
                values: cuda.allocate(values)?,
                inverses: cuda.allocate(inverses)?,
                names: cuda.allocate(names)?,
                pivoting,
                records,
                extent,
            });
        }
        let entries = cuda.upload(entries.items.as_flattened())?;
        Ok(Self { tree: [borders, cuda.upload(&places)?, entries], levels })
    }
}

fn fit<E: Plain>(cuda: &Cuda, buffer: &mut Buffer<E>, len: usize) -> Result<()> {
    if buffer.span().len() < len {
        // The old one goes first, in case there is no room for both.
        *buffer = cuda.allocate(0)?;
        *buffer = cuda.allocate(len)?;
    }
    Ok(())
}

impl<T: Scalar> Level<T> {
    /// Makes room for the pivots that the level `below` has put off.
    pub fn lay_out(&mut self, cuda: &Cuda, below: &[Record]) -> Result<()> {
        self.extent = lay_out(&mut self.records, below, self.pivoting.sides());
        let [values, inverses, names] = lengths(self.extent, self.pivoting);
        fit(cuda, &mut self.values, values)?;
        fit(cuda, &mut self.inverses, inverses)?;
        fit(cuda, &mut self.names, names)?;
        cuda.write(&self.records, self.on_device.span_mut())
    }

    /// How many of the first fronts include all with more than so many candidates, and what those take.
    pub fn reaching(&self, pivots: usize) -> Option<(usize, Extent)> {
        let count = 1 + self.records.iter().rposition(|it| it.candidates as usize > pivots)?;
        Some((count, self.records.get(count).map_or(self.extent, |next| next.before)))
    }

    pub fn for_reading<Handed>(
        &self,
        handed: Handed,
    ) -> LevelArgument<In<'_, Record>, In<'_, T>, Handed, In<'_, u32>> {
        let (values, inverses) = (self.values.span(), self.inverses.span());
        (
            self.on_device.span(),
            self.records.len(),
            self.code(),
            values,
            handed,
            inverses,
            self.names.span(),
        )
    }

    pub fn for_writing<Handed>(
        &mut self,
        handed: Handed,
    ) -> LevelArgument<Out<'_, Record>, Out<'_, T>, Handed, Out<'_, u32>> {
        let (code, values, inverses) =
            (self.code(), self.values.span_mut(), self.inverses.span_mut());
        (
            self.on_device.span_mut(),
            self.records.len(),
            code,
            values,
            handed,
            inverses,
            self.names.span_mut(),
        )
    }

    fn code(&self) -> usize {
        match self.pivoting {
            Pivoting::Definite => DEFINITE,
            Pivoting::Hermitian => HERMITIAN,
            Pivoting::Symmetric => SYMMETRIC,
            Pivoting::General => GENERAL,
        }
    }

    pub fn visit_pivots(&self, cuda: &Cuda, visit: &mut PivotVisitor<'_, T>) -> Result<()> {
        let (names, inverses) =
            (cuda.download(self.names.span())?, cuda.download(self.inverses.span())?);
        let (inverses, sides): (&[Inverse<T>], _) = (inverses.as_chunks().0, self.pivoting.sides());
        for record in &self.records {
            let (before, done) = (record.before, record.done as usize);
            let of_side =
                |side: usize| &names[sides * before.rows + side * record.size()..][..done];
            visit([0, sides - 1].map(of_side), &inverses[before.candidates..][..done]);
        }
        Ok(())
    }
}
