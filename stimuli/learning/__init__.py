"""Model learners that go by what a viewer can see. They guide picking, and make the dry run."""
