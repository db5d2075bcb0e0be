import hashlib
import os
from pathlib import Path

from hypothesis import HealthCheck, settings

# Numba notices edits to a kernel's own file only, so each version of the kernels gets a cache of its own.
ROOT = Path(__file__).parent.parent
compiled = [path.read_bytes() for path in sorted((ROOT / "src").rglob("*.py"))]
digest = hashlib.sha256(b"".join(text for text in compiled if b"numerics.compiler" in text or b"numba" in text))
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache" / digest.hexdigest()[:12])

settings.register_profile(
    "quick", derandomize=True, max_examples=30, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
