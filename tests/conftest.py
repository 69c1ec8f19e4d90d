import os

import pytest
import real_data


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material that lies beside the repository."""
    if not real_data.SHARED.is_dir():
        message = "../shared, with the reference values and real data, is not there"
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
    return real_data.SHARED


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"
