//! Walking two sorted rows in step.

use crate::index::Width;

/// A sorted row's columns as stored, with their base.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a, W> {
    pub columns: &'a [W],
    pub base: usize,
}

/// Gives `visit` each column of the union in order, with its position in `a` and in `b`.
#[inline(always)]
pub(crate) fn merge<W: Width>(
    a: Run<'_, W>,
    b: Run<'_, W>,
    mut visit: impl FnMut(usize, Option<usize>, Option<usize>),
) {
    let (mut i, mut j) = (0, 0);
    while i < a.columns.len() && j < b.columns.len() {
        let (left, right) = (a.columns[i].get() - a.base, b.columns[j].get() - b.base);
        if left < right {
            visit(left, Some(i), None);
            i += 1;
        } else if right < left {
            visit(right, None, Some(j));
            j += 1;
        } else {
            visit(left, Some(i), Some(j));
            (i, j) = (i + 1, j + 1);
        }
    }
    for i in i..a.columns.len() {
        visit(a.columns[i].get() - a.base, Some(i), None);
    }
    for j in j..b.columns.len() {
        visit(b.columns[j].get() - b.base, None, Some(j));
    }
}
