//! Any bytes are read or refused, and what is read can be written and read back.
#![no_main]

use sparlin::io::{FileKind, ReadOptions, Reader, Writer};
use sparlin::{Complex32, Csr, Error, Index, Layout, Result, Scalar};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sparlin_fuzz::limit_memory();
    // Matrix Market and NumPy's files are known by their content, whatever the kind.
    let kinds = [FileKind::MatrixMarket, FileKind::Table, FileKind::Edges, FileKind::Triplets];
    let open = || ReadOptions::new().kind(kinds[bytes.len() % kinds.len()]).read(bytes);
    for error in [check::<f64, i32>(open), check::<Complex32, u64>(open)].map(Result::err) {
        let message = error.as_ref().map(Error::to_string).unwrap_or_default();
        assert!(message.len() < 1000 && !message.contains(char::is_control), "{message:?}");
    }
});

fn written<T: Scalar, I: Index>(a: &Csr<T, I>) -> Vec<u8> {
    let mut text = Vec::new();
    Writer::new().write(&mut text, a).unwrap();
    text
}

fn check<'a, T: Scalar, I: Index>(open: impl Fn() -> Result<Reader<'a>>) -> Result<()> {
    let a = open()?.read_csr::<T, I>()?;
    let text = written(&a);
    match Reader::new(text.as_slice()).unwrap().read_csr::<T, I>() {
        Ok(copy) => assert!(written(&copy) == text),
        Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{error}"),
    }

    let listed = open()?.read_coo::<T, I>()?.view().to_csr()?;
    let dense = open()?.read_dense::<T>(Layout::ColumnMajor)?;
    for (row, column, value) in listed.triplets() {
        let [listed, compressed, dense] =
            [value, a.get(row, column).unwrap_or(T::zero()), dense[(row, column)]]
                .map(T::to_complex64);
        assert!(listed.is_nan() || (listed == compressed && listed == dense));
    }
    Ok(())
}
