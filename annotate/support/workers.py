"""Runs jobs on this machine's cores, or on a Dask cluster, behind one interface."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from annotate.support.errors import InputError, import_extra
from annotate.support.progress import with_progress
from chmm.runtime import limit_blas, on_one_core, parallel_iter

KILLED = "killed every worker that ran it; they may need more memory"

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 3  # before asking whether there are any workers

logger = logging.getLogger(__name__)


class Workers:
    """The local cores. What `share` and `keep` return is only for passing to jobs, as it may stand for a value."""

    def share(self, value: Any) -> Any:
        return value

    def keep(self, function: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], description: str) -> list[Any]:
        """The results stay where they were made. `description` is for the progress bar."""
        return list(with_progress(self.run(function, jobs), description, len(jobs)))

    def run(self, function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """The results, in order."""
        return parallel_iter(lambda job: function(*job), jobs)

    def run_each(self, function: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        """As `run`, but a job that kills its workers gives None, and the others go on."""
        return self.run(function, jobs)


def _same(value: Any) -> Any:
    return value


def _as_in_a_local_pool(function: Callable[..., Any], *arguments: Any) -> Any:
    """Dask has threads of its own. More in BLAS would also round differently."""
    limit_blas()
    return on_one_core(function, *arguments)


class _Cluster(Workers):
    """Everything is a task, so the scheduler can make again whatever a lost worker held."""

    def __init__(self, client: Any) -> None:
        self._client, self._has_workers = client, True

    def share(self, value: Any) -> Any:
        with warnings.catch_warnings():
            # Dask would advise scattering a large model, but what is scattered is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_same, value, pure=False)

    def keep(self, function: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], description: str) -> list[Any]:
        return self._submit(function, jobs)

    def _submit(self, function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
        return [self._client.submit(_as_in_a_local_pool, function, *job, pure=False) for job in jobs]

    def run(self, function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        futures = self._submit(function, jobs)[::-1]
        while futures:
            yield self._ended(futures.pop()).result()

    def run_each(self, function: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        futures = self._submit(function, jobs)[::-1]
        for job in jobs:
            future = futures.pop()
            if self._was_killed(future):
                # Dask blames every job that a dead worker held, so this one is tried again alone.
                for other in futures:
                    self._ended(other)
                [future] = self._submit(function, [job])
            yield None if self._was_killed(future) else future.result()

    def _was_killed(self, future: Any) -> bool:
        from distributed import KilledWorker

        return isinstance(self._ended(future).exception(), KilledWorker)

    def _ended(self, future: Any) -> Any:
        """Waits for it, and says if there is no worker. One may yet come from the cluster's queue."""
        while True:
            with suppress(TimeoutError):
                future.exception(_PATIENCE_SECONDS)
                return future
            had_workers, self._has_workers = self._has_workers, bool(self._client.nthreads())
            if had_workers and not self._has_workers:
                address = self._client.scheduler.address
                logger.warning("%s has no workers, so chmm waits; start one with: dask worker %s", address, address)


@contextmanager
def open_workers(scheduler: str | None) -> Iterator[Workers]:
    if scheduler is None:
        yield Workers()
        return
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers there ({str(error).splitlines()[0]})") from error
    with client:
        client.forward_logging("annotate")
        try:
            yield _Cluster(client)
        except distributed.KilledWorker as error:
            raise InputError(f"a job {KILLED}") from error
