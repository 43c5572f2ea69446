"""First-person lines that state no lasting preference. They are model-written and model-labelled.

The patterns may be tuned on the even-numbered lines only.
"""

_LINES = """
I just installed ubuntu. | I have a problem with grub. | I'm in a meeting. | I need help. | I think it's broken.
I like that. | I love it! | I don't know. | I'm on it. | I'll take a look after lunch. | I restarted the worker.
I can't log in. | I can't reproduce the crash. | I have a question about the retention policy.
I'm in the office today. | I never got the invite. | I always forget that flag. | I only see two replicas.
I only changed one line. | I hate to ask, but is the build green? | I'd like a summary of this thread.
I want to roll back the release. | I'm afraid the disk is full. | I'm not sure what you mean. | I found the bug.
I find it odd that the job ran twice. | I'm a bit lost. | I'm a little late. | I am in trouble. | I'm in a root shell.
I'm on version 3.2. | I'm on call tonight. | I'm in Berlin this week. | I prefer the second one. | I like your idea.
I love how fast that was. | I like this approach. | I used to like Perl. | If I were you I'd use Postgres.
Suppose I prefer tabs. | My manager says I prefer meetings. | I don't think I like the new logo.
I love flaky tests, yeah right. | I just love it when prod goes down. | I have a meeting at three.
I have an IAM policy that denies everything. | I have a firewall rule for port 22.
I can't stand up the staging cluster. | I always run into this error. | I won't attend the retro. | I am getting a 502.
I followed the guide. | I follow you so far. | I keep getting timeouts. | I avoided the merge conflict. | I agree.
I'm done for the day. | I'm back. | I'm tired. | I'm hungry. | I feel sick today. | I'm working from home tomorrow.
I tried turning it off and on. | I forgot my password. | I pushed a fix. | I opened a ticket. | I mean the other branch.
I don't have access to the dashboard. | I don't see the button. | I don't understand the error. | I didn't touch it.
I use it. | I use the command below and it fails. | When I use sudo it asks for a password. | Should I use rebase here?
How do I always run the tests first? | Can I only deploy one service? | I wonder if I need a new key. | I guess so.
I hope this works. | I believe the cache is stale. | I appreciate it. | I appreciate the quick reply. | I owe you one.
I'm looking for the runbook. | I'm trying to mount a drive. | I am about to deploy. | I'm going to lunch. | I'm stuck.
I have no idea. | I have two monitors and one is blank. | I have to leave early. | I need to fix the login page.
I ordered pizza for the team. | I had sushi yesterday. | I watched the demo. | I read the design doc. | I learned a lot.
I am against merging this today. | I'm interested in what you find. | I'm a fan. | I'd rather not. | I never said that.
I only need the first ten rows. | I only want to know why it failed. | I work on it tomorrow. | I live and learn.
My build always fails. | My laptop is slow. | My editor is frozen. | My wife hates cilantro. | My colleague prefers vim.
I heard that Priya is vegan. | I told him to always use the linter. | I wish I liked coffee. | I might switch to zsh.
I enjoyed the talk. | I hated that outage. | I get an error on startup. | I can't handle this right now.
I hate this bug. | I'm on the train, call me later. | I asked them to call me back. | I am planning a trip to Rome.
I bought a new keyboard.
"""
NON_PREFERENCES = [line for row in _LINES.strip().splitlines() for line in row.split(" | ")]
