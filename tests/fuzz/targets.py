"""Every parser of outside input that needs no database."""

import json
import zlib
from functools import partial

from apps.attacks.core import answer_keys
from apps.attacks.core.linkage.population import Population, read_people
from apps.base.core.errors import InputError
from apps.base.core.site_keys import site_key
from apps.base.core.vault import Vault
from apps.corpora.core.kinds import LANGUAGES, Kind
from apps.corpora.core.notes import Note, Span
from apps.corpora.core.schemes import DEFAULT_SCHEME, Scheme, load_scheme
from apps.disclosures.core.fingerprints.matching import probes, squeezed, windows_of
from apps.formats.core.people import read_patients, read_staff
from apps.formats.core.reading import READERS, ReadOptions, ReadReport, read_notes
from apps.formats.core.writing import write_notes
from apps.releases.core.earlier import earlier_notes
from apps.releases.core.patient_lists import ids_in_file
from apps.releases.core.release import NoteFailedError, Released, Replacement, release_patient
from apps.surrogates.core.keys import Key, key_file, load_key
from apps.surrogates.core.policies import DEFAULT_POLICY, Policy, load_policy
from apps.synthesis.core.engines import ENGINES as GENERATORS
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.findings import Findings
from apps.taggers.core.site_rules import load_site_rules
from tests.fuzz import folders, samples
from tests.fuzz.samples import TEXT
from tests.fuzz.trials import Target, assert_storable, assert_within

_KEY = Key(bytes(32))
_CHOICES = [{}, {}, {}, {"repair": True}, {"annotator": "1"}, {"patient_from": "name"}, {"text_column": "text"}]


def _read_notes(format, path):
    """As an import into PostgreSQL does, with options that the file's bytes choose. Its report is stored too."""
    choices, report = [*_CHOICES, {"format": format.replace("markup", "text")}], ReadReport()
    data = path.read_bytes()
    chosen = {} if data in TARGETS[format].seeds.values() else choices[zlib.crc32(data) % len(choices)]
    try:
        for note in read_notes(path, ReadOptions(allow_nul=False, **chosen), report):
            assert note.id
            assert_within(note.spans or (), note.text)
            assert_storable(note)
            json.dumps(note.meta)
    except InputError as refusal:
        assert path.name in str(refusal)  # noqa: PT017
        raise
    finally:
        assert_storable(report.as_dict())


def _read_people(read, path):
    report = ReadReport()
    try:
        assert_storable(list(read(path, report=report)))
    finally:
        assert_storable(report.as_dict())


def _read_population(path):
    assert_storable(Population.of(["city", "birth_year"], read_people(path, ["city", "birth_year"])).classes)


def _patient_lists():
    return {
        "ids.txt": "007\n8, 9\n",
        "ids.csv": 'Opt-outs\nname;patient_id\n"Ruiz; Ana";007\n',
        "ids.xlsx": samples.workbook(["mrn"], [7], ["A8"], [9.5]),
    }


def _read_scheme(path):
    scheme = load_scheme(str(path))
    assert_storable(scheme)
    assert all(label.strip() and scheme.kind_of(label) in Kind for label in scheme.kinds)


def _read_policy(path):
    policy = load_policy(path)
    assert_storable(policy.as_dict())
    assert Policy.from_dict(policy.as_dict()) == policy


def _read_site_rules(path):
    rules = load_site_rules(path)
    assert_storable(rules.as_dict())
    assert_within(rules.apply(f"é{TEXT} 🙂 A12", Findings(())).spans, f"é{TEXT} 🙂 A12")


def _read_key(path):
    assert load_key(path).fingerprint


def _read_master_key(path):
    vault = Vault(path.parent / "vault", path)
    vault.write(vault.folder / "a.key", b"secret")
    assert vault.read(vault.folder / "a.key") == b"secret"


def _read_site_key(path):
    (path.parent / "keys").mkdir(exist_ok=True)
    (path.parent / "keys" / "a.key").write_bytes(path.read_bytes())
    assert len(site_key.__wrapped__(path.parent, "a")) == 32


_ORIGINAL = Note("n1", TEXT, "p1")
_RELEASED = Released(
    "n1", Note("r1", f"Eva{TEXT[8:]}", "q1"), (Replacement(0, 8, "NAME", Kind.PATIENT_NAME, 0, 3, "e", left=(0, 1)),)
)


def _assert_replacements(replacements):
    for one in replacements:
        assert_within([Span(one.start, one.end, one.label)], TEXT)
        assert 0 <= one.released_start <= one.released_end <= len(_RELEASED.note.text)
        assert min(one.left) >= 0
        assert sum(one.left) <= one.end - one.start


def _join_by_answer_key(path):
    for joined in answer_keys.join([_RELEASED.note], [_ORIGINAL], path, DEFAULT_SCHEME):
        _assert_replacements(joined.replacements)


def _read_earlier_delivery(path):
    if not (release := path.with_name("release.jsonl")).exists():
        write_notes([_RELEASED.note], "jsonl", release)
    for note in earlier_notes([_ORIGINAL], release, path, None):
        _assert_replacements(note.delivered.released.replacements)


_IDENTIFIERS = {
    Kind.DATE: ["Tuesday, March 3rd, 2020 at 10:30", "3/4/20-5/4/20", "12 de enero de 1999", "2020-01-31T10:00Z"],
    Kind.AGE: ["ninety-two years", "3 años y 2 meses", "91.5 y/o"],
    Kind.PATIENT_NAME: ["Dr. O'Neil-McKay, Ana J., MD", "Mª José de la Cruz"],
    Kind.LOCATION: ["12 Elm St., Apt 4B, Troy, NY 12180-1234", "C/ Mayor 3, 2º B, 28013 Madrid"],
    Kind.PHONE: ["+1 (518) 555-0100 ext. 12"],
    Kind.EMAIL: ["ana.ruiz50@example.org"],
    Kind.URL: ["https://[::1]:80/a?b=1"],
    Kind.IP_ADDRESS: ["192.0.2.1/24"],
    Kind.IDENTIFIER: ["12345678Z", "MRN 00-123"],
}


_KINDS = Scheme("kinds", {kind.value: kind for kind in Kind})


def _identifiers():
    return {f"{kind}.{n}": text for kind, texts in _IDENTIFIERS.items() for n, text in enumerate(texts)}


def _replace_identifier(path):
    """Whatever a tagger marks is parsed as a date, a name or a place. One that cannot be would stop a release."""
    # A longer number is drawn again so often that it would pass for a hang, and the frozen scheme fixes those draws.
    marked = path.read_bytes().decode(errors="replace")[:3000]
    note = Note("n", f"On {marked} then.", "p", (Span(3, 4 + len(marked), path.stem),))
    for language in LANGUAGES:
        try:
            (released,) = release_patient([note], key=_KEY, scheme=_KINDS, language=language, policy=DEFAULT_POLICY)
        except NoteFailedError as error:
            raise error.__context__ or error from None
        assert released.note.text.startswith("On ")
        assert released.note.text.endswith("then.")


def _trace_excerpt(path):
    probes(windows_of(squeezed(path.read_bytes().decode(errors="replace"))), _KEY)


def _json(name, document):
    return lambda: {name: json.dumps(document)}


_ANSWER_KEY = _json("key.jsonl", _RELEASED.answer_key_line())
_RULES = {"version": 1, "terms": {"NAME": ["Ruiz"]}, "patterns": {"ID": [r"(?P<tag>A\d+)\b"]}, "allowed": ["the"]}

TARGETS = {
    **{format: Target(partial(samples.notes_in, format), partial(_read_notes, format)) for format in READERS},
    "patients": Target(samples.people, partial(_read_people, read_patients)),
    "staff": Target(samples.people, partial(_read_people, read_staff)),
    "population": Target(samples.people, _read_population),
    "patient-list": Target(_patient_lists, lambda path: assert_storable(ids_in_file(path))),
    "scheme": Target(_json("scheme.json", {"version": 1, "labels": {"PT": "patient_name"}}), _read_scheme),
    "policy": Target(_json("policy.json", {"base": "hips", **DEFAULT_POLICY.as_dict()}), _read_policy),
    "site-rules": Target(_json("rules.json", _RULES), _read_site_rules),
    "release-key": Target(lambda: {"release.key": key_file(_KEY)}, _read_key, is_slow=True),
    "master-key": Target(lambda: {"master.key": f"clinsynth-master-key-1:{'0f' * 32}\n"}, _read_master_key),
    "site-key": Target(lambda: {"site.key": f"clinsynth-site-key-1:{'0f' * 32}\n"}, _read_site_key),
    "answer-key": Target(_ANSWER_KEY, _join_by_answer_key),
    "earlier-delivery": Target(_ANSWER_KEY, _read_earlier_delivery),
    "identifier": Target(_identifiers, _replace_identifier, is_slow=True),
    "traced-text": Target(lambda: {"excerpt.txt": f"Jos\\u00e9 &#233; &amp; {TEXT * 2}"}, _trace_excerpt),
    "model-archive": Target(partial(folders.model_of, "crf"), folders.read_model_archive, is_slow=True),
    **{
        f"model-{engine}": Target(partial(folders.model_of, engine), folders.read_model, is_folder=True, is_slow=True)
        for engine in ENGINES
    },
    **{
        f"generator-{name}": Target(
            partial(folders.generator_of, name), folders.read_generator, is_folder=True, is_slow=True
        )
        for name in GENERATORS
    },
}
