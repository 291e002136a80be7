"""The index only saves work: with it and without, a search finds what the plain query finds."""

import random
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import unwatched
from apps.corpora import access, indexing, search
from apps.corpora.core import bloom, sieve
from apps.corpora.core.notes import Note
from apps.corpora.models import Corpus, Segment, Slice
from apps.corpora.search import Filter, Found, find_notes
from apps.corpora.services import INDEX
from apps.corpora.storing import store_notes
from apps.corpora.summaries import summarise_corpus
from apps.corpora.views import browsing
from apps.disclosures.rights import erasing, persons
from apps.formats.choices import Choices
from apps.formats.core.writing import write_notes
from apps.formats.services import import_file
from apps.jobs import services, worker
from apps.jobs.models import Job
from apps.releases.services import start_release
from clinsynth_web.backups import rows
from tests.factories import api_for, client_for, finished, note, ward_notes

VALUES = ["north", "", 7, "7", True, 2.5, 1e22, [1, "a"], {"a": 1}, None]
FILTERS = [
    Filter(),
    *(Filter(query=query) for query in ("gout", "ORLA", "t: o", "ñ", "zq", "ik", "%", "Жар", "dr. holt", "\u0301")),
    *(Filter(field="odd", value=value) for value in ("north", "7", "true", "2.5", "1" + "0" * 22, '[1, "a"]', "null")),
    *(Filter(label=label) for label in ("DATE", "AGE", "NOTHING")),
    *(Filter(show=show) for show in ("with", "without", "unseen")),
    *(Filter(identifier=identifier) for identifier in ("n3", "p17", "p")),
    Filter(query="tull", field="ward", value="north", label="DATE"),
]


@pytest.fixture(autouse=True)
def _small_segments(monkeypatch):
    monkeypatch.setattr(indexing, "SEGMENT_NOTES", 20)
    monkeypatch.setattr(indexing, "_NOTES_AT_ONCE", 8)
    monkeypatch.setattr(bloom, "GROUP", 4)
    monkeypatch.setattr(search, "_FIRST_CHECKED", 2)
    indexing._stored_contents.cache_clear()


@pytest.fixture
def corpus(team):
    odd = [note(f"o{n}", f"Жар, [9{n}](AGE), Muñoz 5%", f"o{n}", odd=value) for n, value in enumerate(VALUES)]
    notes = [*ward_notes(25), *odd, note("plain", "Nothing."), note("empty", "")]
    random.Random(0).shuffle(notes)
    made = team.corpus(notes)
    indexing.index_stored_notes(print)
    return made


def assert_finds_the_same(team, corpus, filters=FILTERS):
    who, layer = team.access(team.manager), corpus.layers.first()
    for wanted in filters:
        expected = list(find_notes(who, corpus, layer, wanted))
        found = Found(who, corpus, layer, wanted)
        assert (found[1:3], found.count(), found[0:99]) == (expected[1:3], len(expected), expected), wanted
        if len(expected) > 2:
            assert found.neighbours(expected[1]) == {"previous": expected[0].uid, "next": expected[2].uid}
            assert found.neighbours(expected[-1])["next"] is None


@given(st.text(max_size=40), st.text(min_size=1, max_size=30), st.text(max_size=40))
def test_the_sieve_never_rules_out_a_note_that_has_the_text(before, query, after):
    slices = sieve.slices_of([("", {}), (before + query + after, {})])
    assert sieve.in_all([slices[one].tobytes() for one in sieve.text_buckets(query)], 2).tolist() == [False, True]


@given(st.text(max_size=40), st.text(max_size=30), st.text(max_size=40))
def test_a_groups_filter_never_rules_out_a_note_that_has_the_text(before, query, after):
    rows, masks = bloom.rows_of([""] * (bloom.GROUP + 1) + [before + query + after]), bloom.masks_of(query)
    found = bloom.in_all({row: rows[row].tobytes() for row in masks}, masks, bloom.GROUP + 2)
    assert found.tolist() == [len(query) < 3] * bloom.GROUP + [True] * 2


def test_a_name_whose_short_runs_are_all_in_a_note_is_still_ruled_out(team):
    corpus = team.corpus([note(f"n{n}", "hall allm llma lman" if n else "hallman") for n in range(20)])
    indexing.index_stored_notes(print)
    assert len(search.may_hold(corpus, "hallman")) == bloom.GROUP


def test_the_filters_bits_are_those_that_stored_rows_of_this_version_have():
    assert (sieve.VERSION, bloom.masks_of("gout")) == (
        1,
        {10217: 8260, 14014: 4785212043034624, 6559: 2882303778696986624},
    )


def test_the_buckets_are_those_that_stored_slices_of_this_version_have():
    assert (sieve.VERSION, sieve.text_buckets("gout"), sieve.value_buckets("ward", "north")) == (
        1,
        [6817, 2593, 1590, 334, 596, 787, 103, 111, 117, 116],
        [7506, 7417, 7320, 7446],
    )


@pytest.mark.parametrize("most_listed", [5, 1000])
def test_an_indexed_corpus_with_later_notes_gives_what_the_plain_query_does(team, corpus, monkeypatch, most_listed):
    monkeypatch.setattr(search, "MOST_LISTED", most_listed)
    assert len(search.may_hold(corpus, "muñoz")) == len(VALUES)
    assert_finds_the_same(team, corpus, [Filter(show="unseen")])
    store_notes(None, corpus, [Note("later", "Orla has gout.", "p17", meta={"odd": 7})])
    summarise_corpus(corpus, None)
    assert (Segment.objects.count(), len(search.may_hold(corpus, "muñoz"))) == (2, len(VALUES) + 1)
    assert_finds_the_same(team, corpus)


def test_a_release_is_searched_in_its_own_order_and_hides_what_someone_is_blind_to(team, corpus, monkeypatch):
    released = Corpus.objects.get(id=finished(start_release(actor=team.manager, source=corpus)).result["corpus"])
    assert Segment.objects.filter(corpus=released).count() == 2
    monkeypatch.setattr(access, "_BLINDERS", [lambda who: corpus.notes.filter(external_id="n3").values("pk")])
    assert Found(team.access(team.manager), released, None, Filter()).count() == 36
    assert_finds_the_same(team, released, FILTERS[:2])
    assert_finds_the_same(team, corpus, [Filter(show="unseen"), Filter(label="DATE")])


@pytest.fixture
def bring_in(team, tmp_path):
    def bring(count, start=0):
        write_notes(ward_notes(count, start), "jsonl", path := tmp_path / f"{start}.jsonl")
        into = Choices(corpus=str(Corpus.objects.get().id)) if start else Choices()
        return finished(import_file(actor=team.manager, project=team.project, path=path, choices=into))

    return bring


@pytest.fixture
def queued(monkeypatch):
    """Indexing waits in this list until the test has it done."""
    jobs, dispatch = [], services.dispatch
    monkeypatch.setattr(services, "dispatch", lambda job: jobs.append(job) if job.kind == INDEX else dispatch(job))
    return jobs


def covered():
    return len(indexing.Index(Corpus.objects.get()).covered)


def test_notes_can_be_searched_before_the_one_job_that_indexes_them_has_run(team, bring_in, queued):
    bring_in(19)
    assert not queued
    bring_in(1, 19), bring_in(25, 20)
    indexing.index_stored_notes(print)
    assert (len(queued), covered()) == (1, 0)
    assert_finds_the_same(team, Corpus.objects.get(), FILTERS[:3])
    worker.work_on(queued.pop().id)
    assert (Job.objects.get(kind=INDEX).summary, covered(), queued) == ("Indexed 45 notes for search.", 45, [])


def test_notes_that_arrive_during_indexing_get_a_job_of_their_own_after_it(team, bring_in, queued, monkeypatch):
    bring_in(20)
    with monkeypatch.context() as patch:
        extend = indexing.extend
        patch.setattr(indexing, "extend", lambda *given: (extend(*given), bring_in(20, 20))[0])
        worker.work_on(queued.pop().id)
    assert (len(queued), covered()) == (1, 20)
    worker.work_on(queued.pop().id)
    assert (queued, covered()) == ([], 40)
    assert_finds_the_same(team, Corpus.objects.get(), FILTERS[:3])


def test_indexing_that_fails_halfway_leaves_nothing_and_is_tried_again_after_the_next_job(bring_in, monkeypatch):
    def store_the_first(segment, *tables, store=indexing._store):
        if segment.number:
            raise MemoryError
        store(segment, *tables)

    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_store", store_the_first)
        bring_in(30)
    assert (Job.objects.get(kind=INDEX).state, Segment.with_drafts.count(), Slice.objects.count()) == ("failed", 0, 0)
    bring_in(1, 30)
    assert covered() == 31


def test_indexing_that_was_cancelled_for_an_erasure_follows_it_and_holds_none_of_the_patient(team, bring_in, queued):
    bring_in(25)
    who = team.access(team.manager)
    with pytest.raises(ClinSynthError, match="Wait until this project's jobs have ended"):
        erasing.start_erasure(who, persons.find(who, "p3")[0])
    services.cancel_job(actor=team.manager, job=queued.pop())
    Job.objects.update(tidied=False)  # The erasure then clears up after the import, which must start nothing.
    finished(erasing.start_erasure(who, persons.find(who, "p3")[0]).job)
    worker.work_on(queued.pop().id)
    left = Corpus.objects.get().notes.values_list("pk", flat=True)
    assert (queued, covered(), sorted(search.may_hold(Corpus.objects.get(), "gout"))) == ([], 25, sorted(left))
    assert len(left) == 24


def test_each_import_extends_the_index_and_a_backup_carries_it(team, bring_in):
    bring_in(21), bring_in(21, 21)
    for model in (Slice, Segment):
        rows.load(model, list(rows.dump(model)))
    indexing._stored_contents.cache_clear()
    corpus = Corpus.objects.get()
    assert (len(indexing.Index(corpus).covered), Segment.objects.count()) == (42, 4)
    assert_finds_the_same(team, corpus, [Filter(query="orla"), Filter(field="ward", value="north")])


def test_an_erased_note_leaves_no_bit_and_no_gap(team, corpus):
    who, gone = team.access(team.manager), corpus.notes.get(external_id="o2").id
    erasing.start_erasure(who, persons.find(who, "o2")[0])
    finished(Job.objects.get())
    index = indexing.Index(corpus)
    segment, place = divmod(index.covered.tolist().index(gone), 20)
    stored = list(
        Slice.objects.filter(segment=index.segments[segment]).order_by("bucket").values_list("bucket", "bits")
    )
    assert not any(sieve.in_all([bits], 20)[place] for bucket, bits in stored if bucket < sieve.BUCKETS)
    Segment.objects.all().delete()
    indexing.extend(corpus, None, nullcontext, unwatched)
    anew = Slice.objects.filter(segment__number=segment).order_by("bucket").values_list("bucket", "bits")
    assert stored == list(anew)
    corpus.refresh_from_db()
    assert_finds_the_same(team, corpus, [Filter(), Filter(query="Жар"), Filter(show="unseen")])


def test_counting_stops_early_once_the_page_is_full_and_never_before(team, corpus, monkeypatch):
    monkeypatch.setattr(search, "_CHECKED_TO_COUNT", 8)
    counts = [
        Found(team.access(team.manager), corpus, None, Filter(query="gout")).count_to(n, 500) for n in (3, 12, 26)
    ]
    assert counts == [(8, False), (15, False), (25, True)]


def test_a_page_says_where_it_stopped_counting_and_still_leads_to_every_match(team, corpus, monkeypatch):
    monkeypatch.setattr(browsing, "NOTES_A_PAGE", 5)
    monkeypatch.setattr(browsing, "MATCHES_COUNTED", 10)
    client = client_for(team.manager)
    first = client.post(corpus.get_absolute_url(), {"query": "gout"}, follow=True)
    assert "More than 10 notes found" in first.text
    assert "Page 1</span>" in first.text
    pages = [client.get(f"{first.redirect_chain[0][0]}&page={number}") for number in (1, 2, 3, 4, 5, "9" * 30, "x", -1)]
    assert [page.context["page"].has_next() for page in pages[:6]] == [True] * 4 + [False] * 2
    assert len({row for page in pages[:5] for row, _ in page.context["rows"]}) == 25
    assert "<h2>25 notes found" in pages[4].text
    assert api_for(team.manager).post(team.url("api:search-notes", corpus.id), {"query": "gout"}).json()["count"] == 25
