import pytest

from apps.base.core.errors import InputError
from apps.formats.core.reading import ReadOptions, ReadReport, read_notes


class Inputs:
    """Saves files in a folder of its own, and reads them."""

    def __init__(self, folder):
        self.folder, self.report = folder, ReadReport()
        folder.mkdir()

    def save(self, name, content, encoding="utf-8"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    def read(self, path=None, **options):
        self.report = ReadReport()
        path = path or self.folder
        return list(read_notes(path, ReadOptions(**{"name": path.name, **options}), self.report))

    def notes(self, name, content, **options):
        return self.read(self.save(name, content), **options)

    def refusal(self, name, content, **options):
        return self.refusal_of(self.save(name, content), **options)

    def refusal_of(self, path=None, **options):
        with pytest.raises(InputError) as refused:
            self.read(path, **options)
        return str(refused.value)

    @property
    def notices(self):
        return "\n".join(self.report.notices)

    @staticmethod
    def quoted(note):
        return [(note.text[span.start : span.end], span.label) for span in note.spans]


@pytest.fixture
def inputs(tmp_path):
    return Inputs(tmp_path / "in")
