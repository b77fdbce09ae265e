"""One module per backend, each with a list `PROFILES`. See harness/profile.py."""
