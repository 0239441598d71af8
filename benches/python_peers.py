"""Times the installed Python package beside SciPy, or with --gpu beside CuPy and PyTorch.

It reads the matrices in $SPARLIN_TEST_DATA/matrices, and prints the peer's time over sparlin's.
"""

import argparse
import importlib
import multiprocessing
import os
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from operator import matmul
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import sparlin
from scipy.sparse.linalg import spsolve

ROUNDS, TURN = 5, 0.02
# SciPy takes minutes or hours for these. It is stopped after so many seconds, which count as its time.
SLOW_SYSTEMS, PATIENCE = {"cage11", "G3_circuit"}, 20
MOST_TERMS_OF_A_SQUARE, LEAST_ENTRIES_ON_A_GPU = 2e8, 3e5

Call = Callable[[], Any]
Case = tuple[str, Call, list[Call]]


def least_times(calls: list[Call], wait: Call) -> list[float]:
    """The contenders take turns, and each one's least time counts."""
    least = [np.inf] * len(calls)
    for done in range(1, ROUNDS + 1):
        for number, call in enumerate(calls):
            turn = time.perf_counter()
            while (start := time.perf_counter()) < turn + TURN:
                call()
                wait()
                least[number] = min(least[number], time.perf_counter() - start)
        if max(least) * done > 3:
            break
    return least


def operands(s: Any) -> dict[str, Any]:
    random = np.random.default_rng(0).standard_normal
    return {"a vector": random(s.shape[1]), "32 columns": random((s.shape[1], 32))}


def can_square(s: Any) -> bool:
    is_square = s.shape[0] == s.shape[1]
    return bool(is_square and np.diff(s.indptr)[s.indices].sum() < MOST_TERMS_OF_A_SQUARE)


def cpu_cases(name: str, s: Any) -> Iterator[Case]:
    a = sparlin.csr(s)
    for kind, x in operands(s).items():
        assert np.allclose(a @ x, s @ x, atol=1e-9 * abs(s @ x).max())
        yield f"@ with {kind}", partial(matmul, a, x), [partial(matmul, s, x)]
        converted = partial(lambda x: sparlin.csr(s) @ x, x)
        yield f"The first @ with {kind}, from SciPy's matrix", converted, [partial(matmul, s, x)]
    if can_square(s):
        yield "@ with a sparse matrix", lambda: a @ a, [lambda: s @ s]
        yield "The same, from and to SciPy's", lambda: squared(s), [lambda: s @ s]
    has_values = len(np.unique(s.data[:1000])) > 1 or name == "10×10"
    if has_values and s.shape[0] == s.shape[1]:
        b = s @ operands(s)["a vector"]
        try:
            sparlin.solve(s, b)
        except np.linalg.LinAlgError:
            return
        ours, theirs = partial(sparlin.solve, s, b), partial(spsolve, s, b)
        if name in SLOW_SYSTEMS:
            yield "solve, where SciPy is stopped", ours, [partial(within_patience, theirs)]
        else:
            yield "solve, from SciPy's matrix", ours, [theirs]


def within_patience(call: Call) -> None:
    child = multiprocessing.get_context("fork").Process(target=call)
    child.start()
    child.join(PATIENCE)
    child.kill()


def squared(s: Any) -> Any:
    a = sparlin.csr(s)
    return (a @ a).to_scipy(copy=False)


def gpu_cases(_: str, s: Any) -> Iterator[Case]:
    import cupy
    import cupyx.scipy.sparse
    import torch

    a, of_cupy = sparlin.csr(s, device="cuda"), cupyx.scipy.sparse.csr_matrix(s)
    of_torch = torch.sparse_csr_tensor(s.indptr, s.indices, s.data, s.shape).cuda()
    for kind, given in operands(s).items():
        x, tensor = cupy.asarray(given), torch.tensor(given, device="cuda")
        assert np.allclose((a @ x).get(), s @ given, atol=1e-9 * abs(s @ given).max())
        layouts = [partial(matmul, of_cupy, it) for it in (x, cupy.asfortranarray(x))]
        yield f"CuPy: @ with {kind}", partial(matmul, a, x), list(layouts)
        yield (
            f"PyTorch: @ with {kind}",
            partial(matmul, a, tensor),
            [partial(matmul, of_torch, tensor)],
        )
    if can_square(s):
        yield "CuPy: @ with a sparse matrix", lambda: a @ a, [lambda: of_cupy @ of_cupy]
        yield "PyTorch: @ with a sparse matrix", lambda: a @ a, [lambda: of_torch @ of_torch]


def compare(title: str, matrices: dict[str, Any], is_on_gpu: bool) -> None:
    wait = importlib.import_module("cupy").cuda.Device().synchronize if is_on_gpu else int
    ratios: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for name, s in matrices.items():
        for case, ours, peers in (gpu_cases if is_on_gpu else cpu_cases)(name, s):
            ours()
            try:
                own, *others = least_times([ours, *peers], wait)
            except RuntimeError as error:
                print(f"{case}: the peer fails on {name}: {str(error)[:80]}")
                continue
            ratios[case].append((min(others) / own, name))
    print(f"\n| {title} | Matrices | Ratio | Worst |\n|---|---|---|---|")
    for case, found in ratios.items():
        mean, (worst, name) = statistics.geometric_mean(it[0] for it in found), min(found)
        print(f"| {case} | {len(found)} | {mean:.2f}× | {worst:.2f}× {name} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    is_on_gpu = parser.parse_args().gpu
    warnings.simplefilter("ignore")
    paths = sorted(Path(os.environ["SPARLIN_TEST_DATA"], "matrices").glob("*.mtx*"))
    read = {path.name.split(".")[0]: sparlin.read(path).to_scipy() * 1.0 for path in paths}
    least = LEAST_ENTRIES_ON_A_GPU if is_on_gpu else 0
    compare("The suite", {name: s for name, s in read.items() if s.nnz >= least}, is_on_gpu)
    if not is_on_gpu:
        small = scipy.sparse.diags_array([-1.0, 3.0, -2.0], offsets=[-1, 0, 1], shape=(10, 10))
        compare("A small matrix", {"10×10": small.tocsr()}, False)


main()
