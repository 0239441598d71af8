// The module's type of stored values, the type T of their sums, and its arithmetic.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/std/type_traits>

#include "collectives.cuh"

template <class R>
struct alignas(2 * sizeof(R)) Complex {
    R re, im;
};

using f32 = float;
using f64 = double;
using c32 = Complex<float>;
using c64 = Complex<double>;
using f16 = __half;
using bf16 = __nv_bfloat16;
using Stored = SCALAR;
using T = cuda::std::conditional_t<sizeof(Stored) == 2, f32, Stored>;

template <class R>
DEVICE Complex<R> operator+(Complex<R> a, Complex<R> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class R>
DEVICE Complex<R> operator-(Complex<R> a) {
    return {-a.re, -a.im};
}

template <class R>
DEVICE Complex<R> operator*(Complex<R> a, Complex<R> b) {
    return {fma(a.re, b.re, -(a.im * b.im)), fma(a.re, b.im, a.im * b.re)};
}

// coefficient·value. A real coefficient scales each part alone, so that its imaginary zero does not
// turn an infinity into NaN.
template <class R>
DEVICE R scale(R coefficient, R value) {
    return coefficient * value;
}

template <class R>
DEVICE Complex<R> scale(Complex<R> coefficient, Complex<R> value) {
    if (coefficient.im != 0) return coefficient * value;
    return {coefficient.re * value.re, coefficient.re * value.im};
}

// Smith's division. Halving leaves room to add two parts that are near the largest number.
template <class R>
DEVICE Complex<R> operator/(Complex<R> a, Complex<R> by) {
    R unit = fmax(fabs(by.re), fabs(by.im)) > 1 ? 0.5 : 1;
    Complex<R> turn = fabs(by.re) >= fabs(by.im) ? Complex<R>{unit, -unit * (by.im / by.re)}
                                                 : Complex<R>{unit * (by.re / by.im), -unit};
    R size = (by * turn).re;
    a = scale(turn, a);
    return {a.re / size, a.im / size};
}

// a·b + c. The compiler fuses nothing by itself, so the same formula always gives the same bits.
template <class R>
DEVICE R mul_add(R a, R b, R c) {
    return fma(a, b, c);
}

template <class R>
DEVICE Complex<R> mul_add(Complex<R> a, Complex<R> b, Complex<R> c) {
    return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

template <class R>
DEVICE R conjugate(R value) {
    return value;
}

template <class R>
DEVICE Complex<R> conjugate(Complex<R> value) {
    return {value.re, -value.im};
}

template <class R>
DEVICE bool is_zero(R value) {
    return value == 0;
}

template <class R>
DEVICE bool is_zero(Complex<R> value) {
    return value.re == 0 && value.im == 0;
}

DEVICE f32 real_part(f32 value) { return value; }
DEVICE f64 real_part(f64 value) { return value; }

template <class R>
DEVICE R real_part(Complex<R> value) {
    return value.re;
}

using Real = decltype(real_part(T{}));

// Whether a size has a finite reciprocal other than zero.
template <class R>
DEVICE bool is_normal(R size) {
    return size >= R(sizeof(R) == 4 ? 0x1p-126 : 0x1p-1022) && isfinite(size);
}

// Not `T{value}`, whose imaginary part nvcc 12.4 can leave undefined.
DEVICE T from_real(Real value) {
    const Real parts[2] = {value, 0};
    T whole;
    memcpy(&whole, parts, sizeof(T));
    return whole;
}

template <class R>
DEVICE c64 to_c64(R value) {
    return {f64(value), 0};
}

template <class R>
DEVICE c64 to_c64(Complex<R> value) {
    return {value.re, value.im};
}

template <class R>
DEVICE Complex<R> exchange(Complex<R> value, u32 distance) {
    return {exchange(value.re, distance), exchange(value.im, distance)};
}

// The value of one of the SIZE neighbouring lanes that this is among. The whole warp must call.
template <u32 SIZE = WARP, class R>
DEVICE R from_lane(R value, u32 lane) {
    return __shfl_sync(ALL_LANES, value, lane, SIZE);
}

template <u32 SIZE = WARP, class R>
DEVICE Complex<R> from_lane(Complex<R> value, u32 lane) {
    return {from_lane<SIZE>(value.re, lane), from_lane<SIZE>(value.im, lane)};
}

// α or β: at a device address if there is one, and otherwise by value.
struct Coefficient {
    const T* address;
    u64 words[2];

    // For one that is known to have no address.
    DEVICE T value() const {
        T given;
        memcpy(&given, words, sizeof(T));
        return given;
    }

    DEVICE T get() const { return address ? *address : value(); }
};

// α·sum + β·old, where a zero coefficient leaves its term unread.
DEVICE Stored blend(T alpha, T sum, T beta, const Stored* old) {
    T scaled = is_zero(alpha) ? T{} : scale(alpha, sum);
    return Stored(is_zero(beta) ? scaled : scaled + scale(beta, T(*old)));
}
