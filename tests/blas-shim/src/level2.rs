//! A matrix and vectors.

use sparlin::{Blas, Descriptor, Diagonal, Layout, Operation, Scalar, Triangle};

use crate::ON;
use crate::arguments::{
    Array, Checked, Operand, applied, diagonal, done, operation, size, triangle, turned,
};

#[derive(Clone, Copy)]
enum Storage {
    Full,
    Banded((usize, usize), (usize, usize)),
    Packed(usize, Triangle),
}

macro_rules! structured {
    ($storage:expr, $view:expr) => {
        match $storage {
            Storage::Full => $view.described(Descriptor::General),
            Storage::Banded(shape, reach) => $view.banded(shape, reach).unwrap(),
            Storage::Packed(n, triangle) => $view.packed(n, triangle, Layout::ColumnMajor).unwrap(),
        }
    };
}

type Stored<T> = (Storage, Operand<T>);

/// The side of a square matrix, and its triangle.
#[derive(Clone, Copy)]
struct Half(usize, Triangle);

impl Half {
    fn new(uplo: &u8, n: &i32, n_at: i32) -> Checked<Self> {
        let triangle = triangle(uplo, 1)?;
        Ok(Self(size(n, n_at)?, triangle))
    }

    fn full<T: Scalar>(self, a: Array<T>, lda: &i32, at: i32) -> Checked<Stored<T>> {
        Ok((Storage::Full, a.matrix((self.0, self.0), lda, at)?))
    }

    fn banded<T: Scalar>(self, k: usize, a: Array<T>, lda: &i32, at: i32) -> Checked<Stored<T>> {
        let reach = if self.1 == Triangle::Lower { (k, 0) } else { (0, k) };
        Ok((Storage::Banded((self.0, self.0), reach), a.matrix((k + 1, self.0), lda, at)?))
    }

    fn packed<T: Scalar>(self, a: Array<T>) -> Checked<Stored<T>> {
        Ok((Storage::Packed(self.0, self.1), a.vector(self.0 * (self.0 + 1) / 2, &1, 0)?))
    }

    fn hermitian(self) -> Descriptor {
        Descriptor::Hermitian(self.1, Diagonal::Stored)
    }
}

/// The arguments that end every product, and the position of the first increment.
type Vectors<'a, T> = (Array<T>, &'a i32, &'a T, Array<T>, &'a i32, i32);

fn multiply<T: Scalar>(
    (op, descriptor, shape): (Operation, Descriptor, (usize, usize)),
    (alpha, (storage, a)): (&T, Stored<T>),
    (x, incx, beta, y, incy, at): Vectors<'_, T>,
) -> Checked<()> {
    let (rows, cols) = turned(op, shape);
    let (x, y) = (x.vector(cols, incx, at)?, y.vector(rows, incy, at + 3)?);
    // BLAS leaves y as it is after an empty sum, where sparlin follows the formula.
    if cols == 0 {
        return Ok(());
    }
    let a = a.load();
    let a = applied!(op, structured!(storage, a.view()).described(descriptor));
    done(ON.gemv(*alpha, a, x.load().view(), *beta, y.load().view_mut()))
}

fn multiply_hermitian<T: Scalar>(
    half: Half,
    a: (&T, Stored<T>),
    vectors: Vectors<'_, T>,
) -> Checked<()> {
    multiply((Operation::NonTranspose, half.hermitian(), (half.0, half.0)), a, vectors)
}

fn apply_triangle<T: Scalar>(
    inverts: bool,
    (half, trans, diag): (Half, &u8, &u8),
    (storage, a): Stored<T>,
    (x, incx, at): (Array<T>, &i32, i32),
) -> Checked<()> {
    let (op, descriptor) =
        (operation(trans, 2)?, Descriptor::Triangular(half.1, diagonal(diag, 3)?));
    let (mut x, a) = (x.vector(half.0, incx, at)?.load(), a.load());
    let a = applied!(op, structured!(storage, a.view()).described(descriptor));
    done(if inverts { ON.trsv(a, x.view_mut()) } else { ON.trmv(a, x.view_mut()) })
}

fn update<T: Scalar>(
    (half, alpha): (Half, T),
    x: Operand<T>,
    y: Option<Operand<T>>,
    (storage, a): Stored<T>,
) -> Checked<()> {
    let (x, mut a) = (x.load(), a.load());
    let a = structured!(storage, a.view_mut()).described(half.hermitian());
    done(match y {
        Some(y) => ON.syr2(alpha, x.view(), y.load().view(), a),
        None => ON.syr(alpha, x.view(), a),
    })
}

export! {
    [s d c z] "gemv" (trans: &u8, m: &i32, n: &i32, alpha: &T, a: Array<T>, lda: &i32,
                      x: Array<T>, incx: &i32, beta: &T, y: Array<T>, incy: &i32) {
        let (op, shape) = (operation(trans, 1)?, (size(m, 2)?, size(n, 3)?));
        let a = (Storage::Full, a.matrix(shape, lda, 6)?);
        multiply((op, Descriptor::General, shape), (alpha, a), (x, incx, beta, y, incy, 8))
    }
    [s d c z] "gbmv" (trans: &u8, m: &i32, n: &i32, kl: &i32, ku: &i32, alpha: &T, a: Array<T>,
                      lda: &i32, x: Array<T>, incx: &i32, beta: &T, y: Array<T>, incy: &i32) {
        let (op, shape) = (operation(trans, 1)?, (size(m, 2)?, size(n, 3)?));
        let reach = (size(kl, 4)?, size(ku, 5)?);
        let a = (Storage::Banded(shape, reach), a.matrix((reach.0 + reach.1 + 1, shape.1), lda, 8)?);
        multiply((op, Descriptor::General, shape), (alpha, a), (x, incx, beta, y, incy, 10))
    }
}

macro_rules! outer_products {
    ($($letters:tt $name:literal $call:ident;)*) => {export! {$(
        $letters $name (m: &i32, n: &i32, alpha: &T, x: Array<T>, incx: &i32, y: Array<T>,
                        incy: &i32, a: Array<T>, lda: &i32) {
            let shape = (size(m, 1)?, size(n, 2)?);
            let (x, y) = (x.vector(shape.0, incx, 5)?, y.vector(shape.1, incy, 7)?);
            let a = a.matrix(shape, lda, 9)?;
            done(ON.$call(*alpha, x.load().view(), y.load().view(), a.load().view_mut()))
        }
    )*}};
}

outer_products! {
    [s d] "ger" ger;
    [c z] "geru" ger;
    [c z] "gerc" gerc;
}

macro_rules! triangles {
    ($($inverts:literal $full:literal $banded:literal $packed:literal;)*) => {export! {$(
        [s d c z] $full (uplo: &u8, trans: &u8, diag: &u8, n: &i32, a: Array<T>, lda: &i32,
                         x: Array<T>, incx: &i32) {
            let half = Half::new(uplo, n, 4)?;
            apply_triangle($inverts, (half, trans, diag), half.full(a, lda, 6)?, (x, incx, 8))
        }
        [s d c z] $banded (uplo: &u8, trans: &u8, diag: &u8, n: &i32, k: &i32, a: Array<T>,
                           lda: &i32, x: Array<T>, incx: &i32) {
            let half = Half::new(uplo, n, 4)?;
            let a = half.banded(size(k, 5)?, a, lda, 7)?;
            apply_triangle($inverts, (half, trans, diag), a, (x, incx, 9))
        }
        [s d c z] $packed (uplo: &u8, trans: &u8, diag: &u8, n: &i32, a: Array<T>, x: Array<T>,
                           incx: &i32) {
            let half = Half::new(uplo, n, 4)?;
            apply_triangle($inverts, (half, trans, diag), half.packed(a)?, (x, incx, 7))
        }
    )*}};
}

triangles! {
    false "trmv" "tbmv" "tpmv";
    true "trsv" "tbsv" "tpsv";
}

/// A real symmetric matrix is Hermitian too. An α that must be real is passed as one.
macro_rules! hermitian {
    ($($letters:tt $real:ident: $mv:literal $bmv:literal $pmv:literal $r:literal $pr:literal $r2:literal $pr2:literal;)*) => {export! {$(
        $letters $mv (uplo: &u8, n: &i32, alpha: &T, a: Array<T>, lda: &i32, x: Array<T>,
                      incx: &i32, beta: &T, y: Array<T>, incy: &i32) {
            let half = Half::new(uplo, n, 2)?;
            multiply_hermitian(half, (alpha, half.full(a, lda, 5)?), (x, incx, beta, y, incy, 7))
        }
        $letters $bmv (uplo: &u8, n: &i32, k: &i32, alpha: &T, a: Array<T>, lda: &i32, x: Array<T>,
                       incx: &i32, beta: &T, y: Array<T>, incy: &i32) {
            let half = Half::new(uplo, n, 2)?;
            let a = half.banded(size(k, 3)?, a, lda, 6)?;
            multiply_hermitian(half, (alpha, a), (x, incx, beta, y, incy, 8))
        }
        $letters $pmv (uplo: &u8, n: &i32, alpha: &T, a: Array<T>, x: Array<T>, incx: &i32,
                       beta: &T, y: Array<T>, incy: &i32) {
            let half = Half::new(uplo, n, 2)?;
            multiply_hermitian(half, (alpha, half.packed(a)?), (x, incx, beta, y, incy, 6))
        }
        $letters $r (uplo: &u8, n: &i32, alpha: &$real, x: Array<T>, incx: &i32, a: Array<T>, lda: &i32) {
            let half = Half::new(uplo, n, 2)?;
            let alpha = T::from_complex64(alpha.to_complex64());
            update((half, alpha), x.vector(half.0, incx, 5)?, None, half.full(a, lda, 7)?)
        }
        $letters $pr (uplo: &u8, n: &i32, alpha: &$real, x: Array<T>, incx: &i32, a: Array<T>) {
            let half = Half::new(uplo, n, 2)?;
            let alpha = T::from_complex64(alpha.to_complex64());
            update((half, alpha), x.vector(half.0, incx, 5)?, None, half.packed(a)?)
        }
        $letters $r2 (uplo: &u8, n: &i32, alpha: &T, x: Array<T>, incx: &i32, y: Array<T>,
                      incy: &i32, a: Array<T>, lda: &i32) {
            let half = Half::new(uplo, n, 2)?;
            let (x, y) = (x.vector(half.0, incx, 5)?, y.vector(half.0, incy, 7)?);
            update((half, *alpha), x, Some(y), half.full(a, lda, 9)?)
        }
        $letters $pr2 (uplo: &u8, n: &i32, alpha: &T, x: Array<T>, incx: &i32, y: Array<T>,
                       incy: &i32, a: Array<T>) {
            let half = Half::new(uplo, n, 2)?;
            let (x, y) = (x.vector(half.0, incx, 5)?, y.vector(half.0, incy, 7)?);
            update((half, *alpha), x, Some(y), half.packed(a)?)
        }
    )*}};
}

hermitian! {
    [s d] T: "symv" "sbmv" "spmv" "syr" "spr" "syr2" "spr2";
    [c] f32: "hemv" "hbmv" "hpmv" "her" "hpr" "her2" "hpr2";
    [z] f64: "hemv" "hbmv" "hpmv" "her" "hpr" "her2" "hpr2";
}
