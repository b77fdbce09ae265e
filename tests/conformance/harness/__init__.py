"""What a module in backends/ declares, and the helpers that its oracle may use.

A backend module holds `PROFILES`, a list of `Profile`. It is first imported by a Python that has
only the standard library, so it imports its runtime inside its functions.
"""

from harness.isolation import Outcome, isolated
from harness.profile import NodeTruth, Oracle, Profile, Truth

__all__ = ["NodeTruth", "Oracle", "Outcome", "Profile", "Truth", "isolated"]
