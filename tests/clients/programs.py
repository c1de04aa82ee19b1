"""Runs the real Claude Code, Codex and Gemini CLI, offline, against the scripted provider."""

import json
import shutil
import subprocess
from pathlib import Path

PINS = Path(__file__).with_name("package.json")
INSTALLED = Path(__file__).resolve().parents[2] / ".clients" / "node_modules"
"""Where `make test-slow` installs them."""
KEY = "made-up-key"


class Program:
    """One client, with a home and a project folder of its own under `folder`."""

    name = ""

    def __init__(self, folder, url):
        self.url, self.home, self.project = url, folder / "home", folder / "project"
        self.settings = {}
        self.home.mkdir()
        self.project.mkdir()

    def start(self, command, variables):
        # Built from nothing, so that no credential of this machine reaches the client.
        environment = {
            "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin",
            "HOME": self.home,
            "TMPDIR": self.home,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            # A request for any other host goes to the scripted provider, which is no proxy and refuses it.
            "HTTPS_PROXY": self.url,
            "HTTP_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
        }
        done = subprocess.run(
            command,
            cwd=self.project,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def configure(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)


class ClaudeCode(Program):
    name = "claude-code"

    @property
    def transcripts(self):
        return self.home / ".claude" / "projects"

    def run(self, prompt, *options):
        """Gives the session's id."""
        (program,) = INSTALLED.glob("@anthropic-ai/claude-code-*/claude")
        allowed = "--allowedTools=Bash,Read,Agent,ToolSearch"
        output = self.start(
            [program, "--print", prompt, "--output-format=json", allowed, *options],
            {
                "ANTHROPIC_BASE_URL": self.url,
                "ANTHROPIC_API_KEY": KEY,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "DISABLE_TELEMETRY": "1",
                "DISABLE_AUTOUPDATER": "1",
                "CLAUDE_CODE_MAX_RETRIES": "0",
                "ENABLE_TOOL_SEARCH": "true",
                "CLAUDE_CODE_FORK_SUBAGENT": "1",
            },
        )
        return json.loads(output)["session_id"]


class Codex(Program):
    name = "codex"
    package = "@openai/codex"

    @property
    def transcripts(self):
        return self.home / ".codex" / "sessions"

    def run(self, *arguments):
        """Gives the thread's id."""
        self.configure(
            ".codex/config.toml",
            f"""
            model_provider = "scripted"
            check_for_update_on_startup = false
            approval_policy = "never"
            sandbox_mode = "danger-full-access"
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"
            features.plugins = false
            features.apps = false

            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.url}/v1"
            env_key = "SCRIPTED_KEY"
            """,
        )
        program = INSTALLED / self.package / "bin/codex.js"
        command = ["node", program, "exec", "--json", "--skip-git-repo-check", *arguments]
        return json.loads(self.start(command, {"SCRIPTED_KEY": KEY}).splitlines()[0])["thread_id"]


class GeminiCli(Program):
    name = "gemini-cli"

    @property
    def transcripts(self):
        return self.home / ".gemini" / "tmp" / "project" / "chats"

    def run(self, prompt, *options):
        """Gives the session's id."""
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "tools": {"useRipgrep": False},
        }
        self.configure(".gemini/settings.json", json.dumps(settings | self.settings))
        command = [INSTALLED / ".bin/gemini", "--yolo", "--model=gemini-2.5-pro", "--output-format=json"]
        output = self.start(
            [*command, "--prompt", prompt, *options],
            {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": KEY, "GEMINI_CLI_NO_RELAUNCH": "true"},
        )
        return json.loads(output)["session_id"]
