//! Searches of a matrix's graph, and orderings.

use std::collections::BTreeSet;

use fastrand::Rng;
use sparlin::{Backend, Build, Cpu, Csr, Permutation, Reduce, Structure, gallery, graph, ordering};

use crate::judge::reference::Model;
use crate::support::assert_fails;

/// The levels of a plain search.
fn levels(a: &Csr<f64>, sources: &[usize]) -> Vec<Option<usize>> {
    let (mut levels, mut front) = (vec![None; a.shape().0], sources.to_vec());
    for level in 0.. {
        front.retain(|&vertex| levels[vertex].is_none() && levels[vertex].replace(level).is_none());
        if front.is_empty() {
            break;
        }
        front = front.iter().flat_map(|&it| a.row(it).unwrap().0).map(|&it| it as usize).collect();
    }
    levels
}

fn graphs() -> impl Iterator<Item = Csr<f64>> {
    let cases = [(0, 1), (1, 1), (12, 2), (60, 3), (300, 3), (300, 5), (30_000, 7)];
    let directed = cases.into_iter().map(|(n, spread)| {
        Model::random((n, n), &mut Rng::with_seed(n as u64), |row| row % spread).to_csr()
    });
    directed.flat_map(|a: Csr<f64>| [&a + a.transpose(), a])
}

#[test]
fn searches_agree_with_plain_ones() {
    let cpu = Cpu::with_threads(3).unwrap();
    for a in graphs() {
        let (n, both, back) =
            (a.shape().0, &a + a.transpose(), cpu.materialize(a.transpose()).unwrap());
        let [weak, strong] =
            [graph::connected_components(&cpu, &a), graph::strong_components(&cpu, &a)]
                .map(Result::unwrap);
        for vertex in (0..n).step_by(1 + n / 20) {
            let [forwards, backwards, either] = [&a, &back, &both].map(|it| levels(it, &[vertex]));
            for other in 0..n {
                assert_eq!(weak.labels()[vertex] == weak.labels()[other], either[other].is_some());
                assert_eq!(
                    strong.labels()[vertex] == strong.labels()[other],
                    forwards[other].and(backwards[other]).is_some()
                );
            }
            let sources = [vertex, n / 2, vertex];
            assert_eq!(
                graph::breadth_first_levels(&cpu, a.transpose(), &sources)
                    .unwrap()
                    .iter()
                    .collect::<Vec<_>>(),
                levels(&back, &sources)
            );
        }
        let numbered = weak
            .labels()
            .iter()
            .try_fold(0, |count, &it| (it <= count).then_some(count.max(it + 1)));
        assert_eq!(numbered, Some(weak.count()));
        assert!(
            a.triplets().all(|(row, column, _)| strong.labels()[column] <= strong.labels()[row])
        );

        let colors = graph::colors(&cpu, &a).unwrap();
        assert!(a.triplets().all(
            |(row, column, _)| row == column || colors.labels()[row] != colors.labels()[column]
        ));
        assert!([weak, strong, colors].iter().all(|it| !it.sizes().unwrap().contains(&0)));
    }
}

fn orders(cpu: &Cpu, a: &Csr<f64>) -> [Permutation; 4] {
    let [band, colored] = [ordering::reverse_cuthill_mckee(cpu, a), ordering::by_color(cpu, a)];
    [band, ordering::amd(cpu, a), ordering::nested_dissection(cpu, a), colored].map(Result::unwrap)
}

#[test]
fn orders_depend_on_the_undirected_graph_alone() {
    let [alone, shared] = [1, 3].map(|threads| Cpu::with_threads(threads).unwrap());
    for a in graphs().filter(|a| a.shape().0 < 1000).chain([gallery::rmat(11, 6).unwrap()]) {
        let found = orders(&shared, &a);
        assert!(found.iter().all(|order| order.len() == a.shape().0));
        assert_eq!(found, orders(&alone, &(&a + a.transpose())));
    }
}

/// The entries below the diagonal of a Cholesky factor.
fn fill(a: &Csr<f64>) -> usize {
    let mut later = vec![BTreeSet::new(); a.shape().0];
    a.triplets()
        .filter(|it| it.0 < it.1)
        .for_each(|(row, column, _)| _ = later[row].insert(column));
    let eliminate = |row: usize| {
        let (count, mut own) = (later[row].len(), std::mem::take(&mut later[row]));
        own.pop_first().inspect(|&parent| later[parent].extend(own));
        count
    };
    (0..a.shape().0).map(eliminate).sum()
}

#[test]
fn each_order_serves_its_purpose_on_a_shuffled_grid() {
    let (cpu, mut shuffle): (_, Vec<_>) = (Cpu::new(), (0..2500).collect());
    let line: Csr<f64> = cpu.diags((50, 50), [(-1, &[-1.0]), (0, &[2.0]), (1, &[-1.0])]).unwrap();
    Rng::with_seed(1).shuffle(&mut shuffle);
    let a =
        cpu.permute(&cpu.kronsum(&line, &line).unwrap(), Some(&shuffle), Some(&shuffle)).unwrap();
    let [band, amd, dissected, colored] =
        orders(&cpu, &a).map(|it| cpu.permute(&a, Some(&it), Some(&it)).unwrap());
    assert!(cpu.bandwidth(&band).unwrap().0 <= 51);
    assert!([amd, dissected].iter().all(|it| 2 * fill(it) < fill(&band)));
    assert!(cpu.analyze_triangular(colored.lower()).unwrap().levels() <= 5);
}

#[test]
fn a_long_chain_takes_no_stack_and_bad_input_is_refused() {
    let (cpu, n) = (Cpu::new(), 1_000_000);
    let ring: Csr<f64> = cpu.diags((n, n), [(1, &[1.0]), (1 - n as i64, &[1.0])]).unwrap();
    assert_eq!(graph::strong_components(&cpu, &ring).unwrap().count(), 1);
    assert_eq!(graph::breadth_first_levels(&cpu, &ring, &[1]).unwrap().get(0), Some(n - 1));
    assert_fails(graph::breadth_first_levels(&cpu, &ring, &[n]), "names row 1000000");
    assert_fails(ordering::amd(&cpu, &cpu.select(&ring, ..2, ..3).unwrap()), "this is 2×3");
}
