"""Doing jobs in this process, in several, or on a Dask cluster. `batch`, `bench` and `tune` all come here."""

import multiprocessing
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any

from keepsight.core.errors import InputError

PATIENCE = 20  # seconds, for a scheduler and for its first worker

# Does a function to each job. As each is done, it yields the job, and its result or its exception.
Workers = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[tuple[Any, Any]]]


@contextmanager
def workers(count: int = 1, cluster: str | None = None) -> Iterator[Workers]:
    if cluster:
        with _client(cluster) as client:
            yield partial(_on_cluster, client)
    elif count == 1:
        yield lambda function, jobs: ((job, _attempt(function, job)) for job in jobs)
    else:
        # A pool for each process, so that one that dies takes only its own job with it.
        pools, threads = SimpleQueue[ProcessPoolExecutor](), ThreadPoolExecutor(count)
        for _ in range(count):
            pools.put(_new_pool())

        def run(function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
            futures = {threads.submit(_in_process, pools, function, job): job for job in jobs}
            return ((futures[each], each.result()) for each in as_completed(futures))

        try:
            yield run
        except KeyboardInterrupt:
            for child in multiprocessing.active_children():  # their checkpoints stay
                child.terminate()
            raise
        finally:
            threads.shutdown(cancel_futures=True)
            while not pools.empty():
                pools.get().shutdown()


def _attempt(function: Callable[[Any], Any], job: Any) -> Any:
    try:
        return function(job)
    except Exception as error:  # it is the caller's to report, while the other jobs go on
        return error


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), _settle_in
    )  # a fork would copy held locks


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, workers end without a traceback each
    warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)


def _in_process(pools: "SimpleQueue[ProcessPoolExecutor]", function: Callable[[Any], Any], job: Any) -> Any:
    pool = pools.get()
    try:
        return pool.submit(_attempt, function, job).result()
    except BrokenProcessPool:
        pool = _new_pool()
        return InputError("its process was killed, perhaps for want of memory")
    finally:
        pools.put(pool)


@contextmanager
def _client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: install Keepsight with its [cluster] extra") from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"there is no Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, PATIENCE)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        yield client


def _on_cluster(
    client: Any, function: Callable[[Any], Any], jobs: Sequence[Any]
) -> Iterator[tuple[Any, Any]]:
    """The scheduler gives a dead worker's jobs to the others."""
    from distributed import as_completed as as_they_end

    # Bound in a partial, a job is not searched for Dask's own collections and keys.
    futures = {client.submit(partial(_attempt, function, job), pure=False): job for job in jobs}
    for future in as_they_end(futures, loop=client.loop):
        # A job's own error comes back as its result, so any other end is the cluster's doing.
        lost = InputError("its workers were killed, or the Dask scheduler has gone")
        yield (
            futures[future],
            _attempt(lambda each: each.result(), future) if future.status == "finished" else lost,
        )
