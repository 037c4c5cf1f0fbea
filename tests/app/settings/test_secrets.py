import pytest

from denyline.settings import Settings, load_settings
from denyline.settings.secrets import MAX_FILE_BYTES
from denyline_core.common.errors import BadInputError

PAGER = '[[destinations]]\nname = "pager"\nkind = "pagerduty"\nsecret = {}\n'
TOP_LEVEL = [name for name, field in Settings.model_json_schema()["properties"].items() if field.get("writeOnly")]


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DENYLINE_CONFIG", "own.toml")

    def load_text(text):
        (tmp_path / "own.toml").write_text(text)
        return load_settings()

    return load_text


def test_each_destination_has_secrets_of_its_own(load, monkeypatch, tmp_path):
    monkeypatch.setenv("HOOK_URL", "https://hooks.example.com/one\n")
    monkeypatch.setenv("SMTP_URL", "smtp://user:two@mail.example.com")
    (tmp_path / "signing").write_text("three")
    settings = load("""destinations = [
        { name = "hook", kind = "webhook", address = { env = "HOOK_URL" }, secret = { file = "signing" } },
        { name = "mail", kind = "email", address = { env = "SMTP_URL" }, to = ["a@example.com"], sender = "b" },
        { name = "pager", kind = "pagerduty", secret = "env:four" },
    ]""")
    assert [(each.address.get_secret_value(), each.secret.get_secret_value()) for each in settings.destinations] == [
        ("https://hooks.example.com/one", "three"),
        ("smtp://user:two@mail.example.com", ""),
        ("", "env:four"),
    ]
    assert "three" not in repr(settings)


def test_every_top_level_secret_can_come_from_a_file(load, tmp_path):
    assert {"token", "slack_url", "smtp_url"} < set(TOP_LEVEL)
    for name in TOP_LEVEL:
        secret = "smtp://hidden" if name == "smtp_url" else "https://hidden"
        (tmp_path / name).write_text(secret)
        settings = load(f'{name} = {{ file = "{name}" }}\nemail_to = ["a@example.com"]\nemail_from = "b@example.com"')
        assert getattr(settings, name).get_secret_value() == secret


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n", " \n\n"])
def test_a_file_works_as_people_save_it(load, tmp_path, encoding, ending):
    (tmp_path / "key").write_bytes(f"hidden{ending}".encode(encoding))
    assert load(PAGER.format('{ file = "key" }')).destinations[0].secret.get_secret_value() == "hidden"


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ('{ env = "PAGER_KEY" }', "the variable PAGER_KEY is not set"),
        ('{ env = "BLANK" }', "the variable BLANK is empty"),
        ('{ env = "https://hidden" }', "env takes the name of a variable"),
        ('{ file = "absent" }', "cannot read the file absent: No such file"),
        ('{ file = "." }', "cannot read the file .: Is a directory"),
        ('{ file = "~nobody-at-all/key" }', "cannot read the file ~nobody-at-all/key"),
        ('{ file = "https://hidden" }', "file takes the path of a file"),
        ('{ file = "blank" }', "the file blank is empty"),
        ('{ file = "two" }', "the file two must hold one line"),
        ('{ file = "binary" }', "the file binary is not UTF-8 text"),
        ('{ file = "large" }', "the file large is larger than 64 KiB"),
        ('{ env = "BLANK", file = "two" }', "write the text itself, "),
        ('{ value = "hidden" }', "write the text itself, "),
    ],
)
def test_a_secret_that_cannot_be_read_is_named_and_not_shown(load, monkeypatch, tmp_path, written, complaint):
    monkeypatch.setenv("BLANK", "")
    files = {"blank": b"\n", "two": b"hidden\nhidden", "binary": b"hidden\xff", "large": b"hidden" * MAX_FILE_BYTES}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInputError) as raised:
        load(PAGER.format(written))
    assert f"destinations.0.secret: {complaint}" in str(raised.value)
    assert "hidden" not in str(raised.value)


def test_a_variable_that_holds_a_secret_is_not_called_ignored(load, monkeypatch, caplog):
    monkeypatch.setenv("DENYLINE_PROD_KEY", "hidden")
    monkeypatch.setenv("DENYLINE_UNUSED_KEY", "hidden")
    load(PAGER.format('{ env = "DENYLINE_PROD_KEY" }'))
    assert [message.split()[0] for message in caplog.messages] == ["DENYLINE_UNUSED_KEY"]
