"""Replies to an answer, in the voice of team chat. Model-written and model-labelled; the detector is tuned on these."""

CORRECTIONS = """
no, use the staging bucket | That's wrong. | you forgot the migration | I said Tuesday | nope
it's port 8443, not 443 | wrong repo | That's not what I asked for | You didn't include the totals
still failing with the same error | I meant the EU cluster | that doesn't compile | Again, no semicolons please
It should be 15%. | too long, cut it in half | why did you delete the tests? | the date is wrong
not quite, the limit is per user | stop adding emojis | undo that | No, it's Priya who owns billing
You got the currency wrong | that function doesn't exist | I told you not to touch main | Actually the meeting is at 4
we don't use Jenkins anymore | those numbers don't add up | You're missing the last row | this is the old schema
no that's last year's report | I asked for a table | you're looking at the wrong branch | That link is dead
there is no such flag | that broke the build | You changed the signature, put it back | try again
hmm that doesn't look right | no I want it sorted by date | Same error as before. | you misspelled her name
That isn't the file I sent | Your query returns duplicates | I didn't ask you to refactor it
not that one, the other one
"""
OTHERS = """
no problem | No, thanks | no, that's all | No worries, take your time | thanks, that works
what's wrong with this query? | I think I did something wrong | my bad, I pasted the wrong log
can you also add a chart? | Is it wrong to rebase here? | no rush | not sure yet, let me ask Sam | looks good, ship it
now do the same for Q3 | I forgot my password | the build is failing on main, can you look?
No, I don't have the ticket number | perfect | you're right, I missed that | if you missed anything, tell me
nothing wrong with that | I'll try again tomorrow | thanks again | it should be fine
Customers say the wrong price shows at checkout. Any idea why? | yes please | good catch | not bad at all
Actually, let's also invite Dana | I'm still getting used to this | No need, I did it myself
I said hi to the new hire | how do I undo a commit? | that's not urgent | Could you explain step 2? | no idea
I asked Tom and he agrees | No, go ahead | Why did you pick Postgres? Just curious | we don't use it much but keep it
Actually that's perfect
"""
