"""The tutorial and the consumers' page do what they say."""

import base64
import hmac

from fixtures.manual import blocks, run_transcript


def test_tutorial_prints_what_it_shows(after_the_demo):
    assert "clinvar-gkm watch reported.txt" in run_transcript("tutorial.md", after_the_demo)


def test_api_example_runs(after_the_demo, capsys):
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
