"""Stores a new grouping of pages so that hands keep their names, and people's decisions on them hold."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import Connection

from whosehand.catalogue import decisions, hands
from whosehand.catalogue.database import lock
from whosehand.catalogue.decisions import OnHands
from whosehand.standing.hand_decisions import apply, inherited_names


def divided(connection: Connection, cluster_of: Mapping[str, int]) -> list[tuple[list[str], list[str]]]:
    """Find the clusters that people have divided, and that pages are joining.

    The machine sees one hand there, so it cannot say which side a newcomer belongs to.

    Returns:
        For each such cluster, the keys of the newcomers and of the pages that were there before.
    """
    standing = decisions.on_hands(connection)
    if not standing:
        return []
    before, moved, held = hands.grouped(connection), _moved(standing), _held(standing)
    names, shown = _inherited(cluster_of, before, moved), hands.of_pages(connection, before)
    clusters: defaultdict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for key, cluster in cluster_of.items():
        is_placed = key in shown and (key in moved or key in held or before[key] == names.get(cluster))
        clusters[cluster][is_placed].append(key)
    return [
        (new, placed)
        for new, placed in clusters.values()
        if new and (not moved.isdisjoint(placed) or len({shown[key][0] for key in placed}) > 1)
    ]


def regroup(connection: Connection, cluster_of: Mapping[str, int], look_alikes: Mapping[str, str]) -> None:
    """Store a new grouping. Clusters that inherit no name are numbered in the order of their first pages.

    Args:
        look_alikes: For each newcomer that `divided` found, the most alike of the pages that were there before.
            The decisions on that page's hand then apply to the newcomer too.
    """
    lock(connection, "labels")
    before, standing = hands.grouped(connection), decisions.on_hands(connection)
    names = _inherited(cluster_of, before, _moved(standing))
    unnamed = [cluster for cluster in dict.fromkeys(cluster_of.values()) if cluster not in names]
    names.update(zip(unnamed, hands.new_names(connection, len(unnamed)), strict=True))
    hands.set_grouped(
        connection,
        ((key, names[cluster_of[key]]) for key in sorted(cluster_of) if names[cluster_of[key]] != before.get(key)),
    )
    del before  # of a million pages, it is large
    decisions.add_followers(connection, _followers(standing, look_alikes))
    refresh(connection)


def refresh(connection: Connection) -> None:
    """Work out again the grouping that users see."""
    standing = decisions.on_hands(connection)
    held = _held(standing)
    spoken_of = {hand for each in standing for hand in each.decision.hands}
    concerned = hands.grouped_among(connection, spoken_of, {*held, *_moved(standing)})
    machine = {key: held.get(key, hand) for key, hand in concerned.items()}
    hands.publish(connection, *apply(machine, [each.decision for each in standing]))


def _inherited(cluster_of: Mapping[str, int], before: Mapping[str, str], moved: set[str]) -> dict[int, str]:
    """Work out which cluster inherits each hand's name.

    A hand's name stays with the pages that stayed in it, however many were split off.
    """
    stayed = {key: hand for key, hand in before.items() if key not in moved} if moved else before
    names = inherited_names(cluster_of, stayed)
    taken = set(names.values())
    left_over = {key: hand for key, hand in before.items() if hand not in taken}
    others = {key: cluster_of[key] for key in left_over if key in cluster_of and cluster_of[key] not in names}
    return names | inherited_names(others, left_over)


def _followers(standing: Sequence[OnHands], look_alikes: Mapping[str, str]) -> Iterator[tuple[str, int, str | None]]:
    for decision, held in standing:
        moved = set(decision.pages)
        for key, leader in look_alikes.items():
            if leader in moved or leader in held:
                yield key, decision.id, held.get(leader)


def _moved(standing: Sequence[OnHands]) -> set[str]:
    return {key for each in standing for key in each.decision.pages}


def _held(standing: Sequence[OnHands]) -> dict[str, str]:
    return {key: hand for each in reversed(standing) for key, hand in each.held.items()}
