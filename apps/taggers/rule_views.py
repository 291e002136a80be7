from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.base.forms import posted, refusals_on
from apps.corpora.schemes import labels_of
from apps.projects.access import MANAGERS, OVERSEERS, Access, project_view
from apps.taggers import rule_sets
from apps.taggers.downloads import send_site_rules
from apps.taggers.rule_forms import SiteRulesForm


@project_view(get=OVERSEERS, post=MANAGERS)
def site_rules(request: HttpRequest, access: Access) -> HttpResponse:
    rule_set = rule_sets.read_rule_set(access)
    form = SiteRulesForm(access.project, rule_set, posted(request))
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            rule_sets.save_site_rules(
                actor=access.user, project=access.project, rules=given["rules"], replaces=given["replaces"]
            )
            messages.success(request, "The site rules are saved. What was made with other rules is now out of date.")
            return redirect("taggers:site-rules", access.project.id)
    context = {"form": form, "rule_set": rule_set, "labels": labels_of(access.project)}
    return render(request, "taggers/site_rules.html", context)


@project_view(post=OVERSEERS)
def try_site_rules(request: HttpRequest, access: Access) -> HttpResponse:
    form = SiteRulesForm(access.project, rule_sets.rule_set_of(access.project), request.POST)
    context = {"form": form, "labels": labels_of(access.project)}
    if form.is_valid():
        text = form.cleaned_data["sample"].replace("\r\n", "\n")  # A browser sends every line end in this way.
        with refusals_on(form):
            trial = rule_sets.try_rules(access.project, form.cleaned_data["rules"], text)
            added, spared = ([text[span.start : span.end] for span in some] for some in (trial.added, trial.spared))
            context |= {"text": text, "spans": trial.spans, "added": added, "spared": spared}
    return render(request, "taggers/site_rules_trial.html", context)


@project_view(get=MANAGERS)
def download_site_rules(request: HttpRequest, access: Access) -> HttpResponseBase:
    return send_site_rules(access, rule_sets.rule_set_of(access.project))
