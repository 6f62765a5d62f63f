import shutil

import pytest

from tests.run.harness import HERE, run


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The folder of an unbroken serial run of the tiny card."""
    folder = tmp_path_factory.mktemp("reference")
    job = run("run", HERE / "tiny.yaml", "-o", folder)
    assert job.returncode == 0, job.stderr
    return folder


@pytest.fixture
def finished(reference, tmp_path):
    """A copy of the reference that a test may change."""
    return shutil.copytree(reference, tmp_path / "finished")
