"""Order enrolments among decisions, and add writers, reservations, discards and each job's model."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_LONGEST_TEXT = 32_767


def upgrade() -> None:
    _add_columns()
    _add_tables()
    _order_labels()
    _shorten_names()
    _restart_scoring()
    _find_lost_answers()


def _add_columns() -> None:
    op.add_column("scans", sa.Column("stamp", sa.Text()))
    op.add_column("pages", sa.Column("enrolled_after", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("pages", sa.Column("label_asked_at", sa.Double()))
    op.add_column("pages", sa.Column("named_as", sa.Text()))
    op.add_column("pages", sa.Column("relabelled", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("model", sa.Text()))
    op.add_column("jobs", sa.Column("model_seen", sa.Double()))
    op.execute("UPDATE jobs SET model = 'unrecorded' WHERE state = 'running'")  # so that they are started over
    op.add_column("jobs", sa.Column("asked_at", sa.Double(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("after_decision", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("reference_set", sa.Text()))
    op.add_column("jobs", sa.Column("restarts", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("decisions", sa.Column("subject", sa.Text(), nullable=False, server_default="page"))
    op.create_index("ix_pages_named_as", "pages", ["named_as"])
    op.create_index("ix_pages_relabelled", "pages", ["relabelled"])
    op.create_index("ix_decisions_subject", "decisions", ["subject"])
    op.execute("UPDATE decisions SET subject = 'hands' WHERE page_key IS NULL")


def _add_tables() -> None:
    op.create_table(
        "followers",
        sa.Column("page_key", sa.Text(), sa.ForeignKey("pages.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("decision_id", sa.BigInteger(), primary_key=True),
        sa.Column("held_as", sa.Text()),
    )
    op.create_table(
        "writers", sa.Column("name", sa.Text(), primary_key=True), sa.Column("folded", sa.Text(), nullable=False)
    )
    op.create_index("ix_writers_folded", "writers", ["folded"])
    op.create_table(
        "reservations",
        sa.Column("page_key", sa.Text(), sa.ForeignKey("pages.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
    )
    op.create_table(
        "job_keys",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id"), nullable=False),
    )
    op.create_table("discards", sa.Column("name", sa.Text(), primary_key=True))


def _order_labels() -> None:
    """Place enrolments and jobs among the decisions by their dates, and mark the pages whose label has changed."""
    op.execute(
        "UPDATE pages SET label_asked_at = enrolled_at, enrolled_after = "
        "(SELECT coalesce(max(id), 0) FROM decisions WHERE page_key = pages.key AND date < pages.enrolled_at) "
        "WHERE enrolled_at IS NOT NULL"
    )
    op.execute(
        "UPDATE jobs SET asked_at = created, "
        "after_decision = (SELECT coalesce(max(id), 0) FROM decisions WHERE date < jobs.created)"
    )
    connection = op.get_bind()
    now = {key: writer for key, writer in connection.execute(sa.text("SELECT key, writer FROM pages"))}  # noqa: C416
    changed: set[str] = set()
    for digest in connection.scalars(sa.text("SELECT digest FROM reference_sets")).all():
        labels = connection.scalar(sa.text("SELECT labels FROM reference_sets WHERE digest = :d"), {"d": digest})
        changed.update(key for writer, _, key in json.loads(labels) if now.get(key) != writer)
    for key in changed:
        connection.execute(sa.text("UPDATE pages SET relabelled = true WHERE key = :key"), {"key": key})


def _shorten_names() -> None:
    """Shorten the ids and reasons that are too long.

    Revision 0001 could store an id or a reason that was too long to be read back.
    """
    connection = op.get_bind()
    for table in ("pages", "members"):
        found = sa.text(f"SELECT DISTINCT entry FROM {table} WHERE length(entry) > {_LONGEST_TEXT}")
        change = sa.text(f"UPDATE {table} SET entry = :new WHERE entry = :old")
        too_long = [(old, new) for old in connection.scalars(found) if (new := _shortened(old))]
        for old, new in too_long:
            connection.execute(change, {"old": old, "new": new})


def _shortened(stored: str) -> str | None:
    entry = json.loads(stored)
    cut = {name: entry[name][-_LONGEST_TEXT:] for name in ("id", "failure") if len(entry.get(name, "")) > _LONGEST_TEXT}
    return json.dumps(entry | cut) if cut else None


def _restart_scoring() -> None:
    """Send jobs that were scoring back to their root task, which hands out again the questions that have no answer."""
    op.execute("DELETE FROM tasks WHERE parent_id IN (SELECT id FROM tasks WHERE step = 'close_job')")
    op.execute("DELETE FROM tasks WHERE step = 'score_pages'")
    op.execute(
        "DELETE FROM tasks WHERE step = 'join' AND job_id IN (SELECT job_id FROM tasks WHERE step = 'close_job')"
    )
    op.execute(
        "UPDATE tasks SET step = 'answer_job', state = 'ready', children = 0, holder = NULL, lease_until = NULL, "
        "sent_at = NULL WHERE step = 'close_job'"
    )
    op.execute("UPDATE tasks SET attempts = 0 WHERE parent_id IS NULL")


def _find_lost_answers() -> None:
    """Give pages back the latest answers that they have lost.

    A retry or a removal could leave a page without its latest answer, though another job still had one.
    """
    op.execute(
        "UPDATE pages SET answer_job = NULL, answer_position = NULL, doubt = NULL WHERE answer_job IS NOT NULL AND "
        "NOT EXISTS (SELECT 1 FROM results WHERE job_id = pages.answer_job AND position = pages.answer_position)"
    )
    op.execute(
        "UPDATE pages SET (answer_job, answer_position) = (SELECT r.job_id, r.position FROM members m "
        "JOIN results r ON r.job_id = m.job_id AND r.position = m.question JOIN jobs j ON j.id = m.job_id "
        "WHERE m.page_key = pages.key AND j.kind = 'identify' AND r.verdict != 'failed' "
        "ORDER BY coalesce(j.finished, j.created) DESC, r.position DESC LIMIT 1) WHERE answer_job IS NULL"
    )
