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
those are last quarter's numbers | The timeout is in milliseconds though | we're on Postgres 16, you assumed 12
you've used the prod credentials there | I wanted it in French | That's the old logo | she's the CFO, not the CEO
this throws a KeyError on line 12 | now the tests are red | You left the TODOs in
the second paragraph contradicts the first | it only handles the happy path | there's a typo in the subject line
The totals are off by one | that's for Python 2 | I was asking about the mobile app
I'm talking about the other invoice | where did the footer go? | you cut off halfway through
that endpoint was removed last year | it gives me a 404 | Nope, didn't work | didn't help
this doesn't answer my question | the columns are swapped | Other way round | you have it backwards
You're confusing Anna with Hanna | that makes no sense | are you sure? the docs say 30 days | I don't think that's right
I don't think that flag exists | That can't be the real total | it's spelled Kowalczyk | the deadline is Friday actually
Bob left the company in March, take him off | you made that up | that citation isn't real
Please don't rename my variables | I only wanted the header changed | I needed CSV and this is JSON
read my message again | did you even read the ticket? | you're not listening | we already tried that
I already did that, see above | still no luck | it's still timing out | still seeing the warning
The chart still has no legend | same result | no change, same traceback | You rewrote the whole thing
you added stuff I never wrote | your regex matches empty strings too | Your summary leaves out the budget
the link goes to a blank page | that's only half of the list | there are 14 rows and you counted 12
the tone is way too stiff | this is much too generic | that's a different customer | Not Berlin. Munich.
no no, the staging one | No I meant weekly | should be a POST | that should have gone to Maria
it needs to be UTC, you used local time | use pnpm not npm | correction: the launch is on the 9th
that's not how our billing works | that isn't a valid cron expression | it isn't in that folder
this won't work on Windows | the script crashes when the file is empty | It errors out with permission denied
I get a syntax error when I run that | you skipped step 3 | the last two items are missing | what happened to the intro?
I don't see the changes you mentioned | You're repeating yourself | you just gave me the same code | you did it again
for the third time, no markdown | remember, I said under 200 words | that's over the limit I gave you
go back to the previous version | the first draft was better, restore it | start over | scrap that, it's not even close
ugh no | wrong. | That's out of date | that's deprecated | not true | incorrect, it's 42 | your math is off
check your arithmetic | Double-check that, it looks too high | that number seems off | hmm, that's not the case
you mixed up debit and credit | You put the decimal in the wrong place | wait, you overwrote my config
you shouldn't have emailed them | you weren't supposed to merge it | who told you to change the schema?
why is it in Spanish? | why are you still using the v1 API | it returns None instead of a list
you wrote Monday instead of Sunday | That's Celsius. I need Fahrenheit | we use GitLab, so that won't apply
there's no settings tab in my version | the query counts cancelled orders too, it shouldn't
close, but the dates are in US format | almost, but you dropped the minus sign | thanks, but that's the 2023 policy
I think you misunderstood me | I think you mean the left join | That doesn't match my records
I believe there's an error in the total | I booked business, so that fare can't be correct
I'm sure there were three of us. Could you check again? | There should be two bags on it
I was charged more than you quoted | but you said it was refundable | That's not my reservation
I didn't book that flight | you've got my name wrong | none of these links work | nothing happens when I click it
that made it worse | the indentation is messed up | the output is empty | it's the opposite
That's the Chicago office, I'm in Denver | the function is called fetch_all | you're using the deprecated client
these figures are from the draft budget | hm, that import fails
TypeError: undefined is not a function, after your change | The percentages add up to 110 | you only did the first file
I asked about refunds | no, keep the comments | I need it per month, you did per week
the email is addressed to the wrong person | That's not the latest version | you didn't run the linter
nah that's the test db | it's Jon without an h | there is no Q5 | this is still in English
that command wiped my branch | Your fix introduced a race | the table doesn't render | I never mentioned Kafka
you got it the wrong way around | doesn't work | That's not going to scale, and I told you we have 10M rows
seriously, stop with the bullet points | half of these are duplicates | we moved off Heroku ages ago
it should return a tuple | you're describing v2, we run v3 | I said no dependencies | the sort order is reversed
That isn't what the contract says | you completely missed the point | this is a summary of the wrong doc
the price is 49, not 59 | it's actually on the third floor | not what I meant | Same thing happens
the build is still red | you lost the formatting | no, shorter than that | That answer is outdated
I can't find that option anywhere | why did you add logging everywhere | pretty sure it's the other way
you said Tuesday earlier and now Wednesday | please revert the last change | the dates don't line up with the calendar
that's three sentences, I wanted one | your link is broken | tests fail now
I'm afraid that's not correct, I paid by card | Actually, I requested the evening flight
I think there might be some confusion, I have two bookings | That total seems higher than it should be
this ignores the timezone | it's missing the error handling | the names are in the wrong order
you keep forgetting the prefix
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
that's the one | that's the plan | those are great | It's Friday, so let's ship Monday | the tests are green now
you nailed it | you've been a big help | your version is much clearer | I wanted to ask about invoices too
I was wondering about the mobile app | where did you find that?
our cron job throws a KeyError every night, can you take a look? | I get it now | I get paid monthly | that makes sense
that's not a problem | that isn't necessary | it's not a big deal | that's not bad
I don't think we need tests for this | I don't think so | are you sure you have access? | it doesn't matter
that doesn't surprise me | this won't take long | still there? | still waiting on legal | I still need the slides
it's still early | same for the other file please | same here | we already have a logo | I already sent it, thanks
there's no rush | there's no need to reply | there are 14 rows in the next file | should be good now
should I merge it? | that should do it | it should be ready by noon | use whichever you like
please don't worry about formatting | can you make it a bit shorter? | now in French please | add a footer too
let's go with the second one instead | change of plan, make it Thursday | on second thought, skip the chart
oops, wrong channel | sorry, I meant to send that to Dan | I misread it, you were right | I had the wrong file open
my mistake, it's 443 | the client says the invoice is wrong, draft a reply | find the rows where the date is missing
what happens if the file is empty? | why is the sky blue? | why is Redis faster here? | check the logs when you can
double-check with Priya before sending | go back to the budget question | how do I restore a backup?
remember that we deploy on Tuesdays | thanks, but I'll do it myself | close the ticket | almost done on my side
I think you're right | I think you can skip that | nothing else for now | none of this is urgent
no more errors, thanks! | it works now, no crash | that fixed it | you saved me an hour
you mentioned a cache, how does it work? | you can drop the last column | did you get my file?
Tuesday doesn't work for me | Neither of those times works for me | I don't have the order number
No, I don't want insurance | no thanks, not today | I understand, but is there any way to make an exception?
As I mentioned, it's a family matter, so I'd be grateful | I'd prefer an aisle seat | is that correct?
am I wrong here? | correct me if I'm wrong, but this is O(n)? | tell me what's missing from my draft | not yet
not now, maybe later | yes, not a problem | ok, not ideal but fine | I'm off tomorrow | the office is too cold
that's too kind | that's a different question, but can you help? | try again with the 2024 data as well
write a test that fails on empty input | explain why this is deprecated | I'll start over on my side
she said it didn't work for her last year | the old one was broken anyway | great, and if it fails, retry twice
I didn't know that | I didn't expect that, nice | that's the spirit | the function is great | you're a lifesaver
these figures look good | hm, interesting | can you do the second file too? | I asked about it at standup, no news yet
no, that's fine | I need it by Friday | email it to Jo | That's not my call | you didn't have to, thanks
nah we're good | there is no deadline | this is still useful | the printer doesn't work, who do I call?
I never thought of that | stop me if this is too much | half of the team is out
we moved offices last week, update the signature please | it should work for both, right? | I said I'd review it tonight
the price is fine | it's actually really good | Same time next week? | I can't find my keys lol | why did Rome fall?
pretty sure that's all | please revert to me by Monday | tests pass now | I'm afraid I don't have the id
Actually, could you add a bag? | what does TypeError mean? | it's missing from our wiki, so I'll add it
you keep the original, I'll copy it | ok now break it down by region | sounds right | that's exactly what I meant
if it doesn't work I'll ping you | my code fails on CI, here's the log | nice, that was the bug | let's not overthink it
ah I was looking at the wrong tab | wait, one more thing | No changes needed | I disagree with Tom's plan, help me reply
list common mistakes in cover letters | cool, not what I expected but I like it
"""
