"""Fits the two nets of core/refine/scorer.h to simulated hints, and writes them as C.

Where a click's search goes, and which mistakes are left for later clicks, depends on the net. So
hints are simulated under the net so far, and it is fitted again to all that were seen (DAgger:
Ross, Gordon and Bagnell, 2011).
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from simulate import INPUTS, Annotator, Array, Frame

UNITS = 32  # SMRF_SCORER_UNITS
BATCH = 256
STEPS = 1800  # with many more, a net learns the frames by heart
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.3
SAMPLES_A_HINT = 150
MIXTURES = 5  # SMRF_VARIANT_NW3D_E3D, a weak classifier whose mistakes are large

Net = list[Array]  # three matrices, each with its biases as the last row


def flatten(net: Net) -> Array:
    """As smrf_scorer_net_t."""
    return np.concatenate([layer.ravel() for layer in net]).astype(np.float32)


def gradients(net: Net, inputs: Array, targets: Array) -> Net:
    """Of the mean cross-entropy."""
    values = [inputs]
    for layer in net[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    logits = values[-1] @ net[-1][:-1] + net[-1][-1]
    error = (0.5 + 0.5 * np.tanh(logits / 2) - targets[:, None]) / len(inputs)
    found = []
    for layer, value in zip(net[::-1], values[::-1], strict=True):
        found.append(np.vstack([value.T @ error, error.sum(axis=0)]))
        error = (error @ layer[:-1].T) * (value > 0)
    return found[::-1]


def fit(samples: Array, random: np.random.Generator) -> Net:
    """By AdamW on standardised features, drawing samples in proportion to their weights."""
    weights = samples[:, INPUTS:].sum(axis=1, dtype=np.float64)
    batches = random.choice(len(samples), (STEPS, BATCH), p=weights / weights.sum())
    drawn = samples[batches[:100].ravel(), :INPUTS]
    mean, spread = drawn.mean(axis=0), drawn.std(axis=0)
    scale = np.where(spread > 1e-3, 1 / (spread + 0.2), 0).astype(np.float32)
    shapes = [(INPUTS + 1, UNITS), (UNITS + 1, UNITS), (UNITS + 1, 1)]
    net = [random.normal(0, shape[0] ** -0.5, shape).astype(np.float32) for shape in shapes]
    moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in net]
    for step, batch in enumerate(batches):
        rows = samples[batch]
        targets = rows[:, INPUTS] / rows[:, INPUTS:].sum(axis=1)
        found = gradients(net, (rows[:, :INPUTS] - mean) * scale, targets)
        rate = LEARNING_RATE * min(step / 200, 1 - step / STEPS)
        for layer, gradient, (first, second) in zip(net, found, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            layer -= rate * (first / (np.sqrt(second) + 1e-8) + WEIGHT_DECAY * layer)
    net[0][:-1] *= scale[:, None]
    net[0][-1] -= mean @ net[0][:-1]
    return net


def thin(samples: Array, power: float, random: np.random.Generator) -> Array:
    """Some of one hint's samples, which together weigh its pixels to this power."""
    pixels = samples[:, INPUTS:].sum()
    kept = samples[random.permutation(len(samples))[:SAMPLES_A_HINT]]
    kept[:, INPUTS:] *= pixels**power / max(kept[:, INPUTS:].sum(), 1)
    return kept


def learn(
    frames: list[Frame], hints: Callable[[Frame, Array], Iterator[Array]], power: float, rounds: int
) -> Net:
    random = np.random.default_rng(1)
    # The first net says no to everything, so that a search stays near its seed.
    net = [np.zeros((INPUTS + 1, UNITS)), np.zeros((UNITS + 1, UNITS)), np.full((UNITS + 1, 1), -9)]
    seen: list[Array] = []
    for done in range(rounds):
        weights = flatten(net)
        some = frames[::4] if done == 0 and rounds > 1 else frames
        seen += [thin(samples, power, random) for f in some for samples in hints(f, weights)]
        net = fit(np.vstack(seen), random)
    return net


def as_c(name: str, net: Net) -> str:
    def braces(values: Array) -> str:
        items = [braces(v) if v.ndim else f"{v:.4f}f" for v in values]
        return "{" + ", ".join(items) + "}"

    layers = ", ".join(map(braces, [net[0], net[1], net[2][:, 0]]))
    return f"\nconst smrf_scorer_net_t {name} = {{{layers}}};\n"


def write(path: Path, click_net: Net, object_net: Net) -> None:
    path.write_text(
        "/* Written by `make hint-nets`. Fitted on KITTI 2015 (CC BY-NC-SA 3.0): see\n"
        ' * docs/refinement.md. */\n#include "core/refine/scorer.h"\n'
        + as_c("smrf_click_net", click_net)
        + as_c("smrf_object_net", object_net)
    )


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
    given = parser.parse_args()
    cv2.setNumThreads(1)
    annotator = Annotator(given.library)
    frames = list(label_frames(annotator, given))
    write(given.out, learn(frames, annotator.click, 0.5, 3), learn(frames, annotator.box, 0, 1))


if __name__ == "__main__":
    main()
