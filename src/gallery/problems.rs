//! Discretised equations, which are symmetric and positive definite.

use crate::base::{Error, Index, Result, Scalar, real};
use crate::matrix::{Csr, Dense, Layout};

/// Lamé's constants, for a Young's modulus of one and a Poisson's ratio of 0.3.
const LAMBDA: f64 = 0.3 / (1.3 * 0.4);
const MU: f64 = 0.5 / 1.3;

/// The number of a grid's points, and each one's coordinates, of which the first changes fastest.
fn grid<const N: usize>(sides: [usize; N]) -> Result<(usize, impl Fn(usize) -> [usize; N] + Copy)> {
    let points = sides
        .iter()
        .try_fold(1usize, |all, &side| all.checked_mul(side))
        .filter(|&it| it < 1 << 48);
    let coordinates = move |mut point: usize| {
        sides.map(|side| {
            let own = point % side;
            point /= side;
            own
        })
    };
    Ok((points.ok_or_else(|| Error::invalid("the grid has too many points"))?, coordinates))
}

/// Diffusion on a grid with these `sides`, whose boundary is held at zero. `conductivity` takes an axis
/// and a cell's coordinates. Where it is one, this is Poisson's matrix.
///
/// ```
/// let a: sparlin::Csr<f64> = sparlin::gallery::diffusion([3, 3], |_, _| 1.0)?;
/// assert_eq!(a.row(4).unwrap().1, [-1.0, -1.0, 4.0, -1.0, -1.0]);
/// # Ok::<(), sparlin::Error>(())
/// ```
#[doc(alias("poisson", "laplacian", "delsq"))]
pub fn diffusion<T: Scalar, I: Index, const N: usize>(
    sides: [usize; N],
    conductivity: impl Fn(usize, [usize; N]) -> f64,
) -> Result<Csr<T, I>> {
    let ((rows, coordinates), conductivity) = (grid(sides)?, &conductivity);
    I::check_fits(rows)?;
    let of_row = |row: usize| {
        let (cell, mut pivot, mut entries) = (coordinates(row), 0.0, Vec::with_capacity(2 * N + 1));
        for axis in 0..N {
            let (stride, own) = (sides[..axis].iter().product::<usize>(), conductivity(axis, cell));
            for other in [
                (cell[axis] > 0).then(|| row - stride),
                (cell[axis] + 1 < sides[axis]).then(|| row + stride),
            ] {
                let theirs = other.map_or(own, |other| conductivity(axis, coordinates(other)));
                let flow = 2.0 / (own.recip() + theirs.recip());
                entries.extend(other.map(|other| (row, other, real(-flow))));
                pivot += flow;
            }
        }
        entries.into_iter().chain([(row, row, real(pivot))])
    };
    Csr::from_triplets((rows, rows), (0..rows).flat_map(of_row))
}

/// The stiffness of a block of so many trilinear unit cubes, whose face at x = 0 is clamped, and its six
/// rigid motions. Each free node has three consecutive unknowns, and x changes fastest among the nodes.
pub fn elastic_block<T: Scalar, I: Index>(cubes: [usize; 3]) -> Result<(Csr<T, I>, Dense<T>)> {
    let sides = [cubes[0], cubes[1].saturating_add(1), cubes[2].saturating_add(1)];
    let (nodes, coordinates) = grid(sides)?;
    I::check_fits(3 * nodes)?;
    // Each integral is a product of three along the axes, between two nodes' hats or their slopes.
    let along = move |axis: usize, own: usize, other: usize, slopes: [bool; 2]| {
        let (before, after) = (f64::from(axis == 0 || own > 0), f64::from(own + 1 < sides[axis]));
        let towards = other as f64 - own as f64;
        match (slopes, own == other) {
            ([false, false], true) => (before + after) / 3.0,
            ([true, true], true) => before + after,
            (_, true) => (before - after) / 2.0,
            ([false, false], false) => 1.0 / 6.0,
            ([true, true], false) => -1.0,
            ([is_own, _], false) => {
                if is_own {
                    -towards / 2.0
                } else {
                    towards / 2.0
                }
            }
        }
    };
    let of_pair = move |node: usize, other: usize| {
        let (here, there) = (coordinates(node), coordinates(other));
        let slopes = [0, 1, 2].map(|i| {
            [0, 1, 2].map(|j| {
                (0..3)
                    .map(|axis| along(axis, here[axis], there[axis], [axis == i, axis == j]))
                    .product::<f64>()
            })
        });
        let trace = slopes[0][0] + slopes[1][1] + slopes[2][2];
        (0..9).map(move |at| {
            let (i, j) = (at / 3, at % 3);
            let value =
                LAMBDA * slopes[i][j] + MU * (slopes[j][i] + if i == j { trace } else { 0.0 });
            (3 * node + i, 3 * other + j, real(value))
        })
    };
    let of_node = |node: usize| {
        let near = move |axis: usize| {
            coordinates(node)[axis].saturating_sub(1)..sides[axis].min(coordinates(node)[axis] + 2)
        };
        let others = near(2).flat_map(move |z| {
            near(1).flat_map(move |y| near(0).map(move |x| x + sides[0] * (y + sides[1] * z)))
        });
        others.flat_map(move |other| of_pair(node, other))
    };
    let motions = Dense::from_fn((3 * nodes, 6), Layout::RowMajor, |row, motion| {
        let position = |ahead: usize| coordinates(row / 3)[(motion + ahead) % 3] as f64;
        real(match (motion < 3, (row + 6 - motion) % 3) {
            (true, offset) => f64::from(offset == 0),
            (false, 1) => -position(2),
            (false, 2) => position(1),
            _ => 0.0,
        })
    });
    Ok((Csr::from_triplets((3 * nodes, 3 * nodes), (0..nodes).flat_map(of_node))?, motions?))
}
