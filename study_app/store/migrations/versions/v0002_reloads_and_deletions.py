"""Reloads, who erased a participant, ids in any letter case, and the health check's write.

It only adds, so a server of the earlier release that is still running goes on working.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("study", sa.Column("checked_at", sa.Double))
    op.add_column("answers", sa.Column("reloads", sa.Integer))
    op.add_column("participants", sa.Column("erased_by", sa.Text))
    op.create_index("participants_recruiter", "participants", [sa.text("lower(recruiter_id)")])

    events = sa.table("events", sa.column("kind"), sa.column("details", sa.JSON))
    people = sa.table("participants", sa.column("id"), sa.column("erased_by"))
    deletions = sa.select(events.c.details).where(events.c.kind == "deleted")
    for details in op.get_bind().scalars(deletions).all():
        erased = sa.update(people).where(people.c.id == details["participant"])
        op.execute(erased.values(erased_by=details["by"]))
