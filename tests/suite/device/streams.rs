//! Device buffers are ordered across handles, and outlive them.

use sparlin::{Backend, Csr, Cuda, Dense, Layout, gallery};

use crate::support::{assert_fails, bits, elements, gpu};

#[test]
#[ignore = "needs a GPU"]
fn cuda_handles_share_buffers() {
    let host: Csr<f64> = gallery::stencil27(48).unwrap();
    let start = gallery::random_dense((host.shape().0, 32), Layout::RowMajor).unwrap();
    let iterate = |first: &Cuda, second: &Cuda| {
        let (a, mut x) = (host.upload(first).unwrap(), start.upload(second).unwrap());
        for on in [first, second].repeat(10) {
            let mut y = Dense::zeros(first, x.shape(), Layout::RowMajor).unwrap();
            on.spmm(0.3, &a, &x, 0.0, &mut y).unwrap();
            // Freed while the product may still be reading it.
            x = y;
        }
        x
    };
    let expected = elements(gpu(), &iterate(gpu(), gpu()));
    let found = iterate(&Cuda::new(0).unwrap(), &Cuda::new(0).unwrap());
    let found = std::thread::spawn(move || elements(gpu(), &found)).join().unwrap();
    assert!(bits(&found) == bits(&expected));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_solves_run_on_two_streams_at_once() {
    let host = gallery::dominant_lower(&gallery::stencil27::<f64, i32>(48).unwrap()).unwrap();
    let l = host.upload(gpu()).unwrap();
    let prepared =
        gpu().prepare_triangular(&gpu().analyze_triangular(l.lower()).unwrap(), l.lower()).unwrap();
    let b = gallery::random_dense((host.shape().0, 16), Layout::RowMajor).unwrap();
    let solve = || {
        let on = Cuda::new(0).unwrap();
        let mut x = b.upload(&on).unwrap();
        (0..20).for_each(|_| on.solve_prepared_in_place(8.0, &prepared, &mut x).unwrap());
        bits(&elements(&on, &x))
    };
    let (left, right) = std::thread::scope(|scope| {
        let other = scope.spawn(solve);
        (solve(), other.join().unwrap())
    });
    assert!(left == right && left == solve());
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_device_that_does_not_exist_is_refused() {
    assert_fails(Cuda::new(1000), "no CUDA device 1000");
}
