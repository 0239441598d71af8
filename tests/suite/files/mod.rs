//! The other kinds of file than Matrix Market.

pub mod numpy;
mod tables;

use sparlin::io::{FileKind, ReadOptions, Reader, Symmetry, Writer};
use sparlin::{Complex32, Csr, Dense, IndexBase, Layout, Scalar, gallery};

use crate::support::{assert_fails, bits};

#[test]
fn every_kind_gives_its_bits_back() {
    fn check<T: Scalar>(a: &Csr<T>) {
        let (folder, full) =
            (tempfile::tempdir().unwrap(), a.to_dense(Layout::ColumnMajor).unwrap());
        let same = |found: Dense<T>| {
            found.shape() == full.shape() && bits(found.as_slice()) == bits(full.as_slice())
        };
        for name in ["a.npz", "a.NPY", "a.npy.gz", "a.csv", "a.tsv.bz2", "a.txt", "a.edges"] {
            let path = folder.path().join(name);
            Writer::new().save(&path, a).unwrap();
            assert!(
                same(Reader::open(&path).unwrap().read_dense(Layout::ColumnMajor).unwrap()),
                "{name}"
            );
            Writer::new().save(&path, &full).unwrap();
            let sparse: Csr<T> = Reader::open(&path).unwrap().read_csr().unwrap();
            assert!(same(sparse.to_dense(Layout::ColumnMajor).unwrap()), "{name}");
        }
        let (mut text, kind) = (Vec::new(), FileKind::Triplets);
        Writer::new().kind(kind).base(IndexBase::One).write(&mut text, a).unwrap();
        let reader = ReadOptions::new().kind(kind).base(IndexBase::One).read(&text[..]).unwrap();
        assert!(same(reader.read_dense(Layout::ColumnMajor).unwrap()));
    }
    let entries = [(0, 1, 0.1), (1, 0, f64::NEG_INFINITY), (2, 2, 5e-324), (2, 3, -1.797e308)];
    check(&Csr::<f64>::from_triplets((6, 6), entries).unwrap());
    check(&gallery::stencil7::<Complex32, i32>(3).unwrap());
}

#[test]
fn what_a_kind_cannot_hold_is_refused_and_the_older_file_stays() {
    let (folder, oblong) =
        (tempfile::tempdir().unwrap(), Csr::<f64>::from_triplets((2, 3), []).unwrap());
    let path = folder.path().join("a.edges");
    std::fs::write(&path, "0 1\n").unwrap();
    assert_fails(Writer::new().save(&path, &oblong), "an edge list is a square matrix");
    assert_fails(
        Writer::new().save(&path, &Csr::<f64>::identity(0).unwrap()),
        "shape of a 0×0 matrix",
    );
    assert_fails(
        Writer::new().symmetry(Symmetry::Symmetric).save(&path, &oblong),
        "declares no field",
    );
    assert_fails(
        Writer::new().kind(FileKind::Npz).save(&path, &oblong),
        "its name says an edge list",
    );
    let tall = Dense::<f64>::from_vec((1 << 54, 0), Layout::RowMajor, vec![]).unwrap();
    assert_fails(Writer::new().kind(FileKind::Npz).write(Vec::new(), &tall), "out of memory");
    assert_eq!(std::fs::read(&path).unwrap(), b"0 1\n");
}

#[test]
fn other_formats_are_named_with_their_conversion() {
    for (start, words) in [
        (&b"\x80\x04\x95"[..], "pickle.load"),
        (b"\x89HDF\r\n\x1a\n", "h5py"),
        (b"PAR1", "read_parquet"),
        (b"MATLAB 5.0 MAT-file", "writematrix"),
        (b"[[1, 2], [3, 4]]", "json.load"),
    ] {
        assert_fails(Reader::new(start), words);
    }
}
