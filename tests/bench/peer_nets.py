"""Runs a published net on one thread, for peers.py, in a Python that has the net's framework.

    peer_nets.py hitnet eth3d.pb         needs TensorFlow
    peer_nets.py espnetv2 EdgeNets       a checkout of sacmehta/EdgeNets; needs PyTorch

Each line of input names an .npy file with a pair's RGB views. The file is replaced by the answer,
and the milliseconds that the net took are printed.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Net = Callable[[Any], Any]
STRIDE = 64  # both nets take sides that are multiples of this
ESPNET_WEIGHTS = "model/segmentation/model_zoo/espnetv2/espnetv2_s_2.0_city_1024x512.pth"
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def hitnet(path: Path) -> Net:
    import tensorflow as tf  # type: ignore[import-untyped]

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    graph = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    whole = tf.compat.v1.wrap_function(lambda: tf.compat.v1.import_graph_def(graph, name=""), [])
    run = whole.prune("input:0", "reference_output_disparity:0")

    def disparity(views: Any) -> Any:
        greys = views @ np.array([0.299, 0.587, 0.114], np.float32)
        return run(tf.constant(np.moveaxis(greys, 0, -1)[None])).numpy()[0, ..., 0]

    return disparity


def espnetv2(checkout: Path) -> Net:
    import torch  # type: ignore[import-not-found]

    sys.path.insert(0, str(checkout))
    from model.segmentation import espnetv2 as published  # type: ignore[import-not-found]

    torch.set_num_threads(1)
    shape = argparse.Namespace(s=2.0, channels=3, num_classes=1000)
    net = published.ESPNetv2Segmentation(shape, classes=20, dataset="city").eval()
    net.load_state_dict(torch.load(checkout / ESPNET_WEIGHTS, "cpu", weights_only=True))

    def classes(views: Any) -> Any:
        left = ((views[0] - IMAGENET_MEAN) / IMAGENET_SPREAD).astype(np.float32)
        with torch.inference_mode():
            logits = net(torch.from_numpy(left).permute(2, 0, 1)[None])
            return logits[0, :19].max(0).indices.numpy()  # the last class is for unscored pixels

    return classes


def main() -> None:
    net = {"hitnet": hitnet, "espnetv2": espnetv2}[sys.argv[1]](Path(sys.argv[2]))
    for line in sys.stdin:
        views = np.load(line.strip())
        height, width = views.shape[1:3]
        margins = [(0, 0), (0, -height % STRIDE), (0, -width % STRIDE), (0, 0)]
        padded = np.pad(views, margins, "edge").astype(np.float32) / 255
        start = time.perf_counter()
        answer = net(padded)
        ms = 1e3 * (time.perf_counter() - start)
        np.save(line.strip(), answer[:height, :width])
        print(ms, flush=True)


main()
