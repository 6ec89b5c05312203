"""The secret scanner of the session-md-handoff skill, on real repositories with planted keys.

Every key is made at run time, so that this file holds none.
"""

import base64
import json
import os
import random
import shutil
import string
import sys
from pathlib import Path

import pytest

from helpers import REPO, commit, run, write

SCRIPT = REPO / "template/.roo/commander/skills/session-md-handoff/scripts/scan_secrets.py"
LETTERS = string.ascii_letters + string.digits
FOUND_SHARE = {12: 0.85, 16: 0.94, 24: 0.99, 32: 0.99}  # of random passwords, by length
GITLEAKS = shutil.which("gitleaks")


def chance(length, alphabet=LETTERS, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def token(seed=0):
    return "ghp_" + chance(36, seed=seed)


def private_key(seed=0, line_end="\n"):
    name = "OPENSSH PRIVATE KEY"
    lines = [f"-----BEGIN {name}-----", chance(70), chance(70, seed=seed), f"-----END {name}-----"]
    return line_end.join(lines)


def git(*args, **options):
    return run("git", *args, **options).stdout.strip()


@pytest.fixture(autouse=True)
def programs(tmp_path, project, default_gitconfig):
    """The scanner's whole PATH, so that a gitleaks on this machine changes nothing."""
    git("init", "-q", "-b", "main")
    if os.name == "nt":
        return Path(shutil.which("git")).parent
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    return tmp_path / "bin"


@pytest.fixture
def scan(programs):
    def call(*args, status, cwd=None):
        done = run(sys.executable, SCRIPT, *args, ok=None, cwd=cwd, env={"PATH": str(programs)})
        assert done.returncode == status, done.out
        assert len(done.out.encode()) < 8000 and done.out.count("\n") < 499
        assert chance(12) not in done.out
        done.findings = done.stdout.splitlines()[2:]
        return done

    return call


def stage(path, content):
    write(path, content)
    git("add", "-A")


def head():
    return f"commit {git('rev-parse', 'HEAD')[:10]}"


def push(tmp_path):
    git("init", "-q", "--bare", tmp_path / "remote")
    git("remote", "add", "origin", tmp_path / "remote")
    git("push", "-q", "origin", "main")


def test_each_kind(scan, project):
    planted = [
        ("AWS access key", "AKIA" + chance(16, string.ascii_uppercase)),
        ("GitHub token", token()),
        ("GitHub token", f'"first line\\n{token(1)}"'),
        ("GitHub token", "github_pat_" + chance(82)),
        ("GitLab token", "glpat-" + chance(20)),
        ("Anthropic key", "sk-ant-api03-" + chance(95)),
        ("OpenAI or OpenRouter key", "sk-proj-" + chance(120)),
        ("OpenAI or OpenRouter key", "sk-" + chance(48)),
        ("Stripe key", "sk_live_" + chance(24)),
        ("Stripe key", "rk_live_" + chance(24)),
        ("webhook signing secret", "whsec_" + chance(32)),
        ("Slack token", f"xoxb-{chance(12, string.digits)}-{chance(24)}"),
        (
            "Slack webhook",
            f"https://hooks.slack.com/services/T{chance(8)}/B{chance(8)}/{chance(24)}",
        ),
        ("Google API key", "AIza" + chance(35)),
        ("Google client secret", "GOCSPX-" + chance(28)),
        ("npm token", "npm_" + chance(36)),
        ("PyPI token", "pypi-AgE" + chance(90)),
        ("Hugging Face token", "hf_" + chance(34)),
        ("Groq key", "gsk_" + chance(52)),
        ("xAI key", "xai-" + chance(80)),
        ("Supabase key", "sb_secret_" + chance(31)),
        ("Shopify token", "shpat_" + chance(32, "0123456789abcdef")),
        ("SendGrid key", f"SG.{chance(22)}.{chance(43)}"),
        ("Azure storage key", f"AccountKey={chance(86)}=="),
        ("JSON web token", f"eyJ{chance(30)}.eyJ{chance(60)}.{chance(43)}"),
        ("private key", private_key(line_end="\\n")),
        ("password in a URL", f"postgres://app:{chance(24)}@db.internal/app"),
        ("bearer token", f"Authorization: Bearer {chance(40)}"),
        ("assigned secret", f"aws_secret_access_key = {chance(40)}"),
        ("assigned password", f'"dbPassword": "{chance(24)}",'),
        ("assigned password", f"DB_PASS={chance(24, string.ascii_letters)}"),
        ("assigned password", f"password = '{chance(5)}.({chance(8, seed=1)}$,{chance(6)}'"),
        ("assigned key", f"ENCRYPTION_KEY={chance(43)}="),
        ("assigned token", f"export CLOUDFLARE_API_TOKEN={chance(40)}"),
        ("assigned key", f"apiKey: '{chance(32, '0123456789abcdef')}'"),
        ("assigned key", f'const API_KEY: string = "{chance(32)}";'),
        ("assigned key", f'env["API_KEY"] = "{chance(32)}"'),
    ]
    stage(project / "a.txt", "".join(f"{text}\n" for _, text in planted))
    expected = [f"staged: a.txt:{n}: {kind}" for n, (kind, _) in enumerate(planted, 1)]
    assert scan(status=1).findings == expected


def test_a_secret_is_found_however_it_is_given_to_its_name(scan, project):
    forms = [
        'os.getenv("DB_PASSWORD", "VALUE")',
        "os.environ.get('API_TOKEN', default='VALUE')",
        'password = os.getenv("DB", "VALUE")',
        'os.getenv(\n    "DB_PASSWORD",\n    "VALUE",\n)',
        'os.getenv("DB_PASSWORD") or "VALUE"',
        "define('DB_PASSWORD', 'VALUE');",
        'process.env.JWT_SECRET || "VALUE"',
        "process.env['JWT_SECRET'] ?? 'VALUE'",
        'System.getenv("DB_PASSWORD") ?: "VALUE"',
        'ENV.fetch("DB_PASSWORD") { "VALUE" }',
        'env::var("API_TOKEN").unwrap_or("VALUE".into())',
        "${DB_PASSWORD:-VALUE}",
        "STRIPE_KEY=VALUE",
        "const mailgunKey = 'VALUE'",
        "x-api-key: VALUE",
        "APIKEY=VALUE",
        "MYSQL_PWD=VALUE",
        "_auth=VALUE",
        "ENV DEPLOY_TOKEN VALUE",
        "machine db.internal login app password VALUE",
        "CREATE USER app WITH PASSWORD 'VALUE';",
        "- name: DB_PASSWORD\n  value: VALUE",
        '<add key="ApiToken" value="VALUE" />',
        "<password>VALUE</password>",
        'variable "db_password" {\n  type    = string\n  default = "VALUE"\n}',
        "${DB_PASSWORD-VALUE}",
        "deploy --api-key VALUE",
        "curl -s -u admin:VALUE https://db.internal",
        "Authorization: Token VALUE",
    ]
    for number, form in enumerate(forms):
        write(project / str(number), form.replace("VALUE", chance(24)))
    git("add", "-A")
    reported = {int(line.split(":")[1]) for line in scan(status=1).findings}
    assert [form for number, form in enumerate(forms) if number not in reported] == []


def reported_of(scan, project, files, status):
    for number, (suffix, text) in enumerate(files):
        write(project / f"{number}{suffix}", text + "\n")
    git("add", "-A")
    numbers = {int(line.split()[1].split(".")[0]) for line in scan(status=status).findings}
    return [file for number, file in enumerate(files) if number in numbers]


def test_passwords_that_a_person_chose(scan, project):
    forms = [
        (".py", 'DB_PASSWORD = "VALUE"'),
        (".py", "connect(user='app', passwd='VALUE')"),
        (".js", 'const pass = process.env.PASS || "VALUE";'),
        (".json", '{"smtpPassword": "VALUE"}'),
        (".sh", "export ADMIN_PASS=VALUE"),
        (".yml", "db:\r\n  password: VALUE\r"),
        (".py", 'URL = "mysql://root:VALUE@db.shop.internal/shop"'),
        (".sh", "REDIS=redis://:VALUE@cache:6379"),
    ]
    values = ["Winter2031!", "gopher7", "r4$Tq#8w", "PurpleOtterDancesSlowly", "blue-whale-sings"]
    values += ["P@ssw0rd!", "sunflower", "Password1!"]
    files = [(suffix, form.replace("VALUE", value)) for suffix, form in forms for value in values]
    files.append((".py", 'PASSPHRASE = "blue whale sings twice"'))
    files.append((".py", 'SECRET_KEY = "PurpleOtterDancesSlowly"'))
    assert reported_of(scan, project, files, status=1) == files


def test_what_only_speaks_of_a_password(scan, project):
    files = [
        (".py", "connect(password=entered)"),
        (".py", 'PASSWORD = "db_password"'),
        (".py", 'prompt = "Password: " + name + "again"'),
        (".py", 'url = f"postgres://app:{phrase}@db/app"'),
        (".ts", "password: string"),
        (".json", '{"password": "Kennwort"}'),
        (".json", '{"wrongPassword": "that did not work, try again."}'),
        (".sh", "DB_PASSWORD=$FROM_VAULT"),
        (".yml", "password: ${{ secrets.DB }}"),
        (".yml", "POSTGRES_PASSWORD: postgres"),
        (".yml", "existingSecret: db-login"),
        (".test.js", 'login({password: "gopher7"})'),
    ]
    assert reported_of(scan, project, files, status=0) == []


def test_values_in_a_kubernetes_secret(scan, project):
    hidden, later = (base64.b64encode(text).decode() for text in (b"gopher7\n", b"changeme"))
    secrets = [
        (".yml", f"kind: Secret\ndata:\n  user: YXBw\n  db: {hidden}"),
        (".yml", f"data:\r\n  db: '{hidden}'\r\nkind: \"Secret\"\r"),
        (".yml", "kind: Service\n---\nkind: Secret\nstringData:\n  db: |\n    gopher7"),
        (".yml", f"kind: Secret\ndata: {{db: {hidden}}}"),
        (".json", json.dumps({"kind": "Secret", "data": {"db": hidden}}, indent=2)),
        (".json", json.dumps({"kind": "Secret", "data": {"db": hidden}}, separators=",:")),
    ]
    others = [
        (".yml", "kind: Secret\n---\nkind: ConfigMap\ndata:\n  colour: purple"),
        (".yml", f"kind: Secret\ndata:\n  a: {{{{ .Values.db }}}}\n  b: {later}\n  c: ''"),
        (".yml", "kind: Secret\ndata:\n  db: ENC[AES256_GCM,data:Zm9v]"),
    ]
    assert reported_of(scan, project, secrets + others, status=1) == secrets
    assert scan(status=1).findings[0] == "staged: 0.yml:4: value in a Kubernetes Secret"


def test_files_that_are_known_by_their_names(scan, project):
    secret = [".env.staging", ".git-credentials", ".netrc", ".pgpass", "_netrc", "deploy/prod.env"]
    samples = [".env.example", ".env.local.sample", ".env.d.ts", "example.env", "env.py"]
    for name in secret + samples:
        write(project / name, "DEBUG=1\n")
    git("add", "-A")
    assert [line.split(":")[1].strip() for line in scan(status=1).findings] == secret


def test_ordinary_code_and_examples_pass(scan, project):
    lines = [
        "token = process.env.GITHUB_TOKEN",
        "const secret = oauth2ClientSecret;",
        'api_key = "your-api-key-1-goes-here-2"',
        "postgres://user:password@db.internal/db",
        'deploy --api-key "sk-or-v1-..."',
        "postgres://user:p%40ssw%24rd@host/db",
        '"session_token": "sess_[A-Za-z0-9]+"',
        "password = getPasswordFromKeychain",
        'os.getenv("TOKEN_URL", "https://login.internal/oauth2/v2")',
        'names = ["awsSessionToken", "s3Region2Name", "other"]',
        'modelKey: "Meta/Llama-3.1/8B-Instruct"',
        f"PUBLIC_KEY={chance(24)}",
        f'cacheKey = "{chance(24)}"',
        f'<li key="{chance(24)}">',
        f"postgres://app:{chance(24)}@localhost/app",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "task-" + chance(40),
        "-----BEGIN PRIVATE KEY-----\\n...\\n-----END PRIVATE KEY-----",
        f"{token()}  # gitleaks:allow",
    ]
    stage(project / "a.txt", "\n".join(lines))
    stage(project / ".env.example", "API_KEY=\n")
    assert "No secrets found." in scan(status=0).out


@pytest.mark.parametrize("length", FOUND_SHARE, ids="{} characters".format)
def test_the_share_of_random_passwords_that_is_found(length, scan, project):
    lines = [f'password = "{chance(length, seed=seed)}"\n' for seed in range(2000)]
    stage(project / "a.txt", "".join(lines))
    assert int(scan(status=1).out.splitlines()[1].split()[0]) >= FOUND_SHARE[length] * len(lines)


def test_an_empty_repository(scan):
    assert "0 unpushed" in scan(status=0).out


def test_a_key_in_the_middle_of_a_long_change(scan, project):
    filler = "print('one more line of it')\n" * 900
    stage(project / "app/long.py", f"{filler}key = '{token()}'\n{filler}")
    write(project / "app/long.py", "Gone from the working tree, but still staged.")
    git("config", "diff.relative", "true")
    (project / "other").mkdir()
    for folder in (project, project / "other"):
        assert scan(status=1, cwd=folder).findings == ["staged: app/long.py:901: GitHub token"]


@pytest.mark.parametrize("remote", [False, True], ids=["no remote", "a remote"])
def test_a_key_deleted_before_a_tag(remote, scan, project, tmp_path):
    commit(project)
    if remote:
        push(tmp_path)  # This sets no upstream.
    write(project / "a.txt", token())
    commit(project)
    added = head()
    write(project / "a.txt", f"An edit.\n{token()}")
    commit(project)
    (project / "a.txt").unlink()
    commit(project)
    git("tag", "v1")
    expected = [f"{added}: a.txt:1: GitHub token"]
    assert scan(status=1).findings == expected
    git("reset", "-q", "--hard", "HEAD~3")  # Only the tag leads to it now.
    assert scan(status=1).findings == expected


def test_a_key_on_another_branch(scan, project):
    commit(project)
    git("switch", "-q", "-c", "side")
    write(project / "a.txt", token())
    commit(project)
    expected = [f"{head()}: a.txt:1: GitHub token"]
    git("switch", "-q", "main")
    assert scan(status=1).findings == expected


def test_a_pushed_key_is_reported_only_with_tracked(scan, project, tmp_path):
    write(project / "a.txt", f"{token()}\n")
    commit(project)
    push(tmp_path)
    git("mv", "a.txt", "b.txt")
    scan(status=0)
    commit(project)
    scan(status=0)
    assert scan("--tracked", status=1).findings == ["tracked: b.txt:1: GitHub token"]


def test_a_key_that_replaces_another(scan, project, tmp_path):
    write(project / "id", private_key(1))
    commit(project)
    push(tmp_path)
    stage(project / "id", private_key(2))
    assert scan(status=1).findings == ["staged: id:1: private key"]


def test_a_key_added_by_a_merge_on_a_detached_head(scan, project):
    commit(project)
    git("switch", "-q", "-c", "side")
    write(project / "side.txt", token(1))
    commit(project)
    side = head()
    git("switch", "-q", "--detach", "main")
    git("merge", "-q", "--no-ff", "--no-commit", "side")
    write(project / "merge.txt", token(2))
    commit(project)
    assert set(scan(status=1).findings) == {
        f"{side}: side.txt:1: GitHub token",
        f"{head()}: merge.txt:1: GitHub token",
    }


def test_messages(scan):
    git("commit", "-q", "--allow-empty", "-m", f"Use {token()}")
    git("tag", "-a", "v1", "-m", token())
    places = [line.rsplit(":", 2)[0] for line in scan(status=1).findings]
    assert places == [f"{head()}: (commit message)", "tags/v1: (tag message)"]


def test_encodings_and_files_that_git_does_not_diff(scan, project):
    text = f"上 one\r\n{token()}\r\n"
    files = {
        "appended": b"one\n" + token().encode("utf-16-le"),
        "big-endian": f"\ufeff{text}".encode("utf-16-be"),
        "bom": text.encode("utf-8-sig"),
        "latin": b"caf\xe9\n" + token().encode(),
        "little-endian": text.encode("utf-16"),
    }
    for name, data in files.items():
        write(project / name, data)
    stage(project / ".gitattributes", "* -diff\n")
    assert scan(status=1).findings == [f"staged: {name}:2: GitHub token" for name in files]


@pytest.mark.posix
def test_odd_names_and_a_submodule(scan, project):
    names = ["-rf", ":colon", "HEAD", 'a "b" $c', "new\nline", "データ"]
    for name in names:
        write(project / name, token())
    write(project / token(), token())
    write(project / "app/.env", "DEBUG=1\n")
    git("add", "-A")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    git("commit", "-q", "-m", "Add")
    shown = [name.replace("\n", "?") for name in names] + ["(a file whose name holds a secret)"]
    assert set(scan(status=1).findings) == {
        *(f"{head()}: {name}:1: GitHub token" for name in shown),
        f"{head()}: app/.env:1: file that usually holds secrets",
    }


def test_many_findings_are_counted_and_the_staged_come_first(scan, project):
    write(project / "old.txt", "\n".join(token(seed) for seed in range(2000)))
    commit(project)
    stage(project / "new.txt", token())
    done = scan(status=1)
    assert "2001 possible" in done.out and done.findings[0].startswith("staged: new.txt")
    assert done.findings[-1].startswith(f"... and {2002 - len(done.findings)} more")


@pytest.mark.posix
@pytest.mark.parametrize("lost", ["repository", "object", "git"])
def test_a_scan_that_cannot_be_done_says_so(lost, scan, project, programs):
    stage(project / "a.txt", "Text.")
    blob = git("rev-parse", ":a.txt")
    gone = {
        "repository": project / ".git/HEAD",
        "object": project / ".git/objects" / blob[:2] / blob[2:],
        "git": programs / "git",
    }
    gone[lost].unlink()
    done = scan(status=2)
    assert done.stderr.startswith("NOT SCANNED") and not done.stdout


def fake_gitleaks(programs, code):
    write(programs / "gitleaks", f"#!{sys.executable}\nimport sys\n{code}\n").chmod(0o755)


@pytest.mark.posix
def test_gitleaks_adds_its_findings_and_its_failure_is_not_a_pass(scan, project, programs):
    stage(project / "a.txt", f"{token()}\nsomething rarer\n")
    leak = {"Commit": "", "File": "a.txt", "RuleID": "rare", "Secret": token()}
    report = json.dumps([{**leak, "StartLine": 1}, {**leak, "StartLine": 2}])
    fake_gitleaks(programs, f"open(sys.argv[-1], 'w').write({report!r})")
    assert scan(status=1).findings == ["staged: a.txt:1: GitHub token", "staged: a.txt:2: rare"]
    fake_gitleaks(programs, f"sys.exit({token()!r})")
    assert "gitleaks failed" in scan(status=2).stderr


@pytest.mark.posix
@pytest.mark.skipif(not GITLEAKS, reason="needs gitleaks")
def test_the_real_gitleaks(scan, project, programs):
    (programs / "gitleaks").symlink_to(GITLEAKS)
    assert "with gitleaks" in scan(status=0).out
    stage(project / "a.txt", "dop_v1_" + chance(64, "0123456789abcdef") + "\n")
    assert scan(status=1).findings == ["staged: a.txt:1: digitalocean-pat"]
    commit(project)
    assert scan(status=1).findings == [f"{head()}: a.txt:1: digitalocean-pat"]
