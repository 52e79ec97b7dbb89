"""From the [stimuli] section of study.toml to a bundle of clips and a manifest."""
