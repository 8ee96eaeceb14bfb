"""Coding agents whose transcripts give a card. Each is one module with the shape of `base.Agent`."""

from shellboard.summaries.agents.base import Agent
from shellboard.summaries.agents.claude import Claude
from shellboard.summaries.agents.codex import Codex
from shellboard.summaries.agents.gemini import Gemini

AGENTS: dict[str, type[Agent]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}
