//! Matrices.

use sparlin::{Blas, Descriptor, Diagonal, Operation, Scalar, Side, Triangle};

use crate::ON;
use crate::arguments::{
    Array, Checked, applied, diagonal, done, operation, side, size, triangle, turned,
};

export! {
    [s d c z] "gemm" (transa: &u8, transb: &u8, m: &i32, n: &i32, k: &i32, alpha: &T, a: Array<T>,
                      lda: &i32, b: Array<T>, ldb: &i32, beta: &T, c: Array<T>, ldc: &i32) {
        let (of_a, of_b) = (operation(transa, 1)?, operation(transb, 2)?);
        let (m, n, k) = (size(m, 3)?, size(n, 4)?, size(k, 5)?);
        let (a, b) = (a.matrix(turned(of_a, (m, k)), lda, 8)?, b.matrix(turned(of_b, (k, n)), ldb, 10)?);
        let (mut c, a, b) = (c.matrix((m, n), ldc, 13)?.load(), a.load(), b.load());
        done(ON.gemm(*alpha, applied!(of_a, a.view()), applied!(of_b, b.view()), *beta, c.view_mut()))
    }
}

macro_rules! mirrored_products {
    ($($letters:tt $name:literal $kind:ident;)*) => {export! {$(
        $letters $name (lr: &u8, uplo: &u8, m: &i32, n: &i32, alpha: &T, a: Array<T>, lda: &i32,
                        b: Array<T>, ldb: &i32, beta: &T, c: Array<T>, ldc: &i32) {
            let (side, descriptor) = (side(lr, 1)?, Descriptor::$kind(triangle(uplo, 2)?, Diagonal::Stored));
            let shape = (size(m, 3)?, size(n, 4)?);
            let order = if side == Side::Left { shape.0 } else { shape.1 };
            let (a, b) = (a.matrix((order, order), lda, 7)?, b.matrix(shape, ldb, 9)?);
            let (mut c, a, b) = (c.matrix(shape, ldc, 12)?.load(), a.load(), b.load());
            let (a, b) = (a.view().described(descriptor), b.view().described(Descriptor::General));
            let (left, right) = if side == Side::Left { (a, b) } else { (b, a) };
            done(ON.gemm(*alpha, left, right, *beta, c.view_mut()))
        }
    )*}};
}

mirrored_products! {
    [s d c z] "symm" Symmetric;
    [c z] "hemm" Hermitian;
}

macro_rules! triangles {
    ($($name:literal $call:ident;)*) => {export! {$(
        [s d c z] $name (lr: &u8, uplo: &u8, trans: &u8, diag: &u8, m: &i32, n: &i32, alpha: &T,
                         a: Array<T>, lda: &i32, b: Array<T>, ldb: &i32) {
            let (side, stored, op) = (side(lr, 1)?, triangle(uplo, 2)?, operation(trans, 3)?);
            let (diagonal, shape) = (diagonal(diag, 4)?, (size(m, 5)?, size(n, 6)?));
            let order = if side == Side::Left { shape.0 } else { shape.1 };
            let a = a.matrix((order, order), lda, 9)?;
            let (mut b, a) = (b.matrix(shape, ldb, 11)?.load(), a.load());
            // sparlin names the triangle of op(A).
            let is_lower = (stored == Triangle::Lower) == (op == Operation::NonTranspose);
            let triangle = if is_lower { Triangle::Lower } else { Triangle::Upper };
            done(ON.$call(side, triangle, diagonal, *alpha, applied!(op, a.view()), b.view_mut()))
        }
    )*}};
}

triangles! {
    "trmm" trmm;
    "trsm" trsm;
}

/// With its leading dimension.
type SecondFactor<'a, T> = Option<(Array<T>, &'a i32)>;

/// An update of rank k, or with B of rank 2k.
fn update<T: Scalar>(
    is_hermitian: bool,
    (uplo, trans, n, k): (&u8, &u8, &i32, &i32),
    (alpha, a, lda, b): (T, Array<T>, &i32, SecondFactor<'_, T>),
    (beta, c, ldc): (T, Array<T>, &i32),
) -> Checked<()> {
    let (triangle, op) = (triangle(uplo, 1)?, operation(trans, 2)?);
    let refused = if is_hermitian { Operation::Transpose } else { Operation::ConjugateTranspose };
    if T::IS_COMPLEX && op == refused {
        return Err(2);
    }
    let (n, k) = (size(n, 3)?, size(k, 4)?);
    let a = a.matrix(turned(op, (n, k)), lda, 7)?;
    let b = b.map(|(b, ldb)| b.matrix(turned(op, (n, k)), ldb, 9)).transpose()?;
    let c = c.matrix((n, n), ldc, if b.is_some() { 12 } else { 10 })?;
    // BLAS then leaves the diagonal's imaginary part, which sparlin always clears.
    if is_hermitian && (alpha.is_zero() || k == 0) && beta.is_one() {
        return Ok(());
    }
    let (a, b, mut c, real) =
        (a.load(), b.map(|it| it.load()), c.load(), |it: T| it.to_complex64().re);
    let (a, b, c) =
        (applied!(op, a.view()), b.as_ref().map(|b| applied!(op, b.view())), c.view_mut());
    done(match (b, is_hermitian) {
        (None, false) => ON.syrk(triangle, alpha, a, beta, c),
        (None, true) => ON.herk(triangle, real(alpha), a, real(beta), c),
        (Some(b), false) => ON.syr2k(triangle, alpha, a, b, beta, c),
        (Some(b), true) => ON.her2k(triangle, alpha, a, b, real(beta), c),
    })
}

macro_rules! updates {
    ($($letters:tt $real:ident $is_hermitian:literal $once:literal $twice:literal;)*) => {export! {$(
        $letters $once (uplo: &u8, trans: &u8, n: &i32, k: &i32, alpha: &$real, a: Array<T>,
                        lda: &i32, beta: &$real, c: Array<T>, ldc: &i32) {
            let [alpha, beta] = [alpha, beta].map(|it| T::from_complex64(it.to_complex64()));
            update($is_hermitian, (uplo, trans, n, k), (alpha, a, lda, None), (beta, c, ldc))
        }
        $letters $twice (uplo: &u8, trans: &u8, n: &i32, k: &i32, alpha: &T, a: Array<T>, lda: &i32,
                         b: Array<T>, ldb: &i32, beta: &$real, c: Array<T>, ldc: &i32) {
            let beta = T::from_complex64(beta.to_complex64());
            update($is_hermitian, (uplo, trans, n, k), (*alpha, a, lda, Some((b, ldb))), (beta, c, ldc))
        }
    )*}};
}

updates! {
    [s d c z] T false "syrk" "syr2k";
    [c] f32 true "herk" "her2k";
    [z] f64 true "herk" "her2k";
}
