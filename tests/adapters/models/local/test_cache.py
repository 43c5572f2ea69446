"""Fetching, with the hub's real client against a loopback server."""

from types import SimpleNamespace

import pytest

from adapters.models.local.cache import model_file
from bot.errors import SetupError
from tests.adapters.models.local.checkpoint import make_checkpoint


def fetch(name="team/model"):
    return model_file(name, lambda *_: None)


def offer(hub, *names):
    hub.folder.mkdir()
    for name in names:
        (hub.folder / name).write_text(name)


def test_a_checkpoint_is_converted_once_and_then_needs_no_hub(hub):
    make_checkpoint(hub.folder)
    steps = {}
    path = model_file("team/model", lambda step, done, total: steps.update({step: done / total}))
    assert path.read_bytes().startswith(b"GGUF")
    assert steps == {"Downloading model.safetensors": 1, "Converting": 1}
    assert not list(path.parent.glob("*.partial"))
    hub.stop()
    assert fetch() == path


@pytest.mark.parametrize(
    ("name", "chosen"),
    [("team/model", "m-Q4_K_M.gguf"), ("team/model:m-f16.gguf", "m-f16.gguf"), ("team/model:q8_0", "m-Q8_0.gguf")],
)
def test_one_gguf_file_is_chosen(hub, name, chosen):
    offer(hub, "m-f16.gguf", "m-Q8_0.gguf", "m-Q4_K_M.gguf", "m-Q2_K.gguf", "mmproj-f16.gguf")
    assert fetch(name).read_text() == chosen


def test_a_missing_file_lists_the_ones_there_are(hub):
    offer(hub, "m-Q8_0.gguf")
    with pytest.raises(SetupError, match=r"no GGUF file other\.gguf\. It has: m-Q8_0\.gguf"):
        fetch("team/model:other.gguf")


def test_a_repository_without_a_model(hub):
    offer(hub, "README.md")
    with pytest.raises(SetupError, match="neither a whole GGUF file nor safetensors"):
        fetch()


def test_another_architecture_is_refused_before_its_weights_are_downloaded(hub):
    make_checkpoint(hub.folder, model_type="gpt2")
    with pytest.raises(SetupError, match="architecture is gpt2"):
        fetch()
    assert not any("safetensors" in request for request in hub.requests)


def test_a_damaged_download_is_not_kept(hub):
    make_checkpoint(hub.folder)
    weights = hub.folder / "model.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-100])
    with pytest.raises(SetupError, match="damaged"):
        fetch()
    weights.write_bytes(whole)
    assert fetch().read_bytes().startswith(b"GGUF")


def test_an_unknown_repository(hub):
    with pytest.raises(SetupError, match="Check the spelling"):
        fetch()


def test_an_unreachable_hub(hub):
    hub.stop()
    with pytest.raises(SetupError, match=r"Cannot reach .* ANTHROPIC_API_KEY"):
        fetch()


@pytest.mark.parametrize("name", ["models/mine.gguf", "/no/such/file", "llama", "../up", "a b/c", "a--b/c", "."])
def test_a_name_that_is_neither_file_nor_repository_never_reaches_the_hub(hub, name):
    with pytest.raises(SetupError, match=r"BATON_LOCAL_MODEL .* no such file"):
        fetch(name)
    assert hub.requests == []


@pytest.mark.parametrize("changes", [False, True])
def test_a_broken_download_goes_on_where_it_stopped_unless_the_file_has_changed(hub, monkeypatch, changes):
    monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 100)
    monkeypatch.setattr("huggingface_hub.file_download.time", SimpleNamespace(sleep=lambda _: None))
    hub.folder.mkdir()
    file = hub.folder / "m-Q8_0.gguf"
    file.write_bytes(bytes(range(250)) * 4)
    hub.state.cut_at = 600
    with pytest.raises(SetupError, match="What has arrived is kept"):
        fetch()
    if changes:
        file.write_bytes(b"new!" * 250)
    hub.state.cut_at = None
    assert fetch().read_bytes() == file.read_bytes()
    assert hub.state.sent == (1_600 if changes else 1_000)


def test_the_default_model_comes_ready_made_where_the_hub_serves_that(hub):
    hub.state.served = "ggml-org/SmolLM3-3B-GGUF"
    offer(hub, "SmolLM3-Q4_K_M.gguf")
    assert fetch("HuggingFaceTB/SmolLM3-3B").read_text() == "SmolLM3-Q4_K_M.gguf"


def test_the_default_model_is_converted_where_the_hub_has_only_its_weights(hub):
    hub.state.served = "HuggingFaceTB/SmolLM3-3B"
    make_checkpoint(hub.folder, model_type="smollm3")
    assert fetch("HuggingFaceTB/SmolLM3-3B").read_bytes().startswith(b"GGUF")
