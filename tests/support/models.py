"""Model files that differ from the default one, made without training."""

import hashlib

from support.daemon import ROOT

DEFAULT_MODEL = ROOT / "config/models/street.smrf"
CHECKSUM_AT, BODY_AT = 16, 48


def renamed_model(first_class: str) -> bytes:
    """The default model with another name, of up to seven letters, for its class vehicle."""
    file = DEFAULT_MODEL.read_bytes()
    body = file[BODY_AT:].replace(b"vehicle", first_class.encode().ljust(7, b"\0"), 1)
    return file[:CHECKSUM_AT] + hashlib.blake2b(body, digest_size=32).digest() + body
