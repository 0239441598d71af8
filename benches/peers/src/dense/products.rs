//! Level 3.

use std::any::Any;
use std::time::Duration;

use anyhow::Result;
use sparlin::{
    Backend, Batched, Blas, Cpu, Dense, Diagonal, Layout, Scalar, Side, Triangle, Value,
};

use super::{Case, Vendor};
use crate::digest::Digest;
use crate::race::{least_time, race};
use crate::report::Outcome;

/// The factors, and C.
type Operands<T, Wide> = ([Dense<T>; 2], Dense<Wide>);

#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    /// `C ← A·B`.
    Gemm,
    /// `C ← Aᵀ·A`.
    Gram,
    /// The lower triangle of `C ← A·Aᵀ`.
    Syrk,
    /// `C ← A⁻¹·C`, for the lower triangle.
    Trsm,
}

/// So many results of `rows` × `cols`, on top of each other.
#[derive(Clone, Copy)]
pub struct Product {
    pub routine: Routine,
    pub rows: usize,
    pub cols: usize,
    pub inner: usize,
    pub count: usize,
}

pub(super) fn of(case: Case, sides: &[usize]) -> Vec<Product> {
    const TALL: usize = 1_000_000;
    let one = |routine, rows, cols, inner| Product { routine, rows, cols, inner, count: 1 };
    let routine = match case {
        Case::Tall => return [8, 16, 32, 64].map(|n| one(Routine::Gemm, TALL, n, n)).into(),
        Case::Gram => return [8, 16, 32, 64].map(|n| one(Routine::Gram, n, n, TALL)).into(),
        Case::Batch => {
            return [4, 8, 16, 32]
                .map(|n| Product { count: 10_000, ..one(Routine::Gemm, n, n, n) })
                .into();
        }
        Case::Syrk => Routine::Syrk,
        Case::Trsm => Routine::Trsm,
        _ => Routine::Gemm,
    };
    let shallow = [32, 64, 128, 256].into_iter().filter(|_| sides.len() > 1);
    let shallow = shallow.map(|inner| {
        one(routine, if routine == Routine::Trsm { inner } else { 2048 }, 2048, inner)
    });
    sides.iter().map(|&n| one(routine, n, n, n)).chain(shallow).collect()
}

/// Row-major, with elements between −1 and 1.
pub fn hashed<T: Value>(shape: (usize, usize), seed: usize) -> Result<Dense<T>> {
    let mut elements = vec![T::zeroed().widen(); shape.0 * shape.1];
    Cpu::new().fill_hashed(seed << 40, &mut elements)?;
    let (mut matrix, narrow) =
        (Dense::zeros(&Cpu::new(), shape, Layout::RowMajor)?, elements.into_iter().map(T::narrow));
    matrix.as_mut_slice().iter_mut().zip(narrow).for_each(|(to, element)| *to = element);
    Ok(matrix)
}

impl Product {
    pub fn digest<T: Value>(self, c: &Dense<T>) -> Digest {
        let digest = Digest::of_dense(c);
        // A vendor may sum a million terms in one run.
        Digest {
            tolerance: digest.tolerance * if self.routine == Routine::Gram { 100.0 } else { 1.0 },
            ..digest
        }
    }

    fn operands<T: Value>(self) -> Result<Operands<T, T::Wide>> {
        let Self { routine, rows, cols, inner, count } = self;
        let mut a = hashed::<T>(
            if routine == Routine::Gram { (inner, rows) } else { (count * rows, inner) },
            1,
        )?;
        if routine == Routine::Trsm {
            // Near the identity, so that solving again and again keeps C in range.
            let element = |row, column| {
                if row == column {
                    1.0.into()
                } else {
                    1e-7 * a[(row, column)].widen().to_complex64()
                }
            };
            a = Dense::from_fn(a.shape(), Layout::RowMajor, |row, column| {
                T::narrow(Scalar::from_complex64(element(row, column)))
            })?;
        }
        let b = hashed(if routine == Routine::Gemm { (count * inner, cols) } else { (0, 0) }, 2)?;
        Ok(([a, b], hashed((count * rows, cols), 3)?))
    }

    pub(super) fn measure<T: Value>(
        self,
        on: &impl Backend,
        vendor: &impl Vendor,
    ) -> Result<Outcome> {
        let (factors, start) = self.operands::<T>()?;
        let (a, b, mut c) = (factors[0].upload(on)?, factors[1].upload(on)?, start.upload(on)?);
        let [one, zero] = [1.0, 0.0].map(|it| T::Wide::from_complex64(it.into()));
        let [left, right] = [&a, &b].map(|it| (it as &dyn Any).downcast_ref::<Dense<T::Wide, _>>());
        let scalars = left.zip(right);
        let run = |c: &mut Dense<T::Wide, _>| {
            match (self.routine, scalars, self.count) {
                (_, None, _) => on.gemm_mixed(one, &a, &b, zero, c),
                (Routine::Gemm, Some((a, b)), 1) => on.gemm(one, a, b, zero, c),
                (Routine::Gemm, Some((a, b)), count) => {
                    let (a, b) = (a.view().stacked(count)?, b.view().stacked(count)?);
                    on.gemm_batch(one, &a, &b, zero, &mut c.view_mut().stacked(count)?)
                }
                (Routine::Gram, Some((a, _)), _) => on.gemm(one, a.transpose(), a, zero, c),
                (Routine::Syrk, Some((a, _)), _) => on.syrk(Triangle::Lower, one, a, zero, c),
                (Routine::Trsm, Some((a, _)), _) => {
                    on.trsm(Side::Left, Triangle::Lower, Diagonal::Stored, one, a, c)
                }
            }?;
            Ok(on.synchronize()?)
        };
        run(&mut c)?;
        let (expected, peer) =
            (self.digest(&c.download(on)?), vendor.enter(self, factors.each_ref(), start)?);
        let times = race(
            &expected,
            || least_time(|| run(&mut c)),
            vec![peer],
            Duration::from_millis(RACE_MILLISECONDS),
        )?;
        let matrix = format!("{}×{}×{}", self.rows, self.inner, self.cols);
        Ok(Outcome { matrix, times, figures: Vec::new() })
    }
}

/// Shared cores are slow for tenths of a second at a time.
const RACE_MILLISECONDS: u64 = if cfg!(feature = "cpu") { 700 } else { 0 };
