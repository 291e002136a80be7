from hypothesis import given
from hypothesis import strategies as st

from apps.stats.splits import grouped_folds, linked_groups


def test_items_are_linked_through_other_items():
    assert linked_groups([["a"], ["b"], ["c"], ["a", "b"]]) == [[0, 1, 3], [2]]


@given(st.lists(st.lists(st.integers(0, 30), max_size=2), max_size=40), st.integers(1, 6))
def test_folds_hold_each_item_once_and_no_key_twice(keys, count):
    folds = grouped_folds(keys, count)
    assert sorted(item for fold in folds for item in fold) == list(range(len(keys)))
    keys_of_folds = [{key for item in fold for key in keys[item]} for fold in folds]
    assert sum(map(len, keys_of_folds)) == len({key for own in keys for key in own})
    assert all(folds)


def test_folds_are_balanced_and_seeded():
    keys = [[item] for item in range(10)]
    assert sorted(map(len, grouped_folds(keys, 4))) == [2, 2, 3, 3]
    assert grouped_folds(keys, 4) == grouped_folds(keys, 4) != grouped_folds(keys, 4, seed=1)
