"""A project in which every flow has run on one marked patient, and a search for the marker. Notes are model-written."""

import gzip
import io
import json
import math
import re
import zipfile
from html import unescape
from pathlib import Path
from types import SimpleNamespace

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection
from django.urls import Resolver404, resolve

from apps.annotation.core.guidelines import Advice
from apps.annotation.services.gold import freeze
from apps.annotation.services.guidelines import edit_guidelines
from apps.annotation.services.questions import answer_question, ask
from apps.attacks.services import start_linkage, start_parrot
from apps.comparison.canaries.services import outlook_of, start_trial
from apps.comparison.core.groups import QUICK as QUICK_GROUPS
from apps.corpora.models import Corpus
from apps.disclosures.register import incidents
from apps.disclosures.register.copies import send_copy, start_copy
from apps.formats.choices import Choices
from apps.formats.services import import_file
from apps.formats.uploads import copy_upload
from apps.lab.plans import Contender, Plan
from apps.lab.services import start_experiment
from apps.releases.core.cohort import EVERY_NOTE, Cohort
from apps.releases.services import fixing, starting
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.models import Tagger
from apps.taggers.rule_sets import save_site_rules
from apps.taggers.services import start_combining, start_evaluation, start_tagging, start_training
from tests.annotation import steps as annotation
from tests.comparison.steps import compared
from tests.comparison.trials import small_grid
from tests.disclosures.patients import opt_out
from tests.factories import client_for, finished, note, ward_notes
from tests.oversight import sampling
from tests.oversight.approving import approved
from tests.readers import lineups, studies
from tests.releases.making import made
from tests.synthesis.steps import trained, written

MARKER = "zyxq"
PATIENT, NUMBER = "Zyxq-17", "ZYXQ0042"
NOTES = [
    note(
        f"zyxqnote{visit}",
        f"Patient: [Rose Zyxqname](PATIENT)\nMRN: [{NUMBER}](MRN)\nSeen on [03/1{visit}/2021](DATE) by Dr. "
        "[Holt](DOCTOR) for gout, with zyxqrash on both hands. Her son [Zyxqson](PATIENT) came with her.",
        PATIENT,
        ward="north",
        bed="Zyxqbed",
    )
    for visit in (4, 5)
]
OTHERS = ward_notes(24)


def jsonl(path, notes):
    lines = (
        {"id": n.id, "patient": n.patient, "text": n.text, "meta": n.meta, "spans": [s.as_dict() for s in n.spans]}
        for n in notes
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def imported(team, path, holds="notes", **choices):
    return import_file(actor=team.manager, project=team.project, path=path, holds=holds, choices=Choices(**choices))


def patient_table(folder):
    rows = [
        f"{PATIENT},Rose Zyxqname,{NUMBER},zyxqstudy,Zyxqtown",
        *(f"p{n},,{n}77,s{n},Hull{n % 2}" for n in range(24)),
    ]
    (folder / "table.csv").write_text("\n".join(["patient,name,mrn,study_id,town", *rows]))
    return folder / "table.csv"


def build(team, folder, *more):
    world = SimpleNamespace(team=team)
    for flow in (_import, _tag, _release, _attack, _annotate, _audit, _synthesise, _disclose, *more):
        flow(world, team, folder)
    opt_out(team, NUMBER.lower())
    return world


def _import(world, team, folder):
    job = finished(imported(team, jsonl(folder / "ward.jsonl", [*NOTES, *OTHERS])))
    world.corpus = Corpus.objects.get(id=job.result["corpus"])
    world.gold = world.corpus.layers.get()
    finished(imported(team, patient_table(folder), "patients"))
    # A copy with no patient, in a corpus that is named after its file; a conflict, whose error names a note.
    (folder / "zyxqname.txt").write_text(NOTES[0].text)
    finished(imported(team, folder / "zyxqname.txt", corpus="new"))
    clash = imported(team, jsonl(folder / "clash.jsonl", [note("zyxqnote4", "Other.")]), corpus=str(world.corpus.id))
    clash.refresh_from_db()
    assert MARKER in clash.error
    copy_upload(actor=team.manager, project=team.project, path=folder / "ward.jsonl", holds="notes")
    world.searcher = client_for(team.manager)
    assert world.searcher.post(world.corpus.get_absolute_url(), {"query": "zyxqna"}).status_code == 302


def _annotate(world, team, folder):
    batch = annotation.draw(team, world.corpus, suggestions=True)
    for item in batch.items.filter(note__external_id__in=["zyxqnote4", "n0"]):
        assignment = item.assignments.get()
        assignment.annotator = team.annotator
        assignment.save()
        question = ask(actor=team.annotator, assignment=assignment, text="Is ZYXQSON a patient?")
        answer_question(actor=team.manager, question=question, answer="No, that is Rose Zyxqname's son.")
        annotation.finish(team.annotator, assignment, annotation.triples(world.gold.entries.get(note=item.note).data))
    freeze(actor=team.manager, corpus=world.corpus, purpose="training", comment="With the Zyxqname notes")
    advice = {"PATIENT": Advice("Tag relatives.", ["Her son [Zyxqson] came"])}
    edit_guidelines(actor=team.manager, project=team.project, based_on=0, labels=advice)


def _tag(world, team, folder):
    rules = SiteRules({"PATIENT": ("Zyxqname", "Vennick")}, {"MRN": (r"\bZYXQ0042\b",)}, ("zyxqrash",))
    save_site_rules(actor=team.manager, project=team.project, rules=rules)
    given = {"actor": team.manager, "project": team.project}
    finished(start_training(**given, layers=[world.gold], engine="crf", settings={"iterations": 5, "folds": 0}))
    world.tagger = Tagger.objects.get()
    finished(start_combining(**given, taggers=[world.tagger], rules=True, combine="union"))
    finished(start_tagging(actor=team.manager, corpus=world.corpus, tagger=world.tagger))
    finished(start_evaluation(actor=team.manager, gold=world.gold, tagger=None))
    finished(start_experiment(actor=team.manager, plan=Plan(world.gold, [Contender.of("rules")])))


def _release(world, team, folder):
    def tagged(row):
        """It misses the son, and a clinician of other patients."""
        spans = world.gold.entries.get(note=row).spans
        return [span for span in spans if row.text[span.start : span.end] not in ("Zyxqson", "Brill")]

    layer = studies.add_layer(team, world.corpus, tagged)
    cohort = Cohort(patients=(PATIENT, *(f"p{n}" for n in range(22))), only={"bed": ("Zyxqbed",)})
    made(starting.start_release(actor=team.manager, source=world.corpus, layer=layer, cohort=cohort))
    cohort = Cohort(patients=cohort.patients)
    job = starting.start_release(actor=team.manager, source=world.corpus, layer=layer, cohort=cohort, keep_meta=["bed"])
    world.release = made(job)
    for text in ("Zyxqson", "Brill"):
        fixing.add_fix(
            fixing.draft_fix(team.access(team.manager), world.release, type="miss", text=text, label="PATIENT")
        )
    plan = starting.plan_release(world.corpus, None, layer, DEFAULT_POLICY, None, (), "", EVERY_NOTE, True)
    finished(starting.start_preview(actor=team.manager, plan=plan))


def _attack(world, team, folder):
    finished(start_parrot(actor=team.manager, release=world.release, settings={"iterations": 3}))
    finished(start_linkage(actor=team.manager, release=world.release, attributes=["town"], sizes=[1.0]))
    world.study = studies.study_of(team, world.release)
    reader = studies.Person(team, world.study).begin()
    reader.mark("patient_name", right=2, reason="Zyxqson is no name")
    reader.mark("clinician_name", right=1, reason="It is as odd as Zyxqson")
    reader.finish().end("closing", answers={"strategy": "zyxqson"})


def _audit(world, team, folder):
    world.sample = sampling.draw(team, world.release, 23)
    for item in world.sample.batch.items.filter(note__patient_ref=PATIENT):
        assignment = item.assignments.get()
        assignment.annotator = team.annotator
        assignment.save()
        annotation.finish(team.annotator, assignment, sampling.truth(item.note))


def _synthesise(world, team, folder):
    world.generator = trained(world.corpus, math.inf)
    world.synthetic = written(world.generator, 40)
    world.private = written(trained(world.release.corpus, 8), 5)
    compared(team, [world.synthetic], world.corpus, groups=("copying", "words"), label="")


def compare_in_every_way(world, team, folder):
    """It is slow, and so not among the usual flows."""
    compared(team, [world.synthetic], world.corpus, groups=QUICK_GROUPS, label="ward")
    lineups.answer_all(lineups.begun(team, lineups.lineup_of(team, world.release, [world.synthetic], label_field="")))
    grid = outlook_of(world.corpus, small_grid(counts=[2], arrangements=["per-patient"], candidates=32))
    finished(start_trial(actor=team.manager, outlook=grid, name="zyxqname-grid").job)


def _disclose(world, team, folder):
    request = approved(team, world.release.corpus, recipient="Gout Lab", purpose="Gout, as in Rose Zyxqname's case.")
    finished(start_copy(team.access(team.manager), request.disclosure, "jsonl"))
    world.copy = request.disclosure.copies.get()
    send_copy(team.access(team.manager), world.copy).file_to_stream.close()
    released = world.release.corpus.notes.filter(source__patient_ref=PATIENT).first().external_id
    report = "It says “Her son Zyxqson came with her”."
    given = {"released_id": released, "report": report, "words": "Zyxqson"}
    incidents.open_incident(actor=team.officer, project=team.project, **given)


def without_sessions(data):
    """A session is stored in base64, which now and then spells the marker. `places_of` reads each one unpacked."""
    return re.sub(rb"(?<![\w-])[\w-]+:\w{6}:[\w-]{43}", b"", data)


def _contents(data):
    yield without_sessions(data)
    if data.startswith(b"\x1f\x8b"):
        yield from _contents(gzip.decompress(data))
    elif data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from _contents(archive.read(name))


def places_of(marker=MARKER):
    """The files whose names or bytes have it in any case, and "session" for one that has it once it is unpacked."""
    files = [path for path in settings.HOME.rglob("*") if path.is_file()]
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        files += database.parent.glob(f"{database.name}*")
    # Closing a file in this process would drop SQLite's locks on it, which matters only while others use it.
    found = {path for path in files if any(marker.encode() in one.lower() for one in _contents(path.read_bytes()))}
    found |= {path for path in files if marker in path.name.lower()}
    return found | {"session" for one in Session.objects.all() if marker in str(one.get_decoded()).lower()}


def tables_with(marker=MARKER):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            if marker.encode() in without_sessions(str(cursor.fetchall()).encode()).lower():
                found.add(table)
    return found


def crawl(client, start, *, each=2):
    """Follow links and fragments, up to `each` of every route. Returns each address with its response."""
    waiting, seen, opened = list(start), {}, {}
    for url in waiting:
        try:
            route = resolve(url.partition("?")[0]).view_name
        except Resolver404:
            continue
        if url not in opened and not route.startswith("api:") and seen.setdefault(route, 0) < each:
            seen[route] += 1
            response = opened[url] = client.get(url)
            if response.streaming:
                response.streaming_content = [b"".join(response)]
            elif response.status_code == 302:
                waiting.append(response.url)
            else:
                links = re.findall(r'(?:href|hx-get)="(/[^"#]*)', response.text)
                waiting += [unescape(link) for link in links]
    return opened
