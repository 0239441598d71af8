//! Arguments that are nearly always almost right, so that the fuzzer gets past the first check.

use arbitrary::{Arbitrary, Result, Unstructured};
use sparlin::{Index, IndexBase};

/// Keeps absurd sizes from being mistaken for faults.
pub fn limit_memory() {
    sparlin::set_memory_limit(Some(4 << 20));
}

pub fn choose<C: Copy>(input: &mut Unstructured<'_>, choices: &[C]) -> Result<C> {
    input.choose(choices).copied()
}

/// Usually `right`; sometimes a neighbour, or a number at the edge of a type.
pub fn perturbed(input: &mut Unstructured<'_>, right: usize) -> Result<usize> {
    Ok(match u8::arbitrary(input)? {
        0..=247 => right,
        248 => right.wrapping_add(1),
        249 => right.wrapping_sub(1),
        250 => 0,
        251 => u8::arbitrary(input)?.into(),
        _ => (1usize << choose(input, &[31, 32, 62, 63])?).wrapping_sub(input.int_in_range(0..=2)?),
    })
}

/// A [`perturbed`] length, small enough for its array to be made.
pub fn perturbed_len(input: &mut Unstructured<'_>, right: usize) -> Result<usize> {
    Ok(perturbed(input, right)?.min(right + 300).min(1 << 14))
}

pub fn base(input: &mut Unstructured<'_>) -> Result<IndexBase> {
    choose(input, &[IndexBase::Zero, IndexBase::One])
}

/// An index type that takes the low bits of any number.
pub trait Truncating: Index {
    fn truncate(number: usize) -> Self;
}

macro_rules! truncating {
    ($($index:ty),*) => {$(
        impl Truncating for $index {
            fn truncate(number: usize) -> Self {
                number as $index
            }
        }
    )*};
}

truncating!(i32, u32, i64, u64);

/// The index arrays of compressed rows, with the odd fault.
pub struct Compressed<O, I> {
    pub offsets: Vec<O>,
    pub columns: Vec<I>,
    pub base: IndexBase,
}

impl<O: Truncating, I: Truncating> Compressed<O, I> {
    pub fn new(input: &mut Unstructured<'_>, (rows, cols): (usize, usize)) -> Result<Self> {
        let base = base(input)?;
        let (mut offsets, mut columns) = (vec![base as usize], Vec::new());
        for _ in 0..rows.min(40) {
            let stored = u16::arbitrary(input)?;
            // The last columns, which are the ones at the edge of a type.
            let own = (cols.saturating_sub(40)..cols).filter(|at| stored >> (at % 16) & 1 == 1);
            columns.extend(own.map(|column| column.wrapping_add(base as usize)));
            offsets.push(columns.len() + base as usize);
        }
        for array in [&mut offsets, &mut columns] {
            if !array.is_empty() {
                let at = input.choose_index(array.len())?;
                array[at] = perturbed(input, array[at])?;
            }
            array.resize(perturbed_len(input, array.len())?, 1);
        }
        let offsets = offsets.into_iter().map(O::truncate).collect();
        Ok(Self { offsets, columns: columns.into_iter().map(I::truncate).collect(), base })
    }
}

/// Small whole numbers, whose sums are exact in any order.
pub fn values(input: &mut Unstructured<'_>, len: usize) -> Result<Vec<f64>> {
    let start = usize::from(u8::arbitrary(input)?);
    Ok((0..perturbed_len(input, len.min(1 << 14))?)
        .map(|at| ((start + at) % 7) as f64 - 2.0)
        .collect())
}
