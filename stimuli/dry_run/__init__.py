"""The dry run: what a model learner makes of the trials, before anyone is paid."""
