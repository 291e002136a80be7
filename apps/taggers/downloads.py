import json
from pathlib import Path

from django.http import FileResponse

from apps.base.core.errors import ClinSynthError
from apps.exports.services import Content, Export, send
from apps.projects.access import Access
from apps.taggers.core.model_archive import HOLDS_WORDS, pack
from apps.taggers.core.store import MANIFEST
from apps.taggers.models import RuleSet, Tagger


def send_model(access: Access, tagger: Tagger) -> FileResponse:
    if not (tagger.folder / MANIFEST).is_file():
        raise ClinSynthError("This tagger's files are missing from the server. Restore them, or train it again.")
    export = Export(access, Content.MODEL, tagger)
    response = send(export, name=tagger.name, suffix=".zip", write=lambda path: pack(tagger.folder, path))
    response["X-ClinSynth-Warning"] = HOLDS_WORDS
    return response


def send_site_rules(access: Access, rule_set: RuleSet) -> FileResponse:
    def write(path: Path) -> None:
        path.write_text(json.dumps(rule_set.rules.as_dict(), indent=1) + "\n", encoding="ascii")

    return send(Export(access, Content.MODEL, rule_set), name="site rules", suffix=".json", write=write)
