"""Where an archive lies: a folder or an S3 prefix. A file appears whole or not at all."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from denyline_ingest.aws import s3


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.url = self.path.as_uri()

    def keys(self, prefix: str) -> set[str]:
        return {path.relative_to(self.path).as_posix() for path in (self.path / prefix).rglob("*.parquet")}

    def put(self, key: str, file: Path) -> None:
        target = self.path / key
        target.parent.mkdir(parents=True, exist_ok=True)
        # Every engine passes over a name that starts with a dot.
        partial = target.with_name(".partial")
        shutil.copyfile(file, partial)
        partial.replace(target)

    def fetch(self, key: str, scratch: Path) -> Path:
        return self.path / key


class Bucket:
    def __init__(self, client: Any, place: s3.Place) -> None:
        self._client, self._bucket = client, place.bucket
        self._prefix = f"{place.prefix.strip('/')}/".removeprefix("/")
        self.url = f"s3://{place.bucket}/{self._prefix}".rstrip("/")

    def keys(self, prefix: str) -> set[str]:
        found = s3.keys(self._client, s3.Place(self._bucket, self._prefix + prefix))
        return {
            key.removeprefix(self._prefix) for key in found if key.endswith(".parquet") and ".." not in key.split("/")
        }

    def put(self, key: str, file: Path) -> None:
        with file.open("rb") as body:
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=body)

    def fetch(self, key: str, scratch: Path) -> Path:
        return s3.download(self._client, self._bucket, self._prefix + key, scratch / key)


def open_place(text: str, s3_client: Callable[[], Any]) -> Folder | Bucket:
    place = s3.place_of(text)
    return Bucket(s3_client(), place) if place else Folder(Path(text.removeprefix("file://")))
