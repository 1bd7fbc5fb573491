"""Match the file names in a table's cells with the files in a folder."""

from collections.abc import Iterator, Sequence

NO_FILE = -1


class FileIndex:
    """Finds a file by its path, or by as much of the end of it as is unique, in any letter case."""

    def __init__(self, files: Sequence[str]) -> None:
        self.files = files
        self._by_path = {file: place for place, file in enumerate(files)}
        self._by_tail: dict[str, int] = {}
        for place, file in enumerate(files):
            for tail in _tails(file):
                for key in {tail, tail.rpartition(".")[0]} - {""}:
                    self._by_tail[key] = NO_FILE if key in self._by_tail else place
        self._by_tail |= {file.lower(): place for place, file in enumerate(files)}

    def find(self, cell: str) -> int:
        """The file's place in `files`. NO_FILE if the cell names none, or several."""
        if cell not in self._by_path:
            cell = cell.removeprefix("'")  # which keeps a name from being a spreadsheet's formula
        if cell in self._by_path:
            return self._by_path[cell]
        return next((self._by_tail[tail] for tail in _tails(cell) if tail in self._by_tail), NO_FILE)


def _tails(path: str) -> Iterator[str]:
    parts = path.lower().replace("\\", "/").split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
