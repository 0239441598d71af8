//! The names of generated matrices.

use std::str::FromStr;

use super::Recipe;
use crate::base::{Error, Index, Result, Scalar};
use crate::matrix::Csr;

/// A matrix of the gallery, chosen by one of the names in [`FORMS`](Self::FORMS).
///
/// `elasticity:N` is `blocks:N,3`. `hubs:N,H` is a diagonal matrix whose last H rows are full.
/// `rectangle:M,N,D` is `uniform` with M rows and N columns. `pruned:M,N,P` has that shape and about
/// P% of its entries, like a layer of a pruned network.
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
        "hubs:N,H",
        "rectangle:M,N,D",
        "pruned:M,N,P",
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
            ("uniform", Some(&[n, per_row])) => Recipe::Uniform { shape: (n, n), per_row },
            ("rectangle", Some(&[m, n, per_row])) => Recipe::Uniform { shape: (m, n), per_row },
            ("pruned", Some(&[m, n, percent @ ..=100])) => {
                Recipe::Pruned { shape: (m, n), percent }
            }
            ("pruned", Some(&[_, _, _])) => {
                return Err(Error::invalid(format!("{name} would be more than 100% full")));
            }
            ("rmat", Some(&[scale, per_row])) => {
                Recipe::Rmat { scale: scale.try_into().unwrap_or(u32::MAX), per_row }
            }
            ("hubs", Some(&[n, full])) => Recipe::Hubs { n, full },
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
