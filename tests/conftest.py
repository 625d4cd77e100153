import os
from pathlib import Path

import pytest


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
