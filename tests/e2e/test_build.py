"""What the build says and does on a machine that lacks its packages."""

import os
import subprocess

import pytest
from support.daemon import ROOT
from support.tools import run

pytestmark = pytest.mark.plain_build


def stand_ins(folder, **scripts):
    """An environment in which these programs are shell scripts."""
    for name, script in scripts.items():
        path = folder / name.replace("_", "-")
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}", "MAKEFLAGS": ""}


def test_make_names_a_missing_library_and_the_cure(tmp_path):
    env = os.environ | stand_ins(tmp_path, pkg_config='[ "$*" != "--exists jansson" ]')
    command = ["make", "-C", ROOT, f"BUILD={tmp_path}/build"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode != 0 and not (tmp_path / "build/obj").exists()
    assert "Missing: jansson\n" in done.stderr and "make packages" in done.stderr


@pytest.mark.parametrize(
    ("status", "installs"),
    [
        ("installed curl, ", False),
        ("installed other, thing, curl (= 8.0)", False),
        ("config-files curl, ", True),
        ("installed libcurl4, ", True),
    ],
)
def test_only_missing_packages_are_installed_and_they_are_named(tmp_path, status, installs):
    env = stand_ins(
        tmp_path, dpkg_query=f"echo '{status}'", apt_get='echo "apt-get $*"', sudo='"$@"'
    )
    said = run(ROOT / "make/packages.sh", "demo", env=env).splitlines()
    if installs:
        assert said[0] == "Installing the missing packages: curl"
        assert said[-1].endswith("install -y --no-install-recommends curl")
    else:
        assert said == []
