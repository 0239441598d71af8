//! MKL, with its hints given and `mkl_sparse_optimize` run, except for one-shot products.

use anyhow::Result;
use sparlin::{Cpu, Csr, Dense};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;

use crate::mkl::{self, Matrix, Mkl};
use crate::peer::{Entries, Multiply, Problem, Value};

fn dense<'a, T: Value>(
    name: &str,
    (rows, like): (usize, &Dense<T>),
    run: impl Fn(&mut Dense<T>) -> Result<()> + 'a,
) -> Result<Contender<'a>> {
    let output = Dense::zeros(&Cpu::new(), (rows, like.shape().1), like.layout())?;
    Contender::new(name, output, run, |output, ()| Ok(Digest::of_dense(output)))
}

pub fn multiply<'a, T: Value>(mkl: &'a Mkl, problem: Multiply<'a, T>) -> Entries<'a> {
    let Multiply { a, transposed, op_a, blocks, x } = problem;
    let mut forms =
        vec![("MKL", mkl.csr(a)?, if transposed { mkl::TRANSPOSED } else { mkl::PLAIN })];
    if transposed {
        forms.push(("MKL on a transposed copy", mkl.csr(op_a)?, mkl::PLAIN));
    }
    if let Some(blocks) = blocks {
        forms.push(("MKL on BSR", mkl.bsr(blocks)?, mkl::PLAIN));
    }
    let enter = |(name, matrix, op): (_, Matrix<'a, T>, _)| {
        matrix.tune_to_multiply(op, x)?;
        dense(name, (op_a.shape().0, x), move |y| matrix.multiply(op, x, y))
    };
    forms.into_iter().map(enter).collect()
}

pub fn multiply_once<'a>(mkl: &'a Mkl, a: &Csr<f64>, x: &'a Dense<f64>) -> Entries<'a> {
    let matrix = mkl.csr(a)?;
    Ok(vec![dense("MKL", (a.shape().0, x), move |y| matrix.multiply(mkl::PLAIN, x, y))?])
}

pub fn enter<'a>(mkl: &'a Mkl, problem: Problem<'a>) -> Entries<'a> {
    let digest = |c: &Matrix<'a, f64>| Ok(Digest::of_sparse(&c.to_csr()?));
    let contender = match problem {
        Problem::Product(a, b) | Problem::Sum(a, b) => {
            let run = move |(a, b): &mut (Matrix<'a, f64>, Matrix<'a, f64>)| {
                let mut c = mkl.unset();
                match problem {
                    Problem::Sum(..) => c.set_to_sum(a, b)?,
                    _ => c.set_to_product(a, b, mkl::FULL_PRODUCT)?,
                }
                c.sort().map(|()| c)
            };
            Contender::new("MKL", (mkl.csr(a)?, mkl.csr(b)?), run, |_, c| digest(&c))?
        }
        // This result is left unsorted, in MKL's favour.
        Problem::ProductAgain(a, b) => {
            let (a, b, mut c) = (mkl.csr(a)?, mkl.csr(b)?, mkl.unset());
            c.set_to_product(&a, &b, mkl::COUNTING_PHASE)?;
            let run = move |c: &mut Matrix<'a, f64>| c.set_to_product(&a, &b, mkl::NUMERIC_PHASE);
            Contender::new("MKL", c, run, |c, ()| digest(c))?
        }
        Problem::Solve(l, b) => {
            let l = mkl.csr(l)?;
            l.tune_to_solve(b)?;
            dense("MKL", (b.shape().0, b), move |x| l.solve(b, x))?
        }
        Problem::Factorize(a) => {
            let (offsets, columns, _) = a.clone().into_arrays::<i32>()?;
            let one_based =
                [offsets, columns].map(|all| all.into_iter().map(|it| it + 1).collect());
            let run = move |factors: &mut Csr<f64>| {
                mkl.ilu0(&one_based, a.values(), factors.values_mut())
            };
            Contender::new("MKL", a.clone(), run, |factors, ()| Ok(Digest::of_sparse(factors)))?
        }
        Problem::Read(_) | Problem::Masked(_) | Problem::Everyday(..) => return Ok(Vec::new()),
    };
    Ok(vec![contender])
}
