//! The fill that the chosen order leaves.

use fastrand::Rng;
use sparlin::direct::{Analysis, Method, Options, Ordering};
use sparlin::{Build, Cpu, Csr, Permutation, SimdLevel, Structure};

use super::laplacian;

fn fill(cpu: &Cpu, a: &Csr<f64>, ordering: Ordering) -> usize {
    let options = Options::new().method(Method::Cholesky).ordering(ordering);
    Analysis::new(cpu, a, &options).unwrap().factor_nnz()
}

fn shuffled(cpu: &Cpu, a: &Csr<f64>) -> Csr<f64> {
    let mut order: Vec<_> = (0..a.shape().0).collect();
    Rng::with_seed(1).shuffle(&mut order);
    let order = Permutation::new(order).unwrap();
    cpu.permute(a, Some(&order), Some(&order)).unwrap()
}

/// Each row becomes three that have the same neighbours.
fn in_threes(cpu: &Cpu, a: &Csr<f64>) -> Csr<f64> {
    let block = Csr::from_triplets((3, 3), (0..9).map(|at| (at / 3, at % 3, 1.0))).unwrap();
    cpu.kron(a, &block).unwrap()
}

#[test]
fn a_tree_does_not_fill_in() {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(2));
    for n in [13, 63, 64, 65, 128, 129, 400] {
        let edges: Vec<_> = (1..n).map(|child| (child, random.usize(..child))).collect();
        let entries = edges.iter().flat_map(|&(one, other)| [(one, other, 1.0), (other, one, 1.0)]);
        let diagonal = (0..n).map(|row| (row, row, n as f64));
        let tree = Csr::from_triplets((n, n), entries.chain(diagonal)).unwrap();
        for a in [shuffled(&cpu, &tree), shuffled(&cpu, &in_threes(&cpu, &tree))] {
            // Fronts may store a few zeros.
            let (found, triangle) = (fill(&cpu, &a, Ordering::Auto), (a.nnz() + a.shape().0) / 2);
            assert!((triangle..triangle + triangle / 14 + 1).contains(&found), "{n}: {found}");
        }
    }
}

#[test]
fn small_meshes_fill_in_less_than_by_degree_on_any_processor() {
    let cpu = Cpu::new();
    let solid = in_threes(&cpu, &laplacian(&[6, 6, 6], false));
    for a in [laplacian(&[30, 30], false), laplacian(&[10, 10, 10], false), solid] {
        let a = shuffled(&cpu, &a);
        let found = fill(&cpu, &a, Ordering::Auto);
        assert!(found < fill(&cpu, &a, Ordering::Amd), "{found}");
        for level in SimdLevel::available() {
            assert_eq!(fill(&Cpu::new().with_simd(level).unwrap(), &a, Ordering::Auto), found);
        }
    }
}
