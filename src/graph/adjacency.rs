//! The neighbours of each vertex.

use crate::base::{Result, Width, check_square, with_width};
use crate::device::{Cpu, Indices};
use crate::matrix::{Operand, PatternRef};
use crate::ops::common::cpu::prefetch;
use crate::ops::elementwise::contract::ElementwiseBackend;
use crate::ops::rearrange::contract::{Keep, Remapping};
use crate::ops::rearrange::resolve::Resolver;

/// A square pattern at a known width.
#[derive(Clone, Copy)]
pub(crate) struct Adjacency<'a, W> {
    offsets: Indices<'a, Cpu>,
    columns: &'a [W],
    base: usize,
}

impl<'a, W: Width> Adjacency<'a, W> {
    pub fn new(edges: PatternRef<'a, Cpu>) -> Self {
        Self { offsets: edges.offsets, columns: edges.columns.stored(), base: edges.columns.base }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Hints that the neighbours of one vertex will be read soon, and those of another later.
    #[inline(always)]
    pub fn prefetch(&self, [soon, later]: [usize; 2]) {
        prefetch(self.columns.as_ptr().wrapping_add(self.offsets.get(soon)));
        prefetch(
            self.offsets.words.address().wrapping_add(later << usize::from(self.offsets.wide)),
        );
    }

    /// The vertices that edges lead to from this one, in ascending order. It may be among them.
    #[inline(always)]
    pub fn neighbours(&self, vertex: usize) -> impl ExactSizeIterator<Item = usize> + use<'a, W> {
        let base = self.base;
        self.columns[self.offsets.range(vertex)].iter().map(move |column| column.get() - base)
    }
}

/// Lets `work` see the pattern of op(A).
pub(crate) fn directed<T, R>(
    cpu: &Cpu,
    a: Operand<'_, T, Cpu>,
    work: impl FnOnce(PatternRef<'_, Cpu>) -> Result<R>,
) -> Result<R> {
    check_square("a graph", a.shape())?;
    work(Resolver::new(cpu, &a)?.pattern(&a))
}

/// Lets `work` see the pattern of op(A) + op(A)ᵀ.
pub(crate) fn undirected<T, R>(
    cpu: &Cpu,
    mut a: Operand<'_, T, Cpu>,
    work: impl FnOnce(PatternRef<'_, Cpu>) -> Result<R>,
) -> Result<R> {
    check_square("a graph", a.shape())?;
    a.drop_transposition();
    directed(cpu, a, |edges| {
        if a.reading.descriptor.is_mirrored() || is_symmetric(cpu, edges)? {
            return work(edges);
        }
        let reversed = cpu.transpose_pattern(edges, Keep::ForOneCall)?.pattern;
        let (both, _) = cpu.sum_pattern(edges, reversed.view())?;
        drop(reversed);
        work(both.view())
    })
}

/// Row by row, the edges that lead to a later vertex must be the next ones that lead back from it.
fn is_symmetric(cpu: &Cpu, edges: PatternRef<'_, Cpu>) -> Result<bool> {
    let mut unmatched = cpu.memory.collect((0..edges.rows).map(|row| edges.offsets.get(row)))?;
    Ok(with_width!(edges.columns.wide, W => {
        let (columns, base) = (edges.columns.stored::<W>(), edges.columns.base);
        (0..edges.rows).all(|row| {
            let rest = columns.get(unmatched[row]..edges.offsets.get(row + 1));
            rest.is_some_and(|rest| rest.iter().map(|it| it.get() - base).all(|other| {
                let back = columns.get(unmatched[other]).map(|it| it.get() - base);
                unmatched[other] += 1;
                other >= row && back == Some(row)
            }))
        })
    }))
}
