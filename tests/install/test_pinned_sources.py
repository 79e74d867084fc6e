"""Outside Debian, a dependency is the tree of a pinned commit, here of a local repository."""

import re
import subprocess
import tarfile
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2] / "cmake/Sources.cmake"


def run_git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(
        ["git", *identity, *arguments], cwd=repository, text=True
    ).strip()


def commit_file(repository, text):
    (repository / "file").write_text(text)
    run_git(repository, "add", "file")
    run_git(repository, "commit", "--message", text)
    return run_git(repository, "rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    run_git(tmp_path, "init", "--quiet", "upstream")
    return tmp_path / "upstream"


def archive_commit(repository, commit):
    script = repository.with_name("fetch.cmake")
    archive = repository.with_name("source.tar")
    script.write_text(
        f'include("{SOURCES}")\n_twite_archive_commit({repository.as_uri()} {commit} "{archive}")\n'
    )
    return subprocess.run(["cmake", "-P", script], capture_output=True, text=True), archive


def test_pinned_commit_is_fetched_after_upstream_has_moved(repository):
    commit = commit_file(repository, "pinned")
    commit_file(repository, "newer")
    result, archive = archive_commit(repository, commit)
    assert result.returncode == 0, result.stderr
    with tarfile.open(archive) as files:
        assert files.extractfile("source/file").read() == b"pinned"


@pytest.mark.parametrize(
    ("commit", "message"),
    [("1" * 40, "Cannot fetch commit"), ("HEAD", "not a full commit"), ("abc1234", "not a full")],
)
def test_absent_or_abbreviated_commit_is_rejected(repository, commit, message):
    commit_file(repository, "other")
    result, archive = archive_commit(repository, commit)
    assert result.returncode != 0
    assert message in result.stderr
    assert not archive.exists()


def test_contents_that_do_not_match_their_hash_are_rejected(repository):
    commit = commit_file(repository, "pinned")
    commit_file(repository, "other")
    pinned, other = (
        repository / ".git/objects" / blob[:2] / blob[2:]
        for blob in run_git(repository, "rev-parse", "HEAD~:file", "HEAD:file").split()
    )
    pinned.unlink()
    pinned.write_bytes(other.read_bytes())
    result, archive = archive_commit(repository, commit)
    assert result.returncode != 0
    assert not archive.exists()


def test_every_dependency_has_a_commit_and_a_checksum():
    pins = re.findall(r"^twite_pin\(([^)]*)\)", SOURCES.read_text(), re.MULTILINE)
    assert pins
    for pin in pins:
        assert re.fullmatch(r"\S+ \S+ \S+ [0-9a-f]{40}\s+[0-9a-f]{64}", pin)
