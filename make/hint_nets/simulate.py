"""A simulated annotator, who clicks on a model's mistakes and draws boxes around objects."""

import ctypes
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Array = Any
Net = ctypes.c_void_p  # smrf_nn_t

ROOT = Path(__file__).resolve().parents[2]
INPUTS = 48  # SMRF_SCORER_INPUTS
SAMPLE = np.dtype([("inputs", np.uint8, INPUTS), ("yes", np.float32), ("no", np.float32)])
UNKNOWN = 255
CLICKS = 20
SMALLEST_OBJECT_PX = 150
LOOSEST_BOX = 0.3  # a margin, as a share of the object's width or height
LARGEST_MISTAKE = 0.06  # of the image, for those that are planted
KITTI_INTRINSICS = (0.581, 0.491, 0.139)  # focal length and principal point, in image widths
KITTI_BASELINE_M = 0.5327


def class_table() -> Array:
    """From Cityscapes' label ids to the default classes."""
    table = np.full(256, UNKNOWN, np.uint8)
    street = json.loads((ROOT / "config/classes/street.json").read_text())
    names = [entry["name"] for entry in street["classes"]]
    for entry in street["classes"] + street["finer"]["classes"]:
        ids = [i for i in entry.get("ids", []) if isinstance(i, int)]
        table[ids] = names.index(entry.get("group", entry["name"]))
    return table


@dataclass
class Frame:
    snapshot: int
    truth: Array
    instances: Array


class Pair(ctypes.Structure):
    """pair_t of session.c."""

    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("left", "right", "mistakes", "camera")),
        *((name, ctypes.c_int) for name in ("width", "height")),
    ]


class Session(ctypes.Structure):
    """session_t of session.c."""

    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("snapshot", "net", "truth", "labels", "samples")),
        ("sample_count", ctypes.c_int),
    ]


def pointer(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def camera_of(image: Path, width: int) -> Array:
    """An smrf_camera_t for the image at this width: a rendered street's own, or else KITTI's."""
    path = image.parent.parent / "calib_cam_to_cam" / f"{image.stem[:6]}.txt"
    intrinsics, baseline_m = np.array(KITTI_INTRINSICS), KITTI_BASELINE_M
    if path.exists():
        rows = {line.split()[0]: line.split()[1:] for line in path.read_text().splitlines()}
        right = np.array(rows["P_rect_03:"], float)
        intrinsics, baseline_m = right[[0, 2, 6]] / int(rows["S_rect_03:"][0]), -right[3] / right[0]
    focal, x, y = width * intrinsics
    return np.array([focal, focal, x, y, baseline_m, 0])


def disguise(views: list[Array], random: np.random.Generator) -> list[Array]:
    """The pair as another camera might see it, so that a model errs on a frame that it knows."""
    mixing = np.eye(3) * random.uniform(0.8, 1.2, 3) + random.normal(0, 0.08, (3, 3))
    curve = (255 * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.35))).astype(np.uint8)
    blur = random.uniform(0.1, 1.0)
    return [cv2.GaussianBlur(cv2.LUT(cv2.transform(v, mixing), curve), (0, 0), blur) for v in views]


def choose_mistakes(truth: Array, ids: Array, count: int, random: np.random.Generator) -> Array:
    """Gives some whole things the class of something beside them. A model misses whole things on a
    rig that it has never seen, but hardly ever on frames that it was trained on."""
    mistakes = np.full_like(truth, UNKNOWN)
    for _ in range(count):
        same = ids == random.choice(np.unique(ids[truth != UNKNOWN]))
        _, pieces = cv2.connectedComponents(same.view(np.uint8))
        thing = pieces == random.choice(pieces[same])
        beside = truth[cv2.dilate(thing.view(np.uint8), np.ones((9, 9))) > thing]
        beside = beside[(beside != UNKNOWN) & (beside != truth[thing][0])]
        if beside.size and thing.mean() < LARGEST_MISTAKE:
            mistakes[thing] = random.choice(beside)
    return mistakes


class Annotator:
    def __init__(self, library: Path, seed: int = 0) -> None:
        self.library = ctypes.CDLL(str(library.resolve()))
        self.library.read_model.restype = self.library.label_pair.restype = ctypes.c_void_p
        self.library.start_session.restype = self.library.give_hint.restype = ctypes.c_bool
        self.random = np.random.default_rng(seed)
        self.samples = np.zeros(1 << 18, SAMPLE)
        self.labels: Array = None
        self.session = Session()

    def read_model(self, path: Path) -> ctypes.c_void_p:
        file = path.read_bytes()
        model = ctypes.c_void_p(self.library.read_model(file, ctypes.c_size_t(len(file))))
        assert model, f"{path} is not a model"
        return model

    def label(
        self,
        model: ctypes.c_void_p,
        image: Path,
        disguised: bool,
        planted: int = 0,
        variant: int = 0,
    ) -> Frame:
        """Runs a left image of KITTI's layout, with its right one if it has one."""
        folder = image.parent.parent
        paths = [path for path in (image, folder / "image_3" / image.name) if path.exists()]
        ids = cv2.imread(str(folder / "instance" / f"{image.stem}.png"), cv2.IMREAD_UNCHANGED)
        scale = self.random.uniform(0.65, 1.15) if disguised else 1
        size = (round(scale * ids.shape[1]), round(scale * ids.shape[0]))
        views = [cv2.resize(cv2.imread(str(path))[..., ::-1], size) for path in paths]
        views = disguise(views, self.random) if disguised else views
        ids = cv2.resize(ids, size, interpolation=cv2.INTER_NEAREST_EXACT)
        truth = class_table()[ids >> 8]
        mistakes = choose_mistakes(truth, ids, planted, self.random)
        camera = camera_of(image, size[0])
        right = pointer(views[1]) if views[1:] else None
        pair = Pair(pointer(views[0]), right, pointer(mistakes), pointer(camera), *size)
        snapshot = self.library.label_pair(model, variant, ctypes.byref(pair))
        assert snapshot, f"{image} could not be labelled"
        return Frame(snapshot, truth, ids)

    def start(self, frame: Frame, net: Net) -> None:
        self.labels = np.empty_like(frame.truth)
        arrays = (frame.truth, self.labels, self.samples)
        self.session = Session(frame.snapshot, net, *map(pointer, arrays))
        assert self.library.start_session(ctypes.byref(self.session))

    def hint(self, points: Array, label: int, box: bool = False) -> Array:
        """Gives a SAMPLE for each patch that the net was asked about: its inputs, and the pixels
        for which yes and no are true."""
        pixels = np.array(points, np.int32)
        assert self.library.give_hint(
            ctypes.byref(self.session), pointer(pixels), len(pixels), int(label), box
        )
        return self.samples[: self.session.sample_count].copy()

    def choose_spot(self, frame: Frame, careless: bool) -> tuple[int, int]:
        """The middle of the widest mistake, or carelessly any point of a wide one."""
        truth = frame.truth[::2, ::2]
        wrong = (self.labels[::2, ::2] != truth) & (truth != UNKNOWN)
        wrong[1:] &= (truth[1:] == truth[:-1]) | ~wrong[:-1]
        wrong[:, 1:] &= (truth[:, 1:] == truth[:, :-1]) | ~wrong[:, :-1]
        depth = cv2.distanceTransform(np.pad(wrong, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        spots = np.flatnonzero(depth >= depth.max() * (0.4 if careless else 1))
        y, x = np.unravel_index(self.random.choice(spots), depth.shape)
        return 2 * int(x), 2 * int(y)

    def click(self, frame: Frame, net: Net, varied: bool = True) -> Iterator[Array]:
        """With varied, some clicks are off centre, some are where the label is right already, and
        some come after one with the wrong class."""
        self.start(frame, net)
        known = frame.truth != UNKNOWN
        for _ in range(CLICKS):
            draw = self.random.random() if varied else 1
            x, y = self.choose_spot(frame, careless=draw < 0.3)
            if draw < 0.05:
                y, x = divmod(int(self.random.choice(np.flatnonzero(known))), known.shape[1])
            elif draw < 0.13:
                self.hint([[x, y]], self.random.choice(frame.truth[known]))
            if known[y, x]:
                yield self.hint([[x, y]], frame.truth[y, x])

    def box(self, frame: Frame, net: Net) -> Iterator[Array]:
        """Each object gets a tight box, and half of them a loose one too."""
        for instance in np.unique(frame.instances[frame.instances & 255 > 0]):
            mask = frame.instances == instance
            label = frame.truth[mask][0]
            if mask.sum() < SMALLEST_OBJECT_PX or label == UNKNOWN:
                continue
            x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
            for slack in (0, LOOSEST_BOX)[: self.random.integers(1, 3)]:
                margins = self.random.uniform(0, slack, (2, 2)) * [[-1], [1]] * [width, height]
                self.start(frame, net)
                corners = np.add([[x, y], [x + width - 1, y + height - 1]], margins.round())
                yield self.hint(corners, label, box=True)
