"""How much input is accepted."""

import math
import os
from dataclasses import dataclass, field

from apps.base.core.errors import ClinSynthError

MB = 1024 * 1024


def _setting(name: str, default: float) -> float:
    try:
        value = float(os.environ.get(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ClinSynthError(f"{name} must be a number above 0")
    return value


@dataclass(frozen=True, slots=True)
class Limits:
    """Each limit defaults to its environment variable."""

    max_note_mb: float = field(default_factory=lambda: _setting("CLINSYNTH_MAX_NOTE_MB", 2))
    max_upload_mb: float = field(default_factory=lambda: _setting("CLINSYNTH_MAX_UPLOAD_MB", 5 * 1024))
    max_unpacked_mb: float = field(default_factory=lambda: _setting("CLINSYNTH_MAX_UNPACKED_MB", 20 * 1024))
    max_unpack_ratio: float = field(default_factory=lambda: _setting("CLINSYNTH_MAX_UNPACK_RATIO", 400))
    max_files: float = field(default_factory=lambda: _setting("CLINSYNTH_MAX_FILES", 5_000_000))

    @property
    def note_bytes(self) -> int:
        return int(self.max_note_mb * MB)

    @property
    def upload_bytes(self) -> int:
        return int(self.max_upload_mb * MB)

    @property
    def record_size(self) -> int:
        """Room for one note with its escapes, markup, tokens and spans: the most that is ever held in memory."""
        return max(16 * self.note_bytes, MB)

    @property
    def note_too_long(self) -> str:
        return f"a note is larger than the limit of {self.max_note_mb:g} MB (CLINSYNTH_MAX_NOTE_MB)"

    @property
    def upload_too_large(self) -> str:
        return f"is larger than the limit of {self.max_upload_mb:g} MB (CLINSYNTH_MAX_UPLOAD_MB)"

    def unpacking_fault(self, packed: int, unpacked: int) -> str | None:
        """Why an archive of these sizes is refused. Small ones may have any ratio, as repetitive notes pack well."""
        if unpacked > self.max_unpacked_mb * MB:
            return f"unpacks past the limit of {self.max_unpacked_mb:g} MB (CLINSYNTH_MAX_UNPACKED_MB)"
        if unpacked > max(32 * MB, packed * self.max_unpack_ratio):
            return f"unpacks past the limit of {self.max_unpack_ratio:g} times its size (CLINSYNTH_MAX_UNPACK_RATIO)"
        return None
