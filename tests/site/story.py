"""A project in which every kind of job runs once, on few notes. The notes are model-written."""

import csv
import math
from dataclasses import replace
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from apps.annotation.core.guidelines import Advice
from apps.annotation.services.batches import start_round
from apps.annotation.services.guidelines import edit_guidelines
from apps.annotation.services.misses import start_search
from apps.attacks.services import start_linkage, start_parrot
from apps.comparison.canaries.services import outlook_of, start_trial
from apps.comparison.core.canaries.sentences import default_canary
from apps.comparison.services import AT_FIRST
from apps.corpora import indexing
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus
from apps.corpora.services import delete_corpus
from apps.disclosures.register import incidents
from apps.disclosures.rights.deleting import delete_project
from apps.formats import surveys
from apps.formats.uploads import copy_upload
from apps.lab.plans import Contender, Plan
from apps.lab.services import start_experiment
from apps.oversight.approvals.policies import change_tier, tier_of
from apps.readers.making.plans import CandidatePlan
from apps.readers.services.studies import start_study
from apps.releases.core.cohort import Cohort
from apps.releases.services import fixing, policies, starting
from apps.surrogates.core.policies import DEFAULT_POLICY
from apps.taggers import services as taggers
from apps.taggers.core.model_archive import pack
from apps.taggers.core.site_rules import SiteRules
from apps.taggers.rule_sets import save_site_rules
from tests.annotation import steps as annotation
from tests.comparison.steps import compared
from tests.comparison.trials import small_grid
from tests.disclosures.disclosing import copy_of, download
from tests.disclosures.marked import imported, jsonl
from tests.disclosures.patients import erased
from tests.factories import finished, note, ward_notes
from tests.oversight.approving import agreement, approved
from tests.readers import lineups, studies
from tests.releases.making import made
from tests.synthesis.core.tiny import QUICK, save_gpt2
from tests.synthesis.steps import trained, written

PATIENTS = 40
QUICK_CRF = {"iterations": 3, "folds": 0, "defence": "off"}


def marked_notes(secret, typed="", count=PATIENTS):
    """`secret` is in their text, inside and outside spans, and in their ids, their patients' ids and their metadata."""
    start = note("", f"{secret}rash, as [{secret}name](PATIENT) and [{secret}son](KIN) said. ")
    own, by = (start.spans[0], replace(start.spans[1], label=f"{typed}KIN")), len(start.text)
    for n, rest in enumerate(ward_notes(count)):
        spans = (*own, *(replace(span, start=span.start + by, end=span.end + by) for span in rest.spans))
        meta = {f"{typed}ward": typed + ("north", "south")[n % 2], f"{typed}bed": f"{secret}bed{n % 3}"}
        yield Note(f"{secret}note{n}", start.text + rest.text, f"{secret}p{n}", spans, meta)


class Story:
    """`secret` begins all that is about a patient, and `typed` all that staff name: files, columns, labels and work."""

    def __init__(self, team, folder, models, *, secret="", typed=""):
        self.team, self.folder, self.models, self.secret, self.typed = team, folder, models, secret, typed
        self.by = {"actor": team.manager}
        self.within = {**self.by, "project": team.project}
        self.ward, self.bed, self.town, self.kin = (f"{typed}{name}" for name in ("ward", "bed", "town", "KIN"))
        self.wards = [f"{typed}north", f"{typed}south"]
        self.son = f"{secret}son"

    def play(self):
        for step in (self.bring_in, self.tag, self.release, self.attack, self.synthesise, self.annotate, self.disclose):
            step()
        return self

    def file(self, name):
        return self.folder / f"{self.typed.replace('/', '')}{name}"

    def table(self, name, *rows):
        with self.file(name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return self.file(name)

    def bring_in(self):
        team, secret = self.team, self.secret
        path = jsonl(self.file("ward.jsonl"), marked_notes(secret, self.typed))
        with patch.object(indexing, "SEGMENT_NOTES", PATIENTS):  # As for a corpus that is large enough to be indexed.
            self.corpus = Corpus.objects.get(id=finished(imported(team, path)).result["corpus"])
        self.gold = self.corpus.layers.get()
        people = [
            (f"{secret}p{n}", f"Rose {secret}name", f"{secret}77{n}", f"study{n}", f"{secret}town{n % 2}")
            for n in range(PATIENTS)
        ]
        self.patients = self.table("patients.csv", ("patient", "name", "mrn", "study_id", self.town), *people)
        finished(imported(team, self.patients, "patients"))
        staff = self.table("staff.csv", ("id", "name", self.town), (f"{secret}s", f"{secret}doctor", f"{secret}town"))
        finished(imported(team, staff, "staff"))
        waiting = self.table("more.csv", ("id", "text", self.bed), (f"{secret}new", f"{secret}rash.", f"{secret}bed"))
        self.upload = copy_upload(**self.within, path=waiting, holds="notes")
        with patch.object(surveys, "SECONDS_IN_A_REQUEST", -1):  # As for a file too long to check in the request.
            surveys.survey_of(self.upload, team.manager)

    def tag(self):
        secret, name = self.secret, f"{self.typed}tagger"
        rules = SiteRules({self.kin: (self.son,)}, {"MRN": (f"{secret.partition('{')[0]}77[0-9]",)}, (f"{secret}rash",))
        save_site_rules(**self.within, rules=rules)
        finished(taggers.start_training(**self.within, layers=[self.gold], engine="crf", settings=QUICK_CRF, name=name))
        self.tagger = self.team.project.taggers.get()
        finished(taggers.start_combining(**self.within, taggers=[self.tagger], rules=True, combine="union"))
        pack(self.tagger.folder, archive := self.file("model.zip"))
        finished(taggers.start_import(**self.within, file=SimpleUploadedFile(archive.name, archive.read_bytes())))
        finished(taggers.start_tagging(**self.by, corpus=self.corpus, tagger=self.tagger))
        finished(taggers.start_evaluation(**self.by, gold=self.gold, tagger=self.tagger))
        plan = Plan(self.gold, [Contender.of("rules"), Contender.of(tagger=self.tagger)])
        finished(start_experiment(**self.by, plan=plan, name=f"{self.typed}experiment"))

    def release(self):
        team, secret, typed = self.team, self.secret, self.typed

        def tagged(row):
            """It misses the first patients' sons."""
            leaks = row.patient_ref in [f"{secret}p{n}" for n in range(4)]
            return [span for span in self.gold.entries.get(note=row).spans if not (leaks and span.label == self.kin)]

        layer = studies.add_layer(team, self.corpus, tagged)
        policy = replace(DEFAULT_POLICY, title=f"{typed}policy", description=f"{typed}description")
        policies.save_policy(**self.within, policy=policy)
        beds = {self.bed: tuple(f"{secret}bed{n}" for n in range(3))}
        cohort = Cohort(tuple(f"{secret}p{n}" for n in range(PATIENTS)), only=beds, without={self.ward: (f"{typed}x",)})
        kept = [self.ward, self.bed]
        given = (self.corpus, None, layer, policy, None, kept, f"{typed}release", cohort, True)
        finished(starting.start_preview(**self.by, plan=starting.plan_release(*given)))
        self.released = made(starting.start_plan(**self.by, plan=starting.plan_release(*given)))
        finished(starting.start_measuring(**self.by, release=self.released))
        fix = fixing.draft_fix(team.access(team.manager), self.released, type="miss", text=self.son, label=self.kin)
        fixing.add_fix(fix)

    def attack(self):
        typed, release = self.typed, self.released
        finished(start_parrot(**self.by, release=release, settings={"iterations": 3}))
        population = SimpleUploadedFile(self.patients.name, self.patients.read_bytes())
        finished(start_linkage(**self.by, release=release, attributes=[self.town], population=population, sizes=[1.0]))
        named = {part: f"{typed}{part}" for part in ("name", "corpus_name", "terms")}
        studies.study_of(self.team, release, **named)
        plan = CandidatePlan([self.gold], "rules", policy=release.rules, candidates=2, notes=5, seed=1)
        self.study = self.team.project.studies.get(id=finished(start_study(**self.by, plan=plan)).result["study"])

    def synthesise(self):
        typed, labelled = self.typed, {"label_field": self.ward, "label_values": self.wards}
        self.generator = trained(self.corpus, math.inf, **labelled)
        self.synthetic = written(self.generator, 24, name=f"{typed}synthetic")
        save_gpt2(self.models / "tiny")
        tuned = trained(self.corpus, math.inf, engine="finetune", settings={"base_model": "tiny", **QUICK}, **labelled)
        written(tuned, 2, label=self.wards[0])
        groups = (*AT_FIRST, "tagger")
        compared(self.team, [self.synthetic], self.corpus, groups=groups, label=self.ward)
        lineups.lineup_of(self.team, self.released, [self.synthetic], pairs=2, label_field=self.ward)
        canary = default_canary("en", name=f"{typed}Zorvanek", condition=f"{typed}gout")
        grid = replace(small_grid(counts=[2], epsilons=[8], arrangements=["per-patient"], candidates=20), canary=canary)
        finished(start_trial(**self.by, outlook=outlook_of(self.corpus, grid), name=f"{typed}grid").job)

    def annotate(self):
        team, advice = self.team, {self.kin: Advice(f"{self.typed}rule", [f"{self.typed}example, [{self.son}]"])}
        edit_guidelines(**self.within, based_on=0, labels=advice, general=f"{self.typed}general")
        batch = annotation.draw(team, self.corpus, size=3, picked="stratified", field=self.bed, name=f"{self.typed}one")
        annotation.finish_as_imported(team, team.annotator, batch)
        finished(start_round(**self.by, corpus=self.corpus, size=2))
        finished(start_search(**self.within, tagger=self.tagger))

    def disclose(self):
        team, typed, officer = self.team, self.typed, {"actor": self.team.officer, "project": self.team.project}
        change_tier(**officer, tier=replace(tier_of(team.project, "internal"), term_days=9), reason=f"{typed}reason")
        terms = {"purpose": f"{typed}purpose", "agreement": agreement(self.file("agreement.txt").name)}
        self.request = approved(team, self.released.corpus, recipient=f"{typed}lab", irb_number=f"{typed}1", **terms)
        self.copy = copy_of(team, self.request, "csv")
        download(team, self.copy)
        self.left = self.released.corpus.notes.earliest("id")
        incidents.open_incident(
            **officer, released_id=self.left.external_id, report=f"{self.son} is in it.", suspend=False
        )

    def clear_away(self):
        team = self.team
        erased(team, f"{self.secret}p0")
        finished(delete_corpus(**self.by, corpus=team.corpus([note("spare", f"{self.secret}rash.")])))
        team.project.disclosures.update(destroyed_at=timezone.now())
        for user in (team.manager, team.officer):
            delete_project(team.access(user), team.project.name)
