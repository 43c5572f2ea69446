"""`baton manifest`."""

from adapters.slack.manifest import manifest_link, manifest_text


def manifest(*, agent_view: bool = False, link: bool = False) -> None:
    """Print the manifest of the Slack app.

    Parameters
    ----------
    agent_view
        Declare Baton as an agent, with Slack's own status, Stop button and suggested prompts. Slack then bars guests
        from the app, and makes every DM a thread.
    link
        Print a link that opens Slack's "Create an app" dialogue with the manifest filled in.
    """
    print(manifest_link(agent_view) if link else manifest_text(agent_view).rstrip())
