"""The database: the only state that a running study has."""

from study_app.store.phases import seen_bundles

__all__ = ["seen_bundles"]
