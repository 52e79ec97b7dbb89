"""From the database to the files that `analysis` reads and that a researcher publishes."""

from study_app.export.description import export_design
from study_app.export.folder import choose_cohort, export_study, write_export

__all__ = ["choose_cohort", "export_design", "export_study", "write_export"]
