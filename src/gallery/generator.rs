//! The names of generated matrices.

use std::str::FromStr;

use super::Recipe;
use crate::base::{Error, Index, Result, Scalar};
use crate::matrix::Csr;

/// A square matrix of the gallery, chosen by one of the names in [`FORMS`](Self::FORMS).
///
/// `elasticity:N` is `blocks:N,3`, and `hub:N` is a diagonal matrix whose last row is full.
///
/// ```
/// use sparlin::{Csr, gallery};
///
/// let a: Csr<f64> = "stencil7:4".parse::<gallery::Generator>()?.generate()?;
/// assert_eq!(a, gallery::stencil7(4)?);
/// # Ok::<(), sparlin::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Generator(pub(crate) Recipe);

impl Generator {
    /// The names, with a letter in place of each whole number.
    pub const FORMS: &[&str] = &[
        "stencil7:N",
        "stencil27:N",
        "blocks:N,D",
        "elasticity:N",
        "uniform:N,D",
        "rmat:S,D",
        "hub:N",
    ];

    /// Builds the matrix.
    pub fn generate<T: Scalar, I: Index>(self) -> Result<Csr<T, I>> {
        self.0.whole()
    }
}

impl FromStr for Generator {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (kind, numbers) = name.split_once(':').unwrap_or((name, ""));
        let numbers: Option<Vec<usize>> = numbers.split(',').map(|it| it.parse().ok()).collect();
        Ok(Self(match (kind, numbers.as_deref()) {
            ("stencil7", Some(&[n])) => Recipe::Stencil7 { n },
            ("stencil27", Some(&[n])) => Recipe::Blocks { n, dim: 1 },
            ("blocks", Some(&[n, dim])) => Recipe::Blocks { n, dim },
            ("elasticity", Some(&[n])) => Recipe::Blocks { n, dim: 3 },
            ("uniform", Some(&[n, per_row])) => Recipe::Uniform { n, per_row },
            ("rmat", Some(&[scale, per_row])) => {
                Recipe::Rmat { scale: scale.try_into().unwrap_or(u32::MAX), per_row }
            }
            ("hub", Some(&[n])) => Recipe::Hub { n },
            _ => return Err(misspelled(name, kind)),
        }))
    }
}

fn misspelled(name: &str, kind: &str) -> Error {
    Error::invalid(
        match Generator::FORMS.iter().find(|form| form.split(':').next() == Some(kind)) {
            Some(form) => format!("{name} must have the form {form}, with whole numbers"),
            None => format!("{name} is no generator; those are {}", Generator::FORMS.join(" ")),
        },
    )
}
