"""A participant's way through the study. It knows nothing of Streamlit or of browsers."""
