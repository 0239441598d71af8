//! A handle's own cap on memory.

use sparlin::{Backend, Cpu, Csr, Direction, Error, Factorize, Structure, gallery};

type Call<'a> = &'a dyn Fn(&Cpu) -> sparlin::Result<()>;

#[test]
fn a_cap_holds_every_call_of_its_handle_and_no_other() {
    let a: Csr<f64> = gallery::stencil27(20).unwrap();
    let calls: [Call<'_>; 8] = [
        &|on| on.spgemm(1.0, &a, &a).map(drop),
        &|on| on.add(1.0, &a, 1.0, &a).map(drop),
        &|on| on.materialize(a.transpose()).map(drop),
        &|on| on.to_bsr(&a, 2, Direction::Row).map(drop),
        &|on| on.band(&a, 0..).map(drop),
        &|on| on.prepare_spmm(&a).map(drop),
        &|on| on.analyze_triangular(a.lower()).map(drop),
        &|on| on.analyze_ilu0(&a).map(drop),
    ];
    let (capped, roomy) =
        (Cpu::new().with_memory_limit(200_000), Cpu::new().with_memory_limit(1 << 40));
    for (number, call) in calls.into_iter().enumerate() {
        assert!(matches!(call(&capped), Err(Error::OutOfMemory { .. })), "call {number}");
        assert!(call(&roomy).is_ok() && call(&Cpu::new()).is_ok(), "call {number}");
    }
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a GPU"]
fn cuda_cap_counts_what_its_handle_holds() {
    use sparlin::{Cuda, Dense, Layout};

    let on = Cuda::new(0).unwrap().with_memory_limit(1000);
    let zeros = |on: &Cuda| Dense::<f64, _>::zeros(on, (100, 1), Layout::RowMajor);
    let first = zeros(&on).unwrap();
    crate::support::assert_fails(zeros(&on), "memory limit does not allow");
    assert!(zeros(crate::support::gpu()).is_ok());
    drop(first);
    assert!(zeros(&on).is_ok());
}
