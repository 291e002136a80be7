"""Asking, deciding, and what an officer's signature binds."""

import threading

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import escape

from apps.audit.models import Entry
from apps.base.core.errors import ClinSynthError
from apps.corpora.models import Corpus, Protection
from apps.demo import oversight_steps
from apps.oversight.approvals import Objection, Standing, agreements, deciding, excepted, reviews, standing
from apps.oversight.approvals.policies import change_tier
from apps.oversight.core.dossier import RELEASED, Dossier, Item, State
from apps.oversight.core.policy import Tier
from apps.oversight.models import Decision, Recipient, Request
from apps.projects.services import add_member
from apps.surrogates.core.policies import PRESETS
from tests.factories import PASSWORD, api_for, client_for, ward_notes
from tests.oversight.approving import JUSTIFICATION, agreement, approve, approved, asked, recipient_of, reviewed
from tests.oversight.test_approval_gate import add_a_note
from tests.releases.making import release_of


@pytest.fixture
def corpus(team):
    return team.corpus(ward_notes(3))


@pytest.fixture
def leak_rate(monkeypatch):
    """Sets the bound that the evidence gives for any release."""

    def measure(upper):
        dossier = Dossier(RELEASED, (Item.of("leak_rate", State.MEASURED, value=0, upper=upper),))
        monkeypatch.setattr(reviews, "gather", lambda corpus: dossier)

    return measure


def sign(client, request, **typed):
    seen = client.get(request.get_absolute_url()).context["case"].seen
    usual = {"decision": "approve", "reason": "It is needed.", "password": PASSWORD, "seen": seen}
    return client.post(request.get_absolute_url(), usual | typed, follow=True)


def test_a_request_goes_back_and_forth_on_the_pages_until_it_is_approved(team, corpus, leak_rate):
    release, manager, officer = release_of(team, corpus), client_for(team.manager), client_for(team.officer)
    leak_rate(0.01)
    terms = {"purpose": "Gout <i>study</i>", "tier": "internal", "basis": "expert-determination", "irb_number": "41"}
    url = team.url("oversight:ask") + f"?content=release&subject={release.id}"
    manager.post(url, terms | {"recipient_name": " Leeds  unit", "agreement": SimpleUploadedFile("DUA.pdf", b"%PDF")})
    request = Request.objects.get()
    assert (request.recipient.name, request.version_hash) == ("Leeds unit", release.corpus.fingerprint)
    assert officer.get(team.project.get_absolute_url()).context["next_step"].url == request.get_absolute_url()
    page = officer.get(request.get_absolute_url()).text
    assert all(one in page for one in ("Yes: it meets the policy", "Gout &lt;i&gt;", "It has not been measured"))

    sign(officer, request, decision="return", reason="Give the IRB's whole number.")
    assert "A request has come back" in manager.get(team.project.get_absolute_url()).text
    amended = terms | {"recipient": request.recipient_id, "irb_number": "2026-41"}
    manager.post(team.url("oversight:amend", request.id), amended)
    assert "Officer signed on" in sign(officer, request).text

    request.refresh_from_db()
    assert (standing(request), request.agreement_name) == (Standing.VALID, "DUA.pdf")
    assert [(one.kind, one.reason) for one in request.decisions.all()] == [
        ("submit", ""),
        ("return", "Give the IRB's whole number."),
        ("resubmit", "Changed: IRB number."),
        ("approve", "It is needed."),
    ]
    assert Entry.objects.get(action="request.approve").details["version"] == release.corpus.fingerprint
    assert "asks for changes" in manager.get("/inbox/").text

    leak_rate(0.5)
    frozen = Request.objects.get()
    assert (frozen.dossier["leak_rate"].upper, standing(frozen)) == (0.01, Standing.VALID)
    assert "evidence has changed since" in manager.get(request.get_absolute_url()).text


def test_the_api_asks_amends_signs_and_revokes(team, corpus):
    manager, officer = api_for(team.manager), api_for(team.officer)
    recipient = manager.post(team.url("api:recipients"), {"name": "Leeds"}).json()["id"]
    assert "a recipient already" in manager.post(team.url("api:recipients"), {"name": "LEEDS"}).json()["detail"]
    terms = {"recipient": recipient, "purpose": "Quality review", "tier": "internal", "basis": "identifiable"}
    body = terms | {"content": "originals", "subject": corpus.id}
    made = manager.post(team.url("api:approvals"), body | {"agreement": agreement()}, format="multipart").json()
    assert "an open request" in manager.post(team.url("api:approvals"), body).json()["detail"]
    amended = manager.put(team.url("api:approval", made["id"]), terms | {"purpose": "Audit"}).json()
    assert (amended["purpose"], amended["agreement_name"], amended["standing"]) == ("Audit", "agreement.txt", "waiting")

    url, signed = team.url("api:approval-decision", made["id"]), {"reason": "Ours.", "password": PASSWORD}
    stale = officer.post(url, signed | {"decision": "approve", "seen": made["review"]["seen"]})
    assert "has changed since you opened it" in stale.json()["detail"]
    signed["seen"] = amended["review"]["seen"]
    assert "not your password" in officer.post(url, signed | {"decision": "approve", "password": "x"}).json()["detail"]
    assert (
        "from 1 to 365 days" in officer.post(url, signed | {"decision": "approve", "term_days": 366}).json()["detail"]
    )
    assert officer.post(url, signed | {"decision": "approve"}).json()["standing"] == "valid"
    assert "Make a new one" in manager.put(team.url("api:approval", made["id"]), terms).json()["detail"]
    assert officer.post(url, signed | {"decision": "revoke"}).json()["standing"] == "revoked"
    listed = manager.get(team.url("api:approvals"), {"state": "revoked"}).json()["results"]
    assert [one["id"] for one in listed] == [made["id"]]


def test_a_signature_needs_the_password_and_a_reason_and_guesses_lock_the_account(team, corpus, settings):
    request, officer = asked(team, corpus), client_for(team.officer)
    assert "Nothing was signed" in sign(officer, request, reason=" ").text
    wrong = sign(officer, request, password="a guess", reason="Keep what I typed.").text
    assert all(one in wrong for one in ("That is not your password", "Keep what I typed."))
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign(officer, request, password="a guess")
    assert sign(officer, request).status_code == 429
    assert standing(Request.objects.get()) == Standing.WAITING


def test_an_exception_to_policy_needs_a_written_justification(team, corpus, leak_rate, monkeypatch):
    leak_rate(0.08)
    monkeypatch.setattr(reviews, "OBJECTORS", [lambda request: [Objection("twice", "Held", "They hold it already.")]])
    request, officer = asked(team, release_of(team, corpus).corpus), client_for(team.officer)
    assert "does not meet the policy, on 2 points" in officer.get(request.get_absolute_url()).text
    assert "Write a justification" in sign(officer, request, justification="Fine.").text
    assert "as an exception to the policy" in sign(officer, request, justification=JUSTIFICATION).text
    request = Request.objects.get()
    assert (excepted(request), request.signature.justification) == ({"leak_rate", "twice"}, JUSTIFICATION)


def test_no_exception_overrides_a_final_objection(team, corpus, monkeypatch):
    monkeypatch.setattr(reviews, "OBJECTORS", [lambda request: [Objection("out", "Out", "Opted out.", final=True)]])
    with pytest.raises(ClinSynthError, match="Opted out"):
        approve(team, asked(team, corpus))


@pytest.mark.parametrize("what", ["evidence", "policy", "data"])
def test_what_changed_after_the_officer_opened_the_page_is_not_signed_unseen(team, corpus, leak_rate, what):
    leak_rate(0.01)
    request = asked(team, corpus if what == "data" else release_of(team, corpus).corpus)
    seen = reviewed(request).seen
    if what == "evidence":
        leak_rate(0.011)
    elif what == "policy":
        tier = Tier("internal", 3650, frozenset({"release"}), {})
        change_tier(actor=team.add("second", "officer"), project=team.project, tier=tier, reason="Laxer.")
    else:
        add_a_note(corpus)
    page = sign(client_for(team.officer), request, seen=seen, justification=JUSTIFICATION).text
    assert all(one in page for one in ("Nothing was signed", "has changed since"))
    assert Request.objects.get().state == "waiting"


def test_an_officer_never_approves_what_they_made_or_asked_for(team, corpus):
    both = team.add("both", "manager", "officer")
    add_member(actor=None, project=team.project, user=team.manager, role="officer")
    request = asked(team, corpus, by=both)
    for user in (both, team.manager):
        with pytest.raises(ClinSynthError, match="another privacy officer must approve"):
            approve(team, request, by=user)
        assert 'value="approve"' not in client_for(user).get(request.get_absolute_url()).text
        assert not user.notices.exists()
    with pytest.raises(ClinSynthError, match="Only a privacy officer"):
        approve(team, request, by=team.annotator)
    assert standing(approve(team, request)).valid


def test_of_two_officers_who_decide_at_once_one_is_told_that_the_other_did(transactional_db, team, corpus):
    request, second = asked(team, corpus), team.add("second", "officer")
    seen, together, refusals = reviewed(request).seen, threading.Barrier(2), []

    def decide(actor, decision):
        try:
            own = Request.objects.get()
            together.wait()
            deciding.decide(actor=actor, request=own, decision=decision, reason="Mine.", seen=seen)
        except ClinSynthError as error:
            refusals.append(str(error))
        finally:
            connection.close()

    threads = [threading.Thread(target=decide, args=one) for one in ((team.officer, "approve"), (second, "reject"))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    winner = Decision.objects.exclude(kind="submit").get()
    assert Request.objects.get().state == {"approve": "approved", "reject": "rejected"}[winner.kind]
    assert [one.partition(":")[0] for one in refusals] == [f"{winner.created_by} has dealt with this request already"]


def test_a_basis_or_tier_that_cannot_be_true_is_refused(team, corpus):
    hips, harbor = (release_of(team, corpus, policy=PRESETS[name]).corpus for name in ("hips", "safe-harbor"))
    synthetic, sealed = (
        Corpus.objects.create(project=team.project, origin="synthetic", protection=one, created_by=team.manager)
        for one in (Protection.PRIVATE, Protection.SEALED)
    )
    for row, terms, cause in [
        (hips, {"basis": "safe-harbor"}, "dates are shifted.*derived from the key.*could under “Expert"),
        (hips, {"basis": "limited-data-set", "agreement": None}, "needs a data use agreement"),
        (hips, {"basis": "limited-data-set", "tier": "public"}, "cannot be made public"),
        (hips, {"tier": "partner", "agreement": None}, "under an agreement"),
        (harbor, {"content": "crosswalk", "basis": "safe-harbor"}, "links released notes to real patients"),
        (harbor, {"content": "answer-key", "tier": "public"}, "never be made public"),
        (team.project, {"content": "key", "basis": "expert-determination"}, "could under “Not de-identified”"),
        (corpus, {"basis": "limited-data-set"}, "original notes' words"),
        (corpus, {"tier": "partner", "irb_number": ""}, "IRB's approval"),
        (synthetic, {"basis": "safe-harbor"}, "generator removes no identifiers"),
        (sealed, {}, "sealed run"),
    ]:
        with pytest.raises(ClinSynthError, match=cause):
            asked(team, row, **terms)
    assert not Request.objects.exists()
    assert asked(team, harbor, basis="safe-harbor", tier="public")


def test_a_refused_form_keeps_what_was_typed_and_adds_no_recipient(team, corpus):
    assert team.officer
    typed = {"recipient_name": "Leeds", "purpose": "A long purpose", "tier": "partner", "basis": "identifiable"}
    page = client_for(team.manager).post(team.url("oversight:ask") + f"?content=originals&subject={corpus.id}", typed)
    assert all(one in page.text for one in ("Attach it", "A long purpose"))
    assert not Recipient.objects.exists()


def test_an_agreement_is_limited_kept_in_the_home_folder_and_served_as_an_attachment(team, corpus, site, monkeypatch):
    monkeypatch.setattr(agreements, "LARGEST_MB", 1)
    for file, cause in [
        (agreement("page.html"), "a document or a scan"),
        (agreement(content=b""), "is empty"),
        (agreement(content=bytes(2**20 + 1)), "larger than 1 MB"),
    ]:
        with pytest.raises(ClinSynthError, match=cause):
            asked(team, corpus, agreement=file)
    request = asked(team, corpus, agreement=agreement('..\\..\\Our "terms"\r\n.TXT', b"<script>"))
    assert [path.read_bytes() for path in (site / "agreements").glob("*/*")] == [b"<script>"]
    officer, url = client_for(team.officer), team.url("oversight:agreement", request.id)
    served = officer.get(url)
    assert b"".join(served) == b"<script>"
    assert served["Content-Disposition"] == 'attachment; filename="our-terms.txt"'
    assert served["Content-Type"] == "application/octet-stream"
    request.agreement_path.write_bytes(b"Other terms.")
    assert "was altered" in officer.get(url).text


@pytest.mark.usefixtures("no_time_between_requests")
def test_the_list_of_requests_takes_no_more_queries_for_more(team, corpus):
    officer, counts = client_for(team.officer), []
    for name in "AB":
        approved(team, team.corpus(ward_notes(1)), recipient=name)
        asked(team, corpus, recipient=recipient_of(team, name), layer=corpus.layers.get())
        officer.get(team.url("oversight:requests"))
        with CaptureQueriesContext(connection) as queries:
            assert officer.get(team.url("oversight:requests")).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_demos_officer_finds_one_request_waiting(team, corpus):
    release, officer = release_of(team, corpus), client_for(team.officer)
    assert oversight_steps.play(release) == oversight_steps.play(release)
    first = officer.get(team.project.get_absolute_url()).context["next_step"]
    assert f"Can this go to {escape(oversight_steps.RECIPIENT)}?" in officer.get(first.url).text
    assert team.officer.notices.count() == 1
