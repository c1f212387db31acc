"""Other people's programs, which `make tools` installs. A test that lacks one is skipped."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("SMRF_TOOLS") or CACHE / "stereomrf/tools")
PATIENCE_S = 300


def find_program(name: str) -> str | None:
    """Such as nats-server, promtool, docker-compose, node or chromium."""
    folders = [*os.get_exec_path(), "/usr/sbin", TOOLS / "debian/usr/sbin"]
    folders += [TOOLS / "debian/usr/bin", TOOLS / "conda/bin", TOOLS / "s3/bin"]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def program(name: str) -> str:
    """The path of a program."""
    return find_program(name) or pytest.skip(f"{name} is missing: see docs/development.md")


def installed(path: str) -> Path:
    if not (TOOLS / path).exists():
        pytest.skip(f"{TOOLS / path} is missing: run `make tools`")
    return TOOLS / path


def run(*command: object, stdin: str = "", env: dict[str, str] | None = None, cwd=None) -> str:
    """Runs a command that must succeed, and returns what it printed."""
    done = subprocess.run(
        [str(word) for word in command],
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=PATIENCE_S,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def run_python(*arguments: object, stdin: str = "") -> str:
    """Runs a script, or "-c" and code, in a Python that has tritonclient, pycocotools,
    openapi_spec_validator, numpy, PIL and requests."""
    return run(installed("conda/bin/python"), *arguments, stdin=stdin)


def node_environment() -> dict[str, str]:
    """One in which node can require @thi.ng/rle-pack and puppeteer-core."""
    return os.environ | {"NODE_PATH": str(installed("node/node_modules"))}


def run_node(*arguments: object, stdin: str = "") -> str:
    """Runs a script, or "-e" and code."""
    return run(program("node"), *arguments, stdin=stdin, env=node_environment())
