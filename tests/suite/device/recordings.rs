//! Calls that are recorded as a graph, and replayed.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sparlin::level3::{Buffer, Handle, SliceMut, csr2csc};
use sparlin::{
    Backend, Blas, Cpu, Csr, CsrRef, Dense, Direction, IndexBase, Layout, Reduce, Reduction,
    Result, Semiring, Side, Stacking, Structure, gallery,
};

use crate::support::{MakesHandles, assert_fails, bits, dense, elements, gpu, sparse};

#[test]
fn the_cpu_does_not_record() {
    assert!(!Cpu::new().can_record());
    assert_fails(Cpu::new().record(|_| panic!("nothing is to run")), "only a GPU");
}

/// Makes every kind of call that does not wait, with each feeding the block that it is given.
fn every_call<B: Backend>(
    on: &B,
    host: &Csr<f64>,
) -> impl FnMut(&B, &mut Dense<f64, B>) -> Result<()> + use<B> {
    let (a, n) = (gallery::dominant_lower(host).unwrap().upload(on).unwrap(), host.shape().0);
    let random =
        |shape| gallery::random_dense(shape, Layout::RowMajor).unwrap().upload(on).unwrap();
    let [mut y, mut gram, mut dots, mut column, values] =
        [(n, 8), (8, 8), (8, 1), (n, 1), (2, a.nnz())].map(random);
    let (product, sum) =
        (on.analyze_spgemm(&a, &a).unwrap(), on.analyze_add(&a, a.transpose()).unwrap());
    let turning = on.analyze_materialize(a.transpose()).unwrap();
    let [mut c, mut d, mut e] =
        [product.zeros(on), sum.zeros(on), turning.zeros(on)].map(Result::unwrap);
    let triangle =
        on.prepare_triangular(&on.analyze_triangular(a.lower()).unwrap(), a.lower()).unwrap();
    let (mut prepared, blocks) =
        (on.prepare_spmm(&d).unwrap(), on.to_bsr(&a, 4, Direction::Row).unwrap());
    move |on, x| {
        on.materialize_into(&turning, a.transpose(), &mut e)?;
        on.sddmm(1.0, &*x, x.transpose(), 1.0, &mut e)?;
        on.softmax_rows(&mut e)?;
        on.spgemm_into(&product, 0.01, &a, &a, &mut c)?;
        on.add_into(&sum, 0.5, &a, 0.25, a.transpose(), &mut d)?;
        on.scale_by_diagonal(Side::Left, &on.row_scales(&e)?, &mut d)?;
        prepared.update(on, &d)?;
        on.spmm_prepared(1.0, &prepared, &*x, 0.0, &mut y)?;
        on.spmm(0.1, c.transpose(), &*x, 1.0, &mut y)?;
        on.spmm(0.1, &blocks, &*x, 1.0, &mut y)?;
        on.dense_spmm(0.1, x.transpose(), &e, 1.0, y.view_mut().transpose())?;
        on.spmm_batched(Stacking::Horizontal, 0.1, &a, &values, &*x, 1.0, &mut y)?;
        on.solve_prepared_in_place(1.0, &triangle, &mut y)?;
        on.spmm_over(Semiring::Max, &e, &on.reduce_rows(Reduction::Norm2, &d)?, &mut column)?;
        on.spmm_prepared(1.0, &prepared, &on.diagonal(&c)?, 1.0, &mut column)?;
        on.dotc_columns(&*x, &y, &mut dots)?;
        on.ger(1e-6, &column, &dots, &mut y)?;
        on.gemm(1e-6, x.transpose(), &y, 0.0, &mut gram)?;
        on.gemm(1e-3, &y, &gram, 0.5, &mut *x)
    }
}

#[test]
#[ignore = "needs a GPU and the cuda feature"]
fn cuda_replays_give_the_bits_of_the_calls() {
    for host in [gallery::stencil27(8), gallery::rmat(9, 8)].map(Result::unwrap) {
        let start = gallery::random_dense((512, 8), Layout::RowMajor).unwrap();
        let (mut calls, mut x) = (every_call(gpu(), &host), start.upload(gpu()).unwrap());
        (0..3).for_each(|_| calls(gpu(), &mut x).unwrap());
        let expected = elements(gpu(), &x);
        assert!(expected.iter().all(|it| it.is_finite()));

        let on = gpu().another_handle();
        let (mut calls, mut x) = (every_call(&on, &host), start.upload(&on).unwrap());
        let recording = on.record(|on| calls(on, &mut x)).unwrap();
        assert!(elements(&on, &x) == start.as_slice(), "recording runs nothing");
        // The recording alone keeps the operands, whose memory would otherwise be used again.
        drop((calls, on));
        let _others = every_call(gpu(), &host);
        let other = gpu().another_handle();
        [gpu(), &other, gpu()].into_iter().for_each(|on| on.replay(&recording).unwrap());
        assert!(bits(&elements(&other, &x)) == bits(&expected));
    }
}

#[test]
#[ignore = "needs a GPU and the cuda feature"]
fn cuda_recordings_refuse_waiting_and_keep_what_they_make() {
    let on = gpu();
    let (a, mut x) = (sparse(on, &[[1.0, 2.0], [0.0, 3.0]]), dense(on, &[[1.0]; 2]));
    let mut made = None;
    let recording = on.record(|on| {
        for waiting in [
            on.synchronize(),
            on.nrm2(&x).map(drop),
            on.spgemm(1.0, &a, &a).map(drop),
            x.set_values(on, &[0.0; 2]),
        ] {
            assert_fails(waiting, "waits for the device, so it cannot be recorded");
        }
        assert_fails(on.record(|_| Ok(())), "begins a recording");
        on.axpy(1.0, &*made.insert(on.diagonal(&a)?), &mut x)
    });
    let (recording, made) = (recording.unwrap(), made.unwrap());
    on.replay(&recording).unwrap();
    assert_eq!(elements(on, &x), [2.0, 4.0]);
    assert_fails(made.download(on), "made during a recording");
    assert_fails(on.record(|on| on.axpy(1.0, &made, &mut x)), "made during a recording");
    assert_fails(on.record(|on| on.replay(&recording)), "replays a recording");
}

#[test]
#[ignore = "needs a GPU and the cuda feature"]
#[cfg_attr(not(feature = "cuda"), expect(clippy::drop_non_drop, reason = "a GPU's has a drop"))]
fn cuda_recordings_keep_checked_indices_valid() {
    let on = gpu();
    let [offsets, mut columns] =
        [&[0, 1, 2][..], &[1, 0]].map(|it| Buffer::from_host(on, it).unwrap());
    let mut values = Buffer::from_host(on, &[2.0, 3.0]).unwrap();
    let (x, mut y) = (dense(on, &[[1.0], [10.0]]), dense(on, &[[0.0]; 2]));
    let a = CsrRef::<f64, i32, _>::from_buffers(
        on,
        (2, 2),
        &offsets,
        &columns,
        &values,
        IndexBase::Zero,
    )
    .unwrap();
    let recording = on.record(|on| on.spmm(1.0, a, &x, 0.0, &mut y)).unwrap();

    let (mut starts, mut rows) = (Buffer::zeros(on, 3).unwrap(), Buffer::zeros(on, 2).unwrap());
    let turning = on.record(|on| {
        csr2csc(Handle::from_ref(on), a, None, &mut rows, &mut starts, IndexBase::Zero)
    });
    assert_fails(turning, "writes indices");

    let beyond = [0, 2_000_000_000];
    assert_fails(SliceMut::from(&mut columns).set_values(on, &beyond), "relies on these indices");
    SliceMut::from(&mut values).set_values(on, &[4.0, 5.0]).unwrap();
    on.replay(&recording).unwrap();
    assert_eq!(elements(on, &y), [40.0, 5.0]);
    drop(recording);
    SliceMut::from(&mut columns).set_values(on, &beyond).unwrap();
}

#[test]
#[ignore = "needs a GPU and the cuda feature"]
fn cuda_a_panic_ends_the_recording() {
    let on = gpu().another_handle();
    let mut x = dense(&on, &[[1.0]; 2]);
    let panicking = || on.record(|on| on.scal(2.0, &mut x).map(|()| panic!("in the recording")));
    assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
    on.replay(&on.record(|on| on.scal(3.0, &mut x)).unwrap()).unwrap();
    assert_eq!(elements(&on, &x), [3.0; 2]);
}
