"""What a module in backends/ declares, and the helpers that its oracle may use.

A backend module holds `PROFILES`, a list of `Profile`. It is first imported by a Python that has
only the standard library, so it imports its runtime inside its functions.
"""

from harness.isolation import JobResult, isolated
from harness.profile import ModelFiles, ModelSet, NodeTruth, Oracle, Profile, Truth

__all__ = ["JobResult", "ModelFiles", "ModelSet", "NodeTruth", "Oracle", "Profile", "Truth", "isolated"]
