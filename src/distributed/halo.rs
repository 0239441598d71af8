//! The plan by which ranks get the rows that their ghost columns refer to.

use super::blocks::Blocks;
use super::route::Route;
use super::{Cluster, Partition};
use crate::error::Result;
use crate::host::memory;
use crate::ops::Backend;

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
        let blocks = cluster.locally(|on| blocks.compacted(on))?;
        let ghosts = || blocks.ghosts.iter().copied();
        let asking = Route::new(&cluster.ranks, &columns.count_by_owner(ghosts()));
        let there = memory::collect(ghosts().map(|ghost| columns.local_number(ghost) as u32));
        let wanted = asking.carry(&cluster.ranks, there)?;
        Ok(Self { blocks, route: asking.reversed(), wanted })
    }
}
