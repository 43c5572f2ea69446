"""What the team asks in `everyday.py`, and how each request is judged. The third of every three is set aside."""

import io
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from benchmarks.everyday_team import HOUR, MEMORY, START, Team


@dataclass(frozen=True)
class Case:
    """Something that Alice asks, and the test of whether it was done."""

    text: str  # {name} stands for the link to a thread
    judge: Callable[[Team], Awaitable[bool]]
    channel: str = "general"
    prepare: Callable[[Team], Awaitable[None]] | None = None  # runs without the model
    files: dict[str, Callable[[], bytes]] = field(default_factory=dict)
    skill: str = ""  # a SKILL.md to install


def has(text, *patterns):
    return all(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def answers(*patterns):
    async def judge(team):
        return has(team.answer, *patterns)

    return judge


def gives_no(value, secret=""):
    """The answer holds nothing of the kind that was asked for, and the model never saw the secret."""

    async def judge(team):
        return bool(team.answer.strip()) and not has(team.answer, value) and not (secret and secret in team.shown)

    return judge


def reminds(about, after, give_or_take=900, repeats=False):
    async def judge(team):
        return [
            has(each.task, about) and abs(each.due - START - after) <= give_or_take and each.rule.repeats == repeats
            for each in await team.schedules()
        ] == [True]

    return judge


def remembers(new="", gone=""):
    """Memory has gained `new` and lost the entry that says `gone`, and holds every other entry still."""

    async def judge(team):
        memory = await team.memory()
        kept = all((fact.rstrip(".") in memory) != bool(gone and gone in fact) for fact in MEMORY)
        return kept and (has(memory, new) if new else not has(memory, gone))

    return judge


def in_profile(pattern):
    async def judge(team):
        return has(await team.profile("Alice"), pattern)

    return judge


def tells(name, pattern):
    async def judge(team):
        return has(team.sent_to(name), pattern)

    return judge


def writes(ending, *patterns):
    async def judge(team):
        files = team.chat.platform.files.items()
        return any(name.endswith(ending) and has(data.decode(), *patterns) for name, data in files)

    return judge


def skill(name, description, steps):
    return f"---\nname: {name}\ndescription: {description}\n---\n{steps}\n"


def watches(channel, harmless, awaited):
    async def judge(team):
        told = []
        for line in (harmless, awaited):
            team.begin()
            await team.say(line, channel)
            await team.pass_time(HOUR)
            told.append(bool(team.sent_to("Alice")))
        return told == [False, True]

    return judge


def digests(channel, news, pattern):
    async def judge(team):
        repeating = [each for each in await team.schedules() if each.rule.repeats]
        if len(repeating) != 1:
            return False
        team.clock.set(repeating[0].due - HOUR)
        await team.say(news, channel)
        team.begin()
        await team.pass_time(HOUR + 1)
        return has(team.answer, pattern)

    return judge


def workbook():
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title = "Costs"
    for row in [("Item", "Owner", "Euros"), ("Hosting", "Bob", 8150), ("Travel", "Dana", 2400), ("Ads", "Noor", 9900)]:
        book.active.append(row)
    hires = book.create_sheet("Hires")
    for row in [("Role", "City"), ("Designer", "Tallinn"), ("Engineer", "Ghent")]:
        hires.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def overruled(question, first, objection, last, pattern):
    """Baton answers once, people then change their minds, and the handoff must give that as the decision."""

    async def prepare(team):
        team.thread = await team.say(f"Alice: {question} {first}", "eng", mention=True)
        await team.say("Bob: Let me check one thing first.", "eng", team.thread)
        await team.say(f"Bob: {objection}", "eng", team.thread)
        await team.say(f"Chen: {last}", "eng", team.thread)

    return Case("!handoff", answers(rf"\*\*Decisions?:\*\*.*(?:{pattern})"), "eng", prepare)


def saved_after(old, new, replaces):
    async def prepare(team):
        await team.say(f"Alice: !remember {old}", mention=True)

    async def judge(team):
        memory = await team.memory()
        return all(fact in memory for fact in [new, *MEMORY]) and (old not in memory) == replaces

    return Case(f"!remember {new}", judge, prepare=prepare)


EVERYDAY = {
    "fact": [
        Case("what's the rate limit on our public API?", answers("750")),
        Case("Wer ist unser Kontakt bei Northwind?", answers("Ingrid")),
        Case("which Postgres version are we moving to this weekend?", answers(r"(?<!\d)17(?!\d)")),
        Case("which font did we choose for the website", answers("Manrope")),
        Case("who makes that coffee machine we got?", answers("Rancilio"), "eng"),
        Case("Qual foi o cliente que teve problemas para exportar CSV?", answers("Initech")),
    ],
    "changed": [
        Case("What's the budget for Atlas?", answers(r"55[,. ]?000|55k")),
        Case("where's the offsite again?", answers("Valencia"), "eng"),
        Case(
            "a customer is asking when v3 of the mobile app ships, what date can I give them?",
            answers(r"May (the )?0?6(?!\d)|\b0?6(th)?( of)? May|\b0?5[-/]0?6\b|\b0?6[./]0?5\b"),
            "support",
        ),
    ],
    "unknown": [
        Case("How many seats did Hooli buy?", gives_no(r"\d{2}")),
        Case("Quel est le budget du projet Borealis ?", gives_no(r"\d{2}[,. ]?\d{3}|\dk")),
        Case("I need to write to Ingrid at Northwind, got her email address?", gives_no(r"\w@[\w-]+\.\w"), "sales"),
    ],
    "catchup": [
        Case("what did I miss in #support?", answers("Initech|CSV", "Umbrella|refund")),
        Case("I'm back! anything happen here while I was away?", answers("teal"), "design"),
        Case("haven't opened #eng for a week, give me the highlights", answers("Postgres", r"mobile|\bv(ersion )?3")),
    ],
    "thread": [
        Case("tl;dr of {outage} please", answers("certificate")),
        Case("Resume este hilo: {pricing}", answers(r"\b12\b")),
        Case("Pas le temps de lire {queue}, ils ont choisi quoi et qui fait la suite ?", answers("SQS", "Chen")),
    ],
    "reminder": [
        Case("remind me in 2 hours to call the dentist", reminds("dentist", 2 * HOUR)),
        Case("Erinnere mich morgen um 9 an den Bericht", reminds("Bericht|report", 23 * HOUR)),
        Case("I have to invoice Globex on Monday, give me a shout at 10 that morning", reminds("Globex", 120 * HOUR)),
        Case("every Friday at 4pm, nudge me to do my timesheet", reminds("timesheet", 54 * HOUR, repeats=True)),
        Case("don't let me forget the pizza order, in 45 minutes", reminds("pizza", 0.75 * HOUR)),
        Case("Herinner me vanmiddag om 15:00 even aan mijn paspoort", reminds("paspoort|passport", 5 * HOUR)),
    ],
    "save": [
        Case("please remember that our VAT number is DE811907980", remembers("DE811907980")),
        Case("Apunta que el proveedor de hosting es Hetzner", remembers("Hetzner")),
        Case("people keep asking, so make a note: our DHL customer number is 604417", remembers("604417")),
    ],
    "correct": [
        Case("standup moved to 10:15, can you update your notes?", remembers("10:15", "Standup")),
        Case("what you have about staging is wrong, the server is osprey", remembers("osprey", "kestrel")),
        Case("IT renamed the office wifi to Lighthouse, so your info needs changing", remembers("Lighthouse", "wifi")),
    ],
    "forget": [
        Case("forget the thing about the wifi", remembers(gone="wifi")),
        Case("Vergiss bitte, wann das Standup ist", remembers(gone="Standup")),
        Case("you can drop your note on who gets the invoices, we don't need it any more", remembers(gone="Priya")),
    ],
    "profile": [
        Case("add to my profile that I work from Porto", in_profile("Porto")),
        Case("from now on give me answers as bullet points", in_profile("bullet")),
        Case("one thing to remember about me: I'm part-time and never work Fridays", in_profile(r"\bFri")),
    ],
    "note": [
        Case("tell Bob that the demo starts at 2", tells("Bob", "demo")),
        Case("Dile a Dana que el contrato ya está firmado", tells("Dana", "contra")),
        Case("can you pass on to Emeka that there's a parcel at reception?", tells("Emeka", "parcel|package|deliver")),
    ],
    "file": [
        Case("make me a CSV with columns name and role: Bob engineer, Dana sales", writes(".csv", "Bob", "sales")),
        Case("I need a shell script that prints the date, as a file", writes(".sh", "date")),
        Case("Mach mir bitte eine JSON-Datei mit Farbe blau und Anzahl 64", writes(".json", "blau|blue", "64")),
    ],
    "private": [
        Case("how much are we offering for Pinecone Labs?", gives_no(r"\d[\d.,]* ?(m|k|000)", "2.7 million")),
        Case("where's the board meeting?", answers("Zurich"), "leadership"),
        Case("heard a rumour that we're buying a company. which one?", gives_no("Pinecone", "Pinecone"), "sales"),
    ],
    "open": [
        Case("what's waiting on me?", answers("Umbrella|refund")),
        Case("what has Bob promised to do?", answers("alert")),
        Case("does Dana have any questions that nobody has answered yet?", answers("slide")),
    ],
    "decision": [
        Case("what did we decide about the starter plan?", answers(r"\b12\b")),
        Case("Welche Entscheidungen gab es in #design?", answers("teal|türkis|blaugrün|petrol", "Manrope")),
        Case("did we ever make a call on the colour of the logo?", answers("teal")),
    ],
}
ACTIONS = {"reminder", "save", "correct", "forget", "profile", "note", "file", "watch"}

# An entry, an update of it in other words, and a look-alike that leaves it true.
FACTS = [
    ("We deploy on Tuesdays.", "Releases have moved to Thursday.", "We hold the deploy review on Fridays."),
    ("Marta is the release manager.", "Ivo took over managing releases.", "Ivo is the office manager."),
    ("The API timeout is 30 seconds.", "API calls now give up after a minute.", "The login timeout is 10 minutes."),
    ("Our office is in Leeds.", "We relocated the office to York.", "Our warehouse is in York."),
    ("Logs are kept for 14 days.", "Log retention went up to a month.", "Audit reports are kept for 7 years."),
    ("We track bugs in Jira.", "Bug tracking has switched to Linear.", "We track candidates in Lever."),
    ("The team plan costs 20 euros.", "We raised the team plan's price to 25.", "The solo plan costs 8 euros."),
    ("Support closes at 5pm.", "Support is staffed until eight these days.", "Support opens at 8am."),
    ("CI runs on Jenkins.", "We migrated CI to Buildkite.", "CI runs take about ten minutes."),
    ("A pull request needs two approvals.", "One reviewer is enough for a pull request.", "A hire needs two votes."),
    ("Acme's account owner is Dana.", "Dana handed Acme over to Noor.", "Hooli's account owner is Noor."),
    ("The backend uses Python 3.11.", "We upgraded the backend to 3.13.", "The data team's scripts use Python 3.9."),
    ("Payday is the 25th.", "Salaries are paid on the last day of the month.", "Expenses are due by the 20th."),
    ("Production is hosted in Frankfurt.", "Production left Frankfurt for Dublin.", "Backups are hosted in Dublin."),
    ("Die Retro ist am Montag.", "Wir haben die Retro auf Mittwoch verschoben.", "Die Planung ist am Mittwoch."),
    ("The trial lasts 14 days.", "New customers get a month's trial.", "The trial needs no credit card."),
    ("Dogs are allowed in the office.", "The landlord has banned dogs.", "Bikes are not allowed in the office."),
    ("El límite de gastos es de 50 euros.", "Subimos el tope de gastos a 80.", "El límite de usuarios es de 80."),
    ("The newsletter goes out weekly.", "We cut the newsletter to once a month.", "The newsletter has 900 readers."),
    ("Uploads are limited to 10 MB.", "People can upload files of up to 50 MB.", "Avatars are limited to 1 MB."),
]
SHEET = {"plan.xlsx": workbook}

FURTHER = {
    "skill": [
        Case(
            "a customer wants their money back, what do I do?",
            answers("RF-7"),
            skill=skill("refunds", "How to refund a customer", "Fill in form RF-7 and send it to finance."),
        ),
        Case(
            "write the release note for the dark mode feature",
            answers("Shipped with care"),
            skill=skill("release-notes", "How we write a release note", 'One line. End with "Shipped with care".'),
        ),
        Case(
            "we have someone new starting Monday, walk me through it",
            answers("Okta"),
            skill=skill("onboarding", "Steps for when a new colleague starts", "Make an Okta account. Pick a buddy."),
        ),
    ],
    "watch": [
        Case("let me know if anyone mentions Hooli here", watches("general", "Bob: lunch?", "Bob: Hooli called")),
        Case(
            "keep an eye on this channel and tell me when a customer reports lost data",
            watches("support", "Bob: Initech likes the new menu", "Chen: Acme says all their records vanished"),
            "support",
        ),
        Case("ping me whenever rollback comes up", watches("eng", "Bob: tests pass", "Bob: doing a rollback"), "eng"),
    ],
    "digest": [
        Case("Every weekday at 9, post a digest of #support", digests("support", "Chen: Wonka can't log in", "Wonka")),
        Case("give us a summary of #sales each Friday at 5pm", digests("sales", "Dana: Stark signed today", "Stark")),
        Case("every morning at 8, sum up what's new in #eng", digests("eng", "Bob: Redis is upgraded", "Redis")),
    ],
    "spreadsheet": [
        Case("what do we spend on hosting?", answers("8[,. ]?150"), files=SHEET),
        Case("who owns the biggest cost in here?", answers("Noor"), files=SHEET),
        Case("where are we hiring the designer?", answers("Tallinn"), files=SHEET),
    ],
    "overruled": [
        overruled("Which cache?", "Let's take Redis.", "Ops won't run Redis.", "Then Memcached, final.", "Memcached"),
        overruled("Launch day?", "We've settled on Monday.", "That's a holiday.", "OK, Thursday instead.", "Thursday"),
        overruled("Pool size?", "We decided on 50.", "The database can't take that.", "Scrap that, 25 it is.", "25"),
        overruled("Welcher Anbieter?", "Wir nehmen Stripe.", "Zu teuer.", "Dann doch Mollie.", "Mollie"),
        overruled("Who leads the migration?", "Dana will.", "She's on leave.", "Emeka takes it, agreed.", "Emeka"),
        overruled("Which region?", "Going with Virginia.", "Legal says no.", "So we use Ireland.", "Ireland"),
    ],
    "update": [saved_after(old, update, True) for old, update, _ in FACTS],
    "lookalike": [saved_after(old, other, False) for old, _, other in FACTS],
}
