//! What is checked of the output before any work, so that none is wasted and no input is lost.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use sparlin::io::{self, FileKind, Writer};

use crate::args::Verb;
use crate::output::cannot_write;
use crate::reorder::Reorder;

/// Where Open MPI, and MPICH and its kin, tell a process how many they have started.
const JOB_SIZES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

pub fn check_output(verb: &Verb) -> Result<()> {
    if let Verb::Solve(args) = verb {
        ensure!(
            !(args.json && verb.output().is_some_and(|path| path == "-")),
            "-o - and --json both want standard output; write X to a file"
        );
    }
    if let Verb::Reorder(Reorder { output, permutation: Some(path), .. }) = verb {
        let whole = |path: &Path| {
            let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
            path.canonicalize().ok().or(Some(folder.join(path.file_name()?)))
        };
        let is_output =
            output.as_deref().is_some_and(|it| whole(it).is_some() && whole(it) == whole(path));
        ensure!(
            path != "-" || output.is_some(),
            "--permutation - needs -o, or a summary would follow it"
        );
        ensure!(!is_output, "-o and --permutation name the same file; choose another name");
        check_file(verb, path).with_context(|| cannot_write(path))?;
    }
    verb.output().map_or(Ok(()), |path| check_file(verb, path).with_context(|| cannot_write(path)))
}

fn check_file(verb: &Verb, path: &Path) -> Result<()> {
    if path == "-" {
        return Ok(());
    }
    // Opening a pipe could block.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = |name: &str| if name == "-" { Handle::stdin().ok() } else { handle(name.as_ref()) };
    let place = handle(path).and_then(|output| {
        verb.inputs().0.into_iter().position(|name| input(name).is_some_and(|it| it == output))
    });
    let is_input = place.is_some();
    if let Verb::Spy(_) = verb {
        ensure!(!is_input, "it is the input, which a picture would replace; choose another name");
        return Ok(io::check_picture_name(path).and_then(|()| io::check_writable(path))?);
    }
    if let (Verb::Spmm(_) | Verb::Trsm(_) | Verb::Solve(_), Some(0)) = (verb, place) {
        bail!("it is the matrix A, which a dense result would replace; choose another name");
    }
    if is_input && verb.output() != Some(path) {
        bail!("it is the matrix, which the permutation would replace; choose another name");
    }
    if verb.spread() == Some(true)
        && FileKind::of_name(path).is_some_and(|it| it != FileKind::MatrixMarket)
    {
        bail!(
            "ranks write only Matrix Market together; end the name in .mtx, and convert it afterwards"
        );
    }
    if is_input {
        Writer::check_replacement(path)?;
    }
    Ok(Writer::check_path(path)?)
}

/// Errors if this is one of several processes that would each write the whole output.
pub fn check_alone(verb: &Verb) -> Result<()> {
    let size = |name: &str| std::env::var(name).ok()?.parse::<usize>().ok();
    let job = JOB_SIZES.into_iter().find_map(|name| Some((name, size(name)?)));
    if let (Some((variable, ranks @ 2..)), Some(_)) = (job, verb.output()) {
        let flag = if verb.spread().is_some() { "pass --distributed, " } else { "" };
        bail!(
            "each of the {ranks} ranks that mpirun started would write the whole output; {flag}run \
             it without mpirun, or if each has its own output, unset {variable}"
        );
    }
    Ok(())
}
