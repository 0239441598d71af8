//! The plan by which ranks get the rows that their ghost columns refer to.

use super::blocks::Blocks;
use super::route::Route;
use super::{Cluster, Partition};
use crate::api::Backend;
use crate::base::{Error, Result};
use crate::host::limit::HOST;

pub(super) struct Halo<B: Backend> {
    /// The matrix's blocks, with only the ghosts that they use.
    pub blocks: Blocks<B>,
    /// From the owners of rows to the ranks that refer to them. They arrive in the ghosts' order.
    pub route: Route,
    /// The own rows that are sent, by their local numbers. Several ranks may want one.
    pub wanted: Vec<u32>,
}

impl<B: Backend> Halo<B> {
    pub fn new(cluster: &Cluster<B>, blocks: &Blocks<B>, columns: &Partition) -> Result<Self> {
        columns.check_on(&cluster.ranks)?;
        columns.check_shared(&cluster.ranks, "columns", columns.total())?;
        let blocks = cluster.locally(|on| blocks.compacted(on))?;
        let ghosts = || blocks.ghosts.iter().copied();
        let asking = Route::new(&cluster.ranks, &columns.count_by_owner(ghosts()));
        let there = HOST.collect(ghosts().map(|ghost| columns.local_number(ghost) as u32));
        let wanted = asking.carry(&cluster.ranks, there)?;
        let own = columns.range(cluster.rank()).len();
        cluster.agree(asking.receives.iter().try_for_each(|(rank, items)| {
            let rows = &wanted[items.clone()];
            let exist = rows.last().is_none_or(|&last| (last as usize) < own);
            check_received(*rank, exist && rows.is_sorted_by(u32::lt))
        }))?;
        Ok(Self { blocks, route: asking.reversed(), wanted })
    }
}

/// Kernels trust these rows, so they must be this rank's, and distinct.
fn check_received(sender: usize, are_sound: bool) -> Result<()> {
    if are_sound {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "rank {sender} asks for rows that this rank does not have; all ranks must pass the same matrix"
    )))
}
