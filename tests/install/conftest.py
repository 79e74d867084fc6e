import pytest

from installing import ROOT, run_command


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Returns an install prefix that was moved after installation."""
    directory = tmp_path_factory.mktemp("install")
    run_command(ROOT / "tools/dev", "install", "first", "--java", cwd=directory)
    return (directory / "first").rename(directory / "moved here")
