import pytest
import sparlin
from hypothesis import HealthCheck, settings

settings.register_profile(
    "steady",
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("steady")

NO_GPU = pytest.mark.skipif(sparlin.gpu_count() == 0, reason="needs a GPU")


@pytest.fixture(scope="session", params=["cpu", pytest.param("cuda", marks=NO_GPU)])
def device(request):
    return request.param
