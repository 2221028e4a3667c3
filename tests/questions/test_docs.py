"""The tutorial and the consumers' page do what they say."""

import base64
import hmac
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def test_tutorial_prints_what_it_shows(sample_store, tmp_path):
    """`...` stands for any text. A command with nothing below it may print anything."""
    steps = re.findall(
        r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks("tutorial.md", "console")), re.MULTILINE
    )
    # The demo starts a Prefect server, and has a test of its own. `sample_store` has the same two weeks.
    assert steps.pop(0) == ("clinvar-gkm demo", "")
    shutil.copytree(sample_store, tmp_path / "clinvar-gkm-demo/store")
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in steps)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0 and len(steps) > 8, result.stderr
    for (command, shown), printed in zip(steps, result.stdout.split("\0")[:-1], strict=True):
        pattern = ".*".join(map(re.escape, (shown.strip() or "...").split("...")))
        assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"$ {command}\n{printed}"


def test_api_example_runs(sample_store, tmp_path, monkeypatch, capsys):
    shutil.copytree(sample_store, tmp_path / "clinvar-gkm-demo/store")
    monkeypatch.chdir(tmp_path)
    exec(blocks("consumers.md", "python")[1], {})
    assert capsys.readouterr().out.splitlines() == [
        "90000001 Uncertain significance -> Pathogenic",
        "90000010 None -> Likely pathogenic",
        "2026-01-11",
    ]


def test_receiver_accepts_the_publishers_webhook_and_no_forgery(publisher, web_server, monkeypatch, capsys):
    from clinvar_gkm.publishing.events import DeltaPublished
    from clinvar_gkm.publishing.webhooks import webhook_recipients
    from clinvar_gkm.settings import PublishingSettings
    from clinvar_gkm.store import open_store
    from clinvar_gkm.store.index import read_line

    key, example, posts = b"a key for this test, and no more", {}, []
    secret = f"whsec_{base64.b64encode(key).decode()}"
    exec(blocks("consumers.md", "python")[0], example)

    def answer(request):
        posts.append((dict(request.headers), request.body))
        return example["receive"](secret, *posts[-1]), {}, b""

    monkeypatch.setenv("CLINVAR_GKM_WEBHOOKS__LAB__URL", web_server(answer))
    monkeypatch.setenv("CLINVAR_GKM_WEBHOOKS__LAB__SECRET", secret)
    index, [recipient] = read_line(open_store(publisher.at(1))), webhook_recipients(PublishingSettings.load())
    recipient.send(DeltaPublished.of(index.newest, index, "store"))
    assert capsys.readouterr().out == "Published: 2026-01-11\n"

    [(headers, body)] = posts
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
    )
    forgeries = [(headers, body.replace(b"01-11", b"01-18")), ({}, body), (headers, b"\xff")]
    forgeries += (
        (headers | {name: "1"}, body) for name in ("webhook-id", "webhook-timestamp", "webhook-signature")
    )
    assert {example["receive"](secret, *each) for each in forgeries} == {401}
