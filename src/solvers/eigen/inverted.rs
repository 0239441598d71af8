//! The problem shifted and inverted: `(A − σ·M)⁻¹·M·x = θ·x`, where `λ = σ + 1/θ`. Values that crowd
//! around σ are then far apart.

use std::ops::Range;

use super::Map;
use super::basis::Basis;
use super::lobpcg::{Pairs, Problem, Quest};
use super::room::{Room, Tall, columns};
use crate::base::{Result, Scalar, epsilon, magnitude};
use crate::direct::Factorization;
use crate::{Backend, Blas, Cpu, Dense};

pub(super) struct Inverted<'a, 'r, T: Scalar, B: Backend> {
    pub room: &'r Room<'r, T, B>,
    pub cpu: &'a Cpu,
    pub mass: Option<Map<'a, T, B>>,
    pub factors: Factorization<T>,
    pub shift: f64,
    /// The values nearest to this are wanted. The shift is only close to it, if it is an eigenvalue.
    pub target: f64,
}

impl<T: Scalar, B: Backend> Inverted<'_, '_, T, B> {
    pub fn original(&self, value: f64) -> f64 {
        self.shift + value.recip()
    }
}

impl<'r, T: Scalar, B: Backend> Problem<'r, T, B> for Inverted<'_, 'r, T, B> {
    fn is_inverted(&self) -> bool {
        true
    }

    fn image(&self, x: &Basis<'r, T, B>) -> Result<Tall<'r, T, B>> {
        let (on, mut image) = (self.room.on, self.room.take(x.vectors.shape())?);
        let (given, found): (&dyn std::any::Any, &mut dyn std::any::Any) =
            (x.weighted(), &mut *image);
        if let (Some(given), Some(found)) =
            (given.downcast_ref::<Dense<T>>(), found.downcast_mut::<Dense<T>>())
        {
            return self.factors.substitute(self.cpu, given, found).map(|()| image);
        }
        let given = x.weighted().download(on)?;
        let mut found = given.upload(self.cpu)?;
        self.factors.substitute(self.cpu, &given, &mut found)?;
        image.set_values(on, found.as_slice()).map(|()| image)
    }

    fn rank(&self, value: f64) -> f64 {
        (self.shift - self.target + value.recip()).abs()
    }

    fn errors(
        &self,
        pairs: &Pairs<'_, T, B>,
        residuals: &Dense<T, B>,
        quest: &Quest<'_, '_>,
    ) -> Result<Vec<f64>> {
        let on = self.room.on;
        let mut relative = self.room.take(residuals.shape())?;
        self.room.mix(|at| (pairs.values[at].recip(), 0.0), residuals.view(), &mut relative)?;
        let weighted = self.mass.map(|mass| self.room.image(mass, &relative)).transpose()?;
        let squares = on.column_dots(&*relative, &**weighted.as_ref().unwrap_or(&relative))?;
        let errors = squares[..quest.count].iter().map(|&it| magnitude(it).sqrt());
        Ok(errors
            .map(|it| {
                if it.is_nan() { f64::INFINITY } else { it * f64::from(it > 64.0 * epsilon::<T>()) }
            })
            .collect())
    }

    fn directions(
        &self,
        _: &Pairs<'_, T, B>,
        residuals: Tall<'r, T, B>,
        active: Range<usize>,
        _: usize,
    ) -> Result<Tall<'r, T, B>> {
        if active.start == 0 {
            Ok(residuals)
        } else {
            self.room.copy_of(columns(&residuals, active)?)
        }
    }

    /// The rounding of the largest must leave the least its digits.
    fn is_lopsided(&self, wanted: &[f64], tolerance: f64) -> bool {
        let sizes = || wanted.iter().map(|value| value.abs());
        let bearable = (0.1 * tolerance / epsilon::<T>()).max(100.0);
        sizes().fold(0.0, f64::max) > bearable * sizes().fold(f64::INFINITY, f64::min)
    }
}
