"""One made-up rig in every calibration format: fx 300, principal point (160, 120), 0.25 m."""

import json

CAMERA = {"fx": 300, "fy": 300, "cx": 160, "cy": 120, "baseline_m": 0.25, "doffs": 0}
LEFT = "300 0 160 0 0 300 120 0 0 0 1 0"
RIGHT = "300 0 160 -75 0 300 120 0 0 0 1 0"
LENS = "310 0 158 0 310 121 0 0 1"
DISTORTION = "-0.2 0.05 0.001 0.002 0"
IDENTITY = "1 0 0 0 1 0 0 0 1"
TURNED = "0.9998 0 0.02 0 1 0 -0.02 0 0.9998"


def listed(numbers):
    return "[" + ", ".join(numbers.split()) + "]"


def ros(projection, model="plumb_bob", distortion=DISTORTION, lens=LENS, rotation=TURNED):
    blocks = {
        "camera_matrix": lens,
        "distortion_coefficients": distortion,
        "rectification_matrix": rotation,
        "projection_matrix": projection,
    }
    head = f"image_width: 320\nimage_height: 240\ndistortion_model: {model}\n"
    return head + "".join(f"{k}:\n  rows: 3\n  data: {listed(v)}\n" for k, v in blocks.items())


def opencv(**matrices):
    blocks = (
        f"{k}: !!opencv-matrix\n   dt: d\n   data: {listed(v)}\n" for k, v in matrices.items()
    )
    return "%YAML:1.0\n---\n" + "".join(blocks)


def opencv_xml(**matrices):
    blocks = (f"<{k}><dt>d</dt><data>\n {v}</data></{k}>\n" for k, v in matrices.items())
    return '<?xml version="1.0"?>\n<opencv_storage>\n' + "".join(blocks) + "</opencv_storage>\n"


INTRINSICS = {"M1": LENS, "D1": DISTORTION, "M2": LENS, "D2": DISTORTION}
VIEW = {"R1": TURNED, "R2": TURNED, "P1": LEFT, "P2": RIGHT}
POSE = {"R": TURNED, "T": "-0.25 0 0"}
KITTI_LENS = "S_0N: 400 260\nK_0N: " + LENS + "\nD_0N: " + DISTORTION + "\nR_rect_0N: " + TURNED
ZED_LENS = "fx=350\nfy=350\ncx=336\ncy=188\nk1=-0.17\nk2=0.02\n"

# Each reads as CAMERA.
SAMPLES = {
    "kitti-raw": [
        "calib_time: 09-Jan-2012 13:57:47\nS_rect_02: 320 240\n"
        + "".join(KITTI_LENS.replace("N", n) + "\n" for n in "23")
        + f"P_rect_02: {LEFT}\nP_rect_03: {RIGHT}\n"
    ],
    "kitti-object": [f"P0: {LEFT}\nP1: {LEFT}\nP2: {LEFT}\nP3: {RIGHT}\nR_rect {IDENTITY}\n"],
    "bare": [f"{LEFT}\n{RIGHT}"],
    "middlebury": [
        "cam0=[300 0 160; 0 300 120; 0 0 1]\ncam1=[300 0 160; 0 300 120; 0 0 1]\n"
        "doffs=0\nbaseline=250\nwidth=320\nheight=240\n"
    ],
    "cityscapes": [
        json.dumps(
            {
                "extrinsic": {"baseline": 0.25, "pitch": 0.04},
                "intrinsic": {"fx": 300, "fy": 300, "u0": 160, "v0": 120},
            },
            indent=2,
        )
    ],
    "camera": [json.dumps(CAMERA)],
    "result": [json.dumps({"width": 320, "height": 240, "camera": CAMERA})],
    "ros": [ros(LEFT), ros(RIGHT)],
    "ros-fisheye": [ros(p, "equidistant", "0.1 -0.01 0 0") for p in (LEFT, RIGHT)],
    "opencv": [opencv(**INTRINSICS), opencv(**POSE, **VIEW)],
    "opencv-joined": [opencv(**INTRINSICS) + opencv(**POSE, **VIEW)],
    "opencv-xml": [opencv_xml(**INTRINSICS, **VIEW)],
    "orb-slam": [
        "%YAML:1.0\nCamera.fx: 300\nCamera.k1: 0.0\nViewer.PointSize:2\n"
        + "".join(
            f"{side}.{name}: !!opencv-matrix\n  dt: d\n  data:{listed(numbers)}\n"
            for side, projection in (("LEFT", LEFT), ("RIGHT", RIGHT))
            for name, numbers in zip("KDRP", (LENS, DISTORTION, TURNED, projection))
        )
    ],
    "opencv-view": [opencv(P1=LEFT, P2=RIGHT)],
}

# These leave the rectified view to the reader.
POSED_SAMPLES = {
    "opencv-pose": [opencv(**INTRINSICS, **POSE)],
    "zed": [
        f"[LEFT_CAM_VGA]\n{ZED_LENS}[RIGHT_CAM_VGA]\n{ZED_LENS}"
        "[STEREO]\nBaseline=250\nRX_VGA=0.003\nCV_VGA=0.02\nRZ_VGA=-0.001\n"
    ],
}


def calib_parts(texts):
    """Each is a file's content, or its name and its content."""
    return [("calib", text if isinstance(text, tuple) else ("calib", text)) for text in texts]
