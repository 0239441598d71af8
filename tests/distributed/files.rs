//! Reading and writing, against the single-process reader and writer.

use std::fmt::Write;
use std::path::Path;

use sparlin::distributed::{Cluster, Partition, Reader};
use sparlin::io::{self, Writer};
use sparlin::{Backend, Complex64, Layout, gallery};

use crate::judge::*;
use crate::launch::shared;
use crate::support::test_data;

on_ranks!(crate::launch::RANKS => faults_anywhere, written_files, balance);
on_ranks!(crate::launch::RANKS => with_data: public_files);

/// As a file that each rank opens, and as a stream that only rank 0 has.
fn assert_reads_alike<B: Backend>(cluster: &Cluster<B>, path: &Path) -> bool {
    let expected = io::Reader::open(path).and_then(io::Reader::read_csr::<Complex64, i64>);
    let bytes = if cluster.rank() == 0 { std::fs::read(path).unwrap() } else { Vec::new() };
    for reader in [Reader::open(cluster, path), Reader::new(cluster, &bytes[..])] {
        match (reader.and_then(|it| it.read_csr(None, None)), &expected) {
            (Ok(found), Ok(expected)) => assert_same(cluster, &found, expected),
            (Err(found), Err(expected)) => {
                assert_eq!(found.to_string(), expected.to_string(), "{path:?}");
            }
            (found, _) => panic!("{path:?} gave {found:?}, not {expected:?}"),
        }
    }
    expected.is_ok()
}

pub fn put<B: Backend>(cluster: &Cluster<B>, name: &str, text: &str) -> std::path::PathBuf {
    cluster.agree(Ok(())).unwrap();
    let written = (cluster.rank() == 0).then(|| std::fs::write(shared(name), text));
    cluster.agree(written.transpose().map_err(Into::into)).unwrap();
    shared(name)
}

fn public_files<B: Backend>(cluster: &Cluster<B>) {
    let folder = test_data("matrix-market");
    let verdicts = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let names = verdicts.lines().skip(1).map(|line| line.split('\t').next().unwrap());
    let read: Vec<_> = names.map(|name| assert_reads_alike(cluster, &folder.join(name))).collect();
    assert!(read.len() > 100 && read.contains(&true) && read.contains(&false));
}

fn faults_anywhere<B: Backend>(cluster: &Cluster<B>) {
    let file = |symmetry: &str, declared: usize, changes: &[(usize, &str)]| {
        let mut text =
            format!("%%MatrixMarket matrix coordinate real {symmetry}\n90 90 {declared}\n");
        for entry in 0..3000 {
            let (row, column) = (45 + entry * 7 % 45 + 1, entry * 11 % 43 + 1);
            match changes.iter().find(|change| change.0 == entry) {
                Some((_, line)) => writeln!(text, "{line}"),
                None if entry % 100 == 0 => writeln!(text, "% a note\n\n{row} {column} 0.1"),
                None => writeln!(text, "{row} {column} {}", 1.0 / (entry + 1) as f64),
            }
            .unwrap();
        }
        text
    };
    let endless = "%".repeat(24 << 20);
    let clean = file("general", 3000, &[]);
    for (text, is_fine) in [
        (clean.clone(), true),
        (clean.replace('\n', "\r\n"), true),
        (clean.replace('\n', "\r"), true),
        (clean.replace('.', ","), true),
        (format!("\u{feff}{}", clean.trim_end()), true),
        (file("symmetric", 3000, &[(2999, "1 2 5")]), true),
        (file("symmetric", 3000, &[(2999, "12 53 5")]), false),
        (file("general", 3000, &[(2000, &endless)]), false),
        (file("general", 3000, &[(1900, "1 1 x"), (2000, &endless)]), false),
        (file("general", 3001, &[]), false),
        (file("general", 1700, &[]), false),
        (file("general", 3000, &[(1, "1 1 x")]), false),
        (file("general", 3000, &[(1500, "91 1 1"), (2900, "1")]), false),
        (file("general", 3000, &[(2999, "1 1 1,500")]), false),
        (file("general", 3000, &[(2, "1 1 0.5"), (2999, "1 1 2,5")]), false),
        (file("general", 3000, &[(2, "90 1 1e308"), (2999, "90 1 1e308")]), false),
        (file("general", 3000, &[(2, "90 1 1e308"), (2999, "90.0 2 1e308 # far")]), true),
    ] {
        assert_eq!(assert_reads_alike(cluster, &put(cluster, "a.mtx", &text)), is_fine);
    }
}

fn written_files<B: Backend>(cluster: &Cluster<B>) {
    let whole = gallery::uniform::<Complex64, i64>(20_000, 4).unwrap();
    let rows = lopsided(cluster, 20_000);
    let (a, (dense, spread_dense)) =
        (spread(cluster, &rows, &whole), random::<Complex64, B>(cluster, &rows, 3));
    let [mut sparse_text, mut dense_text, mut streamed] = [const { Vec::new() }; 3];
    Writer::new().write(&mut sparse_text, &whole).unwrap();
    Writer::new().write(&mut dense_text, &dense).unwrap();

    a.write(cluster, &mut streamed).unwrap();
    assert!(if cluster.rank() == 0 { streamed == sparse_text } else { streamed.is_empty() });
    spread_dense.save(cluster, shared("b.mtx")).unwrap();
    assert!(std::fs::read(shared("b.mtx")).unwrap() == dense_text);

    a.save(cluster, shared("a.mtx.gz")).unwrap();
    assert_eq!(io::Reader::open(shared("a.mtx.gz")).unwrap().read_csr().unwrap(), whole);
    let even = Partition::even(cluster, 20_000).unwrap();
    let open = |name| Reader::open(cluster, shared(name)).unwrap();
    let read = open("a.mtx.gz").read_csr(Some(&even), Some(&rows)).unwrap();
    assert_eq!((read.row_partition(), read.column_partition()), (&even, &rows));
    assert_same(cluster, &read, &whole);
    assert_dense_within(cluster, &open("b.mtx").read_dense(&even).unwrap(), &dense, |_, _| 0.0);

    let path = put(cluster, "c.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n0\n3\n");
    let expected = io::Reader::open(path).unwrap().read_dense::<f64>(Layout::RowMajor).unwrap();
    let found = open("c.mtx").read_dense(&lopsided(cluster, 2)).unwrap();
    assert_dense_within(cluster, &found, &expected, |_, _| 0.0);
}

fn balance<B: Backend>(cluster: &Cluster<B>) {
    let (whole, mut text) = (gallery::rmat::<f64, i64>(13, 16).unwrap(), Vec::new());
    Writer::new().write(&mut text, &whole).unwrap();
    let path = put(cluster, "skewed.mtx", str::from_utf8(&text).unwrap());
    let a = Reader::open(cluster, path).unwrap().read_csr::<f64>(None, None).unwrap();
    let (own, fair) = (a.to_rows(cluster).unwrap().nnz(), whole.nnz() / cluster.size());
    assert!(own.abs_diff(fair) < fair / 10, "{own} entries, where {fair} are fair");
}
