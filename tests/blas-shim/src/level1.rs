//! Vectors.

use sparlin::{Blas, Rotation, Scalar, rotmg};

use crate::ON;
use crate::arguments::{Array, Loaded, done};

fn load<T: Scalar>(n: &i32, x: Array<T>, step: &i32) -> Loaded<T> {
    x.vector(*n.max(&0) as usize, step, 0).unwrap().load()
}

macro_rules! norms {
    ($($letter:ident $real:ident $norm:literal $sum:literal;)*) => {$(
        export!(@named ($norm) $letter (n: &i32, x: Array<T>, step: &i32) ($real) {
            ON.nrm2(load(n, x, step).view()).unwrap() as $real
        });
        export!(@named ($sum) $letter (n: &i32, x: Array<T>, step: &i32) ($real) {
            ON.asum(load(n, x, step).view()).unwrap() as $real
        });
    )*};
}

norms! {
    s f32 "snrm2_" "sasum_";
    d f64 "dnrm2_" "dasum_";
    c f32 "scnrm2_" "scasum_";
    z f64 "dznrm2_" "dzasum_";
}

export! {
    [s d c z] "axpy" (n: &i32, alpha: &T, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32) {
        done(ON.axpy(*alpha, load(n, x, incx).view(), load(n, y, incy).view_mut()))
    }
    [s d c z] "copy" (n: &i32, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32) {
        // With no increments BLAS copies one element again and again, which no view can express.
        let [n, incx, incy] = if (*incx, *incy) == (0, 0) { [n.min(&1), &1, &1] } else { [n, incx, incy] };
        done(ON.copy(load(n, x, incx).view(), load(n, y, incy).view_mut()))
    }
    [s d c z] "swap" (n: &i32, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32) {
        done(ON.swap(load(n, x, incx).view_mut(), load(n, y, incy).view_mut()))
    }
    [s d c z] "scal" (n: &i32, alpha: &T, x: Array<T>, incx: &i32) {
        done(ON.scal(*alpha, load(n, x, incx).view_mut()))
    }
    [c] "sscal" (n: &i32, alpha: &f32, x: Array<T>, incx: &i32) {
        done(ON.scal(T::from(*alpha), load(n, x, incx).view_mut()))
    }
    [z] "dscal" (n: &i32, alpha: &f64, x: Array<T>, incx: &i32) {
        done(ON.scal(T::from(*alpha), load(n, x, incx).view_mut()))
    }
    [s d] "dot" (n: &i32, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32) -> T {
        ON.dot(load(n, x, incx).view(), load(n, y, incy).view()).unwrap()
    }
    [c z] "dotu" (n: &i32, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32) -> T {
        ON.dot(load(n, x, incx).view(), load(n, y, incy).view()).unwrap()
    }
    [c z] "dotc" (n: &i32, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32) -> T {
        ON.dotc(load(n, x, incx).view(), load(n, y, incy).view()).unwrap()
    }
    [d] "sdot" (n: &i32, x: Array<f32>, incx: &i32, y: Array<f32>, incy: &i32) -> f64 {
        ON.dsdot(load(n, x, incx).view(), load(n, y, incy).view()).unwrap()
    }
    [s] "dsdot" (n: &i32, start: &T, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32) -> T {
        ON.sdsdot(*start, load(n, x, incx).view(), load(n, y, incy).view()).unwrap()
    }
    [is id ic iz] "amax" (n: &i32, x: Array<T>, incx: &i32) -> i32 {
        ON.iamax(load(n, x, incx).view()).unwrap().map_or(0, |row| row as i32 + 1)
    }
    [s d] "rot" (n: &i32, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32, c: &T, s: &T) {
        let rotation = Rotation::new(c.to_complex64().re, *s);
        done(ON.rot(rotation, load(n, x, incx).view_mut(), load(n, y, incy).view_mut()))
    }
    [s d] "rotg" (a: &mut T, b: &mut T, c: &mut T, s: &mut T) -> () {
        let (rotation, r) = Rotation::rotg(*a, *b);
        (*c, *s) = (T::from_complex64(rotation.c.into()), rotation.s);
        // BLAS leaves one number from which both can be found again.
        *b = if a.abs() > b.abs() || r == 0.0 { *s } else if *c != 0.0 { c.recip() } else { 1.0 };
        *a = r;
    }
    // BLAS lists H by columns, after a flag that says which of its elements are implied.
    [s d] "rotm" (n: &i32, x: Array<T>, incx: &i32, y: Array<T>, incy: &i32, listed: &[T; 5]) {
        let [flag, a, c, b, d] = *listed;
        let h = match flag as i32 {
            -2 => [[1.0, 0.0], [0.0, 1.0]],
            0 => [[1.0, b], [c, 1.0]],
            1 => [[a, 1.0], [-1.0, d]],
            _ => [[a, b], [c, d]],
        };
        done(ON.rotm(h, load(n, x, incx).view_mut(), load(n, y, incy).view_mut()))
    }
    [s d] "rotmg" (first: &mut T, second: &mut T, x: &mut T, y: &T, listed: &mut [T; 5]) -> () {
        let mut weights = [*first, *second];
        match rotmg(&mut weights, x, *y).unwrap() {
            [[1.0, 0.0], [0.0, 1.0]] => listed[0] = -2.0,
            [[a, 1.0], [-1.0, d]] => (listed[0], listed[1], listed[4]) = (1.0, a, d),
            [[1.0, b], [c, 1.0]] => (listed[0], listed[2], listed[3]) = (0.0, c, b),
            [[a, b], [c, d]] => *listed = [-1.0, a, c, b, d],
        }
        [*first, *second] = weights;
    }
}
