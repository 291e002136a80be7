import json

import pytest

from apps.base.core.errors import InputError
from apps.corpora.core.kinds import Kind
from apps.surrogates.core.policies import PRESETS, Policy, load_policy
from apps.surrogates.core.rewriting import REPLACERS
from tests.surrogates.marking import released, surrogates

NOTE = (
    "[PATIENT:Ana Ruiz], [AGE:93], DOB [DATE:1/2/1928]; [AGE:61]; [DATE:3/4/2021], [DATE:3/9]; [STREET:12 Elm St], "
    "[CITY:Boston], [STATE:MA] [ZIP:02114] [ZIP:03601]"
)


def test_every_kind_has_a_replacer():
    assert REPLACERS.keys() == set(Kind)


@pytest.mark.parametrize("policy", PRESETS.values(), ids=PRESETS)
def test_a_policy_survives_json(policy):
    assert Policy.from_dict(json.loads(json.dumps(policy.as_dict()))) == policy


def test_safe_harbor_keeps_only_years_young_ages_states_and_common_zip_prefixes():
    assert released(NOTE, policy=PRESETS["safe-harbor"]).note.text == (
        "[PATIENT NAME], 90+, DOB [DATE]; 61; 2021, [DATE]; [STREET], [CITY], MA 021XX 000XX"
    )


def test_safe_harbor_draws_ids_at_random():
    one, other = (released(NOTE, policy=PRESETS["safe-harbor"]).note for _ in range(2))
    assert one.id != other.id
    assert one.patient != other.patient


def test_a_limited_data_set_keeps_dates_ages_and_towns():
    result = released(NOTE, policy=PRESETS["limited-data-set"])
    assert [each.label for each in result.replacements if not each.kept] == ["PATIENT", "STREET"]


def test_redaction_leaves_only_placeholders():
    assert all(new[0] + new[-1] == "[]" and new.isupper() for new in surrogates(NOTE, policy=PRESETS["redaction"]))


def test_a_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "policy.json"
    path.write_text('{"base": "Redaction", "actions": {"patient_name": "mask", "date": "generalize"}}', "utf-8-sig")
    new = surrogates("[PATIENT:Ana Ruiz] [DATE:3/4/2021] [CITY:Boston]", policy=load_policy(str(path)))
    assert new == ["*** ****", "2021", "[CITY]"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 2}', "version 1 only"),
        ('{"actions": {"name": "keep"}}', "name is no kind"),
        ('{"actions": {"date": "shred"}}', "action for date"),
        ('{"actions": {"phone": "generalise"}}', "phone cannot be generalised"),
        ('{"date": "keep"}', "no field date"),
        ('{"fold_ages": "no"}', "true or false"),
        ('{"base": "lenient"}', '"base" must be'),
        ('{"date_order": "dmy"}', "day-first"),
        ("[]", "JSON object"),
        ('{\n"base"', "line 2: not valid JSON"),
    ],
)
def test_a_bad_policy_names_its_file_and_cause(tmp_path, content, message):
    path = tmp_path / "policy.json"
    path.write_text(content)
    with pytest.raises(InputError, match=message) as raised:
        load_policy(str(path))
    assert str(raised.value).startswith(str(path))
