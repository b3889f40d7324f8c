"""Python's own answers, for a JSON list on stdin: `canonical` for texts, `identity` for upstream's signatures."""

import json
import sys


def canonical(text):
    try:
        return json.dumps(json.loads(text), sort_keys=True, separators=(",", ":"))
    except ValueError:
        return None


def identity(text):
    """Upstream's verdict on a signed message, and the same body as upstream signs it."""
    from strands_robots.mesh import wire_identity

    message = json.loads(text)
    verdict = wire_identity.verify(wire_identity.TrustRoots.load(), message)
    del message["sig"]
    signed = wire_identity.sign(wire_identity.WireIdentity.load(), message)
    return {"verdict": getattr(verdict, "cn", verdict), "signed": json.dumps(signed)}


answer = {"canonical": canonical, "identity": identity}[sys.argv[1]]
json.dump([answer(text) for text in json.load(sys.stdin.buffer)], sys.stdout)
