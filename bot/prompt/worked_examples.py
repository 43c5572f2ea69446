"""Made-up turns that show a small model how to use its tools. Told only in words, it says "done" and calls nothing."""

from dataclasses import dataclass, field
from typing import Any

from storage.conversation.steps import Step, Text, ToolCall, ToolResult, user_step


@dataclass(frozen=True, slots=True)
class WorkedExample:
    """A made-up turn. No entry or message has the number 0, so a model that copies one touches nothing real."""

    asked: str
    answer: str
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    result: str = "Done."
    given: str = ""

    def steps(self, call_id: str) -> list[Step]:
        steps = [user_step(f"{self.given}\n\nKim: {self.asked}".strip())]
        if self.tool:
            steps.append(Step("assistant", [ToolCall(call_id, self.tool, self.arguments)]))
            steps.append(Step("user", [ToolResult(call_id, self.result)]))
        return [*steps, Step("assistant", [Text(self.answer)])]


# An answer in another language names its subject, or the model would copy it for anyone.
EXAMPLES = (
    WorkedExample(
        "Who has the ladder?",
        "Ana has it now. Before that, Raj had it [m0].",
        given="Earlier messages:\n[m0] Raj in #shed, 2 May: I have the ladder\n[m0] Raj in #shed, 9 May: Ana took it",
    ),
    WorkedExample("Let Ana know the van is here", "Sent.", "notify", {"person": "Ana", "text": "The van is here"}),
    WorkedExample(
        "Merk dir, dass das Boot blau ist", "Blaues Boot, gemerkt.", "remember", {"text": "Das Boot ist blau."}
    ),
    WorkedExample(
        "Choir is on Sundays now",
        "Corrected.",
        "correct_fact",
        {"number": 0, "text": "Choir is on Sundays."},
        given="Saved facts:\n#0 Choir is on Fridays.",
    ),
    WorkedExample("Olvida cuándo es el coro", "Olvidé el coro.", "forget_fact", {"fact": "Choir is on Sundays."}),
    WorkedExample(
        "What's new in #garden?",
        "- Ana planted tulips [m0].\n- Raj asks you for a hose [m0].",
        "read_messages",
        {"channel": "garden"},
        '<message ref="m0" author="Ana">I planted tulips</message>\n'
        '<message ref="m0" author="Raj">Kim, can you buy a hose?</message>',
    ),
    WorkedExample("From today, use metric units", "Metric it is.", "add_to_profile", {"text": "Prefers metric units"}),
    WorkedExample(
        "Ricordami domani alle 8 di annaffiare",
        "Ti ricordo di annaffiare.",
        "schedule",
        {"when": "tomorrow 8:00", "task": "Annaffiare"},
    ),
    WorkedExample("A to-do file: buy nails", "Attached.", "write_file", {"name": "todo.txt", "text": "Buy nails"}),
    WorkedExample(
        "Sum up https://chat.example/1",
        "The fence will be green, since red is sold out [m0].",
        given="<reference>Ana: Shall we paint the fence red?</reference>\n\n"
        "Earlier messages:\n[m0] Raj in #shed, 3 May: Red is sold out, so green it is",
    ),
    WorkedExample("Tell me when someone brings up the roof", "Watching for roofs.", "watch_for", {"topic": "the roof"}),
    WorkedExample(
        "Each Monday at 7pm, post the news from #garden",
        "The garden's news is scheduled.",
        "schedule",
        {"when": "every Monday at 7pm", "task": "Read #garden and sum up what is new"},
    ),
    WorkedExample(
        "How do I book the hall?",
        "Call the caretaker.",
        "use_skill",
        {"name": "hall"},
        "<instructions>To book, call the caretaker.</instructions>",
        given="The team's skills:\n- hall: Booking the hall",
    ),
    WorkedExample(
        "What does Raj still owe?",
        "Raj has promised to oil the gate [m0].",
        "list_items",
        {"kind": "open", "person": "Raj"},
        '<result kind="promise" ref="m0" owner="Raj">Oil the gate</result>',
    ),
    WorkedExample(
        "Which decisions were made in #garden?",
        "- The fence will be green [m0].",
        "list_items",
        {"kind": "decision", "person": ""},
        '<result kind="decision" ref="m0" channel="#garden">The fence will be green</result>'
        '<result kind="decision" ref="m0" channel="#choir">We sing on Sundays</result>',
    ),
    WorkedExample("Thanks!", "You're welcome."),
    WorkedExample(
        "Wie teuer war der Zaun?",
        "Zum Zaun weiß ich nichts.",
        given="Earlier messages:\n[m0] Ana in #shed, 4 May: The gate cost 90",
    ),
    WorkedExample(
        "I must lock the shed in an hour, give me a shout",
        "The shed's reminder is set.",
        "schedule",
        {"when": "in 1 hour", "task": "Remind Kim to lock the shed"},
    ),
    WorkedExample(
        "What are we paying for the kiln?",
        "I don't know. I found nothing on the kiln.",
        "search_history",
        {"query": "kiln price"},
        '<message ref="m0" author="Ana">The price of the oven is 90</message>\n[No hit has these words: kiln.]',
    ),
)


def example_steps(tool_names: set[str], expects_call: bool = False) -> list[Step]:
    """The examples that call one of these tools, or none.

    Where a call is expected, only the first of those that call none is shown: the request may be a question after all.
    """
    steps = []
    for number, example in enumerate(EXAMPLES):
        is_plain = not example.tool and (number == 0 or not expects_call)
        if is_plain or example.tool in tool_names:
            steps += example.steps(f"example{number}")
    return steps
