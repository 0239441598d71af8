//! Preconditioners for any backend. Users find them in [`solvers`](crate::solvers), which makes each a
//! `Preconditioner`.

mod block_jacobi;
mod chebyshev;
pub(crate) mod host;
mod ilut;
pub(crate) mod multigrid;
pub(crate) mod smoother;

pub use block_jacobi::BlockJacobi;
pub use chebyshev::Chebyshev;
pub use ilut::{Ilut, IlutOptions};
pub use multigrid::{Coarsening, Cycle, LevelSize, Multigrid, MultigridOptions};
