import json
from pathlib import Path

from django.http import FileResponse

from apps.base.models import in_batches
from apps.corpora.access import is_blind
from apps.corpora.reading import read_corpus
from apps.exports.services import Content, Export, ExportRefused, send
from apps.formats.core.writing import WRITERS, write_notes
from apps.projects.access import Access
from apps.releases.models import AnswerKey, Release


def send_release(access: Access, release: Release, format: str) -> FileResponse:
    return send(
        Export(access, Content.RELEASE, release.corpus),
        name=release.name,
        suffix=WRITERS[format].suffix,
        write=lambda path: write_notes(read_corpus(release.corpus), format, path),
    )


def send_answer_key(access: Access, release: Release) -> FileResponse:
    if is_blind(access, release.source.notes.all()):
        raise ExportRefused("The answer key shows spans in notes that you have yet to annotate. Finish those first.")

    def write(path: Path) -> None:
        keys = AnswerKey.objects.filter(note__corpus=release.corpus).select_related("note__source")
        with path.open("w", encoding="ascii") as file:
            for batch in in_batches(keys):
                file.writelines(json.dumps(key.line()) + "\n" for key in batch)

    export = Export(access, Content.ANSWER_KEY, release.corpus)
    return send(export, name=f"confidential answer key {release.name}", suffix=".jsonl", write=write)
