"""With no internet, from a folder of models: a guard refuses and records any use of the network, and there is none."""

import math
import socket
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from apps.attacks.core.linkage.choices import ENCODER
from apps.attacks.services import start_linkage, start_parrot
from apps.budget.balances import balance_of
from apps.budget.core.costs import Cost
from apps.comparison.core.groups import GROUPS
from apps.comparison.core.options import DEFAULT_EMBEDDER, DEFAULT_REFERENCE_MODEL
from apps.ml.classifiers import DEFAULT_ENCODER
from apps.synthesis.core import engines as generators
from apps.synthesis.core.engine_settings import TUNED_MODEL, WRITING_MODEL
from apps.taggers.core.engine_settings import DEFAULT_BASE_MODEL
from apps.taggers.core.engines import ENGINES
from apps.taggers.services import start_tagging, start_training
from tests.comparison.steps import compared
from tests.factories import client_for, finished, ward_notes
from tests.site.story import Story
from tests.synthesis.core.tiny import QUICK, save_gpt2
from tests.synthesis.steps import launch, limit, trained, written
from tests.tiny_models import save_classifier, save_encoder

pytestmark = pytest.mark.whole_site

ENCODERS = {DEFAULT_BASE_MODEL, DEFAULT_ENCODER, DEFAULT_EMBEDDER}
WRITERS = {TUNED_MODEL, WRITING_MODEL, DEFAULT_REFERENCE_MODEL}
BRIEF = {"epochs": 1, "iterations": 3, "folds": 0, "defence": "off", "hidden_size": 8}
GENERATORS = {
    "terms": {"vocabulary": "public"},
    "steered": {"vocabulary": "private", **QUICK},
    "finetune": QUICK,
    "seqgan": {"epochs": 1, "width": 8, "sequence_tokens": 8, "discriminator_epochs": 1, "rounds": 1},
}

_LOOK_UPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"}
_SENDING = {"socket.connect", "socket.sendto", "socket.sendmsg"}
_records = []


class RefusedError(RuntimeError):
    """No `OSError`, which clients would try again."""


def _guard(event, arguments):
    if _records and (event in _LOOK_UPS or (event in _SENDING and arguments[0].family != socket.AF_UNIX)):
        with _records[-1].open("a") as record:  # A file, so that a forked process's attempts count too.
            record.write(f"{event} {arguments[1] if event in _SENDING else arguments[0]}\n")
        raise RefusedError


@pytest.fixture(scope="module")
def _hooked():
    sys.addaudithook(_guard)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture
def no_network(_hooked, tmp_path):
    @contextmanager
    def guarded():
        """Yields a function that lists what has been attempted."""
        _records.append(record := tmp_path / "attempts")
        record.touch()
        try:
            yield lambda: record.read_text().splitlines()
        finally:
            _records.pop()

    return guarded


@pytest.fixture
def models(settings, tmp_path, monkeypatch, listener):
    """An empty folder of models. The hub's cache is empty too, and its address is the test's own listener."""
    from huggingface_hub import constants

    settings.MODELS_FOLDER, hub = tmp_path / "models", "http://{}:{}".format(*listener.getsockname())
    monkeypatch.setenv("CLINSYNTH_MODELS", str(settings.MODELS_FOLDER))
    monkeypatch.setenv("no_proxy", "*")
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub)
    own = {"ENDPOINT": hub, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path / "cache")}
    for name, value in {**own, "HF_HUB_OFFLINE": False}.items():
        monkeypatch.setattr(constants, name, value)
    return settings.MODELS_FOLDER


def test_the_guard_records_and_refuses_before_anything_is_sent(no_network, listener):
    address = listener.getsockname()
    with no_network() as attempts, socket.socket() as stream, socket.socket(type=socket.SOCK_DGRAM) as datagram:
        for use in (
            HTTPConnection(*address).connect,
            lambda: stream.connect(address),
            lambda: datagram.sendto(b"", address),
        ):
            with pytest.raises(RefusedError):
                use()
        assert attempts() == [
            f"socket.getaddrinfo {address[0]}",
            f"socket.connect {address}",
            f"socket.sendto {address}",
        ]
    with pytest.raises(BlockingIOError):
        listener.accept()
    with socket.create_connection(address):  # Without the guard, it would have got there.
        listener.setblocking(True)
        listener.accept()[0].close()


def test_every_engine_attack_and_measure_works_from_the_folder(team, models, tmp_path, no_network):
    """Under their default names, and without HF_HUB_OFFLINE, which would hide an attempt."""
    for name in ENCODERS | WRITERS:
        (save_encoder if name in ENCODERS else save_gpt2)(models / name)
    save_classifier(models / "owner" / "ready")
    with no_network() as attempts:
        story = Story(team, tmp_path, models).play()
        few = team.corpus(ward_notes(6, 100))
        gold = few.layers.get()
        tuned = {
            name: {one.name: BRIEF[one.name] for one in engine.settings if one.name in BRIEF}
            for name, engine in ENGINES.items()
            if engine.trains
        }
        for engine, settings in (*tuned.items(), ("transformer", {"base_model": "owner/ready", "epochs": 0})):
            job = finished(start_training(**story.within, layers=[gold], engine=engine, settings=settings))
            finished(start_tagging(**story.by, corpus=few, tagger=team.project.taggers.get(id=job.result["tagger"])))

        attack = {**story.by, "release": story.released}
        finished(start_parrot(**attack, engine="transformer", settings={"epochs": 1}))
        finished(start_linkage(**attack, attributes=[story.town], classifier=ENCODER, epochs=1, sizes=[1.0]))

        assert GENERATORS.keys() == generators.ENGINES.keys()
        limit(team, 100)
        labelled, corpora = {"label_field": story.ward, "label_values": story.wards}, {}
        for engine, settings in GENERATORS.items():
            generator = trained(
                story.corpus, 8 if engine == "finetune" else math.inf, engine=engine, settings=settings, **labelled
            )
            corpora[engine] = written(generator, 20 if engine == "finetune" else 1)
        holdout = team.corpus(ward_notes(20, 200), "Held out")
        comparison = compared(team, [corpora["finetune"]], story.corpus, holdout, groups=list(GROUPS))
        report = client_for(team.officer).get(team.url("oversight:report-pdf", story.released.corpus_id))
        assert attempts() == []
    assert b"".join(report).startswith(b"%PDF")
    reasons = {one.group: one.result.reason for one in comparison.measurements.all()}
    assert [reasons[name] for name in ("neural", "embedding", "perplexity", "likelihood", "encoder")] == [""] * 5


def test_a_missing_model_is_named_with_its_remedy_and_spends_nothing(team, models, tmp_path, no_network, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("It waited to try again."))
    story = Story(team, tmp_path, models)
    with no_network() as attempts:
        story.bring_in()
        tagging = start_training(**story.within, layers=[story.gold], engine="transformer")
        tagging.refresh_from_db()
        errors = {DEFAULT_BASE_MODEL: tagging.error}
        errors |= {
            model: launch(story.corpus, engine=engine).job.error
            for engine, model in (("finetune", TUNED_MODEL), ("steered", WRITING_MODEL))
        }
        holdout = team.corpus(ward_notes(20, 200), "Held out")
        comparison = compared(team, [story.corpus], story.corpus, holdout, groups=["embedding"])
        errors[DEFAULT_EMBEDDER] = comparison.measurements.get().result.reason
        assert attempts() == []
    for model, error in errors.items():
        assert f"{model} is not on this machine" in error
        assert f"copy it to the folder {model} under CLINSYNTH_MODELS" in error
    assert balance_of(team.project).used == Cost()


def test_the_manual_lists_every_default_model():
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()
    section = manual.partition("## With no internet")[2].partition("\n## ")[0]
    assert {line.split("`")[1] for line in section.splitlines() if line.startswith("| `")} == ENCODERS | WRITERS
