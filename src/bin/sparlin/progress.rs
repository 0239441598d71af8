//! A spinner for work that lasts over a second, on a terminal only.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Shows until it is dropped. The default shows nothing.
#[derive(Default)]
pub struct Progress(Option<(Sender<String>, JoinHandle<()>)>);

impl Progress {
    pub fn start(what: impl Into<String>) -> Self {
        if !std::io::stderr().is_terminal() {
            return Self(None);
        }
        let (what, (running, said)) = (what.into(), mpsc::channel());
        let spinner = thread::spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
                .expect("a valid template");
            let spinner = ProgressBar::new_spinner().with_style(style).with_message(what);
            let (mut next_tick, mut news) = (Instant::now() + Duration::from_secs(1), None);
            loop {
                match said.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                    Ok(what) => news = Some(what),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if Instant::now() >= next_tick {
                    news.take().into_iter().for_each(|what| spinner.set_message(what));
                    spinner.tick();
                    next_tick = Instant::now() + Duration::from_millis(100);
                }
            }
            spinner.finish_and_clear();
        });
        Self(Some((running, spinner)))
    }

    pub fn is_shown(&self) -> bool {
        self.0.is_some()
    }

    /// Changes what is shown.
    pub fn say(&self, what: impl FnOnce() -> String) {
        if let Some((running, _)) = &self.0 {
            _ = running.send(what());
        }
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
