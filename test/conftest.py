import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def runner(root):
    return Path(os.environ.get("SEGOPS_RUN", root / "build/bin/segops-run"))


@pytest.fixture
def rng(request):
    """Seeded by the test's name and by SEGOPS_SEED, which is 0 unless set."""
    return np.random.default_rng(
        [int(os.environ.get("SEGOPS_SEED", 0)), *request.node.name.encode()]
    )
