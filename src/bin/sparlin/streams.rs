//! Inputs that can be read only once: standard input, and pipes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, bail};

use crate::inputs::label;

pub type Stream = Box<dyn Read + Send>;

/// One program may fill several pipes, in any order, and wait until each is read. So where there are
/// several, all are first emptied side by side into temporary files.
#[derive(Default)]
pub struct Streams {
    copies: HashMap<String, File>,
    used: Vec<String>,
}

fn is_stream(name: &str) -> bool {
    #[cfg(unix)]
    let is_pipe = std::fs::metadata(name)
        .is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_fifo(&it.file_type()));
    #[cfg(not(unix))]
    let is_pipe = false;
    name == "-" || is_pipe
}

fn open(name: &str) -> io::Result<Stream> {
    Ok(if name == "-" { Box::new(io::stdin()) } else { Box::new(File::open(name)?) })
}

fn copy(name: &str) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut open(name)?, &mut copy).map(|_| copy)
}

impl Streams {
    pub fn new(names: &[&str]) -> Result<Self> {
        let mut names: Vec<_> = names.iter().filter(|name| is_stream(name)).collect();
        names.sort();
        names.dedup();
        if names.len() < 2 {
            return Ok(Self::default());
        }
        let mut spellings = HashMap::new();
        for name in &names {
            let path = std::fs::canonicalize(name).unwrap_or(name.into());
            if let Some(other) = spellings.insert(path, name) {
                bail!(
                    "{other} and {name} are one pipe, which can be read only once; spell both alike"
                );
            }
        }
        let (sender, receiver) = mpsc::channel();
        for name in names.into_iter().map(ToString::to_string) {
            let sender = sender.clone();
            // Never joined, since after a failure another may wait forever for its writer.
            thread::Builder::new().spawn(move || sender.send((copy(&name), name)).ok())?;
        }
        drop(sender);
        let named = |(copy, name): (io::Result<File>, String)| {
            let failure = || format!("cannot copy {} to a temporary file", label(&name));
            Ok((name.clone(), copy.with_context(failure)?))
        };
        Ok(Self { copies: receiver.into_iter().map(named).collect::<Result<_>>()?, used: vec![] })
    }

    /// `None` unless the name is a stream's.
    pub fn open(&mut self, name: &str) -> Result<Option<Stream>> {
        if let Some(copy) = self.copies.get_mut(name) {
            copy.rewind()?;
            return Ok(Some(Box::new(copy.try_clone()?)));
        }
        if !is_stream(name) {
            return Ok(None);
        }
        if self.used.iter().any(|used| used == name) {
            bail!("{} can be read only once; save it to a file", label(name));
        }
        self.used.push(name.to_owned());
        open(name).map(Some).with_context(|| label(name))
    }
}
