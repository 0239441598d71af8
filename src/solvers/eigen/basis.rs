//! Blocks that are orthonormal in the inner product of the mass, after Stathopoulos and Wu (2002).

use super::Map;
use super::room::{Room, Tall, product};
use crate::base::{Error, Result, Scalar, epsilon, magnitude, real};
use crate::decompositions::Eigh;
use crate::{Backend, Blas, Cpu, Dense, Layout};

/// A pass leaves what was nearly dependent far less so, and two are seldom needed.
const MOST_PASSES: usize = 4;

/// A length, or an eigenvalue of a Gram matrix, within so many roundings of zero is noise.
const ROUNDINGS: f64 = 64.0;

pub(super) struct Basis<'r, T: Scalar, B: Backend> {
    pub vectors: Tall<'r, T, B>,
    /// Times the mass, if there is one.
    weighted: Option<Tall<'r, T, B>>,
}

impl<'r, T: Scalar, B: Backend> Basis<'r, T, B> {
    /// Takes vectors that are orthonormal already.
    pub fn new(
        room: &'r Room<'_, T, B>,
        mass: Option<Map<'_, T, B>>,
        vectors: Tall<'r, T, B>,
    ) -> Result<Self> {
        Ok(Self { weighted: mass.map(|mass| room.image(mass, &vectors)).transpose()?, vectors })
    }

    /// Mends vectors that are nearly orthonormal.
    pub fn orthonormal(
        room: &'r Room<'_, T, B>,
        vectors: Tall<'r, T, B>,
    ) -> Result<Tall<'r, T, B>> {
        let nothing = Self::new(room, None, room.take((vectors.shape().0, 0))?)?;
        Ok(nothing.extension(room, None, vectors)?.vectors)
    }

    pub fn weighted(&self) -> &Dense<T, B> {
        self.weighted.as_ref().unwrap_or(&self.vectors)
    }

    /// A basis of what the `directions` add to this one. It may have fewer columns than they.
    pub fn extension(
        &self,
        room: &'r Room<'_, T, B>,
        mass: Option<Map<'_, T, B>>,
        mut directions: Tall<'r, T, B>,
    ) -> Result<Self> {
        let lengths = room.on.column_norms(&*directions)?;
        if !lengths.iter().all(|length| length.is_finite()) {
            return Err(not_finite());
        }
        // Squares must stay in range.
        if lengths.iter().any(|&length| length > 0.0 && !(1e-9..1e9).contains(&length)) {
            let unit =
                |at: usize| (0.0, if lengths[at].is_normal() { lengths[at].recip() } else { 0.0 });
            room.mix(unit, room.take(directions.shape())?.view(), &mut directions)?;
        }
        let (cpu, mut is_straight) = (room.on.cpu(), false);
        for _ in 0..MOST_PASSES {
            let both = [self.vectors.view(), self.weighted().view()];
            let along = room.project_weighted(both, &mut directions)?.download(room.on)?;
            let rest = Self::new(room, mass, directions)?;
            if is_straight
                && along.as_slice().iter().all(|&it| magnitude(it).powi(2) <= epsilon::<T>())
            {
                return Ok(rest);
            }
            let (straightening, least) =
                straighten(cpu, &room.inner(&rest.vectors, rest.weighted())?, &along)?;
            directions = room.combine(&[&rest.vectors], &straightening)?;
            is_straight = least >= epsilon::<T>().powf(0.2);
            // A projection passes on this basis's own errors, which must not grow from step to step.
            if is_straight && cpu.nrm2(&product(cpu, along.view(), straightening.view())?)? <= 0.5 {
                break;
            }
        }
        Self::new(room, mass, directions)
    }
}

pub(super) fn not_finite() -> Error {
    Error::invalid("a product is NaN or infinite; the matrix must be finite, and not near overflow")
}

/// The matrix that makes a block with this Gram matrix orthonormal, and the least eigenvalue that it
/// had to divide by. The block has just lost its parts `along` a basis.
fn straighten<T: Scalar>(cpu: &Cpu, gram: &Dense<T>, along: &Dense<T>) -> Result<(Dense<T>, f64)> {
    let (width, noise) = (gram.shape().0, ROUNDINGS * epsilon::<T>());
    let mut units = vec![0.0; width];
    for (at, unit) in units.iter_mut().enumerate() {
        let after = magnitude(gram[(at, at)]);
        let before = after
            + (0..along.shape().0).map(|row| magnitude(along[(row, at)]).powi(2)).sum::<f64>();
        if after > noise * noise * before {
            *unit = after.sqrt().recip();
        }
    }
    let cosines = Dense::from_fn(gram.shape(), Layout::RowMajor, |row, column| {
        gram[(row, column)] * real(units[row]) * real(units[column])
    })?;
    let Eigh { values, vectors, .. } = Eigh::new(cpu, &cosines)?;
    if values.first().is_some_and(|&least| least < -0.1) {
        return Err(Error::invalid("the mass matrix is not positive definite"));
    }
    let dropped = values.partition_point(|&value| value <= noise * values[width - 1]);
    let straightening =
        Dense::from_fn((width, width - dropped), Layout::RowMajor, |row, column| {
            vectors[(row, dropped + column)] * real(units[row] / values[dropped + column].sqrt())
        })?;
    let least = values.get(dropped).map_or(1.0, |&it| it);
    if dropped > 0 {
        return Ok((straightening, least));
    }
    // Turning back leaves each column near itself, so that one of a huge value does not drown the others.
    Ok((product(cpu, straightening.view(), vectors.adjoint())?, least))
}
