"""Writes the pages that come from the code. `make docs` runs this, and a test fails when they are out of date."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import typer.main
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from denyline.cli import app
from denyline.settings import Account, Destination, Route, Settings, WatchedCluster
from denyline.settings.secrets import MAX_FILE_BYTES
from denyline_core.diagnosis.cause import Trait
from denyline_core.diagnosis.causes import FAMILIES

FOLDER = Path(__file__).parent
_GENERATED = "<!-- Written by `make docs`. Change the code, not this page. -->"


def causes() -> Iterator[str]:
    yield (
        "# Causes\n\nEvery [incident](glossary.md#incident) has one [cause](glossary.md#cause). Look up its id here to see what it\n"
        "means. Ids never change, so you can use them in scripts and in `denyline mute add --cause`.\n\n"
        "The sections group the causes by where the failure shows, so some ids appear twice. Within a section, denyline picks\n"
        'the first cause that fits. A cause marked "Routine" is background noise on most clusters, and its\n'
        "[severity](glossary.md#severity) is always `info`."
    )
    for family in FAMILIES:
        yield f"\n## {family.title}\n\n| Cause | What it means |\n|---|---|"
        for cause in family.causes:
            routine = " Routine." if cause.has(Trait.ROUTINE) else ""
            yield f"| `{cause.id}` | **{cause.title}.** {' '.join(cause.description.split())}{routine} |"


def settings() -> Iterator[str]:
    yield (
        "# Settings\n\nA flag overrides an environment variable, which overrides `denyline.toml`.\nThe variable for `poll_seconds` is\n"
        "`DENYLINE_POLL_SECONDS`; in a variable, a list is written with commas. The file is read from the working folder,\n"
        "or from the path in `DENYLINE_CONFIG`. An unknown key in it is an error. AWS credentials, profile and\n"
        "`AWS_ENDPOINT_URL` work as in any boto3 program, and the region is [found as the AWS CLI finds it](permissions.md#login).\n"
        "`DENYLINE_SERVER` is only a variable: see\n"
        "[Commands on a remote server](remote.md)."
    )
    tables: dict[str, type[BaseModel]] = {
        "Top level": Settings,
        "`[[clusters]]`": WatchedCluster,
        "`[[discover]]`": Account,
        "`[[destinations]]`": Destination,
        "`[[routes]]`": Route,
    }
    for title, model in tables.items():
        yield f"\n## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|"
        for name, field in model.model_fields.items():
            default = "required" if field.is_required() else _shown(field.default)
            yield f"| `{name}` | {default} | {field.description} |"
    yield (
        "\n## Secrets\n\nIn `denyline.toml`, a setting that is marked as a secret can be written in three ways.\n\n"
        "| Written as | The secret is |\n|---|---|\n"
        '| `secret = "TEXT"` | That text. |\n'
        '| `secret = { env = "PROD_PAGER_KEY" }` | The value of that environment variable. |\n'
        '| `secret = { file = "/run/secrets/prod-pager" }` | The content of that file. A relative path starts at the working folder. |\n\n'
        "The variable or file must hold one line. A byte order mark, and spaces and line ends around the secret, are dropped.\n"
        f"A file may have up to {MAX_FILE_BYTES >> 10} KiB. Secrets are read once, at the start, so restart `serve` after you change one.\n"
        "If the variable or file is missing or empty, every command that reads these settings ends with exit status 2 and names it."
    )


def _shown(default: object) -> str:
    if not default and default is not False:
        return ""
    value = ", ".join(default) if isinstance(default, list) else to_jsonable_python(default, fallback=str)
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def commands() -> Iterator[str]:
    yield (
        "# Commands\n\nA time `T` is an age such as `6h` or `7d`, a date, RFC 3339 or epoch milliseconds. A time without a zone is UTC.\n\nWhile `serve` is using\n"
        "the data folder, other commands send their work to that server. With `--server` they go to [a server elsewhere](remote.md).\n\n| Exit status | Meaning |\n|---|---|\n| 0 | Done, with or without incidents |\n"
        "| 1 | `preflight`, `check` or `doctor` found something blocking, or `preflight` cannot tell |\n"
        "| 1 | `access can` answered no or unknown |\n| 1 | `explain --fail-on` found an open incident |\n"
        "| 2 | Bad usage or input, or the server refused the token |\n"
        "| 3 | The logs, the store, the server or a destination could not be reached |"
    )
    for name, command in leaves(typer.main.get_command(app)):
        yield f"\n## `{name}`\n\n{' '.join(command.help.split())}\n\n| Argument | Meaning |\n|---|---|"
        for parameter in command.params:
            flag = parameter.opts[0] if parameter.param_type_name == "option" else ""
            value = parameter.metavar or ", ".join(get_args(parameter.type_descriptor.annotation))
            yield f"| `{f'{flag} {value}'.strip()}` | {parameter.help} |"


def leaves(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        yield from leaves(command, f"{prefix}{name} ") if hasattr(command, "commands") else [(prefix + name, command)]


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{page.__name__}.md": "\n".join([_GENERATED, *page(), ""]) for page in (causes, settings, commands)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
