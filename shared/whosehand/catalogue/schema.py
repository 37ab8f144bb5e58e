"""The tables. Times are seconds since 1970; records are stored as JSON text."""

import secrets
from functools import partial

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

metadata = MetaData()
_SERIAL = BigInteger().with_variant(Integer, "sqlite")
_NEW_STAMP = partial(secrets.randbits, 40)
IS_UNREAD = text("verdict != 'read'")
"""Chooses the pages that have a status but no signature, in the words of their index."""
_IS_REFERENCE = text("label_part IS NOT NULL")

scans = Table(
    "scans",
    metadata,
    Column("checksum", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("page_count", Integer),  # once it has been opened
    Column("stamp", Text),  # what the store said of its file when that was last known to be whole
)

# The PAGE and ALTO files that came with the pages of scans. Each file is itself listed in `scans`.
layouts = Table(
    "layouts",
    metadata,
    Column("scan", Text, ForeignKey("scans.checksum", ondelete="CASCADE"), primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("checksum", Text, ForeignKey("scans.checksum"), primary_key=True, index=True),
    Column("format", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("place", Integer, nullable=False),
    Column("given", Double, nullable=False),
)

# One row for each distinct page or region, however many names it was sent under.
pages = Table(
    "pages",
    metadata,
    Column("key", Text, primary_key=True),
    Column("checksum", Text, ForeignKey("scans.checksum"), nullable=False, index=True),
    Column("entry", Text, nullable=False),
    Column("sorts_as", Text, nullable=False, default=""),  # its id, in the form that lists are ordered by
    Column("document_key", Text, nullable=False, server_default=""),  # the same for all pages of one document
    Column("enrolled_as", Text),
    Column("enrolled_at", Double),
    Column("enrolled_after", BigInteger, nullable=False, server_default="0"),  # the decisions that its label outranks
    Column("label_asked_at", Double),  # when the latest job that labelled it was asked for
    Column("grouped_as", Text),  # the machine's hand
    Column("answer_job", Text),  # the row with its latest attribution
    Column("answer_position", Integer),
    Column("doubt", Double),  # 0 to 1: how badly that attribution needs a person
    Column("stamp", BigInteger, nullable=False, default=_NEW_STAMP, onupdate=_NEW_STAMP, server_default="0"),
    # The rest follow from the columns above and the decisions.
    Column("writer", Text),  # whose reference it is
    Column("label_part", Integer),  # the part of a reference set that it lies in, if it is a reference
    Column("named_as", Text, index=True),  # the writer that a person gave it, whether or not it is a reference
    Column("relabelled", Boolean, nullable=False, server_default=false(), index=True),  # it once had another label
    Column("hand", Text),
    Column("decided", Boolean, nullable=False, default=False),  # it need not wait in the queue
    # Any change to a row changes its stamp, so their sums tell which parts of the references are as they were.
    Index("ix_pages_label_part", "label_part", "stamp", sqlite_where=_IS_REFERENCE, postgresql_where=_IS_REFERENCE),
    Index("ix_pages_order", "sorts_as", "key"),
    Index("ix_pages_writer", "writer", "sorts_as", "key"),
    Index("ix_pages_hand", "hand", "sorts_as", "key"),
    Index("ix_pages_queue", "decided", "doubt", "key"),
    Index("ix_pages_document", "document_key", "sorts_as", "key"),
)

# Every id and document that a page was sent under, in the form that the search reads.
page_names = Table(
    "page_names",
    metadata,
    Column("page_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), primary_key=True),
    Column("digest", Text, primary_key=True),  # a name may be longer than PostgreSQL allows in an index
    Column("searched_as", Text, nullable=False),
)

signatures = Table(
    "signatures",
    metadata,
    Column("page_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), primary_key=True),
    Column("version", Text, primary_key=True),
    Column("verdict", Text, nullable=False),  # read, too_little_writing or failed
    Column("reason", Text, nullable=False),
    Column("arrays", LargeBinary),
    # Of all signatures, it would tempt SQLite to read a whole version for a few pages.
    Index("ix_signatures_unread", "version", sqlite_where=IS_UNREAD, postgresql_where=IS_UNREAD),
)

# The place of each signature in the shards. It stands apart so that reading it touches no signature.
slots = Table(
    "slots",
    metadata,
    Column("page_key", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("slot", Integer, nullable=False),
    ForeignKeyConstraint(["page_key", "version"], ["signatures.page_key", "signatures.version"], ondelete="CASCADE"),
    Index("ix_slots_order", "version", "slot", "page_key"),
)

signature_sets = Table(
    "signature_sets",
    metadata,
    Column("version", Text, primary_key=True),
    Column("slots", Integer, nullable=False),
    Column("signed", Integer, nullable=False),
    Column("epoch", Text, nullable=False),
    Column("sampled_below", Integer, nullable=False),
)

reference_sets = Table(
    "reference_sets",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("parts", Text, nullable=False),  # their names, run together
)

reference_parts = Table(
    "reference_parts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("labels", Text, nullable=False),
)

reference_uses = Table(
    "reference_uses",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id"), primary_key=True),
    Column("digest", Text, primary_key=True),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False, index=True),
    Column("claim", Text, unique=True),  # what a repeated request is recognised by
    Column("kind", Text, nullable=False),
    Column("options", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("created", Double, nullable=False, index=True),
    Column("finished", Double),
    Column("total", Integer, nullable=False),
    Column("done", Integer, nullable=False),
    Column("account", Text, nullable=False, default="{}"),
    Column("error", Text),
    Column("unused", Text, nullable=False, default="[]"),
    Column("left_out", Text, nullable=False),
    Column("model", Text),  # the version of the signatures that it is done with
    Column("model_seen", Double),  # when a worker with that model last ended one of its tasks
    # Where its labels stand among other people's words. A job that repeats another takes both from that one.
    Column("asked_at", Double, nullable=False, server_default="0"),
    Column("after_decision", BigInteger, nullable=False, server_default="0"),
    Column("reference_set", Text),  # the digest of the references that it is scoring with
    Column("restarts", Integer, nullable=False, server_default="0"),  # since it was last begun or retried
)

# The pages of a job, under the names that job gave them. A scan not yet opened is one row with no key.
members = Table(
    "members",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("known", Boolean, nullable=False),
    Column("name", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("checksum", Text, ForeignKey("scans.checksum"), index=True),
    Column("page_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), index=True),
    Column("entry", Text, nullable=False),
    Column("question", Integer),  # the position of the row that answers for it
    Column("outcome", Text),
    Index("ix_members_question", "job_id", "question"),
    # A name may be longer than PostgreSQL allows in an ordinary index.
    Index("ix_members_name", "name", postgresql_using="hash"),
    Index("ix_members_source", "source", postgresql_using="hash"),
)

results = Table(
    "results",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("page_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), index=True),
    Column("other_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), index=True),
    Column("verdict", Text),
    Column("record", Text, nullable=False),
    Column("stands_as", Text),  # an attribution's verdict once people have had their say
    Column("asked_as", BigInteger),  # the same for the attributions that replace each other in an export
    Index("ix_results_verdict", "job_id", "verdict", "position"),
    Index("ix_results_standing", "job_id", "stands_as", "position"),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("job_id", Text, ForeignKey("jobs.id"), nullable=False),
    Column("parent_id", BigInteger, index=True),
    Column("step", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("state", Text, nullable=False),  # waiting, ready, running or done
    Column("urgent", Boolean, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("children", Integer, nullable=False, default=0),  # those that have not ended
    Column("attempts", Integer, nullable=False, default=0),
    Column("holder", Text),
    Column("lease_until", Double),
    Column("sent_at", Double),
    Column("failure", Text),
    Column("payload", LargeBinary),  # its input or, once done, its output
    sqlite_autoincrement=True,  # a late message must never name a newer task
)
Index("ix_tasks_next", tasks.c.job_id, tasks.c.state, tasks.c.urgent.desc(), tasks.c.depth.desc(), tasks.c.id)
Index("ix_tasks_state", tasks.c.state, tasks.c.urgent, tasks.c.sent_at)

# A histogram of how long each step takes.
step_times = Table(
    "step_times",
    metadata,
    Column("step", Text, primary_key=True),
    Column("bucket", Integer, primary_key=True),
    Column("runs", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", _SERIAL, primary_key=True),
    Column("page_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), index=True),
    # The subject is page, hands, volume or writers.
    Column("subject", Text, nullable=False, server_default="page", index=True),
    Column("choice", Text, nullable=False),
    Column("held", Text, nullable=False),  # the machine's hand of each page that the person saw; or the writers' ids
    Column("date", Double, nullable=False),
    Column("undone", Double),
    Column("undone_by", Text),
    Column("rests_on", Text),  # the job that found its passage, or else had given its page's latest answer
    Column("made_with", BigInteger, index=True),  # the first of the decisions that were made in one go, on a document
    sqlite_autoincrement=True,
)

hands = Table(
    "hands",
    metadata,
    Column("name", Text, primary_key=True),
    Column("number", Integer, nullable=False, unique=True),
    Column("writer", Text),
    Column("size", Integer, nullable=False),
)
Index("ix_hands_size", hands.c.size.desc(), hands.c.number)

# Pages that came after a decision on hands, and are dealt with as the page that they look most like was.
# Also the pages that a volume's hand had when it was named.
followers = Table(
    "followers",
    metadata,
    Column("page_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), primary_key=True),
    Column("decision_id", BigInteger, primary_key=True),
    Column("held_as", Text),  # none: it goes with the pages that were split off
)

# The writers to whom a page or a hand is attributed, under their present names.
writers = Table(
    "writers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("folded", Text, nullable=False, index=True),
)

# The pages of the queue that people have open.
reservations = Table(
    "reservations",
    metadata,
    Column("page_key", Text, ForeignKey("pages.key", ondelete="CASCADE"), primary_key=True),
    Column("holder", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("until", Double, nullable=False),
)

# Files that this archive made and has let go, until they are gone from the store. Nothing else there is ever erased.
discards = Table("discards", metadata, Column("name", Text, primary_key=True))

# How often something has happened, where another process must be able to tell that it has.
counters = Table(
    "counters", metadata, Column("name", Text, primary_key=True), Column("value", BigInteger, nullable=False)
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("writable", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    Column("revoked", Double),
)

# People who are signed in to the review pages.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("token_id", Text, ForeignKey("tokens.id"), nullable=False),
    Column("person", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

# An Idempotency-Key that was answered with a job which was already running under another claim.
job_keys = Table(
    "job_keys",
    metadata,
    Column("key", Text, primary_key=True),
    Column("job_id", Text, ForeignKey("jobs.id"), nullable=False),
)

# The ids of the jobs that were pruned, by which a back-up is still known to be this archive's.
pruned_jobs = Table("pruned_jobs", metadata, Column("id", Text, primary_key=True))

# Named rows to lock, for changes that span the archive.
locks = Table("locks", metadata, Column("name", Text, primary_key=True))
