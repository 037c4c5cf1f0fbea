"""The store's format, which is the number of migrations that it has been through."""

from importlib.resources import files

from denyline_queries.db import third_format
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

_SQL = SqlFile(__name__)
_MIGRATIONS = sorted((files(__package__) / "migrations").iterdir(), key=lambda migration: migration.name)
_FINISHED_IN_PYTHON = {3: third_format.finish}

NEWEST_FORMAT = len(_MIGRATIONS)


def stored_format(db: Session) -> int:
    """0 for a store that has just been created."""
    db.run(_SQL["create_versions"])
    number: int = db.scalar(_SQL["stored_format"])
    return number


def migrate_to(db: Session, number: int) -> None:
    """Take the store to this format from the one before it."""
    db.cursor.execute(_MIGRATIONS[number - 1].read_text("utf-8"))
    if finish := _FINISHED_IN_PYTHON.get(number):
        finish(db)
    db.run(_SQL["record_format"], number=number)
