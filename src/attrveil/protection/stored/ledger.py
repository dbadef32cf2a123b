"""The secret record of what has been drawn, so that nobody is drawn twice. It is a SQLite file."""

import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from attrveil.core.disk import privately
from attrveil.notices import RefusalError

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
TABLES = f"""
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE about (key_digest TEXT, batches INT, people INT, rows INT);
    INSERT INTO about VALUES (NULL, 0, 0, 0);
    -- The stand-ins of match. A layout says what a stand-in hides, and names its cells.
    CREATE TABLE people (person TEXT PRIMARY KEY, row INT, layout TEXT, cells TEXT, vector BLOB);
    CREATE TABLE layouts (name TEXT PRIMARY KEY, content TEXT);
    -- Digests of the batches that had no ids, and of all true rows. A serial names one fit.
    CREATE TABLE batches (name TEXT PRIMARY KEY, salt BLOB, serial TEXT);
    CREATE TABLE rows (digest INTEGER PRIMARY KEY, had_id INT);
    -- The people with whom newcomers are matched, and the latest such newcomers.
    CREATE TABLE pools (serial TEXT, name TEXT, points BLOB, PRIMARY KEY (serial, name));
    CREATE TABLE recent (
        place INTEGER PRIMARY KEY, serial TEXT, person TEXT, class TEXT, given TEXT
    );
"""
RECOUNT = """
    UPDATE main.about SET batches = (SELECT count(*) FROM main.batches),
    rows = (SELECT count(*) FROM main.rows),
    people = (SELECT count(*) FROM main.rows)
        + max(people - rows, (SELECT people - rows FROM source.about))
"""
MERGED = "people", "layouts", "batches", "rows", "pools"
SECONDS_BETWEEN_TRIES = 5


class Entry(NamedTuple):
    row: int  # the digest of the person's true row when it was drawn
    layout: str
    cells: str
    vector: bytes


class Ledger:
    """One transaction, during which no other process can draw."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run, self._run_many = connection.execute, connection.executemany

    @property
    def has_key(self) -> bool:
        return bool(self._run("SELECT key_digest FROM about").fetchone()[0])

    def entries(self, people: Sequence[str]) -> dict[str, Entry]:
        query = "SELECT people.* FROM json_each(?) CROSS JOIN people ON person = value"
        return {person: Entry(*rest) for person, *rest in self._run(query, [json.dumps(people)])}

    def add_entries(self, entries: dict[str, Entry]) -> None:
        rows = ((person, *entries[person]) for person in sorted(entries))
        self._run_many("REPLACE INTO people VALUES (?, ?, ?, ?, ?)", rows)

    def layout(self, name: str) -> str:
        return self._run("SELECT content FROM layouts WHERE name = ?", [name]).fetchone()[0]

    def add_layout(self, name: str, content: str) -> None:
        self._run("INSERT OR IGNORE INTO layouts VALUES (?, ?)", [name, content])

    def totals(self) -> tuple[int, int, int]:
        """The batches without ids, all the people who were drawn, and their distinct rows."""
        return self._run("SELECT batches, people, rows FROM about").fetchone()

    def batch(self, name: str) -> tuple[bytes, str] | None:
        return self._run("SELECT salt, serial FROM batches WHERE name = ?", [name]).fetchone()

    def add_batch(self, name: str, salt: bytes, serial: str) -> None:
        self._run("REPLACE INTO batches VALUES (?, ?, ?)", [name, salt, serial])
        self._run("UPDATE about SET batches = batches + 1")

    def are_known(self, digests: np.ndarray, have_ids: bool) -> np.ndarray:
        """Two people who both have ids are told apart by those, and not by their rows."""
        query = "SELECT digest FROM json_each(?) CROSS JOIN rows ON digest = value AND had_id <= ?"
        found = self._run(query, [json.dumps(np.unique(digests).tolist()), not have_ids])
        return np.isin(digests, np.array([digest for [digest] in found], np.int64))

    def add_rows(self, digests: np.ndarray, have_ids: bool, are_new_people: bool) -> None:
        query = "INSERT OR IGNORE INTO rows SELECT value, ? FROM json_each(?)"
        added = self._run(query, [have_ids, json.dumps(np.sort(digests).tolist())]).rowcount
        people = len(digests) if are_new_people else added
        self._run("UPDATE about SET people = people + ?, rows = rows + ?", [people, added])

    def pool(self, serial: str, name: str, width: int) -> np.ndarray:
        query = "SELECT points FROM pools WHERE serial = ? AND name = ?"
        [points] = self._run(query, [serial, name]).fetchone() or [b""]
        return np.frombuffer(points, "<f4").reshape(-1, width)

    def set_pool(self, serial: str, name: str, points: np.ndarray) -> None:
        self._run(
            "REPLACE INTO pools VALUES (?, ?, ?)", [serial, name, points.astype("<f4").tobytes()]
        )

    def start_pools(self, serial: str, pools: dict[str, np.ndarray]) -> None:
        """Those of an earlier fit are of no use to this one."""
        self._run("DELETE FROM pools")
        self._run("DELETE FROM recent")
        for name, points in pools.items():
            self.set_pool(serial, name, points)

    def add_recent(self, serial: str, people: Iterable[tuple[str, str, str]], most: int) -> int:
        """Each has a digest, a class and a given value. Returns how many there have ever been."""
        rows = ((serial, *person) for person in people)
        self._run_many("INSERT INTO recent VALUES (NULL, ?, ?, ?, ?)", rows)
        [last] = self._run("SELECT coalesce(max(place), 0) FROM recent").fetchone()
        self._run("DELETE FROM recent WHERE place <= ?", [last - most])
        return last

    def recent(self, serial: str) -> list[tuple[str, str, str]]:
        query = "SELECT person, class, given FROM recent WHERE serial = ? ORDER BY place"
        return self._run(query, [serial]).fetchall()


def create(path: Path) -> None:
    """Unless there is one."""
    if not path.exists():
        with (
            _plain_errors(path),
            privately(path) as scratch,
            closing(sqlite3.connect(scratch)) as new,
        ):
            new.executescript(f"BEGIN; {TABLES} COMMIT;")


@contextmanager
def opened(path: Path | None, key_digest: str | None) -> Iterator[Ledger]:
    """What is done is kept only if no error is raised. Without a path, nothing is."""
    with _plain_errors(path), closing(_connect(path)) as connection:
        _begin(connection, path, key_digest)
        yield Ledger(connection)
        connection.execute("COMMIT")


def merge(source: Path, target: Path, key_digest: str | None) -> None:
    """Whatever the target already has stays as it is."""
    create(target)
    with _plain_errors(target), closing(_connect(target)) as connection:
        connection.execute("ATTACH ? AS source", [f"{source.resolve().as_uri()}?mode=rw"])
        _begin(connection, target, key_digest)
        for table in MERGED:
            connection.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM source.{table}")
        connection.execute(RECOUNT)
        connection.execute("COMMIT")


def _connect(path: Path | None) -> sqlite3.Connection:
    if path and not all(os.access(place, os.W_OK) for place in (path, path.resolve().parent)):
        raise RefusalError("ledger_unusable", file=path, cause="it or its folder is read-only")
    place = f"{path.resolve().as_uri()}?mode=rw" if path else ":memory:"
    connection = sqlite3.connect(place, SECONDS_BETWEEN_TRIES, isolation_level=None, uri=True)
    if not path:
        connection.executescript(TABLES)
    return connection


def _begin(connection: sqlite3.Connection, path: Path | None, key_digest: str | None) -> None:
    while not connection.in_transaction:
        try:
            connection.execute("PRAGMA secure_delete = ON")  # an evicted person leaves no trace
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            log.info("Waiting for another release that uses %s", path)
    # A commit must outwait whoever is reading, such as a backup.
    connection.execute("PRAGMA busy_timeout = 600000")
    [version] = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        cause = f"it has format version {version}, and this attrveil reads up to {FORMAT_VERSION}"
        raise RefusalError("ledger_unusable", file=path, cause=cause)
    [owner] = connection.execute("SELECT key_digest FROM about").fetchone()
    if key_digest and not owner:
        connection.execute("UPDATE about SET key_digest = ?", [key_digest])
    elif key_digest and owner != key_digest:
        raise RefusalError("ledger_of_another_key", file=path)


@contextmanager
def _plain_errors(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise RefusalError("ledger_unusable", file=path, cause=error) from error
