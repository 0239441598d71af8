//! What can go wrong, and how it is told.

use std::fmt;

use super::scalar::Scalar;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Rows and columns count from zero; lines of a file count from one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An operand's shape does not fit the other operands.
    #[error(
        "shape mismatch: {operand} is {}×{}, but the other operands need it to be {}×{}",
        found.0, found.1, expected.0, expected.1
    )]
    #[non_exhaustive]
    ShapeMismatch {
        /// The operand's name in the operation's formula.
        operand: &'static str,
        /// The shape that would fit.
        expected: (usize, usize),
        /// The operand's shape, after any transposition.
        found: (usize, usize),
    },

    /// An entry lies outside the matrix.
    #[error(
        "row {row}, column {column} is outside a {}×{} matrix; check the shape and the index base",
        shape.0, shape.1
    )]
    #[non_exhaustive]
    IndexOutOfRange {
        /// The entry's row, less the index base.
        row: i128,
        /// The entry's column, less the index base.
        column: i128,
        /// The matrix's shape.
        shape: (usize, usize),
    },

    /// A row of compressed arrays is malformed.
    #[error("invalid pattern: row {row} {reason}")]
    #[non_exhaustive]
    InvalidPattern {
        /// The first malformed row.
        row: usize,
        /// What is wrong with it.
        reason: String,
    },

    /// An argument has a length or a value that the call cannot take.
    #[error("{reason}")]
    #[non_exhaustive]
    InvalidArgument {
        /// What is wrong, and what to do.
        reason: String,
    },

    /// An operand is not the one that an info handle was made for.
    #[error(
        "{operand} differs from the analysed matrix in its pattern, blocks, transposition or \
         descriptor; analyse it again"
    )]
    #[non_exhaustive]
    AnalysisMismatch {
        /// The operand's name in the operation's formula.
        operand: &'static str,
    },

    /// A triangular solve, a factorisation or a preconditioner would divide by zero.
    #[error("{0}")]
    ZeroPivot(Pivot),

    /// A direct solver could not refine its solution to within rounding.
    #[error(
        "the solution keeps a backward error of {backward_error:.1e}; raise the pivot threshold, or \
         use double precision{}",
        row.map_or(String::new(), |row| format!("; if the matrix may be singular, look at row {row} (from zero)"))
    )]
    #[non_exhaustive]
    Inaccurate {
        /// The least that was reached.
        backward_error: f64,
        /// The row that weighs most where the factors fail, if they do so whatever the right-hand side. If the matrix
        /// is singular, this row depends on others.
        row: Option<usize>,
    },

    /// A factorisation would take more than its caller allows.
    #[error(
        "the factorisation would take {operations:.1e} operations, which is more than is allowed; raise the limit, or iterate"
    )]
    #[non_exhaustive]
    TooMuchWork {
        /// The floating-point operations in the best order that was found.
        operations: f64,
    },

    /// A callback asked to stop.
    #[error("the work was cancelled")]
    Cancelled,

    /// A dimension or a count is too large for an index type.
    #[error("{needed} does not fit the index type {index_type}; use 64-bit indices")]
    #[non_exhaustive]
    IndexOverflow {
        /// The value that has to be stored.
        needed: u64,
        /// The type that cannot store it.
        index_type: &'static str,
    },

    /// The system refused an allocation, or it would pass the cap of
    /// [`set_memory_limit`](crate::set_memory_limit).
    #[error("out of memory: {bytes} bytes ({:.1} GiB) are needed, {reason}", *bytes as f64 / GIB)]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the request.
        bytes: u128,
        /// Who refused it.
        reason: String,
    },

    /// A text file is malformed.
    #[error("line {line}: {reason}")]
    #[non_exhaustive]
    Parse {
        /// The line at fault.
        line: u64,
        /// What is wrong with it.
        reason: String,
    },

    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),

    /// The GPU or its driver is missing, or has failed.
    #[error("{reason}")]
    #[non_exhaustive]
    Device {
        /// What happened, and what to do.
        reason: String,
    },

    /// A rank refused the arguments of a distributed call. Every rank gets this same error.
    #[error("on rank {rank}: {reason}")]
    #[non_exhaustive]
    OnRank {
        /// The lowest rank that failed.
        rank: usize,
        /// What went wrong there.
        reason: String,
    },
}

const GIB: f64 = (1u64 << 30) as f64;

impl Error {
    /// An [`InvalidArgument`](Self::InvalidArgument), for an operator or a preconditioner of your own to return.
    pub fn invalid(reason: impl Into<String>) -> Self {
        Self::InvalidArgument { reason: reason.into() }
    }

    /// For a part of a matrix that starts at the row `first`.
    #[cfg(feature = "mpi")]
    pub(crate) fn with_rows_from(self, first: usize) -> Self {
        match self {
            Self::ZeroPivot(pivot) => Self::ZeroPivot(Pivot { row: first + pivot.row, ..pivot }),
            other => other,
        }
    }
}

pub(crate) fn check_shape(
    operand: &'static str,
    found: (usize, usize),
    expected: (usize, usize),
) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::ShapeMismatch { operand, expected, found }) }
}

pub(crate) fn check_length(array: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::invalid(format!("expected {expected} {array}, but got {found}")))
}

/// For a call that compares values.
pub(crate) fn check_real<T: Scalar>() -> Result<()> {
    if T::IS_COMPLEX {
        return Err(Error::invalid("complex numbers have no order; `map` them to real ones first"));
    }
    Ok(())
}

/// `what` needs a square matrix, and starts the message.
pub(crate) fn check_square(what: &str, (rows, cols): (usize, usize)) -> Result<()> {
    if rows == cols {
        return Ok(());
    }
    Err(Error::invalid(format!("{what} needs a square matrix, but this is {rows}×{cols}")))
}

pub(crate) fn check_tolerance(tolerance: f64) -> Result<()> {
    if tolerance >= 0.0 {
        return Ok(());
    }
    Err(Error::invalid(format!("a tolerance must be zero or more, but is {tolerance}")))
}

/// The lowest row on which a solve or a factorisation would divide by zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pivot {
    /// The row, counted from zero.
    pub row: usize,
    /// Whether its diagonal entry is absent or zero.
    pub kind: PivotKind,
    /// The number of its matrix, if that is one of a [batch](crate::Batch).
    pub matrix: Option<usize>,
    pub(crate) division: Division,
}

/// What would divide by a pivot, which decides the remedy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Division {
    Solve,
    Lu,
    Cholesky,
    Jacobi,
    /// The blocks of block Jacobi.
    Block,
    /// A whole factorisation that picks its pivots.
    Pivoted,
    WholeCholesky,
    /// A sparse factorisation that picks its pivots.
    Sparse,
}

impl Pivot {
    pub(crate) fn new(row: usize, kind: PivotKind) -> Self {
        Self { row, kind, matrix: None, division: Division::Solve }
    }

    /// One word for a pivot of so many `rows`, or zero for none. The lowest row has the largest.
    /// `cuda-kernels/triangular/solve.cu` has the same.
    pub(crate) fn to_note(pivot: Option<Self>, rows: usize) -> usize {
        pivot.map_or(0, |it| 2 * (rows - it.row) + usize::from(it.kind == PivotKind::Structural))
    }

    pub(crate) fn from_note(note: usize, rows: usize) -> Option<Self> {
        let kind = if note % 2 == 1 { PivotKind::Structural } else { PivotKind::Numerical };
        (note > 0).then(|| Self::new(rows - note / 2, kind))
    }

    pub(crate) fn met_in(self, division: Division) -> Error {
        Error::ZeroPivot(Self { division, ..self })
    }
}

/// Why a pivot is zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PivotKind {
    /// The diagonal entry is not stored.
    Structural,
    /// The diagonal entry is stored, and is or becomes zero; in IC(0), anything but positive.
    Numerical,
    /// IC(0) failed on a matrix that is not symmetric, or if complex not Hermitian.
    NotHermitian,
}

impl fmt::Display for Pivot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match (self.kind, self.division) {
            (PivotKind::NotHermitian, _) => {
                "fails in IC(0), since the matrix is not symmetric (Hermitian); use ILU(0)"
            }
            (PivotKind::Structural, Division::Lu | Division::Cholesky) => {
                "stores no diagonal entry; insert one, or pass a shift"
            }
            (PivotKind::Structural, Division::Sparse) => {
                "has no entry left to pivot on, so the matrix is singular; look for empty rows and columns"
            }
            (_, Division::Sparse) => {
                "gets no pivot beyond rounding errors, so the matrix is singular; look for a \
                 missing boundary condition or a repeated equation"
            }
            (PivotKind::Structural, _) => "stores no diagonal entry; insert one",
            (_, Division::Solve | Division::Jacobi) => "has a diagonal entry of zero; change it",
            (_, Division::Block) => "is in a singular block; choose another size of block",
            (_, Division::Lu) => "has a diagonal entry that becomes zero; pass a shift",
            (_, Division::Pivoted) => {
                "is left without a pivot, so the matrix is singular; use its SVD"
            }
            (_, Division::WholeCholesky) => {
                "has a pivot that is not positive, so the matrix is not positive definite; use LDLᵀ"
            }
            (_, Division::Cholesky) => {
                "has a diagonal entry that becomes NaN, zero or negative; pass a shift if the \
                 matrix is finite and symmetric, or use ILU(0)"
            }
        };
        let otherwise =
            if self.division == Division::Solve { ", or declare a unit diagonal" } else { "" };
        write!(f, "zero pivot: row {} ", self.row)?;
        self.matrix.map_or(Ok(()), |number| write!(f, "of matrix {number} "))?;
        write!(f, "{cause}{otherwise}")
    }
}
