"""Studies that are quick to generate and quick to sit through."""

SMALL_PONG = """
[stimuli]
game = "Pong"
sets = 1
episodes = 1
episode_steps = 600
clips = { speed = 1.0, lead_in = 0.5, follow = 2.0, pause = 0.2 }
teaching = { items = 2 }
prediction = { items = 6, margin_quantile = 0.3 }
tolerance = { items = 2, lengths = [0.8] }
choices = [{ agents = ["strong", "weak"], clips = 1 }]
conditions = [
  { name = "none", explainer = "none" },
  { name = "osf", explainer = "osf" },
]
"""
SMALL_EVERYTHING = """
sets = 1
episodes = 1
episode_steps = 600
return_episodes = 5
clips = { speed = 1.0, lead_in = 0.5, follow = 2.0, pause = 0.2 }
teaching.items = 2
prediction = { items = 6, margin_quantile = 0.3, least_cost = 0 }
"""
