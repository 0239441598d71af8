//! The vectors of a Lanczos recurrence, kept nearly orthogonal to each other and to the known eigenvectors.
//!
//! A recurrence of numbers tells how far they have drifted (Simon, 1984), so most steps need no projection.

use super::recurrence::Recurrence;
use super::room::{Room, Tall};
use crate::base::{Result, Scalar, epsilon, real};
use crate::{Backend, Blas, Dense, DenseRef, Layout};

/// Memory is taken for so many vectors at once.
const VECTORS_OF_A_SHEAF: usize = 16;

/// One projection cannot mend so much.
const HOPELESS_DRIFT: f64 = 0.01;

/// Eigenpairs that earlier recurrences have found.
pub(super) struct Known<'r, T: Scalar, B: Backend> {
    pub vectors: Tall<'r, T, B>,
    pub values: Vec<f64>,
    /// Their lengths.
    pub residuals: Vec<f64>,
}

pub(super) struct Trail<'r, T: Scalar, B: Backend> {
    room: &'r Room<'r, T, B>,
    /// A vector in each row.
    sheaves: Vec<Tall<'r, T, B>>,
    len: usize,
    /// For each of the latest two vectors, about its products with all up to itself.
    drift: [Vec<f64>; 2],
    /// The same for their products with the known ones.
    leak: [Vec<f64>; 2],
    most_drift: f64,
    /// The estimate of the drift at which the vectors are straightened.
    most_estimate: f64,
    /// About the norm of the map.
    size: f64,
}

impl<'r, T: Scalar, B: Backend> Trail<'r, T, B> {
    pub fn new(room: &'r Room<'r, T, B>, known: usize, tolerance: f64) -> Self {
        let most_drift = tolerance.min(epsilon::<T>().sqrt());
        Self {
            room,
            sheaves: Vec::new(),
            len: 0,
            drift: [Vec::new(), vec![1.0]],
            leak: [vec![0.0; known], vec![epsilon::<T>(); known]],
            most_drift,
            most_estimate: most_drift / 4.0,
            size: 0.0,
        }
    }

    /// Keeps the vector that a step has multiplied. Returns whether the next one is fit to go on with.
    pub fn follow(
        &mut self,
        recurrence: &mut Recurrence<'_, 'r, T, B>,
        known: &Known<'r, T, B>,
    ) -> Result<bool> {
        let (room, Recurrence { latest, diagonal, below, .. }) = (self.room, recurrence);
        self.size = self.size.max(diagonal[self.len].abs() + below[self.len]);
        if below[self.len] <= epsilon::<T>().powf(0.75) * self.size {
            return Ok(false);
        }
        self.estimate(diagonal, below, known);
        let exceeds = |products: &[f64], most: f64| products.iter().any(|it| it.abs() > most);
        // A leak disturbs the products between the vectors only by its square.
        if exceeds(&self.leak[1], self.most_drift.sqrt() / 4.0) {
            latest
                .iter_mut()
                .try_for_each(|it| room.project(known.vectors.view(), it).map(drop))?;
            self.leak.iter_mut().for_each(|it| it.fill(epsilon::<T>()));
        }
        if !exceeds(&self.drift[1][..=self.len], self.most_estimate) {
            return self.keep(&latest[0]).map(|()| true);
        }
        self.straighten(0, &mut latest[0])?;
        self.keep(&latest[0])?;
        let drift = self.straighten(1, &mut latest[1])?;
        // The estimate can be too low, above all near the end of a Krylov space.
        self.most_estimate *= (self.most_drift / drift).min(1.0).powi(2);
        Ok(drift < HOPELESS_DRIFT)
    }

    /// Products with other vectors obey the vectors' own recurrence, and each step adds its errors.
    fn estimate(&mut self, diagonal: &[f64], below: &[f64], known: &Known<'r, T, B>) {
        let (step, rounding) = (self.len, 2.0 * epsilon::<T>() * self.size);
        let back = step.checked_sub(1).map_or(0.0, |last| below[last]);
        let next = |image: f64, [earlier, latest]: [f64; 2], error: f64| {
            let exact = image - diagonal[step] * latest - back * earlier;
            (exact + error.copysign(exact)) / below[step]
        };
        let [earlier, latest] = &self.drift;
        let image = |at: usize| {
            let before = at.checked_sub(1).map_or(0.0, |it| below[it] * latest[it]);
            before + diagonal[at] * latest[at] + below[at] * latest[at + 1]
        };
        let drift = (0..step).map(|at| next(image(at), [earlier[at], latest[at]], rounding));
        let drift = drift.chain([rounding / below[step], 1.0]).collect();
        self.drift = [std::mem::take(&mut self.drift[1]), drift];

        // Known vectors have the drift of their own recurrence as an error too.
        let ([earlier, latest], least) = (&mut self.leak, rounding + self.most_drift * self.size);
        for (at, (&value, &residual)) in known.values.iter().zip(&known.residuals).enumerate() {
            earlier[at] = next(value * latest[at], [earlier[at], latest[at]], least + residual);
        }
        self.leak.swap(0, 1);
    }

    /// Makes one of the latest two vectors orthogonal to all that are kept, and returns how far it had drifted.
    fn straighten(&mut self, which: usize, vector: &mut Dense<T, B>) -> Result<f64> {
        self.drift[which][..self.len].fill(epsilon::<T>());
        self.kept().try_fold(0.0, |drift: f64, some| {
            Ok(drift.max(self.room.on.nrm2(&self.room.project(some?, vector)?)?))
        })
    }

    fn keep(&mut self, vector: &Dense<T, B>) -> Result<()> {
        let (rows, sheaf) = (vector.shape().0, self.len / VECTORS_OF_A_SHEAF);
        if sheaf == self.sheaves.len() {
            self.sheaves.push(self.room.take((VECTORS_OF_A_SHEAF, rows))?);
        }
        let columns = self.sheaves[sheaf].view_mut().transpose();
        let place = columns.submatrix((0, self.len % VECTORS_OF_A_SHEAF), (rows, 1))?;
        self.len += 1;
        self.room.on.copy(vector, place)
    }

    /// As columns, a few at a time.
    fn kept(&self) -> impl Iterator<Item = Result<DenseRef<'_, T, B>>> {
        self.sheaves.iter().zip((0..).step_by(VECTORS_OF_A_SHEAF)).map(|(sheaf, first)| {
            let shape = (sheaf.shape().1, VECTORS_OF_A_SHEAF.min(self.len - first));
            sheaf.view().transpose().submatrix((0, 0), shape)
        })
    }

    /// The vectors times the first `count` columns of the `weights`.
    pub fn combine(&self, weights: &Dense<f64>, count: usize) -> Result<Tall<'r, T, B>> {
        let on = self.room.on;
        let weights = Dense::from_fn((self.len, count), Layout::RowMajor, |row, at| {
            real(weights[(row, at)])
        })?
        .upload(on)?;
        let mut sum = self.room.take((self.sheaves[0].shape().1, count))?;
        for (some, first) in self.kept().zip((0..).step_by(VECTORS_OF_A_SHEAF)) {
            let some = some?;
            let own = weights.view().submatrix((first, 0), (some.shape().1, count))?;
            on.gemm(T::one(), some, own, real(f64::from(first > 0)), &mut *sum)?;
        }
        Ok(sum)
    }
}
