"""The server: participant pages through Streamlit, clips, previews and the monitor."""
