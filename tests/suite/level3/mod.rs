//! The cuSPARSE-named routines, over types, ops, bases, directions, descriptors and padding.

mod arrays;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "calls to cuSPARSE")]
mod conformance;
mod failures;
mod neighbours;

use fastrand::Rng;
use sparlin::level3::{
    self, Algorithm, Buffer, Coefficient, Handle, MatrixDescriptor, MatrixType, Operation, Policy,
};
use sparlin::{
    Backend, Complex64, Cpu, DenseMut, DenseRef, Descriptor, Direction, Index, IndexBase, Layout,
    Scalar,
};

use crate::judge::blocks::any_direction;
use crate::judge::cases::{Case, any_part, for_cases};
use crate::judge::checks::{Padded, coefficient};
use crate::judge::reference::{Full, Model, OPS, Op, narrowed};
use crate::level3::arrays::{Arrays, OPERATIONS, any_base};
use crate::support::{MakesHandles, arrays, assert_fails, dense, elements, sparse};

on_every_backend!(products_with_dense, solves, sparse_results, conversions, stored_coefficients,);

const N: Operation = Operation::NonTranspose;

fn any_op(random: &mut Rng) -> (Operation, Op) {
    let choice = random.usize(..3);
    (OPERATIONS[choice], OPS[choice])
}

fn products_with_dense(on: &impl MakesHandles) {
    fn check<T: Scalar, I: Index + TryFrom<usize>, B: Backend>(
        handle: &Handle<B>,
        case: &Case,
        random: &mut Rng,
    ) {
        let (on, (fill, diag), kind) =
            (handle.backend(), any_part(random), random.usize(..6).saturating_sub(2));
        let (matrix_type, meaning) = [
            (MatrixType::General, Descriptor::General),
            (MatrixType::Symmetric, Descriptor::Symmetric(fill, diag)),
            (MatrixType::Hermitian, Descriptor::Hermitian(fill, diag)),
            (MatrixType::Triangular, Descriptor::Triangular(fill, diag)),
        ][kind];
        let descriptor = MatrixDescriptor::new(matrix_type, fill, diag);
        let model = case
            .model((case.rows, if kind == 0 { case.inner } else { case.rows }), random)
            .map(narrowed::<T>);
        let csr = Arrays::<T, I, B>::scalar(on, &model, random);
        let bsr = Arrays::<T, I, B>::new(
            on,
            &model,
            (random.usize(1..6), any_direction(random)),
            any_base(random),
        );
        let ((alpha, exact_alpha), (beta, exact_beta)) =
            (coefficient::<T>(random), coefficient::<T>(random));

        for routine in ["csrmm", "csrmm2", "bsrmm", "gemmi"] {
            let ((op_a, read_a), (op_b, read_b)) = (
                any_op(random),
                if routine == "csrmm" { (OPERATIONS[0], Op::None) } else { any_op(random) },
            );
            let a = if routine == "gemmi" {
                model.clone()
            } else {
                model.described(meaning).op(read_a)
            };
            let b = Full::random::<T>((a.cols, case.cols), random);
            let (b, product) = match routine {
                "gemmi" => (b.op(Op::Transpose), a.times_full(&b).op(Op::Transpose)),
                _ => (b.op(read_b), a.times_full(&b)),
            };
            let (b, old) =
                (Padded::output(on, &b, random), Full::random::<T>(product.shape, random));
            let mut c = Padded::output(on, &old, random);
            match routine {
                "csrmm" => level3::csrmm(
                    handle,
                    op_a,
                    alpha,
                    descriptor,
                    csr.csr(on),
                    b.view(),
                    beta,
                    c.view_mut(),
                ),
                "csrmm2" => level3::csrmm2(
                    handle,
                    op_a,
                    op_b,
                    alpha,
                    descriptor,
                    csr.csr(on),
                    b.view(),
                    beta,
                    c.view_mut(),
                ),
                "bsrmm" => level3::bsrmm(
                    handle,
                    op_a,
                    op_b,
                    alpha,
                    descriptor,
                    bsr.bsr(on),
                    b.view(),
                    beta,
                    c.view_mut(),
                ),
                _ => level3::gemmi(
                    handle,
                    alpha,
                    b.view(),
                    csr.csr(on).transpose(),
                    beta,
                    c.view_mut(),
                ),
            }
            .unwrap();
            c.assert_holds(on, &product.combine(exact_alpha, exact_beta, &old));
        }
    }
    let handle = &Handle::new(on.another_handle());
    for_cases(|case| for_all_scalars!(check(handle, case, &mut Rng::with_seed(case.seed))));
}

fn solves(on: &impl MakesHandles) {
    fn check<T: Scalar, I: Index + TryFrom<usize>, B: Backend>(
        handle: &Handle<B>,
        case: &Case,
        random: &mut Rng,
    ) {
        let (on, (fill, diag), (op_a, read_a), (op_b, read_b)) =
            (handle.backend(), any_part(random), any_op(random), any_op(random));
        let descriptor = MatrixDescriptor::new(
            [MatrixType::General, MatrixType::Triangular][random.usize(..2)],
            fill,
            diag,
        );
        let model =
            case.model((case.rows, case.rows), random).map(narrowed::<T>).with_exact_pivots::<T>();
        let ((alpha, exact_alpha), x) =
            (coefficient::<T>(random), Full::random::<T>((case.rows, case.cols), random));
        let b = model.described(Descriptor::Triangular(fill, diag)).op(read_a).times_full(&x);
        let x = x.combine(exact_alpha, Complex64::ZERO, &x);
        let policy = [Policy::NoLevel, Policy::UseLevel][random.usize(..2)];

        let csr = Arrays::<T, I, B>::scalar(on, &model, random);
        let (a, mut found) = (csr.csr(on), Padded::poisoned(on, x.shape, random));
        let info = level3::csrsm_analysis(handle, op_a, descriptor, a).unwrap();
        level3::csrsm_solve(
            handle,
            op_a,
            alpha,
            descriptor,
            a,
            &info,
            Padded::input(on, &b, random).view(),
            found.view_mut(),
        )
        .unwrap();
        found.assert_holds(on, &x);

        let (b, x, algorithm) = (
            b.op(read_b),
            x.op(read_b),
            [Algorithm::NonBlocked, Algorithm::Blocked][random.usize(..2)],
        );
        let mut buffer =
            Buffer::zeros(on, level3::csrsm2_buffer_size_ext(handle, a).unwrap()).unwrap();
        let (mut info, mut found) = (
            level3::csrsm2_analysis(handle, op_a, descriptor, a, policy).unwrap(),
            Padded::output(on, &b, random),
        );
        level3::csrsm2_solve(
            handle,
            algorithm,
            op_a,
            op_b,
            alpha,
            descriptor,
            a,
            found.view_mut(),
            &mut info,
            policy,
            &mut buffer,
        )
        .unwrap();
        assert_eq!(level3::csrsm2_zero_pivot(handle, &info).unwrap(), None);
        found.assert_holds(on, &x);

        let bsr = Arrays::<T, I, B>::new(
            on,
            &model,
            (random.usize(1..6), any_direction(random)),
            any_base(random),
        );
        let (a, right, mut found) =
            (bsr.bsr(on), Padded::input(on, &b, random), Padded::output(on, &b, random));
        let mut buffer = Buffer::zeros(on, level3::bsrsm2_buffer_size(handle, a).unwrap()).unwrap();
        let (mut info, right) = (
            level3::bsrsm2_analysis(handle, op_a, descriptor, a, policy).unwrap(),
            random.bool().then(|| right.view()),
        );
        level3::bsrsm2_solve(
            handle,
            op_a,
            op_b,
            alpha,
            descriptor,
            a,
            &mut info,
            right,
            found.view_mut(),
            Policy::NoLevel,
            &mut buffer,
        )
        .unwrap();
        assert_eq!(level3::bsrsm2_zero_pivot(handle, &info).unwrap(), None);
        found.assert_holds(on, &x);
    }
    let handle = &Handle::new(on.another_handle());
    for_cases(|case| for_all_scalars!(check(handle, case, &mut Rng::with_seed(case.seed))));
}

fn sparse_results(on: &impl MakesHandles) {
    fn check<T: Scalar, I: Index + TryFrom<usize>, B: Backend>(
        handle: &Handle<B>,
        case: &Case,
        random: &mut Rng,
    ) {
        let (on, shape, base) = (handle.backend(), (case.rows, case.cols), any_base(random));
        let models = [(case.rows, case.inner), (case.inner, case.cols), shape, shape]
            .map(|shape| case.model(shape, random).map(narrowed::<T>));
        let arrays = models.each_ref().map(|model| Arrays::<T, I, B>::scalar(on, model, random));
        let ([a, b, d, e], [left, right, added, other]) =
            (arrays.each_ref().map(|arrays| arrays.csr(on)), &models);
        let ((alpha, exact_alpha), (beta, exact_beta)) =
            (coefficient::<T>(random), coefficient::<T>(random));

        assert_eq!(level3::csrgeam2_buffer_size_ext(handle, d, e).unwrap(), 0);
        let c = Arrays::result(
            on,
            shape,
            base,
            |offsets| level3::csrgeam2_nnz(handle, d, e, base, offsets),
            |c| level3::csrgeam2(handle, alpha, d, beta, e, c),
        );
        assert_eq!(Model::of(&c), added.combine(exact_alpha, exact_beta, other));

        let ((op_a, read_a), (op_b, read_b), product) =
            (any_op(random), any_op(random), left.times(right));
        let stored = [left.op(read_a), right.op(read_b)]
            .map(|model| Arrays::<T, I, B>::scalar(on, &model, random));
        let [x, y] = stored.each_ref().map(|arrays| arrays.csr(on));
        let c = Arrays::result(
            on,
            shape,
            base,
            |offsets| level3::csrgemm_nnz(handle, op_a, op_b, x, y, base, offsets),
            |c| level3::csrgemm(handle, op_a, op_b, x, y, c),
        );
        assert_eq!(Model::of(&c), product);

        let nothing = Model::new(shape, []);
        for (alpha, beta) in [(Some(alpha), Some(beta)), (Some(alpha), None), (None, Some(beta))] {
            let info = std::cell::RefCell::new(
                level3::csrgemm2_buffer_size_ext(handle, alpha, beta).unwrap().0,
            );
            let (a, b, d) = (Some(a), alpha.map(|_| b), Some(d));
            let count = |offsets: &mut Buffer<I, B>| {
                level3::csrgemm2_nnz(handle, a, b, d, base, offsets, &mut info.borrow_mut())
            };
            let c = Arrays::result(on, shape, base, count, |c| {
                level3::csrgemm2(handle, alpha, a, b, beta, d, c, &info.borrow())
            });
            assert_eq!(
                Model::of(&c),
                alpha.map_or(&nothing, |_| &product).combine(
                    exact_alpha,
                    exact_beta,
                    beta.map_or(&nothing, |_| added)
                )
            );
        }
    }
    let handle = &Handle::new(on.another_handle());
    for_cases(|case| for_all_scalars!(check(handle, case, &mut Rng::with_seed(case.seed))));
}

#[test]
fn a_blocked_solve_ends_with_a_shorter_pass() {
    let (cpu, handle) = (Cpu::new(), Handle::new(Cpu::new()));
    let counted: [f64; 70] = std::array::from_fn(|column| column as f64);
    let (a, mut x) = (sparse(&cpu, &[[0.5]]), dense(&cpu, &[counted]));
    let (op, lower, policy) = (OPERATIONS[0], MatrixDescriptor::default(), Policy::UseLevel);
    let mut info = level3::csrsm2_analysis(&handle, op, lower, &a, policy).unwrap();
    let mut buffer =
        Buffer::zeros(&cpu, level3::csrsm2_buffer_size_ext(&handle, &a).unwrap()).unwrap();
    level3::csrsm2_solve(
        &handle,
        Algorithm::Blocked,
        op,
        op,
        1.0,
        lower,
        &a,
        &mut x,
        &mut info,
        policy,
        &mut buffer,
    )
    .unwrap();
    assert_eq!(elements(&cpu, &x), counted.map(|value| 2.0 * value));
}

fn conversions(on: &impl MakesHandles) {
    let handle = &Handle::new(on.another_handle());
    let (on, shape) = (handle.backend(), (70, 45));
    let element = |row, column| ((row * 7 + column * 3) % 5) as f64 * ((row + column) % 3) as f64;
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let host = sparlin::Dense::from_fn(shape, layout, element).unwrap();
        let expected = host.view().to_csr::<i32>().unwrap();
        let (a, mut counts) = (host.upload(on).unwrap(), Buffer::<i32, _>::zeros(on, 70).unwrap());
        assert_fails(level3::dense2csr(handle, &a, &counts), "counts are not this matrix's");
        assert_fails(level3::nnz(handle, Direction::Column, &a, &mut counts), "expected 45 counts");
        let nnz = level3::nnz(handle, Direction::Row, &a, &mut counts).unwrap();
        let csr = level3::dense2csr(handle, &a, &counts).unwrap();
        assert_eq!((nnz, &csr.download(on).unwrap()), (expected.nnz(), &expected));

        let nans = sparlin::Dense::from_fn((45, 70), layout, |_, _| f64::NAN).unwrap();
        let mut back = nans.upload(on).unwrap();
        assert_fails(level3::csr2dense(handle, &csr, &mut back), "shape mismatch");
        level3::csr2dense(handle, csr.transpose(), &mut back).unwrap();
        assert_eq!(back.download(on).unwrap(), host.transpose().to_dense(layout).unwrap());

        let [mut offsets, mut rows] = [46, nnz].map(|len| Buffer::zeros(on, len).unwrap());
        let mut values = Buffer::zeros(on, nnz).unwrap();
        let to = Some((&mut values).into());
        level3::csr2csc(handle, &csr, to, &mut rows, &mut offsets, IndexBase::Zero).unwrap();
        let [offsets, rows] = [offsets, rows].map(|indices| indices.download(on).unwrap());
        let transpose = arrays(on, &on.materialize(csr.transpose()).unwrap());
        assert_eq!((offsets, rows, values.download(on).unwrap()), transpose);
    }
}

fn stored_coefficients(on: &impl MakesHandles) {
    let handle = &Handle::new(on.another_handle());
    let on = handle.backend();
    let buffer = |values: &[f64]| Buffer::from_host(on, values).unwrap();
    let (a, b) = (sparse(on, &[[1., 2.], [0., 3.]]), buffer(&[1., 10.]));
    assert_fails(Coefficient::stored(&b), "expected 1 coefficient");
    assert_fails(DenseRef::from_buffer((3, 1), Layout::RowMajor, 1, &b), "needs 3 elements");
    let (alpha, beta, mut c) = (buffer(&[2.]), buffer(&[0.]), buffer(&[f64::NAN; 2]));
    level3::csrmm(
        handle,
        Operation::NonTranspose,
        Coefficient::stored(&alpha).unwrap(),
        MatrixDescriptor::default(),
        &a,
        DenseRef::from_buffer((2, 1), Layout::ColumnMajor, 2, &b).unwrap(),
        Coefficient::stored(&beta).unwrap(),
        DenseMut::from_buffer((2, 1), Layout::ColumnMajor, 2, &mut c).unwrap(),
    )
    .unwrap();
    assert_eq!(c.download(on).unwrap(), [42., 60.]);
}
