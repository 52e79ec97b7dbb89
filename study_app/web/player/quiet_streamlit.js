// Streamlit reads this as it starts. Its "connection error" dialog would take the keyboard's
// focus, and our own page already says, in the study's language, that it keeps trying.
window.__streamlit = { HOST_CONFIG: { blockErrorDialogs: true } };
