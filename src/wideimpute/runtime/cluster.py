"""Tasks on a Dask cluster. They and their results travel over the connection, so no disk is shared."""

import json
import logging
import os
import pickle
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from wideimpute.errors import InputError, option

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.05
_DESERTED_SECONDS = 300
"""How long to wait once every worker has gone: enough for Dask or a queue to start new ones."""
_TASKS_PER_THREAD = 2
_LEAST_IN_FLIGHT = 32


def on_cluster(
    perform: Callable[[Any], Any], tasks: Sequence[Any], scheduler: str | os.PathLike[str], advice: str
) -> Generator[Any, None, None]:
    """Yield each task's result as it finishes.

    `scheduler` is an address or a scheduler file. `advice` ends the message of a failure in mid-run.
    """
    try:
        import distributed  # noqa: F401
    except ImportError as error:
        raise InputError(f"{option('cluster')} needs Dask: pip install distributed") from error
    with _connected(_address(os.fspath(scheduler)), advice) as client:
        threads, waiting = _Threads(client, advice), iter(tasks)
        work, release = _share(client, perform), version("wideimpute")
        running: dict[Any, Any] = {}
        while True:
            room = max(_LEAST_IN_FLIGHT, _TASKS_PER_THREAD * threads.count()) - len(running)
            for task in islice(waiting, max(room, 0)):
                running[client.submit(_perform, work, release, task, pure=False)] = task
            if not running:
                return
            ended = [future for future in running if future.status in ("finished", "error", "cancelled")]
            if not ended:
                time.sleep(_POLL_SECONDS)
            # Results come before failures, so that they are stored.
            for future in sorted(ended, key=lambda future: future.status != "finished"):
                with suppress(TimeoutError):
                    yield _result(future, running[future], advice)
                    del running[future]


def _share(client: Any, perform: Callable[[Any], Any]) -> Any:
    """Send the work's data once. Unlike scattered data, the scheduler can give it again to a new worker."""
    import cloudpickle

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(bytes, cloudpickle.dumps(perform), pure=False)


def _perform(work: bytes, release: str, task: Any) -> Any:
    if version("wideimpute") != release:
        raise InputError(f"a worker has wideimpute {version('wideimpute')}, and this machine has {release}")
    # Each task unpacks its own copy, since a worker's threads would otherwise share one.
    return pickle.loads(work)(task)


class _Threads:
    """Counts the cluster's threads, and tells a cluster that is starting from one that has died."""

    def __init__(self, client: Any, advice: str) -> None:
        self.client = client
        self.advice = advice
        self.last_seen: float | None = None

    def count(self) -> int:
        if self.client.status != "running":
            raise ConnectionError("the scheduler closed the connection")
        count: int = sum(self.client.nthreads().values())
        if count:
            self.last_seen = time.monotonic()
        elif self.last_seen is not None and time.monotonic() - self.last_seen > _DESERTED_SECONDS:
            raise InputError(
                f"every worker of the cluster is gone: see their logs for the cause. {self.advice}"
            )
        return count


def _result(future: Any, task: Any, advice: str) -> Any:
    from distributed import KilledWorker

    try:
        # A result can be lost with its worker before it is fetched. It is then computed again.
        return future.result(timeout=_CONNECT_SECONDS)
    except KilledWorker as error:
        # Dask also blames the tasks that only waited on a worker.
        raise InputError(
            f"Dask gave up on the task {task!r}, since every worker that held it died, from a lack of "
            f"memory or a crash in a method: see the log of {error.last_worker.address}. {advice}"
        ) from error


def _address(scheduler: str) -> str:
    path = Path(scheduler)
    if "://" in scheduler or (":" in path.name and not path.exists()):
        return scheduler
    try:
        return str(json.loads(path.read_bytes())["address"])
    except OSError as error:
        raise InputError(f"cannot read the scheduler file {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"the scheduler file {path} holds no address") from error


@contextmanager
def _connected(address: str, advice: str) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    # Dask logs a page of tracebacks for a lost scheduler, where one line says all.
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield client
    except Exception as error:
        if isinstance(error, CancelledError | OSError) or client.status != "running":
            raise InputError(f"lost the cluster at {address}. {advice}") from error
        raise
    finally:
        client.close()
        log.disabled = was_disabled
