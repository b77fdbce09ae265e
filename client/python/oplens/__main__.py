"""`python -m oplens` is the command line, for where the scripts' folder is not on PATH."""

import os
import sys

from .process import find_program

os.execv(find_program(), ["oplens", *sys.argv[1:]])
