//! The names of generated matrices.

use anyhow::{Error, Result, anyhow, bail};

const FORMS: [&str; 8] = [
    "stencil7:N",
    "stencil27:N",
    "blocks:N,D",
    "elasticity:N",
    "uniform:N,D",
    "rmat:S,D",
    "ones:N",
    "random:N",
];

#[derive(Clone, Copy)]
pub enum Generator {
    Stencil7(usize),
    Blocks(usize, usize),
    Uniform(usize, usize),
    Rmat(u32, usize),
    Ones(usize),
    Random(usize),
}

impl Generator {
    /// `None` if the name is a file's, or could only be one.
    pub fn parse(name: &str, is_file: bool) -> Result<Option<Self>> {
        let Some((kind, numbers)) = name.split_once(':').filter(|_| !is_file) else {
            return Ok(None);
        };
        let Some(form) = FORMS.iter().find(|form| form.split(':').next() == Some(kind)) else {
            bail!("{name} is no file, and no generator; those are {}", FORMS.join(" "));
        };
        let numbers: Option<Vec<usize>> =
            numbers.split(',').map(|number| number.parse().ok()).collect();
        Ok(Some(match (kind, numbers.as_deref()) {
            ("stencil7", Some(&[n])) => Self::Stencil7(n),
            ("stencil27", Some(&[n])) => Self::Blocks(n, 1),
            ("blocks", Some(&[n, dim])) => Self::Blocks(n, dim),
            ("elasticity", Some(&[n])) => Self::Blocks(n, 3),
            ("uniform", Some(&[n, per_row])) => Self::Uniform(n, per_row),
            ("rmat", Some(&[scale, per_row])) => {
                Self::Rmat(scale.try_into().unwrap_or(u32::MAX), per_row)
            }
            ("ones", Some(&[n])) => Self::Ones(n),
            ("random", Some(&[n])) => Self::Random(n),
            _ => bail!("{name} must have the form {form}, with whole numbers"),
        }))
    }
}

pub fn only_dense(name: &str) -> Error {
    anyhow!("{name} has no number of rows, so it serves only as a dense operand B")
}
