//! Products on the entries of a mask.

use fastrand::Rng;
use sparlin::{Backend, Complex64, Csr, CsrRef, Index, IndexBase, Scalar, Structure};

use crate::judge::checks::{Subject, assert_sparse, coefficient};
use crate::judge::reference::{Model, OPS};
use crate::judge::shapes::clustered;
use crate::support::{assert_fails, sparse, stored, test_data};

on_every_backend!(refusals, masked_products, large_masked_products);
on_every_backend!(with_data: published_triangle_counts);

fn check_masked<T: Scalar, I: Index, B: Backend>(
    on: &B,
    models: [&Model; 3],
    ops: usize,
    random: &mut Rng,
) {
    let [a, b, mask] =
        models.map(|it| Subject::<T, I, B>::general(on, it, OPS[random.usize(..ops)]));
    let (alpha, wide_alpha) = coefficient::<T>(random);
    let product = a
        .meaning
        .times(&b.meaning)
        .filter(|row, column, _| mask.meaning.rows[row].contains_key(&column));
    assert_sparse(
        on,
        &on.spgemm_masked(alpha, a.view(), b.view(), mask.view()).unwrap(),
        &product.map(|it| wide_alpha * it),
    );
}

fn masked_products(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for (rows, inner, cols) in
        [(0, 2, 2), (2, 0, 3), (2, 3, 0), (1, 1, 1), (9, 7, 11), (40, 60, 900), (30, 400, 30)]
    {
        let [a, b, mask] = [(rows, inner), (inner, cols), (rows, cols)].map(|shape| {
            let lengths: Vec<_> = (0..shape.0).map(|_| [0, 2, 9, 700][random.usize(..4)]).collect();
            Model::random(shape, random, |row| lengths[row])
        });
        for_all_scalars!(check_masked(on, [&a, &b, &mask], 3, random));
    }
    let empty = on
        .spgemm_masked(
            1.0,
            &stored(on, (1, 4), &[]),
            &stored(on, (4, 9), &[]),
            &sparse(on, &[[1.0; 9]]),
        )
        .unwrap();
    assert_eq!((empty.shape(), empty.nnz()), ((1, 9), 0));
}

fn large_masked_products(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let graph =
        Model::of(&sparlin::gallery::rmat::<f64, i32>(10, 10).unwrap()).refilled(|_, _| 2.0.into());
    check_masked::<f64, usize, _>(on, [&graph; 3], 3, random);
    let spread = Model::new(
        (1024, 5000 * 1024),
        graph.entries().map(|(row, column, value)| (row, 5000 * column, value)),
    );
    check_masked::<f32, i32, _>(on, [&graph, &spread, &spread], 1, random);

    let [a, b, mask] = [(); 3].map(|()| clustered(1501, random));
    for_all_scalars!(check_masked(on, [&a, &b, &mask], 1, random));

    // The whole product would have 10¹⁰ entries.
    let (n, one) = (100_000, Complex64::ONE);
    let column = Model::new((n, 1), (0..n).map(|row| (row, 0, one))).upload::<f32, i32, _>(on);
    let diagonal = Csr::identity(n).unwrap();
    let found = on.spgemm_masked(1.0, &column, column.transpose(), &diagonal.upload(on).unwrap());
    assert!(found.unwrap().download(on).unwrap() == diagonal);
}

#[test]
fn a_wide_mask_needs_no_memory_by_its_columns() {
    let cpu = sparlin::Cpu::new().with_memory_limit(1 << 20);
    let b = stored(&cpu, (1, 2_000_000), &[(0, 1_999_999, 3.0)]);
    let found = cpu.spgemm_masked(1.0, &sparse(&cpu, &[[2.0]]), &b, &b).unwrap();
    assert!(found.triplets().eq([(0, 1_999_999, 6.0)]));
}

#[test]
fn one_based_operands_mix_with_zero_based_ones() {
    let cpu = sparlin::Cpu::new();
    let a = CsrRef::new((2, 2), &[1, 3, 4], &[1, 2, 2], &[1.0, 2.0, 3.0], IndexBase::One).unwrap();
    let copy = cpu.materialize(a).unwrap();
    for [a, b, mask] in [[a, a, copy.view()], [copy.view(), copy.view(), a]] {
        assert_eq!(cpu.spgemm_masked(1.0, a, b, mask).unwrap().values(), [1.0, 8.0, 9.0]);
    }
    assert!(cpu.band(a, 1..).unwrap().triplets().eq([(0, 1, 2.0)]));
    assert_eq!(cpu.diagonal(a).unwrap().as_slice(), [1.0, 3.0]);
}

fn published_triangle_counts(on: &impl Backend) {
    let folder = test_data("matrices");
    for (name, triangles) in [("ca-CondMat", 173_361.0), ("wiki-Vote", 608_389.0)] {
        let reader = sparlin::io::Reader::open(folder.join(format!("{name}.mtx.gz"))).unwrap();
        let a = reader.read_csr::<f64, i32>().unwrap().upload(on).unwrap();
        let mut l = on.band(&on.add(1.0, &a, 1.0, a.transpose()).unwrap(), ..0).unwrap();
        l.set_values(on, &vec![1.0; l.nnz()]).unwrap();
        let closed = on.spgemm_masked(1.0, &l, &l, &l).unwrap().download(on).unwrap();
        assert_eq!(closed.values().iter().sum::<f64>(), triangles);
    }
}

fn refusals(on: &impl Backend) {
    let a = sparse(on, &[[1.0, 2.0]]);
    assert_fails(on.spgemm_masked(1.0, &a, &a, &a), "op(B) is 1×2");
    assert_fails(on.spgemm_masked(1.0, &a, a.transpose(), &a), "the mask is 1×2");
}
