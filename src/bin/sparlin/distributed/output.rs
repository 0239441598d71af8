//! Writing a distributed result, or a summary of it.

use std::path::Path;

use anyhow::{Context, Result};
use sparlin::distributed::mpi::traits::CommunicatorCollectives;
use sparlin::distributed::{Cluster, Csr, Dense};
use sparlin::{Backend, Scalar};

use super::launcher::standard_output;
use crate::output::{self, Sizes};

pub fn sparse<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    path: Option<&Path>,
    c: &Csr<T, B>,
) -> Result<()> {
    match path {
        None => summarise(cluster, c.shape(), Some(c.nnz()), c.to_rows(cluster)?.values()),
        Some(path) if is_standard_output(path) => {
            c.write(cluster, standard_output()).context("standard output")
        }
        Some(path) => c.save(cluster, path).with_context(|| output::cannot_write(path)),
    }
}

pub fn dense<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    path: Option<&Path>,
    c: &Dense<T, B>,
) -> Result<()> {
    match path {
        None => {
            let own = cluster.agree(c.local().download(cluster.backend()))?;
            summarise(cluster, c.shape(), None, own.as_slice())
        }
        Some(path) if is_standard_output(path) => {
            c.write(cluster, standard_output()).context("standard output")
        }
        Some(path) => c.save(cluster, path).with_context(|| output::cannot_write(path)),
    }
}

fn is_standard_output(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

fn summarise<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    shape: (usize, usize),
    entries: Option<usize>,
    own: &[T],
) -> Result<()> {
    let [norms, largest] = Sizes::of(own).0.map(|own| {
        let mut all = vec![0.0; cluster.size()];
        super::world().all_gather_into(&own, &mut all[..]);
        Sizes::of(&all).0
    });
    if cluster.rank() > 0 {
        return Ok(());
    }
    output::summarise(standard_output(), shape, entries, Sizes([norms[0], largest[1]]))
}
