"""Times the installed strands-robots' own handler on the stops given on stdin, as a JSON list of [text, Zenoh id].

It says "ready" first, so that the stops can be dated once the slow import is over.
"""

import json
import os
import sys
import time
from types import SimpleNamespace

from strands_robots.mesh.core import Mesh


def sample(text, wire_id):
    source = SimpleNamespace(source_id=SimpleNamespace(zid=wire_id))
    return SimpleNamespace(payload=SimpleNamespace(to_bytes=text.encode), source_info=source)


mesh = Mesh(object(), peer_id="arm-1")
mesh.start()
if not mesh.alive:
    sys.exit("the mesh did not start")
print("ready", flush=True)
samples = [sample(*stop) for stop in json.load(sys.stdin)]
started = time.perf_counter()
for stop in samples:
    mesh._on_safety_estop(stop)
print((time.perf_counter() - started) * 1000, flush=True)
mesh.stop()
os._exit(0)
