"""The models that pair a participant's scores, and the simulation of such studies."""
