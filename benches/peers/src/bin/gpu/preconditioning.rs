//! Incomplete factorisations, and conjugate gradients with one, by sparlin and by NVIDIA's libraries.

use anyhow::{Result, ensure};
use sparlin::solvers::{Identity, Incomplete, Preconditioner, Solver};
use sparlin::{Backend, Blas, Cpu, Csr, Dense, Factorize, Layout, gallery};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;
use sparlin_peers::suite::bytes;

use crate::cusparse::{Array, Cusparse, Object, address};
use crate::dense_results::{MATRIX_DESCRIPTOR, USE_LEVELS, accepted, contender};
use crate::formats::{Formatted, Kind};
use crate::operands::{DenseArray, SparseArrays, type_code};
use crate::ours::{Call, Ready, ready};

/// The numeric phase, from A's values to separate factors.
pub struct Factor {
    pub a: Csr<f64>,
    pub is_cholesky: bool,
}

impl Call for Factor {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        let a = self.a.upload(on)?;
        let info = if self.is_cholesky { on.analyze_ic0(&a) } else { on.analyze_ilu0(&a) }?;
        ready(
            on,
            info.zeros(on)?,
            move |factors| on.factorize_into(&info, 0.0, &a, factors),
            move |factors| {
                let factors = factors.download(on)?;
                Ok((Digest::of_sparse(&factors), bytes(&factors) + 8 * factors.nnz()))
            },
        )
    }

    /// cuSPARSE works in place, so each call first copies the values. It checks no pivot.
    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        let lower = self.is_cholesky.then(|| Cpu::new().materialize(self.a.lower())).transpose()?;
        let host = lower.as_ref().unwrap_or(&self.a);
        let [create, destroy, measure, analyse, factorize] = match self.is_cholesky {
            true => [
                "cusparseCreateCsric02Info",
                "cusparseDestroyCsric02Info",
                "cusparseDcsric02_bufferSize",
                "cusparseDcsric02_analysis",
                "cusparseDcsric02",
            ],
            false => [
                "cusparseCreateCsrilu02Info",
                "cusparseDestroyCsrilu02Info",
                "cusparseDcsrilu02_bufferSize",
                "cusparseDcsrilu02_analysis",
                "cusparseDcsrilu02",
            ],
        };
        Ok(accepted([0, USE_LEVELS].map(|policy| {
            let objects = [
                cusparse.create(MATRIX_DESCRIPTOR, &[])?,
                cusparse.create([create, destroy], &[])?,
            ];
            let (a, values, mut buffer) =
                (SparseArrays::csr(host)?, Array::new(host.values())?, Array::default());
            let sizes = [cusparse.handle, a.shape.0, a.nnz, objects[0].at];
            let matrix = [&sizes[..], &a.legacy(), &[objects[1].at]].concat();
            buffer.reserve(cusparse.fetch(measure, &[&matrix], &[])?)?;
            cusparse.call(analyse, &[&matrix, &[policy, buffer.at()]])?;
            let run = move |a: &mut SparseArrays| {
                let _kept = &objects;
                cusparse.call(
                    "cublasDcopy_v2",
                    &[&[cusparse.blas_handle, a.nnz, values.at(), 1, a.values.at(), 1]],
                )?;
                cusparse.call(factorize, &[&matrix, &[policy, buffer.at()]])?;
                cusparse.synchronize()
            };
            let name = if policy == USE_LEVELS { "with levels" } else { "without levels" };
            Contender::new(name, a, run, |a, ()| a.digest::<f64>())
        })))
    }
}

/// So many iterations from zero, with any factors ready.
pub struct Iterate {
    a: Csr<f64>,
    b: Dense<f64>,
    has_factors: bool,
    iterations: usize,
}

impl Iterate {
    pub fn new(a: Csr<f64>, has_factors: bool) -> Result<Self> {
        let b = gallery::random_dense((a.shape().0, 1), Layout::RowMajor)?;
        Ok(Self { a, b, has_factors, iterations: if has_factors { 10 } else { 500 } })
    }
}

impl Call for Iterate {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        let (a, b) = (self.a.upload(on)?, self.b.upload(on)?);
        let m: Box<dyn Preconditioner<B, Dense<f64, B>>> = match self.has_factors {
            true => Box::new(Incomplete::ic0(on, 0.0, &a)?),
            false => Box::new(Identity),
        };
        let (a, matrices) = (on.prepare_spmm(&a)?, 1 + usize::from(self.has_factors));
        let bytes =
            self.iterations * (matrices * bytes(&self.a) + 8 * size_of_val(self.b.as_slice()));
        ready(
            on,
            (self.b.upload(on)?, 0),
            move |(x, iterations)| {
                on.scal(0.0, &mut *x)?;
                let mut solver = Solver::cg().tolerance(0.0).max_iterations(self.iterations);
                solver.solve(on, &a, &m, &b, x).map(|report| *iterations = report.iterations())
            },
            move |(x, iterations)| {
                ensure!(
                    *iterations == self.iterations,
                    "the solve ended after {iterations} iterations"
                );
                Ok((Digest { tolerance: 1e-7, ..Digest::of_dense(&x.download(on)?) }, bytes))
            },
        )
    }

    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        let mut factors = Vec::new();
        if self.has_factors {
            let (cpu, info) = (Cpu::new(), Cpu::new().analyze_ic0(&self.a)?);
            let mut l = info.zeros(&cpu)?;
            cpu.factorize_into(&info, 0.0, &self.a, &mut l)?;
            let u = cpu.materialize(l.transpose())?;
            factors = vec![l, u];
        }
        let (formats, iterations) = (Formatted::all(&self.a, 1)?, self.iterations);
        let ways = formats.iter().filter(|a| a.kind != Kind::Coo).map(|a| {
            let x = DenseArray::upload(&self.b)?;
            let vendor = Loop::new(cusparse, a, &factors, &self.b)?;
            contender::<f64>(cusparse, a.name(), x, move |x| {
                vendor.run(x.elements.at(), iterations)
            })
        });
        Ok(accepted(ways))
    }
}

/// Conjugate gradients on cuSPARSE and cuBLAS, with every analysis done.
struct Loop<'c> {
    cusparse: &'c Cusparse,
    /// b, r, p, A·p, L⁻¹·r and L⁻ᵀ of that.
    vectors: Vec<DenseArray>,
    /// The arguments of the product, and of the two solves if there are factors.
    calls: Vec<Vec<usize>>,
    _kept: (Vec<Object<'c>>, Vec<Formatted>, [Array; 3]),
}

impl<'c> Loop<'c> {
    fn new(
        cusparse: &'c Cusparse,
        a: &Formatted,
        factors: &[Csr<f64>],
        b: &Dense<f64>,
    ) -> Result<Self> {
        let vectors: Vec<_> = (0..6).map(|_| DenseArray::upload(b)).collect::<Result<_>>()?;
        let mut matrices: Vec<_> = factors.iter().map(Formatted::csr).collect::<Result<_>>()?;
        matrices.insert(0, a.clone());
        let dense = vectors[1..].iter().map(|it| it.describe::<f64>(cusparse));
        let sparse = matrices.iter().map(|it| it.describe::<f64>(cusparse));
        let mut objects: Vec<_> = dense.chain(sparse).collect::<Result<_>>()?;
        let (algorithm, [r, p, q, t, z, a]) =
            (a.algorithms(1)[0], std::array::from_fn(|at| objects[at].at));
        let (mut buffers, start): ([Array; 3], _) =
            (Default::default(), [cusparse.handle, 0, address(&1.0f64)]);

        let mut product =
            [&start[..], &[a, p, address(&0.0f64), q, type_code::<f64>(), algorithm]].concat();
        product.push(buffers[0].reserve(cusparse.fetch(
            "cusparseSpMV_bufferSize",
            &[&product],
            &[],
        )?)?);
        cusparse.preprocess("cusparseSpMV_preprocess", &[&product]);
        let mut calls = vec![product];
        for (fill_mode, [from, to]) in (0i32..).zip([[r, t], [t, z]]).take(factors.len()) {
            let operands = [objects[6 + fill_mode as usize].at, from, to];
            cusparse
                .call("cusparseSpMatSetAttribute", &[&[operands[0], 0, address(&fill_mode), 4]])?;
            let info =
                cusparse.create(["cusparseSpSV_createDescr", "cusparseSpSV_destroyDescr"], &[])?;
            let solve = [&start[..], &operands, &[type_code::<f64>(), 0, info.at]].concat();
            let buffer = buffers[calls.len()].reserve(cusparse.fetch(
                "cusparseSpSV_bufferSize",
                &[&solve],
                &[],
            )?)?;
            cusparse.call("cusparseSpSV_analysis", &[&solve, &[buffer]])?;
            calls.push(solve);
            objects.push(info);
        }
        Ok(Self { cusparse, vectors, calls, _kept: (objects, matrices, buffers) })
    }

    fn run(&self, x: usize, iterations: usize) -> Result<()> {
        let (cusparse, [b, r, p, q, _, z]) =
            (self.cusparse, std::array::from_fn(|at| self.vectors[at].elements.at()));
        let z = if self.calls.len() > 1 { z } else { r };
        let start = [cusparse.blas_handle, self.vectors[0].shape.0];
        let copy = |x, y| cusparse.call("cublasDcopy_v2", &[&start, &[x, 1, y, 1]]);
        let scal =
            |alpha: f64, x| cusparse.call("cublasDscal_v2", &[&start, &[address(&alpha), x, 1]]);
        let axpy = |alpha: f64, x, y| {
            cusparse.call("cublasDaxpy_v2", &[&start, &[address(&alpha), x, 1, y, 1]])
        };
        let reduce = |name, vectors: &[usize]| {
            cusparse.fetch(name, &[&start, vectors], &[]).map(|bits| f64::from_bits(bits as u64))
        };

        scal(0.0, x)?;
        copy(b, r)?;
        let mut last_rho = None;
        for _ in 0..iterations {
            self.calls[1..]
                .iter()
                .try_for_each(|solve| cusparse.call("cusparseSpSV_solve", &[solve]))?;
            let rho = reduce("cublasDdot_v2", &[r, 1, z, 1])?;
            match last_rho.replace(rho) {
                None => copy(z, p)?,
                Some(last) => scal(rho / last, p).and_then(|()| axpy(1.0, z, p))?,
            }
            cusparse.call("cusparseSpMV", &[&self.calls[0]])?;
            let alpha = rho / reduce("cublasDdot_v2", &[p, 1, q, 1])?;
            axpy(alpha, p, x)?;
            axpy(-alpha, q, r)?;
            // Without factors, the next inner product is the stop test too.
            if z != r {
                reduce("cublasDnrm2_v2", &[r, 1])?;
            }
        }
        Ok(())
    }
}
