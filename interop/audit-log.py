"""Writes or verifies an audit log with the installed strands-robots. Its own variables name the folder and the key."""

import json
import sys
import time

try:
    from strands_robots import audit
except ImportError:
    from strands_robots.mesh import audit

AWKWARD = [
    {"whole": 12.0, "int": 12, "small": 1e-05, "large": 1e16, "big": 2**70, "zero": -0.0},
    {"joint": float("nan"), "limit": float("-inf")},
    {"task": "gr\u00f6\u00dfe \U0001f9be \x7f \u2028", "10": 1, "9": 2, "\uffff": 1, "\U00010000": 2},
    {"severity": "critical", "sig": "0" * 64, "ts": 1.5, "nested": [{"b": None, "a": True}]},
]

mode = sys.argv[1]
started = time.perf_counter()
if mode == "verify":
    result = audit.verify_audit_integrity()
else:
    for index in range(int(sys.argv[2])):
        plain = {"state": "stopped", "ms": index}
        payload = AWKWARD[index % len(AWKWARD)] if mode == "write-awkward" else plain
        audit.log_safety_event("command_executed", f"arm-{index % 2}", payload)
    result = {}
print(json.dumps({**result, "ms": (time.perf_counter() - started) * 1000}))
