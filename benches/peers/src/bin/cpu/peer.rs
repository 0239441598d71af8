//! What a peer is asked to do, and the list of them.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use num_complex::Complex64;
use sparlin::{Bsr, Csr, Dense, Scalar};
use sparlin_peers::race::Contender;

use crate::mkl::Mkl;
use crate::python::Python;
use crate::{faer_peer, mkl_peer, sprs_peer};

/// A scalar type that every peer has.
pub trait Value:
    Scalar + bytemuck::Pod + Default + faer::traits::ComplexField<Canonical = Self> + sprs::MulAcc
{
    /// In the names of MKL's routines.
    const LETTER: char;
    /// NumPy's name.
    const DTYPE: &'static str;
}

impl Value for f32 {
    const LETTER: char = 's';
    const DTYPE: &'static str = "float32";
}

impl Value for f64 {
    const LETTER: char = 'd';
    const DTYPE: &'static str = "float64";
}

impl Value for Complex64 {
    const LETTER: char = 'z';
    const DTYPE: &'static str = "complex128";
}

/// `op(A)·X`, where a peer may do any preparation that it has.
#[derive(Clone, Copy)]
pub struct Multiply<'a, T: Value> {
    pub a: &'a Csr<T>,
    pub transposed: bool,
    /// op(A) written out, for peers that are faster on that.
    pub op_a: &'a Csr<T>,
    /// A again, if blocks suit it.
    pub blocks: Option<&'a Bsr<T>>,
    pub x: &'a Dense<T>,
}

#[derive(Clone, Copy)]
pub enum Problem<'a> {
    Product(&'a Csr<f64>, &'a Csr<f64>),
    ProductAgain(&'a Csr<f64>, &'a Csr<f64>),
    Sum(&'a Csr<f64>, &'a Csr<f64>),
    /// A lower triangle, and the right-hand sides.
    Solve(&'a Csr<f64>, &'a Dense<f64>),
    Read(&'a Path),
    /// `A·A` on the entries of A.
    Masked(&'a Csr<f64>),
    /// ILU(0).
    Factorize(&'a Csr<f64>),
    /// A task by its name, with two matrices of one shape and a column for them.
    Everyday(&'a str, [&'a Csr<f64>; 2], &'a Dense<f64>),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PeerName {
    Mkl,
    Scipy,
    Graphblas,
    Faer,
    /// With matrix-market-rs for reading
    Sprs,
}

enum Peer {
    Mkl(Mkl),
    Python(Python),
    Faer,
    Sprs,
}

pub struct Peers(Vec<Peer>);

/// A peer's ways to solve a problem, which may be none.
pub type Entries<'a> = Result<Vec<Contender<'a>>>;

impl Peers {
    pub fn load(names: &[PeerName], environment: &Path, avx2: bool) -> Result<Self> {
        let load = |name: &PeerName| {
            Ok(match name {
                PeerName::Mkl => Peer::Mkl(Mkl::load(&environment.join("lib"), avx2)?),
                PeerName::Scipy => Peer::Python(Python::start(environment, "SciPy")?),
                PeerName::Graphblas => Peer::Python(Python::start(environment, "GraphBLAS")?),
                PeerName::Faer => Peer::Faer,
                PeerName::Sprs => Peer::Sprs,
            })
        };
        names.iter().map(load).collect::<Result<_>>().map(Self)
    }

    pub fn multiply<'a, T: Value>(&'a self, problem: Multiply<'a, T>) -> Entries<'a> {
        self.gather(|peer| match peer {
            Peer::Mkl(mkl) => mkl_peer::multiply(mkl, problem),
            _ if problem.blocks.is_some() => Ok(Vec::new()),
            Peer::Python(python) => python.multiply(problem),
            Peer::Faer => faer_peer::multiply(problem),
            Peer::Sprs => sprs_peer::multiply(problem),
        })
    }

    /// `A·X` by MKL without its inspector.
    pub fn multiply_once<'a>(&'a self, a: &Csr<f64>, x: &'a Dense<f64>) -> Entries<'a> {
        self.gather(|peer| match peer {
            Peer::Mkl(mkl) => mkl_peer::multiply_once(mkl, a, x),
            _ => Ok(Vec::new()),
        })
    }

    pub fn enter<'a>(&'a self, problem: Problem<'a>) -> Entries<'a> {
        self.gather(|peer| match peer {
            Peer::Mkl(mkl) => mkl_peer::enter(mkl, problem),
            Peer::Python(python) => python.enter(problem),
            Peer::Faer => faer_peer::enter(problem),
            Peer::Sprs => sprs_peer::enter(problem),
        })
    }

    fn gather<'a>(&'a self, enter: impl Fn(&'a Peer) -> Entries<'a>) -> Entries<'a> {
        let all = self.0.iter().map(enter).collect::<Result<Vec<_>>>()?;
        Ok(all.into_iter().flatten().collect())
    }
}
