"""Coverage-guided fuzzing of the readers and parsers. Not part of `make test`."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["denyline_core", "denyline_ingest"]):
    from denyline_core.cluster import aws_auth, manifest
    from denyline_core.common.errors import BadInputError
    from denyline_ingest.files import readers
    from denyline_ingest.parsers.parser import Parser

from denyline.demo.scribe import Scribe
from tests.cast import CI, NOON, outage
from tests.ingest.damage import SAMPLES
from tests.ingest.exports import FORMS, events_of


def fuzz(folder):
    def one_input(data):
        text = data.decode(errors="replace")
        aws_auth.parse({"mapRoles": text})
        with suppress(BadInputError):
            manifest.read(text)
        source = readers.Source(folder / "input", "input")
        source.path.write_bytes(data)
        with suppress(BadInputError), readers.opened(source) as (file, _):
            for chunk in readers.chunks(source, file):
                Parser(NOON).parse(chunk.lines, chunk.contents)

    outage(log := Scribe())
    seeds = [*SAMPLES, manifest.write({"mapRoles": CI.row}), *(save(events_of(log)[-3:]) for save in FORMS.values())]
    (folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (folder / "corpus" / str(number)).write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    atheris.Setup([*sys.argv, str(folder / "corpus")], one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fuzz(Path(scratch))
