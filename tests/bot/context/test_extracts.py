from bot.prompt.summaries.extracts import NOT_WORKED_OUT, extract_points
from bot.transcript.exchanges import Exchange
from storage.conversation.messages import StoredMessage
from storage.conversation.turns import Turn


def points(*lines):
    """Each line is "author> text", and one with a leading @ was put to Baton."""
    said, asked = [], []
    for number, line in enumerate(lines, 1):
        author, text = line.removeprefix("@").split("> ", 1)
        said.append(StoredMessage("W", "C", "T", str(number), author, author, text, number, id=number))
        asked += [number] * line.startswith("@")
    turn = Turn(1, 1, "key", [], asked, [each.id for each in said], 0)
    return extract_points(said[0].text, [Exchange(turn, said)])


def test_people_are_quoted_in_any_language_and_nothing_is_called_a_decision():
    found = points(
        "@ann> Warum ist die Kasse langsam?",
        "bob> Moment. Der Pool auf db-12 ist voll.",
        "ann> Dann erhöhen wir ihn.",
        "bob> Gilt das auch für Staging?",
    )
    assert found.goal == "Warum ist die Kasse langsam?"
    assert found.findings == "“Der Pool auf db-12 ist voll.” (bob)"
    assert [point.text for point in found.decisions] == [NOT_WORKED_OUT]
    assert [(point.text, point.source) for point in found.open_questions] == [("“Gilt das auch für Staging?”", 4)]
    assert "“Dann erhöhen wir ihn.” (ann)" in found.next_step


def test_a_question_is_not_open_once_its_author_has_had_a_reply():
    found = points("@ann> Help", "bob> Where do the logs go on staging?", "cy> bob: to the journal")
    assert [point.text for point in found.open_questions] == [NOT_WORKED_OUT]


def test_a_finding_is_quoted_once():
    found = points("@ann> Help", "bob> It fails because of libssl 3.1", "cy> It fails because of libssl 3.1")
    assert found.findings.count("libssl") == 1
