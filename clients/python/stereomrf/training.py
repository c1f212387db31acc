"""Trainings on the server, and the versions of models."""

import uuid
from typing import Any

from .queued import Queued
from .transport import Error, Json, Transport, json_body, route


class Training(Queued):
    """json is the training as it was last read."""

    _KIND = "training"

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return float(self.json["progress"])

    @property
    def comparisons(self) -> list[Json]:
        """Its model's scores against others, on frames that neither saw. The parent's is first."""
        return list(self.json["comparisons"])

    def compare(self, against: str | None = None) -> Json:
        """Scores its model against what a name serves now, by default its own, on the frames that
        are approved by now. Waits, and returns that comparison."""
        self.wait()
        try:
            self.json = self._call("POST", "compare", body=json_body({"against": against}))
        except Error as refusal:
            if refusal.code != "wrong_training_status":  # else an earlier try has queued it
                raise
            self.refresh()
        self.wait()
        if self.json["error"]:
            raise self._failure()
        return max(self.comparisons, key=lambda each: _as_time(each["compared_at"]))

    def promote(self, name: str | None = None, *, force: bool = False) -> Json:
        """Serves its model under a name, by default its own. Unless forced, raises Error with the
        code worse_model if it is worse than what that name serves, and not_compared if no approved
        frame can tell."""
        body = json_body({"name": name, "force": force})
        self.wait()
        try:
            return self._call("POST", "promote", body=body)
        except Error as refusal:
            if refusal.code != "not_compared":
                raise
        self.compare(name)
        return self._call("POST", "promote", body=body)


def _as_time(timestamp: str) -> str:
    """Without its Z, a time with fewer decimals sorts as it should."""
    return timestamp.rstrip("Z")


class TrainingRoutes:
    """Client's methods for training and deploying."""

    _transport: Transport

    def train(self, name: str, from_: str | None = None, **options: Any) -> Training:
        """Queues a training on the approved jobs. A new name serves the result at once; one that is
        in use needs Training.promote. options are teacher, unlabelled, held_out, steps and seed."""
        body = json_body({"name": name, "from": from_, **options})
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        reply = self._transport.json("POST", route("trainings"), body=body, headers=headers)
        return Training(self._transport, reply)

    def training(self, training_id: str) -> Training:
        return Training(
            self._transport, self._transport.json("GET", route("trainings", training_id))
        )

    def trainings(self, limit: int = 100) -> list[Training]:
        """Newest first."""
        reply = self._transport.json("GET", route("trainings"), query={"limit": limit})
        return [Training(self._transport, each) for each in reply["trainings"]]

    def versions(self, name: str) -> list[Json]:
        """What a name has served, oldest first."""
        return list(self._transport.json("GET", route("models", name, "versions"))["versions"])

    def version(self, version: str) -> Json:
        """A version's parent, teacher and the jobs that it learned from."""
        return self._transport.json("GET", route("versions", version))

    def rollback(self, name: str, version: str | None = None) -> Json:
        """Serves an earlier version of the name again, by default the previous one."""
        # The version is named, so that a call which is sent twice goes back once.
        body = json_body({"version": version or self.versions(name)[-1]["previous"]})
        return self._transport.json("POST", route("models", name, "rollback"), body=body)

    def relabel(self, name: str, **filters: Any) -> Json:
        """Queues the done jobs that match, as for jobs(), to be labelled again by this model. Those
        that are corrected or approved stay as they are. Returns the counts."""
        query = {key.rstrip("_"): value for key, value in filters.items()}
        return self._transport.json("POST", route("models", name, "relabel"), query=query)
