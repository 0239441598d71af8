//! Operands that are generated, and not read.

use anyhow::{Context, Error, Result, anyhow};
use sparlin::gallery;

#[derive(Clone, Copy)]
pub enum Generator {
    Sparse(gallery::Generator),
    Ones(usize),
    Random(usize),
}

impl Generator {
    /// `None` if the name is a file's, or could only be one.
    pub fn parse(name: &str, is_file: bool) -> Result<Option<Self>> {
        let Some((kind, numbers)) = name.split_once(':').filter(|_| !is_file) else {
            return Ok(None);
        };
        let columns = || {
            let misspelled = || format!("{name} must have the form {kind}:N, with a whole number");
            numbers.parse().ok().with_context(misspelled)
        };
        Ok(Some(match kind {
            "ones" => Self::Ones(columns()?),
            "random" => Self::Random(columns()?),
            _ => Self::Sparse(name.parse().with_context(|| format!("there is no file {name}"))?),
        }))
    }
}

pub fn only_dense(name: &str) -> Error {
    anyhow!("{name} has no number of rows, so it serves only as a dense operand B")
}
