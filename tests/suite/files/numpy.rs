//! NumPy's and SciPy's files, made here byte by byte as their formats lay down.

use std::io::{Cursor, Write};

use bytemuck::cast_slice;
use sparlin::io::Reader;
use sparlin::{Cpu, Layout, Result};

use crate::support::assert_fails;

/// `order` is Python's truth value for column-major.
fn npy(element: &str, order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {element}, 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn zipped(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in members {
        archive.start_file(*name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[cfg(feature = "cli")]
pub fn archive_of_one_array() -> Vec<u8> {
    zipped(&[("arr_0.npy", npy("'<f8'", "False", "1, 1", cast_slice(&[2.0])))])
}

/// A 2×4 matrix. The values come with their shape.
fn npz(format: &str, arrays: [(&str, &[i32]); 2], (shape, values): (&str, &[f32])) -> Vec<u8> {
    let whole = |all: &[i32]| npy("'<i4'", "False", &format!("{},", all.len()), cast_slice(all));
    let [first, second] = arrays.map(|(name, all)| (name, whole(all)));
    let (format, data) = (
        npy("'|S3'", "False", "", format.as_bytes()),
        npy("'<f4'", "False", shape, cast_slice(values)),
    );
    zipped(&[
        first,
        second,
        ("format.npy", format),
        ("shape.npy", whole(&[2, 4])),
        ("data.npy", data),
    ])
}

fn read(bytes: &[u8]) -> Result<((usize, usize), Vec<f32>)> {
    Reader::new(bytes)?.read_dense(Layout::RowMajor).map(|it| (it.shape(), it.into_vec()))
}

#[test]
fn arrays_come_in_either_order_and_any_type_of_number() {
    let expected = ((2, 3), vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let by_columns = npy("'<f8'", "True", "2, 3", cast_slice(&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]));
    let big_endian =
        npy("'>i2'", "False", "2, 3", cast_slice(&[1i16, 2, 3, 4, 5, 6].map(i16::to_be)));
    for bytes in [zipped(&[("arr_0.npy", by_columns.clone())]), by_columns, big_endian] {
        assert_eq!(read(&bytes).unwrap(), expected);
    }
    assert_eq!(read(&npy("'|b1'", "False", "2,", &[1, 0])).unwrap(), ((2, 1), vec![1.0, 0.0]));
}

#[test]
fn coordinates_in_one_array_come_in_either_order() {
    for (order, both) in [("False", [1, 0, 0, 0, 3, 2]), ("True", [1, 0, 0, 3, 0, 2])] {
        let bytes = zipped(&[
            ("coords.npy", npy("'<i4'", order, "2, 3", cast_slice::<i32, _>(&both))),
            ("format.npy", npy("'|S3'", "False", "", b"coo")),
            ("shape.npy", npy("'<i4'", "False", "2,", cast_slice(&[2i32, 4]))),
            ("data.npy", npy("'<f4'", "False", "3,", cast_slice(&[3f32, 2.0, 1.0]))),
        ]);
        assert_eq!(read(&bytes).unwrap().1, [0.0, 0.0, 1.0, 2.0, 3.0, 0.0, 0.0, 0.0]);
    }
}

#[test]
fn sparse_matrices_come_in_four_formats_unsorted_and_with_duplicates() {
    let expected =
        crate::support::sparse(&Cpu::new(), &[[0.0, 0.0, 1.0, 2.0], [3.0, 0.0, 0.0, 0.0]]);
    for bytes in [
        npz(
            "csr",
            [("indptr.npy", &[0, 3, 4]), ("indices.npy", &[3, 2, 3, 0])],
            ("4,", &[0.5, 1.0, 1.5, 3.0]),
        ),
        npz(
            "csc",
            [("indptr.npy", &[0, 1, 1, 2, 3]), ("indices.npy", &[1, 0, 0])],
            ("3,", &[3.0, 1.0, 2.0]),
        ),
        npz("coo", [("row.npy", &[1, 0, 0]), ("col.npy", &[0, 3, 2])], ("3,", &[3.0, 2.0, 1.0])),
        npz(
            "bsr",
            [("indptr.npy", &[0, 1, 2]), ("indices.npy", &[1, 0])],
            ("2, 1, 2", &[1.0, 2.0, 3.0, 0.0]),
        ),
    ] {
        let found = Reader::new(&bytes[..]).unwrap().read_csr::<f64, i32>().unwrap();
        assert_eq!(
            found.to_dense(Layout::RowMajor).unwrap(),
            expected.to_dense(Layout::RowMajor).unwrap()
        );
        // A change of any one byte is noticed, or makes no difference.
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x11;
            assert!(read(&damaged).ok().is_none_or(|it| it == read(&bytes).unwrap()), "at {at}");
        }
    }
}

#[test]
fn faulty_and_foreign_arrays_are_refused() {
    let csr = |offsets: &[i32], columns: &[i32]| {
        npz("csr", [("indptr.npy", offsets), ("indices.npy", columns)], ("1,", &[1.0]))
    };
    let coo = |rows: &[i32], columns: &[i32]| {
        npz("coo", [("row.npy", rows), ("col.npy", columns)], ("1,", &[1.0]))
    };
    for (bytes, words) in [
        (npy("'|O'", "False", "", b"\x80\x04"), "pickled objects"),
        (npy("[('a', '<f8'), ('b', '<f8')]", "False", "1,", &[0; 16]), "holds records"),
        (npy(&"[".repeat(900), "False", "1,", &[]), "holds records"),
        (npy("'<f8'", "False", "1, 1, 1", &[0; 8]), "has 3 dimensions"),
        (npy("'<f8'", "False", "2,", &[0; 15]), "cut short"),
        (npy("'<f8'", "False", "4294967296, 4294967296), 'x': (1,", &[]), "too large"),
        (npy("'<f8'", "False", "1,", &[0; 9]), "more follows"),
        (npy("'<f8'", "False", "99999999999, 99999999999", &[]), "too large"),
        (npy("'<f8'", "False", "999999999, 99999999", &[]), "out of memory"),
        (npy("'<f8'", "False", "", &1e300f64.to_le_bytes()), "beyond the range of f32"),
        (npy("'<c8'", "False", "", &[0; 8]), "the file is complex"),
        (csr(&[0, 1, 1], &[4]), "outside a 2×4 matrix"),
        (csr(&[0, 1, 1], &[-1]), "-1 is no index"),
        (csr(&[0, 2, 1], &[0]), "before its start"),
        (csr(&[0, 1, 2], &[0, 1]), "one for each entry"),
        (coo(&[0, 1], &[0]), "rows, one for each value"),
        (coo(&[0], &[0, 1]), "columns, one for each value"),
        (npz("coo", [("coords.npy", &[0, 0]), ("more.npy", &[])], ("1,", &[1.0])), "not two rows"),
        (npy("'<f8'", "False", "0xffffffffffffffff, 2", &[]), "too large"),
        (npy(&format!("{}'<f8'", " ".repeat(60_000)), "False", "1,", &[0; 8]), "holds records"),
        (npz("dia", [("offsets.npy", &[0]), ("more.npy", &[])], ("1,", &[1.0])), ".tocsr()"),
        (zipped(&[("a.npy", vec![]), ("b.npy", vec![])]), "several arrays"),
        (zipped(&[("model/data.pkl", vec![])]), "PyTorch"),
        (zipped(&[("a.mtx", vec![])]), "unzip"),
    ] {
        assert_fails(read(&bytes), words);
    }
}
