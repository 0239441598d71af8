"""Arrays on a GPU are used where they are, and on their own stream."""

import numpy as np
import pytest
import sparlin
from problems import assert_close, dense, poisson

pytestmark = pytest.mark.skipif(sparlin.gpu_count() == 0, reason="needs a GPU")


def test_cupy():
    cupy, sparse = pytest.importorskip("cupy"), pytest.importorskip("cupyx.scipy.sparse")
    s, given = poisson(100), dense((10_000, 8))
    a, x = sparlin.csr(sparse.csr_matrix(s)), cupy.asarray(given)
    for operand in (x, cupy.asfortranarray(x), x[:, 0], x[::-1], x.astype(np.complex64)):
        assert_close((a.T @ operand).get(), s.T @ operand.get())
    solution, info = sparlin.cg(a, x, M=sparlin.amg(a), rtol=1e-10)
    assert info == 0 and cupy.allclose(solution, sparlin.solve(a, x), atol=1e-6)
    with pytest.raises(ValueError, match="move it"):
        a.to("cpu") @ x

    busy, zeros = cupy.ones((6000, 6000)), cupy.zeros_like(x)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        zeros += x * (busy @ busy)[0, 0] / 6000
        assert_close((a @ zeros).get(), s @ given)


def test_torch():
    torch = pytest.importorskip("torch")
    s, given = poisson(100), dense((10_000, 8))
    a, x = sparlin.csr(s, device="cuda"), torch.tensor(given, device="cuda")
    late, stream = a @ x * 0, torch.cuda.Stream()
    with torch.cuda.stream(stream):
        a @ late
        torch.cuda.synchronize()
        torch.cuda._sleep(10**9)
        y = a @ late.copy_(x)
        assert not stream.query()
        assert_close(y.numpy(force=True), s @ given)
