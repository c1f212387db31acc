"""write_bag.py WRITER PATH: writes the messages that are pickled on stdin, as nested dicts with
ROS 2's names. Each writer is imported by the Python that has it."""

import pickle
import sys


def ros1_message(message, fields):
    for name, value in fields.items():
        name = {"nanosec": "nsecs", "sec": "secs"}.get(
            name, name.upper() if name in "dkrp" else name
        )
        if isinstance(value, dict):
            ros1_message(getattr(message, name), value)
        else:
            setattr(message, name, value)
    return message


def write_ros1(path, messages):
    """ROS's own rosbag."""
    import genpy
    import rosbag
    import sensor_msgs.msg

    with rosbag.Bag(path, "w", compression="lz4", chunk_threshold=30000) as bag:
        for topic, kind, log_ns, fields in messages:
            message = ros1_message(getattr(sensor_msgs.msg, kind)(), fields)
            bag.write(topic, message, genpy.Time(*divmod(log_ns, 10**9)))


def humble():
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_HUMBLE)


def write_mcap(path, messages):
    """Foxglove's writer, which has its own encoder."""
    from mcap_ros2.writer import Writer

    with open(path, "wb") as file, Writer(file, chunk_size=30000) as writer:
        schemas = {}
        for topic, kind, log_ns, fields in messages:
            name = f"sensor_msgs/msg/{kind}"
            if kind not in schemas:
                text = humble().generate_msgdef(name, ros_version=2)[0]
                schemas[kind] = writer.register_msgdef(name, text)
            writer.write_message(topic, schemas[kind], fields, log_ns)


def write_converted(path, source):
    """A ROS 1 bag's messages in an MCAP file, as `mcap convert` leaves them."""
    from mcap.writer import Writer
    from rosbags.rosbag1 import Reader

    with Reader(source) as bag, open(path, "wb") as file:
        writer = Writer(file)
        writer.start("ros1")
        channels = {}
        for each in bag.connections:
            name = each.msgtype.replace("/msg/", "/")
            schema = writer.register_schema(name, "ros1msg", each.msgdef.data.encode())
            channels[each.id] = writer.register_channel(each.topic, "ros1", schema)
        for each, log_ns, data in bag.messages():
            writer.add_message(channels[each.id], log_ns, data, log_ns)
        writer.finish()


def write_ros2(path, messages):
    """A folder with metadata.yaml and an SQLite file."""
    import numpy as np
    from rosbags.rosbag2 import Writer

    store = humble()

    def build(name, fields):
        nested = dict(store.fielddefs[name][1])
        for key, value in fields.items():
            if isinstance(value, dict):
                fields[key] = build(nested[key][1], dict(value))
            elif isinstance(value, bytes | list):
                fields[key] = np.array(
                    bytearray(value) if key == "data" else list(map(float, value))
                )
        return store.types[name](**fields)

    with Writer(path, version=8) as bag:
        connections = {}
        for topic, kind, log_ns, fields in messages:
            name = f"sensor_msgs/msg/{kind}"
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, name, typestore=store)
            data = store.serialize_cdr(build(name, dict(fields)), name)
            bag.write(connections[topic], log_ns, data)


if __name__ == "__main__":
    globals()[f"write_{sys.argv[1]}"](sys.argv[2], pickle.load(sys.stdin.buffer))
