"""Damaging a job store, running `stereomrf store` on it, and checking a released one."""

from hashlib import sha256

from support.daemon import run_program
from support.fleet import finished, show

DAMAGES = {
    "halved": lambda data: data[: len(data) // 2],
    "flipped": lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:],
    "missing": None,
}


def damage(path, kind):
    if DAMAGES[kind]:
        path.write_bytes(DAMAGES[kind](path.read_bytes()))
    else:
        path.unlink()


def store(daemon, *words, code=0):
    done = run_program("stereomrf", "store", *words, "--data-dir", daemon.data_dir)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def refusal(data_dir, *flags):
    done = run_program("stereomrfd", "--data-dir", data_dir, "--listen", "127.0.0.1:0", *flags)
    assert done.returncode == 1
    return done.stderr


def url(job, rest=""):
    return f"/v1/jobs/{job['id']}{rest}"


def check_as_released(daemon, expected):
    for name, then in expected.items():
        job = finished(daemon, then["job"]) if name == "queued" else show(daemon, then["job"])
        assert name == "queued" or job.items() >= then["job"].items()
        for rest, digest in then["sha256"].items():
            assert sha256(daemon.get(url(job, f"/{rest}")).content).hexdigest() == digest, rest
        if then["corrections"]:
            assert (
                daemon.get(url(job, "/corrections")).json().items() >= then["corrections"].items()
            )
