//! Ordering a small piece by exact minimum degree, on a matrix of bits.
//!
//! The degrees count the separators around the piece, so that its vertices next to them come late.

use super::graph::Graph;
use crate::base::Result;
use crate::host::limit::Memory;

#[derive(Default)]
pub(super) struct Leaves {
    /// For each vertex of the whole graph, one more than its bit, or else zero.
    places: Vec<u32>,
    /// The piece's vertices, and then those around it.
    vertices: Vec<u32>,
    /// For each of the piece's vertices, its neighbours and itself.
    bits: Vec<u64>,
    /// Each one's degree and then its place, so that the least key is the next to go.
    keys: Vec<i32>,
}

const PLACE_BITS: u32 = 10;

impl Leaves {
    /// The piece has at most 2¹⁰ vertices.
    pub fn order(&mut self, memory: Memory, whole: &Graph, order: &mut [u32]) -> Result<()> {
        let (Self { places, vertices, bits, keys }, n) = (self, order.len());
        memory.ensure_len(places, whole.len())?;
        memory.make_room(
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

        // One more row has a copy of the pivot's.
        let words = vertices.len().div_ceil(64).max(1);
        memory.ensure_len(bits, (n + 1) * words)?;
        memory.ensure_len(keys, n)?;
        let ((rows, pivot_row), keys) =
            (bits[..(n + 1) * words].split_at_mut(n * words), &mut keys[..n]);
        let key =
            |degree: u32, place: usize| (degree.min(1 << 20) << PLACE_BITS | place as u32) as i32;
        rows.fill(0);
        for (place, (row, &vertex)) in rows.chunks_exact_mut(words).zip(&*order).enumerate() {
            for bit in
                whole.around(vertex as usize).map(|it| places[it] as usize - 1).chain([place])
            {
                row[bit / 64] |= 1 << (bit % 64);
            }
            keys[place] = key(whole.edges(vertex as usize).len() as u32 + 1, place);
        }

        for next in order {
            let pivot =
                keys.iter().fold(i32::MAX, |least, &it| least.min(it)) as usize % (1 << PLACE_BITS);
            (*next, keys[pivot]) = (vertices[pivot], i32::MAX);
            pivot_row.copy_from_slice(&rows[pivot * words..][..words]);
            pivot_row[pivot / 64] ^= 1 << (pivot % 64);
            for other in set_bits(pivot_row).take_while(|&other| other < n) {
                let row = &mut rows[other * words..][..words];
                row[pivot / 64] ^= 1 << (pivot % 64);
                let joined = row.iter_mut().zip(&*pivot_row).map(|(own, more)| {
                    *own |= more;
                    own.count_ones()
                });
                keys[other] = key(joined.sum(), other);
            }
        }
        vertices.drain(..).for_each(|vertex| places[vertex as usize] = 0);
        Ok(())
    }
}

fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(at, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests
            .take_while(|&rest| rest != 0)
            .map(move |rest| at * 64 + rest.trailing_zeros() as usize)
    })
}
