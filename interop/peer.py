"""One unmodified strands-robots peer around a stub robot, driven by JSON lines on stdin.

Its answers come from the peer's own state, so a test can prove an effect from the robot's side.
"""

import json
import math
import random
import sys
import threading
import time
import types

from strands_robots.mesh import init_mesh


class Arm:
    """Joints that swing while a task runs, and jitter like real encoders when it does not."""

    is_connected = True

    def __init__(self, robot):
        self.robot = robot
        self.angle = 0.0
        if robot.kind == "camera":
            self.config = types.SimpleNamespace(cameras={"front": {}})
        self.read_at = time.monotonic()

    def get_observation(self):
        now = time.monotonic()
        if self.robot.moving:
            self.angle += now - self.read_at
        self.read_at = now
        joints = {"shoulder": math.sin(self.angle), "elbow": math.cos(self.angle)}
        joints = {name: value + random.uniform(-0.001, 0.001) for name, value in joints.items()}
        if self.robot.kind == "nan-joint":
            joints["wrist"] = math.nan
        if self.robot.kind == "camera":
            import numpy

            joints["front"] = numpy.full((48, 64, 3), (200, 30, 30), dtype=numpy.uint8)
        return joints


class Unstoppable:
    def __init__(self, kind):
        self.kind = kind
        self.moving = True
        self.stops = []
        self.status = "running"
        self.on_change = lambda: None
        if kind != "no-telemetry":
            self.robot = Arm(self)
            self._task_state = types.SimpleNamespace(status="running", instruction="sort the parts")

    def get_task_status(self):
        return {"status": self.status}

    def set_status(self, status):
        self.status = status
        if hasattr(self, "_task_state"):
            self._task_state.status = status


class Stoppable(Unstoppable):
    def stop_task(self):
        self.stops.append(time.time())
        self.set_status("idle")
        self.moving = self.kind == "keeps-moving"
        self.on_change()
        return {"ok": True}


def record_changes(robot, lockout):
    """Returns a list that grows with every change of motion or lockout, however brief. It only watches."""
    changes = []
    guard = threading.Lock()

    def note():
        with guard:
            now = {"moving": robot.moving, "locked": lockout.is_set()}
            if not changes or any(changes[-1][name] != value for name, value in now.items()):
                changes.append({"at": time.monotonic() * 1000, **now})

    def noting(change):
        return lambda: (change(), note())

    lockout.set, lockout.clear = noting(lockout.set), noting(lockout.clear)
    robot.on_change = note
    note()
    return changes


def main():
    peer_id, kind = sys.argv[1:3]
    robot = (Unstoppable if kind == "cannot-stop" else Stoppable)(kind)
    mesh = init_mesh(robot, peer_id=peer_id)
    if not (mesh and mesh.alive):
        sys.exit("the mesh did not start")

    recorded = record_changes(robot, mesh._estop_lockout)

    def changes():
        return recorded

    def state():
        return {
            "stops": robot.stops,
            "moving": robot.moving,
            "locked": mesh._estop_lockout.is_set(),
            "lockedAt": mesh._last_estop_ts,
            "failedResumes": getattr(mesh, "_resume_fail_count", 0),
            "peers": [peer["peer_id"] for peer in mesh.peers],
        }

    def work():
        robot.moving = True
        robot.set_status("running")
        robot.on_change()

    def emergency_stop():
        pressed_at = time.time()
        answered = [reply["responder_id"] for reply in mesh.emergency_stop()]
        return {"pressedAt": pressed_at, "returnedAt": time.time(), "answered": answered}

    def resume(key_file=None, passphrase=None, code=None):
        if code is not None:
            return mesh._resume_lockout(code)
        from strands_robots.mesh.resume_authority import load_signing_key

        return mesh.resume(load_signing_key(key_file, passphrase))

    def send(target, command):
        return mesh.send(target, command, timeout=1.0)

    publishers = {}

    def has_subscriber(key):
        from strands_robots.mesh.session import current_session

        if key not in publishers:
            publishers[key] = current_session().declare_publisher(key)
        return publishers[key].matching_status.matching

    calls = {call.__name__: call for call in (state, changes, has_subscriber, work, emergency_stop, resume, send)}
    print(json.dumps("ready"), flush=True)
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(calls[name](**arguments)), flush=True)
    mesh.stop()


main()
