"""Trials of the daemon, its jobs and the cluster, on loopback. Each checks its own results and
stops by itself. "untimed" and "timed" name groups; the second wants a quiet machine."""

import argparse
import functools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from support.bucket import Seaweed

from bench import job_trials, load_trials, loss_trials, training_trials

Trial = Callable[[Path], dict[str, object]]


def in_bucket(trial: Callable[..., dict[str, object]]) -> Trial:
    """The same trial, with the frames in a SeaweedFS of its own."""

    def run(folder: Path) -> dict[str, object]:
        with Seaweed(folder / "s3") as server:
            return trial(folder, storage=server.prefix().flags)

    return run


UNTIMED: dict[str, Trial] = {
    "kills": loss_trials.kills,
    "cluster-kills": loss_trials.cluster_kills,
    "relayed-kills": functools.partial(loss_trials.cluster_kills, direct=False),
    "nats-loss": loss_trials.nats_loss,
    "nats-restarts": loss_trials.nats_restarts,
    "s3-kills": in_bucket(loss_trials.kills),
    "s3-cluster-kills": in_bucket(loss_trials.cluster_kills),
    "s3-nats-loss": in_bucket(loss_trials.nats_loss),
    "s3-outages": loss_trials.bucket_kills,
    "disk": loss_trials.full_disk,
    "quota": functools.partial(loss_trials.full_disk, real=False),
    "swaps": load_trials.swaps,
}
TIMED: dict[str, Trial] = {
    "overload": load_trials.overload,
    "connections": load_trials.connections,
    "listing": job_trials.listing,
    "review": job_trials.review,
    "cost": job_trials.cost,
    "relayed-cost": functools.partial(job_trials.cost, direct=False),
    "s3-cost": in_bucket(job_trials.cost),
    "s3-relayed-cost": in_bucket(functools.partial(job_trials.cost, direct=False)),
    "drain": job_trials.drain,
    "s3-drain": job_trials.bucket_drain,
    "backlog": job_trials.backlog,
}
LONG: dict[str, Trial] = {
    "training": training_trials.training,
    "tuning": training_trials.tuning,
}
AS_ROOT: dict[str, Trial] = {
    "power-cuts": loss_trials.power_cuts,
    "s3-power-cuts": in_bucket(loss_trials.power_cuts),
}
TRIALS = UNTIMED | TIMED | LONG | AS_ROOT
GROUPS = {"untimed": list(UNTIMED), "timed": list(TIMED)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make trials TRIALS=", description=__doc__)
    parser.add_argument("names", nargs="*", default=GROUPS, help=", ".join([*GROUPS, *TRIALS]))
    parser.add_argument("--folder", help="for scratch files, on the disk that is to be measured")
    arguments = parser.parse_args()
    names = [name for given in arguments.names for name in GROUPS.get(given, [given])]
    for name in set(names) - set(TRIALS):
        parser.error(f"there is no trial {name}")
    for name in names:
        start_s = time.monotonic()
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            figures = TRIALS[name](Path(folder).resolve())
        print(f"\n{name} ({time.monotonic() - start_s:.0f} s)")
        for what, value in figures.items():
            print(f"  {what}: {round(value, 2) if isinstance(value, float) else value}", flush=True)


if __name__ == "__main__":
    main()
