"""Tiny models on either side of each rule, in the text form of tests/rules."""
