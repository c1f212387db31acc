"""Model files that differ from the default one, made with little or no training."""

import hashlib

from support.daemon import ROOT, run_program

DEFAULT_MODEL = ROOT / "config/models/street.smrf"
CHECKSUM_AT, BODY_AT = 16, 48


def renamed_model(first_class: str) -> bytes:
    """The default model with another name, of up to seven letters, for its class vehicle."""
    file = DEFAULT_MODEL.read_bytes()
    body = file[BODY_AT:].replace(b"vehicle", first_class.encode().ljust(7, b"\0"), 1)
    return file[:CHECKSUM_AT] + hashlib.blake2b(body, digest_size=32).digest() + body


def serve_finer_model(daemon, streets) -> None:
    """Serves as `fine` a net that has the finer classes `cityscapes`, and has barely learned."""
    path = daemon.data_dir.parent / "fine.smrf"
    flags = ("--learn", "net", "--steps", 3, "--threads", 1, "-o", path)
    done = run_program("stereomrf", "train", streets, *flags)
    assert done.returncode == 0, done.stderr
    assert daemon.put("/v1/models/fine", data=path.read_bytes()).ok
