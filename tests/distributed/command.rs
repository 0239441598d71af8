//! `--distributed`, against the same line without it.

use std::ffi::OsStr;
use std::process::Command;

use sparlin::io::Reader;
use sparlin::{Complex64, Csr};
use tempfile::TempDir;

use crate::launch::{Job, RANKS, mpirun, mpirun_into};
use crate::support::{program, test_data};

/// A folder with a few small files, to run the command in.
struct Shell(TempDir);

impl Shell {
    fn new() -> Self {
        let shell = Self(TempDir::new().unwrap());
        for (name, text) in [
            ("z.mtx", "coordinate complex general\n2 3 3\n1 2 0 1\n2 1 2 -1\n2 3 4 4"),
            ("b.mtx", "array real general\n3 2\n2\n9\n0\n1\n5\n7"),
            ("gap.mtx", "coordinate real symmetric\n3 3 2\n1 1 2\n2 2 1"),
            ("bad.mtx", "coordinate real general\n2 2 1\n1 3 1"),
        ] {
            let text = format!("%%MatrixMarket matrix {text}\n");
            std::fs::write(shell.0.path().join(name), text).unwrap();
        }
        shell.alone("convert rmat:6,4 -o r.mtx.gz");
        shell
    }

    fn alone(&self, line: &str) -> std::process::Output {
        Command::new(program()).args(line.split(' ')).current_dir(&self.0).output().unwrap()
    }

    fn on(&self, ranks: usize, line: &str, input: &[u8]) -> Job {
        let program = program();
        let words = [&*program].into_iter().chain(line.split(' ')).chain(["--distributed"]);
        mpirun(ranks, self.0.path(), &words.map(OsStr::new).collect::<Vec<_>>(), input)
    }

    /// `tolerance` is relative to the largest value.
    fn assert_writes_alike(&self, ranks: usize, line: &str, tolerance: f64) {
        assert!(self.alone(&format!("{line} -o one.mtx")).status.success(), "{line}");
        let job = self.on(ranks, &format!("{line} -o many.mtx"), b"");
        assert_eq!(job.status, 0, "{line}: {}", job.errors);
        let [one, many] = ["one.mtx", "many.mtx"].map(|name| {
            let reader = Reader::open(self.0.path().join(name)).unwrap();
            (reader.header(), reader.read_csr().unwrap())
        });
        let ((header, one), (many_header, many)): ((_, Csr<Complex64>), _) = (one, many);
        assert_eq!((header, one.nnz()), (many_header, many.nnz()), "{line}");
        let largest = one.values().iter().map(|value| value.norm()).fold(0.0, f64::max);
        for (one, many) in one.triplets().zip(many.triplets()) {
            let is_near = (one.2 - many.2).norm() <= tolerance * largest;
            assert!((one.0, one.1) == (many.0, many.1) && is_near, "{line}: {one:?}, {many:?}");
        }
    }
}

fn verbs_take_the_usual_arguments(device: &str, counts: &[usize]) {
    let shell = Shell::new();
    for (line, &ranks) in [
        "spmm z.mtx b.mtx --alpha 1+2i",
        "spmm z.mtx b.mtx --op-a h --op-b t --beta -0.5 --c gap.mtx",
        "spmm r.mtx.gz random:3 --op-b h --type c64",
        "spmm stencil7:4 r.mtx.gz --block-dim 2 --threads 2",
        "spgemm z.mtx z.mtx --op-a h --d gap.mtx --beta 3",
        "spgemm r.mtx.gz stencil27:4 --op-b t --alpha 2",
        "spgemm r.mtx.gz r.mtx.gz --mask r.mtx.gz",
        "spgemm uniform:64,3 r.mtx.gz --d stencil7:4 --mask stencil27:4",
        "add r.mtx.gz stencil7:4 --alpha 2 --beta 0+1i",
        "add uniform:64,3 r.mtx.gz",
    ]
    .into_iter()
    .zip(counts.iter().cycle())
    {
        shell.assert_writes_alike(ranks, &format!("{line} --device {device}"), 1e-14);
    }
}

#[test]
fn verbs_on_the_cpu() {
    verbs_take_the_usual_arguments("cpu", &[3, 5, 2, 4]);
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU"]
fn verbs_with_cuda() {
    verbs_take_the_usual_arguments("cuda", &[3, 2]);
}

outside_data::test! {
    fn real_matrices_with_data() {
        real_matrices();
    }
}

fn real_matrices() {
    let folder = test_data("matrices");
    let shell = Shell::new();
    for name in ["bcsstk16", "young1c"] {
        std::fs::copy(folder.join(format!("{name}.mtx.gz")), shell.0.path().join(name)).unwrap();
    }
    for ranks in RANKS {
        shell.assert_writes_alike(ranks, "spgemm young1c young1c", 1e-14);
        shell.assert_writes_alike(ranks, "solve bcsstk16 random:2 --precond ic0 --tol 1e-10", 1e-7);
        shell.assert_writes_alike(ranks, "solve bcsstk16 random:2 --precond amg --tol 1e-10", 1e-7);
    }
}

#[test]
fn streams_and_summaries_come_once() {
    let shell = Shell::new();
    let input = std::fs::read(shell.0.path().join("z.mtx")).unwrap();
    for (line, alone) in [
        ("spmm - b.mtx -o -", "spmm z.mtx b.mtx -o -"),
        ("add - z.mtx", "add z.mtx z.mtx"),
        ("spmm z.mtx ones:2", "spmm z.mtx ones:2"),
    ] {
        assert_eq!(
            shell.on(3, line, &input).output.as_bytes(),
            shell.alone(alone).stdout,
            "{line}"
        );
    }
    let job = shell.on(3, "solve stencil7:4 --json --max-iterations 2", b"");
    let report: serde_json::Value = serde_json::from_str(&job.output).unwrap();
    assert_eq!((job.status, &report["iterations"]), (1, &2.into()));
}

#[test]
fn errors_are_told_once() {
    let shell = Shell::new();
    for line in [
        "add bad.mtx bad.mtx -o c.mtx",
        "spmm none.mtx ones:1 -o c.mtx",
        "spgemm z.mtx z.mtx -o c.mtx",
        "solve gap.mtx --precond ilu0 -o c.mtx",
        "add z.mtx z.mtx --type f64 -o c.mtx",
        "add z.mtx z.mtx -o none/c.mtx",
    ] {
        let (job, alone) = (shell.on(3, line, b""), shell.alone(line));
        let told: Vec<_> = job.errors.lines().filter(|it| it.starts_with("sparlin:")).collect();
        assert_eq!(told, [str::from_utf8(&alone.stderr).unwrap().trim_end()], "{line}");
        assert!(job.status == 1 && !shell.0.path().join("c.mtx").exists(), "{line}");
    }
}

#[test]
fn ranks_do_not_race_on_one_output() {
    let (shell, program) = (Shell::new(), program());
    let words = [&*program, "convert", "b.mtx", "-o", "c.mtx"].map(OsStr::new);
    let job = mpirun(2, shell.0.path(), &words, b"");
    assert!(job.status == 1 && job.errors.contains("without mpirun"), "{}", job.errors);
    assert!(!shell.0.path().join("c.mtx").exists());
    assert_eq!(mpirun(1, shell.0.path(), &words, b"").status, 0);
}

#[test]
fn a_failure_of_the_launchers_output_is_seen() {
    let (shell, program) = (Shell::new(), program());
    let words = [&*program, "add", "z.mtx", "z.mtx", "-o", "-", "--distributed"].map(OsStr::new);
    let into = |path: &std::path::Path| {
        mpirun_into(std::fs::File::create(path).unwrap().into(), 2, shell.0.path(), &words, b"")
    };
    let job = into("/dev/full".as_ref());
    assert!(job.status == 1 && job.errors.contains("No space left"), "{}", job.errors);
    let file = shell.0.path().join("c.mtx");
    assert_eq!(into(&file).status, 0);
    assert_eq!(std::fs::read(file).unwrap(), shell.alone("add z.mtx z.mtx -o -").stdout);
}
