//! The command under limits, and when its output fails or it is stopped.

use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::support::program;

const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";
/// AddressSanitizer cannot start in so little address space, so its script sets a cap instead.
const TWO_GIGABYTES: &str =
    r#"[ -n "$ASAN_OPTIONS" ] && cap="--max-memory 2GB" || ulimit -v 2000000"#;

/// A shell in `folder` that runs `setup`, and then becomes the command.
fn shell(folder: &Path, setup: &str, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}\nexec \"$0\" {arguments} --threads 2 $cap"), &program()]);
    command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
fn assert_refuses(output: Output, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && message.contains(words),
        "{}: {message}",
        output.status
    );
}

#[test]
fn what_cannot_fit_is_refused_with_its_size() {
    let folder = TempDir::new().unwrap();
    let column: String = (1..=1_000_000).map(|row| format!("{row} 1 1\n")).collect();
    for (name, text) in [
        ("entries", "2 2 1000000000000\n1 1 1\n".into()),
        ("rows", "1000000000000 1 1\n1 1 1\n".into()),
        ("column", format!("1000000 1 1000000\n{column}")),
    ] {
        std::fs::write(folder.path().join(name), format!("{BANNER}{text}")).unwrap();
    }
    for setup in ["", TWO_GIGABYTES] {
        for (arguments, words) in [
            ("info entries", "28000000000000 bytes"),
            ("convert rows", "16000000000016 bytes"),
            ("spgemm column column --op-b t", "12000000000000 bytes"),
            ("spmm column ones:1000000", "bytes (7450.6 GiB)"),
            ("info stencil27:1200", "out of memory"),
            ("info /dev/zero", "line 1: the line is longer than 16 MiB"),
        ] {
            assert_refuses(shell(folder.path(), setup, arguments).output().unwrap(), words);
        }
    }
    let mut graph = shell(folder.path(), TWO_GIGABYTES, "spgemm rmat:17,16 rmat:17,16");
    assert_refuses(graph.output().unwrap(), "as estimated from some of the rows");
}

#[test]
fn the_cap_counts_what_the_process_holds() {
    let run = |cap| {
        shell(Path::new("."), "", &format!("spmm stencil7:50 ones:100 --max-memory {cap}"))
            .output()
            .unwrap()
    };
    assert_refuses(run("150MB"), "100000064 bytes (0.1 GiB) are needed, more than is left");
    assert!(run("2GB").status.success());
}

#[test]
fn the_cap_counts_many_small_arrays() {
    // Each of the basis's vectors has 4 MB.
    let solve = "solve stencil7:50 random:4 --method gmres --restart 100 --max-iterations 100";
    let output = shell(Path::new("."), "", &format!("{solve} --max-memory 100MiB")).output();
    assert_refuses(output.unwrap(), "more than is left");
    if std::env::var_os("ASAN_OPTIONS").is_none() {
        for limit in (100_000..240_000).step_by(9000) {
            let output = shell(Path::new("."), &format!("ulimit -v {limit}"), solve).output();
            assert_refuses(output.unwrap(), "out of memory");
        }
    }
}

#[test]
fn drawing_a_matrix_needs_no_second_copy_of_its_values() {
    // The matrix has 282 MB, of which half are values. AddressSanitizer adds memory of its own.
    let cap = r#"[ -n "$ASAN_OPTIONS" ] || cap="--max-memory 390MB""#;
    let output = shell(Path::new("."), cap, "spy stencil27:110 --type f32").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Feeds the command `start` and then `repeated` without end, both as gzip.
fn endless(start: &[u8], repeated: &[u8]) -> Output {
    let [start, repeated] = [start, &repeated.repeat((1 << 20) / repeated.len())].map(|bytes| {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(bytes).unwrap();
        packed.finish().unwrap()
    });
    let mut child =
        shell(Path::new("."), TWO_GIGABYTES, "info -").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    _ = std::iter::once(&start)
        .chain(std::iter::repeat(&repeated))
        .try_for_each(|bytes| input.write_all(bytes));
    child.wait_with_output().unwrap()
}

#[test]
fn archives_that_never_end_are_refused() {
    let (sized, comment) =
        (format!("{BANNER}2 2 1\n1 1 1\n"), b"% the same remark, again and again\n");
    assert_refuses(endless(BANNER.as_bytes(), comment), "bytes of text hold only 0 entries");
    assert_refuses(endless(sized.as_bytes(), comment), "bytes of text hold only 1 entries");
    let spaced = [&b"1 1 1"[..], &[b'\n'; 1000]].concat();
    assert_refuses(
        endless(format!("{BANNER}2 2 20000000\n").as_bytes(), &spaced),
        "lines of text hold only",
    );
    assert_refuses(endless(sized.as_bytes(), b"1 1 1\n"), "line 4: more entries than the 1");
    assert_refuses(endless(sized.as_bytes(), b"1"), "line 4: the line is longer");

    let member = |name: &str, size| {
        let mut header = tar::Header::new_ustar();
        header.set_path(name).unwrap();
        header.set_size(size);
        header.set_cksum();
        header.as_bytes().to_vec()
    };
    assert_refuses(endless(&member("m/notes", 1 << 32), &[0]), "with 4294967296 more bytes");
    let whole = [member("m/m.mtx", sized.len() as u64), sized.into_bytes()].concat();
    assert_refuses(endless(&whole, &[0]), "the archive's other files pass 1 GiB");
}

/// A folder with an older `out.mtx`.
struct Older(TempDir);

impl Older {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("out.mtx"), "older").unwrap();
        Self(folder)
    }

    #[track_caller]
    fn assert_unharmed(&self) {
        assert_eq!(std::fs::read(self.0.path().join("out.mtx")).unwrap(), b"older");
        // Where the file system has no unnamed files, a killed process leaves a hidden one.
        let names = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(names.filter(|name| !name.to_string_lossy().starts_with('.')).count(), 1);
    }
}

#[test]
fn a_full_disk_harms_nothing() {
    let older = Older::new();
    for name in ["out.mtx", "new.mtx", "new.mtx.gz", "new.mtx.bz2"] {
        let mut command = shell(
            older.0.path(),
            "trap '' XFSZ; ulimit -f 20",
            &format!("convert stencil7:12 -o {name}"),
        );
        assert_refuses(command.output().unwrap(), &format!("cannot write {name}: File too large"));
        older.assert_unharmed();
        assert_eq!(older.0.path().read_dir().unwrap().count(), 1);
    }
    for arguments in [
        "convert stencil7:2 -o /dev/full",
        "convert stencil7:2 -o - >/dev/full",
        "info stencil7:2 >/dev/full",
    ] {
        assert_refuses(shell(older.0.path(), "", arguments).output().unwrap(), "No space left");
    }
    assert_refuses(shell(older.0.path(), "", "info absent 2>/dev/full").output().unwrap(), "");
}

#[test]
fn an_output_that_is_a_link_is_followed() {
    let older = Older::new();
    let path = |name| older.0.path().join(name);
    for (link, target) in [("first", "out.mtx"), ("second", "new.mtx")] {
        std::os::unix::fs::symlink(target, path(link)).unwrap();
        let output = shell(older.0.path(), "", &format!("convert stencil7:2 -o {link}")).output();
        assert!(output.unwrap().status.success() && path(link).is_symlink());
        assert!(std::fs::read_to_string(path(target)).unwrap().starts_with(BANNER));
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let mut child = shell(Path::new("."), "", "convert stencil7:30 -o -").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(1), &b""[..]));
}

#[test]
fn a_signal_during_writing_harms_nothing() {
    let older = Older::new();
    // A test that runs in the background inherits an ignored interrupt, so TERM stands in for it.
    for (signal, name) in
        [(Signal::TERM, "out.mtx"), (Signal::KILL, "out.mtx"), (Signal::KILL, "new.mtx")]
    {
        let mut child =
            shell(older.0.path(), "", &format!("convert stencil27:60 -o {name}")).spawn().unwrap();
        let has_written = |file: std::fs::DirEntry| {
            std::fs::metadata(file.path()).is_ok_and(|it| it.is_file() && it.len() > 1000)
                && file.path().read_link().is_ok_and(|it| it.starts_with(older.0.path()))
        };
        while !std::fs::read_dir(format!("/proc/{}/fd", child.id()))
            .unwrap()
            .flatten()
            .any(has_written)
        {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it was seen to write");
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        older.assert_unharmed();
    }
}

#[test]
fn a_replaced_file_keeps_its_owner() {
    let older = Older::new();
    let path = older.0.path().join("out.mtx");
    // Only root can give a file away. For others, this tests the file's mode alone.
    _ = std::os::unix::fs::chown(&path, Some(1234), Some(4321));
    let facts = || path.metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    Command::new("chmod").arg("640").arg(&path).status().unwrap();
    let before = facts();
    let output = shell(older.0.path(), "", "convert stencil7:2 -o out.mtx").output().unwrap();
    assert!(output.status.success() && facts() == before);
    assert!(std::fs::read_to_string(path).unwrap().starts_with(BANNER));
}

#[test]
fn one_writer_may_fill_two_pipes_in_any_order() {
    let folder = TempDir::new().unwrap();
    let run = |setup: &str, arguments| shell(folder.path(), setup, arguments).output().unwrap();
    assert!(run("mkfifo p q", "convert stencil7:30 -o a.mtx").status.success());
    let expected = run("", "add a.mtx a.mtx").stdout;
    for (first, second) in [("p", "q"), ("q", "p")] {
        let writer = format!("timeout 120 sh -c 'cat a.mtx >{first}; cat a.mtx >{second}' &");
        assert_eq!(run(&writer, "add p q").stdout, expected);
    }
    assert_refuses(run("", "add p ./p"), "are one pipe");
    assert_refuses(run("cat a.mtx >p 2>&- &", "spmm p p"), "p can be read only once");
}

#[test]
fn too_many_threads_in_the_environment_are_refused() {
    let mut command = Command::new(program());
    command.args(["info", "stencil7:2"]).env("RAYON_NUM_THREADS", "100000");
    assert_refuses(command.output().unwrap(), "RAYON_NUM_THREADS must be at most 1024");
}

#[test]
fn ic0_names_a_lone_triangle_as_unsymmetric() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("a"), format!("{BANNER}2 2 3\n1 1 1\n2 1 5\n2 2 1\n"))
        .unwrap();
    let output = shell(folder.path(), "", "solve a --precond ic0").output().unwrap();
    assert_refuses(output, "needs a symmetric");
}
