//! Each input goes through `level3` and through cuSPARSE. They are small whole numbers, so both
//! must give equal values.

mod cusparse;

use fastrand::Rng;
use sparlin::level3::{self, Algorithm, Buffer, Handle, MatrixDescriptor, MatrixType, Policy};
use sparlin::{Csr, Cuda, Dense, Diagonal, Direction, IndexBase, Layout, Scalar, Triangle};

use crate::judge::blocks::{any_direction, filled};
use crate::judge::cases::any_part;
use crate::judge::reference::{Full, Model, OPS, narrowed, small};
use crate::level3::arrays::{Arrays, OPERATIONS};
use crate::support::elements;
use cusparse::{Array, Cusparse, ZERO_PIVOT, address, type_codes};

const ROWS: usize = 60;
const COLS: usize = 7;

/// Both libraries, and the choices of one round.
struct Round<'a, T> {
    ours: &'a Handle<Cuda>,
    theirs: &'a Cusparse,
    random: Rng,
    alpha: T,
    beta: T,
    base: IndexBase,
}

/// One matrix in both libraries' memory.
struct Twin<T: Scalar> {
    ours: Arrays<T, i32, Cuda>,
    /// Values, offsets and columns, in cuSPARSE's order.
    theirs: [Array; 3],
    nnz: usize,
}

impl<T: Scalar> Twin<T> {
    fn arrays(&self) -> [usize; 3] {
        self.theirs.each_ref().map(Array::at)
    }
}

impl<'a, T: Scalar> Round<'a, T> {
    fn repeat(check: impl Fn(&mut Round<'_, T>)) {
        let (ours, theirs) = (&Handle::new(Cuda::new(0).unwrap()), &Cusparse::load());
        for seed in 0..24 {
            println!("{} round {seed}", std::any::type_name::<T>());
            let mut random = Rng::with_seed(seed);
            let [alpha, beta] = [(); 2].map(|()| T::from_complex64(small(&mut random) + 4.0));
            check(&mut Round {
                ours,
                theirs,
                random,
                alpha,
                beta,
                base: [IndexBase::Zero, IndexBase::One][seed as usize % 2],
            });
        }
    }

    fn on(&self) -> &'a Cuda {
        self.ours.backend()
    }

    fn model(&mut self) -> Model {
        Model::random((ROWS, ROWS), &mut self.random, |row| row % 5).map(narrowed::<T>)
    }

    fn twin(&self, model: &Model, block: (usize, Direction)) -> Twin<T> {
        let (on, ours) =
            (self.on(), Arrays::<T, i32, Cuda>::new(self.on(), model, block, self.base));
        let columns = ours.columns.download(on).unwrap();
        let theirs = [
            Array::new(&ours.values.download(on).unwrap()),
            Array::new(&ours.offsets.download(on).unwrap()),
            Array::new(&columns),
        ];
        Twin { ours, theirs, nnz: columns.len() }
    }

    fn dense(&self, full: &Full) -> (Dense<T, Cuda>, Array) {
        let host = Dense::from_fn(full.shape, Layout::ColumnMajor, |row, column| {
            T::from_complex64(full.at(row, column))
        })
        .unwrap();
        (host.upload(self.on()).unwrap(), Array::new(host.as_slice()))
    }

    fn generic_csr(&self, nnz: usize, [values, offsets, columns]: [usize; 3]) -> usize {
        const INT32: usize = 2;
        let fields = [
            ROWS,
            ROWS,
            nnz,
            offsets,
            columns,
            values,
            INT32,
            INT32,
            self.base as usize,
            type_codes::<T>().1,
        ];
        self.theirs.fetch("CreateCsr", &[], &fields)
    }

    fn generic_dense(&self, (rows, cols): (usize, usize), array: &Array) -> usize {
        const COLUMN_MAJOR: usize = 1;
        self.theirs.fetch(
            "CreateDnMat",
            &[],
            &[rows, cols, rows, array.at(), type_codes::<T>().1, COLUMN_MAJOR],
        )
    }

    fn csr_of(&self, [values, offsets, columns]: &[Array; 3]) -> Csr<T> {
        Csr::new((ROWS, ROWS), offsets.read::<i32>(), columns.read(), values.read(), self.base)
            .unwrap()
    }

    /// cuSPARSE refuses the conjugate of a real matrix.
    fn any_op(&mut self) -> usize {
        self.random.usize(..2 + usize::from(T::IS_COMPLEX))
    }

    fn multiplies(&mut self) {
        let Self { theirs, alpha, beta, .. } = *self;
        let (on, (letter, data_type)) = (self.on(), type_codes::<T>());
        let (model, op_a, op_b, general) =
            (self.model(), self.any_op(), self.random.usize(..2), MatrixDescriptor::default());
        let b = Full::random::<T>((ROWS, COLS), &mut self.random).op(OPS[op_b]);
        let (old, (our_b, their_b)) =
            (Full::random::<T>((ROWS, COLS), &mut self.random), self.dense(&b));

        let (a, (mut our_c, their_c)) = (self.twin(&model, (1, Direction::Row)), self.dense(&old));
        level3::csrmm2(
            self.ours,
            OPERATIONS[op_a],
            OPERATIONS[op_b],
            alpha,
            general,
            a.ours.csr(on),
            &our_b,
            beta,
            &mut our_c,
        )
        .unwrap();
        let (sparse, right, result) = (
            self.generic_csr(a.nnz, a.arrays()),
            self.generic_dense(b.shape, &their_b),
            self.generic_dense(old.shape, &their_c),
        );
        let call = [
            theirs.handle,
            op_a,
            op_b,
            address(&alpha),
            sparse,
            right,
            address(&beta),
            result,
            data_type,
            0,
        ];
        let buffer = Array::zeros(theirs.fetch("SpMM_bufferSize", &call, &[]));
        theirs.call("SpMM", &[&call, &[buffer.at()]]);
        assert_eq!(elements(on, &our_c), their_c.read::<T>(), "SpMM");

        let (dim, direction) = (self.random.usize(2..7), any_direction(&mut self.random));
        let (a, (mut our_c, their_c)) = (self.twin(&model, (dim, direction)), self.dense(&old));
        level3::bsrmm(
            self.ours,
            OPERATIONS[0],
            OPERATIONS[op_b],
            alpha,
            general,
            a.ours.bsr(on),
            &our_b,
            beta,
            &mut our_c,
        )
        .unwrap();
        let descriptor = theirs.descriptor(self.base as usize, 0, 0);
        let sizes = [
            theirs.handle,
            direction as usize,
            0,
            op_b,
            ROWS / dim,
            COLS,
            ROWS / dim,
            a.nnz,
            address(&alpha),
            descriptor,
        ];
        theirs.call(
            &format!("{letter}bsrmm"),
            &[
                &sizes,
                &a.arrays(),
                &[dim, their_b.at(), b.shape.0, address(&beta), their_c.at(), ROWS],
            ],
        );
        assert_eq!(elements(on, &our_c), their_c.read::<T>(), "bsrmm");
    }

    fn adds(&mut self) {
        let Self { ours, theirs, alpha, beta, base, .. } = *self;
        let (on, letter) = (self.on(), type_codes::<T>().0);
        let [a, b] =
            [self.model(), self.model()].map(|model| self.twin(&model, (1, Direction::Row)));
        let (left, right) = (a.ours.csr(on), b.ours.csr(on));
        let count = |offsets: &mut Buffer<i32, Cuda>| {
            level3::csrgeam2_nnz(ours, left, right, base, offsets)
        };
        let found = Arrays::result(on, (ROWS, ROWS), base, count, |c| {
            level3::csrgeam2(ours, alpha, left, beta, right, c)
        });

        let (start, descriptor, offsets) = (
            [theirs.handle, ROWS, ROWS],
            theirs.descriptor(base as usize, 0, 0),
            Array::zeros(4 * (ROWS + 1)),
        );
        let term = |scalar: &T, twin: &Twin<T>| {
            [&[address(scalar), descriptor, twin.nnz][..], &twin.arrays()].concat()
        };
        let terms = [&start[..], &term(&alpha, &a), &term(&beta, &b), &[descriptor]].concat();
        let buffer = Array::zeros(theirs.fetch(
            &format!("{letter}csrgeam2_bufferSizeExt"),
            &[&terms[..], &[0, offsets.at(), 0]].concat(),
            &[],
        ));
        let pattern = |twin: &Twin<T>| [descriptor, twin.nnz, twin.arrays()[1], twin.arrays()[2]];
        let nnz = theirs.fetch(
            "Xcsrgeam2Nnz",
            &[&start[..], &pattern(&a), &pattern(&b), &[descriptor, offsets.at()]].concat(),
            &[buffer.at()],
        );
        let c = [Array::zeros(nnz * size_of::<T>()), offsets, Array::zeros(4 * nnz)];
        theirs.call(
            &format!("{letter}csrgeam2"),
            &[&terms, &c.each_ref().map(Array::at), &[buffer.at()]],
        );
        assert_eq!(found, self.csr_of(&c));
    }

    fn multiplies_sparse(&mut self) {
        let Self { ours, theirs, alpha, base, .. } = *self;
        let (on, zero) = (self.on(), T::zero());
        let [a, b] =
            [self.model(), self.model()].map(|model| self.twin(&model, (1, Direction::Row)));
        let (left, right) = (Some(a.ours.csr(on)), Some(b.ours.csr(on)));
        let info = std::cell::RefCell::new(
            level3::csrgemm2_buffer_size_ext(ours, Some(alpha), None).unwrap().0,
        );
        let count = |offsets: &mut Buffer<i32, Cuda>| {
            level3::csrgemm2_nnz(ours, left, right, None, base, offsets, &mut info.borrow_mut())
        };
        let found = Arrays::result(on, (ROWS, ROWS), base, count, |c| {
            level3::csrgemm2(ours, Some(alpha), left, right, None, None, c, &info.borrow())
        });

        let (offsets, [left, right]) = (
            Array::zeros(4 * (ROWS + 1)),
            [&a, &b].map(|twin| self.generic_csr(twin.nnz, twin.arrays())),
        );
        let (result, state) = (
            self.generic_csr(0, [0, offsets.at(), 0]),
            theirs.fetch("SpGEMM_createDescr", &[], &[]),
        );
        let call = [
            theirs.handle,
            0,
            0,
            address(&alpha),
            left,
            right,
            address(&zero),
            result,
            type_codes::<T>().1,
            0,
            state,
        ];
        let _buffers = ["SpGEMM_workEstimation", "SpGEMM_compute"].map(|phase| {
            let mut size = theirs.fetch(phase, &call, &[0]);
            let buffer = Array::zeros(size);
            theirs.call(phase, &[&call, &[&raw mut size as usize, buffer.at()]]);
            buffer
        });
        let mut shape = [0usize; 2];
        let nnz = theirs.fetch(
            "SpMatGetSize",
            &[result, &raw mut shape[0] as usize, &raw mut shape[1] as usize],
            &[],
        );
        let c = [Array::zeros(nnz * size_of::<T>()), offsets, Array::zeros(4 * nnz)];
        theirs.call("CsrSetPointers", &[&[result, c[1].at(), c[2].at(), c[0].at()]]);
        theirs.call("SpGEMM_copy", &[&call]);
        assert_eq!(found, self.csr_of(&c));
    }

    /// A triangular system whose solution is whole numbers.
    fn system(&mut self, model: &Model, (fill, diag): (Triangle, Diagonal), op_a: usize) -> Full {
        let x = Full::random::<T>((ROWS, COLS), &mut self.random);
        model.described(sparlin::Descriptor::Triangular(fill, diag)).op(OPS[op_a]).times_full(&x)
    }

    fn solves(&mut self) {
        let Self { ours, theirs, alpha, .. } = *self;
        let (on, policy) = (self.on(), Policy::UseLevel);
        let (model, (fill, diag), op_a) =
            (self.model().with_exact_pivots::<T>(), any_part(&mut self.random), self.any_op());
        let (b, a) =
            (self.system(&model, (fill, diag), op_a), self.twin(&model, (1, Direction::Row)));
        let (descriptor, op, view) = (
            MatrixDescriptor::new(MatrixType::General, fill, diag),
            OPERATIONS[op_a],
            a.ours.csr(on),
        );
        let ((mut our_x, their_b), their_x) = (self.dense(&b), self.dense(&b).1);
        let mut info = level3::csrsm2_analysis(ours, op, descriptor, view, policy).unwrap();
        let mut buffer =
            Buffer::zeros(on, level3::csrsm2_buffer_size_ext(ours, view).unwrap()).unwrap();
        level3::csrsm2_solve(
            ours,
            Algorithm::NonBlocked,
            op,
            OPERATIONS[0],
            alpha,
            descriptor,
            view,
            &mut our_x,
            &mut info,
            policy,
            &mut buffer,
        )
        .unwrap();

        let (sparse, state) =
            (self.generic_csr(a.nnz, a.arrays()), theirs.fetch("SpSM_createDescr", &[], &[]));
        for (attribute, value) in [fill as i32, diag as i32].iter().enumerate() {
            theirs.call("SpMatSetAttribute", &[&[sparse, attribute, address(value), 4]]);
        }
        let [right, result] = [&their_b, &their_x].map(|array| self.generic_dense(b.shape, array));
        let call = [
            theirs.handle,
            op_a,
            0,
            address(&alpha),
            sparse,
            right,
            result,
            type_codes::<T>().1,
            0,
            state,
        ];
        let buffer = Array::zeros(theirs.fetch("SpSM_bufferSize", &call, &[]));
        theirs.call("SpSM_analysis", &[&call, &[buffer.at()]]);
        theirs.call("SpSM_solve", &[&call]);
        assert_eq!(elements(on, &our_x), their_x.read::<T>());
    }

    fn solves_blocks(&mut self) {
        let Self { ours, theirs, alpha, base, .. } = *self;
        let (on, letter) = (self.on(), type_codes::<T>().0);
        let (dim, direction, (fill, diag)) =
            (self.random.usize(2..7), any_direction(&mut self.random), any_part(&mut self.random));
        let (op_a, op_xy, policy) = (
            self.any_op(),
            self.random.usize(..2),
            [Policy::NoLevel, Policy::UseLevel][self.random.usize(..2)],
        );
        let mut model = filled(&self.model().with_exact_pivots::<T>(), dim);
        let flaws = self.random.usize(..4);
        for row in [(); 2].map(|()| self.random.usize(..ROWS)).into_iter().take(flaws) {
            let block = row / dim * dim..row / dim * dim + dim;
            match flaws {
                3 => block
                    .clone()
                    .for_each(|row| model.rows[row].retain(|column, _| !block.contains(column))),
                _ => _ = model.rows[row].insert(row, 0.0.into()),
            }
        }
        let (b, a) = (
            self.system(&model, (fill, diag), op_a).op(OPS[op_xy]),
            self.twin(&model, (dim, direction)),
        );
        let ((our_b, their_b), (mut our_x, their_x)) = (self.dense(&b), self.dense(&b));
        let (descriptor, op, view) = (
            MatrixDescriptor::new(MatrixType::General, fill, diag),
            OPERATIONS[op_a],
            a.ours.bsr(on),
        );
        let context = format!(
            "dim {dim}, {direction:?}, {descriptor:?}, ops {op_a} {op_xy}, {policy:?}, {flaws} flaws"
        );

        let sizes = [theirs.handle, direction as usize, op_a, op_xy, ROWS / dim, COLS, a.nnz];
        let state = theirs.fetch("CreateBsrsm2Info", &[], &[]);
        let matrix = [
            &[theirs.descriptor(base as usize, fill as usize, diag as usize)][..],
            &a.arrays(),
            &[dim, state],
        ]
        .concat();
        let buffer = Array::zeros(theirs.fetch(
            &format!("{letter}bsrsm2_bufferSize"),
            &[&sizes[..], &matrix].concat(),
            &[],
        ));
        let their_pivot = || {
            let mut position = 0i32;
            let status = theirs
                .status("Xbsrsm2_zeroPivot", &[theirs.handle, state, &raw mut position as usize]);
            assert_eq!(status, if position < 0 { 0 } else { ZERO_PIVOT });
            usize::try_from(position).ok()
        };

        theirs.call(
            &format!("{letter}bsrsm2_analysis"),
            &[&sizes, &matrix, &[policy as usize, buffer.at()]],
        );
        let mut info = level3::bsrsm2_analysis(ours, op, descriptor, view, policy).unwrap();
        assert_eq!(
            level3::bsrsm2_zero_pivot(ours, &info).unwrap(),
            their_pivot(),
            "after analysis: {context}"
        );

        let sides =
            [their_b.at(), b.shape.0, their_x.at(), b.shape.0, policy as usize, buffer.at()];
        theirs
            .call(&format!("{letter}bsrsm2_solve"), &[&sizes, &[address(&alpha)], &matrix, &sides]);
        let mut space = Buffer::zeros(on, level3::bsrsm2_buffer_size(ours, view).unwrap()).unwrap();
        level3::bsrsm2_solve(
            ours,
            op,
            OPERATIONS[op_xy],
            alpha,
            descriptor,
            view,
            &mut info,
            Some(our_b.view()),
            &mut our_x,
            policy,
            &mut space,
        )
        .unwrap();
        // cuSPARSE's solve wants the diagonal blocks even of a unit diagonal, which we never read.
        let expected = if diag == Diagonal::Unit && flaws == 3 { None } else { their_pivot() };
        assert_eq!(
            level3::bsrsm2_zero_pivot(ours, &info).unwrap(),
            expected,
            "after the solve: {context}"
        );
        if their_pivot().is_none() {
            assert!(elements(on, &our_x) == their_x.read::<T>(), "{context}");
        }
    }
}

macro_rules! conformance_tests {
    ($($test:ident),*) => {$(
        #[test]
        #[ignore = "needs a GPU and cuSPARSE"]
        fn $test() {
            Round::<f32>::repeat(|round| round.$test());
            Round::<f64>::repeat(|round| round.$test());
            Round::<sparlin::Complex32>::repeat(|round| round.$test());
            Round::<sparlin::Complex64>::repeat(|round| round.$test());
        }
    )*};
}

conformance_tests!(multiplies, adds, multiplies_sparse, solves, solves_blocks);
