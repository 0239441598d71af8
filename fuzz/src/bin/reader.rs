//! Any bytes are read or refused, and what is read can be written and read back.
#![no_main]

use sparlin::io::{Reader, Writer};
use sparlin::{Complex32, Csr, Error, Index, Layout, Result, Scalar};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sparlin_fuzz::limit_memory();
    for error in [check::<f64, i32>(bytes), check::<Complex32, u64>(bytes)].map(Result::err) {
        let message = error.as_ref().map(Error::to_string).unwrap_or_default();
        assert!(message.len() < 1000 && !message.contains(char::is_control), "{message:?}");
    }
});

fn written<T: Scalar, I: Index>(a: &Csr<T, I>) -> Vec<u8> {
    let mut text = Vec::new();
    Writer::new().write(&mut text, a).unwrap();
    text
}

fn check<T: Scalar, I: Index>(bytes: &[u8]) -> Result<()> {
    let a = Reader::new(bytes)?.read_csr::<T, I>()?;
    let text = written(&a);
    match Reader::new(text.as_slice()).unwrap().read_csr::<T, I>() {
        Ok(copy) => assert!(written(&copy) == text),
        Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{error}"),
    }

    let listed = Reader::new(bytes)?.read_coo::<T, I>()?.view().to_csr()?;
    let dense = Reader::new(bytes)?.read_dense::<T>(Layout::ColumnMajor)?;
    for (row, column, value) in listed.triplets() {
        let [listed, compressed, dense] =
            [value, a.get(row, column).unwrap_or(T::zero()), dense[(row, column)]]
                .map(T::to_complex64);
        assert!(listed.is_nan() || (listed == compressed && listed == dense));
    }
    Ok(())
}
