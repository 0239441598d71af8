//! A zip archive of arrays, as SciPy saves a sparse matrix.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::array::Array;
use crate::base::{Error, Index, IndexBase, Result, Scalar, check_length};
use crate::host::limit::HOST;
use crate::io::unpack::Bytes;
use crate::io::{FileFormat, Header, Symmetry};
use crate::matrix::validate::Compressed;
use crate::matrix::{Coo, Layout};

/// The list of an archive's members is at its end, so it is held in memory.
pub(in crate::io) struct Archive(ZipArchive<Cursor<Vec<u8>>>);

fn damaged(_: zip::result::ZipError) -> Error {
    Error::invalid("the zip archive is damaged or cut short, or packed in another way than NumPy's")
}

impl Archive {
    pub fn new(mut bytes: Bytes<'_>) -> Result<Self> {
        const STEP: usize = 1 << 20;
        let mut whole = Vec::new();
        loop {
            HOST.make_room(&mut whole, STEP + 1)?;
            if bytes.by_ref().take(STEP as u64).read_to_end(&mut whole)? < STEP {
                break;
            }
        }
        ZipArchive::new(Cursor::new(whole)).map(Self).map_err(damaged)
    }

    fn has(&self, name: &str) -> bool {
        self.0.index_for_name(&format!("{name}.npy")).is_some()
    }

    /// The name of the one dense array, or `None` for a sparse matrix.
    pub fn only_array(&self) -> Result<Option<String>> {
        if self.has("format") {
            return Ok(None);
        }
        let names = self.0.file_names().collect::<Result<Vec<_>, _>>().map_err(damaged)?;
        let any = |end: &str| names.iter().any(|name| name.ends_with(end));
        Err(Error::invalid(match &names[..] {
            [name] if any(".npy") => return Ok(name.strip_suffix(".npy").map(str::to_owned)),
            _ if any(".npy") => {
                "the archive holds several arrays, and no matrix of SciPy's; in Python, run \
                 `numpy.save('a.npy', numpy.load(FILE)[NAME])`, or `scipy.sparse.save_npz('a.npz', a)`"
            }
            _ if any("data.pkl") => {
                "the file is PyTorch's, and holds a pickle; in Python, run \
                 `numpy.save('a.npy', torch.load(FILE).to_dense().numpy())`"
            }
            _ if any("workbook.xml") || any("content.xml") => {
                "the file is a spreadsheet; save it as CSV"
            }
            _ => "the file is packed with zip; run `unzip FILE`",
        }))
    }

    pub fn array(&mut self, name: &str) -> Result<Array<impl Read + use<'_>>> {
        let index = self.0.index_for_name(&format!("{name}.npy"));
        let missing = || Error::invalid(format!("the archive lacks the array `{name}`"));
        Array::new(self.0.by_index(index.ok_or_else(missing)?).map_err(damaged)?)
    }

    pub fn header(&mut self) -> Result<Header> {
        if !["csr", "csc", "coo", "bsr"].contains(&&*self.array("format")?.word()?) {
            return Err(Error::invalid(
                "the matrix is not CSR, CSC, COO or BSR; in Python, run \
                 `scipy.sparse.save_npz('a.npz', scipy.sparse.load_npz(FILE).tocsr())`",
            ));
        }
        let [rows, cols] = self.array("shape")?.indices()?[..] else {
            return Err(Error::invalid(
                "the sparse array has not two dimensions; in Python, save `a.reshape(a.shape[0], -1)`",
            ));
        };
        let data = self.array("data")?;
        let header =
            Header::new(FileFormat::Coordinate, data.field()?, Symmetry::General, (rows, cols));
        Ok(Header { entries: data.shape().iter().product(), ..header })
    }

    pub fn entries<T: Scalar, I: Index>(&mut self, shape: (usize, usize)) -> Result<Coo<T, I>> {
        let format = self.array("format")?.word()?;
        let data = self.array("data")?;
        let (sizes, layout, values) = (data.shape(), data.layout(), data.values::<T>()?);
        if format == "coo" {
            let (rows, columns) = self.coordinates()?;
            check_length("rows, one for each value", rows.len(), values.len())?;
            check_length("columns, one for each value", columns.len(), values.len())?;
            let entries = rows.into_iter().zip(columns).zip(values);
            return Coo::from_triplets(shape, entries.map(|((row, column), it)| (row, column, it)));
        }
        let (height, width) = match (&*format, &sizes[..]) {
            ("bsr", &[_, height, width]) if height * width > 0 => (height, width),
            ("csr" | "csc", [_]) => (1, 1),
            _ => {
                return Err(Error::invalid(format!(
                    "the values' shape {sizes:?} does not suit {format}"
                )));
            }
        };
        let offsets = self.array("indptr")?.indices()?;
        let inner = self.array("indices")?.indices()?;
        let lines =
            if format == "csc" { (shape.1, shape.0) } else { (shape.0 / height, shape.1 / width) };
        Compressed::new(lines, &offsets, &inner, IndexBase::Zero).check_offsets()?;
        check_length("indices, one for each entry", inner.len(), sizes[0])?;

        let steps = match layout {
            Layout::RowMajor => [height * width, width, 1],
            Layout::ColumnMajor => [1, sizes[0], sizes[0] * height],
        };
        let mut matrix = Coo::from_triplets(shape, [])?;
        for (outer, own) in offsets.array_windows().enumerate() {
            let &[start, end] = own;
            for (entry, &inner) in (start..).zip(&inner[start..end]) {
                let (top, left) = if format == "csc" { (inner, outer) } else { (outer, inner) };
                for (down, across) in
                    (0..height).flat_map(|down| (0..width).map(move |it| (down, it)))
                {
                    let value = values[entry * steps[0] + down * steps[1] + across * steps[2]];
                    let column = left.saturating_mul(width).saturating_add(across);
                    matrix.push(top * height + down, column, value)?;
                }
            }
        }
        Ok(matrix)
    }

    /// Newer versions of SciPy may keep both in one array.
    fn coordinates(&mut self) -> Result<(Vec<usize>, Vec<usize>)> {
        if !self.has("coords") {
            let rows = self.array("row")?.indices()?;
            return Ok((rows, self.array("col")?.indices()?));
        }
        let both = self.array("coords")?;
        if !matches!(both.shape()[..], [2, _]) {
            return Err(Error::invalid("the archive's coordinates are not two rows of indices"));
        }
        let (layout, both) = (both.layout(), both.indices()?);
        let len = both.len() / 2;
        let (start, step) = if layout == Layout::RowMajor { (len, 1) } else { (1, 2) };
        let axis = |start: usize| HOST.collect((0..len).map(|at| both[start + at * step]));
        Ok((axis(0)?, axis(start)?))
    }
}
