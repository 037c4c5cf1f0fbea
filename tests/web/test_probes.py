from tests.harness import client_for


def test_a_probe_answers_head_as_it_does_get_with_no_token(store, monkeypatch):
    client = client_for(store, token="a-long-enough-token-for-a-test")
    assert [client.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    monkeypatch.setattr(store, "damage", "A block is corrupt.")
    assert [client.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
