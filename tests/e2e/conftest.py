"""Fixtures for the end-to-end tests, which import helpers as `from support.daemon import ...`."""

import contextlib
import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
pytest.register_assert_rewrite("support")

from support.bucket import Seaweed  # noqa: E402
from support.daemon import DATA, Daemon  # noqa: E402
from support.pairs import pair_files  # noqa: E402


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """Under CI nothing may be skipped."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"skipped under CI: {report.longrepr}"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """One daemon with default settings and no tokens, shared by a file's tests."""
    with Daemon(tmp_path_factory.mktemp("daemon")) as running:
        yield running


@pytest.fixture
def start_daemon(tmp_path_factory):
    """start_daemon(*flags, env=, prefix=) gives a daemon of the test's own."""
    with contextlib.ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(
            Daemon(tmp_path_factory.mktemp("daemon"), *flags, **options)
        )


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    """One S3 server for all tests. Each takes a prefix of its own."""
    with Seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture
def pair():
    """left, right and calib of a 96x64 pair, for files=."""
    return pair_files()


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not DATA.is_dir():
        pytest.skip(f"no data in {DATA}")
    return DATA
