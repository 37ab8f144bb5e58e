"""`passages`: the main passages are grouped as pages are, map steps find hands for the others, and more give rows."""

from functools import partial

import numpy as np

from whosehand.catalogue import members, slots
from whosehand.catalogue.database import chunks
from whosehand.catalogue.tasks import NewTask, Task
from whosehand.matching.audit import FEW_EACH
from whosehand.matching.blocks import blocks_of
from whosehand.matching.first_pass import Codes, SignIndex, signs_of
from whosehand.matching.grouping import find_hands
from whosehand.matching.passage_hands import is_likely, likely_hand, takes_the_hand, with_mains_first
from whosehand.matching.profiles import Labels, Profiles
from whosehand.matching.shortlist import ByWriter, ManyCandidates, Shortlist
from whosehand.methods.registry import method_for
from whosehand.methods.strokes.calibration import profiles, shipped
from whosehand.pipeline import passage_rows
from whosehand.pipeline.large import hands, spans, steps, tables
from whosehand.pipeline.outcome import Outcome, Step
from whosehand.pipeline.packing import pack, unpack
from whosehand.pipeline.page_passages import passages_of
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.questions import PASSAGES
from whosehand.records.jobs import Job
from whosehand.shards.table import Table

_PLACED_PER_TASK = 2_000  # pages
_LISTED_PER_TASK = 200
_NEAREST = 48  # pages
_HANDS = 8
_FELLOWS = 64  # pages that stand for their hand


def plan(cache: WorkerCache, job: Job) -> Outcome:
    """Fix any references, and then start to group the main passages, in the job's order."""
    if fixing := passage_rows.fixing_references(cache, job):
        return fixing
    version, chosen = PASSAGES.version(method_for(job.options).version), dict[int, None]()
    with cache.catalogue.reading() as connection:
        for keys in chunks(members.asked_keys(connection, job.id)):
            slot_of = slots.of_pages(connection, version, keys)
            chosen |= dict.fromkeys(slot_of[key] for key in keys if key in slot_of)
    return hands.begin(list(chosen), Step.SHARE_PASSAGES, version)


def share_passages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Share out the pages, now that their main hands are known."""
    count = len(hands.Grouping.of(unpack(task.payload or b"")).slots)
    children = [
        NewTask(Step.PLACE_PASSAGES, f"pages-from-{start + 1}", pack({"start": np.array(start)}))
        for start in range(0, max(count, 1), _PLACED_PER_TASK)
    ]
    return Outcome(children=children, then=NewTask(Step.LETTER_HANDS, payload=task.payload))


def place_passages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Give each passage of some pages its hand, or -1 and its signs if it is by none of the main hands."""
    main, start = hands.Grouping.of(steps.shared_by_parent(cache, task)), int(unpack(task.payload or b"")["start"])
    table, chosen = main.table(cache, job), slice(start, start + _PLACED_PER_TASK)
    keys, counts, found, left = table.keys(main.slots[chosen]) if len(main.slots) else [], [], [], []
    for at, page in enumerate(passages_of(cache, method_for(job.options).version, keys), start):
        theirs = [int(main.labels[at])]
        if page[1:]:
            many, index = cache.largest((job.id, task.parent_id, "hands"), partial(_prepare, table, main))
            theirs = _hands_on_page(passages := profiles([each.signature for each in page]), at, many, index)
            left += list(signs_of(passages.vectors)[np.array(theirs) < 0])
        counts.append(len(page))
        found += theirs
    return Outcome(
        output=pack(
            {
                "counts": np.array(counts, np.intp),
                "hands": np.array(found, np.intp),
                "signs": np.array(left, np.uint8).ravel(),
            }
        )
    )


def letter_hands(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Group the passages that are left among themselves, number all hands as they appear, and share out the rows."""
    cache.make_room()
    main, placed = hands.Grouping.of(unpack(task.payload or b"")), steps.outputs_of_children(cache, task)
    counts, found, signs = (np.concatenate([each[name] for each in placed]) for name in ("counts", "hands", "signs"))
    starts, left = np.cumsum(counts) - counts, np.flatnonzero(found < 0)
    for block in _blocks(signs.reshape(len(left), -1)) if len(left) else ():
        pages = np.searchsorted(starts, left[block], "right") - 1
        keys = main.table(cache, job).keys(main.slots[pages])
        read = zip(passages_of(cache, method_for(job.options).version, keys), left[block] - starts[pages], strict=True)
        passages: Profiles = profiles([page[place].signature for page, place in read])
        found[left[block]] = found.max() + 1 + find_hands(passages, shipped().network)
    order = np.argsort(main.slots)
    shared = {"slots": main.slots[order], "starts": starts[order], "hands": with_mains_first(found, starts)}
    return spans.sharing_out(cache, job, Step.LIST_PASSAGES, _LISTED_PER_TASK, int(counts.max(initial=1)), shared)


def list_passages(cache: WorkerCache, job: Job, task: Task) -> Outcome:
    """Judge the passages of one span of pages, and store their rows."""
    job_pages = spans.pages_of(cache, job, task)
    shared = cache.prepared((job.id, task.parent_id, "letters"), partial(steps.shared_by_parent, cache, task))
    below = int(shared["slots"].max(initial=-1)) + 1
    keys = list(slot_of := spans.slots_of(cache, job_pages, PASSAGES.version(job_pages.version), below))
    found = dict(zip(keys, passages_of(cache, job_pages.version, keys), strict=True))
    first = {key: shared["starts"][shared["slots"].searchsorted(slot)] for key, slot in slot_of.items()}
    numbers = {each[:2]: int(shared["hands"][first[key] + each.number - 1]) for key in keys for each in found[key]}
    return spans.storing(job_pages, task, passage_rows.rows_of(cache, job, found, numbers))


def _hands_on_page(passages: Profiles, page: int, many: ManyCandidates, index: SignIndex) -> list[int]:
    """Give each passage of a page one of the main hands, or -1, by the rules of `hands_of_passages`."""
    found = [own := int(many.by_writer.labels[page])]
    for number in range(1, len(passages)):
        (near,), _ = index.nearest(signs_of(passages.vectors[[number]]), _NEAREST)
        listed = Shortlist(many, passages[[number]], np.sort(near[near >= 0]), _HANDS)
        scores, unlisted = listed.score(shipped().network)
        log_ratios = np.resize(unlisted, many.count)
        log_ratios[listed.writers] = scores.writers
        found.append(hand if (hand := likely_hand(log_ratios, own)) in listed.writers else -1)
        if found[-1] < 0 and found[0] == own and own in listed.writers and is_likely(log_ratios, own):
            fellows = many.by_writer.of(own, _FELLOWS)
            if takes_the_hand(passages[[0, number]], many.fetch(fellows[fellows != page])):
                found[0], found[-1] = -1, own
    return found


def _prepare(table: Table, main: hands.Grouping) -> tuple[ManyCandidates, SignIndex]:
    many = ManyCandidates.among(tables.fetching(table, main.slots), ByWriter(main.labels))
    few = many.by_writer.sample(np.arange(many.count), FEW_EACH)
    return many, SignIndex(lambda indices: table.take("signs", main.slots[indices]), few)


def _blocks(signs: Codes) -> list[Labels]:
    everything = np.arange(len(signs))
    if len(signs) <= hands.BLOCK:
        return [everything]
    return blocks_of(*SignIndex(signs.__getitem__, everything).nearest(signs, hands.PARTNERS + 1), hands.BLOCK)
