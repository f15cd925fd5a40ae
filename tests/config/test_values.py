"""Settings from the environment: their defaults, and the values that are refused."""

import pytest

from tests.rereading import settings_afresh


@pytest.fixture
def load(monkeypatch):
    def load(**env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return settings_afresh()

    return load


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PARLOIR_MODE", "offline"),
        ("PARLOIR_EMBEDDER", "cloud"),
        ("PARLOIR_RATE_STAFF", "20"),
        ("PARLOIR_RATE_PUBLIC", "6/0m"),
        ("PARLOIR_RATE_TTS", "6/month"),
        ("PARLOIR_TIME_ZONE", "Mars/Olympus"),
        ("PARLOIR_TIME_ZONE", "Asia"),
        ("PARLOIR_TRUSTED_PROXIES", "10.0.0.1,proxy"),
        ("PARLOIR_WIDGET_ORIGINS", "*"),
        ("PARLOIR_WIDGET_ORIGINS", "www.example.org"),
        ("PARLOIR_URL", "https://example.org/assistant"),
        ("PARLOIR_URL", "https://example.org:99999"),
        ("PARLOIR_MAX_STREAMS", "0"),
        ("PARLOIR_DAILY_TOKENS_USER", "many"),
        ("GEMINI_BASE_URL", "localhost"),
    ],
)
def test_invalid_setting_is_refused_by_name(load, name, value):
    with pytest.raises(SystemExit, match=f"^{name} must be "):
        load(**{name: value})


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "EMAIL_URL", "PARLOIR_SECRET_KEY"])
def test_refusal_does_not_repeat_a_secret(load, name):
    with pytest.raises(SystemExit, match=f"^{name} must be ") as refusal:
        load(**{name: "mysql://me:hunter2@host/name"})
    assert "hunter2" not in str(refusal.value)


def test_blank_value_means_unset(load):
    settings = load(PARLOIR_MODE=" ", PARLOIR_RATE_STAFF="", PARLOIR_TOOL_APPS="")
    assert settings["PARLOIR_MODE"] == "gemini"
    assert settings["PARLOIR_RATE_STAFF"] == "20/m"
    assert settings["PARLOIR_TOOL_APPS"] == ["assistant.contrib.hr"]


def test_origins_are_written_as_browsers_send_them(load):
    given = "HTTPS://Example.org:443/, http://localhost:3000,https://café.example,http://[::1]:80"
    assert load(PARLOIR_WIDGET_ORIGINS=given)["CORS_ALLOWED_ORIGINS"] == [
        "https://example.org",
        "http://localhost:3000",
        "https://xn--caf-dma.example",
        "http://[::1]",
    ]


def test_database_url_may_name_a_socket_as_libpq_does(load):
    database = load(DATABASE_URL="postgresql://me:p%40ss@%2Frun%2FPg/site")["DATABASES"]["default"]
    assert (database["HOST"], database["PASSWORD"], database["NAME"]) == ("/run/Pg", "p@ss", "site")


@pytest.mark.parametrize(
    ("url", "port", "encryption"),
    [
        ("smtps://host:465", 465, ["SSL"]),
        ("smtps://host", 465, ["SSL"]),
        ("smtps://host:2465", 2465, ["SSL"]),
        ("smtps://host:587", 587, ["TLS"]),
        ("smtp+ssl://host", 465, ["SSL"]),
        ("smtp+tls://host", 587, ["TLS"]),
        ("smtp+tls://host:465", 465, ["SSL"]),
        ("smtp+tls://host:2525", 2525, ["TLS"]),
        ("smtp://host", 25, []),
    ],
)
def test_mail_is_encrypted_the_way_its_port_expects(load, url, port, encryption):
    settings = load(EMAIL_URL=url)
    assert settings["EMAIL_PORT"] == port
    assert [kind for kind in ("SSL", "TLS") if settings.get(f"EMAIL_USE_{kind}")] == encryption


def test_deployment_check_is_clean_behind_tls(parloir):
    check = parloir("check", "--deploy", "--fail-level=WARNING", PARLOIR_URL="https://example.org")
    assert check.returncode == 0, check.stderr


OPENAI = {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1", "OPENAI_MODEL": "llama"}


def test_only_the_mode_chooses_openai(load):
    assert load(OPENAI_API_KEY="stray", OPENAI_BASE_URL="not ours")["PARLOIR_MODE"] == "gemini"


def test_openai_mode_names_what_it_lacks(load):
    with pytest.raises(SystemExit, match="needs OPENAI_BASE_URL and OPENAI_MODEL"):
        load(PARLOIR_MODE="openai")
    with pytest.raises(SystemExit, match="OPENAI_BASE_URL must be"):
        load(OPENAI_BASE_URL="localhost:11434")
    with pytest.raises(SystemExit, match="needs OPENAI_EMBED_MODEL"):
        load(**OPENAI, PARLOIR_EMBEDDER="openai")


def test_openai_mode_is_patient_and_never_embeds_with_gemini_unasked(load):
    settings = load(**OPENAI, PARLOIR_MODE="openai", GEMINI_API_KEY="left over")
    assert settings["PARLOIR_EMBEDDER"] == "none"
    assert settings["PARLOIR_MODEL_SILENCE_SECONDS"] == 300
    assert load(OPENAI_EMBED_MODEL="minilm")["PARLOIR_EMBEDDER"] == "openai"


CLIENT = {"OIDC_CLIENT_ID": "parloir", "OIDC_CLIENT_SECRET": "secret"}
GOOGLE = CLIENT | {"OIDC_ISSUER": "https://accounts.google.com/"}


@pytest.mark.parametrize(
    ("env", "refusal"),
    [
        ({"OIDC_ISSUER": "http://id.example.org"}, "OIDC_ISSUER must be an https address"),
        ({"OIDC_ISSUER": "https://id.example.org"}, "needs OIDC_CLIENT_ID and OIDC_CLIENT_SECRET"),
        ({"PARLOIR_PASSWORDS": "off"}, "needs OIDC_ISSUER"),
        (GOOGLE, "set OIDC_ALLOWED_DOMAINS"),
        (GOOGLE | {"OIDC_ALLOWED_DOMAINS": "a.org", "OIDC_TRUST_EMAIL": "on"}, "must be off"),
    ],
)
def test_unsafe_single_sign_on_does_not_start(load, env, refusal):
    with pytest.raises(SystemExit, match=refusal):
        load(**env)


def test_sign_on_limits_are_read_as_people_write_them(load):
    read = load(**GOOGLE, OIDC_ALLOWED_DOMAINS="@A.org, b.org", OIDC_ALLOWED_GROUPS="All staff, IT")
    assert read["OIDC_ALLOWED_DOMAINS"] == ["a.org", "b.org"]
    assert read["OIDC_ALLOWED_GROUPS"] == ["All staff", "IT"]
