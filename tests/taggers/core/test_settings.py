import pickle

import pytest

from apps.taggers.core.engines import ENGINES, check_settings
from apps.taggers.core.settings import Setting, SettingError, resolve

SETTINGS = (
    Setting("max_steps", "", "", int, 5, minimum=1, maximum=10),
    Setting("rate", "", "", float, 0.1, minimum=0),
    Setting("cased", "", "", bool, True),
    Setting("how", "", "", str, "a", choices=("a", "b")),
    Setting("parts", "", "", list, ("a", "b"), choices=("a", "b", "c"), minimum=2),
)


def test_strings_and_typed_values_give_the_same_settings():
    typed = {"max_steps": 7, "rate": 0.001, "cased": False, "how": "b", "parts": ["c", "a"]}
    strings = {"max-steps": " 7", "rate": "1e-3", "cased": "No", "how": "b ", "parts": "c, a,"}
    assert resolve(SETTINGS, strings) == resolve(SETTINGS, typed) == typed


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        *(("max_steps", value, "a whole number from 1 to 10") for value in (0, "11", 1.5, True, "", None, 10**400)),
        *(("rate", value, "a number of at least 0") for value in ("nan", "inf", -1, [1])),
        ("cased", "maybe", "yes or no"),
        ("how", "c", "one of a, b"),
        *(("parts", value, "2 or more of a, b, c, each once") for value in ("a", "a,a", "a,d", 3, [1, 2])),
        ("steps", 1, "no setting named 'steps'; its settings are max_steps, rate"),
    ],
)
def test_a_bad_setting_is_refused_with_what_it_takes(name, value, message):
    with pytest.raises(SettingError, match=message) as caught:
        resolve(SETTINGS, {name: value})
    assert pickle.loads(pickle.dumps(caught.value)).name == name


@pytest.mark.parametrize("engine", ENGINES)
def test_every_default_can_be_typed_as_it_is_shown(engine):
    shown = {setting.name: setting.as_text(setting.default) for setting in ENGINES[engine].settings}
    assert check_settings(engine, shown) == check_settings(engine, {})
