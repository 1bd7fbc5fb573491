"""A run's folder: never over other work, resumable while unfinished, and whole once `run.json` is there."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from numerosity.errors import InputError
from numerosity.results.run import Run
from numerosity.runs.format import (
    RECORD,
    missing_files,
    plain,
    read_json,
    read_run,
    write_json,
    write_run,
)
from numerosity.runs.out import FirstFree, Out
from numerosity.version import __version__
from numerosity.wording import some

_WORK = ".unfinished"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", _WORK}


Objection = Callable[["RunFolder"], str | None]
"""Looks at earlier work that has the same settings. If that may not be reused, it says what the folder holds."""


class _Taken(InputError):
    def __init__(self, path: Path, by: str) -> None:
        super().__init__(f"{path} {by}. It is never overwritten: give another --out, or remove it yourself.")


class RunFolder:
    def __init__(self, path: Path, identity: dict[str, Any]) -> None:
        self.path = path
        self._identity = identity
        self._work = path / _WORK
        self._steps = self._work / "steps"
        self._retry = self._work / "retry"
        self._lock = FileLock(self._work / "lock", timeout=0)

    @property
    def is_finished(self) -> bool:
        """A run with failed jobs has a record and a report, but is taken up again."""
        return (self.path / RECORD).exists() and not self._retry.exists()

    @property
    def checkpoints(self) -> Path:
        (self._work / "checkpoints").mkdir(exist_ok=True)
        return self._work / "checkpoints"

    def saved_part(self, key: str) -> Run | None:
        """The result of a job or a step."""
        folder = self._steps / key
        if not folder.exists():
            return None
        files = [file for file in (folder / "files").rglob("*") if file.is_file()]
        return replace(read_run(folder), files={file.relative_to(folder / "files").as_posix(): file for file in files})

    def save_part(self, key: str, run: Run) -> Run:
        """Returns the run as it was saved, which holds no file in memory."""

        def write(staging: Path) -> None:
            write_files(staging / "files", run)
            write_run(staging, run)

        self._keep(key, write)
        return self.saved_part(key) or run

    def finish(self, write: Callable[[Path], None], retry: bool = False) -> None:
        """`write` fills an empty folder. Its files are then moved in, with the record last.

        With `retry`, the saved jobs are kept, and the same command runs the others again.
        """
        staging, moving = self._staging(), self._work / "moving"
        write(staging)
        names = sorted((file.name for file in staging.iterdir()), key=lambda name: name == RECORD)
        if not moving.exists() and any((self.path / name).exists() for name in names):
            raise _Taken(self.path, "has gained other files while this run worked")
        moving.touch()
        (self.path / RECORD).unlink(missing_ok=True)
        if retry:
            self._retry.touch()
        else:
            self._retry.unlink(missing_ok=True)
        for name in names:
            if (self.path / name).is_dir():  # left by this run, when it was stopped just here
                shutil.rmtree(self.path / name)
            (staging / name).replace(self.path / name)

    @property
    def _has_work(self) -> bool:
        return self._steps.exists() or (self._work / "moving").exists() or any(self._work.glob("checkpoints/*"))

    def _keep(self, name: str, write: Callable[[Path], None]) -> None:
        staging = self._staging()
        write(staging)
        self._steps.mkdir(exist_ok=True)
        staging.rename(self._steps / name)

    def _staging(self) -> Path:
        staging = self._work / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        return staging

    def _claim(self, objection: Objection | None) -> None:
        if self.is_finished:
            self._require_whole_run()
        else:
            self._claim_unfinished()
        if objection and (self.is_finished or self._has_work):
            reason = objection(self)
            if reason:
                raise _Taken(self.path, reason)

    def _require_whole_run(self) -> None:
        if not self._is_ours(self.path / RECORD):
            raise _Taken(self.path, "holds another run")
        try:
            missing = missing_files(self.path, read_json(self.path / RECORD))
        except (ValueError, KeyError, TypeError):
            raise _Taken(self.path, f"holds this run with a damaged {RECORD}") from None
        if missing:
            raise _Taken(self.path, f"holds this run, but lacks {some(missing, 3)}")

    def _claim_unfinished(self) -> None:
        if self.path.is_file():
            raise _Taken(self.path, "is a file")
        note = self._work / "identity.json"
        if self.path.exists() and not note.exists() and self._has_other_files:
            raise _Taken(self.path, "holds other files")
        self._work.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise _Taken(self.path, "is in use by a run that is still going") from None
        if not self._is_ours(note):
            if self._has_work or self._has_other_files:
                raise _Taken(self.path, "holds an unfinished run with other settings, or of a model that has changed")
            write_json(note, self._identity)

    @property
    def _has_other_files(self) -> bool:
        return any(file.name not in _LITTER for file in self.path.iterdir())

    def _is_ours(self, record: Path) -> bool:
        try:
            found = read_json(record)
            same_release = found["versions"]["numerosity"] == __version__
            return bool(same_release and all(found[key] == self._identity[key] for key in ("command", "settings")))
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def _release(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            if self.is_finished or not self._has_work:
                shutil.rmtree(self._work, ignore_errors=True)


def write_files(folder: Path, run: Run) -> None:
    for name, content in run.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())


@contextmanager
def run_folder(
    out: Out, command: str, settings: dict[str, Any], objection: Objection | None = None
) -> Iterator[RunFolder]:
    """Claim a folder that is new, empty, or holds this very run, finished or not."""
    identity = plain({"command": command, "settings": settings, "versions": {"numerosity": __version__}})
    stem = (out.stem if isinstance(out, FirstFree) else Path(out)).expanduser()
    for number in count(1):
        folder = RunFolder(stem if number == 1 else stem.with_name(f"{stem.name}-{number}"), identity)
        is_new = not folder.path.exists()
        try:
            folder._claim(objection)
            break
        except BaseException as error:
            folder._lock.release()
            if isinstance(error, OSError):
                raise InputError(f"Cannot write to {folder.path} ({error.strerror}). Give another --out.") from error
            if not (isinstance(error, _Taken) and isinstance(out, FirstFree)):
                raise
    try:
        yield folder
    finally:
        folder._release()
        if is_new:
            with suppress(OSError):
                folder.path.rmdir()  # succeeds only if nothing was written
