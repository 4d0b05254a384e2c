"""Loads and saves a recording's labels as a whole: who the speakers are, who made each label, and the sidecar."""
