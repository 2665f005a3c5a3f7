from hypothesis import HealthCheck, settings

from imitari.abm.kernels import prepare

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Once, before the workers of pytest-xdist start, so that they find the cache filled.
    prepare()
