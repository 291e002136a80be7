"""The report, as a page and as a PDF."""

import hashlib
import re
from dataclasses import replace
from datetime import timedelta
from html import unescape
from io import BytesIO

from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from apps.audit.models import Entry
from apps.corpora import indexing
from apps.exports.services import Content
from apps.oversight.approvals import deciding
from apps.oversight.core.report.document import Bar, Chart
from apps.oversight.core.report.drawing import WIDTH, draw, ticks_to
from apps.oversight.core.report.typed import WITHHELD, quoting, unmarked
from apps.oversight.report import screening
from apps.oversight.report.screening import screen_for
from apps.releases.core.cohort import Cohort
from apps.releases.services.opt_outs import add_opt_outs
from tests.factories import api_for, client_for, note, ward_notes
from tests.oversight.approving import JUSTIFICATION, approve, approved, asked, reviewed
from tests.oversight.evidencing import fixed, linkage, parrot, release_with
from tests.releases.making import list_patient


class Report:
    """Both files, and the text of each with no white space, so that no line end can hide a word."""

    def __init__(self, team, name, row):
        client = client_for(team.officer)
        self.answers = [client.get(team.url(f"oversight:{name}-{to}", row.id)) for to in ("html", "pdf")]
        page, self.pdf = (b"".join(answer) for answer in self.answers)
        self.html, self.reader = page.decode(), PdfReader(BytesIO(self.pdf))
        self.pages = [page.extract_text() for page in self.reader.pages]
        texts = unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", self.html, flags=re.DOTALL)), " ".join(self.pages)
        self.texts = ["".join(text.split()) for text in texts]

    def lacks(self, *wanted):
        return [words for words in wanted if not all("".join(words.split()) in text for text in self.texts)]

    def holds(self, *unwanted):
        everything = [*self.texts, self.html, str(self.reader.metadata), *(str(one.headers) for one in self.answers)]
        return [word for word in unwanted if any(word.lower() in text.lower() for text in everything)]


def page_of(team, name, row):
    return client_for(team.officer).get(team.url(f"oversight:{name}", row.id)).text


def sign(team, request, reason, justification=JUSTIFICATION):
    seen = reviewed(request).seen
    return deciding.approve(actor=team.officer, request=request, reason=reason, seen=seen, justification=justification)


def test_report_gives_the_data_method_results_decision_and_hashes_in_both_forms(team):
    release = release_with(team, name="Gout notes")
    parrot(release, exposed=2, wrong=100)
    linkage(release, 0.004)
    request = approved(team, release.corpus, recipient="Cardiff Trials Unit", tier="partner")
    report = Report(team, "request-report", request)
    assert not report.lacks(
        *("Gout notes", "10 notes about 10 patients", "Hiding in plain sight", "Repeated mentions"),
        *("2 of 10 patients had a real identifier", "at most 50.69%", "0.200% to 0.600%", "Fay and Feuer"),
        *("Can people tell the leaks from the surrogates? It was not measured", "lower bound on the risk"),
        *(
            "Approved as an exception to the policy",
            "by Officer",
            "It is needed.",
            JUSTIFICATION,
            "Cardiff Trials Unit",
        ),
        *("Expert Determination", "2026-041", "the policy allows at most 20%"),
        *(release.corpus.fingerprint, release.source.fingerprint, request.agreement_sha256),
        *(
            request.dossier.fingerprint,
            request.signature.evidence_hash,
            Entry.objects.get(action="request.approve").mac,
        ),
    )
    assert not report.holds("DRAFT:", "compliant", "\ue000")
    assert report.html.count(WITHHELD) == 1  # Where it is explained.
    assert f"Page 2 of {len(report.pages)}" in report.pages[1]
    fonts = [font.get_object() for page in report.reader.pages for font in page["/Resources"]["/Font"].values()]
    assert all("/FontFile2" in font["/FontDescriptor"] for font in fonts if font["/Subtype"] == "/TrueType")


def test_report_is_one_file_with_no_script_and_no_outside_reference_and_leaves_through_exports(team):
    release = release_with(team)
    report = Report(team, "report", release.corpus)
    assert not re.search(r"<script|<link|<img|<iframe|href=|src=|url\(|@import|https?:|\son\w+=", report.html)
    assert report.html.count("<svg") == 2
    assert all("DRAFT" in text for text in (report.html, *report.pages))
    assert Entry.objects.filter(action="export.send", details__sha256=hashlib.sha256(report.pdf).hexdigest()).exists()
    url, api = team.url("api:risk-report", release.corpus_id), api_for(team.officer)
    assert b"".join(api.get(url)).startswith(b"%PDF")
    assert api.get(url, {"to": "docx"}).status_code == 400


def test_report_is_a_draft_until_the_decision_and_then_shows_the_evidence_as_it_stood(team):
    release = release_with(team)
    linkage(release, 0.004)
    request = asked(team, release.corpus)
    page = page_of(team, "request-report", request)
    assert all(words in page for words in ("DRAFT", "waiting for a privacy officer", "0.400%"))
    request = approve(team, request)
    linkage(release, 0.25)
    page = page_of(team, "request-report", request)
    assert all(words in page for words in ("0.400%", "The evidence has changed since"))
    assert not any(words in page for words in ("25.000%", "DRAFT"))
    assert "25.000%" in page_of(team, "report", release.corpus)
    team.project.requests.update(expires_at=timezone.now() - timedelta(days=1))
    assert "no longer holds" in page_of(team, "request-report", request)


def test_report_records_a_rejection_and_a_request_for_something_that_is_never_measured(team):
    request = asked(team, release_with(team).corpus, content=Content.ANSWER_KEY)
    deciding.reject(actor=team.officer, request=request, reason="Not needed.", seen=reviewed(request).seen)
    page = page_of(team, "request-report", request)
    assert all(words in page for words in ("Rejected", "Not needed.", "No measurement is on record"))


def test_report_holds_no_identifier_wherever_it_was_planted_or_typed(team):
    marked = [
        note("Xq77-note", "Pt [Zebedee Brown](PATIENT), MRN [88331177](MRN). Quarrie came.", "ZP-4410", ward="Ockwell"),
        note(
            "n-second", "[Thistlewood](PATIENT) of [Yarnbrook](CITY) on [03/14/2021](DATE).", "ZP-4411", ward="Ockwell"
        ),
        note("n-third", "Seen for gout.", "Optoutimus", ward="Vexley"),
    ]
    list_patient(team, "ZP-4410", names=["Philippa Tablename"], record_numbers=["R-99887766"])
    add_opt_outs(actor=team.manager, project=team.project, patients=["Optoutimus", "GONE-5150"])
    cohort = Cohort(patients=("ZP-4410", "ZP-4411", "p0", "Unmatched9"), without={"ward": ("Vexley",)})
    options = {"cohort": cohort, "keep_meta": ["ward"], "name": "Notes of ZEBEDEE and zp 4410"}
    first = release_with(team, leaks=2, notes=[*marked, *ward_notes(1)], **options)
    release = fixed(team, first, "Thistlewood")
    linkage(release, 0.01, attributes=["is_Zebedee"], cautions=["is_Zebedee: no value for 1 note."])
    typed = (
        "Quarrie, Brown and thistlewood of Yarnbrook (88331177, R99887766, Xq77-note) were seen in Ockwell on "
        "03/14/2021. Tablename, Optoutimus, GONE-5150 and Unmatched9 are out. Ring Mrs. Nowhereton on 555-867-5309. "
        "It is HIPAA-Compliant, and the brown folder on gout is safe."
    )
    request = sign(team, asked(team, release.corpus, purpose=typed, irb_number="ZP-4411"), typed, typed)
    markers = (
        *("Zebedee", "Quarrie", "Thistlewood", "Yarnbrook", "88331177", "99887766", "Xq77", "Ockwell", "Vexley", "ZP"),
        *("03/14/2021", "Tablename", "Optoutimus", "GONE-", "Unmatched9", "Nowhereton", "867-5309", "compliant"),
        *("Brown and", "Vennick", *release.corpus.notes.values_list("external_id", flat=True)),
    )
    report = Report(team, "request-report", request)
    assert not report.holds(*markers)
    assert not report.lacks(f"HIPAA-{WITHHELD}, and the brown folder on gout is safe.", "by a list of 4 patients")
    assert "zebedee" not in page_of(team, "report", release.corpus).lower()


def test_report_names_its_signer_and_recipient_even_if_a_patient_has_the_same_name(team):
    request = approved(team, release_with(team).corpus, recipient="Vennick Institute", purpose="For Vennick's trial.")
    page = page_of(team, "request-report", request)
    assert all(words in page for words in ("Vennick Institute", f"For {WITHHELD}"))


def test_report_keeps_markup_as_text_and_prints_other_alphabets_or_says_that_it_cannot(team):
    markup = '<script>alert(1)</script> <b>&amp; <img src="x"/> {{ x }} </para>'
    release = release_with(team, name=markup)
    request = asked(team, release.corpus, recipient="Łódź Ελλάδα Жук Zoe\u0308 张", purpose="ε ≤ 8\u202e")
    report = Report(team, "request-report", sign(team, request, f"{markup} " + "It goes on.\n" * 120))
    assert not report.lacks(markup, "Łódź Ελλάδα Жук", "ε ≤ 8")
    assert not re.search("<script|<img|<b>|\u202e", report.html)
    assert "张" in report.html
    assert all(words in report.texts[1] for words in ("Zoë[U+5F20]", "fontlacks"))


def test_report_withholds_identifiers_and_leaves_ordinary_words(team):
    cases = [
        ("Release 1, March 2021, for 300 notes", "Release 1, March 2021, for 300 notes"),
        ("See patient 17.", f"See patient {WITHHELD}."),
        ("notesOfVennick2021_final", f"notesOf{WITHHELD}2021_final"),
        ("From Little Rock, with little rock", f"From {WITHHELD}, with little rock"),
        ("ORLA VENNICK's notes", f"{WITHHELD}'s notes"),
        ("Vénnick and 4471000", f"{WITHHELD} and {WITHHELD}"),
    ]
    notes = [replace(one, patient=("17", "2021")[at]) for at, one in enumerate(ward_notes(2))]
    corpus = team.corpus([*notes, note("n2", "She lives at [Little Rock](STREET).")])
    screen = screen_for(team.project, corpus, [text for text, _ in cases])
    assert [(text, screen.text(text)) for text, _ in cases] == cases


def test_report_on_a_large_source_reads_few_notes_and_withholds_what_the_rest_might_hold(team, monkeypatch):
    monkeypatch.setattr(indexing, "SEGMENT_NOTES", 20)
    monkeypatch.setattr(screening, "NOTES_A_WORD", 3)
    usual = [note(f"n{n}", "The brown preeclampsia of xyzqwortly.", ward="Zebedee") for n in range(20)]
    corpus = team.corpus([*usual, note("last", "Mr [Brown](PATIENT) and Qwort met [Vennick](PATIENT).")])
    indexing.index_stored_notes(print)
    read, in_texts = [], screening._Search.in_texts
    monkeypatch.setattr(screening._Search, "in_texts", lambda *given: read.extend(given[1]) or in_texts(*given))
    cases = {"The preeclampsia": False, "Ostrowicz": False, "Brown": True, "Qwort": True, "Zebedee": True}
    screen = screen_for(team.project, corpus, cases)
    assert {text: screen.text(text) == WITHHELD for text in cases} == cases
    assert len(read) == 3
    assert screen_for(team.project, corpus, ["vennick"]).text("vennick") == WITHHELD


@given(st.text())
def test_report_screens_the_whole_of_a_quoted_name_whatever_it_holds(name):
    marked = quoting(f"The layer “{name}” has changed.")
    assert re.fullmatch("The layer “\ue000[^\ue000-\ue002]*\ue002” has changed.", marked)
    assert not set(unmarked(marked)) & set("\ue000\ue001\ue002\x00")


@given(st.floats(0, 1), st.floats(0, 1))
def test_report_charts_hold_every_figure_within_their_axis(one, other):
    value, upper = sorted((one, other))
    ticks, drawing = ticks_to(upper), draw(Chart("", (Bar("Leaks", value, None, upper),)))
    assert (ticks[0], upper <= ticks[-1] + 1e-9 <= 1 + 1e-9, 2 <= len(ticks) <= 6) == (0, True, True)
    assert 0 < drawing.dots[0].x <= max(line.x2 for line in drawing.lines) < WIDTH
