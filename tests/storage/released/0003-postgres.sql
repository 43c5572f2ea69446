CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.approvals (
    id bigint NOT NULL,
    thread_id bigint NOT NULL,
    turn_id bigint NOT NULL,
    budget bigint NOT NULL,
    call_id text NOT NULL,
    person text NOT NULL,
    tool text NOT NULL,
    stage text NOT NULL,
    arguments text NOT NULL,
    "time" double precision NOT NULL
);
CREATE SEQUENCE public.approvals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.approvals_id_seq OWNED BY public.approvals.id;
CREATE TABLE public.assignments (
    thread_id bigint NOT NULL,
    experiment_id bigint NOT NULL,
    arm text NOT NULL,
    "time" double precision NOT NULL
);
CREATE TABLE public.audit_log (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    person text NOT NULL,
    action text NOT NULL,
    key text NOT NULL,
    "time" double precision NOT NULL
);
CREATE SEQUENCE public.audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_log_id_seq OWNED BY public.audit_log.id;
CREATE TABLE public.blobs (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    nature text NOT NULL,
    media_type text NOT NULL,
    note text NOT NULL,
    tokens bigint NOT NULL,
    pages bigint NOT NULL,
    "time" double precision NOT NULL,
    start text NOT NULL,
    extracted text NOT NULL,
    data bytea NOT NULL
);
CREATE SEQUENCE public.blobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.blobs_id_seq OWNED BY public.blobs.id;
CREATE TABLE public.board (
    name text NOT NULL,
    until double precision NOT NULL
);
CREATE TABLE public.calls (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    person text NOT NULL,
    purpose text NOT NULL,
    model text NOT NULL,
    "time" double precision NOT NULL,
    dollars double precision NOT NULL,
    fresh_tokens integer NOT NULL,
    cache_writes integer NOT NULL,
    cache_reads integer NOT NULL,
    output_tokens integer NOT NULL
);
CREATE SEQUENCE public.calls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.calls_id_seq OWNED BY public.calls.id;
CREATE TABLE public.channels (
    workspace text NOT NULL,
    id text NOT NULL,
    name text NOT NULL,
    partner text NOT NULL,
    visibility character varying(16) NOT NULL,
    topic text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.checkpoints (
    id bigint NOT NULL,
    thread_id bigint NOT NULL,
    name text NOT NULL,
    person text NOT NULL,
    effect text NOT NULL,
    "time" double precision NOT NULL,
    snapshot text NOT NULL
);
CREATE SEQUENCE public.checkpoints_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.checkpoints_id_seq OWNED BY public.checkpoints.id;
CREATE TABLE public.correction_labels (
    message bigint NOT NULL,
    kind text NOT NULL
);
CREATE TABLE public.derivations (
    kind text NOT NULL,
    number bigint NOT NULL,
    thread_id bigint NOT NULL
);
CREATE TABLE public.documents (
    path text NOT NULL,
    digest text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.echoes (
    message bigint NOT NULL,
    kind text NOT NULL,
    number bigint NOT NULL
);
CREATE TABLE public.entries (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    kind text NOT NULL,
    owner text NOT NULL,
    text text NOT NULL,
    how text NOT NULL,
    message text NOT NULL,
    link text NOT NULL,
    author_name text NOT NULL,
    added_by text NOT NULL,
    original text NOT NULL,
    author text NOT NULL,
    fingerprint text NOT NULL,
    "time" double precision NOT NULL,
    changed double precision NOT NULL,
    active boolean NOT NULL,
    revision bigint NOT NULL,
    is_instruction boolean DEFAULT false NOT NULL,
    last_day text DEFAULT ''::text NOT NULL,
    ends double precision DEFAULT '0'::double precision NOT NULL
);
CREATE SEQUENCE public.entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.entries_id_seq OWNED BY public.entries.id;
CREATE TABLE public.entry_amendments (
    id bigint NOT NULL,
    entry_id bigint NOT NULL,
    successor bigint NOT NULL,
    seen text NOT NULL,
    text text NOT NULL,
    message bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.entry_amendments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.entry_amendments_id_seq OWNED BY public.entry_amendments.id;
CREATE TABLE public.entry_backers (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    message text NOT NULL,
    link text NOT NULL,
    author text NOT NULL,
    author_name text NOT NULL,
    added_by text NOT NULL,
    how text NOT NULL,
    entry_id bigint NOT NULL,
    "time" double precision NOT NULL
);
CREATE SEQUENCE public.entry_backers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.entry_backers_id_seq OWNED BY public.entry_backers.id;
CREATE TABLE public.entry_changes (
    id bigint NOT NULL,
    entry_id bigint NOT NULL,
    action text NOT NULL,
    actor text NOT NULL,
    text text NOT NULL,
    original text NOT NULL,
    active boolean NOT NULL,
    "time" double precision NOT NULL
);
CREATE SEQUENCE public.entry_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.entry_changes_id_seq OWNED BY public.entry_changes.id;
CREATE TABLE public.experiments (
    id bigint NOT NULL,
    kind text NOT NULL,
    salt text NOT NULL,
    plan text NOT NULL,
    final text NOT NULL,
    assigned bigint NOT NULL,
    started double precision NOT NULL,
    filled double precision NOT NULL,
    stopped double precision NOT NULL
);
CREATE SEQUENCE public.experiments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.experiments_id_seq OWNED BY public.experiments.id;
CREATE TABLE public.inbox (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    key text NOT NULL,
    side boolean NOT NULL,
    "time" double precision NOT NULL,
    failures integer NOT NULL,
    payload text
);
CREATE SEQUENCE public.inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.inbox_id_seq OWNED BY public.inbox.id;
CREATE TABLE public.marks (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.message_index (
    rowid bigint NOT NULL,
    tokens tsvector NOT NULL
);
ALTER TABLE ONLY public.message_index ALTER COLUMN tokens SET STATISTICS 1000;
CREATE TABLE public.message_vectors (
    number bigint NOT NULL,
    vector bytea
);
CREATE TABLE public.messages (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    message text NOT NULL,
    author text NOT NULL,
    author_name text NOT NULL,
    text text NOT NULL,
    voice text NOT NULL,
    withheld text NOT NULL,
    files text NOT NULL,
    "time" double precision NOT NULL,
    from_turn bigint DEFAULT '0'::bigint NOT NULL,
    from_summary bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.messages_id_seq OWNED BY public.messages.id;
CREATE TABLE public.note_terms (
    key bigint NOT NULL,
    number bigint NOT NULL,
    kind text NOT NULL
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    key text NOT NULL,
    side boolean NOT NULL,
    "time" double precision NOT NULL,
    failures integer NOT NULL,
    payload text
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.people (
    workspace text NOT NULL,
    id text NOT NULL,
    name text NOT NULL,
    timezone text NOT NULL,
    is_admin boolean NOT NULL,
    is_outsider boolean NOT NULL,
    roles text NOT NULL
);
CREATE TABLE public.postponed (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    key text NOT NULL,
    side boolean NOT NULL,
    "time" double precision NOT NULL,
    failures integer NOT NULL,
    payload text
);
CREATE SEQUENCE public.postponed_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.postponed_id_seq OWNED BY public.postponed.id;
CREATE TABLE public.profiles (
    workspace text NOT NULL,
    person text NOT NULL,
    reviewed double precision NOT NULL,
    erased double precision NOT NULL,
    reviewed_before double precision NOT NULL,
    due double precision NOT NULL,
    remind double precision NOT NULL,
    wake double precision NOT NULL,
    opened double precision NOT NULL,
    learning boolean NOT NULL,
    told boolean NOT NULL,
    refusals integer NOT NULL,
    shown text NOT NULL
);
CREATE TABLE public.schedules (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    key text NOT NULL,
    person text NOT NULL,
    task text NOT NULL,
    rule text NOT NULL,
    due double precision NOT NULL,
    message text DEFAULT ''::text NOT NULL,
    from_outside boolean DEFAULT false NOT NULL,
    last_thread bigint DEFAULT '0'::bigint NOT NULL,
    quiet_turn bigint DEFAULT '0'::bigint NOT NULL,
    last_run double precision DEFAULT '0'::double precision NOT NULL
);
CREATE SEQUENCE public.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.schedules_id_seq OWNED BY public.schedules.id;
CREATE TABLE public.shelf_files (
    workspace text NOT NULL,
    kind text NOT NULL,
    owner text NOT NULL,
    stamp text NOT NULL
);
CREATE TABLE public.shrinkings (
    id bigint NOT NULL,
    thread_id bigint NOT NULL,
    tokens_before bigint NOT NULL,
    tokens_after bigint NOT NULL,
    kind text NOT NULL,
    "time" double precision NOT NULL,
    retained double precision NOT NULL
);
CREATE SEQUENCE public.shrinkings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.shrinkings_id_seq OWNED BY public.shrinkings.id;
CREATE TABLE public.sightings (
    id bigint NOT NULL,
    workspace text NOT NULL,
    person text NOT NULL,
    topic text NOT NULL,
    value text NOT NULL,
    text text NOT NULL,
    kind text NOT NULL,
    session text NOT NULL,
    said bigint NOT NULL,
    entry_id bigint NOT NULL,
    "time" double precision NOT NULL,
    quote text DEFAULT ''::text NOT NULL,
    agrees text DEFAULT ''::text NOT NULL,
    contradicts text DEFAULT ''::text NOT NULL
);
CREATE SEQUENCE public.sightings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sightings_id_seq OWNED BY public.sightings.id;
CREATE TABLE public.signals (
    id bigint NOT NULL,
    thread_id bigint NOT NULL,
    turn_id bigint NOT NULL,
    kind text NOT NULL,
    person text NOT NULL,
    "time" double precision NOT NULL
);
CREATE SEQUENCE public.signals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.signals_id_seq OWNED BY public.signals.id;
CREATE TABLE public.skill_versions (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    name text NOT NULL,
    person text NOT NULL,
    stage text NOT NULL,
    owner text NOT NULL,
    approver text NOT NULL,
    "time" double precision NOT NULL,
    sources text NOT NULL,
    repeats text NOT NULL,
    text text NOT NULL
);
CREATE SEQUENCE public.skill_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.skill_versions_id_seq OWNED BY public.skill_versions.id;
CREATE TABLE public.spending (
    key text NOT NULL,
    dollars double precision NOT NULL
);
CREATE TABLE public.subtasks (
    id bigint NOT NULL,
    thread_id bigint NOT NULL,
    turn_id bigint NOT NULL,
    call_id text NOT NULL,
    root text NOT NULL,
    kind text NOT NULL,
    task text NOT NULL,
    binding text NOT NULL,
    container text NOT NULL,
    ending text NOT NULL,
    result text NOT NULL,
    "time" double precision NOT NULL,
    dollars double precision NOT NULL,
    steps text NOT NULL
);
CREATE SEQUENCE public.subtasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.subtasks_id_seq OWNED BY public.subtasks.id;
CREATE TABLE public.summaries (
    id bigint NOT NULL,
    thread_id bigint NOT NULL,
    chain bigint NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    carried text NOT NULL,
    source text NOT NULL,
    facts text NOT NULL,
    findings text NOT NULL,
    turns text NOT NULL,
    "time" double precision NOT NULL,
    retained double precision NOT NULL
);
CREATE SEQUENCE public.summaries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.summaries_id_seq OWNED BY public.summaries.id;
CREATE TABLE public.threads (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    title text NOT NULL,
    goal text NOT NULL,
    state text NOT NULL,
    result text NOT NULL,
    floor text NOT NULL,
    opener bigint NOT NULL,
    heard bigint NOT NULL,
    session bigint NOT NULL,
    continues bigint NOT NULL,
    continued bigint NOT NULL,
    claim bigint NOT NULL,
    active double precision NOT NULL,
    muted boolean NOT NULL,
    writers text NOT NULL,
    context text NOT NULL,
    result_by text DEFAULT ''::text NOT NULL,
    result_from text DEFAULT ''::text NOT NULL
);
CREATE SEQUENCE public.threads_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.threads_id_seq OWNED BY public.threads.id;
CREATE TABLE public.traits (
    id bigint NOT NULL,
    entry_id bigint NOT NULL,
    workspace text NOT NULL,
    person text NOT NULL,
    topic text NOT NULL,
    value text NOT NULL,
    is_phase boolean NOT NULL,
    last_seen double precision NOT NULL
);
CREATE SEQUENCE public.traits_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.traits_id_seq OWNED BY public.traits.id;
CREATE TABLE public.transcripts (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    thread text NOT NULL,
    session text NOT NULL,
    opening text NOT NULL,
    digests text NOT NULL,
    "time" double precision NOT NULL,
    steps text NOT NULL
);
CREATE SEQUENCE public.transcripts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.transcripts_id_seq OWNED BY public.transcripts.id;
CREATE TABLE public.turns (
    id bigint NOT NULL,
    thread_id bigint NOT NULL,
    session bigint NOT NULL,
    key text NOT NULL,
    outcome text NOT NULL,
    echo text NOT NULL,
    "time" double precision NOT NULL,
    askers text NOT NULL,
    asked text NOT NULL,
    messages text NOT NULL,
    notes text NOT NULL,
    drawn text NOT NULL,
    steps text NOT NULL
);
CREATE SEQUENCE public.turns_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.turns_id_seq OWNED BY public.turns.id;
CREATE TABLE public.watches (
    id bigint NOT NULL,
    workspace text NOT NULL,
    channel text NOT NULL,
    person text NOT NULL,
    text text NOT NULL,
    is_literal boolean NOT NULL,
    "time" double precision NOT NULL,
    paused_until double precision NOT NULL,
    cancelled double precision NOT NULL,
    seen bigint NOT NULL,
    failures bigint NOT NULL
);
CREATE SEQUENCE public.watches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.watches_id_seq OWNED BY public.watches.id;
ALTER TABLE ONLY public.approvals ALTER COLUMN id SET DEFAULT nextval('public.approvals_id_seq'::regclass);
ALTER TABLE ONLY public.audit_log ALTER COLUMN id SET DEFAULT nextval('public.audit_log_id_seq'::regclass);
ALTER TABLE ONLY public.blobs ALTER COLUMN id SET DEFAULT nextval('public.blobs_id_seq'::regclass);
ALTER TABLE ONLY public.calls ALTER COLUMN id SET DEFAULT nextval('public.calls_id_seq'::regclass);
ALTER TABLE ONLY public.checkpoints ALTER COLUMN id SET DEFAULT nextval('public.checkpoints_id_seq'::regclass);
ALTER TABLE ONLY public.entries ALTER COLUMN id SET DEFAULT nextval('public.entries_id_seq'::regclass);
ALTER TABLE ONLY public.entry_amendments ALTER COLUMN id SET DEFAULT nextval('public.entry_amendments_id_seq'::regclass);
ALTER TABLE ONLY public.entry_backers ALTER COLUMN id SET DEFAULT nextval('public.entry_backers_id_seq'::regclass);
ALTER TABLE ONLY public.entry_changes ALTER COLUMN id SET DEFAULT nextval('public.entry_changes_id_seq'::regclass);
ALTER TABLE ONLY public.experiments ALTER COLUMN id SET DEFAULT nextval('public.experiments_id_seq'::regclass);
ALTER TABLE ONLY public.inbox ALTER COLUMN id SET DEFAULT nextval('public.inbox_id_seq'::regclass);
ALTER TABLE ONLY public.messages ALTER COLUMN id SET DEFAULT nextval('public.messages_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.postponed ALTER COLUMN id SET DEFAULT nextval('public.postponed_id_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN id SET DEFAULT nextval('public.schedules_id_seq'::regclass);
ALTER TABLE ONLY public.shrinkings ALTER COLUMN id SET DEFAULT nextval('public.shrinkings_id_seq'::regclass);
ALTER TABLE ONLY public.sightings ALTER COLUMN id SET DEFAULT nextval('public.sightings_id_seq'::regclass);
ALTER TABLE ONLY public.signals ALTER COLUMN id SET DEFAULT nextval('public.signals_id_seq'::regclass);
ALTER TABLE ONLY public.skill_versions ALTER COLUMN id SET DEFAULT nextval('public.skill_versions_id_seq'::regclass);
ALTER TABLE ONLY public.subtasks ALTER COLUMN id SET DEFAULT nextval('public.subtasks_id_seq'::regclass);
ALTER TABLE ONLY public.summaries ALTER COLUMN id SET DEFAULT nextval('public.summaries_id_seq'::regclass);
ALTER TABLE ONLY public.threads ALTER COLUMN id SET DEFAULT nextval('public.threads_id_seq'::regclass);
ALTER TABLE ONLY public.traits ALTER COLUMN id SET DEFAULT nextval('public.traits_id_seq'::regclass);
ALTER TABLE ONLY public.transcripts ALTER COLUMN id SET DEFAULT nextval('public.transcripts_id_seq'::regclass);
ALTER TABLE ONLY public.turns ALTER COLUMN id SET DEFAULT nextval('public.turns_id_seq'::regclass);
ALTER TABLE ONLY public.watches ALTER COLUMN id SET DEFAULT nextval('public.watches_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0003');
INSERT INTO public.approvals VALUES (1, 5, 9, 40000, 'toolu_20_0', 'UBOB', 'notes__write', 'done', '{"text":"zqargument"}', 1798777788.404332);
INSERT INTO public.assignments VALUES (1, 1, 'refresh off', 1798777787.3185468);
INSERT INTO public.assignments VALUES (2, 1, 'refresh on', 1798777787.6947792);
INSERT INTO public.assignments VALUES (3, 1, 'refresh off', 1798777788.1264036);
INSERT INTO public.assignments VALUES (4, 1, 'refresh on', 1798777788.2130613);
INSERT INTO public.assignments VALUES (5, 1, 'refresh off', 1798777788.3130436);
INSERT INTO public.assignments VALUES (6, 1, 'refresh off', 1798777788.7264378);
INSERT INTO public.audit_log VALUES (1, 'T1', 'C1', 'UALICE', 'command remember', 'T1/C1/757fed4d65bd4b3594630939103f2839', 1798777787.217857);
INSERT INTO public.audit_log VALUES (2, 'T1', 'C1', 'UALICE', 'command profile add', 'T1/C1/cef24a11da0a45e889119bdd5fb0a557', 1798777787.300585);
INSERT INTO public.audit_log VALUES (3, 'T1', 'C1', 'UALICE', 'command done', 'T1/C1/1798777787.388020', 1798777787.4215412);
INSERT INTO public.audit_log VALUES (4, 'T1', 'C1', 'UBOB', 'command remember', 'T1/C1/8a6231090f7a4d8b9bcbfce3468dee7e', 1798777787.651337);
INSERT INTO public.audit_log VALUES (5, 'T1', 'C1', 'U00000003', 'command remember', 'T1/C1/b5fb529143af4c25a0a8de738a2e9f51', 1798777787.6784976);
INSERT INTO public.audit_log VALUES (6, 'T1', 'C1', 'UBOB', 'command checkpoint', 'T1/C1/1798777787.890617', 1798777787.9055219);
INSERT INTO public.audit_log VALUES (7, 'T1', 'C1', 'UALICE', 'command handoff', 'T1/C1/1798777787.915036', 1798777787.9529696);
INSERT INTO public.audit_log VALUES (8, 'T1', 'C1', 'UBOB', 'command watch', 'T1/C1/6d993fcc56454648a09ee5fbd3c32d47', 1798777788.2955325);
INSERT INTO public.audit_log VALUES (9, 'T1', 'C1', 'UBOB', 'command approve 1', 'T1/C1/b9417484fdd442d2bc35a15643a88122', 1798777788.4728377);
INSERT INTO public.audit_log VALUES (10, 'T1', 'C1', 'UBOB', 'command done', 'T1/C1/1798777788.507837', 1798777788.531144);
INSERT INTO public.audit_log VALUES (11, 'T1', 'C1', 'UBOB', 'command remember', 'T1/C1/090d84adc72f4d3f8056f12f3d1733bc', 1798777788.6208658);
INSERT INTO public.audit_log VALUES (12, 'T1', 'C1', 'UBOB', 'command profile add', 'T1/C1/b4e7504e43874afda3904a140e505166', 1798777788.6745827);
INSERT INTO public.audit_log VALUES (13, 'T1', 'C1', 'UBOB', 'command schedule', 'T1/C1/1798777788.686306', 1798777788.7009459);
INSERT INTO public.audit_log VALUES (14, 'T1', 'DBOB', 'UBOB', 'command remember', 'T1/DBOB/1798777788.760793', 1798777788.7897537);
INSERT INTO public.audit_log VALUES (15, 'T1', 'C1', 'UALICE', 'command mute channel', 'T1/C1/acebbc52a5aa437ea10ad78d17d5bb33', 1798777788.9115458);
INSERT INTO public.audit_log VALUES (16, 'T1', 'C1', 'UALICE', 'command schedule', 'T1/C1/07ee6d2faee74906a288e30e72d4f3d7', 1798777788.9412904);
INSERT INTO public.audit_log VALUES (17, 'T1', 'C1', 'UALICE', 'command schedule', 'T1/C1/aee8089246b441a1997826adc23aac6d', 1798777788.9677258);
INSERT INTO public.audit_log VALUES (18, 'T1', 'C1', 'UALICE', 'command schedule cancel 3', 'T1/C1/8065e13b84eb4325b0b6c6afbf3086f8', 1798777788.995821);
INSERT INTO public.blobs VALUES (1, 'T1', 'C1', '1798777787.749581/F00000000', 'zqname.log', 'text', 'text/plain', '', 10, 0, 1798777787.7590632, 'zqfile is full', '', '\x7a7166696c652069732066756c6c');
INSERT INTO public.blobs VALUES (2, 'T1', 'DBOB', '1798777788.711051/F00000001', 'a.txt', 'text', 'text/plain', '', 9, 0, 1798777788.720463, 'zqdirectfile', '', '\x7a7164697265637466696c65');
INSERT INTO public.board VALUES ('reaction/C1/1798777787.470100/pushpin/True/UBOB', 1798777847.4987442);
INSERT INTO public.board VALUES ('reaction/C1/1798777787.470100/pushpin/True', 1798777847.4987442);
INSERT INTO public.board VALUES ('reaction/C1/1798777787.791391/-1/True/UBOB', 1798777847.8152542);
INSERT INTO public.board VALUES ('reaction/C1/1798777787.791391/-1/True', 1798777847.8152542);
INSERT INTO public.board VALUES ('reaction/C1/1798777788.042124/pushpin/True/UALICE', 1798777848.0552785);
INSERT INTO public.board VALUES ('reaction/C1/1798777788.042124/pushpin/True', 1798777848.0552785);
INSERT INTO public.calls VALUES (1, 'T1', 'C1', '', 'UALICE', 'memory', 'claude-haiku-5-5', 1798777787.2220454, 0.0001591, 366, 0, 0, 245);
INSERT INTO public.calls VALUES (2, 'T1', 'C1', '1798777787.303447', 'UALICE', 'turn', 'claude-sonnet-5-6', 1798777787.354854, 0.0046475, 0, 1823, 0, 9);
INSERT INTO public.calls VALUES (3, 'T1', 'C1', '1798777787.303447', 'UALICE', 'result', 'claude-haiku-5-5', 1798777787.4072711, 7.5e-05, 320, 0, 0, 86);
INSERT INTO public.calls VALUES (4, 'T1', 'C1', '1798777787.470100', 'UBOB', 'memory', 'claude-haiku-5-5', 1798777787.5513752, 0.000159, 365, 0, 0, 245);
INSERT INTO public.calls VALUES (5, 'T1', 'C1', '1798777787.470100', 'UBOB', 'memory', 'claude-haiku-5-5', 1798777787.5757911, 0.0001383, 603, 0, 0, 156);
INSERT INTO public.calls VALUES (6, 'T1', 'C1', '1798777787.687242', 'UALICE', 'turn', 'claude-sonnet-5-6', 1798777787.7095232, 0.0008509000000000001, 0, 167, 1717, 9);
INSERT INTO public.calls VALUES (7, 'T1', 'C1', '1798777787.687242', 'UBOB', 'turn', 'claude-sonnet-5-6', 1798777787.7846632, 0.0008292999999999999, 0, 117, 1884, 16);
INSERT INTO public.calls VALUES (8, 'T1', 'C1', '1798777787.687242', 'UALICE', 'turn', 'claude-sonnet-5-6', 1798777787.8700595, 0.0007827, 0, 73, 2001, 20);
INSERT INTO public.calls VALUES (9, 'T1', 'C1', '1798777787.687242', 'UALICE', 'handoff', 'claude-haiku-5-5', 1798777787.928781, 0.00010140000000000001, 404, 0, 0, 122);
INSERT INTO public.calls VALUES (10, 'T1', 'C1', '1798777787.687242', 'UALICE', 'corrections', 'claude-haiku-5-5', 1798777787.9748578, 2.3100000000000002e-05, 171, 0, 0, 12);
INSERT INTO public.calls VALUES (11, 'T1', 'C1', '1798777787.687242', 'UALICE', 'turn', 'claude-sonnet-5-6', 1798777788.0212524, 0.0016427, 0, 479, 1776, 9);
INSERT INTO public.calls VALUES (12, 'T1', 'C1', '1798777788.042124', 'UALICE', 'memory', 'claude-haiku-5-5', 1798777788.0855072, 0.00015930000000000002, 368, 0, 0, 245);
INSERT INTO public.calls VALUES (13, 'T1', 'C1', '1798777788.042124', 'UALICE', 'memory', 'claude-haiku-5-5', 1798777788.1072035, 4.93e-05, 268, 0, 0, 45);
INSERT INTO public.calls VALUES (14, 'T1', 'C2', '1798777788.115232', 'UALICE', 'turn', 'claude-sonnet-5-6', 1798777788.1477613, 0.0009934000000000002, 0, 156, 1717, 26);
INSERT INTO public.calls VALUES (15, 'T1', 'C2', '1798777788.115232', 'UALICE', 'turn', 'claude-sonnet-5-6', 1798777788.1745436, 0.0012320999999999999, 0, 299, 1873, 11);
INSERT INTO public.calls VALUES (16, 'T1', 'C1', '1798777788.205540', 'UALICE', 'turn', 'claude-sonnet-5-6', 1798777788.228144, 0.0010459, 0, 201, 1717, 20);
INSERT INTO public.calls VALUES (17, 'T1', 'C1', '1798777788.306116', 'UBOB', 'turn', 'claude-sonnet-5-6', 1798777788.3266304, 0.0009127, 0, 97, 1801, 31);
INSERT INTO public.calls VALUES (18, 'T1', 'C1', '1798777788.306116', 'UBOB', 'subtask', 'claude-sonnet-5-6', 1798777788.3433213, 0.00211, 1010, 0, 0, 9);
INSERT INTO public.calls VALUES (19, 'T1', 'C1', '1798777788.306116', 'UBOB', 'turn', 'claude-sonnet-5-6', 1798777788.3511689, 0.0006296, 0, 68, 1898, 8);
INSERT INTO public.calls VALUES (20, 'T1', 'C1', '1798777788.306116', 'UBOB', 'turn', 'claude-sonnet-5-6', 1798777788.4005456, 0.0007907000000000001, 0, 63, 1966, 24);
INSERT INTO public.calls VALUES (21, 'T1', 'C1', '1798777788.306116', 'UBOB', 'turn', 'claude-sonnet-5-6', 1798777788.4154127, 0.0007208, 0, 86, 2029, 10);
INSERT INTO public.calls VALUES (22, 'T1', 'C1', '1798777788.306116', 'UBOB', 'turn', 'claude-sonnet-5-6', 1798777788.4870796, 0.000733, 0, 84, 2115, 10);
INSERT INTO public.calls VALUES (23, 'T1', 'C1', '1798777788.306116', 'UBOB', 'result', 'claude-haiku-5-5', 1798777788.5222983, 8.35e-05, 405, 0, 0, 86);
INSERT INTO public.calls VALUES (24, 'T1', 'C1', '1798777788.306116', 'UBOB', 'corrections', 'claude-haiku-5-5', 1798777788.5428047, 1.98e-05, 138, 0, 0, 12);
INSERT INTO public.calls VALUES (25, 'T1', 'C1', '', 'UBOB', 'memory', 'claude-haiku-5-5', 1798777788.6148584, 0.0001592, 367, 0, 0, 245);
INSERT INTO public.calls VALUES (26, 'T1', 'C1', '', 'UBOB', 'memory', 'claude-haiku-5-5', 1798777788.6332383, 5.0700000000000006e-05, 282, 0, 0, 45);
INSERT INTO public.calls VALUES (27, 'T1', 'DBOB', '', 'UBOB', 'turn', 'claude-sonnet-5-6', 1798777788.7430956, 0.0009234000000000001, 0, 188, 1717, 11);
INSERT INTO public.calls VALUES (28, 'T1', 'DBOB', '', 'UBOB', 'memory', 'claude-haiku-5-5', 1798777788.7868085, 0.0001591, 366, 0, 0, 245);
INSERT INTO public.channels VALUES ('T1', 'C1', 'general', '', 'open', '');
INSERT INTO public.channels VALUES ('T1', 'C2', 'ops', '', 'open', 'Deploys & alerts');
INSERT INTO public.channels VALUES ('T1', 'CPRIV', 'leads', '', 'private', '');
INSERT INTO public.channels VALUES ('T1', 'CEXT', 'vendor', '', 'external', '');
INSERT INTO public.channels VALUES ('T1', 'DALICE', '', 'UALICE', 'direct', '');
INSERT INTO public.channels VALUES ('T1', 'DBOB', '', 'UBOB', 'direct', '');
INSERT INTO public.channels VALUES ('T1', 'import-9816352ec901', 'runs', '', 'private', '');
INSERT INTO public.checkpoints VALUES (1, 2, 'zqcheckpoint', 'UBOB', '', 1798777787.8971717, '{"context":{"turns":[2,3,4],"summary":0,"memory":[1,3],"ledger":[1],"partial":false,"memory_time":1798777787.864064,"reset_at":[2,0],"digest":"444a89bdb3a98ff567cdff025f7906e60fe26a1bde6c9f9cafdcdd25fc0959a0","length":5,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":2094,"estimate":3304,"scale":0.6277239709443099,"messages":7,"compressions":0,"preparing":false,"refresh":{"goal":4,"rules":[],"corrections":[],"summary":0,"turns":3,"tokens":1893,"refreshed":0,"counted_from":2,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh on","until":1799382587.6947792}},"heard":9,"last":10,"hidden":[],"entries":[]}');
INSERT INTO public.checkpoints VALUES (2, 2, 'before handoff', '', '', 1798777787.9376302, '{"context":{"turns":[2,3,4],"summary":0,"memory":[1,3],"ledger":[1],"partial":false,"memory_time":1798777787.864064,"reset_at":[2,0],"digest":"444a89bdb3a98ff567cdff025f7906e60fe26a1bde6c9f9cafdcdd25fc0959a0","length":5,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":2094,"estimate":3304,"scale":0.6277239709443099,"messages":7,"compressions":0,"preparing":false,"refresh":{"goal":4,"rules":[],"corrections":[],"summary":0,"turns":3,"tokens":1893,"refreshed":0,"counted_from":2,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh on","until":1799382587.6947792}},"heard":9,"last":10,"hidden":[],"entries":[]}');
INSERT INTO public.checkpoints VALUES (3, 5, 'before notes__write', '', 'notes__write was run (request #1)', 1798777788.451551, '{"context":{"turns":[8,9],"summary":0,"memory":[1,3,4],"ledger":[1],"partial":false,"memory_time":1798777788.395682,"reset_at":[8,0],"digest":"5e5accb06d591e65f722d67039a0ec0fe919499defd52c9c411c67fdcd77d0e6","length":7,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":2125,"estimate":3375,"scale":0.6266666666666667,"messages":4,"compressions":0,"preparing":false,"refresh":{"goal":19,"rules":[],"corrections":[],"summary":0,"turns":2,"tokens":1974,"refreshed":0,"counted_from":8,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh off","until":1799382588.3130436}},"heard":21,"last":22,"hidden":[],"entries":[]}');
INSERT INTO public.correction_labels VALUES (7, '');
INSERT INTO public.correction_labels VALUES (9, '');
INSERT INTO public.correction_labels VALUES (21, '');
INSERT INTO public.derivations VALUES ('entry', 4, 3);
INSERT INTO public.derivations VALUES ('message', 1, 3);
INSERT INTO public.derivations VALUES ('message', 3, 3);
INSERT INTO public.derivations VALUES ('message', 4, 3);
INSERT INTO public.derivations VALUES ('message', 14, 3);
INSERT INTO public.derivations VALUES ('entry', 1, 5);
INSERT INTO public.derivations VALUES ('entry', 3, 5);
INSERT INTO public.derivations VALUES ('entry', 4, 5);
INSERT INTO public.echoes VALUES (17, 'summaries', 4);
INSERT INTO public.echoes VALUES (17, 'answer', 7);
INSERT INTO public.echoes VALUES (17, 'post', 18);
INSERT INTO public.echoes VALUES (17, 'result', 4);
INSERT INTO public.entries VALUES (1, 'T1', 'C1', '', 'memory', '', 'the staging port is 6543', 'command', '', '', 'alice', 'UALICE', '', 'UALICE', '4ebbaedb3c23341917bcaae9fe9df910', 1798777787.1628454, 1798777787.1631532, true, 1, true, '', 0);
INSERT INTO public.entries VALUES (2, 'T1', 'C1', '', 'profile', 'UALICE', 'prefers metric units', 'command', '', '', '', 'UALICE', '', '', '811c85e17d22d32c690fa53ceac505d9', 1798777787.2791142, 1798777787.2791142, true, 2, false, '', 0);
INSERT INTO public.entries VALUES (3, 'T1', 'C1', '1798777787.470100', 'memory', '', 'Deploys are on Tuesday', 'pin', '1798777787.470100', 'https://example.slack.com/archives/C1/p1798777787470100', 'alice', 'UBOB', '', 'UALICE', '7f9968247ddbedbc96873a2ca83977ab', 1798777787.4701, 1798777787.5173435, true, 3, true, '', 0);
INSERT INTO public.entries VALUES (4, 'T1', 'C1', '1798777788.042124', 'memory', '', 'The zqpinned key rotates monthly', 'pin', '1798777788.042124', 'https://example.slack.com/archives/C1/p1798777788042124', 'bob', 'UALICE', '', 'UBOB', 'eed600f01d6569258329b7bada8dbfa5', 1798777788.042124, 1798777788.0635061, true, 4, true, '', 0);
INSERT INTO public.entries VALUES (5, 'T1', 'C1', '1798777788.306116', 'profile', 'UBOB', 'I live in Lisbon', 'stated', '1798777788.306116', 'https://example.slack.com/archives/C1/p1798777788306116', '', '', '', 'UBOB', '8206420beabb1ecff85a20c9fd999028', 1798777788.3130436, 1798777788.5498524, true, 5, false, '', 0);
INSERT INTO public.entries VALUES (6, 'T1', 'C1', '', 'memory', '', 'the zqentry vault is in Oslo', 'command', '', '', 'bob', 'UBOB', '', 'UBOB', '28024b56b5dd3fd30b9b5c067a5fca25', 1798777788.5929828, 1798777788.593183, true, 6, true, '', 0);
INSERT INTO public.entries VALUES (7, 'T1', 'C1', '', 'profile', 'UBOB', 'likes zqprofile', 'command', '', '', '', 'UBOB', '', '', 'f0ae0fa59349f7d6b9e535aaa09ba5a2', 1798777788.6566107, 1798777788.6566107, true, 7, false, '', 0);
INSERT INTO public.entries VALUES (8, 'T1', 'DBOB', '', 'memory', 'DBOB', 'my zqprivate locker is 12', 'command', '1798777788.760793', 'https://example.slack.com/archives/DBOB/p1798777788760793', 'bob', 'UBOB', '', 'UBOB', 'ea609a8de76e34d69ae5be687084bbfb', 1798777788.760793, 1798777788.7661848, true, 8, true, '', 0);
INSERT INTO public.entry_amendments VALUES (1, 3, 0, '7f9968247ddbedbc96873a2ca83977ab', 'Deploys are on Wednesday', 0);
INSERT INTO public.entry_backers VALUES (1, 'T1', 'C1', '', '', '', 'UBOB', 'bob', 'UBOB', 'command', 1, 1798777787.642868);
INSERT INTO public.entry_backers VALUES (2, 'T1', 'C1', '', '', '', 'U00000003', 'carol', 'U00000003', 'command', 1, 1798777787.6714823);
INSERT INTO public.entry_changes VALUES (1, 1, 'added', 'UALICE', 'the staging port is 6543', '', true, 1798777787.1631532);
INSERT INTO public.entry_changes VALUES (2, 2, 'added', 'UALICE', 'prefers metric units', '', true, 1798777787.2791142);
INSERT INTO public.entry_changes VALUES (3, 3, 'added', 'UBOB', 'Deploys are on Tuesday', '', true, 1798777787.5173435);
INSERT INTO public.entry_changes VALUES (4, 4, 'added', 'UALICE', 'The zqpinned key rotates monthly', '', true, 1798777788.0635061);
INSERT INTO public.entry_changes VALUES (5, 5, 'learnt', 'model', 'I live in Lisbon', '', true, 1798777788.5498524);
INSERT INTO public.entry_changes VALUES (6, 6, 'added', 'UBOB', 'the zqentry vault is in Oslo', '', true, 1798777788.593183);
INSERT INTO public.entry_changes VALUES (7, 7, 'added', 'UBOB', 'likes zqprofile', '', true, 1798777788.6566107);
INSERT INTO public.entry_changes VALUES (8, 8, 'added', 'UBOB', 'my zqprivate locker is 12', '', true, 1798777788.7661848);
INSERT INTO public.experiments VALUES (1, 'refresh', 'b19196506d2efcd3999308693c3fadeb', '{"outcome":"corrections","baseline":0.3,"target":0.2,"power":0.8,"design_effect":1.0,"independent_turns":300,"turns":300,"threads":200,"first_turns":5,"days":7.0}', '[]', 6, 1798777787.105289, 0, 0);
INSERT INTO public.inbox VALUES (1, 'T1', 'C1', '', 'command/T1/C1/757fed4d65bd4b3594630939103f2839', false, 1798777787.1143491, 0, NULL);
INSERT INTO public.inbox VALUES (2, 'T1', 'C1', 'entry 1', 'review entry/T1/C1/entry 1/1/1/True/0.0/0', false, 1798777787.1631532, 0, NULL);
INSERT INTO public.inbox VALUES (3, 'T1', 'C1', '', 'command/T1/C1/cef24a11da0a45e889119bdd5fb0a557', false, 1798777787.26366, 0, NULL);
INSERT INTO public.inbox VALUES (4, 'T1', 'C1', '1798777787.303447', 'message/T1/C1/1798777787.303447', false, 1798777787.304399, 0, NULL);
INSERT INTO public.inbox VALUES (5, 'T1', 'C1', '1798777787.303447/memory', 'compare with memory/T1/C1/1798777787.303447/memory/1', false, 1798777787.355809, 0, NULL);
INSERT INTO public.inbox VALUES (6, 'T1', 'C1', '1798777787.303447', 'message/T1/C1/1798777787.388020', false, 1798777787.3888106, 0, NULL);
INSERT INTO public.inbox VALUES (8, 'T1', 'C1', '1798777787.303447/labels', 'label/T1/C1/1798777787.303447/labels/1/1/0', false, 1798777787.4088104, 0, NULL);
INSERT INTO public.inbox VALUES (7, 'T1', 'learning', 'UALICE', 'learn/T1/learning/UALICE/1/1/0', false, 1798777787.4088104, 0, NULL);
INSERT INTO public.inbox VALUES (9, 'T1', 'C1', '1798777787.470100', 'message/T1/C1/1798777787.470100', false, 1798777787.4709442, 0, NULL);
INSERT INTO public.inbox VALUES (10, 'T1', 'C1', '', 'reaction/T1/C1/1798777787.470100/UBOB/pushpin', true, 1798777787.4987442, 0, NULL);
INSERT INTO public.inbox VALUES (11, 'T1', 'C1', '', 'reaction/T1/C1/EvEB302C6049F1', true, 1798777787.4975936, 0, NULL);
INSERT INTO public.inbox VALUES (12, 'T1', 'C1', 'entry 3', 'review entry/T1/C1/entry 3/3/3/True/0.0/0', false, 1798777787.5173435, 0, NULL);
INSERT INTO public.inbox VALUES (13, 'T1', 'C1', '1798777787.470100', 'edit/T1/C1/1798777787.470100@1798777787.595036', false, 1798777787.595926, 0, NULL);
INSERT INTO public.inbox VALUES (14, 'T1', 'C1', '', 'command/T1/C1/8a6231090f7a4d8b9bcbfce3468dee7e', false, 1798777787.6360114, 0, NULL);
INSERT INTO public.inbox VALUES (15, 'T1', 'C1', '', 'command/T1/C1/b5fb529143af4c25a0a8de738a2e9f51', false, 1798777787.6621852, 0, NULL);
INSERT INTO public.inbox VALUES (16, 'T1', 'C1', '1798777787.687242', 'message/T1/C1/1798777787.687242', false, 1798777787.687902, 0, NULL);
INSERT INTO public.inbox VALUES (17, 'T1', 'C1', '1798777787.687242/memory', 'compare with memory/T1/C1/1798777787.687242/memory/2', false, 1798777787.711144, 0, NULL);
INSERT INTO public.inbox VALUES (18, 'T1', 'C1', '1798777787.687242', 'message/T1/C1/1798777787.737797', false, 1798777787.738551, 0, NULL);
INSERT INTO public.inbox VALUES (19, 'T1', 'C1', '1798777787.687242', 'message/T1/C1/1798777787.749581', false, 1798777787.750442, 0, NULL);
INSERT INTO public.inbox VALUES (20, 'T1', 'C1', '1798777787.687242/memory', 'compare with memory/T1/C1/1798777787.687242/memory/3', false, 1798777787.7857668, 0, NULL);
INSERT INTO public.inbox VALUES (21, 'T1', 'C1', '', 'reaction/T1/C1/EvE03F0C9DDB64', true, 1798777787.8144667, 0, NULL);
INSERT INTO public.inbox VALUES (22, 'T1', 'C1', '1798777787.687242', 'message/T1/C1/1798777787.839847', false, 1798777787.8405783, 0, NULL);
INSERT INTO public.inbox VALUES (23, 'T1', 'C1', '1798777787.687242/memory', 'compare with memory/T1/C1/1798777787.687242/memory/4', false, 1798777787.8706663, 0, NULL);
INSERT INTO public.inbox VALUES (24, 'T1', 'C1', '1798777787.687242', 'message/T1/C1/1798777787.890617', false, 1798777787.8912995, 0, NULL);
INSERT INTO public.inbox VALUES (25, 'T1', 'C1', '1798777787.687242', 'message/T1/C1/1798777787.915036', false, 1798777787.9157107, 0, NULL);
INSERT INTO public.inbox VALUES (27, 'T1', 'learning', 'UBOB', 'learn/T1/learning/UBOB/2/1/0', false, 1798777787.9376302, 0, NULL);
INSERT INTO public.inbox VALUES (28, 'T1', 'C1', '1798777787.687242/labels', 'label/T1/C1/1798777787.687242/labels/2/1/0', false, 1798777787.9376302, 0, NULL);
INSERT INTO public.inbox VALUES (26, 'T1', 'learning', 'UALICE', 'learn/T1/learning/UALICE/2/1/0', false, 1798777787.9376302, 0, NULL);
INSERT INTO public.inbox VALUES (29, 'T1', 'C1', '1798777787.687242', 'message/T1/C1/1798777787.994333', false, 1798777787.995088, 0, NULL);
INSERT INTO public.inbox VALUES (30, 'T1', 'C1', '1798777787.687242/memory', 'compare with memory/T1/C1/1798777787.687242/memory/5', false, 1798777788.021889, 0, NULL);
INSERT INTO public.inbox VALUES (31, 'T1', 'C1', '1798777788.042124', 'message/T1/C1/1798777788.042124', false, 1798777788.042773, 0, NULL);
INSERT INTO public.inbox VALUES (32, 'T1', 'C1', '', 'reaction/T1/C1/1798777788.042124/UALICE/pushpin', true, 1798777788.0552785, 0, NULL);
INSERT INTO public.inbox VALUES (33, 'T1', 'C1', '', 'reaction/T1/C1/Ev2DB01995231D', true, 1798777788.0546083, 0, NULL);
INSERT INTO public.inbox VALUES (34, 'T1', 'C1', 'entry 4', 'review entry/T1/C1/entry 4/4/4/True/0.0/0', false, 1798777788.0635061, 0, NULL);
INSERT INTO public.inbox VALUES (35, 'T1', 'C2', '1798777788.115232', 'message/T1/C2/1798777788.115232', false, 1798777788.1159015, 0, NULL);
INSERT INTO public.inbox VALUES (36, 'T1', 'C2', '1798777788.115232/memory', 'compare with memory/T1/C2/1798777788.115232/memory/6', false, 1798777788.1751418, 0, NULL);
INSERT INTO public.inbox VALUES (37, 'T1', 'C1', '1798777788.205540', 'message/T1/C1/1798777788.205540', false, 1798777788.2063723, 0, NULL);
INSERT INTO public.inbox VALUES (38, 'T1', 'C1', '1798777788.205540/memory', 'compare with memory/T1/C1/1798777788.205540/memory/7', false, 1798777788.229718, 0, NULL);
INSERT INTO public.inbox VALUES (39, 'T1', 'C1', '1798777788.205540', 'edit/T1/C1/1798777788.205540@1798777788.254862', false, 1798777788.255616, 0, NULL);
INSERT INTO public.inbox VALUES (40, 'T1', 'C1', '', 'command/T1/C1/6d993fcc56454648a09ee5fbd3c32d47', false, 1798777788.2821505, 0, NULL);
INSERT INTO public.inbox VALUES (41, 'T1', 'C1', '1798777788.306116', 'message/T1/C1/1798777788.306116', false, 1798777788.3068206, 0, NULL);
INSERT INTO public.inbox VALUES (42, 'T1', 'C1', '1798777788.306116/memory', 'compare with memory/T1/C1/1798777788.306116/memory/8', false, 1798777788.3517168, 0, NULL);
INSERT INTO public.inbox VALUES (43, 'T1', 'C1', '1798777788.306116', 'message/T1/C1/1798777788.379151', false, 1798777788.3798804, 0, NULL);
INSERT INTO public.inbox VALUES (44, 'T1', 'C1', '1798777788.306116/memory', 'compare with memory/T1/C1/1798777788.306116/memory/9', false, 1798777788.4164557, 0, NULL);
INSERT INTO public.inbox VALUES (45, 'T1', 'C1', '1798777788.306116', 'command/T1/C1/b9417484fdd442d2bc35a15643a88122', false, 1798777788.4421597, 0, NULL);
INSERT INTO public.inbox VALUES (46, 'T1', 'C1', '1798777788.306116/memory', 'compare with memory/T1/C1/1798777788.306116/memory/10', false, 1798777788.4876316, 0, NULL);
INSERT INTO public.inbox VALUES (47, 'T1', 'C1', '1798777788.306116', 'message/T1/C1/1798777788.507837', false, 1798777788.5085247, 0, NULL);
INSERT INTO public.inbox VALUES (49, 'T1', 'C1', '1798777788.306116/labels', 'label/T1/C1/1798777788.306116/labels/5/1/0', false, 1798777788.5236487, 0, NULL);
INSERT INTO public.inbox VALUES (48, 'T1', 'learning', 'UBOB', 'learn/T1/learning/UBOB/5/1/0', false, 1798777788.5236487, 0, NULL);
INSERT INTO public.inbox VALUES (50, 'T1', 'learning', 'UBOB', 'tell of learning/T1/learning/UBOB/5:1', false, 1798777788.5498524, 0, NULL);
INSERT INTO public.inbox VALUES (51, 'T1', 'C1', '', 'command/T1/C1/090d84adc72f4d3f8056f12f3d1733bc', false, 1798777788.5853784, 0, NULL);
INSERT INTO public.inbox VALUES (52, 'T1', 'C1', 'entry 6', 'review entry/T1/C1/entry 6/6/6/True/0.0/0', false, 1798777788.593183, 0, NULL);
INSERT INTO public.inbox VALUES (53, 'T1', 'C1', '', 'command/T1/C1/b4e7504e43874afda3904a140e505166', false, 1798777788.649851, 0, NULL);
INSERT INTO public.inbox VALUES (54, 'T1', 'C1', '1798777788.686306', 'message/T1/C1/1798777788.686306', false, 1798777788.6869793, 0, NULL);
INSERT INTO public.inbox VALUES (55, 'T1', 'DBOB', '', 'message/T1/DBOB/1798777788.711051', false, 1798777788.7116442, 0, NULL);
INSERT INTO public.inbox VALUES (56, 'T1', 'DBOB', '/memory', 'compare with memory/T1/DBOB//memory/11', false, 1798777788.7437232, 0, NULL);
INSERT INTO public.inbox VALUES (58, 'T1', 'DBOB', 'entry 8', 'review entry/T1/DBOB/entry 8/8/8/True/0.0/0', false, 1798777788.7661848, 0, NULL);
INSERT INTO public.inbox VALUES (59, 'T1', 'C1', 'watch 1', 'check watch/T1/C1/watch 1/1/18/24/0.0', false, 1798777788.8528879, 0, NULL);
INSERT INTO public.inbox VALUES (60, 'T1', 'C1', '', 'command/T1/C1/acebbc52a5aa437ea10ad78d17d5bb33', false, 1798777788.8992887, 0, NULL);
INSERT INTO public.inbox VALUES (57, 'T1', 'DBOB', '', 'message/T1/DBOB/1798777788.760793', false, 1798777788.7613893, 0, NULL);
INSERT INTO public.inbox VALUES (61, 'T1', 'C1', '', 'command/T1/C1/07ee6d2faee74906a288e30e72d4f3d7', false, 1798777788.927502, 0, NULL);
INSERT INTO public.inbox VALUES (62, 'T1', 'C1', '', 'command/T1/C1/aee8089246b441a1997826adc23aac6d', false, 1798777788.9542408, 0, NULL);
INSERT INTO public.inbox VALUES (63, 'T1', 'C1', '', 'command/T1/C1/8065e13b84eb4325b0b6c6afbf3086f8', false, 1798777788.9795067, 0, NULL);
INSERT INTO public.marks VALUES ('database.identity', '5013767c524640f581daad8c4b30ebb0');
INSERT INTO public.marks VALUES ('gap.T1', '1798777787.0995646');
INSERT INTO public.marks VALUES ('first_start.T1', '1798777787.0995843');
INSERT INTO public.marks VALUES ('heard_until.T1', '1798777787.0995843');
INSERT INTO public.marks VALUES ('muted.T1.C1', 'yes');
INSERT INTO public.message_index VALUES (1, '''20d86607'' ''2a8f1eab'' ''3d7aa468'' ''504cd830'' ''612bdd85'' ''83979d32'' ''94b1cc4b'' ''981f161a'' ''b19170eb'' ''ffbb8225'' ''ffef594b''');
INSERT INTO public.message_index VALUES (2, '''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''83dcefb7'' ''8ce3dd51'' ''981f161a'' ''bdddb8ed'' ''dadd4a25'' ''ffbb8225'' ''ffef594b''');
INSERT INTO public.message_index VALUES (3, '''20d86607'' ''2a8f1eab'' ''3d7aa468'' ''612bdd85'' ''83979d32'' ''923b38fa'' ''957e157c'' ''981f161a'' ''b19170eb'' ''bebc8841'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (4, '''13439a19'' ''20d86607'' ''2a8f1eab'' ''3d7aa468'' ''4b80345c'' ''612bdd85'' ''64d79c53'' ''83979d32'' ''981f161a'' ''b19170eb'' ''dd5a5b7d'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (5, '''1ad5be0d'' ''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''64d79c53'' ''8ce3dd51'' ''981f161a'' ''bdddb8ed'' ''dadd4a25'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (6, '''20d86607'' ''2607abd4'' ''2a8f1eab'' ''3d7aa468'' ''5e09839c'' ''64d79c53'' ''8f131ec'' ''981f161a'' ''e5c56994'' ''e948c569'' ''ef3e3778'' ''f5cbb140'' ''fd26be9f'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (7, '''1eafe305'' ''20d86607'' ''2607abd4'' ''2a8f1eab'' ''3d7aa468'' ''64d79c53'' ''8c9f3610'' ''8f3f68c5'' ''981f161a'' ''a0aee761'' ''b85535ab'' ''bcb65da8'' ''f5cbb140'' ''fd26be9f'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (8, '''1eafe305'' ''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''64d79c53'' ''8ce3dd51'' ''981f161a'' ''bdddb8ed'' ''cfbdfa14'' ''dfe3d24d'' ''f5cbb140'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (9, '''20d86607'' ''2a8f1eab'' ''3d7aa468'' ''5e09839c'' ''612bdd85'' ''64d79c53'' ''83979d32'' ''981f161a'' ''b19170eb'' ''e948c569'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (10, '''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''5e09839c'' ''64d79c53'' ''8ce3dd51'' ''8f131ec'' ''981f161a'' ''bdddb8ed'' ''e5c56994'' ''e948c569'' ''ef3e3778'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (11, '''11ca8a66'' ''20201547'' ''20d86607'' ''2a8f1eab'' ''2bc27441'' ''2cfcce44'' ''3d7aa468'' ''42f103c'' ''43b9fe3c'' ''467c9694'' ''4adba9a0'' ''64d79c53'' ''73f2f77b'' ''794381c6'' ''7f9000cf'' ''83dcefb7'' ''87d62ee3'' ''8ce3dd51'' ''91caa4b0'' ''923b38fa'' ''9723f054'' ''97a0ada3'' ''981f161a'' ''9b349f91'' ''a0262c2a'' ''a47083a4'' ''b6689356'' ''b6f7494e'' ''b7a5f324'' ''b88e4152'' ''bdddb8ed'' ''c9ae6404'' ''cf60e67c'' ''dd5a5b7d'' ''fcdceb2e'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (12, '''13439a19'' ''20d86607'' ''2a8f1eab'' ''3d7aa468'' ''612bdd85'' ''64d79c53'' ''73f2f77b'' ''83979d32'' ''981f161a'' ''b19170eb'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (13, '''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''64d79c53'' ''84b12bae'' ''8ce3dd51'' ''981f161a'' ''bdddb8ed'' ''dadd4a25'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (14, '''20d86607'' ''24ffcc3b'' ''2607abd4'' ''2a8f1eab'' ''3d7aa468'' ''5e038ca8'' ''8a90aba9'' ''8eb61006'' ''981f161a'' ''ec073c6b'' ''f5cbb140'' ''fd26be9f'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (15, '''20d86607'' ''2275ac6f'' ''3d7aa468'' ''5e038ca8'' ''612bdd85'' ''83979d32'' ''981f161a'' ''b19170eb'' ''b3864f11'' ''ebfc04d3'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (16, '''20d86607'' ''2bc27441'' ''3d7aa468'' ''8ce3dd51'' ''981f161a'' ''b3864f11'' ''bdddb8ed'' ''ebfc04d3'' ''f7da2451'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (18, '''130181c4'' ''19488716'' ''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''575e380a'' ''5b689c9a'' ''8ce3dd51'' ''981f161a'' ''b0b2b640'' ''b61f1169'' ''bdddb8ed'' ''bedf3b23'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (17, '''20d86607'' ''2a8f1eab'' ''3d7aa468'' ''575e380a'' ''5b689c9a'' ''612bdd85'' ''701e114e'' ''83979d32'' ''8fd3a344'' ''981f161a'' ''b19170eb'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (19, '''1daabded'' ''206050b5'' ''20d86607'' ''2517249'' ''2607abd4'' ''2a8f1eab'' ''3d7aa468'' ''530f2caf'' ''5e3b1e4'' ''85d94462'' ''981f161a'' ''f5cbb140'' ''fd26be9f'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (20, '''1daabded'' ''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''8ce3dd51'' ''913f8ed5'' ''981f161a'' ''bdddb8ed'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (21, '''1cff903b'' ''1daabded'' ''20d86607'' ''2607abd4'' ''2a8f1eab'' ''3d7aa468'' ''7d6b7a5f'' ''981f161a'' ''f5cbb140'' ''fd26be9f'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (22, '''1daabded'' ''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3854745b'' ''3d7aa468'' ''8ce3dd51'' ''981f161a'' ''bdddb8ed'' ''dadd4a25'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (23, '''136ac113'' ''1daabded'' ''20d86607'' ''2a8f1eab'' ''3997b42'' ''3d7aa468'' ''5076a4c0'' ''7d6b7a5f'' ''8a707622'' ''8ce3dd51'' ''97046a20'' ''981f161a'' ''ab2de132'' ''cc8e2f3e'' ''cfbdfa14'' ''eb74b6f3'' ''ecf12250'' ''f4dbdf21'' ''ff575877'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (24, '''1daabded'' ''20d86607'' ''2a8f1eab'' ''2bc27441'' ''3d7aa468'' ''8ce3dd51'' ''981f161a'' ''a630e1f8'' ''bdddb8ed'' ''dadd4a25'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (25, '''1aa9c2d3'' ''1c375f45'' ''20d86607'' ''2607abd4'' ''3d7aa468'' ''42e5c65'' ''83783d43'' ''8c9f3610'' ''981f161a'' ''b0de9b6f'' ''d276fdf7'' ''f5cbb140'' ''fd26be9f'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (26, '''1aa9c2d3'' ''1ca1c78e'' ''20d86607'' ''2bc27441'' ''3d7aa468'' ''8ce3dd51'' ''981f161a'' ''bdddb8ed'' ''d276fdf7'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (27, '''20d86607'' ''2607abd4'' ''265ae388'' ''3d7aa468'' ''3e21e610'' ''981f161a'' ''d3928c8a'' ''f5cbb140'' ''fd26be9f'' ''ffbb8225''');
INSERT INTO public.message_index VALUES (28, '''20d86607'' ''265ae388'' ''3337afe6'' ''3d7aa468'' ''89a78da7'' ''8ce3dd51'' ''981f161a'' ''a1ee878e'' ''d3928c8a'' ''ffbb8225''');
INSERT INTO public.message_vectors VALUES (1, '\x01020304');
INSERT INTO public.message_vectors VALUES (2, '\x01020304');
INSERT INTO public.messages VALUES (1, 'T1', 'C1', '1798777787.303447', '1798777787.303447', 'UALICE', 'alice', 'Which database do we use?', 'person', '', '[]', 1798777787.303447, 0, 0);
INSERT INTO public.messages VALUES (2, 'T1', 'C1', '1798777787.303447', '1798777787.364256', '', 'Baton', 'Answer 1.', 'baton', '', '[]', 1798777787.3646693, 1, 0);
INSERT INTO public.messages VALUES (3, 'T1', 'C1', '1798777787.470100', '1798777787.470100', 'UALICE', 'alice', 'Deploys are on Wednesday', 'person', '', '[]', 1798777787.4701, 0, 0);
INSERT INTO public.messages VALUES (4, 'T1', 'C1', '1798777787.687242', '1798777787.687242', 'UALICE', 'alice', 'Plan the lighthouse migration', 'person', '', '[]', 1798777787.687242, 0, 0);
INSERT INTO public.messages VALUES (5, 'T1', 'C1', '1798777787.687242', '1798777787.716266', '', 'Baton', 'Answer 2.', 'baton', '', '[]', 1798777787.7166934, 2, 0);
INSERT INTO public.messages VALUES (6, 'T1', 'C1', '1798777787.687242', '1798777787.737797', 'UBOB', 'bob', 'The zqchatter cluster must stay up during the move', 'person', '', '[]', 1798777787.737797, 0, 0);
INSERT INTO public.messages VALUES (7, 'T1', 'C1', '1798777787.687242', '1798777787.749581', 'UBOB', 'bob', 'Mind zqrule-4471 too
[file: zqname.log]', 'person', '', '[1]', 1798777787.749581, 0, 0);
INSERT INTO public.messages VALUES (8, 'T1', 'C1', '1798777787.687242', '1798777787.791391', '', 'Baton', 'Noted, bob. I will mind zqparaphrase.', 'baton', '', '[]', 1798777787.7916837, 3, 0);
INSERT INTO public.messages VALUES (9, 'T1', 'C1', '1798777787.687242', '1798777787.839847', 'UALICE', 'alice', 'What must stay up?', 'person', '', '[]', 1798777787.839847, 0, 0);
INSERT INTO public.messages VALUES (10, 'T1', 'C1', '1798777787.687242', '1798777787.875501', '', 'Baton', 'The zqchatter cluster must stay up during the move.', 'baton', '', '[]', 1798777787.8757846, 4, 0);
INSERT INTO public.messages VALUES (11, 'T1', 'C1', '1798777787.687242', '1798777787.949063', '', 'Baton', '**Handoff** `@handoff:1` · I go on from these points and the last two turns.
- **Goal:** release release plan schema metric owner release schema owner ticket draft budget metric review schema review deploy dra
- **Findings:** release release plan schema metric owner release schema owner ticket draft budget metric review schema review deploy dra
- **Decisions:** None recorded.
- **Open questions:** None recorded.
- **Next step:** release release plan schema metric owner release schema owner ticket draft budget metric review schema review deploy dra', 'baton', '', '[]', 1798777787.949483, 0, 1);
INSERT INTO public.messages VALUES (12, 'T1', 'C1', '1798777787.687242', '1798777787.994333', 'UALICE', 'alice', 'And the lighthouse budget?', 'person', '', '[]', 1798777787.994333, 0, 0);
INSERT INTO public.messages VALUES (13, 'T1', 'C1', '1798777787.687242', '1798777788.026938', '', 'Baton', 'Answer 5.', 'baton', '', '[]', 1798777788.0272229, 5, 0);
INSERT INTO public.messages VALUES (14, 'T1', 'C1', '1798777788.042124', '1798777788.042124', 'UBOB', 'bob', 'The zqpinned key rotates monthly', 'person', '', '[]', 1798777788.042124, 0, 0);
INSERT INTO public.messages VALUES (15, 'T1', 'C2', '1798777788.115232', '1798777788.115232', 'UALICE', 'alice', 'How often does it rotate?', 'person', '', '[]', 1798777788.115232, 0, 0);
INSERT INTO public.messages VALUES (16, 'T1', 'C2', '1798777788.115232', '1798777788.183868', '', 'Baton', 'It is in memory.', 'baton', '', '[]', 1798777788.1843073, 6, 0);
INSERT INTO public.messages VALUES (18, 'T1', 'C1', '1798777788.205540', '1798777788.235134', '', 'Baton', 'The harbour closes at dusk on every second Friday.', 'baton', '', '[]', 1798777788.2355561, 7, 0);
INSERT INTO public.messages VALUES (17, 'T1', 'C1', '1798777788.205540', '1798777788.205540', 'UALICE', 'alice', 'Confirm the harbour''s hours', 'person', '', '[]', 1798777788.20554, 0, 0);
INSERT INTO public.messages VALUES (19, 'T1', 'C1', '1798777788.306116', '1798777788.306116', 'UBOB', 'bob', 'I live in Lisbon. Count the zqgoal replicas', 'person', '', '[]', 1798777788.306116, 0, 0);
INSERT INTO public.messages VALUES (20, 'T1', 'C1', '1798777788.306116', '1798777788.359776', '', 'Baton', 'zqsum', 'baton', '', '[]', 1798777788.3600733, 8, 0);
INSERT INTO public.messages VALUES (21, 'T1', 'C1', '1798777788.306116', '1798777788.379151', 'UBOB', 'bob', 'Write it down', 'person', '', '[]', 1798777788.379151, 0, 0);
INSERT INTO public.messages VALUES (22, 'T1', 'C1', '1798777788.306116', '1798777788.421381', '', 'Baton', 'Answer 13.', 'baton', '', '[]', 1798777788.4216385, 9, 0);
INSERT INTO public.messages VALUES (23, 'T1', 'C1', '1798777788.306116', '92f3a06d06864c86b22a5958fcfa1810', '', 'notes__write', '(call toolu_20_0) This call was approved and has run. Its result:
stored as note 41', 'bot', '', '[]', 1798777788.4687536, 0, 0);
INSERT INTO public.messages VALUES (24, 'T1', 'C1', '1798777788.306116', '1798777788.492669', '', 'Baton', 'Answer 14.', 'baton', '', '[]', 1798777788.4934304, 10, 0);
INSERT INTO public.messages VALUES (25, 'T1', 'DBOB', '', '1798777788.711051', 'UBOB', 'bob', 'A private zqdirect matter
[file: a.txt]', 'person', '', '[2]', 1798777788.711051, 0, 0);
INSERT INTO public.messages VALUES (26, 'T1', 'DBOB', '', '1798777788.749768', '', 'Baton', 'zqdirectanswer', 'baton', '', '[]', 1798777788.7501915, 11, 0);
INSERT INTO public.messages VALUES (27, 'T1', 'import-9816352ec901', 's1-41378b83f421', 's1-41378b83f421:1', 'UBOB', 'bob', 'zqimported', 'person', '', '[]', 1798777788.807386, 0, 0);
INSERT INTO public.messages VALUES (28, 'T1', 'import-9816352ec901', 's1-41378b83f421', 's1-41378b83f421:2', '', 'assistant', 'zqreply', 'bot', '', '[]', 1798777788.8083858, 0, 0);
INSERT INTO public.note_terms VALUES (-9187056825574301206, 1, 'entry');
INSERT INTO public.note_terms VALUES (-7999867997581987787, 1, 'entry');
INSERT INTO public.note_terms VALUES (-7629793882794309451, 1, 'entry');
INSERT INTO public.note_terms VALUES (-7147805922221310933, 1, 'entry');
INSERT INTO public.note_terms VALUES (-5674776465674408251, 1, 'entry');
INSERT INTO public.note_terms VALUES (5502418224435890713, 1, 'entry');
INSERT INTO public.note_terms VALUES (-8301022887625734640, 1, 'result');
INSERT INTO public.note_terms VALUES (-6812414193731875464, 1, 'result');
INSERT INTO public.note_terms VALUES (-5670166173341306529, 1, 'result');
INSERT INTO public.note_terms VALUES (-5259106229950807003, 1, 'result');
INSERT INTO public.note_terms VALUES (-4185055778621701828, 1, 'result');
INSERT INTO public.note_terms VALUES (-4149329719899243959, 1, 'result');
INSERT INTO public.note_terms VALUES (-2118786720562276559, 1, 'result');
INSERT INTO public.note_terms VALUES (-2111099731925835689, 1, 'result');
INSERT INTO public.note_terms VALUES (-1216958671056220982, 1, 'result');
INSERT INTO public.note_terms VALUES (855371232062135743, 1, 'result');
INSERT INTO public.note_terms VALUES (965144618193153464, 1, 'result');
INSERT INTO public.note_terms VALUES (2240346478355470753, 1, 'result');
INSERT INTO public.note_terms VALUES (4723628668592543205, 1, 'result');
INSERT INTO public.note_terms VALUES (5872719468297240736, 1, 'result');
INSERT INTO public.note_terms VALUES (6149611823820391718, 1, 'result');
INSERT INTO public.note_terms VALUES (8952613903064012773, 1, 'result');
INSERT INTO public.note_terms VALUES (-5267500011029776577, 3, 'entry');
INSERT INTO public.note_terms VALUES (-4919420573849224025, 3, 'entry');
INSERT INTO public.note_terms VALUES (-1729633975927283036, 3, 'entry');
INSERT INTO public.note_terms VALUES (2470575687460061043, 3, 'entry');
INSERT INTO public.note_terms VALUES (-9104729185312164001, 4, 'entry');
INSERT INTO public.note_terms VALUES (-7003848612718282734, 4, 'entry');
INSERT INTO public.note_terms VALUES (-6421612073292603911, 4, 'entry');
INSERT INTO public.note_terms VALUES (-5993032674208821649, 4, 'entry');
INSERT INTO public.note_terms VALUES (-5108693584919733603, 4, 'entry');
INSERT INTO public.note_terms VALUES (-1292383998868488470, 4, 'entry');
INSERT INTO public.note_terms VALUES (-611067319098188886, 4, 'entry');
INSERT INTO public.note_terms VALUES (-269729741546555128, 4, 'entry');
INSERT INTO public.note_terms VALUES (-8301022887625734640, 5, 'result');
INSERT INTO public.note_terms VALUES (-5670166173341306529, 5, 'result');
INSERT INTO public.note_terms VALUES (-5259106229950807003, 5, 'result');
INSERT INTO public.note_terms VALUES (-4149329719899243959, 5, 'result');
INSERT INTO public.note_terms VALUES (-2118786720562276559, 5, 'result');
INSERT INTO public.note_terms VALUES (-2111099731925835689, 5, 'result');
INSERT INTO public.note_terms VALUES (965144618193153464, 5, 'result');
INSERT INTO public.note_terms VALUES (2240346478355470753, 5, 'result');
INSERT INTO public.note_terms VALUES (3046310728373107342, 5, 'result');
INSERT INTO public.note_terms VALUES (3902639062120750788, 5, 'result');
INSERT INTO public.note_terms VALUES (4723628668592543205, 5, 'result');
INSERT INTO public.note_terms VALUES (5872719468297240736, 5, 'result');
INSERT INTO public.note_terms VALUES (6149611823820391718, 5, 'result');
INSERT INTO public.note_terms VALUES (8952613903064012773, 5, 'result');
INSERT INTO public.note_terms VALUES (-9072118814183652253, 6, 'entry');
INSERT INTO public.note_terms VALUES (-8687467671601934592, 6, 'entry');
INSERT INTO public.note_terms VALUES (-6897082983905679446, 6, 'entry');
INSERT INTO public.note_terms VALUES (-4111978590004725768, 6, 'entry');
INSERT INTO public.note_terms VALUES (3804144455412750675, 6, 'entry');
INSERT INTO public.note_terms VALUES (7405137498948041891, 6, 'entry');
INSERT INTO public.note_terms VALUES (141662085754839754, 8, 'entry');
INSERT INTO public.note_terms VALUES (1239011209366363359, 8, 'entry');
INSERT INTO public.note_terms VALUES (1344855782721210601, 8, 'entry');
INSERT INTO public.note_terms VALUES (4478505710124880397, 8, 'entry');
INSERT INTO public.note_terms VALUES (4594513917500273184, 8, 'entry');
INSERT INTO public.note_terms VALUES (5667226315748117385, 8, 'entry');
INSERT INTO public.people VALUES ('T1', 'UALICE', 'alice', 'UTC', true, false, '[]');
INSERT INTO public.people VALUES ('T1', 'UBOB', 'bob', 'UTC', false, false, '[]');
INSERT INTO public.people VALUES ('T1', 'U00000003', 'carol', 'UTC', false, false, '[]');
INSERT INTO public.postponed VALUES (1, 'T1', 'learning', 'UALICE', 'learn/T1/learning/UALICE/1/1/1', false, 1798778387.4545891, 0, '{"kind": "learn", "place": {"workspace": "T1", "channel": "learning", "thread": "UALICE"}, "thread": 1, "session": 1, "attempt": 1}');
INSERT INTO public.postponed VALUES (2, 'T1', 'learning', 'UBOB', 'learn/T1/learning/UBOB/2/1/1', false, 1798778387.9687111, 0, '{"kind": "learn", "place": {"workspace": "T1", "channel": "learning", "thread": "UBOB"}, "thread": 2, "session": 1, "attempt": 1}');
INSERT INTO public.postponed VALUES (3, 'T1', 'learning', 'UALICE', 'learn/T1/learning/UALICE/2/1/1', false, 1798778387.978189, 0, '{"kind": "learn", "place": {"workspace": "T1", "channel": "learning", "thread": "UALICE"}, "thread": 2, "session": 1, "attempt": 1}');
INSERT INTO public.postponed VALUES (4, 'T1', 'learning', 'UBOB', 'learn/T1/learning/UBOB/5/1/1', false, 1798778388.5498524, 0, '{"kind": "learn", "place": {"workspace": "T1", "channel": "learning", "thread": "UBOB"}, "thread": 5, "session": 1, "attempt": 1}');
INSERT INTO public.postponed VALUES (5, 'T1', 'C1', '', 'drop schedule/T1/C1//3/1798777788.9866495', false, 1798864188.9866495, 0, '{"kind": "drop schedule", "place": {"workspace": "T1", "channel": "C1", "thread": ""}, "schedule": 3, "time": 1798777788.9866495}');
INSERT INTO public.profiles VALUES ('T1', 'UBOB', 0, 0, 0, 0, 0, 0, 0, true, true, 0, '[5]');
INSERT INTO public.profiles VALUES ('T1', 'UALICE', 0, 0, 0, 1806345285.7428324, 0, 1806345285.7428324, 0, true, false, 0, '[]');
INSERT INTO public.schedules VALUES (1, 'T1', 'C1', '1798777788.686306', 'b2a714c8c72048b58b46aa2529d92b71', 'UBOB', 'check zqschedule', '{"words":"in 900 days","zone":"UTC","cron":"","seconds":0}', 1876537788.692977, '1798777788.686306', false, 0, 0, 0);
INSERT INTO public.schedules VALUES (2, 'T1', 'C1', '', '20f6ddc25a2345eb94d7bfa213b5f70d', 'UALICE', 'inspect the foghorn', '{"words":"every day at 9","zone":"UTC","cron":"0 9 * * *","seconds":0}', 1798794000, '', false, 0, 0, 0);
INSERT INTO public.schedules VALUES (3, 'T1', 'C1', '', 'b8ccccaf78af4ba3ae6f1b6e89faa940', 'UALICE', 'paint the tower', '{"words":"in 30 days","zone":"UTC","cron":"","seconds":0}', -1801369788.9613082, '', false, 0, 0, 0);
INSERT INTO public.shelf_files VALUES ('T1', 'profile', 'UALICE', 'c83b19e6b6c64ba684f1adecf5e0f961');
INSERT INTO public.shelf_files VALUES ('T1', 'memory', '', 'd7f44544e03d468bbbe67eab96d87a68');
INSERT INTO public.shelf_files VALUES ('T1', 'profile', 'UBOB', 'c414ada23c0c4515bf88bc486d848c13');
INSERT INTO public.shelf_files VALUES ('T1', 'memory', 'DBOB', 'ff64c565b6bc4b6aba2714aa0ca527e3');
INSERT INTO public.shrinkings VALUES (1, 2, 2094, 2151, 'handoff', 1798777787.9376302, 1);
INSERT INTO public.sightings VALUES (1, 'T1', 'UBOB', 'location', 'lisbon', 'I live in Lisbon', 'stated', '5:1', 19, 5, 1798777788.3130436, 'I live in Lisbon', '', '');
INSERT INTO public.signals VALUES (1, 2, 3, 'thumbs down', 'UBOB', 1798777787.8237543);
INSERT INTO public.skill_versions VALUES (1, 'T1', 'C1', '1798777787.303447', 'release', 'UALICE', 'draft', '', '', 1798777788.8936913, '[]', '[]', '---
name: release
description: Cut a release
1. Tag it
');
INSERT INTO public.spending VALUES ('2027-01/T1/channel/C1', 0.016873500000000003);
INSERT INTO public.spending VALUES ('2027-01-01/T1/channel/C1', 0.016873500000000003);
INSERT INTO public.spending VALUES ('2027-01/T1/person/UBOB', 0.0084191);
INSERT INTO public.spending VALUES ('2027-01-01/T1/person/UBOB', 0.0084191);
INSERT INTO public.spending VALUES ('2027-01/T1/channel/DBOB', 0.0010825000000000001);
INSERT INTO public.spending VALUES ('2027-01-01/T1/channel/DBOB', 0.0010825000000000001);
INSERT INTO public.spending VALUES ('2027-01/T1/workspace/T1', 0.020181500000000005);
INSERT INTO public.spending VALUES ('2027-01-01/T1/workspace/T1', 0.020181500000000005);
INSERT INTO public.spending VALUES ('2027-01/T1/channel/C2', 0.0022255);
INSERT INTO public.spending VALUES ('2027-01-01/T1/channel/C2', 0.0022255);
INSERT INTO public.spending VALUES ('2027-01/T1/person/UALICE', 0.0117624);
INSERT INTO public.spending VALUES ('2027-01-01/T1/person/UALICE', 0.0117624);
INSERT INTO public.subtasks VALUES (1, 5, 8, 'toolu_17_0', 'toolu_17_0', 'subtask', 'count zqtask', 'c9a2441e1c1bf0fb2951fb0db99ec2e177e1f57793f0dca333ccf98b0ddab495', '', 'done', 'zqchild', 1798777788.3361187, 0.00211, '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"df094d6fa4fe242863d68ddcf82a6fecc1a7d8d4"},"tokens":10},"kind":"thinking"},{"text":"zqchild","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.summaries VALUES (1, 2, 2, 'handoff', 'The thread began: Plan the lighthouse migration
Goal: release release plan schema metric owner release schema owner ticket draft budget metric review schema review deploy dra
Findings: release release plan schema metric owner release schema owner ticket draft budget metric review schema review deploy dra
Decisions: None recorded.
Open questions: None recorded.
Next step: release release plan schema metric owner release schema owner ticket draft budget metric review schema review deploy dra', 'Kept word for word, oldest first:
- bob attached zqname.log (ref f1)
- bob: The zqchatter cluster must stay up during the move
- bob: Mind zqrule-4471 too
- bob: [file: zqname.log]', '8a9c9256c1850ecb88b69ee08ace697eca8556494407b15fb5091378abc3dedc', '[{"keys":["zqname.log (ref f1)"],"quote":"bob attached zqname.log (ref f1)","rank":0},{"keys":[],"quote":"bob: The zqchatter cluster must stay up during the move","rank":1},{"keys":["zqrule-4471"],"quote":"bob: Mind zqrule-4471 too","rank":0},{"keys":["zqname.log"],"quote":"bob: [file: zqname.log]","rank":0}]', '[]', '[2,3,4]', 1798777787.9251828, 1);
INSERT INTO public.threads VALUES (3, 'T1', 'C2', '1798777788.115232', 'How often does it rotate?', 'How often does it rotate?', 'open', '', 'UALICE', 15, 15, 1, 0, 0, 3, 1798777788.1264036, false, '["UALICE"]', '{"turns":[6],"summary":0,"memory":[1,3,4],"ledger":[],"partial":false,"memory_time":1798777788.1355517,"reset_at":[6,0],"digest":"87d3a4762d729364e26e3e53994b9812628099dc18c0ed47906eeb66df18c3f5","length":3,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":2183,"estimate":3504,"scale":0.6198630136986302,"messages":2,"compressions":0,"preparing":false,"refresh":{"goal":15,"rules":[],"corrections":[],"summary":0,"turns":1,"tokens":0,"refreshed":0,"counted_from":6,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh off","until":1799382588.1264036}}', '', '');
INSERT INTO public.threads VALUES (1, 'T1', 'C1', '1798777787.303447', 'release release plan schema metric owner release schema owner ticket…', 'Which database do we use?', 'done', 'we use Postgres', 'UALICE', 1, 1, 2, 0, 0, 3, 1798777787.4088104, false, '["UALICE"]', '{"turns":[1],"summary":0,"memory":[1],"ledger":[],"partial":false,"memory_time":1798777787.3408859,"reset_at":[1,0],"digest":"058ad3ffed8807fe5cd593b38286ac0b9833d86e4b0215b264ac03c7bf1ff187","length":1,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":1832,"estimate":2964,"scale":0.615047233468286,"messages":2,"compressions":0,"preparing":false,"refresh":{"goal":1,"rules":[],"corrections":[],"summary":0,"turns":1,"tokens":0,"refreshed":0,"counted_from":1,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh off","until":1799382587.3185468}}', 'UALICE', '1798777787.388020');
INSERT INTO public.threads VALUES (2, 'T1', 'C1', '1798777787.687242', 'Plan the lighthouse migration', 'Plan the lighthouse migration', 'open', '', 'UALICE', 4, 12, 2, 0, 0, 10, 1798777788.0014489, false, '["UALICE","UBOB"]', '{"turns":[3,4,5],"summary":1,"memory":[1,3],"ledger":[1],"partial":false,"memory_time":1798777788.0134547,"reset_at":[5,0],"digest":"84a7a5367a248ee7726c404dd59f630194a214058c4e5dfd671ca6b0d45d09a7","length":6,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":2264,"estimate":3544,"scale":0.6362866817155757,"messages":2,"compressions":0,"preparing":false,"refresh":{"goal":4,"rules":[],"corrections":[],"summary":1,"turns":1,"tokens":1893,"refreshed":0,"counted_from":2,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh on","until":1799382587.6947792}}', '', '');
INSERT INTO public.threads VALUES (4, 'T1', 'C1', '1798777788.205540', 'Confirm the harbour''s hours', 'Confirm the harbour''s hours', 'open', '', 'UALICE', 17, 17, 1, 0, 0, 4, 1798777788.2130613, false, '["UALICE"]', '{"turns":[7],"summary":0,"memory":[1,3,4],"ledger":[1],"partial":false,"memory_time":1798777788.2209675,"reset_at":[7,0],"digest":"1fa4a59c7c7fde964d31f0d075c35be81781f85c38f679a78fbdc71a9fe10fd7","length":1,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":1938,"estimate":3093,"scale":0.6201099256385386,"messages":2,"compressions":0,"preparing":false,"refresh":{"goal":17,"rules":[],"corrections":[],"summary":0,"turns":1,"tokens":0,"refreshed":0,"counted_from":7,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh on","until":1799382588.2130613}}', '', '');
INSERT INTO public.threads VALUES (6, 'T1', 'DBOB', '', 'A private zqdirect matter [file: a.txt]', 'A private zqdirect matter [file: a.txt]', 'open', '', 'UBOB', 25, 25, 1, 0, 0, 2, 1798777788.7264378, false, '["UBOB"]', '{"turns":[11],"summary":0,"memory":[1,3,4,6],"ledger":[],"partial":false,"memory_time":1798777788.7358398,"reset_at":[11,0],"digest":"250bebc1cc6f0c248bff53ebad058b0cee32b77e6b7603f466adbd82f68df278","length":1,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":1916,"estimate":3089,"scale":0.6167044350922629,"messages":2,"compressions":0,"preparing":false,"refresh":{"goal":25,"rules":[],"corrections":[],"summary":0,"turns":1,"tokens":0,"refreshed":0,"counted_from":11,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh off","until":1799382588.7264378}}', '', '');
INSERT INTO public.threads VALUES (5, 'T1', 'C1', '1798777788.306116', 'release release plan schema metric owner release schema owner ticket…', 'I live in Lisbon. Count the zqgoal replicas', 'done', 'zqresult', 'UBOB', 19, 23, 2, 0, 0, 9, 1798777788.5236487, false, '["UBOB"]', '{"turns":[8,9,10],"summary":0,"memory":[1,3,4],"ledger":[1],"partial":false,"memory_time":1798777788.4802341,"reset_at":[8,0],"digest":"63959453e7ee846c226750b8f942fd8b4e1cd89c4147d2631a1a32944a48401c","length":9,"cleared":[0,0],"media_from":0,"squeeze":1,"tokens":2209,"estimate":3488,"scale":0.630447247706422,"messages":6,"compressions":0,"preparing":false,"refresh":{"goal":19,"rules":[],"corrections":[],"summary":0,"turns":3,"tokens":1974,"refreshed":0,"counted_from":8,"troubled_in":0,"offered_in":0},"enrolment":{"experiment":1,"arm":"refresh off","until":1799382588.3130436}}', 'UBOB', '1798777788.507837');
INSERT INTO public.traits VALUES (1, 5, 'T1', 'UBOB', 'location', 'lisbon', false, 1798777788.3130436);
INSERT INTO public.transcripts VALUES (1, 'T1', 'import-9816352ec901', 's1-41378b83f421', 's1', 'e2790634b049', 'd13cdec872bb7fc20c02c684', 1798777788.807386, '[["user",27,[]],["assistant",28,[]]]');
INSERT INTO public.turns VALUES (1, 1, 1, '5da7a630de12445c80b6cb89ccc7a2b9', 'answered', '', 1798777787.3185468, '["UALICE"]', '[1]', '[1]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{"UALICE":[2]},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"512e940c875b739feeedb1ae193b2e1f2df45556"},"tokens":10},"kind":"thinking"},{"text":"Answer 1.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (2, 2, 1, '61f74bf730cc41c8939d04f932a44aab', 'answered', '', 1798777787.6947792, '["UALICE"]', '[4]', '[4]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{"UALICE":[2]},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"65b2ea629aba29c726a301c01eb967cdc1f0b08d"},"tokens":10},"kind":"thinking"},{"text":"Answer 2.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (3, 2, 1, '2e15a4cbcf3b49679cda758d5f408dd0', 'answered', '', 1798777787.7658525, '["UBOB"]', '[7]', '[6,7]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"a46f8ba808afeab97951c55a4b35b742124c2ddd"},"tokens":10},"kind":"thinking"},{"text":"Noted, bob. I will mind zqparaphrase.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (4, 2, 1, '49df649bb06c4114b4e85fd760177b93', 'answered', '', 1798777787.8482702, '["UALICE"]', '[9]', '[9]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"528e000ee559dd4eb0fbbc948f32bee65bbee449"},"tokens":10},"kind":"thinking"},{"text":"The zqchatter cluster must stay up during the move.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (5, 2, 2, '25bd784bce4548ae891ebb91c57b5e5a', 'answered', '', 1798777788.0014489, '["UALICE"]', '[12]', '[12]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{"UALICE":[2]},"references":[],"unshown":0,"recalled":[4],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"132a9eb9d2b05d2d64b01ac8f2cfe75b8497e88d"},"tokens":10},"kind":"thinking"},{"text":"Answer 5.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (6, 3, 1, '546fe021d35c49498906499ed62c3c68', 'answered', '', 1798777788.1264036, '["UALICE"]', '[15]', '[15]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{"UALICE":[2]},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":["","C1"],"messages":[1,3,4,14],"entries":[4],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"7c16b7163a69c0e0a73dc9a73dabf8f9428499c1"},"tokens":10},"kind":"thinking"},{"id":"toolu_14_0","name":"search_history","arguments":{"query":"rotates monthly"},"kind":"call","is_broken":false}]},{"role":"user","content":[{"call_id":"toolu_14_0","text":"<entry id=\"4\" author=\"bob\" channel=\"#general\" at=\"Fri 2027-01-01 04:29\" link=\"https://example.slack.com/archives/C1/p1798777788042124\">The zqpinned key rotates monthly</entry>\n<message ref=\"m14\" author=\"bob\" channel=\"#general\" at=\"Fri 2027-01-01 04:29\" link=\"https://example.slack.com/archives/C1/p1798777788042124\">The zqpinned key rotates monthly</message>\n<message ref=\"m4\" author=\"alice\" channel=\"#general\" at=\"Fri 2027-01-01 04:29\" link=\"https://example.slack.com/archives/C1/p1798777787687242\">Plan the lighthouse migration</message>\n<message ref=\"m3\" author=\"alice\" channel=\"#general\" at=\"Fri 2027-01-01 04:29\" link=\"https://example.slack.com/archives/C1/p1798777787470100\">Deploys are on Wednesday</message>\n<message ref=\"m1\" author=\"alice\" channel=\"#general\" at=\"Fri 2027-01-01 04:29\" link=\"https://example.slack.com/archives/C1/p1798777787303447\">Which database do we use?</message>","is_error":false,"interrupted":false,"kind":"result"}]},{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"a542a5e122eb18067a4d55511464c3a4fcbeb000"},"tokens":10},"kind":"thinking"},{"text":"It is in memory.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (7, 4, 1, '76036e4fa19e4fdf8c58a1afc4824be3', 'answered', '', 1798777788.2130613, '["UALICE"]', '[17]', '[17]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{"UALICE":[2]},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"071f8b04f0c1327223070254f027a40dc3dbeede"},"tokens":10},"kind":"thinking"},{"text":"The harbour closes at dusk on every second Friday.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (8, 5, 1, 'd9cb75fa8e7940148bf4d8ee74f0d326', 'answered', '', 1798777788.3130436, '["UBOB"]', '[19]', '[19]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[1,3,4],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"17bb2b35ac7439972d38d3137c9e92250bd94ea6"},"tokens":10},"kind":"thinking"},{"id":"toolu_17_0","name":"delegate_task","arguments":{"task":"count zqtask","context":"zqcontext"},"kind":"call","is_broken":false}]},{"role":"user","content":[{"call_id":"toolu_17_0","text":"zqchild","is_error":false,"interrupted":false,"kind":"result"}]},{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"4b5f08df5b3513d39b517dee4f1a7bee7ad81226"},"tokens":10},"kind":"thinking"},{"text":"zqsum","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (9, 5, 1, 'b1c822fca23f4d7e9aae27e274acfb03', 'answered', '', 1798777788.386336, '["UBOB"]', '[21]', '[21]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":true,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"8f82b00957d03a1623810d0fc2fdc5899d20ecb8"},"tokens":10},"kind":"thinking"},{"id":"toolu_20_0","name":"notes__write","arguments":{"text":"zqargument"},"kind":"call","is_broken":false}]},{"role":"user","content":[{"call_id":"toolu_20_0","text":"Not done yet: the asker has been shown Approve and Deny buttons. End your answer; the outcome will follow.","is_error":false,"interrupted":false,"kind":"result"}]},{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"f519c1b0744af479c29eeffe00955dbbe0fbb41c"},"tokens":10},"kind":"thinking"},{"text":"Answer 13.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (10, 5, 1, 'dc005998a55d4044bd265667909d58b8', 'answered', '', 1798777788.4687536, '["UBOB"]', '[23]', '[23]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":[""],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"5de5b987c7853f917256ef60bc2defe134070bb3"},"tokens":10},"kind":"thinking"},{"text":"Answer 14.","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.turns VALUES (11, 6, 1, 'd781e51a2dc448f280e207ffc3f0a1af', 'answered', '', 1798777788.7264378, '["UBOB"]', '[25]', '[25]', '{"time":"Fri 2027-01-01 04:29 UTC","memory":[],"profiles":{"UBOB":[5,7]},"references":[],"unshown":0,"recalled":[],"corrects":false,"restated":null,"offers_handoff":false,"without_media":false,"guided":[],"remarks":[],"replies_to":[],"has_read_outside":false,"schedule":0,"zone":"UTC","above":[]}', '{"channels":["","C1"],"messages":[],"entries":[],"results":[],"files":[]}', '[{"role":"assistant","content":[{"opaque":{"provider":"anthropic","data":{"type":"thinking","thinking":"","signature":"6dba6878435a9c08f2055022d2bfb33c3adaaf9b"},"tokens":10},"kind":"thinking"},{"text":"zqdirectanswer","citations":[],"opaque":null,"kind":"text"}]}]');
INSERT INTO public.watches VALUES (1, 'T1', 'C1', 'UBOB', 'zqwatched', true, 1798777788.2873, 0, 0, 24, 0);
SELECT pg_catalog.setval('public.approvals_id_seq', 1, true);
SELECT pg_catalog.setval('public.audit_log_id_seq', 18, true);
SELECT pg_catalog.setval('public.blobs_id_seq', 2, true);
SELECT pg_catalog.setval('public.calls_id_seq', 28, true);
SELECT pg_catalog.setval('public.checkpoints_id_seq', 3, true);
SELECT pg_catalog.setval('public.entries_id_seq', 8, true);
SELECT pg_catalog.setval('public.entry_amendments_id_seq', 1, true);
SELECT pg_catalog.setval('public.entry_backers_id_seq', 2, true);
SELECT pg_catalog.setval('public.entry_changes_id_seq', 8, true);
SELECT pg_catalog.setval('public.experiments_id_seq', 1, true);
SELECT pg_catalog.setval('public.inbox_id_seq', 63, true);
SELECT pg_catalog.setval('public.messages_id_seq', 28, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 34, true);
SELECT pg_catalog.setval('public.postponed_id_seq', 5, true);
SELECT pg_catalog.setval('public.schedules_id_seq', 3, true);
SELECT pg_catalog.setval('public.shrinkings_id_seq', 1, true);
SELECT pg_catalog.setval('public.sightings_id_seq', 1, true);
SELECT pg_catalog.setval('public.signals_id_seq', 1, true);
SELECT pg_catalog.setval('public.skill_versions_id_seq', 1, true);
SELECT pg_catalog.setval('public.subtasks_id_seq', 1, true);
SELECT pg_catalog.setval('public.summaries_id_seq', 1, true);
SELECT pg_catalog.setval('public.threads_id_seq', 6, true);
SELECT pg_catalog.setval('public.traits_id_seq', 1, true);
SELECT pg_catalog.setval('public.transcripts_id_seq', 1, true);
SELECT pg_catalog.setval('public.turns_id_seq', 11, true);
SELECT pg_catalog.setval('public.watches_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT assignments_pkey PRIMARY KEY (thread_id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.board
    ADD CONSTRAINT board_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.channels
    ADD CONSTRAINT channels_pkey PRIMARY KEY (workspace, id);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.correction_labels
    ADD CONSTRAINT correction_labels_pkey PRIMARY KEY (message);
ALTER TABLE ONLY public.derivations
    ADD CONSTRAINT derivations_pkey PRIMARY KEY (kind, number, thread_id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pkey PRIMARY KEY (path);
ALTER TABLE ONLY public.echoes
    ADD CONSTRAINT echoes_pkey PRIMARY KEY (message, kind, number);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.entry_amendments
    ADD CONSTRAINT entry_amendments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.entry_backers
    ADD CONSTRAINT entry_backers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.entry_changes
    ADD CONSTRAINT entry_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.experiments
    ADD CONSTRAINT experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.message_index
    ADD CONSTRAINT message_index_pkey PRIMARY KEY (rowid);
ALTER TABLE ONLY public.message_vectors
    ADD CONSTRAINT message_vectors_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.note_terms
    ADD CONSTRAINT note_terms_pkey PRIMARY KEY (key, number);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (workspace, id);
ALTER TABLE ONLY public.postponed
    ADD CONSTRAINT postponed_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.profiles
    ADD CONSTRAINT profiles_pkey PRIMARY KEY (workspace, person);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.shelf_files
    ADD CONSTRAINT shelf_files_pkey PRIMARY KEY (workspace, kind, owner);
ALTER TABLE ONLY public.shrinkings
    ADD CONSTRAINT shrinkings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sightings
    ADD CONSTRAINT sightings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.skill_versions
    ADD CONSTRAINT skill_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.subtasks
    ADD CONSTRAINT subtasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.summaries
    ADD CONSTRAINT summaries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.traits
    ADD CONSTRAINT traits_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.transcripts
    ADD CONSTRAINT transcripts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.watches
    ADD CONSTRAINT watches_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX approvals_call ON public.approvals USING btree (turn_id, call_id);
CREATE UNIQUE INDEX audit_log_key ON public.audit_log USING btree (key);
CREATE UNIQUE INDEX blobs_key ON public.blobs USING btree (workspace, channel, key);
CREATE INDEX calls_thread ON public.calls USING btree (workspace, channel, thread);
CREATE INDEX checkpoints_thread ON public.checkpoints USING btree (thread_id);
CREATE INDEX derivations_thread ON public.derivations USING btree (thread_id);
CREATE INDEX entries_ending ON public.entries USING btree (active, ends);
CREATE INDEX entries_shelf ON public.entries USING btree (workspace, kind, owner, active, changed);
CREATE INDEX entries_source ON public.entries USING btree (workspace, channel, message);
CREATE INDEX entries_wording ON public.entries USING btree (fingerprint);
CREATE INDEX entry_amendments_entry ON public.entry_amendments USING btree (entry_id);
CREATE INDEX entry_backers_entry ON public.entry_backers USING btree (entry_id);
CREATE INDEX entry_backers_source ON public.entry_backers USING btree (workspace, channel, message);
CREATE INDEX entry_changes_entry ON public.entry_changes USING btree (entry_id);
CREATE UNIQUE INDEX inbox_key ON public.inbox USING btree (key);
CREATE INDEX inbox_waiting ON public.inbox USING btree (workspace, channel, thread) WHERE (payload IS NOT NULL);
CREATE INDEX message_index_tokens ON public.message_index USING gin (tokens);
CREATE INDEX message_vectors_stale ON public.message_vectors USING btree (number) WHERE (vector IS NULL);
CREATE INDEX messages_channel ON public.messages USING btree (workspace, channel, id);
CREATE INDEX messages_flow ON public.messages USING btree (workspace, channel, "time");
CREATE UNIQUE INDEX messages_key ON public.messages USING btree (workspace, channel, message);
CREATE INDEX messages_thread ON public.messages USING btree (workspace, channel, thread, id);
CREATE INDEX messages_time ON public.messages USING btree ("time");
CREATE INDEX note_terms_note ON public.note_terms USING btree (kind, number);
CREATE UNIQUE INDEX outbox_key ON public.outbox USING btree (key);
CREATE INDEX outbox_waiting ON public.outbox USING btree (workspace, channel, thread) WHERE (payload IS NOT NULL);
CREATE UNIQUE INDEX postponed_key ON public.postponed USING btree (key);
CREATE INDEX postponed_waiting ON public.postponed USING btree (workspace, channel, thread) WHERE (payload IS NOT NULL);
CREATE INDEX profiles_wake ON public.profiles USING btree (wake);
CREATE INDEX schedules_due ON public.schedules USING btree (due);
CREATE UNIQUE INDEX schedules_key ON public.schedules USING btree (key);
CREATE INDEX shrinkings_thread ON public.shrinkings USING btree (thread_id);
CREATE INDEX sightings_person ON public.sightings USING btree (workspace, person);
CREATE UNIQUE INDEX signals_key ON public.signals USING btree (thread_id, turn_id, kind, person);
CREATE INDEX skill_versions_name ON public.skill_versions USING btree (workspace, name);
CREATE INDEX skill_versions_source ON public.skill_versions USING btree (workspace, channel, thread);
CREATE UNIQUE INDEX subtasks_call ON public.subtasks USING btree (turn_id, call_id);
CREATE INDEX subtasks_thread ON public.subtasks USING btree (thread_id);
CREATE INDEX summaries_chain ON public.summaries USING btree (chain);
CREATE INDEX threads_ledger ON public.threads USING btree (workspace, channel, active) WHERE (result <> ''::text);
CREATE UNIQUE INDEX threads_place ON public.threads USING btree (workspace, channel, thread);
CREATE INDEX threads_quiet ON public.threads USING btree (state, active);
CREATE INDEX threads_recent ON public.threads USING btree (workspace, channel, active);
CREATE INDEX traits_person ON public.traits USING btree (workspace, person);
CREATE INDEX transcripts_opening ON public.transcripts USING btree (workspace, opening);
CREATE INDEX turns_thread ON public.turns USING btree (thread_id);
