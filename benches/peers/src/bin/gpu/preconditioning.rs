//! Incomplete factorisations, and conjugate gradients with one, by sparlin and by NVIDIA's libraries.

use anyhow::{Result, ensure};
use sparlin::solvers::{Incomplete, Solver};
use sparlin::{Backend, Blas, Cpu, Csr, Dense, Factorize, Layout, gallery};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;
use sparlin_peers::suite::bytes;

use crate::cusparse::{Array, Cusparse, Object, address};
use crate::dense_results::{MATRIX_DESCRIPTOR, USE_LEVELS, accepted, contender};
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

const ITERATIONS: usize = 10;

/// So many iterations from zero, with the factors ready.
pub struct Iterate {
    a: Csr<f64>,
    b: Dense<f64>,
}

impl Iterate {
    pub fn new(a: Csr<f64>) -> Result<Self> {
        Ok(Self { b: gallery::random_dense((a.shape().0, 1), Layout::RowMajor)?, a })
    }
}

impl Call for Iterate {
    fn set_up<'a, B: Backend>(&'a self, on: &'a B) -> Result<Box<dyn Ready + 'a>> {
        let (a, b) = (self.a.upload(on)?, self.b.upload(on)?);
        let (m, a) = (Incomplete::ic0(on, 0.0, &a)?, on.prepare_spmm(&a)?);
        let bytes = ITERATIONS * (2 * bytes(&self.a) + 8 * size_of_val(self.b.as_slice()));
        ready(
            on,
            (self.b.upload(on)?, 0),
            move |(x, iterations)| {
                on.scal(0.0, &mut *x)?;
                let mut solver = Solver::cg().tolerance(0.0).max_iterations(ITERATIONS);
                solver.solve(on, &a, &m, &b, x).map(|report| *iterations = report.iterations())
            },
            move |(x, iterations)| {
                ensure!(*iterations == ITERATIONS, "the solve ended after {iterations} iterations");
                Ok((Digest { tolerance: 1e-7, ..Digest::of_dense(&x.download(on)?) }, bytes))
            },
        )
    }

    fn peers<'c>(&self, cusparse: &'c Cusparse) -> Result<Vec<Contender<'c>>> {
        let (cpu, info) = (Cpu::new(), Cpu::new().analyze_ic0(&self.a)?);
        let mut l = info.zeros(&cpu)?;
        cpu.factorize_into(&info, 0.0, &self.a, &mut l)?;
        let u = cpu.materialize(l.transpose())?;
        Ok(accepted([("CSR_ALG1", 2), ("CSR_ALG2", 3)].map(|(name, algorithm)| {
            let x = DenseArray::upload(&self.b)?;
            let vendor = Loop::new(cusparse, [&self.a, &l, &u], &self.b, algorithm)?;
            contender::<f64>(cusparse, name, x, move |x| vendor.run(x.elements.at()))
        })))
    }
}

/// Conjugate gradients on cuSPARSE and cuBLAS, with every analysis done.
struct Loop<'c> {
    cusparse: &'c Cusparse,
    /// b, r, p, A·p, L⁻¹·r and L⁻ᵀ of that.
    vectors: Vec<DenseArray>,
    /// The arguments of the product, and of the two solves.
    calls: Vec<Vec<usize>>,
    _kept: (Vec<Object<'c>>, Vec<SparseArrays>, [Array; 3]),
}

impl<'c> Loop<'c> {
    fn new(
        cusparse: &'c Cusparse,
        matrices: [&Csr<f64>; 3],
        b: &Dense<f64>,
        algorithm: usize,
    ) -> Result<Self> {
        let vectors: Vec<_> = (0..6).map(|_| DenseArray::upload(b)).collect::<Result<_>>()?;
        let matrices: Vec<_> =
            matrices.into_iter().map(SparseArrays::csr).collect::<Result<_>>()?;
        let sparse = matrices.iter().map(|it| it.describe::<f64>(cusparse));
        let dense = vectors[1..].iter().map(|it| it.describe::<f64>(cusparse));
        let mut objects: Vec<_> = sparse.chain(dense).collect::<Result<_>>()?;
        let [a, l, u, r, p, q, t, z] = std::array::from_fn(|at| objects[at].at);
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
        for (fill_mode, operands) in [(0i32, [l, r, t]), (1, [u, t, z])] {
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

    fn run(&self, x: usize) -> Result<()> {
        let (cusparse, [b, r, p, q, _, z]) =
            (self.cusparse, std::array::from_fn(|at| self.vectors[at].elements.at()));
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
        for _ in 0..ITERATIONS {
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
            reduce("cublasDnrm2_v2", &[r, 1])?;
        }
        Ok(())
    }
}
