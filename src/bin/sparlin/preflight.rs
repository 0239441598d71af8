//! What is checked of the output before any work, so that none is wasted and no input is lost.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use sparlin::io::{self, FileKind, Writer};

use crate::args::Verb;
use crate::output::cannot_write;
use crate::solve::Solve;
use crate::spectrum::Eigs;

/// Where Open MPI, and MPICH and its kin, tell a process how many they have started.
const JOB_SIZES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

pub fn check_output(verb: &Verb) -> Result<()> {
    let (further, is_piped) =
        (verb.further_outputs(), verb.output().is_some_and(|path| path == "-"));
    if let Verb::Solve(Solve { json: true, .. }) | Verb::Eigs(Eigs { json: true, .. }) = verb {
        ensure!(!is_piped, "-o - and --json both want standard output; write X to a file");
    }
    let whole = |path: &Path| {
        let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        path.canonicalize().ok().or(Some(folder.join(path.file_name()?)))
    };
    let mut earlier = Vec::from_iter(verb.output().map(|path| ("-o", path)));
    for (flag, path) in further {
        match verb {
            _ if path != "-" => {}
            Verb::Reorder(_) => {
                ensure!(verb.output().is_some(), "{flag} - needs -o, or a summary would follow it")
            }
            _ => bail!("{flag} needs a file, and cannot use standard output"),
        }
        if let Some((other, _)) =
            earlier.iter().find(|it| whole(it.1).is_some() && whole(it.1) == whole(path))
        {
            bail!("{other} and {flag} name the same file; choose another name");
        }
        check_file(verb, flag, path).with_context(|| cannot_write(path))?;
        earlier.push((flag, path));
    }
    verb.output()
        .map_or(Ok(()), |path| check_file(verb, "-o", path).with_context(|| cannot_write(path)))
}

fn check_file(verb: &Verb, flag: &str, path: &Path) -> Result<()> {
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
    if flag == "--history" {
        let is_svg = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
        ensure!(
            is_svg && !is_input,
            "the history is drawn as SVG; choose a new name that ends in .svg"
        );
        return Ok(io::check_writable(path)?);
    }
    if is_input && matches!(verb, Verb::Eigs(_) | Verb::Svds(_)) {
        bail!("it is an input, which the vectors would replace; choose another name");
    }
    if let (Verb::Spmm(_) | Verb::Trsm(_) | Verb::Solve(_), Some(0)) = (verb, place) {
        bail!("it is the matrix A, which a dense result would replace; choose another name");
    }
    if is_input && flag == "--permutation" {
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
