"""Writes seeds for model_fuzz.c: the default model cut down to two classes, and one change."""

import struct
import sys
from pathlib import Path

HEADER_BYTES = 48
PCBP_BYTES = 52
CLASS_BYTES = 1267
PAPER_VARIANTS = 0b111110


def main(folder: Path) -> None:
    model = (Path(__file__).parents[2] / "config/models/street.smrf").read_bytes()
    rest = bytes(PCBP_BYTES) + model[model.index(b"vehicle") :][: 2 * CLASS_BYTES]
    small = model[:HEADER_BYTES] + struct.pack("<II", 2, PAPER_VARIANTS) + rest
    (folder / "two-classes").write_bytes(small)
    first_number = HEADER_BYTES + 8
    (folder / "change").write_bytes(first_number.to_bytes(3, "little") + struct.pack("<f", 1e6))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
