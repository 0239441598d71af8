//! Starting jobs on this machine.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use sparlin::Backend;
use sparlin::distributed::{Cluster, Share, mpi};

pub const RANKS: [usize; 4] = [1, 2, 3, 5];

/// Names a folder that a job's ranks share, and tells a process that it is one of them.
const FOLDER: &str = "SPARLIN_TEST_FOLDER";

/// Open MPI's, for more ranks than cores, containers, and no use of the network.
const SETTINGS: [(&str, &str); 8] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
];

pub struct Job {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

/// Runs a program on so many ranks, in `folder`. Panics if it hangs.
pub fn mpirun(ranks: usize, folder: &Path, program: &[&OsStr], input: &[u8]) -> Job {
    mpirun_into(Stdio::piped(), ranks, folder, program, input)
}

pub fn mpirun_into(
    output: Stdio,
    ranks: usize,
    folder: &Path,
    program: &[&OsStr],
    input: &[u8],
) -> Job {
    // Waiting ranks spin, so jobs side by side would starve each other.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
    let mut command = Command::new("timeout");
    command.args(["--kill-after=5", "600", "mpirun", "-n", &ranks.to_string()]).args(program);
    command.envs(SETTINGS).env(FOLDER, folder).current_dir(folder).stdin(stdin).stdout(output);
    let done = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let status = done.status.code().unwrap_or(124);
    assert_ne!(status, 124, "{program:?} hangs on {ranks} ranks: {}", text(&done.stderr));
    Job { status, output: text(&done.stdout), errors: text(&done.stderr) }
}

pub fn is_rank() -> bool {
    std::env::var_os(FOLDER).is_some()
}

/// A path that all ranks of this job see.
pub fn shared(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os(FOLDER).unwrap()).join(name)
}

/// In the test of this `name`: how its job ended on each number of ranks. In a rank of that job:
/// nothing, after running `test`.
pub fn jobs<B: Backend>(
    name: &str,
    counts: &[usize],
    backend: fn(&Share) -> sparlin::Result<B>,
    test: fn(&Cluster<B>),
) -> Vec<Job> {
    if is_rank() {
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
        test(&Cluster::new(&universe.world(), None, backend).unwrap());
        return Vec::new();
    }
    let (own, name) = (std::env::current_exe().unwrap(), name.split_once("::").unwrap().1);
    let mut program = vec![own.as_os_str()];
    program.extend(["--exact", name, "--include-ignored", "--nocapture"].map(OsStr::new));
    let run = |&ranks: &usize| mpirun(ranks, tempfile::tempdir().unwrap().path(), &program, b"");
    counts.iter().map(run).collect()
}

pub fn passes<B: Backend>(
    name: &str,
    counts: &[usize],
    backend: fn(&Share) -> sparlin::Result<B>,
    test: fn(&Cluster<B>),
) {
    for (job, ranks) in jobs(name, counts, backend, test).iter().zip(counts) {
        let passed = job.output.matches(" 1 passed;").count();
        assert!((job.status, passed) == (0, *ranks), "on {ranks} ranks: {}", job.errors);
        if let Some(skipped) = job.errors.lines().find(|line| line.starts_with("skipped")) {
            _ = writeln!(std::io::stderr(), "{skipped}");
            return;
        }
    }
}
