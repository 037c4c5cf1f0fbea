"""Reads the settings from the file, the environment and flags, and words any mistake in them."""

import difflib
import logging
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import webencodings
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from denyline.settings.schema import Settings
from denyline.settings.tables import Destination, Route, WatchedCluster
from denyline_core.common.errors import BadInputError

log = logging.getLogger(__name__)

_PREFIX = "DENYLINE_"
_DEFAULT_FILE = Path("denyline.toml")
# What Kubernetes sets for a Service named denyline, or denyline-something.
_SERVICE_LINK_NAME = re.compile(r"DENYLINE_(\w+_)?(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?)")
_SERVICE_LINK_SCHEMES = ("tcp://", "udp://", "sctp://")


class _Variables(Settings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True)


def load_settings(**flags: object) -> Settings:
    """A flag that is `None` was not given."""
    given_flags = {name: value for name, value in flags.items() if value is not None}
    secret_variables: set[str] = set()
    try:
        settings = Settings.model_validate(_read_file() | _read_variables() | given_flags, context=secret_variables)
    except ValidationError as error:
        mistakes = " ".join(_describe(mistake) for mistake in error.errors())
        raise BadInputError(f"Bad setting: {mistakes}") from None
    finally:
        _warn_of_unknown_variables(secret_variables)
    return settings.model_copy(update={"data": settings.data.expanduser()})


def _read_file() -> dict[str, Any]:
    if named := os.environ.get("DENYLINE_CONFIG"):
        return _read_toml(Path(named))
    if _DEFAULT_FILE.exists():
        return _read_toml(_DEFAULT_FILE)
    return {}


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        text, _encoding = webencodings.decode(path.read_bytes(), "utf-8")
        return tomllib.loads(text)
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise BadInputError(f"Cannot read {path}: {error}") from None


def _read_variables() -> dict[str, Any]:
    try:
        values = EnvSettingsSource(_Variables)()
    except SettingsError as error:
        raise BadInputError(f"Bad setting: {error}. In a variable, a table is written as JSON.") from None
    return {name: value for name, value in values.items() if not _is_service_link(_PREFIX + name.upper(), str(value))}


def _is_service_link(variable: str, value: str) -> bool:
    if variable.endswith("_PORT") and value.startswith(_SERVICE_LINK_SCHEMES):
        return True
    return bool(_SERVICE_LINK_NAME.fullmatch(variable))


def _warn_of_unknown_variables(secret_variables: set[str]) -> None:
    known = {*Settings.model_fields, "config", "server"}
    for variable, value in os.environ.items():
        name = variable.removeprefix(_PREFIX).lower()
        is_used = name in known or variable in secret_variables
        if not variable.startswith(_PREFIX) or is_used or _is_service_link(variable, value):
            continue
        warning = f"{variable} is no setting, and is ignored."
        if similar := _similar_setting(name):
            warning += f" Did you mean the setting {similar}?"
        log.warning("%s", warning)


def _describe(mistake: ErrorDetails) -> str:
    """Never with the value, which may be a secret."""
    name = ".".join(map(str, mistake["loc"]))
    if mistake["type"] == "extra_forbidden":
        key = str(mistake["loc"][-1])
        similar = _similar_setting(key)
        if similar == key:
            return f"{name} is unknown here. It belongs in another table."
        if similar:
            return f"{name} is unknown. Did you mean {similar}?"
        return f"{name} is unknown."

    # Where one validation error quotes another, the value follows the type.
    message, _, _ = mistake["msg"].removeprefix("Value error, ").partition(" [type=")
    if name:
        return f"{name}: {message}."
    return f"{message}."


def _similar_setting(name: str) -> str | None:
    known = [*Settings.model_fields, *WatchedCluster.model_fields, *Destination.model_fields, *Route.model_fields]
    matches = difflib.get_close_matches(name, known, n=1)
    return matches[0] if matches else None
