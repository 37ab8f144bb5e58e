"""Number the signatures, cut the states of the references into parts, and make room for pruning jobs."""

import hashlib
import json
import uuid

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _number_signatures()
    _cut_reference_sets()
    _note_uses_of_sets()
    op.add_column("pages", sa.Column("label_part", sa.Integer()))
    op.add_column("pages", sa.Column("stamp", sa.BigInteger(), nullable=False, server_default="0"))
    is_reference = sa.text("label_part IS NOT NULL")
    op.create_index(
        "ix_pages_label_part",
        "pages",
        ["label_part", "stamp"],
        sqlite_where=is_reference,
        postgresql_where=is_reference,
    )
    op.add_column("results", sa.Column("asked_as", sa.BigInteger()))
    op.add_column("decisions", sa.Column("rests_on", sa.Text()))
    op.create_table(
        "counters", sa.Column("name", sa.Text(), primary_key=True), sa.Column("value", sa.BigInteger(), nullable=False)
    )
    op.create_table("pruned_jobs", sa.Column("id", sa.Text(), primary_key=True))


def _number_signatures() -> None:
    is_unread = sa.text("verdict != 'read'")
    op.create_index(
        "ix_signatures_unread", "signatures", ["version"], sqlite_where=is_unread, postgresql_where=is_unread
    )
    op.create_table(
        "slots",
        sa.Column("page_key", sa.Text(), primary_key=True),
        sa.Column("version", sa.Text(), primary_key=True),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["page_key", "version"], ["signatures.page_key", "signatures.version"], ondelete="CASCADE"
        ),
    )
    sets = op.create_table(
        "signature_sets",
        sa.Column("version", sa.Text(), primary_key=True),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("signed", sa.Integer(), nullable=False),
        sa.Column("epoch", sa.Text(), nullable=False),
        sa.Column("sampled_below", sa.Integer(), nullable=False),
    )
    op.execute(
        "INSERT INTO slots (page_key, version, slot) SELECT page_key, version, "
        "row_number() OVER (PARTITION BY version ORDER BY page_key) - 1 FROM signatures WHERE verdict = 'read'"
    )
    op.create_index("ix_slots_order", "slots", ["version", "slot", "page_key"])
    for version, count in op.get_bind().execute(sa.text("SELECT version, count(*) FROM slots GROUP BY version")).all():
        values = {"version": version, "slots": count, "signed": count, "epoch": uuid.uuid4().hex, "sampled_below": 0}
        op.bulk_insert(sets, [values])


def _cut_reference_sets() -> None:
    """Store each set in parts, under the name that it had. A label's place in its document stands for its page."""
    parts = op.create_table(
        "reference_parts",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
    )
    op.execute("ALTER TABLE reference_sets RENAME COLUMN labels TO parts")
    connection, stored = op.get_bind(), set[str]()
    for digest in connection.scalars(sa.text("SELECT digest FROM reference_sets")).all():
        whole = connection.scalar(sa.text("SELECT parts FROM reference_sets WHERE digest = :d"), {"d": digest})
        names = ""
        for rows in _in_parts(json.loads(whole)):
            text = json.dumps(sorted(rows), separators=(",", ":"))
            names += (name := hashlib.sha256(text.encode()).hexdigest()[:16])
            if name not in stored:
                op.bulk_insert(parts, [{"name": name, "size": len(rows), "labels": text}])
                stored.add(name)
        connection.execute(sa.text("UPDATE reference_sets SET parts = :p WHERE digest = :d"), {"p": names, "d": digest})


def _in_parts(labels: list[list[str]]) -> list[list[tuple[str, str, str, int]]]:
    count = 1 if len(labels) <= 64 else 16 if len(labels) <= 1024 else 256
    parts: list[list[tuple[str, str, str, int]]] = [[] for _ in range(count)]
    places: dict[tuple[str, str], int] = {}
    for writer, document, key in labels:
        place = places[writer, document] = places.get((writer, document), 0) + 1
        parts[int(key[:2], 16) * count // 256].append((key, writer, "" if document == key else document, place))
    return parts


def _note_uses_of_sets() -> None:
    uses = op.create_table(
        "reference_uses",
        sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id"), primary_key=True),
        sa.Column("digest", sa.Text(), primary_key=True),
    )
    connection, rows = op.get_bind(), sa.text("SELECT record FROM results WHERE job_id = :job")
    scored = sa.text("SELECT id, reference_set FROM jobs WHERE kind IN ('identify', 'passages')")
    for job_id, present in connection.execute(scored).all():
        named = {json.loads(record).get("references") for record in connection.scalars(rows, {"job": job_id})}
        op.bulk_insert(uses, [{"job_id": job_id, "digest": digest} for digest in {present, *named} if digest])
