"""Answering with a file that is made for one request."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse


def download(
    folder: Path, name: str, media_type: str, make: Callable[[Path], Mapping[str, str] | None]
) -> FileResponse:
    """`make` writes the file, and may return headers."""
    scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=folder))
    try:
        headers = make(scratch / name)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    clean_up = BackgroundTask(shutil.rmtree, scratch)
    return FileResponse(scratch / name, headers=headers, media_type=media_type, filename=name, background=clean_up)
