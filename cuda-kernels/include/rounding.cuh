// Taking results in double precision to other types.
#pragma once

#include "scalar.cuh"

constexpr bool IS_COMPLEX = sizeof(Real) < sizeof(T);

template <class R>
DEVICE void round_into(c64 value, R& to) {
    to = R(value.re);
}

template <class R>
DEVICE void round_into(c64 value, Complex<R>& to) {
    to = {R(value.re), R(value.im)};
}
