import socketserver
import threading
from email import message_from_bytes

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from apps.accounts.services import set_email
from apps.notices import mailing
from apps.notices.models import Notice
from apps.notices.services import notify
from tests.factories import api_for, client_for, ward_notes
from tests.oversight.approving import approve, asked


@pytest.fixture
def mailed(team, settings):
    settings.MAIL_NOTICES, settings.SITE_URL = True, "https://clinsynth.example"
    settings.DEFAULT_FROM_EMAIL = "clinsynth@hospital.example"
    for user in (team.manager, team.officer):
        set_email(user=user, email=f"{user.username}@hospital.example")


def tell(team, *people, title="Something waits", **more):
    notify(people=people, project=team.project, title=title, url=team.project.get_absolute_url(), **more)


def test_the_inbox_counts_what_is_unread_and_is_each_persons_own(team):
    for _ in range(2):
        tell(team, team.reader, team.annotator, once="reminder")
    tell(team, team.reader)
    browser, api = client_for(team.reader), api_for(team.reader)
    assert '2<span class="unseen"> unread' in browser.get(team.project.get_absolute_url()).text
    assert browser.get(team.reader.notices.first().get_absolute_url()).url == team.project.get_absolute_url()
    assert api.get(reverse("api:notices"), {"unread": True}).json()["count"] == 1
    api.post(reverse("api:read-notices"))
    assert " unread" not in browser.get(reverse("notices:inbox")).text
    assert team.annotator.notices.get().read_at is None
    team.reader.memberships.all().delete()
    assert "Nothing yet" in browser.get(reverse("notices:inbox")).text


def test_a_request_and_its_answer_are_mailed_later_with_names_and_nothing_else_that_was_typed(team, mailed, mailoutbox):
    request = asked(team, team.corpus(ward_notes(1), "Zebedee's notes"), recipient="Leeds & Co", purpose="Zebedee")
    assert not mailoutbox
    mailing.send_due()
    approve(team, request)
    for _ in range(2):
        mailing.send_due()
    assert [(one.to, one.subject) for one in mailoutbox] == [
        (["officer@hospital.example"], "[ClinSynth] Manager asks for your approval of a disclosure to Leeds & Co"),
        (["manager@hospital.example"], "[ClinSynth] Officer approved the disclosure to Leeds & Co"),
    ]
    assert f"https://clinsynth.example/inbox/{team.officer.notices.get().id}/" in mailoutbox[0].body
    assert not any(word in one.body for one in mailoutbox for word in ("Zebedee", "It is needed", "gout"))
    assert team.officer.notices.get().read_at  # It no longer waits.


def test_nothing_is_mailed_of_what_was_rolled_back_or_to_someone_who_left_or_with_no_server(
    team, mailed, mailoutbox, settings
):
    with transaction.atomic():
        tell(team, team.manager)
        transaction.set_rollback(True)
    tell(team, team.officer, team.reader)
    team.officer.memberships.all().delete()
    mailing.send_due()
    settings.MAIL_NOTICES = False
    tell(team, team.manager)
    assert (mailoutbox, Notice.objects.count(), Notice.objects.exclude(mail_due=None).count()) == ([], 3, 0)


class Busy(socketserver.StreamRequestHandler):
    """A mail server that turns its first caller away."""

    def handle(self):
        self.server.calls += 1
        if self.server.calls == 1:
            self.wfile.write(b"421 Busy\r\n")
            return
        self.wfile.write(b"220 Ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 Go on\r\n")
                self.server.mails.append(message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n"))))
            self.wfile.write(b"250 OK\r\n")


def test_a_mail_that_fails_is_sent_later_and_once(team, mailed, settings):
    with socketserver.TCPServer(("127.0.0.1", 0), Busy) as server:
        server.calls, server.mails = 0, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.EMAIL_BACKEND, settings.EMAIL_USE_TLS = "django.core.mail.backends.smtp.EmailBackend", False
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        tell(team, team.manager, title="Leeds\r\nBcc: someone@else.example")
        for _ in range(2):
            mailing.send_due()
        assert (server.calls, server.mails, Notice.objects.get().read_at) == (1, [], None)
        Notice.objects.update(mail_due=timezone.now())
        for _ in range(2):
            mailing.send_due()
        server.shutdown()
    (mail,) = server.mails
    assert (mail["To"], mail["Bcc"]) == ("manager@hospital.example", None)
    assert Notice.objects.get().mailed_at


def test_a_reminder_that_fails_does_not_stop_the_others(team, monkeypatch):
    monkeypatch.setattr(mailing, "REMINDERS", [lambda: 1 / 0, lambda: tell(team, team.manager, once="due")])
    mailing.send_reminders()
    assert team.manager.notices.count() == 1
