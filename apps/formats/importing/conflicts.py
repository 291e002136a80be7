class Conflicts:
    """The ids of the notes that disagree with what is stored."""

    _NAMED = 10

    def __init__(self) -> None:
        self.count = 0
        self._ids: list[str] = []

    def add(self, note_id: str) -> None:
        self.count += 1
        if len(self._ids) < self._NAMED:
            self._ids.append(f"“{note_id[:60]}”")

    def __str__(self) -> str:
        return ", ".join(self._ids) + (
            f" and {self.count - len(self._ids):,} more" if self.count > len(self._ids) else ""
        )
