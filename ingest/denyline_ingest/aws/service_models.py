"""Loading botocore's descriptions of the AWS APIs in little memory. A process keeps each for as long as it runs."""

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

from botocore.loaders import JSONFileLoader, Loader


class _WithoutDocumentation(JSONFileLoader):  # type: ignore[misc]
    """Over half of a model's memory is its manual, and the ordered dictionaries that botocore would read it into."""

    def load_file(self, file_path: str) -> Any:
        """The path comes without its extension. None means that there is no such file."""
        plain, compressed = Path(f"{file_path}.json"), Path(f"{file_path}.json.gz")
        if plain.is_file():
            return json.loads(plain.read_bytes(), object_hook=_undocumented)
        if compressed.is_file():
            return json.loads(gzip.decompress(compressed.read_bytes()), object_hook=_undocumented)
        return None


@cache
def lean_loader() -> Any:
    return Loader(file_loader=_WithoutDocumentation())


def _undocumented(part: dict[str, Any]) -> dict[str, Any]:
    # A member of a shape can have this name too, and is then not text.
    if isinstance(part.get("documentation"), str):
        part["documentation"] = ""
    return part
