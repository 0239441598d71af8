//! Any arguments to the cuSPARSE-named routines work, or are refused with the output unchanged.
#![no_main]

use arbitrary::{Arbitrary, Result, Unstructured};
use sparlin::level3::{
    self, Algorithm, CsrOutput, Handle, MatrixDescriptor, MatrixType, Operation, Policy,
};
use sparlin::{
    BsrRef, Complex64, Cpu, CsrRef, DenseMut, DenseRef, Diagonal, Direction, Layout, Triangle,
};
use sparlin_fuzz::{Compressed, base, choose, perturbed, perturbed_len, values};

type Input<'a, 'b> = &'a mut Unstructured<'b>;
type Shape = (usize, usize);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sparlin_fuzz::limit_memory();
    let (handle, input) = (&Handle::new(Cpu::new()), &mut Unstructured::new(bytes));
    let routines = [multiply, solve, combine];
    _ = choose(input, &routines).and_then(|routine| routine(handle, input));
});

fn size(input: Input<'_, '_>) -> Result<usize> {
    input.int_in_range(0..=36)
}

fn scalar(input: Input<'_, '_>) -> Result<Complex64> {
    choose(input, &[Complex64::ONE, Complex64::ZERO, Complex64::I, f64::NAN.into()])
}

fn operation(input: Input<'_, '_>) -> Result<Operation> {
    choose(input, &[Operation::NonTranspose, Operation::Transpose, Operation::ConjugateTranspose])
}

fn policy(input: Input<'_, '_>) -> Result<Policy> {
    choose(input, &[Policy::UseLevel, Policy::NoLevel])
}

fn descriptor(input: Input<'_, '_>) -> Result<MatrixDescriptor> {
    use MatrixType::{General, Hermitian, Symmetric, Triangular};
    Ok(MatrixDescriptor::new(
        choose(input, &[General, Triangular, Symmetric, Hermitian])?,
        choose(input, &[Triangle::Lower, Triangle::Upper])?,
        choose(input, &[Diagonal::Stored, Diagonal::Unit])?,
    ))
}

/// About the shape that `op` turns into `shape`.
fn stored(input: Input<'_, '_>, op: Operation, (rows, cols): Shape) -> Result<Shape> {
    let (rows, cols) = (perturbed(input, rows)?, perturbed(input, cols)?);
    Ok(if op == Operation::NonTranspose { (rows, cols) } else { (cols, rows) })
}

fn complex(input: Input<'_, '_>, len: usize) -> Result<Vec<Complex64>> {
    Ok(values(input, len)?.into_iter().map(|value| Complex64::new(value, -value)).collect())
}

/// Arguments that make no view never reach a routine.
fn made<V>(view: sparlin::Result<V>) -> Result<V> {
    view.map_err(|_| arbitrary::Error::IncorrectFormat)
}

struct Sparse {
    shape: Shape,
    dim: usize,
    direction: Direction,
    arrays: Compressed<i32, i32>,
    values: Vec<Complex64>,
}

impl Sparse {
    fn new(input: Input<'_, '_>, op: Operation, shape: Shape, dim: usize) -> Result<Self> {
        let shape = stored(input, op, shape)?;
        let arrays = Compressed::new(input, (shape.0.div_ceil(dim), shape.1.div_ceil(dim)))?;
        let direction = choose(input, &[Direction::Row, Direction::Column])?;
        let values = complex(input, arrays.columns.len() * dim * dim)?;
        Ok(Self { shape, dim, direction, arrays, values })
    }

    fn csr(&self) -> Result<CsrRef<'_, Complex64>> {
        let Compressed { offsets, columns, base } = &self.arrays;
        made(CsrRef::new(self.shape, offsets, columns, &self.values, *base))
    }

    fn bsr(&self) -> Result<BsrRef<'_, Complex64>> {
        let Compressed { offsets, columns, base } = &self.arrays;
        made(BsrRef::new(
            self.shape,
            self.dim,
            self.direction,
            offsets,
            columns,
            &self.values,
            *base,
        ))
    }
}

struct Full {
    shape: Shape,
    layout: Layout,
    leading_dim: usize,
    elements: Vec<Complex64>,
}

impl Full {
    fn new(input: Input<'_, '_>, op: Operation, shape: Shape) -> Result<Self> {
        let (shape, layout) =
            (stored(input, op, shape)?, choose(input, &[Layout::ColumnMajor, Layout::RowMajor])?);
        let (lines, line) = if layout == Layout::RowMajor { shape } else { (shape.1, shape.0) };
        let leading_dim = perturbed(input, line)?;
        let len = lines.saturating_sub(1).saturating_mul(leading_dim).saturating_add(line);
        Ok(Self { shape, layout, leading_dim, elements: complex(input, len)? })
    }

    fn view(&self) -> Result<DenseRef<'_, Complex64>> {
        made(DenseRef::new(self.shape, self.layout, self.leading_dim, &self.elements))
    }

    fn write(
        mut self,
        routine: impl FnOnce(DenseMut<'_, Complex64>) -> sparlin::Result<()>,
    ) -> Result<()> {
        let before = self.elements.clone();
        let view =
            made(DenseMut::new(self.shape, self.layout, self.leading_dim, &mut self.elements))?;
        assert!(routine(view).is_ok() || self.elements == before);
        Ok(())
    }
}

fn multiply(handle: &Handle<Cpu>, input: Input<'_, '_>) -> Result<()> {
    let (m, k, n, dim) = (size(input)?, size(input)?, size(input)?, input.int_in_range(1..=5)?);
    let (op_a, op_b, how) = (operation(input)?, operation(input)?, descriptor(input)?);
    let (alpha, beta, from_left) = (scalar(input)?, scalar(input)?, bool::arbitrary(input)?);
    let k = if how.matrix_type == MatrixType::General { k } else { m };
    let (a, b) = (Sparse::new(input, op_a, (m, k), dim)?, Full::new(input, op_b, (k, n))?);
    let (c, b) = (Full::new(input, Operation::NonTranspose, (m, n))?, b.view()?);
    if dim > 1 {
        let a = a.bsr()?;
        return c.write(|c| level3::bsrmm(handle, op_a, op_b, alpha, how, a, b, beta, c));
    }
    let a = a.csr()?;
    c.write(|c| match from_left {
        true => level3::gemmi(handle, alpha, b.transpose(), a.transpose(), beta, c.transpose()),
        false => level3::csrmm2(handle, op_a, op_b, alpha, how, a, b, beta, c),
    })
}

fn solve(handle: &Handle<Cpu>, input: Input<'_, '_>) -> Result<()> {
    let (m, n, dim) = (size(input)?, size(input)?, input.int_in_range(1..=5)?);
    let (op_a, op_b, how, alpha) =
        (operation(input)?, operation(input)?, descriptor(input)?, scalar(input)?);
    let (policies, algorithm) = (
        [policy(input)?, policy(input)?],
        choose(input, &[Algorithm::NonBlocked, Algorithm::Blocked])?,
    );
    let a = Sparse::new(input, op_a, (m, m), dim)?;
    // Now and then, the analysis is another matrix's or another reading's.
    let other = input.ratio(1, 8)?.then(|| Sparse::new(input, op_a, (m, m), dim)).transpose()?;
    let analysed_as =
        if input.ratio(1, 8)? { (operation(input)?, descriptor(input)?) } else { (op_a, how) };
    let (analysed, b, x) = (
        other.as_ref().unwrap_or(&a),
        Full::new(input, op_b, (m, n))?,
        Full::new(input, op_b, (m, n))?,
    );
    let (b, skipped) = (bool::arbitrary(input)?.then_some(b.view()?), input.int_in_range(0..=15)?);
    let bytes = made(level3::bsrsm2_buffer_size(handle, a.bsr()?))?;
    let mut buffer = vec![0u8; skipped + perturbed(input, bytes)?.min(bytes + 1)];
    let buffer = &mut buffer[skipped..];

    if dim > 1 {
        let (a, info) = (
            a.bsr()?,
            level3::bsrsm2_analysis(
                handle,
                analysed_as.0,
                analysed_as.1,
                analysed.bsr()?,
                policies[0],
            ),
        );
        let info = &mut made(info)?;
        return x.write(|x| {
            level3::bsrsm2_solve(handle, op_a, op_b, alpha, how, a, info, b, x, policies[1], buffer)
        });
    }
    let (a, analysed) = (a.csr()?, analysed.csr()?);
    if let Some(b) = b {
        let info = made(level3::csrsm_analysis(handle, analysed_as.0, analysed_as.1, analysed))?;
        return x.write(|x| level3::csrsm_solve(handle, op_a, alpha, how, a, &info, b, x));
    }
    let info = &mut made(level3::csrsm2_analysis(
        handle,
        analysed_as.0,
        analysed_as.1,
        analysed,
        policies[0],
    ))?;
    x.write(|x| {
        level3::csrsm2_solve(
            handle,
            algorithm,
            op_a,
            op_b,
            alpha,
            how,
            a,
            x,
            info,
            policies[1],
            buffer,
        )
    })
}

fn combine(handle: &Handle<Cpu>, input: Input<'_, '_>) -> Result<()> {
    let (m, k, n, routine) = (size(input)?, size(input)?, size(input)?, input.int_in_range(0..=2)?);
    let plain = Operation::NonTranspose;
    let (op_a, op_b) =
        if routine == 0 { (operation(input)?, operation(input)?) } else { (plain, plain) };
    let shapes = if routine == 1 { [(m, n); 2] } else { [(m, k), (k, n)] };
    let (a, b) = (Sparse::new(input, op_a, shapes[0], 1)?, Sparse::new(input, op_b, shapes[1], 1)?);
    let (d, scalars) = (Sparse::new(input, plain, (m, n), 1)?, [scalar(input)?, scalar(input)?]);
    let (a, b, d) = (a.csr()?, b.csr()?, d.csr().ok());
    let (absent, base) = (input.int_in_range(0..=3)?, base(input)?);
    let [alpha, beta] = [0, 1].map(|at| (at != absent).then_some(scalars[at]));
    let (mut info, _) = made(level3::csrgemm2_buffer_size_ext(handle, alpha, beta))?;

    let mut offsets = vec![0; perturbed_len(input, m + 1)?];
    let nnz = match routine {
        0 => level3::csrgemm_nnz(handle, op_a, op_b, a, b, base, &mut offsets),
        1 => level3::csrgeam_nnz(handle, a, b, base, &mut offsets),
        _ => level3::csrgemm2_nnz(handle, Some(a), Some(b), d, base, &mut offsets, &mut info),
    };
    let nnz = nnz.unwrap_or(0);
    if let Some(last) = offsets.last_mut() {
        *last = perturbed(input, *last as usize)? as i32;
    }
    let (a, b) = if input.ratio(1, 8)? { (b, a) } else { (a, b) };
    let mut columns = vec![-1; perturbed_len(input, nnz)?];
    let mut values = vec![Complex64::I; perturbed_len(input, nnz)?];
    let c = CsrOutput::new(base, &offsets, &mut columns, &mut values);
    let (outcome, cols) = match routine {
        0 => (level3::csrgemm(handle, op_a, op_b, a, b, c), i32::MAX as usize),
        1 => (level3::csrgeam(handle, scalars[0], a, scalars[1], b, c), a.shape().1),
        _ => (
            level3::csrgemm2(handle, alpha, Some(a), Some(b), beta, d, c, &info),
            i32::MAX as usize,
        ),
    };
    match outcome {
        Ok(()) => {
            _ = CsrRef::new((offsets.len() - 1, cols), &offsets, &columns, &values, base).unwrap()
        }
        Err(_) => assert!(
            columns.iter().all(|&it| it == -1) && values.iter().all(|&it| it == Complex64::I)
        ),
    }
    Ok(())
}
