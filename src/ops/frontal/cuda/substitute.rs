//! Solving with the factors: up the levels with L and D, and down them with U.

use super::super::contract::Substitution;
use super::factors::{Factors, Level, most};
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::frontal::{self as kernels, STAGE, STRIP};
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, Storage};

pub(super) fn substitute<T: Scalar>(
    cuda: &Cuda,
    call: Substitution<'_, T>,
    factors: &Factors<T>,
) -> Result<()> {
    let Substitution { tree, transposed, columns, vectors: [given, found] } = call;
    let (len, levels) = (tree.rows() * columns, &factors.levels);
    let (mut b, mut x) = (cuda.scratch::<T>(len)?, cuda.scratch::<T>(len)?);
    let of_fronts = || cuda.scratch::<T>(most(levels, |extent| extent.rows) * columns);
    let (mut own, mut handed) = (of_fronts()?, of_fronts()?);
    cuda.write(&given[..len], b.span_mut())?;

    let tree = <(_, _, _)>::from(factors.tree.each_ref());
    let stages = |level: &Level<T>| {
        let most = level.records.iter().map(|it| it.candidates as usize).max().unwrap_or(0);
        (0..most).step_by(STAGE)
    };
    let shapes = |level: &Level<T>, first| {
        let (fronts, blocks) = level.reaching(first).unwrap_or_default();
        [Shape::blocks(fronts), Shape::blocks(blocks.strips).with_block(STRIP)]
            .map(|it| it.with_panels(columns))
    };
    // SAFETY: every level is factorised and names only rows of the system, and each front has room for
    // a vector in each column.
    unsafe {
        for (number, level) in levels.iter().enumerate() {
            for first in stages(level) {
                let [triangles, rectangles] = shapes(level, first);
                let below = levels[..number].last().map(|below| below.for_reading(handed.span()));
                let system = (b.span_mut(), x.span_mut(), transposed, first);
                let arguments = (level.for_reading(own.span_mut()), below, tree, system);
                cuda.launch(kernels::lower_triangles::<T>(), triangles, arguments)?;
                let system = (b.span_mut(), x.span_mut(), transposed, first);
                cuda.launch(
                    kernels::lower_rectangles::<T>(),
                    rectangles,
                    (level.for_reading(own.span_mut()), system),
                )?;
            }
            std::mem::swap(&mut own, &mut handed);
        }
        for (level, first) in levels.iter().flat_map(|it| stages(it).map(move |at| (it, at))).rev()
        {
            let [triangles, rectangles] = shapes(level, first);
            for (kernel, shape) in [
                (kernels::upper_rectangles::<T>(), rectangles),
                (kernels::upper_triangles::<T>(), triangles),
            ] {
                let system = (b.span_mut(), x.span_mut(), transposed, first);
                cuda.launch(kernel, shape, (level.for_reading(own.span_mut()), system))?;
            }
        }
    }
    cuda.read(x.span(), &mut found[..len])
}
