"""Sets up and times SciPy or GraphBLAS, as `python.rs` asks on standard input."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from numpy.typing import NDArray

Call = Callable[[], Any]
Request = dict[str, Any]


def read_array(dtype: str, count: int) -> NDArray[Any]:
    array = np.empty(count, dtype)
    sys.stdin.buffer.readinto(array.view(np.uint8).data)  # type: ignore[union-attr]
    return array


def read_operand(header: Request) -> Any:
    rows, cols = header["shape"]
    if "nnz" not in header:
        elements = read_array(header["dtype"], rows * cols)
        return elements.reshape((rows, cols), order=header["order"])
    offsets = read_array("int32", rows + 1)
    columns = read_array("int32", header["nnz"])
    values = read_array(header["dtype"], header["nnz"])
    return scipy.sparse.csr_array((values, columns, offsets), shape=(rows, cols))


def scipy_call(request: Request, operands: list[Any], _threads: int) -> Call | None:
    if request["case"] == "read":
        return lambda: scipy.sparse.csr_array(scipy.io.mmread(request["path"]))
    if request["case"] == "masked":
        return None
    a, b = operands
    if request["case"] == "multiply":
        return lambda: a @ b
    if request["case"] == "sum":
        return lambda: a + b
    if request["case"] == "solve":
        by_columns = a.tocsc()
        return lambda: scipy.sparse.linalg.spsolve_triangular(by_columns, b)

    def product() -> Any:
        c = a @ b
        c.sort_indices()
        return c

    return product


def graphblas_call(request: Request, operands: list[Any], threads: int) -> Call | None:
    import graphblas as gb

    if request["case"] in ("read", "solve"):
        return None
    gb.ss.config["nthreads"] = threads
    a = gb.io.from_scipy_sparse(operands[0])
    if request["case"] == "masked":
        # It scatters along the rows, or takes dot products if it is handed the columns.
        ways = [
            lambda b=b: a.mxm(b, gb.semiring.plus_times).new(mask=a.S).wait()
            for b in (a, a.T.new().wait().T)
        ]
        return min(ways, key=lambda way: least_time(way, 0.3))
    if request["case"] != "multiply":
        b = gb.io.from_scipy_sparse(operands[1])
        if request["case"] == "sum":
            return lambda: a.ewise_add(b, gb.binary.plus).new().wait()
        return lambda: a.mxm(b, gb.semiring.plus_times).new().wait()

    # Adding to a full matrix is its fastest way, and spares it the clearing.
    dense = operands[1]
    full = gb.Matrix.ss.import_fullr if dense.flags.c_contiguous else gb.Matrix.ss.import_fullc
    x = full(dense)
    y = full(np.zeros_like(dense, shape=(a.nrows, x.ncols)))

    def multiply() -> Any:
        y(accum=gb.binary.plus) << a.mxm(x, gb.semiring.plus_times)
        return y.wait()

    return multiply


def digest(result: Any) -> NDArray[np.float64]:
    """The same as `digest.rs` computes."""
    if hasattr(result, "to_csr"):
        offsets, columns, values = result.to_csr()
        result = scipy.sparse.csr_array((values, columns, offsets), shape=result.shape)
    weights = 1 + np.arange(result.shape[1]) * 37 % 101 / 101
    return np.asarray(result @ weights, np.complex128).view(np.float64)


def least_time(call: Call, turn: float) -> float:
    least, end = np.inf, time.perf_counter() + turn
    while time.perf_counter() < end:
        start = time.perf_counter()
        result = call()
        least = min(least, time.perf_counter() - start)
        del result
    return least


def main() -> None:
    set_up = {"SciPy": scipy_call, "GraphBLAS": graphblas_call}[sys.argv[1]]
    call = None
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        if call and "turn" in request:
            answer = np.array([least_time(call, request["turn"])])
        else:
            call = None
            operands = [read_operand(header) for header in request["operands"]]
            call = set_up(request, operands, int(sys.argv[2]))
            answer = digest(call()) if call else np.empty(0)
        sys.stdout.buffer.write(np.uint64(answer.size).tobytes() + answer.tobytes())
        sys.stdout.buffer.flush()


main()
