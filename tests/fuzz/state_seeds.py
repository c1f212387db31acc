"""Writes a gzip file, and lists of changes, into the folder that the first argument names."""

import gzip
import struct
import sys
from pathlib import Path

folder = Path(sys.argv[1])
(folder / "file").write_bytes(gzip.compress(b"SMRFSEQ1" + bytes(600), mtime=0))
for word in range(2, 128):
    for index, value in enumerate((0x7FFFFFFF, 0xC1000000)):
        (folder / f"{word}-{index}").write_bytes(struct.pack("<HBI", word, 1, value))
