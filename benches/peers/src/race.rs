//! Timing contenders in turn, once their results agree.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

const ROUNDS: usize = 3;
const TURN: Duration = Duration::from_millis(40);
/// Lets the last contender's threads go to sleep.
const PAUSE: Duration = Duration::from_millis(5);

pub struct Contender<'a> {
    name: &'static str,
    /// Its result as numbers that can be compared.
    digest: Vec<f64>,
    time: Box<dyn FnMut() -> Duration + 'a>,
}

impl<'a> Contender<'a> {
    /// Times `run`, but not the dropping of its result. `state` is its output, if it has one.
    pub fn new<S: 'a, R>(
        name: &'static str,
        mut state: S,
        run: impl Fn(&mut S) -> R + 'a,
        digest: impl FnOnce(&S, R) -> Vec<f64>,
    ) -> Self {
        let result = run(&mut state);
        let digest = digest(&state, result);
        let time = Box::new(move || {
            let start = Instant::now();
            let _result = run(&mut state);
            start.elapsed()
        });
        Self { name, digest, time }
    }
}

/// Each name's least time in seconds. The first contender is the one that all must agree with.
pub fn race(mut contenders: Vec<Contender<'_>>) -> Result<Vec<(&'static str, f64)>> {
    let expected = &contenders[0].digest;
    let size = expected.iter().fold(0.0, |size, value| value.abs().max(size));
    for Contender { name, digest, .. } in &contenders[1..] {
        let agrees = digest.len() == expected.len()
            && digest
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found - expected).abs() <= 1e-10 * size);
        ensure!(agrees, "{name} and {} give different results", contenders[0].name);
    }

    let mut least: Vec<_> =
        contenders.iter().map(|contender| (contender.name, f64::INFINITY)).collect();
    for _ in 0..ROUNDS {
        for (contender, (_, least)) in contenders.iter_mut().zip(&mut least) {
            std::thread::sleep(PAUSE);
            let start = Instant::now();
            while start.elapsed() < TURN {
                *least = least.min((contender.time)().as_secs_f64());
            }
        }
    }
    Ok(least)
}
