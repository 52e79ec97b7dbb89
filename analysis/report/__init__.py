"""Results as people read them: sentences, tables, figures and one HTML page."""
