"""The pinned copies of real coding agents, each set up in an empty home to talk to the stand-in API."""

import json
import os
import re

from tests.rig.stack import ROOT

KEY = "a-dummy-key-for-the-stand-in-api"


def set_up(agent, home, api_url):
    """Its command, its working folder, and what to add to its environment."""
    project = home / "project"
    (project / ".git").mkdir(parents=True)
    (project / ".git/HEAD").write_text("ref: refs/heads/leap-days\n")
    files, variables, arguments = {"claude": _claude, "codex": _codex, "gemini": _gemini}[agent](project, api_url)
    for name, content in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    (home / "tmp").mkdir()
    program = f"{os.environ['AGENTS_FOLDER']}/node_modules/.bin/{agent}"
    return (program, *arguments), project, variables | {"TMPDIR": str(home / "tmp")}


def _claude(project, api_url):
    accepted = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    own_hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch own-hook-ran"}]}]}}
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")
    variables = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": api_url, **dict.fromkeys(quiet, "1")}
    return {".claude.json": accepted}, variables, ("--permission-mode", "manual", "--settings", json.dumps(own_hook))


def _codex(project, api_url):
    config = f"""
        model = "stand-in"
        model_provider = "api"
        check_for_update_on_startup = false
        model_providers.api = {{ name = "api", base_url = "{api_url}", env_key = "API_KEY", wire_api = "responses" }}
        projects."{project}".trust_level = "trusted"
        analytics.enabled = false
        features = {{ plugins = false, apps = false }}
    """
    return {".codex/config.toml": config}, {"API_KEY": KEY}, ()


def _gemini(project, api_url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    settings |= json.loads(re.search(r"```json\n(.*?)```", (ROOT / "docs/cards.md").read_text(), re.DOTALL)[1])
    variables = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": api_url}
    return {".gemini/settings.json": settings}, variables, ("--model", "gemini-2.5-pro")
