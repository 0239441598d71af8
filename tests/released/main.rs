//! What users of each release wrote and stored.

mod v0_1;
