//! Direct solvers, judged by plain loops and by the dense factorisations.

mod calls;
mod hard_systems;
mod one_call;
mod orders;
mod progress;
mod thin;

use fastrand::Rng;
use sparlin::decompositions::{Ldl, Lu};
use sparlin::direct::{Factorization, Method, Options, Ordering};
use sparlin::{Backend, Build, Complex64, Cpu, Csr, Dense, Layout, Operation, Scalar};

use crate::support::bits;

on_every_backend!(
    random_systems_agree_with_dense_factors,
    large_fronts_give_the_same_bits_each_time
);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Definite,
    Hermitian,
    Symmetric,
    General,
}

const KINDS: [Kind; 4] = [Kind::Definite, Kind::Hermitian, Kind::Symmetric, Kind::General];

impl Kind {
    fn method(self) -> Method {
        match self {
            Self::Definite => Method::Cholesky,
            Self::General => Method::Lu,
            _ => Method::Ldlt,
        }
    }
}

fn epsilon<T: Scalar>() -> f64 {
    if size_of::<T>() >> usize::from(T::IS_COMPLEX) == 4 {
        f32::EPSILON.into()
    } else {
        f64::EPSILON
    }
}

fn noise(random: &mut Rng) -> Complex64 {
    Complex64::new(random.f64() - 0.5, random.f64() - 0.5)
}

/// Unless it is definite, most of its diagonal is missing or tiny, and its large entries are elsewhere.
fn matrix<T: Scalar>(kind: Kind, n: usize, per_row: usize, random: &mut Rng) -> Csr<T> {
    let (mut entries, mut order): (Vec<_>, Vec<_>) = (Vec::new(), (0..n).collect());
    let mut add = |row: usize, column: usize, value: Complex64| {
        entries.push((row, column, value));
        match kind {
            Kind::General => {}
            Kind::Symmetric => entries.push((column, row, value)),
            _ => entries.push((column, row, value.conj())),
        }
    };
    random.shuffle(&mut order);
    let large = 2.0 * (per_row as f64).sqrt() + 2.0;
    for row in 0..n {
        (0..per_row).for_each(|_| add(row, random.usize(..n), noise(random)));
        match kind {
            Kind::Definite => add(row, row, large.into()),
            Kind::General => add(row, order[row], noise(random) + large),
            _ if row % 2 == 0 => {
                add(order[row], order[(row + 1).min(n - 1)], noise(random) + large)
            }
            _ => add(row, row, 1e-5 * noise(random)),
        }
    }
    Csr::from_triplets((n, n), entries.into_iter().map(|it| (it.0, it.1, T::from_complex64(it.2))))
        .unwrap()
}

fn right_sides<T: Scalar>(shape: (usize, usize), random: &mut Rng) -> Dense<T> {
    let layout = if random.bool() { Layout::RowMajor } else { Layout::ColumnMajor };
    Dense::from_fn(shape, layout, |_, _| T::from_complex64(noise(random))).unwrap()
}

fn backward_error<T: Scalar>(a: &Csr<T>, operation: Operation, b: &Dense<T>, x: &Dense<T>) -> f64 {
    let of_column = |column| {
        let given = (0..b.shape().0).map(|row| b[(row, column)].to_complex64());
        let mut rows: Vec<_> = given.map(|it| (it, it.norm())).collect();
        for (i, j, value) in a.triplets().map(|it| (it.0, it.1, it.2.to_complex64())) {
            let (i, j, value) = match operation {
                Operation::NonTranspose => (i, j, value),
                Operation::Transpose => (j, i, value),
                Operation::ConjugateTranspose => (j, i, value.conj()),
            };
            let term = value * x[(j, column)].to_complex64();
            rows[i] = (rows[i].0 - term, rows[i].1 + term.norm());
        }
        rows.into_iter().map(|(residual, size)| residual.norm() / size.max(f64::MIN_POSITIVE))
    };
    (0..b.shape().1).flat_map(of_column).map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}

fn factorize<T: Scalar, B: Backend>(
    on: &B,
    a: &Csr<T>,
    options: &Options,
) -> sparlin::Result<Factorization<T, B>> {
    Factorization::new(on, &a.upload(on)?, options)
}

fn solved<T: Scalar, B: Backend>(on: &B, factors: &Factorization<T, B>, b: &Dense<T>) -> Dense<T> {
    let [b, mut x] = [(); 2].map(|()| b.upload(on).unwrap());
    factors.solve(on, &b, &mut x).unwrap();
    x.download(on).unwrap()
}

/// The Laplacian of a grid, whose boundary is held at zero unless it is `free`.
fn laplacian(sides: &[usize], free: bool) -> Csr<f64> {
    let lines = sides.iter().map(|&n| {
        let diagonal =
            (0..n).map(|at| (at, at, if free && (at == 0 || at == n - 1) { 1.0 } else { 2.0 }));
        let others = (1..n).flat_map(|at| [(at, at - 1, -1.0), (at - 1, at, -1.0)]);
        Csr::from_triplets((n, n), diagonal.chain(others)).unwrap()
    });
    lines.reduce(|all, line| Cpu::new().kronsum(&all, &line).unwrap()).unwrap()
}

fn times<T: Scalar>(a: &Csr<T>, x: &Dense<T>) -> Dense<T> {
    let mut b = x.clone();
    Cpu::new()
        .spmm(T::from_complex64(1.0.into()), a, x, T::from_complex64(0.0.into()), &mut b)
        .unwrap();
    b
}

fn unit_vector(n: usize, at: usize) -> Dense<f64> {
    Dense::from_fn((n, 1), Layout::RowMajor, |row, _| f64::from(row == at)).unwrap()
}

fn largest_residual(a: &Csr<f64>, b: &Dense<f64>, x: &Dense<f64>) -> f64 {
    let found = times(a, x);
    let residuals = found.as_slice().iter().zip(b.as_slice()).map(|(found, b)| (found - b).abs());
    residuals.max_by(f64::total_cmp).unwrap()
}

fn agree_with_dense_factors<T: Scalar>(
    on: &impl Backend,
    kind: Kind,
    (n, per_row): (usize, usize),
    random: &mut Rng,
) {
    let a = matrix::<T>(kind, n, per_row, random);
    let ordering =
        random.choice([Ordering::Auto, Ordering::NestedDissection, Ordering::Natural]).unwrap();
    let options = Options::new().method(kind.method()).ordering(ordering).matching(random.bool());
    let threshold = random.choice([0.01, 0.1, 1.0]).unwrap();
    compare_with_dense_factors(on, &a, kind, (options, threshold), random);
}

fn compare_with_dense_factors<T: Scalar>(
    on: &impl Backend,
    a: &Csr<T>,
    kind: Kind,
    (options, threshold): (Options, f64),
    random: &mut Rng,
) {
    let (cpu, n, options) = (&Cpu::new(), a.shape().0, options.pivot_threshold(threshold));
    let context = format!("{kind:?}, {n} rows, {options:?}");
    let factors = factorize(on, a, &options).expect(&context);
    let b = right_sides::<T>((n, random.choice([0, 1, 1, 3, 35]).unwrap()), random);
    let given = b.upload(on).unwrap();
    for operation in [Operation::NonTranspose, Operation::Transpose, Operation::ConjugateTranspose]
    {
        let mut x = right_sides(b.shape(), random).upload(on).unwrap();
        let told =
            factors.solve_with(on, operation, &given, &mut x).expect(&context).backward_error;
        let found = backward_error(a, operation, &b, &x.download(on).unwrap());
        assert!(
            found <= 16.0 * epsilon::<T>() && (found - told).abs() <= 4.0 * epsilon::<T>(),
            "{context}: {found} {told}"
        );
    }

    // Refinement would hide factors that are only nearly right.
    let (mut plain, mut expected) = (b.upload(on).unwrap(), b.clone());
    factors.substitute(on, &given, &mut plain).unwrap();
    let plain = plain.download(on).unwrap();
    let full = a.to_dense(Layout::RowMajor).unwrap();
    let dense = Lu::new(cpu, &full).unwrap();
    dense.solve(cpu, &mut expected).unwrap();
    // Two pivots in a row can each make the factors grow by the threshold's reciprocal.
    let allowed =
        (30.0 / threshold.powi(2)).max(1e2) * epsilon::<T>() * factors.condition().unwrap();
    let largest = expected.as_slice().iter().fold(0.0, |all, it| it.to_complex64().norm().max(all));
    let pairs = plain.as_slice().iter().zip(expected.as_slice());
    let error =
        pairs.map(|(&x, &y)| (x - y).to_complex64().norm()).max_by(f64::total_cmp).unwrap_or(0.0);
    assert!(error <= allowed * largest, "{context}: {error:e}");

    let mut u = Dense::<T>::zeros(cpu, (n, n), Layout::RowMajor).unwrap();
    sparlin::Blas::unpack(cpu, dense.u(), &mut u).unwrap();
    let order = dense.permutation();
    let inversions =
        (0..n).map(|at| order[..at].iter().filter(|&&it| it > order[at]).count()).sum::<usize>();
    let logarithm: Complex64 = (0..n).map(|at| u[(at, at)].to_complex64().ln()).sum();
    let sign = Complex64::cis(logarithm.im + inversions as f64 * std::f64::consts::PI);
    let found = factors.log_determinant(on).unwrap();
    let allowed = allowed.min(0.1) + 1e-10;
    assert!(
        (found.log_abs - logarithm.re).abs() <= allowed
            && (found.sign.to_complex64() - sign).norm() <= allowed,
        "{context}: {found:?}"
    );

    let has_signs = kind != Kind::General && (kind != Kind::Symmetric || !T::IS_COMPLEX || n == 0);
    assert_eq!(
        factors.inertia(on).unwrap(),
        has_signs.then(|| Ldl::new(cpu, &full).unwrap().inertia().unwrap()),
        "{context}"
    );
}

fn random_systems_agree_with_dense_factors(on: &impl Backend) {
    let random = &mut Rng::with_seed(24);
    for size in
        [(0, 0), (1, 1), (2, 1), (5, 2), (9, 1), (20, 9), (41, 2), (150, 1), (180, 60), (420, 3)]
    {
        for kind in KINDS {
            agree_with_dense_factors::<f32>(on, kind, size, random);
            agree_with_dense_factors::<f64>(on, kind, size, random);
            agree_with_dense_factors::<sparlin::Complex32>(on, kind, size, random);
            agree_with_dense_factors::<Complex64>(on, kind, size, random);
        }
    }
}

fn large_systems(random: &mut Rng) -> impl Iterator<Item = (Csr<f64>, Options)> + use<> {
    let grids = [
        (laplacian(&[18, 19, 20], false), Method::Cholesky),
        (sparlin::gallery::stencil7(17).unwrap(), Method::Lu),
        // Its fronts have several panels, and the last is cut into a chain.
        (laplacian(&[26, 26, 26], false), Method::Ldlt),
    ];
    let all =
        KINDS.map(|kind| (matrix(kind, 2500, 1, random), kind.method())).into_iter().chain(grids);
    all.map(|(a, method)| (a, Options::new().method(method).ordering(Ordering::NestedDissection)))
}

/// All that a factorisation tells of a system, once its solutions have been checked.
fn findings<T: Scalar, B: Backend>(
    on: &B,
    a: &Csr<T>,
    options: &Options,
) -> impl PartialEq + use<T, B> {
    let factors = factorize(on, a, options).unwrap();
    let solutions = [1, 5].map(|columns| {
        let b = right_sides((a.shape().0, columns), &mut Rng::with_seed(4));
        let x = solved(on, &factors, &b);
        assert!(
            backward_error(a, Operation::NonTranspose, &b, &x) < 45.0 * epsilon::<T>(),
            "{options:?}"
        );
        bits(x.as_slice())
    });
    (solutions, factors.condition().unwrap(), factors.log_determinant(on).unwrap())
}

fn large_fronts_give_the_same_bits_each_time(on: &impl Backend) {
    for (a, options) in large_systems(&mut Rng::with_seed(3)) {
        assert!(findings(on, &a, &options) == findings(on, &a, &options), "{options:?}");
    }
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    fn check<T: Scalar>(a: &Csr<T>, options: &Options) {
        let [alone, two, five] =
            [1, 2, 5].map(|threads| findings(&Cpu::with_threads(threads).unwrap(), a, options));
        assert!(alone == two && alone == five, "{options:?}");
    }
    let random = &mut Rng::with_seed(3);
    large_systems(random).for_each(|(a, options)| check(&a, &options));
    // With no matching, many pivots are put off in fronts that the threads share.
    for kind in KINDS {
        let options = Options::new().method(kind.method()).matching(false);
        check(&matrix::<f32>(kind, 900, 4, random), &options);
        check(&matrix::<Complex64>(kind, 900, 4, random), &options);
    }
}
