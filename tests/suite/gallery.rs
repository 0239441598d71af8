//! The generators.

use sparlin::{Csr, Layout, gallery};

use crate::support::assert_fails;

#[test]
fn generators_have_their_stated_patterns() {
    let size = |a: sparlin::Result<Csr<f64>>| a.map(|a| (a.shape().0, a.nnz())).unwrap();
    assert_eq!(size(gallery::stencil7(5)), (125, 7 * 125 - 6 * 25));
    assert_eq!(size(gallery::stencil27(5)), (125, 13 * 13 * 13));
    assert_eq!(size(gallery::blocks(5, 3)), (375, 9 * 13 * 13 * 13));
    assert_eq!(size(gallery::uniform(100, 8)), (100, 800));
    assert_eq!(size(gallery::uniform(3, 8)), (3, 9));
    assert_eq!(size(gallery::stencil7(0)), (0, 0));
    assert_eq!(
        gallery::stencil7::<f64, i32>(3).unwrap().row(13).unwrap().0,
        [4, 10, 12, 13, 14, 16, 22]
    );
}

#[test]
fn rmat_is_skewed_and_repeatable() {
    let a: Csr<f64> = gallery::rmat(12, 16).unwrap();
    let longest = (0..4096).map(|row| a.row(row).unwrap().0.len()).max().unwrap();
    assert!((45_000..=65_536).contains(&a.nnz()) && longest > 500, "{a:?}, longest row {longest}");
    assert_eq!(a, gallery::rmat(12, 16).unwrap());
}

#[test]
fn random_dense_does_not_depend_on_layout() {
    let [by_rows, by_columns] = [Layout::RowMajor, Layout::ColumnMajor]
        .map(|layout| gallery::random_dense::<f64>((50, 40), layout).unwrap());
    assert_eq!(by_rows, by_columns);
    let mean_square = by_rows.as_slice().iter().map(|x| x * x).sum::<f64>() / 2000.0;
    assert!((mean_square - 1.0 / 3.0).abs() < 0.03);
}

#[test]
fn oversized_generators_are_refused() {
    assert_fails(gallery::stencil27::<f64, i32>(2000), "does not fit");
    assert_fails(gallery::stencil7::<f64, i64>(usize::MAX), "rows or more");
    assert_fails(gallery::rmat::<f64, i64>(60, 16), "out of memory");
}

#[test]
fn generators_are_chosen_by_name() {
    let named = |name: &str| name.parse::<gallery::Generator>()?.generate::<f64, i32>();
    assert_eq!(named("elasticity:2").unwrap(), gallery::blocks(2, 3).unwrap());
    assert_eq!(named("rmat:5,2").unwrap(), gallery::rmat(5, 2).unwrap());
    assert_eq!(named("hubs:3,1").unwrap().column_indices(), [0, 1, 0, 1, 2]);
    assert_eq!(named("hubs:3,9").unwrap().nnz(), 9);
    let (tall, layer) = (named("rectangle:50,7,3").unwrap(), named("pruned:400,300,10").unwrap());
    assert_eq!((tall.shape(), tall.nnz(), layer.shape()), ((50, 7), 150, (400, 300)));
    assert!(layer.nnz().abs_diff(12_000) < 700, "{}", layer.nnz());
    assert!(named("pruned:1000,50,1").unwrap().nnz().abs_diff(500) < 80);
    assert_eq!(named("pruned:9,7,100").unwrap().nnz(), 63);
    assert_eq!(named("pruned:1000,2000000000,0").unwrap().nnz(), 0);
    assert_fails(named("pruned:4,4,101"), "more than 100% full");
    assert_fails(named("blocks:2"), "must have the form blocks:N,D");
    assert_fails(named("stencil9:2"), "is no generator; those are stencil7:N");
}

#[test]
fn a_solid_resists_all_but_its_rigid_motions() {
    use sparlin::{Backend, Reduce};
    let (cpu, (a, motions)) =
        (sparlin::Cpu::new(), gallery::elastic_block::<f64, i32>([3, 2, 4]).unwrap());
    let mut forces = motions.clone();
    cpu.spmm(1.0, &a, &motions, 0.0, &mut forces).unwrap();
    // Only the nodes next to the clamped face are held back.
    let is_held =
        |node: usize| forces.as_slice()[18 * node..][..18].iter().any(|it| it.abs() > 1e-13);
    assert!(
        (0..45).all(|node| is_held(node) == (node % 3 == 0))
            && cpu.is_symmetric(&a, 1e-15).unwrap()
    );

    // A stretch along x alone stores λ + 2μ in each cube.
    let stretch: Vec<_> =
        (0..135).map(|row| if row % 3 == 0 { (row / 3 % 3 + 1) as f64 } else { 0.0 }).collect();
    let energy: f64 =
        a.triplets().map(|(row, column, it)| stretch[row] * it * stretch[column]).sum();
    assert!((energy - 24.0 * 0.7 / (1.3 * 0.4)).abs() < 1e-11);
}
