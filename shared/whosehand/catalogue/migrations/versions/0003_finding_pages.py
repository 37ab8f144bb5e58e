"""Add what the review pages look things up by: names for the search, documents, and the verdict that stands."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "page_names",
        sa.Column("page_key", sa.Text(), sa.ForeignKey("pages.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("searched_as", sa.Text(), nullable=False),
    )
    op.add_column("pages", sa.Column("document_key", sa.Text(), nullable=False, server_default=""))
    op.create_index("ix_pages_document", "pages", ["document_key", "sorts_as", "key"])
    op.add_column("results", sa.Column("stands_as", sa.Text()))
    op.execute("UPDATE results SET stands_as = verdict WHERE job_id IN (SELECT id FROM jobs WHERE kind = 'identify')")
    op.create_index("ix_results_standing", "results", ["job_id", "stands_as", "position"])
    op.add_column("decisions", sa.Column("made_with", sa.BigInteger()))
    op.create_index("ix_decisions_made_with", "decisions", ["made_with"])
