//! Markers for the storage format of a [`Sparse`](crate::Sparse) matrix.

/// A sparse storage format. Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Format: Sealed + Send + Sync + 'static {}

trait Sealed {}

/// Compressed sparse rows: the format of [`Csr`](crate::Csr).
#[derive(Debug)]
pub enum Rows {}

impl Sealed for Rows {}

impl Format for Rows {}

/// Compressed sparse rows of square blocks: the format of [`Bsr`](crate::Bsr).
#[derive(Debug)]
pub enum Blocks {}

impl Sealed for Blocks {}

impl Format for Blocks {}
