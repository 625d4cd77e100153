import os
from pathlib import Path

import pytest

# There is a process for each core, and idle threads of these libraries would spin on the others'.
os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import ONNX Runtime before Keepsight does


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the long tests of heavy networks")


@pytest.fixture
def all_tests(request):
    if not request.config.getoption("--all"):
        pytest.skip("it runs with --all")


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("KEEPSIGHT_DATA"):
        pytest.skip("KEEPSIGHT_DATA is not set")
    return Path(os.environ["KEEPSIGHT_DATA"])


@pytest.fixture(scope="session")
def hub():
    """Skips a test that needs pretrained weights where they can be neither found nor fetched."""
    from keepsight.core.errors import InputError
    from keepsight.networks.graph import SAM2
    from keepsight.networks.weights import find_weights

    try:
        find_weights(SAM2.format("tiny"))
    except InputError as error:
        pytest.skip(str(error))
