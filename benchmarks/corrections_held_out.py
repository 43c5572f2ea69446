"""Replies to an answer, in the voice of team chat. Model-written and model-labelled. Never tune the detector on them.

They were written after the detector was frozen, by its author, so they may flatter it.
"""

CORRECTIONS = """
that's the prod config, I need the dev one | no no, the Friday standup | You left out the refunds column
hm, that's off by a factor of 10 | it's Marta, not Martha | we moved off Heroku last year, this won't apply
nah that's not it | you've mixed up the two customers | I wanted bullet points | this throws a KeyError on line 12
Wrong timezone, we're in CET | the total should be 4,310 | I already told you the API is read-only | still broken
That didn't help | you skipped step 3 | No. Use pnpm. | not the whole file, just the diff
that's incorrect, Lee left in May | those are Q2 figures | you made that citation up
Please don't rename my variables | I never said it was urgent | ugh, you did it again
the second command doesn't exist on macOS | That's way too formal | I meant last sprint
you're using the v1 endpoint, we're on v2 | that can't be right, we only have 12 nodes | revert that please
You misunderstood, I want to remove the flag | The link 404s | nope, same stack trace | it's spelled Kubernetes
why did you change the indentation | Read the ticket again, it says opt-in | That's the opposite of what I need
your regex doesn't match the second example | no, in Spanish | As I said, the budget is 5k | this isn't what we agreed
you ignored the part about retries | The deadline is the 14th, not the 4th | that's outdated | tests still fail
I asked for three options and got one | Close, but the header needs to be bold
you keep calling it a bug, it's a feature | That is not true | wrong channel, post it in #ops
You dropped the WHERE clause! | no, Omar is the on-call this week | I don't think that's accurate
it should say "members" | half of these are duplicates | that doesn't answer my question
correction: the launch is in March | You were supposed to keep the old URLs | Not exactly. Only admins can do that.
the summary misses the main decision | stop apologising and fix it | you have the arguments backwards | noooo
Actually our fiscal year starts in February | that made it worse | I said no dependencies | there's a typo in your SQL
Those aren't our prices | you didn't run the linter | this is for Postgres and we use MySQL
"""
OTHERS = """
great, thanks! | no thanks, I'll take it from here | can you make a version for the sales team too? | lgtm
No problem at all | what went wrong in last night's deploy? | nice, that fixed it | oops, I sent you the wrong file
ok and how long would that take? | no, nothing else for today | I'm not the owner, ask Jo | makes sense
sorry, my mistake, it was Thursday | the customer says their invoice is wrong, can you draft a reply? | yep
Is there a way to revert a migration safely? | no blockers from my side | let me try that and get back to you
Can you keep going? | I didn't know that, thanks | not yet, waiting on legal | and the same for Android please
we should be good now | you didn't have to do all that, thank you! | Now translate it to German | 👍
I keep forgetting that shortcut | Dana said the numbers look right | no objections | what does exit code 137 mean?
it works now, not sure why it didn't before | go with option B | could you add a test for the empty case?
No, we haven't tried that yet | I asked the vendor, no reply so far | that's exactly what I meant | cool, closing this
the old one was wrong but yours is right | don't worry about the formatting | How would I undo it if needed?
actually, one more thing: who approves this? | nope, all good | I missed the meeting, what was decided? | love it
staging is down again | Please remind me on Monday | That's not a problem for us | any risks I should know about?
I was wrong about the cache, ignore that | send it to the team | no preference, you pick | ha, fair enough
Which of these is cheaper? | here's the log you asked for | it's fine, leave it | we never got round to that one
thanks, I'll fix the typo on my end | Same for the EU region please
I think Raj broke the build, can you check the commit? | not now, maybe next week | interesting, tell me more
could this be a race condition? | No, it's not in the repo yet | that should be enough | add Kim as a reviewer
I can't open the dashboard, is VPN required? | right, got it | What's the correct way to rotate the key?
done, merged | if that doesn't work I'll ping you | good point, I forgot about that | yes, the first one
the intern deleted the branch, can we recover it? | no hurry on this | summarise the thread for Ana
Still waiting on the vendor, will update | that was quick! | is it too late to change the name?
I agree with all three
"""
