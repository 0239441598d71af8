//! Batched calls, on strided operands and on groups.

use fastrand::Rng;
use sparlin::{
    Backend, BatchMut, BatchRef, Batched, Blas, Complex64, Dense, DenseMut, DenseRef, Diagonal,
    Layout, Operation, Scalar, Side, Triangle,
};

use crate::judge::checks::Padded;
use crate::judge::reference::{Full, Op, narrowed};
use crate::support::{assert_fails, dense, elements};

on_every_backend!(every_call, large_tiles, copies_in_place, strides, refusals);

/// One operand's matrices: on top of each other, or each in an array of its own.
struct Operand<T: Scalar, B: Backend> {
    arrays: Vec<Padded<T, B>>,
    stacked: Option<usize>,
}

fn on_top(all: &[Full]) -> Full {
    let shape = all[0].shape;
    Full::from_fn((shape.0 * all.len(), shape.1), |row, column| {
        all[row / shape.0].at(row % shape.0, column)
    })
}

impl<T: Scalar, B: Backend> Operand<T, B> {
    fn new(on: &B, all: &[Full], is_input: bool, random: &mut Rng) -> Self {
        let make = if is_input { Padded::input } else { Padded::output };
        if all.iter().all(|it| it.shape == all[0].shape) && random.bool() {
            return Self { arrays: vec![make(on, &on_top(all), random)], stacked: Some(all.len()) };
        }
        // Runs of three are laid out alike, and so make groups.
        let seed = random.u64(..1000);
        let array = |(at, content): (u64, _)| make(on, content, &mut Rng::with_seed(seed + at / 3));
        Self { arrays: (0..).zip(all).map(array).collect(), stacked: None }
    }

    fn batch(&self) -> BatchRef<'_, T, B> {
        match self.stacked {
            Some(count) => self.arrays[0].view().stacked(count).unwrap(),
            None => self.arrays.iter().map(Padded::view).collect(),
        }
    }

    fn batch_mut(&mut self) -> BatchMut<'_, T, B> {
        match self.stacked {
            Some(count) => self.arrays[0].view_mut().stacked(count).unwrap(),
            None => self.arrays.iter_mut().map(Padded::view_mut).collect(),
        }
    }

    #[track_caller]
    fn assert_holds(&self, on: &B, expected: &[Full]) {
        match self.stacked {
            Some(_) => self.arrays[0].assert_holds(on, &on_top(expected)),
            None => self.arrays.iter().zip(expected).for_each(|(it, own)| it.assert_holds(on, own)),
        }
    }
}

fn every_call(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, sizes: &[usize], random: &mut Rng) {
        let mut all = |cols: Option<usize>| -> Vec<_> {
            sizes.iter().map(|&n| Full::random::<T>((n, cols.unwrap_or(n)), random)).collect()
        };
        let [a, b, c, x] = [None, None, None, Some(1)].map(&mut all);
        let [left, right, column] =
            [&a, &b, &x].map(|it| Operand::<T, B>::new(on, it, true, random));
        let (left, right, column) = (&left.batch(), &right.batch(), &column.batch());
        let (wide, one, zero) =
            (narrowed::<T>(Complex64::new(2.0, 1.0)), Complex64::ONE, Complex64::ZERO);
        let (alpha, each) = (T::from_complex64(wide), |own: &dyn Fn(usize) -> Full| {
            Vec::from_iter((0..sizes.len()).map(own))
        });
        let mut run = |start: &[Full],
                       call: &dyn Fn(&mut BatchMut<'_, T, B>) -> sparlin::Result<()>,
                       expected: &dyn Fn(usize) -> Full| {
            let mut found = Operand::new(on, start, false, random);
            call(&mut found.batch_mut()).unwrap();
            found.assert_holds(on, &each(expected));
        };
        run(&c, &|c| on.gemm_batch(alpha, left, right, -T::one(), c), &|at| {
            a[at].times(&b[at]).combine(wide, -one, &c[at])
        });
        run(&x, &|y| on.gemv_batch(T::one(), left, column, alpha, y), &|at| {
            a[at].times(&x[at]).combine(one, wide, &x[at])
        });
        run(&c, &|c| on.syrk_batch(Triangle::Lower, T::one(), left, T::zero(), c), &|at| {
            let whole = a[at].times(&a[at].op(Op::Transpose));
            Full::from_fn(whole.shape, |row, column| {
                if column <= row { &whole } else { &c[at] }.at(row, column)
            })
        });
        run(&c, &|c| on.axpy_batch(alpha, left, c), &|at| a[at].combine(wide, one, &c[at]));
        run(&c, &|c| on.copy_batch(left, c), &|at| a[at].clone());
        run(&c, &|c| on.omatcopy_batch(alpha, &left.clone().adjoint(), c), &|at| {
            a[at].op(Op::Adjoint).combine(wide, zero, &c[at])
        });
        run(&c, &|c| on.omatadd_batch(T::one(), left, alpha, right, c), &|at| {
            a[at].combine(one, wide, &b[at])
        });
        run(&c, &|c| on.dgmm_batch(Side::Left, column, left, c), &|at| {
            Full::from_fn(a[at].shape, |row, column| x[at].at(row, 0) * a[at].at(row, column))
        });
        let unit_upper = |at: usize| {
            Full::from_fn(a[at].shape, |row, column| {
                if column > row { a[at].at(row, column) } else { f64::from(row == column).into() }
            })
        };
        let solve = |x: &mut BatchMut<'_, T, B>| {
            on.trsm_batch(Side::Right, Triangle::Upper, Diagonal::Unit, alpha, left, x)
        };
        run(&each(&|at| b[at].times(&unit_upper(at))), &solve, &|at| {
            b[at].combine(wide, zero, &b[at])
        });
    }
    let random = &mut Rng::with_seed(1);
    for sizes in
        [&[5][..], &[1; 7], &[4; 200], &[17; 7], &[40; 4], &[3, 3, 3, 0, 9, 9, 35]].repeat(2)
    {
        for_each_type!(check(on, sizes, random));
    }
}

/// So many products fill a GPU with its largest tiles.
fn large_tiles(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, random: &mut Rng) {
        const COUNT: usize = 50;
        let [a, b] = [(140, 70), (70, 130)].map(|shape| Full::random::<T>(shape, random));
        let [left, right] = [&a, &b].map(|it| Padded::<T, B>::input(on, it, random));
        let mut c = Padded::poisoned(on, (COUNT * 140, 130), random);
        let [left, right] = [&left, &right].map(|it| it.view().repeated(COUNT));
        on.gemm_batch(
            T::one(),
            &left,
            &right,
            T::zero(),
            &mut c.view_mut().stacked(COUNT).unwrap(),
        )
        .unwrap();
        c.assert_holds(on, &on_top(&vec![a.times(&b); COUNT]));
    }
    for_each_type!(check(on, &mut Rng::with_seed(2)));
}

fn copies_in_place(on: &impl Backend) {
    let upload = |all: &[i32]| {
        Dense::from(Vec::from_iter(all.iter().map(|&it| f64::from(it)))).upload(on).unwrap()
    };
    let (op, layout) = (Operation::Transpose, Layout::ColumnMajor);
    let mut a = upload(&[1, 2, 0, 3, 4, 0, 5, 6]);
    on.imatcopy(-1.0, op, (2, 3), layout, [3, 4], &mut a).unwrap();
    assert_eq!(elements(on, &a), [-1.0, -3.0, -5.0, 3.0, -2.0, -4.0, -6.0, 6.0]);
    assert_fails(on.imatcopy(2.0, op, (2, 3), layout, [3, 6], &mut a), "needs 9");
    assert_eq!(elements(on, &a)[0], -1.0);

    let [mut first, mut second] = [[1, 2, 3, 4, 5, 6], [6, 5, 4, 3, 2, 1]].map(|it| upload(&it));
    let mut arrays = [first.view_mut(), second.view_mut()].into_iter().collect();
    on.imatcopy_batch(1.0, op, (2, 3), layout, [2, 3], &mut arrays).unwrap();
    assert_eq!(elements(on, &first), [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
    assert_eq!(elements(on, &second), [6.0, 4.0, 2.0, 5.0, 3.0, 1.0]);
}

fn strides(on: &impl Backend) {
    let (x, mut y) = (dense(on, &[[1.0, 2.0, 3.0, 4.0]]), dense(on, &[[0.0; 7]]));
    // Inputs may overlap, and outputs may interleave.
    let inputs = x.view().strided_batch((3, 1), (2, 1), Layout::RowMajor, 1).unwrap();
    let mut outputs = y.view_mut().strided_batch((3, 1), (2, 1), Layout::RowMajor, 4).unwrap();
    on.copy_batch(&inputs, &mut outputs).unwrap();
    assert_eq!(elements(on, &y), [1.0, 2.0, 3.0, 0.0, 2.0, 3.0, 4.0]);
    on.copy_batch(&x.view().repeated(0), &mut BatchMut::from_iter([])).unwrap();
}

fn refusals(on: &impl Backend) {
    assert_fails(DenseRef::from(&[1.0; 5]).stacked(2), "do not divide");
    assert_fails(
        DenseRef::from(&[1.0; 5]).strided_batch((3, 2), (2, 1), Layout::RowMajor, 1),
        "needs 2",
    );
    assert_fails(
        DenseRef::from(&[1.0; 5]).strided_batch((usize::MAX, 2), (2, 1), Layout::RowMajor, 1),
        "do not fit",
    );
    assert_fails(
        DenseMut::from(&mut [1.0; 9]).strided_batch((3, 1), (2, 1), Layout::RowMajor, 2),
        "overlap",
    );

    let (two, singular) = (dense(on, &[[2.0]]), dense(on, &[[1.0, 0.0], [1.0, 0.0]]));
    let (mut short, mut long) = (dense(on, &[[4.0]]), dense(on, &[[5.0], [6.0]]));
    let mut x = [short.view_mut(), long.view_mut()].into_iter().collect();
    assert_fails(on.axpy_batch(1.0, &two.view().repeated(3), &mut x), "expected 2 matrices");
    assert_fails(
        on.axpy_batch(1.0, &two.view().repeated(2), &mut x),
        "in matrix 1 of the batch: shape",
    );
    let a = [two.view(), singular.view()].into_iter().collect();
    let solved = on.trsm_batch(Side::Left, Triangle::Lower, Diagonal::Stored, 3.0, &a, &mut x);
    assert_fails(solved, "zero pivot: row 1 of matrix 1");
    assert_eq!((elements(on, &short), elements(on, &long)), (vec![4.0], vec![5.0, 6.0]));
}
