"""What Baton says about itself. A model knows nothing of Baton, and would make the steps up."""

import re

TOPICS = {
    "slack": (
        "**To add me to Slack,** on the machine that I run on:\n"
        "1. Run `baton init`. It prints a link that creates the Slack app. Install the app in your workspace.\n"
        "2. Paste the bot token (`xoxb-…`) and an app-level token (`xapp-…`). It tries both.\n"
        "3. Run `baton run`, and leave it running.\n"
        "4. In a channel, type `/invite @Baton`, then mention me.\n"
        "One installation serves one Slack workspace. `baton doctor` checks the set-up."
    ),
    "discord": (
        "**To add me to Discord,** on the machine that I run on:\n"
        "1. Create an application at https://discord.com/developers/applications. On its Bot page, switch on "
        "Message Content Intent and copy the token.\n"
        "2. Run `baton init` and paste the token. It tries it, and prints the link that adds me to your server.\n"
        "3. Run `baton run`, and leave it running.\n"
        "4. Mention me in a channel.\n"
        "`baton doctor` checks the set-up."
    ),
    "models": (
        "**To give me another model,** run `baton init` on the machine that I run on. It takes a key for Claude, "
        "OpenAI or OpenRouter, a cloud account, or a server such as Ollama. With none, I run SmolLM3-3B on that "
        "machine, which is free, slow, and wrong more often."
    ),
    "import": (
        "**To bring in history,** run `baton import PATH` on the machine that I run on. It reads Slack and Discord "
        "exports, and other assistants' transcripts and memory. With `--workspace terminal` you can ask about it in "
        "the terminal first, and `baton move` later takes Slack or Discord history to your real workspace."
    ),
    "privacy": (
        "**What I keep:** the messages of the channels that I can read, and what you tell me, on the machine or "
        "database that I run on. My model is sent the thread that I am answering and what I look up for it, and "
        "reads new messages where tracking is on. I use a private channel's words only where everyone present could "
        "read them. Deleting a message removes it from my store. `profile` shows what I have learnt about you."
    ),
}

# Only whole messages, in the commonest words, so that these are answered before any model is ready. The model
# recognises other wordings, and reads the same text through `help`.
_ABILITIES = re.compile(
    r"what (?:else )?can (?:you|baton) do(?: for (?:me|us))?|who are you|how do i use (?:you|baton)"
)
_ADDING = re.compile(
    r"how (?:do|can) (?:i|we) (?:add|connect|install|invite|set up|use) (?:you|baton) (?:to|in|on|with) "
    r"(?:my |our |a )?(slack|discord)(?: workspace| server)?"
)
_LONGEST = 100  # characters


def help_line_for(text: str) -> str:
    """The `help` line that answers a message about Baton itself, or nothing."""
    if len(text) > _LONGEST:
        return ""
    words = " ".join(text.casefold().split()).strip(" ?!.")
    if _ABILITIES.fullmatch(words):
        return "help"
    adding = _ADDING.fullmatch(words)
    return f"help {adding[1]}" if adding else ""
