import json
from collections.abc import Iterator
from pathlib import Path

from django.http import FileResponse

from apps.corpora.access import is_blind
from apps.corpora.reading import in_patient_order, read_corpus
from apps.exports.services import Content, Export, ExportRefused, send
from apps.formats.core.writing import WRITERS, write_notes
from apps.projects.access import Access
from apps.releases.core import crosswalk
from apps.releases.models import Release
from apps.releases.services.keys import release_key
from apps.surrogates.core.keys import save_key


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
        with path.open("w", encoding="ascii") as file:
            for batch in in_patient_order(release.answer_keys(), "note__patient"):
                file.writelines(json.dumps(key.line()) + "\n" for key in batch)

    export = Export(access, Content.ANSWER_KEY, release.corpus)
    return send(export, name=f"confidential answer key {release.name}", suffix=".jsonl", write=write)


def send_crosswalk(access: Access, release: Release, *, of: str, to: str) -> FileResponse:
    def links() -> Iterator[crosswalk.Link]:
        keys = release.answer_keys().defer("data", "scores", "note__text", "note__source__text")
        for batch in in_patient_order(keys, "note__patient"):
            for key in batch:
                real, new = key.original, key.note
                yield crosswalk.Link(
                    real.patient_ref, new.patient_ref, key.shift_days, real.external_id, new.external_id
                )

    return send(
        Export(access, Content.CROSSWALK, release.corpus),
        name=f"confidential crosswalk of {of} {release.name}",
        suffix=f".{to}",
        write=lambda path: crosswalk.write(links(), path, of=of, to=to),
    )


def send_key(access: Access) -> FileResponse:
    """The caller has asked for the password again."""

    def write(path: Path) -> None:
        save_key(release_key(access.project), path)

    export = Export(access, Content.KEY, access.project)
    return send(export, name=f"confidential key {access.project.name}", suffix=".key", write=write)


def send_policy(access: Access, release: Release) -> FileResponse:
    """As `deidentify --policy` reads it."""

    def write(path: Path) -> None:
        path.write_text(json.dumps(release.policy, indent=2) + "\n", encoding="ascii")

    export = Export(access, Content.FIGURES, release.corpus)
    return send(export, name=f"policy of {release.name}", suffix=".json", write=write)
