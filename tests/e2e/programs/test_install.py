"""What `make install`, `make deb` and the Docker files give, used away from the checkout."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from support.daemon import BUILD, ROOT, Daemon
from support.streets import render, street_files, street_paths
from support.tools import installed, program, run

pytestmark = pytest.mark.plain_build
FRESH_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": ""}


def make(*arguments, folder=ROOT):
    return run("make", "-s", "-C", folder, *arguments, env=FRESH_MAKE)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    render(folder, 320, 96)
    return folder


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed from a copy of the checkout, which is then deleted. Objects are reused."""
    top = tmp_path_factory.mktemp("install")
    left_out = shutil.ignore_patterns(".git", "build", "tests", ".*_cache")
    shutil.copytree(ROOT, top / "checkout", ignore=left_out)
    shutil.copytree(BUILD / "obj", top / "checkout/build/obj", ignore=left_out)
    make("install", f"PREFIX={top}/prefix", "LDCONFIG=", folder=top / "checkout")
    shutil.rmtree(top / "checkout")
    return top / "prefix"


def start_installed(programs, folder, *flags):
    """Runs the daemon in programs, from the root folder, in place of the built one."""
    in_place = ["sh", "-c", f'cd / && shift && exec "{programs}/stereomrfd" "$@"', "sh"]
    return Daemon(folder, *flags, prefix=in_place)


def test_the_installed_programs_do_the_main_job(prefix, street, tmp_path):
    config = prefix / "etc/stereomrf/stereomrfd.conf"
    with start_installed(prefix / "bin", tmp_path, "--config", config) as daemon:
        assert os.readlink(f"/proc/{daemon.pid}/exe") == str(prefix / "bin/stereomrfd")
        assert "FAIL" not in run(prefix / "share/stereomrf/smoke.sh", daemon.url)
        assert daemon.post("/v1/infer", files=street_files(street)).json()["beliefs"]
        assert "<canvas" in daemon.get("/").text
    run(prefix / "bin/stereomrf", "infer", street, "--out", tmp_path / "out", cwd="/")
    assert list((tmp_path / "out").rglob("*.png"))


def build_example(prefix, folder):
    """Returns the environment that it runs in."""
    env = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    flags = run("pkg-config", "--cflags", "--libs", "stereomrf", env=env).split()
    source = prefix / "share/doc/stereomrf/example.c"
    run("cc", "-Wall", "-Wextra", "-Werror", source, *flags, "-o", folder / "example")
    return env


def test_the_example_builds_against_the_installed_library(prefix, street, tmp_path):
    env = build_example(prefix, tmp_path)
    name, _, metres, _ = run(tmp_path / "example", *street_paths(street).values(), env=env).split()
    # Row 86 of a camera 1.65 m above the road, with its horizon at row 44 and fx = 186.
    assert name == "ground" and float(metres) == pytest.approx(1.65 * 186 / (86 - 44), rel=0.05)

    # A .npy file's name says which matrix it holds.
    reprojection = [[1, 0, 0, -160], [0, 1, 0, -44], [0, 0, 0, 186], [0, 0, 1 / 0.54, 0]]
    np.save(tmp_path / "Q.npy", reprojection)
    left, right, _ = street_paths(street).values()
    assert metres in run(tmp_path / "example", left, right, tmp_path / "Q.npy", env=env).split()

    arguments = [tmp_path / "example", "nothing.png", "nothing.png", "calib.txt"]
    failed = subprocess.run(arguments, env=env, capture_output=True, text=True, check=False)
    assert failed.returncode == 1 and "nothing.png" in failed.stderr


def test_the_library_runs_the_large_model(prefix, street, tmp_path):
    env = build_example(prefix, tmp_path) | {"STEREOMRF_BACKBONE_DIR": str(tmp_path)}
    model = prefix / "share/stereomrf/models/street-large.smrf"
    arguments = [tmp_path / "example", *street_paths(street).values(), model]
    failed = subprocess.run(arguments, env=env, capture_output=True, text=True, check=False)
    assert failed.returncode == 1 and "make large" in failed.stderr
    env["STEREOMRF_BACKBONE_DIR"] = str(installed("backbones/dinov2-small.onnx").parent)
    assert run(*arguments, env=env).startswith("ground")


def test_the_library_exports_what_its_headers_declare(prefix):
    symbols = run("nm", "-D", "--defined-only", "-j", prefix / "lib/libstereomrf.so").split()
    headers = "".join(header.read_text() for header in (prefix / "include").iterdir())
    assert sorted(symbols) == sorted(re.findall(r"(smrf_\w+)\(", headers))


def test_the_unit_is_valid_and_hardened(prefix):
    unit = prefix / "lib/systemd/system/stereomrfd.service"
    analyze = program("systemd-analyze")
    run(analyze, "verify", "--man=no", unit)
    run(analyze, "security", "--offline=true", "--threshold=20", unit)


def test_destdir_keeps_an_edited_config_and_uninstall_leaves_only_that(tmp_path):
    arguments = (f"BUILD={os.path.relpath(BUILD, ROOT)}", f"DESTDIR={tmp_path}", "PREFIX=/usr")
    config = tmp_path / "etc/stereomrf/stereomrfd.conf"
    config.parent.mkdir(parents=True)
    config.write_text("workers = 3\n")
    make("install", *arguments)
    unit = (tmp_path / "usr/lib/systemd/system/stereomrfd.service").read_text()
    assert "ExecStart=/usr/bin/stereomrfd --config /etc/stereomrf/stereomrfd.conf" in unit
    make("uninstall", *arguments)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [config]
    assert config.read_text() == "workers = 3\n"


def test_the_package_holds_a_working_daemon(street, tmp_path):
    program("dpkg-shlibdeps")
    make("deb", f"BUILD={os.path.relpath(BUILD, ROOT)}")
    package = max(BUILD.glob("stereomrf_*.deb"), key=os.path.getmtime)
    assert "libmicrohttpd12" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    with start_installed(tmp_path / "root/usr/bin", tmp_path) as daemon:
        assert daemon.post("/v1/infer/labels.png", files=street_files(street)).ok


def image_environment():
    return dict(re.findall(r"(STEREOMRF_\w+)=(\S+)", (ROOT / "docker/Dockerfile").read_text()))


def test_the_images_first_start_makes_an_admin_token_and_says_where(start_daemon, tmp_path):
    env = {
        name: value.replace("/data", str(tmp_path)) for name, value in image_environment().items()
    }
    daemon = start_daemon(env=env)
    token = (tmp_path / "admin-token").read_text().strip()
    assert f"{tmp_path}/admin-token" in daemon.log() and token not in daemon.log()
    assert daemon.get("/healthz").ok and daemon.get("/v1/models").status_code == 401
    run(ROOT / "clients/smoke.sh", daemon.url, env={"STEREOMRF_TOKEN": token})
    refused = subprocess.run(
        [ROOT / "clients/smoke.sh", daemon.url], capture_output=True, check=False
    )
    assert refused.returncode == 1 and b"STEREOMRF_TOKEN" in refused.stdout


@pytest.mark.parametrize("name", ["compose.yaml", "compose.cluster.yaml"])
def test_the_compose_files_are_valid_and_name_real_settings(name):
    command = (program("docker-compose"), "-f", ROOT / "docker" / name, "config", "--format=json")
    flags = run(BUILD / "stereomrfd", "--help")
    for service in json.loads(run(*command))["services"].values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        for variable in service.get("environment", {}):
            assert "--" + variable.removeprefix("STEREOMRF_").lower().replace("_", "-") in flags


def test_the_demo_writes_its_pictures_and_takes_awkward_paths(street, tmp_path):
    left = shutil.copy(street_paths(street)["left"], tmp_path / 'my "left"; 1,2.png')
    pair = {"LEFT": str(left), "RIGHT": str(street_paths(street)["right"])}
    for name, env in (("rendered", {}), ("own", pair)):
        said = run(ROOT / "clients/demo.sh", BUILD, tmp_path / name, env=env)
        assert f"{tmp_path}/{name}/overlay.png" in said
        assert (tmp_path / name / "overlay.png").read_bytes().startswith(b"\x89PNG")
    own = json.loads((tmp_path / "own/result.json").read_text())
    assert (own["width"], own["camera"], own["variant"]) == (320, None, "learned")
