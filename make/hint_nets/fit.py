"""Fits the two nets of core/refine/scorer.h to simulated hints, with core/nn's trainer.

Where a click's search goes, and which mistakes are left for later clicks, depends on the net. So
hints are simulated under the net so far, and a new net is fitted to them, several times over. Each
round's samples are then dropped: the first nets wreck the labels, and mending that would teach the
later ones to spread too far.
"""

import argparse
import ctypes
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from simulate import Annotator, Array, Frame, Net, pointer

BATCH = 512
STEPS = 1500  # with many more, a net learns the frames by heart
SAMPLES_A_HINT = 150
TOP = 127  # SMRF_NN_TOP
MIXTURES = 5  # SMRF_VARIANT_NW3D_E3D, a weak classifier whose mistakes are large


class Fitter:
    """Chooses the samples, and leaves the rest to net.c."""

    def __init__(self, library: ctypes.CDLL, seed: int) -> None:
        self.library = library
        library.create_net.restype = ctypes.c_void_p
        library.fit_net.restype = ctypes.c_bool
        library.write_nets.restype = library.write_model.restype = ctypes.c_size_t
        self.random = np.random.default_rng(seed)

    def untrained(self) -> Net:
        net = Net(self.library.create_net())
        assert net, "the table of layers is no valid net"
        return net

    def fit(self, samples: Array, noise: int) -> Net:
        """Draws samples in proportion to their weights. Each input byte moves by up to noise, so
        that the net cannot know a mistake by the exact features of the patch that was clicked."""
        weights = samples["yes"].astype(np.float64) + samples["no"]
        drawn: Array = self.random.choice(samples, STEPS * BATCH, p=weights / weights.sum())
        moves = self.random.integers(-noise, noise + 1, drawn["inputs"].shape, np.int16)
        inputs = np.clip(drawn["inputs"] + moves, 0, TOP).astype(np.uint8)
        targets = drawn["yes"] / (drawn["yes"] + drawn["no"])
        net = self.untrained()
        assert self.library.fit_net(net, pointer(inputs), pointer(targets), STEPS, BATCH)
        return net

    def thin(self, samples: Array, power: float) -> Array:
        """Some of one hint's samples, which together weigh its pixels to this power."""
        pixels = samples["yes"].sum() + samples["no"].sum()
        kept = samples[self.random.permutation(len(samples))[:SAMPLES_A_HINT]]
        scale = pixels**power / max(kept["yes"].sum() + kept["no"].sum(), 1)
        kept["yes"] *= scale
        kept["no"] *= scale
        return kept

    def learn(
        self,
        frames: list[Frame],
        hints: Callable[[Frame, Net], Iterator[Array]],
        power: float,
        rounds: int,
        noise: int,
    ) -> Net:
        net = self.untrained()
        for done in range(1, rounds + 1):
            some = frames if done == rounds else frames[done::4]
            seen = [self.thin(samples, power) for frame in some for samples in hints(frame, net)]
            net = self.fit(np.concatenate(seen), noise)
        return net

    def write(self, path: Path, model: ctypes.c_void_p, *nets: Net) -> None:
        """A .smrf file gets the model with the nets as its own, and any other the nets alone."""
        whole = path.suffix == ".smrf"
        write = self.library.write_model if whole else self.library.write_nets
        parts = (model, *nets) if whole else nets
        file = np.zeros(write(None, *parts), np.uint8)
        assert write(pointer(file), *parts), "the nets are unusable"
        path.write_bytes(file.tobytes())


def label_frames(annotator: Annotator, given: argparse.Namespace) -> Iterator[Frame]:
    def images(folders: list[Path]) -> list[Path]:
        return [image for folder in folders for image in sorted((folder / "image_2").iterdir())]

    model = annotator.read_model(given.model)
    for image in images(given.unseen):
        yield annotator.label(model, image, disguised=False)
        yield annotator.label(model, image, disguised=True)
    for image in images(given.unseen[:1])[::2]:
        yield annotator.label(model, image, disguised=False, variant=MIXTURES)
    for image in images(given.seen):
        yield annotator.label(model, image, disguised=True, planted=2)
    for image in 3 * images([given.streets]):
        yield annotator.label(model, image, disguised=False, planted=8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("library", "model", "streets", "out"):
        parser.add_argument(name, type=Path)
    folders = {"--unseen": "was not trained on, pairs first", "--seen": "was trained on"}
    for name, text in folders.items():
        text = f"folders of KITTI's layout that the model {text}"
        parser.add_argument(name, type=Path, nargs="*", default=[], help=text)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    annotator = Annotator(given.library)
    frames = list(label_frames(annotator, given))
    fitter = Fitter(annotator.library, given.seed)
    click_net = fitter.learn(frames, annotator.click, power=0.5, rounds=4, noise=6)
    object_net = fitter.learn(frames, annotator.box, power=0, rounds=1, noise=4)
    fitter.write(given.out, annotator.read_model(given.model), click_net, object_net)


if __name__ == "__main__":
    main()
