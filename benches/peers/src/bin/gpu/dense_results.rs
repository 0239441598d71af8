//! cuSPARSE's ways to multiply by a dense matrix and to solve, each with its preparation done.

use std::rc::Rc;

use anyhow::Result;
use sparlin::{Bsr, Csr, Dense, Layout, Scalar};
use sparlin_peers::race::Contender;

use crate::cusparse::{Array, Cusparse, Object, address};
use crate::formats::{Formatted, Kind};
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
    _inputs: (Formatted, Rc<DenseArray>),
}

impl<'c> Described<'c> {
    fn new<T: Value>(
        cusparse: &'c Cusparse,
        a: &Formatted,
        x: &Rc<DenseArray>,
        y: &DenseArray,
    ) -> Result<Self> {
        let objects =
            [a.describe::<T>(cusparse)?, x.describe::<T>(cusparse)?, y.describe::<T>(cusparse)?];
        Ok(Self { objects, buffer: Array::default(), _inputs: (a.clone(), Rc::clone(x)) })
    }

    fn reserve(&mut self, bytes: usize) -> Result<usize> {
        self.buffer.reserve(bytes)
    }
}

fn multiply_by<'c, T: Value>(
    cusparse: &'c Cusparse,
    (name, algorithm): (String, usize),
    (a, transposed): (&Formatted, bool),
    x: &Rc<DenseArray>,
    rows: usize,
) -> Result<Contender<'c>> {
    let cols = x.shape.1;
    let y = DenseArray::unset::<T>((rows, cols), x.layout)?;
    let (mut call, coefficients) =
        (Described::new::<T>(cusparse, a, x, &y)?, Box::new(units::<T>()));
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

/// Each algorithm of each format.
fn multiply_in<'c, T: Value>(
    cusparse: &'c Cusparse,
    formats: &[Formatted],
    (transposed, rows): (bool, usize),
    x: &Rc<DenseArray>,
) -> Vec<Contender<'c>> {
    let suffix = if transposed { " transposed" } else { "" };
    accepted(formats.iter().flat_map(|a| {
        (1..).zip(a.algorithms(x.shape.1)).map(move |(number, &algorithm)| {
            let name = format!("{}_ALG{number}{suffix}", a.name());
            multiply_by::<T>(cusparse, (name, algorithm), (a, transposed), x, rows)
        })
    }))
}

pub fn multiply<'c, T: Value>(
    cusparse: &'c Cusparse,
    a: &Csr<T>,
    transposed: bool,
    x: &Dense<T>,
) -> Result<Vec<Contender<'c>>> {
    let rows = if transposed { a.shape().1 } else { a.shape().0 };
    let (formats, x) = (Formatted::all(a, x.shape().1)?, Rc::new(DenseArray::upload(x)?));
    Ok(multiply_in::<T>(cusparse, &formats, (transposed, rows), &x))
}

/// The legacy routines give a column-major result, in their favour.
pub fn multiply_blocks<'c, T: Value + Scalar>(
    cusparse: &'c Cusparse,
    a: &Bsr<T>,
    x: &Dense<T>,
) -> Result<Vec<Contender<'c>>> {
    let (dim, rows, cols) = (a.block_dim(), a.shape().0, x.shape().1);
    let (arrays, x) = (Rc::new(SparseArrays::bsr(a)?), Rc::new(DenseArray::upload(x)?));
    let format = Formatted { kind: Kind::Bsr { dim }, arrays: Rc::clone(&arrays) };
    let mut ways = multiply_in::<T>(cusparse, &[format], (false, rows), &x);

    let [vector, matrix] = match (T::IS_COMPLEX, size_of::<T>()) {
        (false, 4) => ["cusparseSbsrmv", "cusparseSbsrmm"],
        (false, _) => ["cusparseDbsrmv", "cusparseDbsrmm"],
        (true, 8) => ["cusparseCbsrmv", "cusparseCbsrmm"],
        (true, _) => ["cusparseZbsrmv", "cusparseZbsrmm"],
    };
    let descriptor = cusparse.create(MATRIX_DESCRIPTOR, &[])?;
    let y = DenseArray::unset::<T>((rows, cols), Layout::ColumnMajor)?;
    let legacy = contender::<T>(cusparse, if cols == 1 { "bsrmv" } else { "bsrmm" }, y, move |y| {
        let (a, coefficients, descriptor) = (&arrays, units::<T>(), &descriptor);
        let [one, zero] = coefficients.each_ref().map(address);
        let ((height, width), [x_at, y_at]) = (a.shape, [&*x, y].map(|it| it.elements.at()));
        let blocks = [&[a.nnz, one, descriptor.at][..], &a.legacy(), &[dim]].concat();
        if cols == 1 {
            let sizes = [cusparse.handle, 0, 0, height, width];
            return cusparse.call(vector, &[&sizes, &blocks, &[x_at, zero, y_at]]);
        }
        let by_rows = x.layout == Layout::RowMajor;
        let sizes = [cusparse.handle, 0, 0, by_rows.into(), height, cols, width];
        let lead = if by_rows { cols } else { x.shape.0 };
        cusparse.call(matrix, &[&sizes, &blocks, &[x_at, lead, zero, y_at, rows]])
    });
    ways.extend(accepted([legacy]));
    Ok(ways)
}

/// Times the solve, or else its `analysis`, whose result is then checked by a solve.
pub fn solve<'c>(
    cusparse: &'c Cusparse,
    l: &Csr<f64>,
    b: &Dense<f64>,
    analysis: bool,
) -> Result<Vec<Contender<'c>>> {
    let (formats, b) = (Formatted::all(l, b.shape().1)?, Rc::new(DenseArray::upload(b)?));
    Ok(accepted(formats.iter().map(|l| solve_in(cusparse, l, &b, analysis))))
}

fn solve_in<'c>(
    cusparse: &'c Cusparse,
    l: &Formatted,
    b: &Rc<DenseArray>,
    analysis: bool,
) -> Result<Contender<'c>> {
    let [create, destroy, measure, analyse, solve] = match b.shape.1 {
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
    let (name, x) = (l.name(), DenseArray::unset::<f64>(b.shape, b.layout)?);
    let mut call = Described::new::<f64>(cusparse, l, b, &x)?;
    let [l, b_at, x_at] = call.objects.each_ref().map(|it| it.at);
    // The fill mode is lower, and the diagonal is stored.
    for attribute in [0, 1] {
        cusparse.call("cusparseSpMatSetAttribute", &[&[l, attribute, address(&0i32), 4]])?;
    }
    let ops = &[cusparse.handle, 0, 0][..if b.shape.1 == 1 { 2 } else { 3 }];
    let arguments = [ops, &[address(&1.0f64), l, b_at, x_at, type_code::<f64>(), 0]].concat();
    let solved = arguments.clone();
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
        return Contender::new(name, (analyse, x), |(analyse, _)| analyse(), check);
    }
    let info = analyse()?;
    contender::<f64>(cusparse, name, x, move |_| {
        let _kept = &analyse;
        solve(&info)
    })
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
