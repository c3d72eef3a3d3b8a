import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("testbed")

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.setdefault("OMP_NUM_THREADS", "1")
HUB = TemporaryDirectory()  # the hub's client reads these as it is imported
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=HUB.name)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def stand_in_for_the_default_model():
    from testbed.tiny_encoder import fill_hub_cache

    with HUB:
        fill_hub_cache(Path(HUB.name))
        yield
