"""From an export folder to a report. No database and no Streamlit."""
