import pytest

from apps.taggers.core.budget import CurvePoint, LeakCurve
from apps.taggers.models import Tagger
from apps.taggers.services import start_training
from tests.browser import assert_accessible, settle, sign_in
from tests.factories import finished, note, ward_notes

pytestmark = pytest.mark.browser

CURVE = LeakCurve(
    (CurvePoint(1.0, 30, 0.03, 0.0412, 0.001, 20), CurvePoint(0.1, 5, 0.005, 0.0123, 0.02, 4)), 1000, 100, 4
)


def test_a_manager_finds_a_miss_in_the_lab_writes_a_rule_for_it_and_sets_a_budget(live_server, team, new_page):
    layer = team.corpus([*ward_notes(4), note("odd", "Seen with [the mayor](NAME).", "odd")]).layers.get()
    page = new_page()
    sign_in(page, live_server.url, "manager")
    page.goto(live_server.url + team.url("lab:new"))
    page.get_by_text("This is 5 trainings").wait_for()
    page.get_by_label("Folds").fill("2")
    page.get_by_text("This is 2 trainings").wait_for()
    assert_accessible(page)
    page.get_by_role("button", name="Start the experiment").click()
    page.goto(live_server.url + team.project.experiments.get().get_absolute_url())
    page.locator(".chart svg").first.wait_for()
    page.get_by_role("link", name="Errors of Rules").click()
    assert_accessible(page)
    page.get_by_role("link", name="1 Other name missing").click()
    settle(page)
    assert page.locator("mark").text_content() == "the mayor"

    page.goto(live_server.url + team.url("taggers:site-rules"))
    page.locator("summary", has_text="Other name").click()
    page.get_by_role("group", name="NAME", exact=True).get_by_label("Terms").fill("the mayor")
    page.get_by_label("Sample text").fill("Ask THE MAYOR.")
    page.get_by_role("button", name="Try the rules").click()
    settle(page)
    assert page.locator("mark").text_content() == "THE MAYOR"
    assert_accessible(page)

    finished(start_training(actor=team.manager, project=team.project, layers=[layer], engine="crf"))
    Tagger.objects.update(curve=CURVE.as_dict())
    page.goto(live_server.url + team.url("taggers:evaluate"))
    page.locator(".budget-curve .chart svg").first.wait_for()
    page.get_by_role("slider").press("End")
    assert page.get_by_label("Leak budget (%)").input_value() == "1.23"
    page.get_by_text("4.0% of patients had a leak").wait_for()
    page.get_by_text("unverified until").wait_for()
    page.get_by_label("Leak budget (%)").fill("1")
    page.get_by_text("would do").wait_for()
    assert_accessible(page)
