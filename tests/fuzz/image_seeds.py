"""image_seeds.py FOLDER: a tiny file of each kind that the image readers take."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

folder = Path(sys.argv[1])
random = np.random.default_rng(0)
pixels = (random.integers(0, 60, (9, 11, 3)).cumsum(axis=1) % 256).astype(np.uint8)
picture = Image.fromarray(pixels)

for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
    picture.convert(mode).save(folder / f"{mode}.png")
    picture.convert(mode).save(folder / f"{mode}-stored.png", compress_level=0)
for mode in ("L", "P"):
    picture.convert(mode).save(folder / f"{mode}-keyed.png", transparency=1)
Image.fromarray(pixels[..., 0].astype(np.uint16) * 16).save(folder / "deep.png")

exif = Image.Exif()
exif[0x0112] = 6
picture.save(folder / "turned.jpg", exif=exif, optimize=True)
picture.save(folder / "progressive.jpg", progressive=True)
picture.convert("L").save(folder / "grey.jpg", optimize=True)

picture.save(folder / "colour.ppm")
(folder / "deep.pgm").write_bytes(b"P5\n# a comment\n3 2\n4095\n" + bytes(range(12)))
(folder / "floats.pfm").write_bytes(b"Pf\n3 2\n-1.0\n" + np.arange(6, dtype="<f4").tobytes())

for mode in ("1", "L", "P", "RGB", "RGBA"):
    picture.convert(mode).save(folder / f"{mode}.bmp")
    picture.convert(mode).save(folder / f"{mode}.tif", compression="tiff_lzw")
picture.save(folder / "plain.tif", tiffinfo={0x0112: 6})
picture.save(folder / "lossy.tif", compression="jpeg")
Image.fromarray(pixels[..., 0].astype(np.uint16) * 16).save(folder / "deep.tif")
Image.fromarray(pixels[..., 0].astype(np.float32)).save(folder / "floats.tif")
picture.save(folder / "lossy.webp")
picture.convert("RGBA").save(folder / "lossless.webp", lossless=True)
picture.save(folder / "pair.mpo", save_all=True, append_images=[picture], optimize=True)
