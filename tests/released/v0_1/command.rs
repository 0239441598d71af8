use std::process::Command;

const LINES: [&str; 11] = [
    "spmm stencil7:2 ones:2 --alpha 2 --op-a t --op-b n -o y.mtx --threads 1 --device cpu",
    "spmm stencil7:2 random:2 --beta 3 --c y.mtx --block-dim 2 --type c32 --simd portable",
    "spgemm stencil7:2 stencil27:2 --beta 1+2i --d stencil7:2 --op-a h --op-b t -o c.mtx.gz",
    "spgemm rmat:3,2 uniform:8,2 --mask stencil7:2 --max-memory 2GiB",
    "add blocks:2,3 elasticity:2 --alpha -0.5 --beta 2 -o -",
    "trsm stencil7:2 y.mtx --upper --unit-diagonal",
    "solve stencil7:2 y.mtx --method gmres --precond ilu0 --shift 9 --restart 8 --tol 1e-6 \
     --max-iterations 99 --json",
    "convert c.mtx.gz -o c.mtx",
    "info c.mtx --json",
    "spy c.mtx -o c.png",
    "bench spmm stencil7:2 --cols 2 --layout col --json",
];

#[test]
fn a_script_runs() {
    let _environment = super::ENVIRONMENT.lock();
    let folder = tempfile::tempdir().unwrap();
    for line in LINES {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sparlin"));
        let done = command.args(line.split(' ')).current_dir(&folder).output().unwrap();
        assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
    }
}
