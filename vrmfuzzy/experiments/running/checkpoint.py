"""The checkpoint store, which holds the finished trials of a run and locks its output directory.

SQLite provides both: committed trials survive a killed process, and the lock is released with the process.
"""

import errno
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import monotonic

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.values import TrialRecord

CHECKPOINT_FILE = ".unfinished.sqlite"
_COMMIT_INTERVAL = 0.2  # In seconds. A commit per draw would slow a study, and a kill loses only this much.


class CheckpointStore:
    """The trial records of finished draws. Opening it deletes draws that failed or have another fingerprint.

    Attributes
    ----------
    is_resumable : bool
        Whether to keep the file for a later run when the store is closed.
    """

    def __init__(self, database: sqlite3.Connection, fingerprint: str) -> None:
        self._database, self._fingerprint = database, fingerprint
        self._last_commit_time = 0.0
        self.is_resumable = True
        database.executescript(
            "PRAGMA synchronous = OFF;"  # Surviving a killed process needs no fsync.
            "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS draws (setting, draw, fingerprint, failed, records,"
            " PRIMARY KEY (setting, draw)); COMMIT"
        )
        database.execute("DELETE FROM draws WHERE fingerprint != ? OR failed", [fingerprint])

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM draws").fetchone()[0]

    def get_finished_draws(self, repeats: int) -> set[tuple[int, int]]:
        """Return the stored (setting index, draw index) pairs among the first `repeats` draws."""
        return set(self._database.execute("SELECT setting, draw FROM draws WHERE draw < ?", [repeats]))

    def add_draw(self, setting_index: int, draw_index: int, records: list[TrialRecord]) -> None:
        """Store the `records` of one draw, one per model."""
        has_failed = any("failure" in record for record in records)
        row = [setting_index, draw_index, self._fingerprint, has_failed, json.dumps(records)]
        self._database.execute("INSERT INTO draws VALUES (?, ?, ?, ?, ?)", row)
        if monotonic() - self._last_commit_time > _COMMIT_INTERVAL:
            self._database.commit()
            self._last_commit_time = monotonic()

    def iter_draws(self, repeats: int) -> Iterator[tuple[int, int, list[TrialRecord]]]:
        """Yield (setting index, draw index, records) in sorted order, for the first `repeats` draws."""
        query = "SELECT setting, draw, records FROM draws WHERE draw < ? ORDER BY setting, draw"
        for setting_index, draw_index, records in self._database.execute(query, [repeats]):
            yield setting_index, draw_index, json.loads(records)


@contextmanager
def open_checkpoint_store(directory: Path, fingerprint: str) -> Iterator[CheckpointStore]:
    """Lock `directory` and yield its store. The file is kept only if a later run can reuse its trials."""
    path = directory / CHECKPOINT_FILE
    path.touch()  # An unwritable directory raises the operating system's error here.
    should_delete = False
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            store = CheckpointStore(database, fingerprint)
            try:
                yield store
            finally:
                database.commit()
                should_delete = not (store.is_resumable and len(store))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"Another run is writing to {directory}. Wait, or give another --out.") from None
        if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise InputError(f"{path} is damaged. Delete it to restart this run.") from None
        raise OSError(errno.EIO, str(error), str(path)) from None
    finally:
        if should_delete:
            path.unlink(missing_ok=True)
