"""What a node of a neural-network model is, where it came from, and whether it runs on a backend.

>>> model = oplens.open("net.tflite")
>>> model.support("xnnpack").outcome
'OUTCOME_FALLS_BACK'
"""

from . import messages
from .client import Client, connect, open
from .errors import Error, InvalidArgument, NotFound, PermissionDenied, Unavailable
from .model import Model
from .results import Items, Message

__all__ = [
    "Client",
    "Error",
    "InvalidArgument",
    "Items",
    "Message",
    "Model",
    "NotFound",
    "PermissionDenied",
    "Unavailable",
    "connect",
    "messages",
    "open",
]
