"""What an owner can consent to, for one session. One never implies another."""

CONSENTS = {
    "summaries": "Summaries",
    "daily_briefing": "Daily briefing",
    "agent_access": "Agent access",
}
