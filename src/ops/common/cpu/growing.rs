//! Reading a matrix row by row, and making one so, for steps that need no kernel of their own.

use crate::base::{IndexBase, Result, Scalar};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::ranges::even_part;
use crate::matrix::Csr;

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
pub(crate) fn element<T: Scalar>(a: &Csr<T>, row: usize, column: usize) -> T {
    let (columns, values) = a.row(row).unwrap_or_default();
    columns.binary_search(&(column as i32)).map_or(T::zero(), |at| values[at])
}

/// What `of_row` makes of each row of `a`, by all threads.
pub(crate) fn for_each_row<T: Scalar, R: bytemuck::Zeroable + Send>(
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
pub(crate) struct RowSums<T> {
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
pub(crate) struct Growing<T> {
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
pub(crate) fn from_rows<T: Scalar>(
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
