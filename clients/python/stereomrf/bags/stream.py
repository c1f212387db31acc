"""stereomrf-bag, which `stereomrf infer` and `stereomrf upload` run to read a bag.

For each frame it writes a line of JSON, and then the bytes of the parts that the line lists. A line
with a "warning" stands alone.
"""

import argparse
import json
import signal
import sys
import warnings

from . import BagError, Frame, read


def _write(head: dict[str, object], *files: bytes) -> None:
    sys.stdout.buffer.writelines([json.dumps(head).encode(), b"\n", *files])
    sys.stdout.buffer.flush()


def _write_frame(frame: Frame) -> None:
    parts = (
        [("left", frame.left), ("right", frame.right)] if frame.right else [("pair", frame.left)]
    )
    parts += [("calib", file) for file in frame.calib or []]
    head = {
        "number": frame.number,
        "time_s": frame.time_s,
        "clock_ns": frame.clock_ns,
        "bayer": frame.options.get("bayer", "none"),
        "rectified": "rectified" in frame.options,
        "parts": [{"name": name, "size": len(file)} for name, file in parts],
    }
    _write(head, *(file for _, file in parts))


def _write_warning(message: Warning | str, *_: object, **__: object) -> None:
    _write({"warning": str(message).encode(errors="replace")[:1000].decode(errors="replace")})


def main() -> None:
    parser = argparse.ArgumentParser(prog="stereomrf-bag", description=__doc__)
    parser.add_argument("path")
    parser.add_argument("--left-topic")
    parser.add_argument("--right-topic")
    parser.add_argument("--max-skew-ms", type=float, default=argparse.SUPPRESS)
    parser.add_argument("--right-offset-s", type=float, default=argparse.SUPPRESS)
    arguments = vars(parser.parse_args())
    if sys.stdout.isatty():
        parser.error("this writes images for another program; run `stereomrf infer BAG` instead")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    warnings.showwarning = _write_warning
    try:
        for frame in read(**arguments):
            _write_frame(frame)
    except BagError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
