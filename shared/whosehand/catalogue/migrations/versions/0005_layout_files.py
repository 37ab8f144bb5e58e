"""Keep the PAGE and ALTO files that came with scans."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "layouts",
        sa.Column("scan", sa.Text(), sa.ForeignKey("scans.checksum", ondelete="CASCADE"), primary_key=True),
        sa.Column("page", sa.Integer(), primary_key=True),
        sa.Column("checksum", sa.Text(), sa.ForeignKey("scans.checksum"), primary_key=True),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("given", sa.Double(), nullable=False),
    )
    op.create_index("ix_layouts_checksum", "layouts", ["checksum"])
