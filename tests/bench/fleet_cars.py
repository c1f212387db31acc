"""Simulated cars on bad links, and the check that nothing they were promised is lost."""

import functools
import http.client
import json
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from support.daemon import Daemon, wait_until
from support.fleet import Files, finished, listed, stored_files, untimed
from support.pairs import CALIB, encode, pair_pixels
from urllib3 import encode_multipart_formdata

DROP_SHARE = 0.1  # of tries, for each of the two ways in which a link drops
GIVE_UP_S = 300


def tiny_frame(number: int) -> Files:
    """No two are alike, so a result that went to the wrong job shows."""
    left, right = pair_pixels(seed=number)
    return {"left": encode(left), "right": encode(right), "calib": CALIB}


class Cars:
    def __init__(self, port: int, cars: int, frames: int) -> None:
        self.port, self.cars, self.frames = port, cars, frames
        self.jobs: dict[int, str] = {}  # by frame number, once acknowledged
        self.tries = 0
        self.lock = threading.Lock()
        self.stopped = threading.Event()

    def try_once(self, number: int, luck: random.Random) -> str | None:
        parts = {name: (name, data) for name, data in tiny_frame(number).items()}
        body, kind = encode_multipart_formdata({**parts, "metadata": f'{{"frame": {number}}}'})
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        fate = luck.random()
        try:
            link.putrequest("POST", f"/v1/jobs?vehicle=car-{number % self.cars}")
            link.putheader("Content-Type", kind)
            link.putheader("Content-Length", str(len(body)))
            link.putheader("Idempotency-Key", f"frame-{number}")
            link.endheaders(body[: luck.randrange(len(body))] if fate < DROP_SHARE else body)
            if fate < 2 * DROP_SHARE:
                time.sleep(0.02 * luck.random())
                return None
            reply = link.getresponse()
            text = reply.read()
        except (OSError, http.client.HTTPException):
            return None
        finally:
            link.close()
        assert reply.status in (202, 503), text
        return str(json.loads(text)["id"]) if reply.status == 202 else None

    def drive(self, car: int) -> None:
        luck = random.Random(car)
        for number in range(car, self.frames, self.cars):
            deadline, pause = time.monotonic() + GIVE_UP_S, 0.02
            while True:
                job = self.try_once(number, luck)
                with self.lock:
                    self.tries += 1
                    if job:
                        self.jobs[number] = job
                        break
                assert time.monotonic() < deadline, f"frame {number} was never accepted"
                if self.stopped.wait(pause * luck.random()):
                    return
                pause = min(2 * pause, 1)

    def run(
        self, blows: Sequence[Callable[[], None]], progress: Callable[[], int], by: float = 0.9
    ) -> None:
        """Deals each blow when progress, from 0 to the number of frames, passes a random mark
        within the share `by` of them."""
        luck = random.Random(0)
        marks = sorted(luck.randrange(1, max(2, int(self.frames * by))) for _ in blows)
        with ThreadPoolExecutor(self.cars) as pool:
            drives = [pool.submit(self.drive, car) for car in range(self.cars)]

            def has_passed(mark: int) -> bool:
                for drive in filter(Future.done, drives):
                    drive.result()
                return progress() >= mark

            try:
                for mark, blow in zip(marks, blows):
                    while (reached := progress()) < mark:
                        wait_until(functools.partial(has_passed, reached + 1), "progress")
                    time.sleep(0.05 * luck.random())
                    blow()
                for drive in drives:
                    drive.result()
            finally:
                self.stopped.set()

    def check(self, daemon: Daemon) -> int:
        """Returns the number of jobs that a blow caught running."""

        def compare(number: int, job: str) -> None:
            finished(daemon, {"id": job})
            direct = untimed(daemon.post("/v1/infer", files=tiny_frame(number)))
            stored = untimed(daemon.get(f"/v1/jobs/{job}/result.json"))
            differing = [name for name in direct if stored.get(name) != direct[name]]
            assert stored == direct, f"frame {number}, job {job}, differs in {differing}"

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(compare, self.jobs, self.jobs.values()))
        jobs = listed(daemon, limit=1000)
        assert len(jobs) == len(self.jobs) == self.frames
        assert {job["metadata"]["frame"]: job["id"] for job in jobs} == self.jobs
        expected = [f"{job['id']}.{kind}" for job in jobs for kind in ("inputs", "result")]
        wait_until(lambda: stored_files(daemon) == sorted(expected), "stray files to be swept")
        return sum(job["attempts"] > 1 for job in jobs)
