"""PyTorch's tensors, and gradients."""

import numpy as np
import pytest
import sparlin
from problems import assert_close, dense, regular, scattered

torch = pytest.importorskip("torch")
matmul = pytest.importorskip("sparlin.torch").matmul


def tensor(shape, dtype, device, seed=0):
    return torch.tensor(dense(shape, dtype, seed), device=device, requires_grad=True)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("width", [(), (3,)])
def test_gradients(device, dtype, width):
    s = scattered((9, 7), dtype)
    a, x = sparlin.csr(s.T, device=device).T, tensor((7, *width), dtype, device)
    values = tensor((s.nnz,), dtype, device, 1)
    assert torch.autograd.gradcheck(lambda values, x: matmul(a, x, values), (values, x))
    assert torch.autograd.gradcheck(lambda x: matmul(a, x), (x,))
    assert torch.autograd.gradgradcheck(lambda x: matmul(a, x), (x,))
    s.data = dense((s.nnz,), dtype, 1)
    assert_close(matmul(a, x, values).numpy(force=True), s @ x.numpy(force=True))


@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr])
def test_a_sparse_tensor_gets_its_gradient(device, layout):
    full, x = (
        torch.tensor(scattered((9, 7)).toarray(), device=device),
        tensor((7, 2), float, device),
    )
    a = full.to_sparse(layout=layout).requires_grad_()
    matmul(a, x).square().sum().backward()
    torch.testing.assert_close(a.grad.to_dense(), 2 * (full @ x) @ x.T * (full != 0))


def test_tensors_in_and_out(device):
    s, x = regular(30, np.complex64), tensor((30, 4), np.complex64, device).detach()
    a = sparlin.csr(s, device=device)
    for operand in (x, x.T.contiguous().T, x[:, 1], x[:, ::2], x.conj(), x.conj().imag):
        given = operand.numpy(force=True)
        assert (a @ operand).device == x.device
        assert_close((a @ operand).numpy(force=True), s @ given)
        assert_close((a @ sparlin.solve(a, operand)).numpy(force=True), given.astype(np.complex64))
    assert sparlin.gmres(a, x[:, 0])[0].device == x.device
    with pytest.raises(TypeError, match="gradient"):
        a @ x.requires_grad_()
