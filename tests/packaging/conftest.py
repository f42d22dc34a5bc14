import sys

from helpers.programs import CHECKOUT

sys.path.insert(0, str(CHECKOUT / "packaging"))
