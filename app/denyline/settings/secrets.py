"""A setting that holds a secret: the text itself, `{ env = "NAME" }` or `{ file = "PATH" }`.

No message here quotes a secret, not even one that was written in place of the name or the path.
"""

import os
import re
from pathlib import Path
from typing import Annotated

import webencodings
from pydantic import BeforeValidator, SecretStr, ValidationInfo

MAX_FILE_BYTES = 64 << 10
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def _resolve(value: object, info: ValidationInfo) -> object:
    """If the validation has a context, it is a set that collects the names of the variables that were read."""
    match value:
        case {"env": str(name), **others} if not others:
            if info.context is not None:
                info.context.add(name)
            return _read_variable(name)
        case {"file": str(path), **others} if not others:
            return _read_file(path)
        case dict():
            raise ValueError('write the text itself, { env = "NAME" } or { file = "PATH" }')
        case _:
            return value


Secret = Annotated[SecretStr, BeforeValidator(_resolve)]


def _read_variable(name: str) -> str:
    if not _VARIABLE_NAME.fullmatch(name):
        raise ValueError("env takes the name of a variable, which has only letters, digits and underscores")
    if name not in os.environ:
        raise ValueError(f"the variable {name} is not set")
    return _only_line(os.environ[name], f"the variable {name}")


def _read_file(path: str) -> str:
    if not path or "://" in path:
        raise ValueError("file takes the path of a file")
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read the file {path}: {error.strerror}") from None
    except RuntimeError:
        raise ValueError(f"cannot read the file {path}: there is no such home folder") from None
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"the file {path} is larger than {MAX_FILE_BYTES >> 10} KiB")
    try:
        text, _encoding = webencodings.decode(content, "utf-8", errors="strict")
    except UnicodeError:
        raise ValueError(f"the file {path} is not UTF-8 text") from None
    return _only_line(text, f"the file {path}")


def _only_line(text: str, origin: str) -> str:
    """An empty secret is refused, since it would silently turn off a token, a signature or a destination."""
    secret = text.removeprefix("\ufeff").strip()
    if not secret:
        raise ValueError(f"{origin} is empty")
    if not secret.isprintable():
        raise ValueError(f"{origin} must hold one line of text, with the secret alone")
    return secret
