"""Is a sample what its container says? Start with `_verify.py`."""

from ._record import Verification
from ._verify import claimed_codes, verify, verify_blocks
