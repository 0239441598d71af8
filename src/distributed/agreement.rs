//! Making a failure on one rank the same error on all.

use std::io;

use super::ranks::Ranks;
use crate::base::{Division, Error, Pivot, PivotKind, Result};

const DIVISIONS: [Division; 4] =
    [Division::Solve, Division::Lu, Division::Cholesky, Division::Jacobi];
const KINDS: [PivotKind; 3] =
    [PivotKind::Structural, PivotKind::Numerical, PivotKind::NotHermitian];

// What an error is sent as. Those that programs act on keep their variant.
const OTHER: usize = 0;

const PARSE: usize = 1;

const ZERO_PIVOT: usize = 2;

const SYSTEM: usize = 3;

const IO: usize = 4;

const MEMORY: usize = 5;

const DEVICE: usize = 6;

impl Ranks {
    /// Of several errors, the one at a file's earliest line counts, or else the lowest rank's.
    pub fn agree<R>(&self, result: Result<R>) -> Result<R> {
        let precedence = match &result {
            Ok(_) => u64::MAX,
            Err(Error::Parse { line, .. }) => *line,
            Err(_) => 0,
        };
        let all = self.gather(&[precedence]).into_iter().zip(0..);
        let Some((_, rank)) = all.min().filter(|&(first, _)| first < u64::MAX) else {
            return result;
        };
        let (numbers, text) = result.err().map(encode).unwrap_or_default();
        let (numbers, text) = (self.broadcast(rank, numbers), self.broadcast(rank, text.into()));
        Err(decode(rank, &numbers, String::from_utf8_lossy(&text).into()))
    }

    /// Errors unless every rank gives the same numbers.
    pub fn check_same(&self, what: &str, numbers: &[usize]) -> Result<()> {
        let all = self.gather(numbers);
        let first = &all[..numbers.len()];
        let Some((rank, other)) = all.chunks(numbers.len()).enumerate().find(|it| it.1 != first)
        else {
            return Ok(());
        };
        Err(Error::invalid(format!(
            "all ranks must give the same {what}, but rank 0 has {first:?} and rank {rank} {other:?}"
        )))
    }
}

fn encode(error: Error) -> (Vec<usize>, String) {
    let numbers = match &error {
        Error::Parse { line, reason } => return (vec![PARSE, *line as usize], reason.clone()),
        Error::ZeroPivot(pivot) => {
            vec![ZERO_PIVOT, pivot.row, pivot.kind as usize, pivot.division as usize]
        }
        Error::Io(error) if let Some(code) = error.raw_os_error() => vec![SYSTEM, code as usize],
        Error::Io(_) => vec![IO],
        Error::OutOfMemory { bytes, reason } => {
            return (vec![MEMORY, (bytes >> 64) as usize, *bytes as usize], reason.clone());
        }
        Error::Device { .. } => vec![DEVICE],
        Error::OnRank { rank, reason } => return (vec![OTHER, *rank], reason.clone()),
        _ => vec![OTHER],
    };
    (numbers, error.to_string())
}

fn decode(rank: usize, numbers: &[usize], reason: String) -> Error {
    match *numbers {
        [PARSE, line] => Error::Parse { line: line as u64, reason },
        [ZERO_PIVOT, row, kind, division] => {
            Pivot::new(row, KINDS[kind]).met_in(DIVISIONS[division])
        }
        [SYSTEM, code] => io::Error::from_raw_os_error(code as i32).into(),
        [IO] => io::Error::other(format!("on rank {rank}: {reason}")).into(),
        [MEMORY, high, low] => Error::OutOfMemory {
            bytes: (high as u128) << 64 | low as u128,
            reason: format!("{reason}, on rank {rank}"),
        },
        [DEVICE] => Error::Device { reason: format!("on rank {rank}: {reason}") },
        [OTHER, rank] => Error::OnRank { rank, reason },
        _ => Error::OnRank { rank, reason },
    }
}
