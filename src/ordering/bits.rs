//! Ordering a small graph by approximate minimum fill, on a matrix of bits.
//!
//! Eliminating a vertex joins its neighbours a word at a time, which is several times as fast as following lists.
//! Twins have the same neighbours. One of them leads the others, and they are eliminated together.

use crate::base::Result;
use crate::device::Cpu;

/// The most vertices that can be ordered. A key ends with its vertex.
const MOST_VERTICES: usize = 1 << 13;
const NO_KEY: u32 = u32::MAX;

struct BitGraph {
    /// For each vertex that is ordered, its neighbours and itself. Eliminated ones keep their bits.
    rows: Vec<u64>,
    vertices: Vec<Vertex>,
    /// One for each word of a row.
    groups: Vec<Group>,
    /// The next to go is the leader with the least key.
    keys: Vec<[u32; 64]>,
    least_keys: Vec<u32>,
    /// The vertex that was last seen with each hash.
    seen: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Vertex {
    /// How many bits of its row are left, and a hash of those, which is a sum over the words.
    degree: u32,
    hash: u64,
    /// How many it leads, with itself, and the next in their ring.
    twins: u32,
    next_twin: u32,
}

/// The vertices of one word.
struct Group {
    left: u64,
    leaders: u64,
    hash_factor: u64,
}

/// Some bits of one word of a row.
#[derive(Clone, Copy)]
struct Word {
    place: usize,
    bits: u64,
}

impl Word {
    #[inline(always)]
    fn vertices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = (self.bits != 0).then(|| self.bits.trailing_zeros() as usize)?;
            self.bits &= self.bits - 1;
            Some(64 * self.place + lowest)
        })
    }
}

/// The order of the first `n` of `all` vertices. The others only count as their neighbours. Among the first,
/// each edge must be given from both ends.
pub(super) fn by_fill<Around: Iterator<Item = usize>>(
    cpu: &Cpu,
    [n, all]: [usize; 2],
    around: impl Fn(usize) -> Around,
) -> Result<Vec<u32>> {
    assert!(n <= MOST_VERTICES);
    let words = all.div_ceil(64).max(1);
    let mut rows = cpu.memory.zeros::<u64>(n * words)?;
    for (vertex, row) in rows.chunks_exact_mut(words).enumerate() {
        around(vertex).for_each(|bit| row[bit / 64] |= 1 << (bit % 64));
        row[vertex / 64] |= 1 << (vertex % 64);
    }
    eliminate_all(cpu, rows, words)
}

fn eliminate_all(cpu: &Cpu, rows: Vec<u64>, words: usize) -> Result<Vec<u32>> {
    let (memory, n, mut random) = (cpu.memory, rows.len() / words, fastrand::Rng::with_seed(0));
    let group = |place: usize| Group {
        left: u64::MAX,
        leaders: u64::MAX.unbounded_shr((64 * place + 64).saturating_sub(n) as u32),
        hash_factor: random.u64(..) | 1,
    };
    let alone = |own| Vertex { degree: 0, hash: 0, twins: 1, next_twin: own };
    let mut graph = BitGraph {
        rows,
        vertices: memory.collect((0..n as u32).map(alone))?,
        groups: memory.collect((0..words).map(group))?,
        keys: memory.collect(std::iter::repeat_n([NO_KEY; 64], n.div_ceil(64)))?,
        least_keys: memory.zeros(n.div_ceil(64))?,
        seen: memory.zeros(n.next_power_of_two().max(2))?,
    };
    let (mut order, mut clique) = (memory.with_capacity(n)?, memory.with_capacity(words)?);
    cpu.simd.enable(
        #[inline(always)]
        || {
            graph.rate_all();
            while order.len() < n {
                let least = graph.least_keys.iter().fold(NO_KEY, |least, &key| least.min(key));
                graph.eliminate(least as usize % MOST_VERTICES, &mut order, &mut clique);
            }
        },
    );
    Ok(order)
}

impl BitGraph {
    #[inline(always)]
    fn row(&self, vertex: usize) -> &[u64] {
        &self.rows[vertex * self.groups.len()..][..self.groups.len()]
    }

    #[inline(always)]
    fn rate_all(&mut self) {
        for own in 0..self.vertices.len() {
            let (mut degree, mut hash) = (0, 0u64);
            for (&bits, group) in self.row(own).iter().zip(&self.groups) {
                degree += bits.count_ones();
                hash = hash.wrapping_add(bits.wrapping_mul(group.hash_factor));
            }
            self.renew(own, degree, hash);
        }
        for place in 0..self.keys.len() {
            self.rate(Word { place, bits: u64::MAX }, 0);
        }
    }

    /// The `clique` is room for the words of the pivot's row that have a bit left.
    #[inline(always)]
    fn eliminate(&mut self, pivot: usize, order: &mut Vec<u32>, clique: &mut Vec<Word>) {
        let Vertex { degree, twins, .. } = self.vertices[pivot];
        let (mut twin, mut their_hash) = (pivot, 0u64);
        for _ in 0..twins {
            order.push(twin as u32);
            let group = &mut self.groups[twin / 64];
            group.left ^= 1 << (twin % 64);
            their_hash = their_hash.wrapping_add(group.hash_factor << (twin % 64));
            twin = self.vertices[twin].next_twin as usize;
        }
        self.retire(pivot);
        self.rate(Word { place: pivot / 64, bits: 0 }, 0);

        clique.clear();
        for (place, (&bits, group)) in self.row(pivot).iter().zip(&self.groups).enumerate() {
            if bits & group.left != 0 {
                clique.push(Word { place, bits: bits & group.left });
            }
        }
        for &word in &*clique {
            for other in self.leaders_in(word).vertices() {
                let (row, before) =
                    (&mut self.rows[other * self.groups.len()..], self.vertices[other]);
                let (mut degree, mut hash) =
                    (before.degree - twins, before.hash.wrapping_sub(their_hash));
                for &Word { place, bits } in &*clique {
                    let added = bits & !row[place];
                    row[place] |= added;
                    degree += added.count_ones();
                    hash = hash.wrapping_add(added.wrapping_mul(self.groups[place].hash_factor));
                }
                self.renew(other, degree, hash);
            }
        }
        for &word in &clique[..clique.partition_point(|word| word.place < self.keys.len())] {
            self.rate(word, degree - twins);
        }
    }

    #[inline(always)]
    fn leaders_in(&self, word: Word) -> Word {
        Word { bits: word.bits & self.groups[word.place].leaders, ..word }
    }

    #[inline(always)]
    fn retire(&mut self, leader: usize) {
        self.groups[leader / 64].leaders ^= 1 << (leader % 64);
        self.keys[leader / 64][leader % 64] = NO_KEY;
    }

    /// Notes a leader's new row, and lets an earlier one lead it if that is found to have the same.
    #[inline(always)]
    fn renew(&mut self, own: usize, degree: u32, hash: u64) {
        let vertex = Vertex { degree, hash, ..self.vertices[own] };
        self.vertices[own] = vertex;
        let slot = hash.wrapping_mul(self.groups[0].hash_factor) >> (64 - self.seen.len().ilog2());
        let other = self.seen[slot as usize] as usize;
        if self.vertices[other].hash == hash && other < own && self.can_lead(other, own) {
            let leader = &mut self.vertices[other];
            leader.twins += vertex.twins;
            self.vertices[own].next_twin =
                std::mem::replace(&mut leader.next_twin, vertex.next_twin);
            self.retire(own);
        } else {
            self.seen[slot as usize] = own as u32;
        }
    }

    #[inline(always)]
    fn can_lead(&self, leader: usize, other: usize) -> bool {
        let mut differences = 0;
        for ((one, other), group) in self.row(leader).iter().zip(self.row(other)).zip(&self.groups)
        {
            differences |= (one ^ other) & group.left;
        }
        differences == 0 && self.groups[leader / 64].leaders >> (leader % 64) & 1 == 1
    }

    /// Renews the keys of some vertices, which are in a clique of this size. A key is the fill if no other neighbours
    /// were joined yet. It is divided by about the root of the twins, which gives less fill than one or all do.
    #[inline(always)]
    fn rate(&mut self, word: Word, clique: u32) {
        let (leaders, keys) = (self.leaders_in(word), &mut self.keys[word.place]);
        for own in leaders.vertices() {
            let Vertex { degree, twins, .. } = self.vertices[own];
            let (inside, outside) =
                (clique.saturating_sub(twins) as f32, (degree - clique.max(twins)) as f32);
            let fill = outside * (outside - 1.0 + 2.0 * inside) / (1.0 + (twins as f32).sqrt());
            keys[own % 64] = fill.abs().to_bits() & !(MOST_VERTICES as u32 - 1) | own as u32;
        }
        self.least_keys[word.place] = keys.iter().fold(NO_KEY, |least, &key| least.min(key));
    }
}
