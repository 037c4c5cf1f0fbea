"""Runs a command in a fork of a process that has imported the product. Importing is most of a short command's time."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

_FORKS = multiprocessing.get_context("forkserver")
# Not the modules that print: they look at the terminal as they are imported.
_FORKS.set_forkserver_preload(
    [
        __name__,
        "denyline.cli",
        "denyline.cli.connecting",
        "denyline.service.runtime",
        "denyline_ingest.files.explaining",
        "pyarrow",
    ]
)


def run_forked(arguments, environment, folder, stdin, seconds):
    """Like `subprocess.run` of denyline: a process of its own, with three pipes and an exit status."""
    (its_in, to_in), (from_out, its_out), (from_err, its_err) = (_FORKS.Pipe(duplex=False) for _ in range(3))
    process = _FORKS.Process(target=_be_denyline, args=(arguments, environment, folder, [its_in, its_out, its_err]))
    with its_in, its_out, its_err:
        process.start()
    with ThreadPoolExecutor(3) as threads:
        written = threads.submit(_write, to_in, stdin)
        out, err = threads.submit(_read, from_out), threads.submit(_read, from_err)
        process.join(seconds)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, seconds)
    written.result()
    return subprocess.CompletedProcess(arguments, process.exitcode, out.result(), err.result())


def _be_denyline(arguments, environment, folder, pipes):
    from denyline.cli import main

    for descriptor, pipe in enumerate(pipes):
        os.dup2(pipe.fileno(), descriptor)
    sys.stdin = os.fdopen(0)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.argv = ["denyline", *arguments]
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    main()


def _write(pipe, text):
    # A command need not read its input.
    with pipe, suppress(BrokenPipeError), os.fdopen(pipe.fileno(), "w", closefd=False) as stream:
        stream.write(text)


def _read(pipe):
    with pipe, os.fdopen(pipe.fileno(), closefd=False) as stream:
        return stream.read()
