//! Patterns, permutations and row offsets by themselves.

use sparlin::{Backend, Csr, IndexBase, Permutation, SparsityPattern, Structure};

use crate::support::{arrays, assert_fails, sparse};

on_every_backend!(a_pattern_travels_and_serves_an_info, a_permutation_and_its_inverse_cancel);

fn pattern() -> SparsityPattern {
    SparsityPattern::new((2, 3), vec![1, 3, 4], vec![1, 3, 2], IndexBase::One).unwrap()
}

#[test]
fn a_pattern_is_checked_and_shared() {
    let (pattern, a) = (pattern(), pattern().with_values(vec![5.0, 6.0, 7.0]).unwrap());
    assert_eq!(a, Csr::from_triplets((2, 3), [(0, 0, 5.0), (0, 2, 6.0), (1, 1, 7.0)]).unwrap());
    assert_eq!((pattern.row(0), pattern.row(2)), (Some(&[0, 2][..]), None));
    assert_eq!(a.pattern().column_indices().as_ptr(), a.column_indices().as_ptr());
    assert!(a.pattern() == pattern && Csr::<f64>::identity(2).unwrap().pattern() != pattern);

    assert_fails(pattern.with_values(vec![1.0]), "expected 3 values");
    let unsorted = SparsityPattern::new((1, 3), vec![0, 2], vec![2, 0], IndexBase::Zero);
    assert_fails(unsorted, "has column 2 before column 0");
}

fn a_pattern_travels_and_serves_an_info(on: &impl Backend) {
    let (there, a) = (pattern().upload(on).unwrap(), sparse(on, &[[1., 0., 2.], [0., 3., 0.]]));
    let mut c = there.zeros(on).unwrap();
    on.add_into(&on.analyze_add(&a, &a).unwrap(), 1.0, &a, 1.0, &a, &mut c).unwrap();
    assert_eq!(arrays(on, &c).2, [2.0, 4.0, 6.0]);
    assert_eq!(c.pattern().download(on).unwrap(), pattern());
}

#[test]
fn row_offsets_are_borrowed_at_their_own_width() {
    let offsets = vec![0usize, 1, 1];
    let address = offsets.as_ptr();
    let a = Csr::<f64>::new((2, 2), offsets, vec![1], vec![4.0], IndexBase::Zero).unwrap();
    let mut offsets = a.row_offsets();
    assert_eq!(offsets.as_slice::<usize>().unwrap().as_ptr(), address);
    assert_eq!((offsets.as_slice::<u32>(), offsets.next(), offsets.len()), (None, Some(0), 2));
    assert_eq!(offsets.as_slice::<i64>(), Some(&[1, 1][..]));
    assert_eq!(a.row_offsets().rev().collect::<Vec<_>>(), [1, 1, 0]);
}

#[test]
fn permutations_are_checked_and_compose_in_order() {
    assert_fails(Permutation::new(vec![0, 2, 2]), "position 2 of the permutation names item 2");
    assert_fails(Permutation::new(vec![1]), "beyond the last");
    let [first, second] = [[2, 0, 1], [1, 0, 2]].map(|it| Permutation::new(it.into()).unwrap());
    assert_eq!(first.then(&second).unwrap().apply(&['a', 'b', 'c']).unwrap(), ['a', 'c', 'b']);
    assert_eq!(first.inverse().unwrap().into_vec(), [1, 2, 0]);
    assert_fails(first.apply(&[1, 2]), "expected 3 items");
}

fn a_permutation_and_its_inverse_cancel(on: &impl Backend) {
    let a = sparse(on, &[[1., 0., 2.], [0., 3., 0.], [4., 5., 0.]]);
    let order = Permutation::new(vec![2, 0, 1]).unwrap();
    let moved = on.permute(&a, Some(&order), Some(&order)).unwrap();
    assert_eq!(arrays(on, &moved).2, [4.0, 5.0, 2.0, 1.0, 3.0]);
    let back = order.inverse().unwrap();
    assert_eq!(arrays(on, &on.permute(&moved, Some(&back), Some(&back)).unwrap()), arrays(on, &a));
}
