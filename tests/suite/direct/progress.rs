//! Watching a factorisation, and cancelling it.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use sparlin::direct::{Method, Options};
use sparlin::{Backend, Cpu, Error};

use super::{Kind, factorize, laplacian, matrix, right_sides, solved};

on_every_backend!(progress_is_told_and_can_cancel);

#[test]
fn progress_is_told_on_any_number_of_threads() {
    for threads in [1, 3] {
        progress_is_told_and_can_cancel(&Cpu::with_threads(threads).unwrap());
    }
}

fn progress_is_told_and_can_cancel(on: &impl Backend) {
    let a = laplacian(&[24, 24, 24], false);
    for last in [0.0, 0.4, 2.0] {
        let shares = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&shares);
        let options = Options::new().on_progress(move |share| {
            heard.lock().unwrap().push(share);
            if share >= last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let outcome = factorize(on, &a, &options);
        let most = shares.lock().unwrap().iter().copied().fold(0.0, f64::max);
        match outcome {
            Ok(_) => assert!(last > 1.0 && most > 0.99),
            Err(error) => assert!(
                matches!(error, Error::Cancelled) && (last..last + 0.3).contains(&most),
                "{most}"
            ),
        }
    }
}

/// The threads that share a front must all hear of it, or the front would be used half formed.
#[test]
fn a_callback_need_cancel_only_once() {
    let (cpu, a) = (Cpu::with_threads(3).unwrap(), laplacian(&[28, 28, 28], false));
    for last in (1..10).map(|tenths| f64::from(tenths) / 10.0) {
        let has_cancelled = AtomicBool::new(false);
        let options = Options::new().on_progress(move |share| {
            let cancels = share >= last && !has_cancelled.swap(true, Relaxed);
            if cancels { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert!(matches!(factorize(&cpu, &a, &options), Err(Error::Cancelled)), "{last}");
    }
}

#[test]
fn progress_is_complete_only_at_the_end() {
    let (cpu, a) = (Cpu::with_threads(1).unwrap(), laplacian(&[24, 24, 24], false));
    for method in [Method::Cholesky, Method::Lu] {
        let completions = Arc::new(AtomicUsize::new(0));
        let heard = Arc::clone(&completions);
        let options = Options::new().method(method).on_progress(move |share| {
            heard.fetch_add(usize::from(share > 0.995), Relaxed);
            ControlFlow::Continue(())
        });
        factorize(&cpu, &a, &options).unwrap();
        assert!((1..=2).contains(&completions.load(Relaxed)), "{method}: {completions:?}");
    }
}

#[test]
fn a_cancelled_factorisation_leaves_nothing_in_the_handle() {
    let random = &mut Rng::with_seed(3);
    let (a, b) = (matrix::<f64>(Kind::General, 1200, 2, random), right_sides((1200, 1), random));
    // With no matching, many pivots are put off.
    let (cpu, options) = (Cpu::with_threads(1).unwrap(), Options::new().matching(false));
    let solution = || solved(&cpu, &factorize(&cpu, &a, &options).unwrap(), &b);
    let expected = solution();
    for last in [0.1, 0.3, 0.6] {
        let stopping = options.clone().on_progress(move |share| {
            if share >= last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert!(matches!(factorize(&cpu, &a, &stopping), Err(Error::Cancelled)));
        assert_eq!(solution(), expected);
    }
}
