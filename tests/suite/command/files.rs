//! Other kinds of file, and `reorder`.

use super::Shell;

impl Shell {
    fn put_text(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    #[track_caller]
    fn assert_refuses(&self, line: &str, words: &str) {
        let (status, _, errors) = self.run(line, b"");
        assert!(status == 1 && errors.contains(words), "{line}: {errors}");
    }
}

#[test]
fn names_and_options_choose_the_kinds_of_file() {
    let shell = Shell::new();
    shell.put_text("a.txt", "1 1 2\n2 1 1\n2 2 4\n");
    shell.put_text("b.csv", "2.0,9.5\n");
    shell.assert_refuses("info a.txt", "could be a table or triplets");
    shell.assert_refuses("info a.txt --format triplets", "--base");
    shell.output("convert a.txt --format triplets --base 1 -o a.npz");
    assert_eq!(shell.output("convert a.npz -o -"), shell.output("convert l.mtx -o -"));
    shell.output("spmm a.npz b.csv -o y.npy");
    shell.output("convert y.npy -o y.TSV");
    assert_eq!(shell.file("y.TSV"), b"4.0\n40.0\n");
    shell.output("convert l.mtx --format triplets -o listed.csv");
    assert_eq!(shell.file("listed.csv"), b"0,0,2.0\n1,0,1.0\n1,1,4.0\n");
    let (_, piped, _) = shell.run("convert - --format edges -o -", &shell.file("listed.csv"));
    assert_eq!(piped, shell.output("convert l.mtx -o -"));

    shell.output("add a.npz a.npz -o a.npz");
    let dense = crate::files::numpy::archive_of_one_array();
    std::fs::write(shell.0.path().join("d.npz"), &dense).unwrap();
    shell.assert_refuses("add d.npz d.npz -o d.npz", "holds a dense array");
    assert_eq!(shell.file("d.npz"), dense);
    shell.assert_refuses(
        "convert a.txt --format triplets --base 1 -o a.txt",
        "another kind of file",
    );
}

#[test]
fn reorder_writes_the_matrix_and_its_order() {
    let shell = Shell::new();
    shell.put_text("a.edges", "0 3 1\n3 1 2\n1 2 3\n");
    for method in ["rcm", "amd", "nd", "color"] {
        shell.output(&format!("reorder a.edges --method {method} -o b.npz --permutation p.txt"));
        let open = |name| sparlin::io::Reader::open(shell.0.path().join(name)).unwrap();
        let [a, b] = ["a.edges", "b.npz"].map(|name| open(name).read_csr::<f64, i32>().unwrap());
        let order = open("p.txt").read_dense::<f64>(Default::default()).unwrap().into_vec();
        assert_eq!((b.nnz(), order.iter().sum::<f64>()), (3, 6.0));
        assert!(
            b.triplets().all(|it| a.get(order[it.0] as usize, order[it.1] as usize) == Some(it.2))
        );
    }
    assert!(shell.output("reorder a.edges --method rcm").ends_with("bandwidth 1, and before 3\n"));
    shell.assert_refuses("reorder a.edges --method rcm --permutation -", "needs -o");
    assert!(
        shell.output("reorder a.edges --method rcm -o c.mtx --permutation -").contains("4 1\n")
    );
    shell.assert_refuses("reorder b.mtx --method amd", "needs a square matrix");
    shell.assert_refuses(
        "reorder l.mtx --method rcm --permutation l.mtx",
        "the permutation would replace",
    );
    shell.assert_refuses(
        "reorder l.mtx --method rcm -o p.mtx --permutation ./p.mtx",
        "the same file",
    );
}
