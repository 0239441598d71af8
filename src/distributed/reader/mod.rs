//! Reading one Matrix Market file on all ranks.

mod body;
mod source;

use std::fmt;
use std::io::Read;
use std::path::Path;

use super::assembly::{Assembly, Parcel};
use super::csr::chosen_columns;
use super::{Cluster, Csr, Dense, Partition};
use crate::api::Backend;
use crate::base::{Result, Scalar, Width, needs_wide, with_width};
use crate::device::Cpu;
use crate::io::body::Duplicates;
use crate::io::{self, Header};
use crate::matrix::{self, Layout};
use body::Body;
use source::Source;

/// A Matrix Market file whose header all ranks know.
///
/// It takes the Matrix Market files that [`io::Reader`] takes, and refuses the others for the same reasons. Each
/// rank parses a share, and sends the entries to the owners of their rows.
pub struct Reader<'a, B: Backend = Cpu> {
    cluster: &'a Cluster<B>,
    header: Header,
    banner_line: u64,
    size_line: u64,
    source: Source<'a>,
}

impl<'a, B: Backend> Reader<'a, B> {
    /// Opens rank 0's file. If it is plain text and every rank finds that very file, each reads its
    /// own parts. Otherwise rank 0 unpacks it, and deals out the text.
    ///
    /// # Errors
    /// If rank 0 cannot read it, or its header is malformed.
    pub fn open(cluster: &'a Cluster<B>, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_same = cluster.ranks.broadcast(0, path.as_os_str().as_encoded_bytes().into())
            == path.as_os_str().as_encoded_bytes();
        Self::start(cluster, is_same.then_some(path), || io::Reader::open(path))
    }

    /// Reads from rank 0's `bytes`. The other ranks' are not used.
    ///
    /// # Errors
    /// If they cannot be read, or the header is malformed.
    pub fn new(cluster: &'a Cluster<B>, bytes: impl Read + Send + 'a) -> Result<Self> {
        Self::start(cluster, None, || io::Reader::new(bytes))
    }

    fn start(
        cluster: &'a Cluster<B>,
        path: Option<&Path>,
        open: impl FnOnce() -> Result<io::Reader<'a>>,
    ) -> Result<Self> {
        let ranks = &cluster.ranks;
        let root = cluster.agree(ranks.is_root().then(|| open()?.into_market()).transpose())?;
        let text = root.as_ref().map(|it| it.header.to_text()).unwrap_or_default();
        let text = ranks.broadcast(0, text.into_bytes());
        let header = cluster.agree(io::Reader::new(&text[..]))?.header();
        let marks = root.as_ref().map(|it| [it.banner_line, it.text.line, it.text.position()]);
        let [banner_line, size_line, position] = ranks.gather(&[marks.unwrap_or_default()])[0];
        let source = Source::new(ranks, path, root.map(|it| it.text), position);
        Ok(Self { cluster, header, banner_line, size_line, source })
    }

    /// What the file says of itself. Not collective.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Reads a sparse matrix. Duplicates are summed in file order; an array's zeros are left out.
    ///
    /// Without a partition, the `rows` are balanced by their entries, and the `columns` are spread as
    /// for [`Csr::from_rows`].
    ///
    /// # Errors
    /// If the file is malformed or is complex while `T` is not, a partition does not fit it, or memory
    /// runs out.
    pub fn read_csr<T: Scalar>(
        self,
        rows: Option<&Partition>,
        columns: Option<&Partition>,
    ) -> Result<Csr<T, B>> {
        with_width!(self.is_wide(), W => self.csr_at_width::<T, W>(rows, columns))
    }

    /// Reads a dense matrix.
    ///
    /// # Errors
    /// As for [`read_csr`](Self::read_csr).
    pub fn read_dense<T: Scalar>(self, rows: &Partition) -> Result<Dense<T, B>> {
        with_width!(self.is_wide(), W => self.dense_at_width::<T, W>(rows))
    }

    fn is_wide(&self) -> bool {
        needs_wide(self.header.shape.0.max(self.header.shape.1))
    }

    fn csr_at_width<T: Scalar, W: Width>(
        self,
        rows: Option<&Partition>,
        columns: Option<&Partition>,
    ) -> Result<Csr<T, B>> {
        let (cluster, shape) = (self.cluster, self.header.shape);
        cluster.ranks.check_same("choice of partition", &[rows.iter().count()])?;
        rows.map(|rows| rows.check_shared(&cluster.ranks, "rows", shape.0)).transpose()?;
        let body = Body::<T, W>::read(self)?;
        let rows = rows.cloned().map_or_else(|| body.balanced_rows(cluster), Ok)?;
        let columns = chosen_columns(cluster, (&rows, shape.1), columns)?;
        let mut assembly = Assembly::new(cluster, [&rows, &columns]);
        body.drain(true, |entries| assembly.add(entries))?;
        assembly.finish()
    }

    fn dense_at_width<T: Scalar, W: Width>(self, rows: &Partition) -> Result<Dense<T, B>> {
        let (cluster, shape) = (self.cluster, self.header.shape);
        rows.check_shared(&cluster.ranks, "rows", shape.0)?;
        let body = Body::<T, W>::read(self)?;
        let own = (rows.range(cluster.rank()).len(), shape.1);
        let zeros = || matrix::Dense::zeros(&Cpu::new(), own, Layout::RowMajor);
        let mut host = cluster.agree(cluster.install(zeros))?;
        let mut duplicates = Duplicates::default();
        body.drain(false, |entries| {
            let parcel = Parcel::deliver(&cluster.ranks, rows, entries)?;
            let add = |(row, column, value)| duplicates.add(&mut host, (row, column), value);
            cluster.agree(parcel.entries().try_for_each(add))
        })?;
        Ok(Dense { rows: rows.clone(), local: cluster.locally(|on| host.upload(on))? })
    }
}

impl<B: Backend> fmt::Debug for Reader<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("header", &self.header).finish_non_exhaustive()
    }
}
