"""The first schema."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def upgrade() -> None:
    op.create_table(
        "designs",
        *_required(sa.Text, "id", "steps_hash", "bundle_hash", "content"),
        sa.PrimaryKeyConstraint("id"),
    )
    study = op.create_table(
        "study",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *_required(sa.Text, "secret"),
        *_required(sa.Boolean, "paused"),
        *_optional(sa.Text, "design_id", "steps_hash", "frozen_design_id"),
        *_optional(sa.Double, "frozen_at"),
        sa.ForeignKeyConstraint(["design_id"], ["designs.id"]),
        sa.ForeignKeyConstraint(["frozen_design_id"], ["designs.id"]),
    )
    op.bulk_insert(study, [{"id": 1, "secret": secrets.token_hex(16), "paused": False}])
    op.create_table(
        "participants",
        *_required(sa.Text, "id", "token_hash", "code_hash"),
        *_required(sa.Text, "phase", "steps_hash", "design_id", "status"),
        *_required(sa.Integer, "seed"),
        *_optional(sa.Text, "condition", "stimulus_set", "last_step"),
        *_required(sa.Double, "started_at", "last_seen"),
        *_optional(sa.Double, "assigned_at", "finished_at"),
        *_required(sa.Boolean, "resumed_by_id"),
        *_optional(sa.Text, "recruiter_id", "recruiter_study", "recruiter_session"),
        sa.PrimaryKeyConstraint("id"),
        sa.ForeignKeyConstraint(["design_id"], ["designs.id"]),
        *(sa.UniqueConstraint(name) for name in ("token_hash", "code_hash", "recruiter_id")),
    )
    op.create_index(
        "participants_active", "participants", ["phase", "steps_hash", "status", "last_seen"]
    )
    op.create_table(
        "answers",
        *_required(sa.Text, "participant", "step", "block"),
        *_optional(sa.Text, "item"),
        *_required(sa.JSON, "given", "marks", "offered"),
        *_required(sa.Integer, "position", "replays", "tab_switches"),
        *_required(sa.Double, "response_seconds", "watch_seconds", "answered_at"),
        sa.PrimaryKeyConstraint("participant", "step"),
        sa.ForeignKeyConstraint(["participant"], ["participants.id"]),
    )
    cell = ("phase", "steps_hash", "condition", "stimulus_set")
    op.create_table(
        "cells",
        *_required(sa.Text, *cell),
        *_required(sa.Integer, "assigned", "completed"),
        sa.PrimaryKeyConstraint(*cell),
    )
    op.create_table("withdrawn_ids", sa.Column("id_hash", sa.Text, primary_key=True))
    op.create_table(
        "events",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.Double, "at"),
        *_required(sa.Text, "kind"),
        *_required(sa.JSON, "details"),
    )
