//! Small random operands in every type, op, descriptor and layout.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sparlin::{Backend, Descriptor, Diagonal, Index, Scalar, Triangle};

use crate::judge::checks::Subject;
use crate::judge::reference::{Model, OPS};

/// Sizes shrink, and everything else follows from the seed.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub rows: usize,
    pub inner: usize,
    pub cols: usize,
    pub per_row: usize,
    pub seed: u64,
}

/// `PROPTEST_CASES` sets the number of cases.
pub fn for_cases(check: impl Fn(&Case)) {
    let cases =
        if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { 48 };
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let size = || prop_oneof![1 => 0..3usize, 4 => 3..40usize];
    let cols = prop_oneof![0..5usize, 5..40usize, 40..140usize];
    let strategy = (size(), size(), cols, 0..24usize, any::<u64>())
        .prop_map(|(rows, inner, cols, per_row, seed)| Case { rows, inner, cols, per_row, seed });
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        check(&case);
        Ok(())
    });
    outcome.unwrap();
}

pub fn any_part(random: &mut Rng) -> (Triangle, Diagonal) {
    let triangle = if random.bool() { Triangle::Lower } else { Triangle::Upper };
    (triangle, if random.bool() { Diagonal::Stored } else { Diagonal::Unit })
}

impl Case {
    pub fn model(&self, shape: (usize, usize), random: &mut Rng) -> Model {
        Model::random(shape, random, |row| {
            (row * 7 + self.seed as u8 as usize) % (self.per_row + 1)
        })
    }

    /// Half the cases are square throughout, so that they can have descriptors.
    pub fn sizes(&self) -> (usize, usize, usize) {
        if self.seed.is_multiple_of(2) {
            (self.rows, self.rows, self.rows)
        } else {
            (self.rows, self.inner, self.cols)
        }
    }

    pub fn subject<T: Scalar, I: Index, B: Backend>(
        &self,
        on: &B,
        shape: (usize, usize),
        random: &mut Rng,
    ) -> Subject<T, I, B> {
        let (model, op, (triangle, diagonal)) =
            (self.model(shape, random), OPS[random.usize(..3)], any_part(random));
        let kinds = [Descriptor::Symmetric, Descriptor::Hermitian, Descriptor::Triangular];
        match kinds.get(random.usize(..4)).filter(|_| shape.0 == shape.1) {
            Some(kind) => Subject::new(on, &model, kind(triangle, diagonal), op),
            None => Subject::general(on, &model, op),
        }
    }
}
