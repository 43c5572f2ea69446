"""Facts to plant in a long investigation. They are model-written. Recall was tuned on MAIN, and never on HELD_BACK.

A row is what someone says, what a colleague asks later, and the word that a right answer must hold.
"""

from typing import NamedTuple


class Fact(NamedTuple):
    kind: str
    statement: str
    question: str
    answer: str  # matches from the start of a word, in any case


def rows(kind, table):
    return [Fact(kind, *row.split(" | ")) for row in table.strip().splitlines()]


MAIN = rows(
    "identifier",
    """
opened PAY-4821 for the double charges btw | which ticket tracks customers being billed twice? | PAY-4821
bisect finished, the leak comes in with 9f3c2ab | what commit introduced the memory leak? | 9f3c2ab
we're holding the kafka client at 3.4.17 for now | what version is our kafka library pinned to? | 3.4.17
heap dumps are in /srv/dumps/oct-incident if anyone wants them | where can I find a heap dump? | oct-incident
only db-replica-07 is lagging, the rest look fine | which replica was falling behind? | db-replica-07
checkout p99 peaked at 8350 ms last night | how slow did checkout get at its worst? | 8350
I turned off fast_cart_v2 and the errors stopped | which flag did we disable to stop the errors? | fast_cart_v2
the admin sidecar listens on 19443, not the usual one | what port do I use for the sidecar? | 19443
timeline so far: https://wiki.example.com/p/77120 | got a link to the incident timeline? | 77120
the bank keeps answering our refunds with E5092 | what error code comes back when a refund fails? | E5092
they allowlisted 203.0.113.88 as our egress | what address does our outbound traffic need to come from? | 203.0.113.88
you can reproduce it every time with order ORD-660145 | which order is the reliable repro? | ORD-660145
my retry fix is up as #7316, needs a review | which PR changes the retries? | 7316
set POOL_DRAIN_SECS or the workers drop requests on exit | what env var makes a worker shut down cleanly? | POOL_DRAIN
counted 14672 duplicate rows in the ledger | how many ledger entries were duplicated? | 14672
last clean snapshot is snap-0b71e4, later ones are corrupt | what snapshot is safe to restore? | snap-0b71e4
the gateway cert runs out on 2027-03-19 | when does the gateway's certificate expire? | 2027-03-19
it's idx_orders_tenant that the planner ignores | which index isn't being used? | idx_orders_tenant
failed webhooks pile up in hooks-dlq-eu | what queue has the undelivered webhooks? | hooks-dlq-eu
our case with the cloud provider is 5530981 | what's the reference for the cloud support request? | 5530981
test_settle_twice fails about one run in ten | which test is the flaky one? | test_settle_twice
bumped the exporter to 6144 MB and it stopped dying | how much memory does the exporter have now? | 6144
the crash is a null deref in invoice_totals.go | what source file does it crash in? | invoice_totals
security wants CVE-2026-31877 patched before we ship | which vulnerability blocks the release? | CVE-2026-31877
load tests should use tenant acme-perf-3, nothing else | what account do I run a load test against? | acme-perf-3
""",
) + rows(
    "plain",
    """
Marisol has the final say on any rollback | who do I need to approve rolling back? | Marisol
so far every complaint has come from Portugal | what country are the affected customers in? | Portugal
we dropped sharding, the auditors would never accept it | who was the obstacle to splitting into shards? | audit
the stalls line up exactly with the antivirus scan | what turned out to coincide with the stalling? | antivirus
please never deploy while payroll is running | during what are deployments off limits? | payroll
the spare hardware token is in the kitchen drawer | where do we keep the backup token? | kitchen
our biggest customer hit by this is a chain of bakeries | what business is the largest affected client in? | baker
I'm out next week, Tobiah covers my pager | who's taking over on call? | Tobiah
the search box only breaks on Hebrew text | which language trips up search? | Hebrew
finance would rather give vouchers than money back | how are we compensating people? | voucher
the rack overheated because a pigeon blocked the vent | why did that rack get so hot? | pigeon
we agreed to postpone the migration until after Easter | when are we migrating? | Easter
the old importer was written by an apprentice who has left | who originally built the importer? | apprentice
ignore the purple line on the latency graph, it's stale | which latency chart colour is misleading? | purple
legal asked us to say disruption in public, never outage | what word do the lawyers want in announcements? | disruption
the scanners lose signal whenever they go in the freezer | where does a scanner drop its connection? | freezer
the postmortem will be held in the Lisbon office | where are we meeting for the postmortem? | Lisbon
thumbnails are the first thing we shed under load | what gets sacrificed first when we're overloaded? | thumbnail
the traffic spike came from a podcast mentioning us | what caused that surge in traffic? | podcast
that vendor ignores email, you have to use their concierge | how do I get the vendor to respond? | concierge
the totals are only wrong for people paying in rupees | what currency gives incorrect totals? | rupee
Ingrid is the only one who understands the tax rules | who should I ask about tax? | Ingrid
the demo got moved because the director has surgery | why was the demo rescheduled? | surgery
receipts fail when the surname has an apostrophe | what character in a name breaks a receipt? | apostrophe
we keep the legacy endpoint alive just for the museum | who still depends on the old endpoint? | museum
""",
)

HELD_BACK = rows(
    "identifier",
    """
filed the missing subtitles as VID-2093 | where's the subtitle bug tracked? | VID-2093
reverting c47d1e8 brought the audio back | which change broke sound? | c47d1e8
the android app has been crashing since 12.8.41 | what release started the android crashes? | 12.8.41
I put the packet captures under /mnt/scratch/edge-pcaps | where did the captured packets end up? | edge-pcaps
enc-gpu-14 has a bad fan so I cordoned it | which machine was taken out over its fan? | enc-gpu-14
we topped out at 48210 viewers during the final | what was our peak audience? | 48210
viewers with lowlat_hls_b on are the ones who buffer | what experiment is behind the buffering? | lowlat_hls_b
metrics moved to port 29107 last sprint | where do I scrape metrics these days? | 29107
failover runbook lives at https://docs.example.org/r/55318 | is there a guide for failing over? | 55318
the licence server rejects old TVs with DRM-6007 | what error do older TVs get? | DRM-6007
the bad requests all come from 198.51.100.42 | which IP is sending the junk requests? | 198.51.100.42
asset AST-908812 is the one that hangs the transcoder | what video makes transcoding freeze? | AST-908812
cache key change is waiting in !4478 | which merge request touches the cache keys? | 4478
without SEGMENT_PREFETCH the player starts really slowly | what setting speeds up player startup? | SEGMENT_PREFETCH
the CDN overage came to $23905 | how much extra did the CDN bill us? | 23905
the last image that boots properly is build-88a0f | which image is known to be good? | build-88a0f
our storage contract ends 2027-08-26 | when is storage up for renewal? | 2027-08-26
the deadlocks are all on watch_progress_v3 | which table keeps deadlocking? | watch_progress_v3
originals get archived to cold-masters-west | what bucket has the original files? | cold-masters-west
the courier gave us RMA 7742019 for the dead disks | what's the return number for those failed disks? | 7742019
it's purge_orphans that eats all the IO at night | which nightly job hammers IO? | purge_orphans
capping bitrate at 5750 kbps got rid of the stutter | what limit did we put on the bitrate? | 5750
the race is somewhere in manifest_writer.rs | what file has the race condition? | manifest_writer
the peering trouble is with AS64511 | which network are we having problems peering with? | AS64511
uploads run as svc-ingest-9, which lacks delete rights | what service account does the uploading? | svc-ingest-9
""",
) + rows(
    "plain",
    """
anything for the press goes through Oluwaseun first | who clears statements to journalists? | Oluwaseun
playback is fine everywhere apart from Uruguay | in which country is playback broken? | Uruguay
we ruled out the cheaper codec over royalties | why aren't we switching codecs? | royalt
the fibre was cut by a tractor, believe it or not | what damaged the fibre line? | tractor
no maintenance while the cricket is on, please | what event must maintenance avoid? | cricket
the test televisions are down in the cellar | where do I find a television to test on? | cellar
the first report came from a dentist | who originally reported this? | dentist
Henrike is taking the encoder work off my hands | who owns the encoder now? | Henrike
captions overlap only when they are in Tamil | which language has overlapping captions? | Tamil
the studio insists on a watermark for every preview | what does the studio require on previews? | watermark
the generator didn't start because it had no coolant | why did the generator fail? | coolant
the redesign is on ice until Thanksgiving | when do we pick the redesign back up? | Thanksgiving
those odd logins were just a university doing research | who was behind the suspicious logins? | universit
compression falls apart on scenes with confetti | what kind of footage compresses badly? | confetti
the board wants the update as a slideshow, not a memo | what format should the board's update take? | slideshow
downloads vanish for people who cross a border by ferry | which travellers lose their downloads? | ferry
the new data centre will be in Tallinn | what city did we pick for the data centre? | Tallinn
if we run short of capacity, documentaries get encoded last | which genre has the lowest encoding priority? | documentar
most who cancelled blamed the autoplay | what's the main reason for cancellations? | autoplay
we can borrow spare servers from the genomics group | who offered to lend us servers? | genomic
the remote stops responding once the screensaver kicks in | what makes the remote go dead? | screensaver
Casimir wrote down the recovery phrase and has it at home | who holds our phrase for recovery? | Casimir
the trial slipped as the partner is going through a merger | why is the trial delayed? | merger
profiles with an emoji in the name never sync | what stops a profile from syncing? | emoji
the low resolution tier stays because the prisons need it | who are we keeping low resolution for? | prison
""",
)

SETS = {"main": MAIN, "held-back": HELD_BACK}
