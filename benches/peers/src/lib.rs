//! What the benchmarks against peers share: the matrices, the method and the report.

mod chart;
pub mod dense;
pub mod digest;
pub mod race;
pub mod report;
pub mod suite;
