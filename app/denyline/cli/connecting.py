"""Finds the API for a command: the server that holds the data folder or, with none, one in this process."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import filelock
import httpx

from denyline.cli.client import Api
from denyline.service import address
from denyline.settings import Settings

WAIT_SECONDS = 30


@contextmanager
def connect(settings: Settings) -> Iterator[Api]:
    deadline = time.monotonic() + WAIT_SECONDS
    if server := _wait_for_server(settings.data, deadline):
        yield Api(server.url, server.token)
        return
    with _in_this_process(settings, wait_seconds=max(0, deadline - time.monotonic())) as api:
        yield api


def _wait_for_server(folder: Path, deadline: float) -> address.Address | None:
    """The store is also locked while another command has it, or a server is starting."""
    while _is_locked(folder) and time.monotonic() < deadline:
        if server := address.find(folder):
            return server
        time.sleep(0.1)
    return None


def _is_locked(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    try:
        with filelock.FileLock(folder / "lock", timeout=0):
            return False
    except filelock.Timeout:
        return True
    except OSError:
        return False  # Opening the store will say what is wrong.


@contextmanager
def _in_this_process(settings: Settings, wait_seconds: float) -> Iterator[Api]:
    # These take a second to load, which a command that talks to a server can save.
    from denyline.service.runtime import Runtime
    from denyline_queries.db.store import Store
    from denyline_queries.upkeep import refresh

    with Store(settings.data, wait_seconds=wait_seconds) as store:
        address.withdraw(settings.data)
        refresh.refresh_all(store)  # An import or a pull may have been killed before its upkeep.
        runtime = Runtime(store, settings)

        @cache
        def transport() -> httpx.AsyncBaseTransport:
            return httpx.ASGITransport(runtime.app(pages=False))

        with _set_on_interrupt(runtime.aws.stopping):
            yield Api("http://localhost", runtime.auth.owner_token, transport, store)


@contextmanager
def _set_on_interrupt(stopping: threading.Event) -> Iterator[None]:
    """Tells pulls to stop at Ctrl-C. By itself, asyncio would wait for their threads before it passed that on."""
    if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
        yield
        return

    def interrupt(*_: object) -> None:
        stopping.set()
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
