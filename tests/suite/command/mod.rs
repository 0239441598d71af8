//! The `sparlin` command, run as a user runs it.

#[cfg(target_os = "linux")]
mod faults;
mod files;
mod solvers;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A folder with a few small files, to run the command in.
struct Shell(TempDir);

impl Shell {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in [
            ("l.mtx", "coordinate real general\n2 2 3\n1 1 2\n2 1 1\n2 2 4"),
            ("gap.mtx", "coordinate real symmetric\n3 3 2\n1 1 2\n3 2 1"),
            ("b.mtx", "array real general\n2 1\n2\n9"),
            ("z.mtx", "coordinate complex general\n2 2 1\n1 2 0 1"),
            ("wide.mtx", "coordinate real general\n2 5000000000 1\n1 4999999999 3"),
            ("bad.mtx", "coordinate real general\n2 2 1\n1 3 1"),
        ] {
            std::fs::write(folder.path().join(name), format!("%%MatrixMarket matrix {text}\n"))
                .unwrap();
        }
        Self(folder)
    }

    /// The exit status, standard output and standard error.
    fn run(&self, line: &str, input: &[u8]) -> (i32, String, String) {
        let mut command = Command::new(crate::support::program());
        command.args(line.split(' ')).current_dir(&self.0);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    #[track_caller]
    fn output(&self, line: &str) -> String {
        let (status, output, errors) = self.run(line, b"");
        assert_eq!((status, errors.as_str()), (0, ""), "{line}");
        output
    }

    /// `text` follows the start of the banner.
    fn put(&self, name: &str, text: &str) {
        let text = format!("%%MatrixMarket matrix {}\n", text.replace('|', "\n"));
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn file(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }
}

fn verbs_compute(device: &str) {
    let shell = Shell::new();
    for (line, expected) in [
        ("spmm l.mtx b.mtx", "array real general|2 1|4|38"),
        (
            "spmm l.mtx ones:2 --op-a t --op-b t --alpha -0.5 --type f32",
            "array real general|2 2|-1.5|-2|-1.5|-2",
        ),
        ("spmm l.mtx b.mtx --c b.mtx", "array real general|2 1|6|47"),
        (
            "spmm l.mtx b.mtx --alpha 1+2i --beta -1 --c b.mtx",
            "array complex general|2 1|2 8|29 76",
        ),
        ("spgemm l.mtx l.mtx", "coordinate real general|2 2 3|1 1 4|2 1 6|2 2 16"),
        (
            "spgemm z.mtx z.mtx --op-b h --beta 2 --d l.mtx",
            "coordinate complex general|2 2 3|1 1 5 0|2 1 2 0|2 2 8 0",
        ),
        (
            "spgemm l.mtx wide.mtx",
            "coordinate real general|2 5000000000 2|1 4999999999 6|2 4999999999 3",
        ),
        ("add l.mtx l.mtx --alpha 3", "coordinate real general|2 2 3|1 1 8|2 1 4|2 2 16"),
        ("add b.mtx b.mtx --beta -1", "coordinate real general|2 1 2|1 1 0|2 1 0"),
        ("spmm gap.mtx ones:1 --block-dim 2", "array real general|3 1|2|1|1"),
        ("trsm l.mtx b.mtx --lower --block-dim 3", "array real general|2 1|1|2"),
        ("trsm l.mtx b.mtx --lower", "array real general|2 1|1|2"),
        ("trsm l.mtx b.mtx --lower --op-a t --unit-diagonal", "array real general|2 1|-7|9"),
        ("trsm l.mtx b.mtx --upper --alpha 4", "array real general|2 1|4|9"),
    ] {
        let expected = format!("%%MatrixMarket matrix {}\n", expected.replace('|', "\n"));
        assert_eq!(shell.output(&format!("{line} -o - --device {device}")), expected, "{line}");
    }
    let ops = ["spmm", "spgemm", "spgemm-reuse", "add", "trsm"];
    let cases = ops.map(|op| (op, "")).into_iter().chain(ops.map(|op| (op, " --block-dim 3")));
    for (op, blocks) in cases.chain([("read", "")]) {
        let output = shell.output(&format!(
            "bench {op} elasticity:4 --cols 3 --layout col --threads 2 --json --device {device}{blocks}"
        ));
        let report: Value = serde_json::from_str(&output).unwrap();
        assert_eq!(
            [&report["op"], &report["device"], &report["type"], &report["matrix"]],
            [op, device, "f64", "elasticity:4"]
        );
        assert_eq!([&report["cols"], &report["threads"]], [3, 2]);
        let number = |key: &str| report[key].as_f64().unwrap();
        assert!(
            0.0 < number("min_s")
                && number("min_s") <= number("median_s")
                && number("error") < 1e-13
        );
        assert!(number("setup_s") >= 0.0 && number("gbytes_per_s") > 0.0);
        assert_eq!(number("gflops") > 0.0, op != "read");
    }
    let unsound = b"%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n2 1 nan\n2 2 1\n";
    std::fs::write(shell.0.path().join("nan.mtx"), unsound).unwrap();
    for op in ops {
        let (status, _, errors) = shell.run(&format!("bench {op} nan.mtx --device {device}"), b"");
        assert!(status == 1 && errors.contains("failed its check"), "{op}: {errors}");
    }
}

#[test]
fn verbs_compute_on_the_cpu() {
    verbs_compute("cpu");
}

#[test]
#[ignore = "needs a GPU and the cuda feature"]
fn verbs_compute_on_cuda() {
    verbs_compute("cuda");
}

#[test]
fn failures_have_a_status_and_a_message() {
    let shell = Shell::new();
    let before = shell.file("b.mtx");
    for (line, status, message) in [
        ("trsm gap.mtx ones:1 --lower -o b.mtx", 1, "zero pivot in row 2"),
        ("convert bad.mtx -o b.mtx", 1, "bad.mtx: line 3: the column index must be from 1 to 2"),
        ("info absent.mtx", 1, "absent.mtx: "),
        ("info stencil7:x", 1, "must have the form stencil7:N"),
        ("spgemm l.mtx gap.mtx", 1, "shape mismatch"),
        ("spgemm l.mtx ones:2", 1, "only as a dense operand"),
        ("spmm z.mtx b.mtx --type f64", 1, "the file is complex"),
        ("spmm l.mtx b.mtx --type f32 --alpha 2i", 1, "is complex"),
        ("spgemm stencil27:12 stencil27:12 --max-memory 1MB", 1, "1889568 bytes"),
        ("spmm l.mtx b.mtx --type f32 --alpha 1e-60", 1, "beyond the range"),
        ("trsm gap.mtx ones:1 --lower --alpha 0", 1, "zero pivot in row 2"),
        ("convert l.mtx -o absent/out.mtx", 1, "cannot write absent/out.mtx"),
        ("convert bad.mtx -o absent/out.mtx", 1, "cannot write absent/out.mtx"),
        ("convert bad.mtx -o .", 1, "cannot write .: is a directory"),
        ("convert bad.mtx -o x.mat", 1, "its name says MATLAB"),
        ("convert bad.mtx -o x.JSON.gz", 1, "its name says JSON"),
        ("convert bad.mtx -o x.mtx.xz", 1, "its name says xz"),
        ("convert bad.mtx -o x.mat", 1, "its name says MATLAB"),
        ("spy bad.mtx -o x.svg", 1, "it would be PNG"),
        ("spy b.mtx -o ./b.mtx", 1, "it is the input"),
        ("solve l.mtx -o l.mtx", 1, "it is the matrix A"),
        ("spmm l.mtx ones:1 -o l.mtx", 1, "it is the matrix A"),
        ("spmm l.mtx b.mtx --alpha 1e400", 2, "beyond the range"),
        ("add l.mtx l.mtx --beta 1-1e-400i", 2, "beyond the range"),
        ("solve l.mtx --tol 1e400", 2, "a finite number"),
        ("info l.mtx --threads 100000", 2, "from 1 to 1024"),
        ("trsm l.mtx b.mtx", 2, "--lower"),
        ("spmm l.mtx b.mtx --beta 2", 2, "--c"),
        ("spmm l.mtx b.mtx --alpha two", 2, "1+2i"),
    ] {
        let outcome = shell.run(line, b"");
        assert!(
            outcome.0 == status && outcome.1.is_empty() && outcome.2.contains(message),
            "{line}: {outcome:?}"
        );
    }
    assert_eq!(shell.file("b.mtx"), before);
    assert_eq!(shell.0.path().read_dir().unwrap().count(), 6);
}

#[test]
fn files_convert_through_pipes_and_compression() {
    let shell = Shell::new();
    shell.output("convert gap.mtx -o gap.mtx.gz");
    let (_, general, _) = shell.run("convert - -o -", &shell.file("gap.mtx.gz"));
    assert_eq!(
        general,
        "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 2\n2 3 1\n3 2 1\n"
    );
    assert_eq!(shell.file("gap.mtx.gz")[..2], [0x1f, 0x8b]);
    assert_eq!(shell.output("convert b.mtx -o -").as_bytes(), shell.file("b.mtx"));
    shell.output("convert gap.mtx -o gap.mtx.bz2");
    assert!(shell.file("gap.mtx.bz2").starts_with(b"BZh"));
    assert_eq!(shell.output("convert gap.mtx.bz2 -o -"), general);
    shell.output("convert gap.mtx -o GAP.MTX.GZ");
    assert_eq!(shell.file("GAP.MTX.GZ"), shell.file("gap.mtx.gz"));
    shell.output("convert gap.mtx.gz -o gap.mtx.gz");
    shell.output("add l.mtx l.mtx -o l.mtx");
    assert!(
        shell
            .output("convert l.mtx")
            .starts_with("2 × 2, sparse, 3 entries; Frobenius norm 9.165151390e0")
    );
}

#[test]
fn matrices_are_described_and_drawn() {
    let shell = Shell::new();
    let info: Value = serde_json::from_str(&shell.output("info gap.mtx --json")).unwrap();
    assert_eq!(
        ["rows", "cols", "nnz", "missing_diagonal", "levels"].map(|key| info[key].clone()),
        [3, 3, 3, 2, 2]
    );
    assert_eq!([&info["field"], &info["symmetry"]], ["real", "symmetric"]);
    assert!(shell.output("info elasticity:3").contains("3×3 100%"));
    assert!(shell.output("spy l.mtx").contains("│⣿⣿⠀⠀│\n│⣿⣿⣿⣿│"));
    shell.output("spy rmat:8,4 -o graph.png");
    assert!(shell.file("graph.png").starts_with(b"\x89PNG"));
}

#[test]
fn spgemm_keeps_to_a_mask() {
    let (shell, head) = (Shell::new(), "%%MatrixMarket matrix coordinate real general\n");
    std::fs::write(shell.0.path().join("m.mtx"), format!("{head}2 2 2\n1 2 1\n2 1 0\n")).unwrap();
    assert_eq!(
        shell.output("spgemm l.mtx l.mtx --mask m.mtx -o -"),
        format!("{head}2 2 1\n2 1 6\n")
    );
    assert_eq!(
        shell.output("spgemm l.mtx l.mtx --mask m.mtx --d l.mtx --beta 3 -o -"),
        format!("{head}2 2 1\n2 1 9\n")
    );
    assert!(shell.run("spgemm l.mtx l.mtx --mask gap.mtx", b"").2.contains("the mask is 3×3"));
}

#[test]
fn solve_reports_how_it_ended() {
    let shell = Shell::new();
    let report: Value =
        serde_json::from_str(&shell.output("solve l.mtx b.mtx --precond ilu0 --json -o x.mtx"))
            .unwrap();
    assert_eq!((&report["converged"], &report["iterations"]), (&true.into(), &1.into()));
    assert!(
        ["residual", "setup_s", "solve_s"]
            .iter()
            .all(|&key| report[key].as_f64().is_some_and(|it| it >= 0.0))
    );
    assert!(shell.output("convert x.mtx").contains("norm 2.236067977e0"), "x is (1, 2)");
    for method in ["bicgstab", "gmres"] {
        let said =
            shell.output(&format!("solve l.mtx --method {method} --precond jacobi --type c32"));
        assert!(
            said.contains("norm 1.41421") && said.contains(&format!("{method} converged")),
            "{said}"
        );
    }

    let (status, output, errors) =
        shell.run("solve stencil7:6 --max-iterations 2 --json -o y.mtx", b"");
    let report: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(
        (status, &report["converged"], &report["iterations"]),
        (1, &false.into(), &2.into())
    );
    assert!(errors.contains("iteration limit") && !shell.0.path().join("y.mtx").exists());
    for (line, expected, words) in [
        ("solve gap.mtx --precond ic0", 1, "zero pivot in row 2"),
        ("solve z.mtx b.mtx --precond none", 1, "did not converge"),
        ("solve z.mtx b.mtx", 1, "A is singular: row 2 has no entry left"),
        ("solve gap.mtx --method cholesky", 1, "not positive definite"),
        ("solve l.mtx --method ldlt", 1, "ldlt needs a symmetric matrix"),
        ("solve l.mtx --method lu --precond ilu0", 1, "does not iterate"),
        ("solve stencil7:3 random:1 --tol 1e-30", 1, "rounding allows no less"),
        ("solve stencil7:3 --method cg", 1, "need a symmetric (Hermitian) matrix, but A is not"),
        ("solve stencil7:3 --precond ic0", 1, "needs a symmetric (Hermitian) matrix, but A is not"),
        ("solve gap.mtx b.mtx", 1, "B has 2 rows"),
        ("solve b.mtx --method gmres", 1, "gmres needs a square matrix"),
        ("solve l.mtx --tol -1", 2, "zero or more"),
    ] {
        let (status, _, errors) = shell.run(line, b"");
        assert!(status == expected && errors.contains(words), "{line}: {errors}");
    }
}

#[test]
fn solve_takes_sweeps_in_place_of_triangular_solves() {
    let shell = Shell::new();
    shell.put("chain.mtx", "coordinate real general|3 3 5|1 1 2|2 1 1|2 2 4|3 2 3|3 3 2");
    let [solves, sweeps] = ["", " --sweeps 1"].map(|option| {
        let said = shell.output(&format!("solve chain.mtx --precond ilu0 --json{option}"));
        let json: Value = serde_json::from_str(&said).unwrap();
        ["sweeps", "iterations"].map(|key| json[key].as_u64().unwrap())
    });
    assert!(solves[0] == 0 && sweeps[0] == 1 && solves[1] < sweeps[1], "{solves:?} {sweeps:?}");
}

#[test]
fn solve_chooses_by_the_values() {
    let shell = Shell::new();
    shell.put("indefinite.mtx", "coordinate real symmetric|2 2 3|1 1 2|2 1 1|2 2 -3");
    shell.put("definite.mtx", "array real general|2 2|2|1|1|3");
    for (line, ending, norm) in [
        ("indefinite.mtx ones:1", "solved by ldlt", "5.8901508"),
        ("definite.mtx ones:1", "solved by cholesky", "4.4721359"),
        ("definite.mtx ones:1 --method lu --tol 1e-14", "solved by lu", "4.4721359"),
        ("l.mtx b.mtx", "solved by substitution", "2.2360679"),
        ("indefinite.mtx ones:1 --precond none", "minres converged", "5.8901508"),
        ("definite.mtx ones:1 --max-iterations 9", "cg converged", "4.4721359"),
        ("gap.mtx --precond ilu0 --shift 2", " converged", "1.7320508"),
    ] {
        let said = shell.output(&format!("solve {line}"));
        assert!(said.contains(ending) && said.contains(norm), "{said}");
    }
}

#[test]
fn solve_tells_its_backward_error_and_its_factors() {
    let shell = Shell::new();
    let [direct, iterated] = ["", " --method gmres --restart 99"].map(|options| {
        serde_json::from_str::<Value>(
            &shell.output(&format!("solve stencil7:2 random:2 --json{options}")),
        )
        .unwrap()
    });
    assert_eq!(
        [&direct["method"], &direct["precond"], &direct["status"]],
        ["lu", "none", "converged"]
    );
    assert!(
        (32..=64).contains(&direct["factor_nnz"].as_u64().unwrap())
            && iterated["factor_nnz"].is_null()
    );
    let (code, refused, _) = shell.run("solve z.mtx b.mtx --json", b"");
    let refused: Value = serde_json::from_str(&refused).unwrap();
    assert!(code == 1 && refused["converged"] == false && refused["status"] == "breakdown");
    assert!(direct["condition"].as_f64().unwrap() > 1.0);
    for (report, key) in
        [&direct, &iterated].into_iter().flat_map(|it| [(it, "backward_error"), (it, "residual")])
    {
        assert!((1e-18..1e-8).contains(&report[key].as_f64().unwrap()), "{report}");
    }
}

#[test]
fn an_input_is_replaced_only_by_its_own_kind() {
    let shell = Shell::new();
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_path_with_name(shell.0.path().join("l.mtx"), "l/l.mtx").unwrap();
    let archive = archive.into_inner().unwrap();
    shell.output("convert l.mtx -o l.gz");
    for (name, bytes) in
        [("l.tar", &archive), ("download", &archive), ("packed", &shell.file("l.gz"))]
    {
        std::fs::write(shell.0.path().join(name), bytes).unwrap();
        let (status, _, errors) = shell.run(&format!("convert {name} -o {name}"), b"");
        assert!(status == 1 && errors.contains("choose another name"), "{errors}");
        assert_eq!(&shell.file(name), bytes);
    }
}

#[test]
fn extreme_matrices_are_described() {
    let shell = Shell::new();
    shell.put("tiny.mtx", "array real general|2 1|3e-310|4e-310");
    assert!(shell.output("convert tiny.mtx").contains("norm 5.000000000e-310"));

    let entries = "4|1 1 1|7 1 1|1000000000000 7 1|7 1 2";
    shell.put(
        "empty.mtx",
        &format!("coordinate real general|1000000000000 1000000000000 {entries}"),
    );
    let info: Value =
        serde_json::from_str(&shell.output("info empty.mtx --json --max-memory 20MB")).unwrap();
    assert_eq!(
        ["nnz", "levels", "empty_rows", "missing_diagonal"].map(|key| info[key].clone()),
        [3, 3, 999_999_999_997_u64, 999_999_999_999]
    );
    assert_eq!(info["bandwidth"]["lower"], 999_999_999_993_u64);
    assert_eq!([&info["block_fill"]["8"], &info["row_length"]["max"]], [3.0 / 128.0, 1.0]);
    assert!(shell.output("spy empty.mtx --max-memory 20MB").ends_with(", 3 entries\n"));
}

#[test]
fn bench_judges_each_row_in_its_own_scale() {
    let shell = Shell::new();
    shell.put("stiff.mtx", "coordinate real general|3 3 3|2 1 0.3|3 1 1.7e19|3 2 -1.1e19");
    for scalar in ["f64", "f32", "c32"] {
        shell.output(&format!("bench trsm stiff.mtx --cols 5 --type {scalar}"));
    }
}
