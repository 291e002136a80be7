"""Downloads end: by revocation, by expiry, and with the term of access unless it is renewed."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from apps.audit.models import Entry
from apps.disclosures.models import Copy, Link
from apps.disclosures.register import copies, links
from apps.notices.mailing import REMINDERS
from apps.notices.models import Notice
from apps.oversight.approvals import asking, deciding
from apps.oversight.approvals.policies import change_tier, tier_of
from apps.oversight.core.policy import Rule, Tier
from apps.projects.models import Role
from apps.projects.steps import steps_for
from tests.disclosures.disclosing import copy_of, corrected, disclosed, download, files_of, leaky_notes
from tests.disclosures.patients import opt_out
from tests.factories import PASSWORD, api_for, client_for
from tests.oversight.approving import JUSTIFICATION
from tests.releases.making import release_of


@pytest.fixture
def release(team):
    return release_of(team, team.corpus(leaky_notes(2)))


@pytest.fixture
def copy(team, release):
    return disclosed(team, release.corpus, term_days=100)


@pytest.fixture
def travel(monkeypatch):
    start = timezone.now

    def to_day(days):
        monkeypatch.setattr(timezone, "now", lambda: start() + timedelta(days=days))
        for remind in REMINDERS:
            remind()

    return to_day


def link_to(team, copy, days=7):
    return links.make_link(team.access(team.manager), copy, days)[1]


def refusal(team, copy):
    response = api_for(team.manager).get(team.url("api:download-copy", copy.id))
    assert response.status_code == 400
    return response.json()["detail"]


def test_a_link_gives_a_stranger_the_copy_and_only_its_digest_is_kept(team, copy):
    url = api_for(team.manager).post(team.url("api:download-links", copy.id)).json()["url"]
    stranger, secret = Client(enforce_csrf_checks=True), url.split("/")[-2]
    assert copy.sha256 in stranger.get(url).text
    assert copy.transfers.count() == 1
    assert files_of(stranger.post(url)) == download(team, copy)
    assert copy.transfers.filter(link=Link.objects.get()).count() == 1
    assert Entry.objects.get(action="link.use").actor is None
    assert secret not in str([list(model.objects.values()) for model in (Link, Entry, Notice)])
    assert stranger.post(url.replace(secret, secret[:-1])).status_code == 410


def test_a_link_ends_with_its_revocation_even_in_mid_download_and_with_its_makers_role(team, copy, monkeypatch):
    first, second = link_to(team, copy), link_to(team, copy)
    assert api_for(team.officer).delete(team.url("api:download-link", Link.objects.last().id)).status_code == 204
    assert [Client().post(url).status_code for url in (first, second)] == [410, 200]

    def revoke_meanwhile(path, target):
        path.write_bytes(target.read_bytes())
        links.revoke_link(actor=team.officer, link=Link.objects.first())

    third = link_to(team, copy)
    monkeypatch.setattr(copies.Path, "hardlink_to", revoke_meanwhile)
    assert Client().post(third).status_code == 410
    assert copy.transfers.count() == 2
    team.project.memberships.filter(role=Role.MANAGER).delete()
    assert Client().get(second).status_code == 410


def test_revoking_the_approval_deletes_the_package_and_keeps_its_hash(team, copy):
    url = link_to(team, copy)
    deciding.revoke(actor=team.officer, request=copy.disclosure.approval, reason="The study has ended.")
    assert not copy.path.exists()
    assert Copy.objects.get().sha256 == copy.sha256
    assert "revoked" in refusal(team, copy)
    assert Client().post(url).status_code == 410
    assert team.project.disclosures.staged().get().stage == "overdue"
    given = {"days": 200, "reason": "Again.", "password": PASSWORD, "seen": "x"}
    renewal = client_for(team.officer).post(team.url("disclosures:renew", copy.disclosure_id), given)
    assert "needs a new request" in renewal.text


def test_a_withdrawn_approval_stops_downloads_at_once_and_its_file_soon(team, copy, travel):
    asking.withdraw(actor=team.manager, request=copy.disclosure.approval)
    assert "withdrawn" in refusal(team, copy)
    travel(0)
    assert not copy.path.exists()


def test_links_and_copies_expire_and_a_download_after_destruction_is_held_again(team, copy, travel):
    url = link_to(team, copy)
    travel(8)
    assert Client().get(url).status_code == 410
    confirmation = {"kind": "destruction", "details": "By letter.", "day": timezone.localdate()}
    client_for(team.officer).post(team.url("disclosures:record", copy.disclosure_id), confirmation)
    assert not team.project.disclosures.live().exists()
    assert download(team, copy)
    assert team.project.disclosures.live().exists()
    travel(31)
    assert "time for downloading ended" in refusal(team, copy)
    assert not copy.path.exists()
    assert download(team, copy_of(team, copy.disclosure.approval))


def test_a_new_version_stops_downloads_of_the_old(team, release, copy):
    url = link_to(team, copy)
    corrected(team, release)
    assert not copy.path.exists()
    assert Client().post(url).status_code == 410
    again = api_for(team.manager).post(team.url("api:copies", copy.disclosure_id))
    assert "has been corrected" in again.json()["detail"]
    assert team.officer.notices.filter(title__contains="has now been corrected").count() == 1


def test_an_opt_out_stops_links_and_shows_in_the_register(team, copy):
    url = link_to(team, copy)
    opt_out(team, "q")
    assert Client().post(url).status_code == 410
    assert "opted out" in api_for(team.officer).get(team.url("api:disclosure", copy.disclosure_id)).json()["stopped"]


def test_each_reminder_is_sent_once_until_destruction_is_confirmed(team, copy, travel):
    def reminders():
        return list(team.officer.notices.filter(once__startswith="term:").reverse().values_list("title", flat=True))

    def steps():
        return {step.title for step in steps_for(team.access(team.officer))}

    for day, count in ((60, 0), (71, 1), (72, 1), (94, 2), (95, 2)):
        travel(day)
        assert len(reminders()) == count
    assert "Renew access, or let it end" in steps()
    travel(101)
    travel(102)
    assert ["renewal" in reminders()[0], "week" in reminders()[1], "destroyed" in reminders()[2]] == [True] * 3
    assert len(reminders()) == 3
    assert "Have destruction confirmed" in steps()

    api, url = api_for(team.officer), team.url("api:disclosure-events", copy.disclosure_id)
    confirmation = {"event": "destruction", "details": "Dr Osei, by letter."}
    assert "after that day" in api.post(url, {**confirmation, "day": "2020-01-01"}).json()["detail"]
    assert "yet to come" in api.post(url, {**confirmation, "day": "2999-01-01"}).json()["detail"]
    assert api.post(url, {**confirmation, "day": timezone.localdate()}).status_code == 201
    assert not team.project.disclosures.live().exists()
    assert "Have destruction confirmed" not in steps()


def test_an_officer_renews_access_against_todays_policy(team, copy, travel):
    travel(101)
    assert "term has ended" in refusal(team, copy)
    api, url = api_for(team.officer), team.url("api:renewal", copy.disclosure_id)

    def renew(**changes):
        given = {"days": 200, "reason": "The study goes on.", "password": PASSWORD, "seen": api.get(url).json()["seen"]}
        return api.post(url, given | changes).json().get("detail", "")

    before, tier = api.get(url).json()["seen"], tier_of(team.project, "internal")
    stricter = Tier(tier.key, 300, tier.contents, {**tier.rules, "linkage": Rule(True, 0.01)})
    change_tier(actor=team.officer, project=team.project, tier=stricter, reason="New guidance.")
    assert "changed since you opened" in renew(seen=before)
    assert "not your password" in renew(password="wrong")
    assert "1 to 300 days" in renew(days=301)
    assert "is an exception" in renew()
    assert renew(justification=JUSTIFICATION) == ""
    assert download(team, copy_of(team, Copy.objects.get().disclosure.approval))
    assert copy.disclosure.events.get().exceptions == ["linkage"]
    assert "no later than" in renew(days=5)
    travel(275)
    assert team.officer.notices.filter(title__contains="up for renewal").count() == 1
