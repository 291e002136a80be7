"""Taking files from a request straight to an upload's folder, in bounded memory and with one file open at a time."""

import errno
import io
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

from apps.base.core.errors import ClinSynthError
from apps.formats.core.reading import Limits
from apps.formats.models import uploads_folder

_LONGEST_NAME = 255
_LONGEST_PATH = 900
_DEEPEST = 30
_ROOM_FOR_THE_FORM = 1024 * 1024
_DISK_FULL = "The server's disk has no room for this upload."


class TooLargeError(ClinSynthError):
    """An upload past a limit."""


class Receiver(FileUploadHandler):
    """Writes a request's files under `folder`. With `encoded`, each name is a percent-encoded path within a folder."""

    chunk_size = 256 * 1024

    def __init__(self, *, encoded: bool = False, size_so_far: int = 0) -> None:
        super().__init__()
        self.id = uuid.uuid4()
        self.folder = uploads_folder() / str(self.id)
        self.paths: list[Path] = []  # Within the folder.
        self.size = 0
        self.kept = False
        self._encoded, self._limits = encoded, Limits()
        self._room = self._limits.upload_bytes - size_so_far
        self._file: IO[bytes] | None = None

    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *_: Any, **__: Any) -> None:
        self._require_room(content_length - _ROOM_FOR_THE_FORM)
        if content_length > shutil.disk_usage(settings.HOME).free:
            raise TooLargeError(_DISK_FULL)

    def new_file(self, field_name: str, file_name: str, *_: Any, **__: Any) -> None:
        path = free_path(self.folder, safe_path(unquote(file_name) if self._encoded else file_name))
        make_folder(self.folder / path.parent)
        (self.folder / path).touch(mode=0o600, exist_ok=False)
        self._file = (self.folder / path).open("wb")
        self.paths.append(path)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        assert self._file
        self.size += len(raw_data)
        self._require_room(self.size)
        try:
            self._file.write(raw_data)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise TooLargeError(_DISK_FULL) from error
            raise

    def file_complete(self, file_size: int) -> "UploadedFile[Any]":
        self.close()
        return UploadedFile(io.BytesIO(), "received", size=file_size)

    def require_files(self) -> None:
        if self._file:
            raise ClinSynthError("The upload broke off before its end. Send it again.")
        if not self.paths:
            raise ClinSynthError("No file came. Choose at least one; the API takes them as the multipart field `file`.")

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _require_room(self, size: int) -> None:
        if size > self._room:
            raise TooLargeError(f"The upload {self._limits.upload_too_large}.")


@contextmanager
def receiving(request: HttpRequest, receiver: Receiver) -> Iterator[Receiver]:
    """Enter before anything reads the request's body. The files are removed afterwards, unless they were kept."""
    request.upload_handlers = [receiver]
    try:
        yield receiver
    except TooManyFilesSent:
        raise too_many_files() from None
    finally:
        receiver.close()
        if not receiver.kept:
            shutil.rmtree(receiver.folder, ignore_errors=True)


def too_many_files() -> TooLargeError:
    return TooLargeError(f"One request takes at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files. Send a zip.")


def safe_path(name: str) -> Path:
    """A path that stays inside its folder, whatever the name says. Readers undo the escapes when they make ids."""
    parts = [
        "".join(each if each.isprintable() else quote(each, errors="replace") for each in part)
        for part in name.replace("\\", "/").split("/")
        if part.strip(". ")
    ]
    sizes = [len(part.encode()) for part in parts]
    if max(sizes, default=0) > _LONGEST_NAME or sum(sizes) > _LONGEST_PATH or len(parts) > _DEEPEST:
        raise ClinSynthError("A file's name is too long, or its folders are too deep. Send the files in a zip.")
    return Path(*parts) if parts else Path("file")


def free_path(folder: Path, path: Path) -> Path:
    """A second file of one name goes into a numbered folder, so that neither is lost."""
    candidate, number = path, 1
    while (folder / candidate).exists() or any((folder / parent).is_file() for parent in candidate.parents):
        number += 1
        candidate = Path(str(number), path)
    return candidate


def make_folder(folder: Path) -> None:
    uploads_folder().mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
