"""Targets that are folders with a sealed manifest. Anyone can work out a seal, so it is made again after the damage."""

import hashlib
import json
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from apps.base.core.manifests import sealed
from apps.corpora.core.kinds import Kind
from apps.corpora.core.schemes import DEFAULT_SCHEME
from apps.formats.core.limits import Limits
from apps.synthesis.core import store as generators
from apps.taggers.core import model_archive, store
from apps.taggers.core.budget import Cover, Miss, Tally
from apps.taggers.core.defence.signs import Signs
from apps.taggers.core.defence.tagger import Defence, Defended
from apps.taggers.core.defence.weighing import Rate, Weighing
from apps.taggers.core.ensemble.engine import Ensemble
from apps.taggers.core.rules.tagger import RuleTagger
from apps.taggers.core.site_rules import SiteRules
from tests.fuzz.damage import unzipped, zipped
from tests.fuzz.samples import TEXT
from tests.fuzz.trials import assert_storable, assert_within
from tests.synthesis.core.tiny import STORED, on_the_stored_base

_MODELS = Path(__file__).parents[1] / "taggers" / "core" / "stored"


def _zip_of(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {"folder.zip": zipped({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})}


def model_of(engine):
    if engine == "rules":
        tagger = RuleTagger("en", DEFAULT_SCHEME, SiteRules({"NAME": ("Ruiz",)}, {"ID": (r"\d+",)}), every_age=True)
    elif engine == "ensemble":
        crf = store.load(_MODELS / "crf-1")
        signs = Signs(*[frozenset({"relapse"})] * 4)
        weighing = Weighing(signs, {"description": Rate(0.1, "NAME")}, frozenset({"the"}))
        tagger = Defended(Ensemble([crf, crf], "vote"), Defence(weighing, crf))
        tally = Tally({"NAME": Kind.PATIENT_NAME}, ({"NAME": 90}, {"NAME": 80}), (Miss(0, 0, "NAME", (), (0,)),))
        tagger.curve = replace(tally.curve([(1.0, 0.0), (0.1, 0.01)], {"NAME"}, 2, 3), cover=Cover(1000))
    else:
        return _zip_of(_MODELS / f"{engine}-1")
    with tempfile.TemporaryDirectory() as folder:
        store.save(tagger, Path(folder, "model"))
        return _zip_of(Path(folder, "model"))


def generator_of(engine):
    return _zip_of(STORED[engine])


def resealed(members, manifest_name, listing=None, suffix=""):
    """`listing` is the manifest's table of checksums. A manifest that is too broken for this stays as it is."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        manifest = json.loads(members[manifest_name])
        manifest.pop("checksum", None)
        for name in manifest[listing] if listing else ():
            if name + suffix in members:
                manifest[listing][name] = hashlib.sha256(members[name + suffix]).hexdigest()
        return {**members, manifest_name: json.dumps(sealed(manifest)).encode()}
    return members


@contextmanager
def _unpacked(path, *seal):
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        for name, content in resealed(unzipped(path.read_bytes()) or {}, *seal).items():
            with suppress(OSError):  # A name that no folder can hold.
                (file := Path(folder, name.lstrip("/"))).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
        yield Path(folder)


def read_model(path):
    with _unpacked(path, store.MANIFEST, "files") as folder:
        _use(store.load(folder))


def read_model_archive(path):
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        model_archive.unpack(path, Path(folder, "model"), Limits())
        _use(store.load(Path(folder, "model")))


def _use(tagger):
    findings = tagger.find(TEXT)
    if isinstance(tagger, Defended):
        findings = tagger.defend(TEXT, findings)
    assert_within((*findings.spans, *findings.doubts), TEXT)
    assert_storable([tagger.scheme, tagger.notices])
    tagger.scheme.kind_of("unheard of")
    tagger.is_ordinary("the")
    if tagger.curve:
        assert_storable(tagger.curve.as_dict())
        for curve in (tagger.curve, tagger.curve.for_kinds(list(Kind))):
            assert 0 <= curve.lowest_budget <= 1
            assert all(0 <= point.leak_rate <= 1 and 0 <= point.threshold <= 1 for point in curve.points)


def read_generator(path):
    with _unpacked(path, generators.MANIFEST, "parts", ".safetensors") as folder:
        loaded = on_the_stored_base(generators.load(folder))
    assert_storable([loaded.statement.lines(), loaded.statement.as_dict(), loaded.plan.as_dict()])
    notes = list(loaded.generate(2, seed=0))
    assert_storable(notes)
    if loaded.plan.engine != "terms":
        assert_storable(loaded.losses(notes))
