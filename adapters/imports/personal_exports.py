"""The conversations that ChatGPT and Claude let a person download, turned into plain sessions."""

from typing import Any

Json = dict[str, Any]


def as_session(record: Json) -> Json:
    """Turn a conversation of a personal export into a session. Any other record is returned as it is."""
    if "mapping" in record:
        messages = [_from_chatgpt(message) for message in _shown_branch(record) if _is_spoken(message)]
        number = record.get("conversation_id") or record.get("id")
        return {"id": number, "created": record.get("create_time"), "messages": messages}
    if "chat_messages" in record:
        messages = [_from_claude(message) for message in record["chat_messages"]]
        return {"id": record.get("uuid"), "created": record.get("created_at"), "messages": messages}
    return record


def _shown_branch(record: Json) -> list[Json]:
    """The messages of a conversation as it was last shown.

    Edits and retries make a tree. The person last saw the way from its root to `current_node`.
    """
    nodes = dict(record["mapping"])
    branch = []
    at = record.get("current_node") or next(reversed(nodes), None)
    while node := nodes.pop(at, None):  # taking it out also ends a loop of parents
        branch.append(node.get("message"))
        at = node.get("parent")
    return [message for message in reversed(branch) if message]


def _is_spoken(message: Json) -> bool:
    is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    is_to_person = message.get("recipient") in (None, "all")
    has_parts = "parts" in message["content"]  # thoughts and tool output have none
    return message["author"]["role"] in ("user", "assistant") and is_to_person and has_parts and not is_hidden


def _from_chatgpt(message: Json) -> Json:
    # A part is text, the transcript of speech, or a pointer to an image.
    parts = (part.get("text") if isinstance(part, dict) else part for part in message["content"]["parts"])
    content = list(filter(None, parts))
    return {"role": message["author"]["role"], "content": content, "created": message.get("create_time")}


def _from_claude(message: Json) -> Json:
    content = message.get("content") or message.get("text")
    return {"role": message["sender"], "content": content, "created": message.get("created_at")}
