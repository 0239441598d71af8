//! What the tests of all families share: a reference, operands, and ways to check a result.

pub mod blocks;
pub mod cases;
pub mod checks;
pub mod reference;
pub mod shapes;
