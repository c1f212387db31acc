"""What the build does on a machine that lacks its packages, and its check of the layout."""

import os
import subprocess
import sys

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


TIDY_TREE = {
    "core/a/a.h": "",
    "proto/b/b.h": '#include "core/a/a.h"',
    "host/c.h": '#include "proto/b/b.h"',
    "server/x/x.h": '#include "host/c.h"\n#include "server/y/y.h"',
    "server/y/y.h": '#include "server/z/z.h"',
    "server/z/z.h": "",
    **{f"clients/full/{number}.c": '#include "host/c.h"' for number in range(24)},
}


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("server/z/z.c", '#include "z.h"', ""),
        ("server/y/y.c", '#include "server/x/x.h"', "each other: server/"),
        ("server/z/z.c", '#include "server/x/x.h"', "server/y/y.h includes server/z/z.h"),
        ("server/z/z.c", ' # include "../y/y.h"', "each other: server/"),
        ("core/d/d.c", '#include "host/c.h"', "core may not include host"),
        ("clients/cli/d.c", '#include "server/z/z.h"', "clients may not include server"),
        ("clients/full/one_more.h", "", "clients/full holds 25 source files"),
        ("host/c.c", "if (f(error) != SMRF_OK)\n    return error->status;", "returns error"),
    ],
)
def test_the_layout_check_finds_each_fault(tmp_path, path, text, fault):
    for name, content in (TIDY_TREE | {path: text}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    command = [sys.executable, ROOT / "make/check_layout.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.count("\n")) == (bool(fault), bool(fault)), done
    assert fault in done.stdout
