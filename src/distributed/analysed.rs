//! The patterns that an info handle was made for.

use std::fmt;
use std::sync::Arc;

use super::csr::Pattern;
use super::{Cluster, Csr};
use crate::api::Backend;
use crate::base::{Result, Scalar};

pub(super) struct Analysed<B: Backend> {
    sources: [Arc<Pattern<B>>; 2],
    pub result: Arc<Pattern<B>>,
}

impl<B: Backend> Analysed<B> {
    pub fn new<T: Scalar>(sources: [&Csr<T, B>; 2], result: Arc<Pattern<B>>) -> Self {
        Self { sources: sources.map(|matrix| Arc::clone(&matrix.pattern)), result }
    }

    pub fn check<T: Scalar>(&self, cluster: &Cluster<B>, [a, b, c]: [&Csr<T, B>; 3]) -> Result<()> {
        self.sources[0].check(cluster, "A", &a.pattern)?;
        self.sources[1].check(cluster, "B", &b.pattern)?;
        self.result.check(cluster, "C", &c.pattern)
    }

    pub fn describe(&self, info: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(info).field("shape", &self.result.shape()).finish_non_exhaustive()
    }
}
