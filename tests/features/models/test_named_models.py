import http.server
import json
import threading

import pytest

from support.commands import atlas, atlas_json, refusal, with_libraries

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

CONFIG = {"model_type": "gpt2", "architectures": ["GPT2ForSequenceClassification"], "n_layer": 6, "pad_token_id": 0}
CONFIG |= {
    "n_embd": 32,
    "n_head": 2,
    "attn_implementation": "someone/kernel",
    "auto_map": {"AutoConfig": "theirs.Config"},
}


@pytest.fixture
def hub():
    """A Hub with one repository. It gives its address, and the paths that it was asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200 if self.path == "/some/model/resolve/main/config.json" else 404)
            headers = {"X-Repo-Commit": "a" * 40, "ETag": '"abc"', "Content-Length": len(json.dumps(CONFIG))}
            for pair in headers.items():
                self.send_header(*pair)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(json.dumps(CONFIG).encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_only_a_checkpoints_configuration_is_fetched_and_none_of_its_code_runs(tmp_path, hub):
    (folder := tmp_path / "saved").mkdir()
    (folder / "config.json").write_bytes(json.dumps(CONFIG, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    (foreign := tmp_path / "foreign").mkdir()
    (foreign / "config.json").write_text(json.dumps(CONFIG | {"model_type": "theirs"}))
    for each in (folder, foreign):
        (each / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    targets = (
        "hf:some/model",
        "hf:saved",
        "timm:resnet34",
        "hf:foreign",
        "hf:./absent",
        "transformers:lama",
        "timm:rsnet18",
    )
    env = with_libraries() | {"HF_ENDPOINT": hub[0], "HF_HOME": str(tmp_path / "hub"), "no_proxy": "127.0.0.1"}
    found = atlas_json("model", *targets, "--op-set", "onnx", cwd=tmp_path, env=env | {"HF_HUB_OFFLINE": "0"}, status=2)
    fetched, saved, resnet, *failed = found["models"].values()
    assert set(hub[1]) == {"/some/model/resolve/main/config.json"} and not (tmp_path / "ran").exists()
    assert fetched["built"] == saved["built"]
    assert (saved["built"]["model_class"], saved["built"]["settings"]) == (
        CONFIG["architectures"][0],
        {"n_layer": ["6", "2"]},
    )
    # Its stages have 3, 4, 6 and 3 blocks. The first block of each later stage is of another kind.
    assert (resnet["built"]["dropped_blocks"], resnet["op_sets"]["onnx"]["verdict"]) == (2 + 2 + 4 + 1, "works")
    expected = "we run no code", "Cannot read the configuration", "Did you mean llama", "resnet18"
    assert [said in each["error"] for said, each in zip(expected, failed, strict=True)] == [True] * 4


@pytest.mark.parametrize(("target", "package"), [("hf:some/model", "transformers"), ("timm:resnet18", "timm")])
def test_a_library_that_is_missing_is_named(target, package):
    assert f"pip install {package}" in refusal("model", target)


def test_a_shrunk_model_keeps_each_kind_of_layer():
    printed = " ".join(atlas("model", "transformers:jamba", env=with_libraries()).stdout.split())
    # Its fifth layer is the first with attention, and every second one has experts.
    assert "num_hidden_layers 32 → 5" in printed and "from 51.6 billion parameters" in printed
