from hypothesis import given
from hypothesis import strategies as st

from apps.oversight.core.report.typed import all_squeezed, squeezed

PLAIN = st.text(st.characters(max_codepoint=127, exclude_characters="\n"))


@given(st.lists(PLAIN) | st.lists(PLAIN | st.sampled_from(["MRN\n41", "Muñoz-7", "\n"]) | st.text()))
def test_a_report_squeezes_many_ids_as_it_does_each(ids):
    assert list(all_squeezed(ids)) == [squeezed(one) for one in ids]


def test_a_report_squeezes_every_id_of_a_long_list():
    ids = [f"P-{number}" if number != 2500 else "Ñ 1" for number in range(5000)]
    assert list(all_squeezed(ids)) == [f"p{number}" if number != 2500 else "n1" for number in range(5000)]
