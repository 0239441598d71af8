"""Memory, threads, signals and forks."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import sparlin
from problems import dense, poisson


def test_changing_scipys_arrays_changes_nothing():
    s, x = poisson(5), dense((25,))
    a, expected = sparlin.csr(s), sparlin.csr(s) @ x
    for other in (s, a.to_scipy()):
        other.indices[:], other.indptr[:], other.data[:] = 2**30, -5, np.nan
    assert np.array_equal(a @ x, expected)


def test_lent_arrays_cannot_be_changed_and_outlive_their_matrix():
    a = sparlin.csr(poisson(50))
    lent = [a.data, a.indices, a.indptr]
    del a
    gc.collect()
    assert (sp.csr_array(tuple(lent)) != poisson(50)).nnz == 0
    for array in lent:
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_forced_writes_do_not_reach_the_kernels():
    a = sparlin.csr(np.eye(3))
    shared = a.to_scipy(copy=False)
    for array in (
        a.data,
        a.indices,
        a.indptr,
        shared.indices,
        shared.indptr,
        *a.__reduce__()[1][0],
    ):
        with contextlib.suppress(ValueError):
            np.add.at(array, [1], 2**29)
    assert np.array_equal(a @ np.arange(3.0), np.arange(3.0))


@pytest.mark.parametrize("width", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("name", "place", "value"),
    [("indices", 3, -1), ("indices", 3, 25), ("indptr", 4, 2**30), ("indptr", 4, -2)]
    + [("indptr", 0, 1), ("indptr", -1, 999), ("indptr", -1, -1)],
)
def test_corrupt_arrays_are_refused(width, name, place, value):
    s = poisson(5)
    s.indices, s.indptr = s.indices.astype(width), s.indptr.astype(width)
    getattr(s, name)[place] = value
    with pytest.raises(ValueError, match="row|offset|expected"):
        sparlin.csr(s)


def test_a_wide_index_does_not_wrap_around():
    s = poisson(5)
    s.indices = s.indices.astype(np.int64) + 2**32
    with pytest.raises(ValueError, match="column"):
        sparlin.csr(s)


def test_dense_operands_are_not_copied():
    a, x = sparlin.csr(sp.eye_array(1, 50_000)), dense((50_000, 8))
    operands = [x, np.asfortranarray(x), x[:, 3], x[:, 2:6]]
    tracemalloc.start()
    for operand in operands:
        assert np.array_equal(a @ operand, operand[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000


def test_calls_release_the_lock():
    a, b, ticks, done = sparlin.csr(poisson(120)), np.ones(14_400), [], threading.Event()

    def tick():
        while not done.wait(1e-4):
            ticks.append(None)

    # With so long an interval, the ticker runs only while this thread has let go.
    usual, ticker = sys.getswitchinterval(), threading.Thread(target=tick)
    factors = sparlin.factorize(a)
    sys.setswitchinterval(100)
    ticker.start()
    try:
        for call in (lambda: a @ a, lambda: a @ b, lambda: factors.solve(b)):
            before = len(ticks)
            assert any(call() is not None and len(ticks) > before for _ in range(2000))
    finally:
        done.set()
        sys.setswitchinterval(usual)
        ticker.join()


def test_threads_share_a_matrix(device):
    a, x = sparlin.csr(poisson(60), device=device), dense((3600, 3))
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda _: (a.T @ x).tobytes() + sparlin.solve(a, x).tobytes(), range(12))
        assert len(set(results)) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: sparlin.gmres(a, b, rtol=1e-14, restart=1, maxiter=10**9),
        lambda a, b: sparlin.lsmr(a, b, 0, 0, 0, maxiter=10**9),
        lambda a, b: sparlin.eigsh(a, which="LA", tol=0),
        lambda a, b: sparlin.factorize(a, method="lu"),
        lambda a, b: sparlin.solve(a, b, method="lu"),
    ],
)
def test_ctrl_c_stops_a_long_solve(call):
    a, b, frames = sparlin.csr(poisson(56, 3)), np.ones(56**3), []

    def interrupt(_, frame):
        # A first signal that is heard inside the call leaves the call running, to hear a second.
        frames.append((frame.f_code.co_name, frame.f_lasti, id(frame)))
        if len(frames) > 1 and frames[-1] == frames[-2]:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    usual = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            call(a, b)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


def square_and_solve(a):
    return (a @ a).data.tobytes(), sparlin.solve(a, np.ones(a.shape[0])).tobytes()


def send_work(a, pipe):
    pipe.send((square_and_solve(a), sparlin.get_num_threads()))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forks_and_thread_counts():
    a, usual = sparlin.csr(poisson(150)), sparlin.get_num_threads()
    expected, context = square_and_solve(a), multiprocessing.get_context("fork")
    cores = min(3, len(os.sched_getaffinity(0)))
    for count in (1, cores):
        sparlin.set_num_threads(count)
        ours, theirs = context.Pipe()
        child = context.Process(target=send_work, args=(a, theirs), daemon=True)
        child.start()
        assert ours.poll(120) and ours.recv() == (expected, count)
        assert square_and_solve(a) == expected
    sparlin.set_num_threads(usual)
    with pytest.raises(ValueError, match="at least one"):
        sparlin.set_num_threads(0)
