//! Ordering a small piece by minimum fill.
//!
//! The separators around the piece count as neighbours, so that its vertices next to them come late.

use super::super::bits;
use super::graph::Graph;
use crate::base::Result;
use crate::device::Cpu;

#[derive(Default)]
pub(super) struct Leaves {
    /// For each vertex of the whole graph, one more than its place among the `vertices`, or else zero.
    places: Vec<u32>,
    /// The piece's vertices, and then those around it.
    vertices: Vec<u32>,
}

impl Leaves {
    pub fn order(&mut self, cpu: &Cpu, whole: &Graph, order: &mut [u32]) -> Result<()> {
        let (Self { places, vertices }, n) = (self, order.len());
        cpu.memory.ensure_len(places, whole.len())?;
        cpu.memory.make_room(
            vertices,
            n + order.iter().map(|&it| whole.edges(it as usize).len()).sum::<usize>(),
        )?;
        let around = order.iter().flat_map(|&it| whole.around(it as usize));
        order.iter().map(|&it| it as usize).chain(around).for_each(|vertex| {
            if places[vertex] == 0 {
                vertices.push(vertex as u32);
                places[vertex] = vertices.len() as u32;
            }
        });
        let around =
            |own: usize| whole.around(vertices[own] as usize).map(|it| places[it] as usize - 1);
        let ordered = bits::by_fill(cpu, [n, vertices.len()], around).map(|found| {
            order.iter_mut().zip(found).for_each(|(to, own)| *to = vertices[own as usize]);
        });
        vertices.drain(..).for_each(|vertex| places[vertex as usize] = 0);
        ordered
    }
}
