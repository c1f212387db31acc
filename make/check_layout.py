"""check_layout.py [ROOT]: checks the rules for folders that docs/architecture.md states."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

# A file may include from its own top folder and from those with a lower number.
LAYERS = {"core": 0, "proto": 1, "host": 2, "server": 3, "clients": 3, "tests": 4}
SOURCE_SUFFIXES = {".c", ".h", ".py", ".js", ".cjs", ".mjs"}
GENERATED_FOLDERS = {"build", "node_modules"}
MAX_SOURCES_IN_FOLDER = 24

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
STATUS_READ_BACK = re.compile(r"return\b[^;]*\berror->status;")

Include = tuple[Path, Path]  # the file that includes, and the file that it includes


def find_sources(root: Path) -> list[Path]:
    paths = (path.relative_to(root) for top in LAYERS for path in (root / top).rglob("*"))
    return sorted(
        path
        for path in paths
        if path.suffix in SOURCE_SUFFIXES and GENERATED_FOLDERS.isdisjoint(path.parts)
    )


def find_includes(root: Path, texts: dict[Path, str]) -> Iterator[Include]:
    """The compiler looks beside the including file first, and then from the root."""
    for path, text in texts.items():
        for name in INCLUDE.findall(text):
            beside = (root / path.parent / name).resolve()
            target = beside if beside.exists() else (root / name).resolve()
            if target.exists():
                yield path, target.relative_to(root)


def crowded_folders(sources: list[Path]) -> Iterator[str]:
    for folder, count in Counter(path.parent for path in sources).items():
        if count > MAX_SOURCES_IN_FOLDER:
            yield f"{folder} holds {count} source files; the limit is {MAX_SOURCES_IN_FOLDER}"


def upward_includes(includes: list[Include]) -> Iterator[str]:
    for path, target in includes:
        top, target_top = path.parts[0], target.parts[0]
        if top != target_top and LAYERS.get(target_top, len(LAYERS)) >= LAYERS[top]:
            yield f"{path} includes {target}, but {top} may not include {target_top}"


def cycles(includes: list[Include]) -> Iterator[str]:
    examples = {(a.parent, b.parent): f"{a} includes {b}" for a, b in includes}
    edges = {(a, b) for a, b in examples if a != b}
    while True:
        sorter: TopologicalSorter[Path] = TopologicalSorter()
        for folder, included in sorted(edges):
            sorter.add(included, folder)
        try:
            sorter.prepare()
            return
        except CycleError as error:
            cycle = list(pairwise(error.args[1]))
            yield "folders include each other: " + "; ".join(examples[edge] for edge in cycle)
            edges -= set(cycle)


def statuses_read_back(texts: dict[Path, str]) -> Iterator[str]:
    for path, text in texts.items():
        if STATUS_READ_BACK.search(text):
            yield f"{path} returns error->status; return the status that the call returned"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve()
    sources = find_sources(root)
    texts = {path: (root / path).read_text() for path in sources if path.suffix in {".c", ".h"}}
    includes = list(find_includes(root, texts))
    faults = [
        *crowded_folders(sources),
        *upward_includes(includes),
        *cycles(includes),
        *statuses_read_back(texts),
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
