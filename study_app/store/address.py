"""Which database a command uses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, exc, make_url

from osf.errors import UserError
from study_app.store.database import read_only, sqlite_url
from study_app.study import Study
from study_app.study.deployment import Deployment, read_deployment, snapshots_of

DATABASE_VARIABLE = "OSF_STUDY_DATABASE"


def host_of(study: Study, database: str | None) -> Deployment | None:
    """The deployment that holds the answers. None without one, or if a database is named."""
    return None if database or os.environ.get(DATABASE_VARIABLE) else read_deployment(study.folder)


def own_database(study: Study, database: str | None) -> str | None:
    """The database for simulations: for a deployed study, the one in its folder."""
    return f"sqlite:///{study.folder / 'responses.db'}" if host_of(study, database) else database


def database_url(study: Study, database: str | None) -> URL:
    """The flag, the environment's URL, a deployed study's newest snapshot, or responses.db."""
    given = database or os.environ.get(DATABASE_VARIABLE)
    if not given:
        snapshots = snapshots_of(study.folder) if host_of(study, database) else []
        return sqlite_url(snapshots[-1] if snapshots else study.folder / "responses.db")
    # FILE is a path as it stands. Read as a URL, its `?` and `%` would lead to another file.
    if (file := given.removeprefix("sqlite:///")) not in (given, "", ":memory:"):
        return sqlite_url(Path(file))
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(given)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return url.set(drivername="postgresql+psycopg")
    raise UserError(
        f"The database (--database or {DATABASE_VARIABLE}) must be given as "
        "postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
    )


@contextmanager
def reading_if_any(study: Study, database: str | None) -> Iterator[Connection | None]:
    """One read of the study's database, or None if it has none yet."""
    url = database_url(study, database)
    with nullcontext() if is_missing(url) else read_only(url) as connection:
        yield connection


def is_missing(url: URL) -> bool:
    return url.drivername == "sqlite" and not Path(url.database or "").exists()
