"""One made-up raw rig as each tool would save it. The files of RIGS all mean LENSES, R and T."""

import io
import json

import numpy as np

SIZE = (672, 376)
K = [
    np.array([[fx, 0, cx], [0, fx - 2, cy], [0, 0, 1]])
    for fx, cx, cy in ((352.0, 331, 184), (349.0, 340, 193))
]
RADTAN = [[-0.17, 0.03, 0.002, -0.001], [-0.16, 0.02, -0.001, 0.003]]
FISHEYE = [[-0.04, 0.03, -0.02, 0.017], [-0.03, 0.02, -0.01, 0.012]]
RATIONAL = [
    [-1.4, 2.7, 0.001, 0.002, 0.1, -1.3, 2.5, 0.3],
    [-1.5, 2.5, -0.002, 0.001, 0.2, -1.4, 2.3, 0.4],
]
PLAIN = [[*terms, 0.004] for terms in RADTAN]
TURN = (0.01, 0.02, -0.015)
T = np.array([-0.12, 0.002, 0.004])


def rotation(vector):
    angle = np.linalg.norm(vector)
    cross = np.cross(np.eye(3), np.array(vector) / angle)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def pose(r, t):
    return np.block([[r, np.reshape(t, (3, 1))], [np.eye(4)[3:]]])


R = rotation(TURN)
LEFT_TO_RIGHT = pose(R, T)
LEFT_TO_BODY = pose(rotation((0.1, -0.2, 1.5)), (0.3, -0.1, 0.05))
TO_BODY = [LEFT_TO_BODY, LEFT_TO_BODY @ np.linalg.inv(LEFT_TO_RIGHT)]


def as_json(entries):
    return json.dumps(entries, default=np.ndarray.tolist)


def as_yaml(entries, indent=""):
    lines = []
    for key, value in entries.items():
        if isinstance(value, dict):
            value = "\n" + as_yaml(value, indent + "  ")
        elif isinstance(value, np.ndarray):
            value = "".join(f"\n{indent}- {row}" for row in value.tolist())
        lines.append(f"{indent}{key}: {value}".rstrip() + "\n")
    return "".join(lines)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def matrices(names="K1 D1 K2 D2 R T size", terms=PLAIN, scale=1):
    return dict(zip(names.split(), (K[0], terms[0], K[1], terms[1], R, T * scale, SIZE)))


def zed(own, shared=None, names="k1 k2 p1 p2 k3 k4 k5 k6", resolution="VGA"):
    def terms(values):
        return "".join(f"{name}={value}\n" for name, value in zip(names.split(), values))

    text = ""
    for i, side in enumerate(("LEFT", "RIGHT")):
        text += f"[{side}_CAM_{resolution}]\nfx={K[i][0, 0]}\nfy={K[i][1, 1]}\n"
        text += f"cx={K[i][0, 2]}\ncy={K[i][1, 2]}\n" + (terms(own[i]) if own else "")
        text += f"[{side}_DISTO]\n{terms(shared[i])}" if shared else ""
    text += f"[STEREO]\nBaseline={-1000 * T[0]}\nTY={1000 * T[1]}\nTZ={1000 * T[2]}\n"
    return text + "".join(f"{k}_{resolution}={v}\n" for k, v in zip(("RX", "CV", "RZ"), TURN))


def kalibr_camera(i, model="radtan", terms=RADTAN, key="distortion_coeffs"):
    return {
        "camera_model": "pinhole",
        "intrinsics": K[i][[0, 1, 0, 1], [0, 1, 2, 2]].tolist(),
        "distortion_model": model,
        key: terms[i],
        "resolution": list(SIZE),
    }


def camchain(poses, order=(0, 1), **lens):
    return as_yaml({f"cam{n}": kalibr_camera(i, **lens) | poses[i] for n, i in enumerate(order)})


def euroc(i):
    body = {"T_BS": {"cols": 4, "rows": 4, "data": TO_BODY[i].ravel().tolist()}}
    camera = kalibr_camera(i, "radial-tangential", key="distortion_coefficients")
    return "sensor_type: camera\n" + as_yaml(body | camera)


def oak(links, terms=RATIONAL, camera_type=0, size=SIZE, sockets=(1, 2)):
    """links gives, for a socket, the next one and the pose that leads there."""

    def camera(socket, k, distortion):
        goal, link = links.get(socket, (-1, np.zeros((4, 4))))
        extrinsics = {"rotationMatrix": link[:3, :3], "toCameraSocket": goal}
        extrinsics["translation"] = dict(zip("xyz", 100 * link[:3, 3]))
        extrinsics["specTranslation"] = {"x": -7.5, "y": 0, "z": 0}
        lens = {
            "cameraType": camera_type,
            "intrinsicMatrix": k,
            "width": size[0],
            "height": size[1],
        }
        padded = distortion + [0.0] * (14 - len(distortion))
        return [socket, lens | {"distortionCoeff": padded, "extrinsics": extrinsics}]

    cameras = [camera(0, 3 * K[0], PLAIN[0]), *map(camera, sockets, K, terms)]
    stereo = dict(zip(("leftCameraSocket", "rightCameraSocket"), sockets))
    return as_json({"cameraData": cameras, "stereoRectificationData": stereo, "version": 7})


def realsense_report(stream, model, terms, ks=K, link=LEFT_TO_RIGHT):
    def block(name, k, coefficients, size=SIZE):
        values = (*size, k[0, 2], k[1, 2], k[0, 0], k[1, 1], model)
        rows = zip(("Width", "Height", "PPX", "PPY", "Fx", "Fy", "Distortion"), values)
        text = f' Intrinsic of "{name}" / {size[0]}x{size[1]} / {{Y8}}\n'
        text += "".join(f"  {key}:   \t{value}\n" for key, value in rows)
        padded = [*coefficients, 0][:5]
        return (
            text + "  Coeffs: " + "".join(f"\t{v}  " for v in padded) + "\n  FOV (deg): 9 x 5\n\n"
        )

    def extrinsic(a, b, m):
        rows = "".join("   " + "  ".join(map(str, row)) + "\n" for row in m[:3, :3])
        moved = "  ".join(map(str, m[:3, 3]))
        head = f'Extrinsic from "{a}"\t  To\t  "{b}" :\n'
        return f"{head} Rotation Matrix:\n{rows}\n Translation Vector: {moved}\n\n"

    one, two = f"{stream} 1", f"{stream} 2"
    text = "Device info: \n    Name : \tIntel RealSense\n\nIntrinsic Parameters:\n"
    text += block("Color", 2 * K[0], PLAIN[0]) + block(one, K[0] / 2, terms[0], (256, 144))
    text += block(one, ks[0], terms[0]) + block(two, ks[1], terms[1]) + "Extrinsic Parameters:\n"
    text += extrinsic(one, "Color", LEFT_TO_BODY) + extrinsic(one, two, link)
    return text + extrinsic(two, one, np.linalg.inv(link))


def realsense_table():
    """Rectified already: 848x480 has fx 425, and the cameras are 50.1 mm apart."""
    rows = [(1280, 720, 640), (848, 480, 425), (0, 0, 574), (640, 400, 0)]
    table = {"baseline": "-50.1", "intrinsic_left.x.x": "0.497", "world2left_rot.x.x": "0.99999"}
    for i, (width, height, fx) in enumerate(rows):
        row = {"width": width, "height": height, "fx": fx, "fy": fx}
        row |= {"ppx": width / 2 + 3, "ppy": height / 2 - 2}
        table |= {f"rectified.{i}.{key}": str(value) for key, value in row.items()}
    return json.dumps(table, indent=2)


CHAINED = [{}, {"T_cn_cnm1": LEFT_TO_RIGHT}]
NAMINGS = [
    "mtxL distL mtxR distR R T imageSize",
    "intrinsic1 distCoeffs1 intrinsic2 distCoeffs2 R T res1",
    "K0 D0 K1 D1 rot trans resolution",
    "KL DL KR DR Rot Trns img_size",
    "cam_mats_left dist_coefs_left cam_mats_right dist_coefs_right rot_mat trans_vec",
    "left_camera_matrix left_distortion right_camera_matrix right_distortion rotation_matrix "
    "translation_vector",
    "left.intrinsics left.dist right.intrinsics right.dist stereo.R stereo.T image_size",
]

# The files, and the distortion terms that they stand for.
RIGS = {
    "zed": ([zed(PLAIN)], PLAIN),
    "zed-mini": ([zed(FISHEYE, names="k1 k2 k3 k4")], FISHEYE),
    "zed-mini-zeros": ([zed([[*d, 0, 0] for d in FISHEYE], names="k1 k2 k3 k4 p1 p2")], FISHEYE),
    "zed-disto": ([zed(None, RATIONAL)], RATIONAL),
    "zed-disto-over-five": ([zed(PLAIN, RATIONAL)], RATIONAL),
    "zed-disto-of-zeros": ([zed(PLAIN, [[0] * 8] * 2)], PLAIN),
    "zed-disto-fisheye": ([zed(None, FISHEYE, "k1 k2 k3 k4")], FISHEYE),
    "kalibr": ([camchain(CHAINED)], RADTAN),
    "kalibr-fisheye": ([camchain(CHAINED, model="equidistant", terms=FISHEYE)], FISHEYE),
    "kalibr-to-imu": ([camchain([{"T_imu_cam": m} for m in TO_BODY])], RADTAN),
    "kalibr-from-imu": ([camchain([{"T_cam_imu": np.linalg.inv(m)} for m in TO_BODY])], RADTAN),
    "kalibr-right-first": (
        [camchain([{"T_cn_cnm1": np.linalg.inv(LEFT_TO_RIGHT)}, {}], order=(1, 0))],
        RADTAN,
    ),
    "euroc": ([euroc(0), euroc(1)], RADTAN),
    "euroc-right-first": ([euroc(1), euroc(0)], RADTAN),
    "oak": ([oak({1: (2, LEFT_TO_RIGHT), 2: (0, TO_BODY[1])})], RATIONAL),
    "oak-backwards": ([oak({2: (1, np.linalg.inv(LEFT_TO_RIGHT)), 1: (0, TO_BODY[0])})], RATIONAL),
    "oak-by-way-of-colour": (
        [oak({3: (0, TO_BODY[0]), 1: (0, TO_BODY[1])}, sockets=(3, 1))],
        RATIONAL,
    ),
    "oak-fisheye": ([oak({1: (2, LEFT_TO_RIGHT)}, FISHEYE, camera_type=1)], FISHEYE),
    "realsense": ([realsense_report("Infrared", "Brown Conrady", PLAIN)], PLAIN),
    "realsense-t265": ([realsense_report("Fisheye", "Kannala Brandt4", FISHEYE)], FISHEYE),
    **{f"opencv-{names.split()[0]}": ([as_json(matrices(names))], PLAIN) for names in NAMINGS},
    "opencv-with-extras": (
        [
            as_json(
                {"rvec": TURN, "tvecs": [T, T], "size": (9, 6), "dist_mono_l": RADTAN[0]}
                | matrices(NAMINGS[0])
            )
        ],
        PLAIN,
    ),
    "opencv-height-first": ([as_json(matrices() | {"size": SIZE[::-1]})], PLAIN),
    "opencv-stated-unit": ([as_json(matrices(scale=1000) | {"units": "millimeters"})], PLAIN),
    "opencv-flagged-fisheye": ([as_json(matrices(terms=FISHEYE) | {"fisheye": True})], FISHEYE),
    "opencv-file-a-camera": (
        [
            ("right.json", as_json({"K": K[1], "D": PLAIN[1]})),
            ("left.json", as_json({"K": K[0], "D": PLAIN[0]})),
            ("stereo.json", as_json({"extrinsics": LEFT_TO_RIGHT})),
        ],
        PLAIN,
    ),
    "npz": ([saved(np.savez, **matrices(NAMINGS[0]), notes={"a": 1})], PLAIN),
    "npz-compressed": (
        [
            saved(
                np.savez_compressed,
                **matrices(terms=FISHEYE),
                distortion_model="fisheye",
                map1=np.zeros((99, 99)),
            )
        ],
        FISHEYE,
    ),
    "npy": (
        [
            (
                f"{name}.npy",
                saved(np.save, np.asfortranarray(value, ">f4" if "K" in name else None)),
            )
            for name, value in matrices().items()
        ],
        PLAIN,
    ),
}
