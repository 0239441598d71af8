//! Levels 1 and 2 beyond the caches. Their peer is the time that the bandwidth allows for reading
//! each operand once, and writing each result once.

use anyhow::Result;
use sparlin::{
    Backend, Blas, Dense, DenseMut, Descriptor, Diagonal, Layout, Rotation, Scalar, StructuredMut,
    StructuredRef, Triangle,
};

use super::{Case, Vendor};
use crate::race::{Times, setup_time};
use crate::report::{Outcome, Report};

const SYMMETRIC: Descriptor = Descriptor::Symmetric(Triangle::Lower, Diagonal::Stored);

/// The diagonals on each side of a band's main one.
const REACH: usize = 64;

/// A name, the elements that it moves, and the call on its large array and two vectors.
type Routine<'r, T, B> =
    (&'r str, usize, &'r dyn Fn(DenseMut<'_, T, B>, &mut [Dense<T, B>; 2]) -> sparlin::Result<()>);

type Filler<'r, T, B> = &'r dyn Fn(DenseMut<'_, T, B>) -> sparlin::Result<()>;

/// A lower band with ones on its diagonal. Beside them it is small and random, or else averages.
fn fill_band<T: Scalar, B: Backend>(
    on: &B,
    array: DenseMut<'_, T, B>,
    rows: usize,
    is_dominant: bool,
) -> sparlin::Result<()> {
    let mut band = array.view_as((rows, REACH + 1), Layout::RowMajor, REACH + 1)?;
    let (ones, share) = (Dense::from(vec![T::one(); rows]).upload(on)?, 1.0 / REACH as f64);
    (0..=REACH)
        .try_for_each(|at| on.copy(&ones, band.view_mut().submatrix((0, at), (rows, 1))?))?;
    let mut beside = band.submatrix((0, 0), (rows, REACH))?;
    if is_dominant {
        on.fill_hashed(0, beside.view_mut())?;
    }
    on.scal(T::from_complex64((-share).into()), beside)
}

pub(super) fn measure<T: Scalar, B: Backend, V: Vendor>(
    on: &B,
    vendor: &V,
    case: Case,
    report: &mut Report,
) -> Result<()> {
    let (n, one, zero) = (V::LARGE_SIDE, T::one(), T::zero());
    let (whole, half, long) = (n * n, n * (n + 1) / 2, n * n / (2 * REACH + 1));
    let mut array = Dense::<T, B>::zeros(on, (whole, 1), Layout::RowMajor)?;
    let hashed = |array: DenseMut<'_, T, B>| on.fill_hashed(0, array);
    let mut time = |len: usize, fill: Filler<'_, T, B>, routines: &[Routine<'_, T, B>]| {
        let [x, y] = [(); 2].map(|()| Dense::zeros(on, (len, 1), Layout::RowMajor));
        let mut vectors = [x?, y?];
        for &(name, elements, call) in routines {
            vectors.iter_mut().try_for_each(|it| on.fill_hashed(0, it))?;
            fill(array.view_mut())?;
            let ours = setup_time(|| {
                Ok(call(array.view_mut(), &mut vectors).and_then(|()| on.synchronize())?)
            })?;
            let peers = vec![("bandwidth".into(), vendor.floor(elements * size_of::<T>())?)];
            report.record(Outcome {
                matrix: name.into(),
                times: Times { ours, peers },
                figures: Vec::new(),
            });
        }
        anyhow::Ok(())
    };
    if case == Case::Level1 {
        let rotation = Rotation::rotg(one, one).0;
        return time(
            whole,
            &hashed,
            &[
                ("axpy", 3 * whole, &|y, [x, _]| on.axpy(one + one, &*x, y)),
                ("copy", 2 * whole, &|y, [x, _]| on.copy(&*x, y)),
                ("scal", 2 * whole, &|x, _| on.scal(-one, x)),
                ("swap", 4 * whole, &|y, [x, _]| on.swap(x, y)),
                ("rot", 4 * whole, &|y, [x, _]| on.rot(rotation, x, y)),
                ("dot", 2 * whole, &|y, [x, _]| on.dot(&*x, y.view()).map(drop)),
                ("nrm2", whole, &|x, _| on.nrm2(x.view()).map(drop)),
                ("asum", whole, &|x, _| on.asum(x.view()).map(drop)),
                ("iamax", whole, &|x, _| on.iamax(x.view()).map(drop)),
            ],
        );
    }

    fn full<T: Scalar, B: Backend>(
        array: DenseMut<'_, T, B>,
        n: usize,
    ) -> sparlin::Result<DenseMut<'_, T, B>> {
        array.view_as((n, n), Layout::RowMajor, n)
    }
    fn packed<'a, T: Scalar, B: Backend>(
        array: &'a DenseMut<'_, T, B>,
        n: usize,
    ) -> sparlin::Result<StructuredRef<'a, T, B>> {
        array.view().submatrix((0, 0), (n * (n + 1) / 2, 1))?.packed(
            n,
            Triangle::Lower,
            Layout::RowMajor,
        )
    }
    fn packed_mut<T: Scalar, B: Backend>(
        array: DenseMut<'_, T, B>,
        n: usize,
    ) -> sparlin::Result<StructuredMut<'_, T, B>> {
        array.submatrix((0, 0), (n * (n + 1) / 2, 1))?.packed(n, Triangle::Lower, Layout::RowMajor)
    }
    fn banded<'a, T: Scalar, B: Backend>(
        array: &'a DenseMut<'_, T, B>,
        n: usize,
        above: usize,
    ) -> sparlin::Result<StructuredRef<'a, T, B>> {
        let width = REACH + 1 + above;
        array.view().view_as((n, width), Layout::RowMajor, width)?.banded((n, n), (REACH, above))
    }
    let lower = Descriptor::Triangular(Triangle::Lower, Diagonal::Stored);
    if case == Case::BandSolve {
        let solve = |a: DenseMut<'_, T, B>, [x, _]: &mut [Dense<T, B>; 2]| {
            on.trsv(banded(&a, long, 0)?.lower(), x)
        };
        // The second forms running means, and so never forgets its first rows.
        for (name, is_dominant) in [("tbsv, dominant diagonal", true), ("tbsv, means", false)] {
            let fill = |array: DenseMut<'_, T, B>| fill_band(on, array, long, is_dominant);
            time(long, &fill, &[(name, long * (REACH + 3), &solve)])?;
        }
        return Ok(());
    }
    time(
        n,
        &hashed,
        &[
            ("gemv", whole, &|a, [x, y]| on.gemv(one, full(a, n)?.view(), &*x, zero, y)),
            ("gemv, transposed", whole, &|a, [x, y]| {
                on.gemv(one, full(a, n)?.view().transpose(), &*x, zero, y)
            }),
            ("symv", half, &|a, [x, y]| {
                on.gemv(one, full(a, n)?.view().described(SYMMETRIC), &*x, zero, y)
            }),
            ("spmv", half, &|a, [x, y]| {
                on.gemv(one, packed(&a, n)?.described(SYMMETRIC), &*x, zero, y)
            }),
            ("trmv", half, &|a, [x, _]| on.trmv(full(a, n)?.view().described(lower), x)),
            ("trsv", half, &|a, [x, _]| on.trsv(full(a, n)?.view().described(lower), x)),
            ("tpsv", half, &|a, [x, _]| on.trsv(packed(&a, n)?.lower(), x)),
            ("ger", 2 * whole, &|a, [x, y]| on.ger(one, &*x, &*y, full(a, n)?)),
            ("syr2", 2 * half, &|a, [x, y]| {
                on.syr2(one, &*x, &*y, full(a, n)?.described(SYMMETRIC))
            }),
            ("spr", 2 * half, &|a, [x, _]| {
                on.syr(one, &*x, packed_mut(a, n)?.described(SYMMETRIC))
            }),
        ],
    )?;
    time(
        long,
        &hashed,
        &[
            ("gbmv", long * (2 * REACH + 3), &|a, [x, y]| {
                on.gemv(one, banded(&a, long, REACH)?, &*x, zero, y)
            }),
            ("sbmv", long * (REACH + 3), &|a, [x, y]| {
                on.gemv(one, banded(&a, long, 0)?.described(SYMMETRIC), &*x, zero, y)
            }),
        ],
    )
}
