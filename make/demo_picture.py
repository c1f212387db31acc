"""demo_picture.py DEMO OUT: the README's picture, from what `make demo` wrote for its street."""

import sys
from pathlib import Path

from PIL import Image

WIDTH, HEIGHT, GAP = 620, 187, 4


def main(demo: Path, out: Path) -> None:
    names = ["street/image_2/000002_10.png", "overlay.png", "disparity-color.png", "boundaries.png"]
    sheet = Image.new("RGB", (2 * WIDTH + GAP, 2 * HEIGHT + GAP), "white")
    for index, name in enumerate(names):
        panel = Image.open(demo / name).convert("RGB")
        panel = panel.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)
        sheet.paste(panel, (index % 2 * (WIDTH + GAP), index // 2 * (HEIGHT + GAP)))
    # Six bits a channel look the same, in half the bytes.
    sheet.point(lambda level: level & 0xFC).save(out, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
