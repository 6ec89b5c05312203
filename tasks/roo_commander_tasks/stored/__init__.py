"""What we keep in a project: answers, the record of our files, and the journal of a run."""
