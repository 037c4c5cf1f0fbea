"""The options that commands share, so that they agree."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from denyline.cli.client import Api

PATHS_HELP = "Files, folders, s3:// prefixes, or - for standard input."
PLACE_HELP = "A folder or an s3:// prefix."


@dataclass(frozen=True)
class RemoteServer:
    url: str


# Where the store is. `store_options` turns a parameter `data: Data` into `--data` and `--server`.
Data = Path | RemoteServer | None
DataFolder = Annotated[Path | None, Option("--data", metavar="DIR", help="The data folder.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Cluster = Annotated[str | None, Option("--cluster", metavar="C", help="The cluster's name, its ARN, or ALIAS=ARN.")]
Clusters = Annotated[
    list[str] | None,
    Option("--cluster", metavar="C", help="The cluster's name, its ARN, or ALIAS=ARN. Can be repeated."),
]
Labels = Annotated[list[str] | None, Option("--label", metavar="KEY=VALUE", help="Only clusters with this label.")]
Since = Annotated[
    str | None, Option("--since", metavar="T", help="From this time: 6h, 7d, a date, RFC 3339 or epoch milliseconds.")
]
Until = Annotated[str | None, Option("--until", metavar="T", help="Up to this time.")]
Profile = Annotated[str | None, Option("--profile", metavar="NAME", help="The AWS profile.")]
Region = Annotated[str | None, Option("--region", metavar="NAME", help="The AWS region.")]
ReadCluster = Annotated[bool, Option("--read-cluster", help="Also read aws-auth and RBAC from the cluster itself.")]
Port = Annotated[int | None, Option("--port", metavar="N", help="The port. Default: 8400.")]
Host = Annotated[str | None, Option("--host", metavar="H", help="The address to listen on. Default: 127.0.0.1.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]


@contextmanager
def api_for(data: Data) -> Iterator["Api"]:
    """The API of the remote server, or on the data folder that `--data` or the settings name."""
    if isinstance(data, RemoteServer):
        from denyline.cli.remote import connect_to

        yield connect_to(data.url)
        return

    from denyline.cli.connecting import connect
    from denyline.settings import load_settings

    with connect(load_settings(data=data)) as api:
        yield api
