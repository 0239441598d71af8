//! What users of each release wrote and stored. A release's folder is never edited.

mod v0_1;
