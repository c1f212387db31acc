"""Writes seeds for model_fuzz.c: small models of each format, and one change to the default."""

import struct
import sys
from pathlib import Path

HEADER = bytes(48)
MIXTURE_BYTES = 1200
PCBP_BYTES = 52
PAPER_VARIANTS = 0b111110
INPUT, CONV, ADD, CONCAT, UPSAMPLE, GLOBAL_POOL = range(6)
LOGITS = 2


def classes(*names: bytes, after: bytes = b"") -> bytes:
    return b"".join(name.ljust(64 + 3, b"\0") + after for name in names)


def section(tag: bytes, *parts: bytes) -> bytes:
    return tag + struct.pack("<I", sum(map(len, parts))) + b"".join(parts)


def net() -> bytes:
    """One layer of each kind, as op, from, with, channels, size, stride, dilation, activation."""
    layers = [
        (INPUT, 0, 0, 8, 0, 1, 0, 0),
        (INPUT, 0, 0, 16, 0, 4, 0, 0),
        (CONV, 0, 0, 16, 3, 2, 1, 0),
        (UPSAMPLE, 1, 0, 0, 0, 0, 0, 0),
        (ADD, 2, 3, 0, 0, 0, 0, 0),
        (GLOBAL_POOL, 4, 0, 0, 0, 0, 0, 0),
        (CONCAT, 4, 5, 0, 0, 0, 0, 0),
        (CONV, 6, 0, 16, 1, 1, 1, LOGITS),
    ]
    table = b"".join(struct.pack("<8i", *layer) for layer in layers)
    weights = (b"\1" * 16 * fan_in + struct.pack("<f", 0.01) * 32 for fan_in in (72, 32))
    return struct.pack("<I", len(layers)) + table + b"".join(weights)


def main(folder: Path) -> None:
    two = struct.pack("<I", 2)
    variants = struct.pack("<I", PAPER_VARIANTS)
    old = two + variants + bytes(PCBP_BYTES) + classes(b"a", b"b", after=bytes(MIXTURE_BYTES))
    (folder / "format-1").write_bytes(HEADER + old)

    fine = classes(b"c", b"d", after=b"\0") + classes(b"e", after=b"\1")
    sections = (
        section(b"CLAS", two, classes(b"a", b"b")),
        section(b"FINE", b"fine".ljust(64, b"\0"), struct.pack("<I", 3), fine),
        section(b"GMMS", variants, bytes(2 * (MIXTURE_BYTES + 20))),
        section(b"LNET", struct.pack("<6fI", 0, 0, 0, 1, 180, 1, 1), bytes(64), net(), bytes(4)),
        section(b"note", b"passed over"),
    )
    (folder / "format-2").write_bytes(HEADER + b"".join(sections))
    (folder / "change").write_bytes((600).to_bytes(3, "little") + struct.pack("<f", 1e6))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
