"""Where each client keeps its transcripts, unless it was told otherwise."""

import os
from pathlib import Path
from typing import NamedTuple

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


class Place(NamedTuple):
    client: str
    folder: Path
    pattern: str
    """Matches the transcripts, and none of the settings and keys that may lie beside them."""

    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.glob(self.pattern) if path.is_file())


def usual_places() -> list[Place]:
    """Every place to look in, whether it exists or not."""
    home = Path.home()

    def folder(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default).expanduser()

    codex, data = folder("CODEX_HOME", home / ".codex"), folder("XDG_DATA_HOME", home / ".local/share")
    settings = (
        folder("XDG_CONFIG_HOME", home / ".config"),
        home / "Library/Application Support",
        folder("APPDATA", home / "AppData/Roaming"),
    )
    editors = [root / editor for root in settings for editor in _EDITORS] + [home / ".vscode-server/data"]
    cline = folder("CLINE_DATA_DIR", home / ".cline/data")
    tasks = "*/api_conversation_history.json"
    extensions = {"Cline": "saoudrizwan.claude-dev", "Roo Code": "rooveterinaryinc.roo-cline"}
    return [
        Place("Claude Code", folder("CLAUDE_CONFIG_DIR", home / ".claude") / "projects", "**/*.jsonl"),
        Place("Codex", codex / "sessions", "**/rollout-*"),
        Place("Codex", codex / "archived_sessions", "**/rollout-*"),
        Place("Gemini CLI", folder("GEMINI_CLI_HOME", home) / ".gemini/tmp", "*/chats/**/*.json*"),
        Place("opencode", data / "opencode", "opencode*.db"),
        Place("Copilot CLI", folder("COPILOT_HOME", home / ".copilot") / "session-state", "*/events.jsonl"),
        Place("pi", folder("PI_CODING_AGENT_DIR", home / ".pi/agent") / "sessions", "**/*.jsonl"),
        Place("OpenHands", home / ".openhands", "sessions/*/events/0.json"),
        Place("OpenHands", home / ".openhands", "*conversations/**/events/event-00000-*.json"),
        Place("Cline", cline / "sessions", "*/*.messages.json"),
        Place("Cline", cline / "tasks", tasks),
        *(
            Place(client, editor / "User/globalStorage" / extension / "tasks", tasks)
            for client, extension in extensions.items()
            for editor in editors
        ),
    ]
