//! Multigrid, least squares, the history, and the verbs `eigs` and `svds`.

use serde_json::Value;
use sparlin::io::{Reader, Writer};
use sparlin::{Csr, Layout, gallery};

use super::Shell;

fn with_problems() -> Shell {
    let shell = Shell::new();
    let (solid, motions) = gallery::elastic_block::<f64, i32>([12, 3, 3]).unwrap();
    let grid: Csr<f64> = gallery::diffusion([30, 30], |_, _| 1.0).unwrap();
    Writer::new().save(shell.0.path().join("grid.mtx"), &grid).unwrap();
    Writer::new().save(shell.0.path().join("solid.mtx"), &solid).unwrap();
    Writer::new().save(shell.0.path().join("motions.mtx"), &motions).unwrap();
    shell.put("three.mtx", "coordinate real symmetric|3 3 4|1 1 2|2 1 1|2 2 2|3 3 -5");
    shell.put("mass.mtx", "coordinate real symmetric|3 3 3|1 1 2|2 2 2|3 3 10");
    shell
}

fn json(shell: &Shell, line: &str) -> Value {
    serde_json::from_str(&shell.output(&format!("{line} --json"))).unwrap()
}

fn written(shell: &Shell, name: &str) -> Vec<f64> {
    Reader::open(shell.0.path().join(name))
        .unwrap()
        .read_dense(Layout::RowMajor)
        .unwrap()
        .into_vec()
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found = Vec::from_iter(found);
    assert!(
        found.len() == expected.len()
            && found.iter().zip(expected).all(|(x, y)| (x - y).abs() < 1e-9),
        "{found:?}"
    );
}

#[test]
fn solve_has_each_method_and_preconditioner() {
    let shell = with_problems();
    for (line, method, precond, most) in [
        ("grid.mtx --precond amg", "cg", "amg", 12),
        ("grid.mtx --precond chebyshev --method minres", "minres", "chebyshev", 30),
        ("grid.mtx --precond ilut --method fgmres", "fgmres", "ilut", 5),
        ("solid.mtx --precond amg --near-null-space motions.mtx", "cg", "amg", 16),
        ("grid.mtx --guess ones:1", "cg", "none", 0),
    ] {
        let told = json(&shell, &format!("solve {line}"));
        assert!(
            told["method"] == method
                && told["precond"] == precond
                && told["iterations"].as_u64().unwrap() <= most,
            "{told}"
        );
    }
}

#[test]
fn solve_takes_any_shape() {
    let shell = with_problems();
    shell.put("row.mtx", "array real general|1 2|3|4");
    for (line, expected) in [
        ("b.mtx ones:1", &[11.0 / 85.0][..]),
        ("b.mtx ones:1 --method lsmr", &[11.0 / 85.0]),
        ("b.mtx ones:1 --damp 5", &[0.1]),
        ("row.mtx ones:1", &[0.12, 0.16]),
        ("row.mtx ones:1 --max-iterations 5", &[0.12, 0.16]),
    ] {
        assert_eq!(json(&shell, &format!("solve {line} -o x.mtx"))["converged"], true);
        assert_near(written(&shell, "x.mtx"), expected);
    }
}

#[test]
fn the_history_has_a_point_for_each_iteration() {
    let shell = with_problems();
    let iterations = json(&shell, "solve grid.mtx --precond amg --history h.svg")["iterations"]
        .as_u64()
        .unwrap();
    let picture = String::from_utf8(shell.file("h.svg")).unwrap();
    let curve =
        picture.lines().find(|line| line.contains("polyline") && line.contains("#0000FF")).unwrap();
    assert_eq!(curve.matches(',').count() as u64, iterations);
    for line in ["solve grid.mtx", "solve grid.mtx --max-iterations 3"] {
        std::fs::remove_file(shell.0.path().join("h.svg")).unwrap();
        shell.run(&format!("{line} --history h.svg"), b"");
        assert!(String::from_utf8(shell.file("h.svg")).unwrap().contains("<circle"));
    }
}

#[test]
fn eigs_and_svds() {
    let shell = with_problems();
    for (line, expected) in [
        ("eigs three.mtx -k 2", &[-5.0, 1.0][..]),
        ("eigs three.mtx -k 2 --which largest", &[1.0, 3.0]),
        ("eigs three.mtx -k 1 --near -1", &[1.0]),
        ("eigs three.mtx -k 3 --mass mass.mtx", &[-0.5, 0.5, 1.5]),
        ("eigs three.mtx -k 1 -o x.mtx", &[-5.0]),
        ("svds three.mtx -k 2", &[5.0, 3.0]),
        ("svds b.mtx -k 1 --left u.mtx --right v.mtx", &[85f64.sqrt()]),
    ] {
        let told = json(&shell, line);
        let numbers =
            |key: &str| told[key].as_array().unwrap().iter().map(|it| it.as_f64().unwrap());
        assert_near(numbers("values"), expected);
        assert_near(numbers("residuals"), &vec![0.0; expected.len()]);
        assert!(["iterations", "setup_s", "solve_s"].iter().all(|key| told[key].is_number()));
    }
    assert_near(written(&shell, "x.mtx").into_iter().map(f64::abs), &[0.0, 0.0, 1.0]);
    assert_near(
        written(&shell, "u.mtx")
            .into_iter()
            .map(|it| it * written(&shell, "v.mtx")[0] * 85f64.sqrt()),
        &[2.0, 9.0],
    );
    assert_eq!(shell.output("eigs grid.mtx -k 4").lines().count(), 4);
}

#[test]
fn refusals_write_nothing() {
    let shell = with_problems();
    for (line, status, words) in [
        ("eigs l.mtx -k 1 -o out.mtx", 1, "not symmetric"),
        ("eigs three.mtx -k 4 -o out.mtx", 1, "only 3"),
        ("eigs three.mtx -k 0", 2, "-k"),
        ("eigs three.mtx -k 1 --near 1 --which largest", 2, "cannot be used with"),
        ("eigs three.mtx -k 1 --mass mass.mtx -o mass.mtx", 1, "it is an input"),
        ("eigs three.mtx -k 1 -o - --json", 1, "both want standard output"),
        ("eigs grid.mtx -k 3 --max-iterations 1 -o out.mtx", 1, "did not converge"),
        ("svds b.mtx -k 1 --left out.mtx --right ./out.mtx", 1, "the same file"),
        ("solve grid.mtx --history out.mtx", 1, "ends in .svg"),
        ("solve b.mtx --precond amg -o out.mtx", 1, "no preconditioner"),
        ("solve grid.mtx --method cg --damp 1", 1, "takes no --damp"),
        ("solve grid.mtx --guess ones:2", 1, "the guess has 2 columns"),
        ("solve gap.mtx --precond amg", 1, "zero pivot in row 2"),
    ] {
        let (code, _, errors) = shell.run(line, b"");
        assert!(code == status && errors.contains(words), "{line}: {errors}");
        assert!(!shell.0.path().join("out.mtx").exists());
    }
}
