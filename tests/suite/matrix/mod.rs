//! Building and reading matrices.

mod construction;
mod inspection;
mod patterns;
mod views;
