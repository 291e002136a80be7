import pytest

from apps.comparison import services, sweeps
from apps.jobs import worker
from apps.jobs.models import Job, State
from tests.browser import assert_accessible, settle, sign_in
from tests.comparison.steps import clinic
from tests.synthesis.steps import limit


@pytest.mark.browser
def test_a_manager_launches_a_sweep_and_sees_its_figures_come(live_server, team, new_page, monkeypatch):
    monkeypatch.setattr("apps.jobs.services.dispatch", lambda job: None)
    for module, name in ((sweeps, "QUICK"), (services, "AT_FIRST")):
        monkeypatch.setattr(module, name, ("copying", "documents"))
    clinic(team)
    limit(team, 10)
    page = new_page()
    sign_in(page, live_server.url, "manager")
    page.goto(live_server.url + team.url("comparison:new-sweep"))
    page.get_by_label("Share to hold out").fill("40")
    page.get_by_label("Notes from each").fill("30")
    page.get_by_label("Label field").fill("ward")
    page.get_by_label("Its public values").fill("Heart\nBone")
    page.get_by_label("Seal the sweep").uncheck()
    page.get_by_text("its runs need ε = 13 together").wait_for()
    page.get_by_label("Values of ε").fill("8, inf")
    page.get_by_text("ε = 2, δ = 2e-07").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Launch the sweep").click()

    page.get_by_text("No corpus is here yet").wait_for()
    settle(page)
    page.evaluate("window.isTheSamePage = true")
    while job := Job.objects.filter(state=State.QUEUED).order_by("created_at").first():
        worker.work_on(job.id)
    # The page may have fetched its figures halfway. It stops asking once it has the last of them.
    page.locator("#board [hx-trigger^=every]").wait_for(state="detached")
    settle(page)
    assert page.locator("#chart-utility .xtick").all_text_contents() == ["ε = 8", "No guarantee"]
    assert page.evaluate("window.isTheSamePage")
    page.get_by_role("button", name="Stop the sweep").wait_for(state="detached")
    assert_accessible(page)

    page.get_by_role("link", name="Labels, by the quick classifier").click()
    page.locator(".grids .heatmaplayer image").first.wait_for()
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Summary").click()
    assert "Terms, no privacy" in download.value.path().read_text(encoding="utf-8-sig")
