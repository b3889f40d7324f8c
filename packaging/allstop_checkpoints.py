"""A hook that lets Allstop rewind what a Strands agent edits. Copy this file beside your agent:

    agent = Agent(tools=[...], hooks=[Checkpoints("night-shift", workspace="/srv/agent/workspace")])
"""

import logging
import os
import subprocess

from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent, HookProvider, HookRegistry

logger = logging.getLogger(__name__)

# Tools that change one file, with the argument that names it.
FILE_TOOLS = {"write": "path", "edit": "path", "file_editor": "path"}
# Tools that may change anything, so the whole workspace is captured.
COMMAND_TOOLS = {"shell", "python_repl"}
EXCLUDED = ["node_modules", ".venv", "__pycache__"]


class Checkpoints(HookProvider):
    def __init__(self, session: str, workspace: str = ".") -> None:
        self.session = session
        self.workspace = os.path.abspath(workspace)

    def register_hooks(self, registry: HookRegistry, **kwargs: object) -> None:
        registry.add_callback(BeforeToolCallEvent, self.before)
        registry.add_callback(AfterToolCallEvent, self.after)

    def before(self, event: BeforeToolCallEvent) -> None:
        tool, arguments = event.tool_use["name"], event.tool_use["input"]
        if tool in COMMAND_TOOLS:
            path = self.workspace
        elif tool in FILE_TOOLS and arguments.get("command") != "view":
            path = arguments.get(FILE_TOOLS[tool])
        else:
            return
        if isinstance(path, str) and not self.capture(tool, os.path.abspath(path)):
            event.cancel_tool = "No checkpoint could be taken, so the tool was not run."

    def after(self, event: AfterToolCallEvent) -> None:
        # A rewind deletes only files that a checkpoint names, so this names the ones that the command made.
        if event.tool_use["name"] in COMMAND_TOOLS:
            self.capture(f"after {event.tool_use['name']}", self.workspace)

    def capture(self, tool: str, path: str) -> bool:
        options = {"session": self.session, "tool": tool, "workspace": self.workspace, "pid": os.getpid()}
        words = [f"--{name}={value}" for name, value in options.items()] + [f"--exclude={name}" for name in EXCLUDED]
        done = subprocess.run(["allstop", "checkpoint", *words, "--", path], capture_output=True, text=True)
        if done.stderr:
            logger.warning("%s", done.stderr.strip())
        return done.returncode == 0
