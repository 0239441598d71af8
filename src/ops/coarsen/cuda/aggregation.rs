//! Joining nodes into aggregates in rounds, and making the near-null space orthonormal in each.

use super::super::contract::Matrix;
use super::super::rules::{STRENGTH_OF_A_BLOCK, least_independence};
use super::rows::{choose_in_rounds, list};
use super::{each_row, find_settled};
use crate::base::{Integer, Result, Scalar};
use crate::device::cuda::kernels::{WARP, coarsen as kernels};
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, Storage};
use crate::matrix::{Dense, Layout};
use crate::ops::rearrange::resolve::Resolver;

/// The shares of its neighbours that must be free for a node to start an aggregate. A shuffled order
/// leaves wide gaps, which the second fills.
const FREE_SHARES: [f64; 2] = [1.0, 0.5];

pub(super) fn tentative<T: Scalar>(
    cuda: &Cuda,
    a: &Matrix<T, Cuda>,
    size: usize,
    mut basis: Dense<T, Cuda>,
) -> Result<(Matrix<T, Cuda>, Dense<T, Cuda>)> {
    let (rows, width) = basis.shape();
    assert!(a.shape() == (rows, rows) && rows.is_multiple_of(size));
    let owners = find_owners(cuda, a, size)?;
    let (count, turned) = (owners.shape().1, owners.transpose().operand);
    let members = Resolver::new(cuda, &turned)?;
    let mut coarse = Dense::zeros(cuda, (count * width, width), Layout::RowMajor)?;
    i32::check_fits(count * width)?;
    // SAFETY: the basis has a row for each of A's, and the coarse vectors a square for each aggregate. A
    // row's columns are those of its one aggregate.
    let p = unsafe {
        let arguments = (
            members.pattern(&turned),
            basis.view_mut().span,
            width,
            least_independence::<T>(),
            coarse.view_mut().span,
        );
        cuda.launch(kernels::orthonormalize::<T>(), Shape::threads(count * WARP), arguments)?;
        list(cuda, (rows, count * width), |to| {
            let arguments = (owners.stored().pattern, basis.view().span, width, to);
            cuda.launch(kernels::list_tentative::<T>(), each_row(a), arguments)
        })?
    };
    Ok((p, coarse))
}

/// A one for each row that has an aggregate, in the column of that. A is square, and made of whole nodes.
fn find_owners<T: Scalar>(
    cuda: &Cuda,
    a: &Matrix<T, Cuda>,
    size: usize,
) -> Result<Matrix<T, Cuda>> {
    let (rows, nodes, are_settled) = (a.shape().0, a.shape().0 / size, find_settled(cuda, a)?);
    let (mut bids, mut seeds) = (cuda.zeros::<usize>(nodes)?, cuda.allocate::<u32>(nodes)?);
    cuda.fill(seeds.span_mut(), 0xff)?;
    let shape = Shape::threads(nodes);
    // SAFETY: there is a flag for each row, and a bid and a seed for each node. Neighbours are listed in
    // the order of A's columns, and a row has at most one owner.
    unsafe {
        let neighbours = list(cuda, (nodes, nodes), |to| {
            cuda.launch(
                kernels::list_neighbours::<T>(),
                shape,
                (a, size, &are_settled, STRENGTH_OF_A_BLOCK, to),
            )
        })?;
        let (numbers, count) = choose_in_rounds(
            cuda,
            nodes,
            &FREE_SHARES,
            |(round, share), are_seeds, is_unfinished| {
                cuda.launch(
                    kernels::place_bids::<T>(),
                    shape,
                    (&neighbours, &mut bids, &mut seeds, round, share, is_unfinished),
                )?;
                cuda.launch(
                    kernels::start_aggregates::<T>(),
                    shape,
                    (&neighbours, &mut bids, &mut seeds, round, are_seeds),
                )
            },
        )?;
        list(cuda, (rows, count), |to| {
            cuda.launch(
                kernels::list_owners::<T>(),
                each_row(a),
                (&neighbours, size, &are_settled, &seeds, &numbers, to),
            )
        })
    }
}
