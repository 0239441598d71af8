//! One .npy array: its header, and its elements in the type that is asked for.

use std::io::{self, BufReader, Read};

use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar};
use num_complex::{Complex32, Complex64};

use crate::base::{Error, Result, Scalar};
use crate::host::limit::HOST;
use crate::io::Field;
use crate::matrix::Layout;

/// The header of a plain array is far shorter, and has one bracket of each kind. Its parser takes
/// exponential time on nested ones, and multiplies the sizes without a check.
const LONGEST_HEADER: usize = 4096;
const MOST_BRACKETS: usize = 4;
const MOST_DIGITS: usize = 19;

pub(in crate::io) struct Array<R: Read>(NpyFile<BufReader<R>>);

fn damaged(error: io::Error) -> Error {
    Error::invalid(format!("the NumPy array is damaged or cut short: {}", error.kind()))
}

fn not_numbers(what: &str) -> Error {
    Error::invalid(format!(
        "the array holds {what}; in Python, run `numpy.save('a.npy', a.astype(float))`"
    ))
}

impl<R: Read> Array<R> {
    pub fn new(bytes: R) -> Result<Self> {
        let (mut bytes, mut header) = (BufReader::with_capacity(1 << 16, bytes), vec![0; 12]);
        bytes.read_exact(&mut header).map_err(damaged)?;
        let size = &header[8..if header[6] == 1 { 10 } else { 12 }];
        let len = size.iter().rev().fold(0, |len, &byte| len << 8 | usize::from(byte));
        let start = 8 + size.len();
        header.resize((start + len.min(LONGEST_HEADER)).max(12), 0);
        bytes.read_exact(&mut header[12..]).map_err(damaged)?;

        let text = &header[start..];
        if len > LONGEST_HEADER
            || text.iter().filter(|it| b"([{".contains(it)).count() > MOST_BRACKETS
        {
            return Err(not_numbers("records"));
        }
        // So few decimal digits cannot multiply to more than 64 bits.
        let digits = text.iter().filter(|it| it.is_ascii_digit()).count();
        let is_hexadecimal = text.array_windows().any(|pair| matches!(pair, [b'0', b'x' | b'X']));
        if digits > MOST_DIGITS || is_hexadecimal {
            return Err(Error::invalid("the array's shape is too large to be true"));
        }
        let header = NpyHeader::from_reader(&header[..]).map_err(damaged)?;
        Ok(Self(NpyFile::with_header(header, bytes)))
    }

    pub fn shape(&self) -> Vec<usize> {
        self.0.shape().iter().map(|&size| size as usize).collect()
    }

    pub fn layout(&self) -> Layout {
        if self.0.order() == Order::C { Layout::RowMajor } else { Layout::ColumnMajor }
    }

    fn element(&self) -> Result<(TypeChar, u64)> {
        match self.0.dtype() {
            _ if self.0.uses_pickled_array() => Err(Error::invalid(
                "the array holds pickled objects, which can run code and so are never opened; save a \
                 sparse matrix with `scipy.sparse.save_npz('a.npz', a)`",
            )),
            DType::Plain(it) => Ok((it.type_char(), it.size_field())),
            _ => Err(not_numbers("records")),
        }
    }

    pub fn field(&self) -> Result<Field> {
        match self.element()? {
            (TypeChar::Bool | TypeChar::Int | TypeChar::Uint, _) => Ok(Field::Integer),
            (TypeChar::Float, 4 | 8) => Ok(Field::Real),
            (TypeChar::Complex, 8 | 16) => Ok(Field::Complex),
            _ => Err(not_numbers(&format!("elements of the type {}", self.0.dtype().descr()))),
        }
    }

    /// A short text, such as the name of a format.
    pub fn word(self) -> Result<String> {
        if self.element()?.1 > LONGEST_HEADER as u64 || self.0.len() != 1 {
            return Err(Error::invalid("the archive's format is no short word"));
        }
        Ok(self.collect(Ok::<String, _>)?.concat())
    }

    pub fn values<T: Scalar>(self) -> Result<Vec<T>> {
        if self.field()? == Field::Complex && !T::IS_COMPLEX {
            let reason = format!("the file is complex, so it cannot be read as {}", T::NAME);
            return Err(Error::invalid(reason));
        }
        let narrow = |exact: Complex64| match T::from_complex64(exact) {
            value if value.to_complex64().is_finite() || !exact.is_finite() => Ok(value),
            _ => Err(Error::invalid(format!(
                "{:e} is beyond the range of {}",
                exact.norm(),
                T::NAME
            ))),
        };
        match self.element()? {
            (TypeChar::Float, 4) => self.collect(|it: f32| narrow(it.to_complex64())),
            (TypeChar::Float, _) => self.collect(|it: f64| narrow(it.into())),
            (TypeChar::Complex, 8) => self.collect(|it: Complex32| narrow(it.to_complex64())),
            (TypeChar::Complex, _) => self.collect(narrow),
            _ => self.integers(|it| narrow((it as f64).into())),
        }
    }

    pub fn indices(self) -> Result<Vec<usize>> {
        self.integers(|it| it.try_into().map_err(|_| Error::invalid(format!("{it} is no index"))))
    }

    fn integers<U>(self, convert: impl Fn(i128) -> Result<U>) -> Result<Vec<U>> {
        macro_rules! as_any_of {
            ($($kind:ident $type:ty),*) => {
                match self.element()? {
                    $((TypeChar::$kind, size) if size as usize == size_of::<$type>() => {
                        self.collect(|it: $type| convert(it.into()))
                    })*
                    _ => Err(Error::invalid("an array of indices holds no whole numbers")),
                }
            };
        }
        as_any_of!(Bool bool, Int i8, Int i16, Int i32, Int i64, Uint u8, Uint u16, Uint u32, Uint u64)
    }

    fn collect<E: Deserialize, U>(self, convert: impl Fn(E) -> Result<U>) -> Result<Vec<U>> {
        let (header, mut bytes) = (self.0.header().clone(), self.0.into_inner());
        let mut all = HOST.with_capacity(header.len() as usize)?;
        let elements = NpyFile::with_header(header, &mut bytes).data();
        for element in elements.map_err(|_| not_numbers("elements of an unexpected type"))? {
            all.push(convert(element.map_err(damaged)?)?);
        }
        // A checksum is compared only at the end.
        match bytes.read(&mut [0]).map_err(damaged)? {
            0 => Ok(all),
            _ => Err(Error::invalid(
                "more follows the array's last element; save one array in a file",
            )),
        }
    }
}
