//! Orders of rows or columns.

use std::ops::Deref;

use crate::base::{Error, Result, check_length};
use crate::host::limit::HOST;

/// A new order of n things: position `i` gets the thing that was at `self[i]`.
///
/// It can be used as a slice, so [`Structure::permute`](crate::Structure::permute) takes it.
///
/// ```
/// use sparlin::{Cpu, Csr, Permutation, Structure};
///
/// let order = Permutation::new(vec![2, 0, 1])?;
/// assert_eq!(order.apply(&[10, 20, 30])?, [30, 10, 20]);
/// assert_eq!(order.then(&order.inverse()?)?, Permutation::identity(3)?);
///
/// let a = Csr::<f64>::from_triplets((3, 3), [(0, 0, 1.0), (2, 2, 3.0)])?;
/// assert_eq!(Cpu::new().permute(&a, Some(&order), Some(&order))?.values(), [3.0, 1.0]);
/// # Ok::<(), sparlin::Error>(())
/// ```
///
/// # Errors
/// Every call that returns an array fails if memory runs out.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Permutation(Vec<usize>);

impl Permutation {
    /// Takes over the list of old positions.
    ///
    /// # Errors
    /// Unless it names each number below its length once.
    pub fn new(order: Vec<usize>) -> Result<Self> {
        check_permutation("item", &order, order.len()).map(|()| Self(order))
    }

    /// The order that moves nothing.
    pub fn identity(len: usize) -> Result<Self> {
        HOST.collect(0..len).map(Self)
    }

    /// The order that undoes this one. It lists the new position of each old one.
    pub fn inverse(&self) -> Result<Self> {
        let mut places = HOST.zeros(self.len())?;
        self.iter().enumerate().for_each(|(new, &old)| places[old] = new);
        Ok(Self(places))
    }

    /// The order that applies this one, and then `next`.
    ///
    /// # Errors
    /// If their lengths differ.
    pub fn then(&self, next: &Self) -> Result<Self> {
        next.apply(self).map(Self)
    }

    /// A copy of `items` in the new order.
    ///
    /// # Errors
    /// If their number is not this order's length.
    pub fn apply<T: Copy>(&self, items: &[T]) -> Result<Vec<T>> {
        check_length("items to permute", items.len(), self.len())?;
        HOST.collect(self.iter().map(|&old| items[old]))
    }

    /// Gives up the list of old positions.
    pub fn into_vec(self) -> Vec<usize> {
        self.0
    }
}

impl Deref for Permutation {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

/// Errors unless `order` names each of `len` things once. `line` is what the message calls one.
pub(crate) fn check_permutation(line: &str, order: &[usize], len: usize) -> Result<()> {
    check_length(&format!("{line}s in the permutation"), order.len(), len)?;
    let mut seen = HOST.zeros::<u8>(len)?;
    for (position, &number) in order.iter().enumerate() {
        let fault = match seen.get_mut(number).map(|seen| std::mem::replace(seen, 1)) {
            Some(0) => continue,
            Some(_) => "a second time",
            None => "beyond the last",
        };
        return Err(Error::invalid(format!(
            "position {position} of the permutation names {line} {number}, {fault}; name each once"
        )));
    }
    Ok(())
}
