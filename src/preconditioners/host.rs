//! Reading and making matrices on the host, and moving them there and back.

use std::any::Any;

use crate::api::{Backend, Elementwise};
use crate::base::{Error, Index, IndexBase, Result, Scalar, check_square};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::ranges::even_part;
use crate::matrix::{Csr, CsrRef, Dense};
use crate::ops::spmm::PreparedSpmm;

/// A copy of op(A), which must be square and finite. `what` needs it, and starts the messages.
pub(super) fn download<T: Scalar, I: Index, B: Backend>(
    on: &B,
    what: &str,
    a: CsrRef<'_, T, I, B>,
) -> Result<Csr<T>> {
    check_square(what, a.shape())?;
    if i32::try_from(a.shape().0).is_err() {
        return Err(Error::invalid(format!("{what} counts rows in 32 bits; use fewer than 2³¹")));
    }
    let a: Csr<T> = on.cast(a)?.into_host(on)?;
    check_finite(what, &a, 0).map(|()| a)
}

/// The rows are counted from `first`.
pub(crate) fn check_finite<T: Scalar, I: Index>(
    what: &str,
    a: &Csr<T, I>,
    first: usize,
) -> Result<()> {
    let is_finite = |value: &T| value.to_complex64().is_finite();
    if a.values().iter().fold(true, |all, value| all & is_finite(value)) {
        return Ok(());
    }
    let (row, column, _) = a.triplets().find(|it| !is_finite(&it.2)).expect("there is one");
    Err(Error::invalid(format!(
        "row {}, column {column} (from zero) is NaN or infinite; {what} needs a finite matrix",
        first + row
    )))
}

/// Lets `work` see a matrix on a backend, which for the CPU takes no copy.
pub(super) fn with_uploaded<T: Scalar, B: Backend, R>(
    on: &B,
    a: &Csr<T>,
    work: impl FnOnce(&Csr<T, i32, B>) -> Result<R>,
) -> Result<R> {
    match (a as &dyn Any).downcast_ref() {
        Some(a) => work(a),
        None => work(&a.upload(on)?),
    }
}

pub(super) fn prepared<T: Scalar, B: Backend>(
    on: &B,
    a: &Csr<T>,
) -> Result<PreparedSpmm<T, i32, B>> {
    with_uploaded(on, a, |a| on.prepare_spmm(a))
}

pub(super) fn uploaded<T: Scalar, B: Backend>(on: &B, column: Vec<T>) -> Result<Dense<T, B>> {
    Dense::from(column).upload(on)
}

/// The column and the value of each entry in a row.
#[inline(always)]
pub(crate) fn entries<T: Scalar>(
    a: &Csr<T>,
    row: usize,
) -> impl Iterator<Item = (usize, T)> + Clone {
    let (columns, values) = a.row(row).unwrap_or_default();
    columns.iter().zip(values).map(|(&column, &value)| (column as usize, value))
}

/// Zero where nothing is stored.
#[inline(always)]
pub(super) fn element<T: Scalar>(a: &Csr<T>, row: usize, column: usize) -> T {
    let (columns, values) = a.row(row).unwrap_or_default();
    columns.binary_search(&(column as i32)).map_or(T::zero(), |at| values[at])
}

/// What `of_row` makes of each row of `a`, by all threads.
pub(super) fn for_each_row<T: Scalar, R: bytemuck::Zeroable + Send>(
    cpu: &Cpu,
    a: &Csr<T>,
    of_row: impl Fn(usize) -> R + Sync,
) -> Result<Vec<R>> {
    let mut all = cpu.memory.zeros(a.shape().0)?;
    cpu.team(2 * a.nnz()).run_chunks(&mut all, |first, own| {
        own.iter_mut().zip(first..).for_each(|(to, row)| *to = of_row(row));
    });
    Ok(all)
}

/// A row in the making, which sums the values that each column is given.
pub(super) struct RowSums<T> {
    /// In the order in which their columns came.
    pub entries: Vec<(u32, T)>,
    /// Where each column is among the entries. A stale place names another column, or none.
    places: Vec<u32>,
}

impl<T: Scalar> RowSums<T> {
    pub fn new(memory: Memory, columns: usize) -> Result<Self> {
        Ok(Self { entries: memory.with_capacity(columns)?, places: memory.zeros(columns)? })
    }

    #[inline(always)]
    pub fn get_mut(&mut self, column: usize) -> Option<&mut T> {
        let entry = self.entries.get_mut(self.places[column] as usize)?;
        (entry.0 as usize == column).then_some(&mut entry.1)
    }

    /// Returns whether the column is new.
    #[inline(always)]
    pub fn add(&mut self, column: usize, value: T) -> bool {
        if let Some(sum) = self.get_mut(column) {
            *sum += value;
            return false;
        }
        self.places[column] = self.entries.len() as u32;
        self.entries.push((column as u32, value));
        true
    }
}

/// A matrix that grows row by row.
pub(super) struct Growing<T> {
    memory: Memory,
    offsets: Vec<usize>,
    columns: Vec<i32>,
    values: Vec<T>,
}

impl<T: Scalar> Growing<T> {
    /// With room for so many `entries` to begin with.
    pub fn new(memory: Memory, rows: usize, entries: usize) -> Result<Self> {
        let mut offsets = memory.with_capacity(rows + 1)?;
        offsets.push(0);
        let (columns, values) = (memory.with_capacity(entries)?, memory.with_capacity(entries)?);
        Ok(Self { memory, offsets, columns, values })
    }

    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        let own = self.offsets[row]..self.offsets[row + 1];
        self.columns[own.clone()].iter().zip(&self.values[own]).map(|(&at, &it)| (at as usize, it))
    }

    #[inline(always)]
    pub fn push(&mut self, row: &[(u32, T)]) -> Result<()> {
        self.make_room(row.len())?;
        for &(column, value) in row {
            self.columns.push(column as i32);
            self.values.push(value);
        }
        self.offsets.push(self.values.len());
        Ok(())
    }

    #[inline(always)]
    fn make_room(&mut self, entries: usize) -> Result<()> {
        self.memory.make_room(&mut self.columns, entries)?;
        self.memory.make_room(&mut self.values, entries)
    }

    fn append(&mut self, later: Self) -> Result<()> {
        let before = self.nnz();
        self.make_room(later.nnz())?;
        self.offsets.extend(later.offsets[1..].iter().map(|offset| before + offset));
        self.columns.extend(later.columns);
        self.values.extend(later.values);
        Ok(())
    }

    /// Each row's columns must ascend.
    pub fn finish(self, columns: usize) -> Result<Csr<T>> {
        let shape = (self.offsets.len() - 1, columns);
        Csr::new(shape, self.offsets, self.columns, self.values, IndexBase::Zero)
    }
}

/// A matrix whose rows `fill` makes, by all threads. It has `work` for each of about `per_row` entries.
pub(super) fn from_rows<T: Scalar>(
    cpu: &Cpu,
    (rows, columns): (usize, usize),
    [per_row, work]: [usize; 2],
    fill: impl Fn(usize, &mut RowSums<T>) + Sync,
) -> Result<Csr<T>> {
    let team = cpu.team(rows * per_row * work);
    let make = |part| {
        let (own, mut sums) =
            (even_part(rows, team.size(), part), RowSums::new(cpu.memory, columns)?);
        // The others are appended to the first.
        let height = if part == 0 { rows } else { own.len() };
        let mut made = Growing::new(cpu.memory, height, height * per_row)?;
        for row in own {
            sums.entries.clear();
            fill(row, &mut sums);
            sums.entries.sort_unstable_by_key(|entry| entry.0);
            made.push(&sums.entries)?;
        }
        Ok(made)
    };
    let mut parts: Vec<Option<Result<Growing<T>>>> = (0..team.size()).map(|_| None).collect();
    team.run_each(&mut parts, |number, part| *part = Some(make(number)));
    let mut parts = parts.into_iter().flatten();
    let mut whole = parts.next().expect("a team has a member")?;
    parts.try_for_each(|part| whole.append(part?))?;
    whole.finish(columns)
}
