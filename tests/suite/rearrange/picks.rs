//! Rows and columns by range, list and mask, any diagonal, and other types.

use fastrand::Rng;
use sparlin::{
    Backend, Complex32, Complex64, Cpu, Csr, CsrRef, Elementwise, Index, IndexBase, Scalar,
    Selection, Structure,
};

use crate::judge::checks::{any_subject, assert_sparse};
use crate::judge::reference::Model;
use crate::judge::shapes::SHAPES;
use crate::support::{assert_fails, elements, sparse};

on_every_backend!(selections, casts, refusals);

fn selections(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
        let a = any_subject::<T, I, B>(on, shape, random);
        // Everything, a range, a mask, a shuffled half, and a list with repeats.
        let [down, across] = [shape.0, shape.1].map(|len| {
            let mask: Vec<_> = (0..len).map(|_| random.bool()).collect();
            let masked: Vec<_> = (0..len).filter(|&at| mask[at]).collect();
            let mut shuffled = masked.clone();
            random.shuffle(&mut shuffled);
            let repeating = (0..len).map(|_| random.usize(..len)).collect();
            (
                mask,
                [
                    (0..len).collect(),
                    (len / 3..len - len / 4).collect(),
                    masked,
                    shuffled,
                    repeating,
                ],
            )
        });
        fn selection((mask, lists): &(Vec<bool>, [Vec<usize>; 5]), kind: usize) -> Selection<'_> {
            let len = mask.len();
            match kind {
                0 => (..).into(),
                1 => (len / 3..len - len / 4).into(),
                2 => mask.into(),
                _ => (&lists[kind]).into(),
            }
        }
        for [first, second] in
            (0..25).map(|at| [at / 5, at % 5]).filter(|it| shape.0 < 100 || it[0] == it[1])
        {
            let (rows, columns) = (&down.1[first], &across.1[second]);
            let row = |&old: &usize| {
                let found = columns.iter().map(|old_column| a.meaning.rows[old].get(old_column));
                found.enumerate().filter_map(|(new, value)| Some((new, *value?))).collect()
            };
            let expected = Model { cols: columns.len(), rows: rows.iter().map(row).collect() };
            let found = on.select(a.view(), selection(&down, first), selection(&across, second));
            assert_sparse(on, &found.unwrap(), &expected);
        }
        for offset in [i64::MIN, -9, -2, 0, 1, 5, i64::MAX] {
            let column = |row: usize| {
                usize::try_from((row as i64).checked_add(offset)?).ok().filter(|&it| it < shape.1)
            };
            let expected = (0..shape.0)
                .filter_map(|row| Some(T::from_complex64(a.meaning.at(row, column(row)?))));
            assert_eq!(
                elements(on, &on.diagonal_at(a.view(), offset).unwrap()),
                expected.collect::<Vec<_>>()
            );
        }
    }
    let random = &mut Rng::with_seed(4);
    for shape in SHAPES {
        for_all_scalars!(check(on, shape, random));
    }
}

fn casts(on: &impl Backend) {
    let a = any_subject::<f64, i32, _>(on, (40, 30), &mut Rng::with_seed(5));
    let single: Csr<f32, u32, _> = on.cast(a.view()).unwrap();
    let complex: Csr<Complex32, i64, _> = on.cast(&single).unwrap();
    let double: Csr<Complex64, i32, _> = on.cast(complex.transpose().transpose()).unwrap();
    assert_sparse(on, &complex, &a.meaning);
    assert_sparse(on, &double, &a.meaning);
    assert_fails::<Csr<f64, i32, _>>(on.cast(&double), "lose the imaginary parts");
    let wide =
        Csr::<f64, i64>::from_triplets((1, 1 << 40), [(0, 5, 1.0)]).unwrap().upload(on).unwrap();
    assert_fails::<Csr<f64, i32, _>>(on.cast(&wide), "does not fit the index type i32");
}

fn refusals(on: &impl Backend) {
    let a = sparse(on, &[[1.0, 2.0, 0.0], [0.0, 3.0, 4.0]]);
    assert_fails(on.select(&a, .., 1..=3), "1..4 is no range of the matrix's 3 columns");
    assert_fails(on.select(&a, &[0, 2], ..), "position 1 of the list names row 2");
    assert_fails(on.select(&a, .., &[true]), "expected 3 elements in the mask");
}

#[test]
fn arrays_that_count_from_one_give_the_same_results() {
    use sparlin::{Build, Reduce, Reduction, graph};
    let (cpu, values) = (Cpu::new(), [1.0, 2.0, 3.0, 4.0]);
    let one =
        CsrRef::<f64>::new((3, 3), &[1, 3, 4, 5], &[1, 3, 2, 1], &values, IndexBase::One).unwrap();
    let owned = cpu.materialize(one).unwrap();
    let results = |a: CsrRef<'_, f64>| {
        let matrices = [
            cpu.select(a, 1.., ..),
            cpu.select(a, .., 1..),
            cpu.select(a, .., &[2, 0]),
            cpu.hstack([a, a]),
            cpu.vstack([a, a]),
            cpu.kron(a, a),
            cpu.multiply(a, a.transpose()),
            cpu.maximum(a, &owned),
            cpu.map_indexed(a, |row, column, _| (3 * row + column) as f64),
        ];
        let sums = cpu.reduce_columns(Reduction::Sum, a).unwrap();
        let groups =
            [graph::colors(&cpu, a), graph::strong_components(&cpu, a)].map(Result::unwrap);
        (
            matrices.map(Result::unwrap),
            sums,
            groups,
            cpu.bandwidth(a).unwrap(),
            cpu.is_symmetric(a, 2.0).unwrap(),
        )
    };
    assert_eq!(results(one), results(owned.view()));
}
