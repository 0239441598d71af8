#[cfg(feature = "cli")]
mod command;
mod files;
mod library;
