//! Choices of rows or columns.

use std::borrow::Cow;
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use super::Permutation;
use crate::base::{Error, Result, check_length};
use crate::host::limit::HOST;

/// Some of a matrix's rows or columns. It is made from any of these:
///
/// - a range, such as `2..5`, `2..` or `..`;
/// - a list such as `&[4, 0, 0]`, in any order and with repeats, or a [`Permutation`];
/// - a mask such as `&[true, false, true]`, with an element for each row or column.
#[derive(Debug, Clone, Copy)]
pub struct Selection<'s>(Choice<'s>);

#[derive(Debug, Clone, Copy)]
enum Choice<'s> {
    Range(Bound<usize>, Bound<usize>),
    List(&'s [usize]),
    Mask(&'s [bool]),
}

/// Rows or columns that exist.
pub(crate) enum Lines<'s> {
    Range(Range<usize>),
    List(Cow<'s, [usize]>),
}

impl<'s> Selection<'s> {
    /// Checks the choice among `len` lines. `line` is what a message calls one.
    pub(crate) fn among(self, len: usize, line: &str) -> Result<Lines<'s>> {
        match self.0 {
            Choice::Range(start, end) => {
                let start = if let Bound::Included(start) = start { start } else { 0 };
                let range = match end {
                    Bound::Included(last) => start..last.saturating_add(1),
                    Bound::Excluded(end) => start..end,
                    Bound::Unbounded => start..len,
                };
                if range.start > range.end || range.end > len {
                    let reason = format!("{range:?} is no range of the matrix's {len} {line}s");
                    return Err(Error::invalid(reason));
                }
                Ok(Lines::Range(range))
            }
            Choice::List(list) => match list.iter().position(|&number| number >= len) {
                None => Ok(Lines::List(list.into())),
                Some(at) => Err(Error::invalid(format!(
                    "position {at} of the list names {line} {}, but the matrix has {len} {line}s",
                    list[at]
                ))),
            },
            Choice::Mask(mask) => {
                check_length(
                    &format!("elements in the mask, one for each {line}"),
                    mask.len(),
                    len,
                )?;
                let mut list = HOST.zeros(mask.iter().filter(|&&is_set| is_set).count() + 1)?;
                let mut count = 0;
                for (number, &is_set) in mask.iter().enumerate() {
                    list[count] = number;
                    count += usize::from(is_set);
                }
                list.truncate(count);
                Ok(Lines::List(list.into()))
            }
        }
    }
}

impl Lines<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::List(list) => list.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> usize {
        match self {
            Self::Range(range) => range.start + at,
            Self::List(list) => list[at],
        }
    }

    pub fn is_all_of(&self, len: usize) -> bool {
        matches!(self, Self::Range(range) if range.len() == len)
    }
}

macro_rules! from_ranges {
    ($($range:ty),*) => {$(
        impl From<$range> for Selection<'_> {
            fn from(range: $range) -> Self {
                Self(Choice::Range(range.start_bound().cloned(), range.end_bound().cloned()))
            }
        }
    )*};
}

from_ranges!(
    Range<usize>,
    RangeFrom<usize>,
    RangeFull,
    RangeInclusive<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>
);

macro_rules! from_slices {
    ($($choice:ident: [$($generics:tt)*] $slice:ty;)*) => {$(
        impl<'s, $($generics)*> From<&'s $slice> for Selection<'s> {
            fn from(slice: &'s $slice) -> Self {
                Self(Choice::$choice(slice))
            }
        }
    )*};
}

from_slices! {
    List: [] [usize];
    List: [] Vec<usize>;
    List: [const N: usize] [usize; N];
    List: [] Permutation;
    Mask: [] [bool];
    Mask: [] Vec<bool>;
    Mask: [const N: usize] [bool; N];
}
