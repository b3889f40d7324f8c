"""A real strands-robots peer that prints what came of each stop and resume once its own handler has finished.

It also puts each JSON line of stdin, [key, text], from a second session that stamps no source id.
"""

import json
import os
import sys
import threading

import zenoh
from strands_robots.mesh.core import Mesh

handling = threading.Lock()
events = []


class Watched(Mesh):
    def publish(self, key, payload):
        if key.endswith("/safety/event"):
            events.append(payload["type"])
        super().publish(key, payload)

    def _on_safety_estop(self, sample):
        self.report(super()._on_safety_estop, sample)

    def _on_safety_resume(self, sample):
        self.report(super()._on_safety_resume, sample)

    def report(self, handler, sample):
        with handling:
            events.clear()
            handler(sample)
            text = sample.payload.to_bytes().decode()
            print(json.dumps({"text": text, "locked": self._estop_lockout.is_set(), "events": events}), flush=True)


mesh = Watched(object(), peer_id="arm-1")
mesh.start()
if not mesh.alive:
    sys.exit("the mesh did not start")
with zenoh.open(zenoh.Config.from_json5(sys.argv[1])) as unstamped:
    for line in sys.stdin:
        unstamped.put(*json.loads(line))
mesh.stop()
os._exit(0)
