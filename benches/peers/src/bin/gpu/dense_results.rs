//! cuSPARSE's ways to multiply by a dense matrix and to solve, each with its preparation done.

use std::rc::Rc;

use anyhow::Result;
use sparlin::{Bsr, Csr, Dense, Layout};
use sparlin_peers::race::Contender;

use crate::cusparse::{Array, Cusparse, Object, address};
use crate::operands::{DenseArray, SparseArrays, Value, type_code, units};

pub const MATRIX_DESCRIPTOR: [&str; 2] = ["cusparseCreateMatDescr", "cusparseDestroyMatDescr"];
pub const USE_LEVELS: usize = 1;

/// The ways that cuSPARSE accepts. It says which it refused.
pub fn accepted<'c>(ways: impl IntoIterator<Item = Result<Contender<'c>>>) -> Vec<Contender<'c>> {
    let report = |error: &anyhow::Error| eprintln!("one of cuSPARSE's ways is left out: {error:#}");
    ways.into_iter().filter_map(|way| way.inspect_err(report).ok()).collect()
}

/// `run` gets the output, and has all else that it needs.
pub fn contender<'c, T: Value>(
    cusparse: &'c Cusparse,
    name: impl Into<String>,
    y: DenseArray,
    run: impl Fn(&DenseArray) -> Result<()> + 'c,
) -> Result<Contender<'c>> {
    let run = move |y: &mut DenseArray| run(y).and_then(|()| cusparse.synchronize());
    Contender::new(name, y, run, |y, ()| y.digest::<T>())
}

/// The arrays of a call of the generic API, and their descriptors.
struct Described<'c> {
    objects: [Object<'c>; 3],
    buffer: Array,
    _inputs: Rc<(SparseArrays, DenseArray)>,
}

impl<'c> Described<'c> {
    fn new<T: Value>(
        cusparse: &'c Cusparse,
        a: Object<'c>,
        inputs: &Rc<(SparseArrays, DenseArray)>,
        y: &DenseArray,
    ) -> Result<Self> {
        let objects = [a, inputs.1.describe::<T>(cusparse)?, y.describe::<T>(cusparse)?];
        Ok(Self { objects, buffer: Array::default(), _inputs: Rc::clone(inputs) })
    }

    fn reserve(&mut self, bytes: usize) -> Result<usize> {
        self.buffer.reserve(bytes)
    }
}

fn multiply_by<'c, T: Value>(
    cusparse: &'c Cusparse,
    (name, algorithm): (String, usize),
    a: Object<'c>,
    transposed: bool,
    inputs: &Rc<(SparseArrays, DenseArray)>,
    rows: usize,
) -> Result<Contender<'c>> {
    let (cols, layout) = (inputs.1.shape.1, inputs.1.layout);
    let y = DenseArray::unset::<T>((rows, cols), layout)?;
    let (mut call, coefficients) =
        (Described::new::<T>(cusparse, a, inputs, &y)?, Box::new(units::<T>()));
    let ([a, x, y_at], [one, zero]) =
        (call.objects.each_ref().map(|it| it.at), coefficients.each_ref().map(address));
    let ops = &[cusparse.handle, transposed.into(), 0][..if cols == 1 { 2 } else { 3 }];
    let arguments = [ops, &[one, a, x, zero, y_at, type_code::<T::Wide>(), algorithm]].concat();
    let [measure, preprocess, multiply] = match cols {
        1 => ["cusparseSpMV_bufferSize", "cusparseSpMV_preprocess", "cusparseSpMV"],
        _ => ["cusparseSpMM_bufferSize", "cusparseSpMM_preprocess", "cusparseSpMM"],
    };
    call.reserve(cusparse.fetch(measure, &[&arguments], &[])?)?;
    cusparse.preprocess(preprocess, &[&arguments, &[call.buffer.at()]]);
    contender::<T>(cusparse, name, y, move |_| {
        let _kept = (&call, &coefficients);
        cusparse.call(multiply, &[&arguments, &[call.buffer.at()]])
    })
}

pub fn multiply<'c, T: Value>(
    cusparse: &'c Cusparse,
    a: &Csr<T>,
    transposed: bool,
    x: &Dense<T>,
) -> Result<Vec<Contender<'c>>> {
    let inputs = Rc::new((SparseArrays::csr(a)?, DenseArray::upload(x)?));
    let rows = if transposed { a.shape().1 } else { a.shape().0 };
    let algorithms: &[usize] = if x.shape().1 == 1 { &[2, 3] } else { &[4, 6, 12] };
    Ok(accepted((1..).zip(algorithms).map(|(number, &algorithm)| {
        let name = format!("CSR_ALG{number}{}", if transposed { " transposed" } else { "" });
        multiply_by::<T>(
            cusparse,
            (name, algorithm),
            inputs.0.describe::<T>(cusparse)?,
            transposed,
            &inputs,
            rows,
        )
    })))
}

/// `x` must be row-major. The legacy routine gives a column-major result, in its favour.
pub fn multiply_blocks<'c>(
    cusparse: &'c Cusparse,
    a: &Bsr<f64>,
    x: &Dense<f64>,
) -> Result<Vec<Contender<'c>>> {
    let inputs = Rc::new((SparseArrays::bsr(a)?, DenseArray::upload(x)?));
    let (dim, rows, cols) = (a.block_dim(), a.shape().0, x.shape().1);
    let generic = inputs.0.describe_blocks::<f64>(cusparse, dim).and_then(|a| {
        multiply_by::<f64>(cusparse, ("BSR_ALG1".into(), 14), a, false, &inputs, rows)
    });
    let descriptor = cusparse.create(MATRIX_DESCRIPTOR, &[])?;
    let y = DenseArray::unset::<f64>((rows, cols), Layout::ColumnMajor)?;
    let legacy = contender::<f64>(cusparse, "bsrmm", y, move |y| {
        let ((a, x), descriptor) = (&*inputs, &descriptor);
        let sizes = [
            cusparse.handle,
            0,
            0,
            1,
            a.shape.0,
            cols,
            a.shape.1,
            a.nnz,
            address(&1.0f64),
            descriptor.at,
        ];
        let dense = [dim, x.elements.at(), cols, address(&0.0f64), y.elements.at(), rows];
        cusparse.call("cusparseDbsrmm", &[&sizes, &a.legacy(), &dense])
    });
    Ok(accepted([generic, legacy]))
}

/// Times the solve, or else its `analysis`, whose result is then checked by a solve.
pub fn solve<'c>(
    cusparse: &'c Cusparse,
    l: &Csr<f64>,
    b: &Dense<f64>,
    analysis: bool,
) -> Result<Vec<Contender<'c>>> {
    let [create, destroy, measure, analyse, solve] = match b.shape().1 {
        1 => [
            "cusparseSpSV_createDescr",
            "cusparseSpSV_destroyDescr",
            "cusparseSpSV_bufferSize",
            "cusparseSpSV_analysis",
            "cusparseSpSV_solve",
        ],
        _ => [
            "cusparseSpSM_createDescr",
            "cusparseSpSM_destroyDescr",
            "cusparseSpSM_bufferSize",
            "cusparseSpSM_analysis",
            "cusparseSpSM_solve",
        ],
    };
    let inputs = Rc::new((SparseArrays::csr(l)?, DenseArray::upload(b)?));
    let x = DenseArray::unset::<f64>(b.shape(), b.layout())?;
    let mut call =
        Described::new::<f64>(cusparse, inputs.0.describe::<f64>(cusparse)?, &inputs, &x)?;
    let [l, b_at, x_at] = call.objects.each_ref().map(|it| it.at);
    // The fill mode is lower, and the diagonal is stored.
    for attribute in [0, 1] {
        cusparse.call("cusparseSpMatSetAttribute", &[&[l, attribute, address(&0i32), 4]])?;
    }
    let ops = &[cusparse.handle, 0, 0][..if b.shape().1 == 1 { 2 } else { 3 }];
    let arguments = [ops, &[address(&1.0f64), l, b_at, x_at, type_code::<f64>(), 0]].concat();
    let (name, solved) = (if b.shape().1 == 1 { "SpSV" } else { "SpSM" }, arguments.clone());
    let solve = move |info: &Object<'_>| cusparse.call(solve, &[&solved, &[info.at]]);
    let mut analyse = move || {
        let info = cusparse.create([create, destroy], &[])?;
        let buffer = call.reserve(cusparse.fetch(measure, &[&arguments, &[info.at]], &[])?)?;
        cusparse.call(analyse, &[&arguments, &[info.at, buffer]])?;
        cusparse.synchronize().map(|()| info)
    };
    if analysis {
        let check = |(_, x): &(_, DenseArray), info| {
            solve(&info).and_then(|()| cusparse.synchronize())?;
            x.digest::<f64>()
        };
        return Ok(accepted([Contender::new(name, (analyse, x), |(analyse, _)| analyse(), check)]));
    }
    let info = analyse()?;
    Ok(accepted([contender::<f64>(cusparse, name, x, move |_| {
        let _kept = &analyse;
        solve(&info)
    })]))
}

/// `b` must be row-major.
pub fn solve_blocks<'c>(
    cusparse: &'c Cusparse,
    l: &Bsr<f64>,
    b: &Dense<f64>,
) -> Result<Vec<Contender<'c>>> {
    let (inputs, dim, cols) =
        (Rc::new((SparseArrays::bsr(l)?, DenseArray::upload(b)?)), l.block_dim(), b.shape().1);
    let [create, destroy, measure, analyse, solve] = match cols {
        1 => [
            "cusparseCreateBsrsv2Info",
            "cusparseDestroyBsrsv2Info",
            "cusparseDbsrsv2_bufferSize",
            "cusparseDbsrsv2_analysis",
            "cusparseDbsrsv2_solve",
        ],
        _ => [
            "cusparseCreateBsrsm2Info",
            "cusparseDestroyBsrsm2Info",
            "cusparseDbsrsm2_bufferSize",
            "cusparseDbsrsm2_analysis",
            "cusparseDbsrsm2_solve",
        ],
    };
    Ok(accepted([0, USE_LEVELS].map(|policy| {
        let (descriptor, info) =
            (cusparse.create(MATRIX_DESCRIPTOR, &[])?, cusparse.create([create, destroy], &[])?);
        let (inputs, mut buffer) = (Rc::clone(&inputs), Array::default());
        let (a, x) = (&inputs.0, DenseArray::unset::<f64>(b.shape(), b.layout())?);
        let sizes = match cols {
            1 => vec![cusparse.handle, 0, 0, a.shape.0, a.nnz],
            _ => vec![cusparse.handle, 0, 0, 1, a.shape.0, cols, a.nnz],
        };
        let matrix = [&[descriptor.at][..], &a.legacy(), &[dim, info.at]].concat();
        buffer.reserve(cusparse.fetch(measure, &[&sizes, &matrix], &[])?)?;
        cusparse.call(analyse, &[&sizes, &matrix, &[policy, buffer.at()]])?;
        let name = if policy == USE_LEVELS { "BSR with levels" } else { "BSR" };
        contender::<f64>(cusparse, name, x, move |x| {
            let (_kept, [b, x]) = ((&descriptor, &info), [&inputs.1, x].map(|it| it.elements.at()));
            let sides: &[usize] = if cols == 1 { &[b, x] } else { &[b, cols, x, cols] };
            cusparse
                .call(solve, &[&sizes, &[address(&1.0f64)], &matrix, sides, &[policy, buffer.at()]])
        })
    })))
}
