//! cuSPARSE's ways to add and multiply sparse matrices. Work space and results keep their memory
//! from the first call, so the timed calls allocate none.

use std::rc::Rc;

use anyhow::Result;
use sparlin::Csr;
use sparlin_peers::race::Contender;

use crate::cusparse::{Array, Cusparse, Object, address};
use crate::dense_results::{MATRIX_DESCRIPTOR, accepted};
use crate::operands::{SparseArrays, type_code};

const ALG1: usize = 3;
/// The share of the terms that the third algorithm takes at a time.
const CHUNK_FRACTION: f32 = 0.2;

struct State<'c> {
    cusparse: &'c Cusparse,
    inputs: Rc<[SparseArrays; 2]>,
    c: SparseArrays,
    buffers: [Array; 5],
}

/// The descriptors of A, B, C and the product.
type Product<'c> = [Object<'c>; 4];

impl<'c> State<'c> {
    fn new(cusparse: &'c Cusparse, inputs: &Rc<[SparseArrays; 2]>) -> Result<Self> {
        let c = SparseArrays::unset((inputs[0].shape.0, inputs[1].shape.1))?;
        Ok(Self { cusparse, inputs: Rc::clone(inputs), c, buffers: Default::default() })
    }

    fn describe(&mut self) -> Result<Product<'c>> {
        self.c.nnz = 0;
        let [a, b, c] =
            [&self.inputs[0], &self.inputs[1], &self.c].map(|it| it.describe::<f64>(self.cusparse));
        Ok([
            a?,
            b?,
            c?,
            self.cusparse
                .create(["cusparseSpGEMM_createDescr", "cusparseSpGEMM_destroyDescr"], &[])?,
        ])
    }

    /// The arguments of the steps that take values.
    fn with_values(&self, product: &Product<'_>, algorithm: usize) -> [usize; 11] {
        let ([a, b, c, info], one, zero) =
            (product.each_ref().map(|it| it.at), address(&1.0f64), address(&0.0f64));
        [self.cusparse.handle, 0, 0, one, a, b, zero, c, type_code::<f64>(), algorithm, info]
    }

    /// Runs a step that is first asked for the sizes of some of the buffers.
    fn step(
        &mut self,
        name: &'static str,
        arguments: &[usize],
        buffers: std::ops::Range<usize>,
    ) -> Result<()> {
        let mut sizes = [0usize; 5];
        let pairs = |sizes: &mut [usize; 5], at: &dyn Fn(usize) -> usize| -> Vec<usize> {
            buffers
                .clone()
                .flat_map(|number| [&raw mut sizes[number] as usize, at(number)])
                .collect()
        };
        self.cusparse.call(name, &[arguments, &pairs(&mut sizes, &|_| 0)])?;
        for number in buffers.clone() {
            self.buffers[number].reserve(sizes[number])?;
        }
        self.cusparse
            .call(name, &[arguments, &pairs(&mut sizes, &|number| self.buffers[number].at())])
    }

    fn attach_result(&mut self, c: &Object<'_>) -> Result<()> {
        let mut shape = [0usize; 2];
        let places = shape.each_mut().map(|size| &raw mut *size as usize);
        let nnz = self.cusparse.fetch("cusparseSpMatGetSize", &[&[c.at], &places], &[])?;
        self.cusparse.call("cusparseCsrSetPointers", &[&[c.at], &self.c.resize(nnz)?])
    }

    fn multiply(&mut self, algorithm: usize) -> Result<Product<'c>> {
        let (cusparse, product) = (self.cusparse, self.describe()?);
        let arguments = self.with_values(&product, algorithm);
        self.step("cusparseSpGEMM_workEstimation", &arguments, 0..1)?;
        if algorithm == ALG1 {
            self.step("cusparseSpGEMM_compute", &arguments, 1..2)?;
        } else {
            let mut sizes = [0usize; 2];
            let [for_estimate, for_product] = sizes.each_mut().map(|size| &raw mut *size as usize);
            let estimate = |rest: &[usize]| {
                cusparse.call_with_float(
                    "cusparseSpGEMM_estimateMemory",
                    CHUNK_FRACTION,
                    &[&arguments, rest],
                )
            };
            estimate(&[for_estimate, 0, 0])?;
            estimate(&[for_estimate, self.buffers[2].reserve(sizes[0])?, for_product])?;
            cusparse.call(
                "cusparseSpGEMM_compute",
                &[&arguments, &[for_product, self.buffers[1].reserve(sizes[1])?]],
            )?;
        }
        self.attach_result(&product[2])?;
        cusparse.call("cusparseSpGEMM_copy", &[&arguments])?;
        cusparse.synchronize().map(|()| product)
    }

    fn analyse_for_reuse(&mut self, algorithm: usize) -> Result<Product<'c>> {
        let product = self.describe()?;
        let [a, b, c, info] = product.each_ref().map(|it| it.at);
        let arguments = [self.cusparse.handle, 0, 0, a, b, c, algorithm, info];
        self.step("cusparseSpGEMMreuse_workEstimation", &arguments, 0..1)?;
        self.step("cusparseSpGEMMreuse_nnz", &arguments, 1..4)?;
        self.attach_result(&product[2])?;
        self.step("cusparseSpGEMMreuse_copy", &arguments, 4..5).map(|()| product)
    }

    fn reuse(&self, product: &Product<'_>, algorithm: usize) -> Result<()> {
        self.cusparse
            .call("cusparseSpGEMMreuse_compute", &[&self.with_values(product, algorithm)])?;
        self.cusparse.synchronize()
    }
}

fn upload(a: &Csr<f64>, b: &Csr<f64>) -> Result<Rc<[SparseArrays; 2]>> {
    Ok(Rc::new([SparseArrays::csr(a)?, SparseArrays::csr(b)?]))
}

/// The algorithms that need the least memory come first, so that the others cannot crowd them out.
pub fn multiply<'c>(
    cusparse: &'c Cusparse,
    a: &Csr<f64>,
    b: &Csr<f64>,
) -> Result<Vec<Contender<'c>>> {
    let inputs = upload(a, b)?;
    Ok(accepted([3, 2, 1].map(|number| {
        let run = move |state: &mut State<'c>| state.multiply(ALG1 + number - 1);
        Contender::new(format!("ALG{number}"), State::new(cusparse, &inputs)?, run, |state, _| {
            state.c.digest::<f64>()
        })
    })))
}

pub fn multiply_again<'c>(
    cusparse: &'c Cusparse,
    a: &Csr<f64>,
    b: &Csr<f64>,
) -> Result<Vec<Contender<'c>>> {
    let inputs = upload(a, b)?;
    Ok(accepted([("nondeterministic", 2), ("deterministic", 1)].map(|(name, algorithm)| {
        let mut state = State::new(cusparse, &inputs)?;
        let product = state.analyse_for_reuse(algorithm)?;
        // The steps before this need not outlive the analysis.
        state.buffers[..3].fill_with(Array::default);
        Contender::new(
            name,
            state,
            move |state| state.reuse(&product, algorithm),
            |state, ()| state.c.digest::<f64>(),
        )
    })))
}

pub fn add<'c>(cusparse: &'c Cusparse, a: &Csr<f64>, b: &Csr<f64>) -> Result<Vec<Contender<'c>>> {
    let (state, descriptor) =
        (State::new(cusparse, &upload(a, b)?)?, cusparse.create(MATRIX_DESCRIPTOR, &[])?);
    let run = move |State { inputs, c, buffers: [buffer, ..], .. }: &mut State<'c>| {
        let (sizes, descriptor) = ([cusparse.handle, c.shape.0, c.shape.1], &descriptor);
        let [a, b] = inputs
            .each_ref()
            .map(|it| [&[address(&1.0f64), descriptor.at, it.nnz][..], &it.legacy()].concat());
        let [a_pattern, b_pattern] =
            inputs.each_ref().map(|it| [descriptor.at, it.nnz, it.offsets.at(), it.columns.at()]);
        let bytes = cusparse.fetch(
            "cusparseDcsrgeam2_bufferSizeExt",
            &[&sizes, &a, &b, &[descriptor.at], &c.legacy()],
            &[],
        )?;
        let (buffer, offsets) = ([buffer.reserve(bytes)?], [descriptor.at, c.offsets.at()]);
        c.resize(cusparse.fetch(
            "cusparseXcsrgeam2Nnz",
            &[&sizes, &a_pattern, &b_pattern, &offsets],
            &buffer,
        )?)?;
        cusparse
            .call("cusparseDcsrgeam2", &[&sizes, &a, &b, &[descriptor.at], &c.legacy(), &buffer])?;
        cusparse.synchronize()
    };
    Ok(accepted([Contender::new("csrgeam2", state, run, |state, ()| state.c.digest::<f64>())]))
}
