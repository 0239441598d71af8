//! Zero pivots, and calls that are refused.

use super::N;
use sparlin::level3::{
    self, Algorithm, Buffer, CsrOutput, Handle, MatrixDescriptor, MatrixType, Operation, Policy,
};
use sparlin::{Csr, CsrRef, Diagonal, Direction, IndexBase, Triangle};

use crate::judge::reference::Model;
use crate::level3::arrays::Arrays;
use crate::support::{MakesHandles, assert_fails, dense, elements, sparse};

on_every_backend!(zero_pivots, misuse_is_refused, huge_count_is_refused);

fn zero_pivots<B: MakesHandles>(on: &B) {
    let (handle, policy) = (&Handle::new(on.another_handle()), Policy::UseLevel);
    // Row 3 has a stored zero, and rows 4 and 5 have no diagonal entry.
    let model = Model::new(
        (6, 6),
        [(0, 0, 2.), (1, 1, 1.), (2, 2, 1.), (3, 3, 0.), (5, 0, 1.)]
            .map(|(row, column, value)| (row, column, value.into())),
    );
    for (base, diag) in [
        (IndexBase::Zero, Diagonal::Stored),
        (IndexBase::One, Diagonal::Stored),
        (IndexBase::One, Diagonal::Unit),
    ] {
        let descriptor = MatrixDescriptor::new(MatrixType::General, Triangle::Lower, diag);
        let at = |position: usize| (diag == Diagonal::Stored).then_some(position + base as usize);
        let [csr, bsr] =
            [1, 2].map(|dim| Arrays::<f64, i32, B>::new(on, &model, (dim, Direction::Row), base));
        let (mut buffer, mut x) = (Buffer::zeros(on, 1000).unwrap(), dense(on, &[[1.]; 6]));

        let (info, b) = (
            level3::csrsm_analysis(handle, N, descriptor, csr.csr(on)).unwrap(),
            dense(on, &[[1.]; 6]),
        );
        let solved =
            level3::csrsm_solve(handle, N, 1.0, descriptor, csr.csr(on), &info, &b, &mut x);
        if diag == Diagonal::Stored {
            assert_fails(solved, "zero pivot: row 3");
            assert_eq!(elements(on, &x), [1.; 6]);
        }

        let mut info = level3::csrsm2_analysis(handle, N, descriptor, csr.csr(on), policy).unwrap();
        assert_eq!(level3::csrsm2_zero_pivot(handle, &info).unwrap(), at(4));
        level3::csrsm2_solve(
            handle,
            Algorithm::NonBlocked,
            N,
            N,
            1.0,
            descriptor,
            csr.csr(on),
            &mut x,
            &mut info,
            policy,
            &mut buffer,
        )
        .unwrap();
        assert_eq!(level3::csrsm2_zero_pivot(handle, &info).unwrap(), at(3));
        assert_eq!(elements(on, &x)[3].is_finite(), diag == Diagonal::Unit);

        let mut info = level3::bsrsm2_analysis(handle, N, descriptor, bsr.bsr(on), policy).unwrap();
        assert_eq!(level3::bsrsm2_zero_pivot(handle, &info).unwrap(), at(2));
        level3::bsrsm2_solve(
            handle,
            N,
            N,
            1.0,
            descriptor,
            bsr.bsr(on),
            &mut info,
            None,
            &mut x,
            policy,
            &mut buffer,
        )
        .unwrap();
        assert_eq!(level3::bsrsm2_zero_pivot(handle, &info).unwrap(), at(1));
    }
}

fn misuse_is_refused<B: MakesHandles>(on: &B) {
    let (handle, general, zero) =
        (&Handle::new(on.another_handle()), MatrixDescriptor::default(), IndexBase::Zero);
    let (a, other, mut x) = (
        sparse(on, &[[1., 0.], [2., 3.]]),
        sparse(on, &[[1., 0.], [0., 3.]]),
        dense(on, &[[7.]; 2]),
    );
    let mut info = level3::csrsm2_analysis(handle, N, general, &a, Policy::NoLevel).unwrap();
    let size = level3::csrsm2_buffer_size_ext(handle, &a).unwrap();
    let mut solve = |a, policy, size| {
        level3::csrsm2_solve(
            handle,
            Algorithm::Blocked,
            N,
            N,
            1.0,
            general,
            a,
            &mut x,
            &mut info,
            policy,
            &mut Buffer::zeros(on, size).unwrap(),
        )
    };
    assert_fails(solve(a.view(), Policy::UseLevel, size), "found no levels");
    assert_fails(solve(a.view(), Policy::NoLevel, size - 1), "are needed");
    assert_fails(solve(other.view(), Policy::NoLevel, size), "differs from the analysed");
    assert_fails(solve(a.upper(), Policy::NoLevel, size), "descriptor of its own");
    assert_eq!(elements(on, &x), [7., 7.]);
    let symmetric = MatrixDescriptor::new(MatrixType::Symmetric, Triangle::Lower, Diagonal::Stored);
    assert_fails(level3::csrsm_analysis(handle, N, symmetric, &a), "not Symmetric");

    let (mut offsets, mut columns) = (Buffer::zeros(on, 3).unwrap(), Buffer::zeros(on, 3).unwrap());
    let mut values = Buffer::zeros(on, 2).unwrap();
    assert_fails(
        level3::csrgeam(
            handle,
            1.0,
            &a,
            1.0,
            &a,
            CsrOutput::pattern_only(zero, &offsets, &mut columns),
        ),
        "`_nnz` routine first",
    );
    assert_fails(
        level3::csrgeam_nnz(handle, &a, &a, zero, &mut Buffer::zeros(on, 2).unwrap()),
        "expected 3 row offsets",
    );
    assert_fails(level3::csrgemm2_buffer_size_ext::<f64, i32, B>(handle, None, None), "α or β");

    let (mut info, a) =
        (level3::csrgemm2_buffer_size_ext(handle, Some(1.0), None).unwrap().0, Some(a.view()));
    let mut fill = |info: &_, offsets: &Buffer<i32, B>, b, beta, base| {
        level3::csrgemm2(
            handle,
            Some(1.0),
            a,
            b,
            beta,
            None,
            CsrOutput::pattern_only(base, offsets, &mut columns),
            info,
        )
    };
    assert_fails(fill(&info, &offsets, a, None, zero), "`csrgemm2_nnz` with this info first");
    assert_fails(
        level3::csrgemm2_nnz(handle, a, None, None, zero, &mut offsets, &mut info),
        "B is needed",
    );
    assert_eq!(level3::csrgemm2_nnz(handle, a, a, None, zero, &mut offsets, &mut info).unwrap(), 3);
    assert_fails(fill(&info, &offsets, a, Some(1.0), zero), "present or absent");
    assert_fails(fill(&info, &offsets, a, None, IndexBase::One), "in this base");
    assert_fails(
        fill(&info, &offsets, Some(other.view()), None, zero),
        "differs from the analysed",
    );
    fill(&info, &offsets, a, None, zero).unwrap();
    assert_eq!(columns.download(on).unwrap(), [0, 0, 1]);
    let short = CsrOutput::new(zero, &offsets, &mut columns, &mut values);
    assert_fails(
        level3::csrgemm2(handle, Some(1.0), a, a, None, None, short, &info),
        "expected 3 values",
    );
    assert_fails(
        CsrRef::from_buffers(on, (2, 1), &offsets, &columns, &values, zero),
        "row 1, column 1 is outside",
    );
}

fn huge_count_is_refused(on: &impl MakesHandles) {
    let a = Csr::<f32>::from_triplets((46_341, 1), (0..46_341).map(|row| (row, 0, 1.0)))
        .unwrap()
        .upload(on)
        .unwrap();
    let mut offsets = Buffer::zeros(on, 46_342).unwrap();
    let count = level3::csrgemm_nnz(
        &Handle::new(on.another_handle()),
        N,
        Operation::Transpose,
        &a,
        &a,
        IndexBase::Zero,
        &mut offsets,
    );
    assert_fails(count, "2147488281 does not fit the index type i32");
}
