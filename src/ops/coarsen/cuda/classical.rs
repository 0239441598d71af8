//! Choosing coarse unknowns in rounds, and interpolating from them.

use super::super::contract::Matrix;
use super::super::rules::{LEAST_WEIGHT, MOST_TIES, MOST_WEIGHTS, STRENGTH, TIE};
use super::rows::{choose_in_rounds, list};
use super::{each_row, find_settled};
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::coarsen as kernels;
use crate::device::{Cuda, Storage};
use crate::matrix::Sparse;
use crate::ops::spgemm::Operands;

const _: () = assert!(MOST_WEIGHTS + MOST_TIES == kernels::MOST_KEPT_WEIGHTS);

pub(super) fn interpolation<T: Scalar>(
    cuda: &Cuda,
    a: &Matrix<T, Cuda>,
) -> Result<Matrix<T, Cuda>> {
    let ((rows, cols), shape) = (a.shape(), each_row(a));
    assert_eq!(rows, cols);
    let (mut roles, mut limits) = (find_settled(cuda, a)?, cuda.allocate::<f64>(rows)?);
    let (mut dependants, mut lost_in) = (cuda.zeros::<u32>(rows)?, cuda.zeros::<u32>(rows)?);
    // SAFETY: A is square, and each array has an element for each row.
    let (numbers, count) = unsafe {
        let arguments = ((a, &mut roles, &mut limits), STRENGTH, &mut dependants);
        cuda.launch(kernels::find_limits::<T>(), shape, arguments)?;
        choose_in_rounds(cuda, rows, &[()], |(round, ()), are_coarse, is_unfinished| {
            let arguments = ((a, &roles, &limits), &dependants, &mut lost_in, round);
            cuda.launch(kernels::compete::<T>(), shape, arguments)?;
            let arguments =
                ((a, &mut roles, &limits), &dependants, &lost_in, round, are_coarse, is_unfinished);
            cuda.launch(kernels::settle_round::<T>(), shape, arguments)
        })?
    };

    let (splitting, rules) = ((a, &roles, &limits), (MOST_WEIGHTS, LEAST_WEIGHT, TIE));
    // SAFETY: each row keeps some of another's columns, or their numbers, which ascend as they do. No
    // choice among them differs between the two launches.
    unsafe {
        let nearest = list(cuda, (rows, count), |to| {
            cuda.launch(kernels::list_nearest::<T>(), shape, (splitting, &numbers, to))
        })?;
        let strong = list(cuda, (rows, rows), |to| {
            cuda.launch(kernels::list_strong::<T>(), shape, (splitting, to))
        })?;
        let couplings: Matrix<T, Cuda> = Operands::new(strong.view(), nearest.view(), None)
            .multiply(cuda, (T::one(), T::zero()))
            .map(Sparse::typed)?;
        list(cuda, (rows, count), |to| {
            cuda.launch(kernels::truncate_rows::<T>(), shape, (splitting, &couplings, rules, to))
        })
    }
}
