//! A spinner for work that lasts over a second, on a terminal only.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Shows until it is dropped.
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    pub fn start(what: impl Into<String>) -> Self {
        if !std::io::stderr().is_terminal() {
            return Self(None);
        }
        let (what, (running, done)) = (what.into(), mpsc::channel());
        let spinner = thread::spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
                .expect("a valid template");
            let spinner = ProgressBar::new_spinner().with_style(style).with_message(what);
            let mut pause = Duration::from_secs(1);
            while done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                spinner.tick();
                pause = Duration::from_millis(100);
            }
            spinner.finish_and_clear();
        });
        Self(Some((running, spinner)))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((running, spinner)) = self.0.take() {
            drop(running);
            _ = spinner.join();
        }
    }
}
