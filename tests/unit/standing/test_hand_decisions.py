from hypothesis import given
from hypothesis import strategies as st

from whosehand.records.decisions import Decision
from whosehand.standing.hand_decisions import apply, inherited_names

clusterings = st.dictionaries(st.sampled_from("abcdefghij"), st.integers(0, 4))


def decision(action, **more):
    return Decision(id=1, action=action, person="reviewer", date=0, **more)


@given(clusterings, st.permutations(range(5)), st.integers(0, 6))
def test_renumbered_clusters_and_a_new_page_keep_every_name(clusters, renumbered, joined):
    before = {key: f"Hand {cluster}" for key, cluster in clusters.items()}
    after = {key: renumbered[cluster] for key, cluster in clusters.items()} | {"new": joined}
    names = inherited_names(after, before)
    assert {key: names[after[key]] for key in before} == before


@given(clusterings, clusterings)
def test_no_name_is_given_twice(old, new):
    names = inherited_names(new, {key: f"Hand {cluster}" for key, cluster in old.items()})
    assert len(set(names.values())) == len(names)


def test_the_larger_part_keeps_the_name():
    assert inherited_names({"a": 0, "b": 1, "c": 1}, dict.fromkeys("abc", "Hand 1")) == {1: "Hand 1"}


def test_decisions_apply_in_order_and_a_merge_keeps_the_writer():
    standing = [
        decision("split", pages=["b", "removed"], hands=["Hand 3"]),
        decision("name", hands=["Hand 1"], writer="the clerk"),
        decision("merge", hands=["Hand 2", "Hand 1"]),
    ]
    hand_of, writers = apply({"a": "Hand 1", "b": "Hand 1", "c": "Hand 2"}, standing)
    assert hand_of == {"a": "Hand 2", "b": "Hand 3", "c": "Hand 2"}
    assert writers == {"Hand 2": "the clerk"}
