"""Look for secrets in the staged changes and in every commit that no remote has.

Prints the place and kind of each, never its value. Exit status: 0 none found, 1 some found,
2 the scan could not be done.

The patterns here always run. Where gitleaks is installed, its many more rules run too; alone,
it would pass over merges, messages, and files that git takes for binary, such as UTF-16.
"""

# Updates are merged into this file, so a project's formatter is to leave it alone.
# fmt: off
# flake8: noqa: E203, E501, RUF100

from __future__ import annotations

import argparse
import base64
import codecs
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

# Some hosts cut the middle out of output over 8,000 characters.
MAX_LIST_BYTES = 6000

# Each opens with fixed text, which `re` finds many times faster than a class or a boundary.
TOKENS = [
    ("AWS access key", rb"A[KS]IA[A-Z0-9]{16}\b"),
    ("GitHub token", rb"gh[pousr]_[A-Za-z0-9]{36}"),
    ("GitHub token", rb"github_pat_\w{50}"),
    ("GitLab token", rb"glpat-[\w-]{20}"),
    ("Anthropic key", rb"sk-ant-[\w-]{32}"),
    ("OpenAI or OpenRouter key", rb"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32}|[A-Za-z0-9]{32})"),
    ("Stripe key", rb"sk_live_[A-Za-z0-9]{20}"),
    ("Stripe key", rb"rk_live_[A-Za-z0-9]{20}"),
    ("webhook signing secret", rb"whsec_[A-Za-z0-9+/]{30}"),
    ("Slack token", rb"xox[abeprs]-\d{8,14}-[A-Za-z0-9-]{20}"),
    ("Slack webhook", rb"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/\w{23}"),
    ("Google API key", rb"AIza[\w-]{35}(?![\w-])"),
    ("Google client secret", rb"GOCSPX-[\w-]{28}"),
    ("npm token", rb"npm_[A-Za-z0-9]{36}\b"),
    ("PyPI token", rb"pypi-AgE[\w-]{50}"),
    ("Hugging Face token", rb"hf_[A-Za-z0-9]{34}\b"),
    ("Groq key", rb"gsk_[A-Za-z0-9]{48}"),
    ("xAI key", rb"xai-[A-Za-z0-9]{70}"),
    ("Supabase key", rb"sb(?:_secret_[\w-]{28}|p_[0-9a-f]{40})"),
    ("Shopify token", rb"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}"),
    ("SendGrid key", rb"SG\.[\w-]{22}\.[\w-]{43}"),
    ("Azure storage key", rb"AccountKey=[A-Za-z0-9+/]{86}=="),
    ("JSON web token", rb"eyJ[\w-]{10,200}\.eyJ[\w-]{10,4000}\.[\w-]{40}"),
    ("private key", rb"(?s)BEGIN [A-Z ]{0,12}PRIVATE KEY.{5,200}?[A-Za-z0-9+/]{40}[^-]{0,300}"),
]
TOKEN_PLACEHOLDER = re.compile(rb"(?i)example|your[_-]|xxxxx")

# The guesses below match ordinary code too, so the value, which is the group, must also look
# random. They are matched against lower-case text.
VALUE = rb"""["'`]?((?<=["'])[!#-&(-z]{12,}(?=["'])|[\w+/=!@#%^&*~-]{12,})"""  # in quotes, or bare
END_OF_NAME = rb"""\w{0,20}["'\]]{0,2}"""
LOOKUP = rb"""(?: ?[:=] ?[\w.:]{1,30}\(["']\w{1,40}["'])?"""  # as in: token = getenv("CI", "v")
# What can stand between a name and its value.
JOINS = [
    rb"(?:: ?str\w{0,3})?[ \t]{0,40}(?::=|=>|:-|[:=])[ \t]{0,4}",  # NAME = v, NAME: v, ${NAME:-v}
    # getenv("NAME", "v")
    rb"""(?<=["']),\s{0,40}(?:\w{1,12} ?[=:] ?)?(?=["']\S{12,200}\s{0,40}[)\]])""",
    rb"""\)?\s{0,20}(?:\|\|=?|\?\?=?|\?:|or|\{)\s{0,20}(?=["'`])""",  # env.NAME || "v"
    rb"""\)\)?\s{0,20}\.(?:unwrap_or|or_?else|getorelse|default)\w{0,5}\([|_ ]{0,4}(?=["'])""",
    rb""",?\s{1,40}["']?(?:value|default)["']? ?[=:] ?""",  # name: NAME, then value: v
    rb"""(?<=") \{[^{}]{0,300}?\bdefault {0,20}= ?""",  # Terraform's variable "NAME" {
    rb"-(?=\w{12,200}\})",  # ${NAME-v}
    rb">",  # <NAME>v</NAME>
]
ASSIGNED = END_OF_NAME + LOOKUP + b"(?:" + b"|".join(JOINS) + b")" + VALUE
# A key is a secret unless its name says that it is public, or that it looks something up.
NOT_SECRET_KEYS = [
    *("public", "pub", "publishable", "site", "host", "gpg", "cache", "primary", "foreign", "sort"),
    *("partition", "row", "object", "idempotency", "project", "issue", "file", "inchi"),
]
KEY = (
    rb"key(?<=[\w.-]key)"
    + "".join(f"(?<!{word}key)(?<!{word}[_.-]key)" for word in NOT_SECRET_KEYS).encode()
)
GUESSES = [
    (
        "password in a URL",
        rb"://[\w.%-]{0,64}:([^\s:/@\"'`${}<>]{8,128})@(?!localhost|host\b|127\.)",
    ),
    ("password in a command", rb"""curl .{0,200}?(?:-u|--user) ["']?[\w.@-]{1,64}:""" + VALUE),
    ("bearer token", rb"bearer ([\w+/=-]{20,})"),
    ("assigned token", rb"""authorization["' :=]{1,6}(?:token|basic) ([\w+/=-]{20,})"""),
    ("assigned token", rb"--[a-z-]{0,30}(?:token|secret|api-?key) +" + VALUE),
    ("assigned secret", rb"secret" + ASSIGNED),
    ("assigned secret", rb"credential" + ASSIGNED),
    ("assigned password", rb"pass(?:w|phrase|\b)" + ASSIGNED),
    ("assigned password", rb"pwd(?!=/)" + ASSIGNED),
    ("assigned token", rb"token" + ASSIGNED),
    ("assigned token", rb"auth\b" + ASSIGNED),
    ("assigned key", KEY + ASSIGNED),
    ("password after a space", rb"password +" + VALUE),  # as in .netrc, SQL and --password v
    ("assigned secret", rb"env \w{0,40}(?:secret|token|key)\w{0,20} +" + VALUE),  # in a Dockerfile
]
GUESS_PLACEHOLDER = re.compile(
    rb"(?i)example|your|xxx|test|fake|mock|dummy|change|12345|abcde|a-z|://|\.\.\."
)
# A "key" that has two such words names something, as in modelKey: "llama-3.1-8b-instruct".
WORD_IN_LABEL = re.compile(rb"(?<![^\W_])[A-Z]?[a-z]{4,}(?![^\W_])")

# A password that a person chose does not look random. So it counts only where it is plainly given
# as one, and not in the files that are full of made-up ones. These match lower-case text too.
PASSWORD_NAME = rb"(?:pass(?:word|wd|phrase|(?<![a-z]pass))|pwd|secret(?:[_-]?key)?)"
PASSWORD_IN_URL = rb"://[\w.%-]{0,64}:([^\s/\"'`]{4,128})@(?!localhost|host\b|127\.|[\w.]*example)"
IN_QUOTES = rb"""["']([ !#-&(-~]{5,128})["'](?! ?[+%.:\w])"""
QUOTED_PASSWORD = (
    PASSWORD_NAME + rb"""["'\]]{0,2}""" + LOOKUP + b"(?:" + b"|".join(JOINS) + b")" + IN_QUOTES
)
BARE = rb"([^\s\"'`(),;=][^\s\"'`(),;]{4,128})[ \t\r]*(?:$| #)"
BARE_PASSWORD = b"(?m)" + PASSWORD_NAME + rb"(?: *[=:] *|\s+value: )" + BARE
SETTINGS_FILE = re.compile(
    r"(?i)(?:\.(?:ya?ml|ini|cfg|cnf|conf|properties|(?:ba|z)?sh|env|txt|md)|(?:^|/)[^.]*|rc)$"
)
MADE_UP_FILE = re.compile(
    r"(?i)(?:^|[/._-])(?:tests?|specs?|mocks?|fixtures?|testdata|locales?|i18n|translations?)[/._-]"
)
NOT_PASSWORDS = [
    rb"example|your|xxx|\*\*\*|\.\.\.|(?<![a-z])(?:test|fake|mock|dummy|change|replace|todo)",
    rb"^[$%<{\[&*]|^!\w*$|\$[{(]|\{\w*[{}]",  # filled in later
    rb"^[.~]?/|://|^@?\w+/[\w/.-]+$|^--",  # a path, an address or an option
    rb" .*[.:?!]$|^ | $",  # a sentence, or a part of one
    rb"^[a-z_]\w*(?:\.\w+)*(?:\.[a-z_]+|\[.*\])$",  # code, or a file's name
    rb"^(?=[a-z_ .:-]*$).*(?:pass|pwd|secret|key|token|cred|auth)",  # a name or a label
    rb"^(?:postgres|mysql|root|admin|guest|none|null|true|false|string|required|optional|redacted)$",
    rb"^(?:hidden|default|inherit|undefined|placeholder|123456?)$",
]
NOT_A_PASSWORD = re.compile(b"|".join(NOT_PASSWORDS), re.IGNORECASE)
# As in password: "Kennwort", password: DB_ONE, or secret: db-login, which says where one is kept.
LABEL = re.compile(
    rb"""(?:word|ecret)["']?: *["'][A-Z][a-z]+(?: .*)?["']$"""
    rb"""|[ "'=][A-Z]+(?:_[A-Z\d]+)+\W*$|ecret["']?: *["']?[a-z-]+\W*$"""
)

KUBERNETES_SECRET = re.compile(rb"""(?m)\bkind["']?: *["']?Secret["']?\s*(?:[,}#]|$)""")
SECRET_DATA = re.compile(
    rb"""(?m)^( *)(?:data|stringData):[ \t\r]*((?:\n(?:\1 .*|\s*$))+)"""
    rb"""|\b(?:data|stringData)"?: *\{([^{}]*)"""
)
SECRET_ENTRY = re.compile(
    rb"""(?m)(?:^|,)[ \t]*["']?([\w.-]+)["']?: *(?:[|>][-+]?\s+)?["']?([^\s"',][^\r\n"',]*)"""
)
HARMLESS_ENTRY = re.compile(rb"(?i)(?:user|name|host|port|url|type|region|[_-]id|\.crt)$")

SECRET_FILE = re.compile(
    r"(?:^|/)(?:[^/]*\.env|\.env[._-][^/]+|\.dev\.vars(?:\.[^/]+)?|[._]netrc|\.pgpass|pgpass\.conf"
    r"|\.git-credentials|\.htpasswd|\.vault-token|master\.key|[^/]+\.(?:p12|pfx|jks|tfstate))$"
)
# Such as .env.example. The patterns still read what is in it.
SAMPLE_FILE = re.compile(
    r"(?i)(?:^|[/._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:\.[^/]+)?$"
    r"|\.(?:md|[cm]?[jt]s)$"
)
ALLOW_MARK = b"gitleaks:allow"

UNPUSHED = ["--ignore-missing", "HEAD", "--branches", "--tags", "--not", "--remotes"]
RAW_DIFF = ["--raw", "-z", "--no-abbrev", "--find-renames"]
STAGED, TRACKED = "staged", "tracked"


class Change(NamedTuple):
    where: str  # STAGED, TRACKED, a commit's hash or a tag's name
    path: str
    new: str  # the id of a git object
    old: list[str]  # the same file in each parent that has it


class Place(NamedTuple):
    where: str
    path: str
    line: int


class ScanError(Exception):
    pass


def git(*args: str, stdin: str = "") -> str:
    done = subprocess.run(["git", *args], input=stdin.encode(), capture_output=True, check=False)
    if done.returncode:
        raise ScanError(f"git {args[0]} failed: {done.stderr.decode(errors='replace')[:300]}")
    return done.stdout.decode(errors="replace")


def parse_raw_diff(output: str, where: str) -> Iterator[Change]:
    """Read git's `--raw -z` format. A merge has a colon, a mode and an id for each parent."""
    fields = iter(output.split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            where = field
            continue
        *columns, status = field.lstrip(":").split()
        sides = len(columns) // 2
        modes, ids = columns[:sides], columns[sides:]
        # Mode 000000 is an absent file, and 160000 a submodule.
        ids = ["" if modes[side] in ("000000", "160000") else ids[side] for side in range(sides)]
        path = next(fields)
        if sides == 2 and status[0] in "RC":
            path = next(fields)
        if ids[-1]:
            yield Change(where, path, ids[-1], [id_ for id_ in ids[:-1] if id_])


def changes_to_scan(commits: list[str], tracked: bool) -> Iterator[Change]:
    yield from parse_raw_diff(git("diff", "--cached", "--no-relative", *RAW_DIFF), STAGED)
    lines = "".join(f"{commit}\n" for commit in commits)
    history = git("diff-tree", "--stdin", "-r", "--root", "-c", *RAW_DIFF, stdin=lines)
    yield from parse_raw_diff(history, "")
    for commit in commits:
        yield Change(commit, "(commit message)", commit, [])
    for tag in git("for-each-ref", "refs/tags").splitlines():
        id_, kind, name = tag.split(maxsplit=2)
        if kind == "tag":
            yield Change(name.removeprefix("refs/"), "(tag message)", id_, [])
    if tracked:
        empty_tree = git("hash-object", "-t", "tree", "--stdin").strip()
        everything = git("diff", "--cached", "--no-relative", *RAW_DIFF, empty_tree)
        yield from parse_raw_diff(everything, TRACKED)


def read_object(cat_file: subprocess.Popen[bytes], id_: str) -> bytes:
    """An object's content, with any ASCII in it readable as ASCII."""
    assert cat_file.stdin and cat_file.stdout
    cat_file.stdin.write(f"{id_}\n".encode())
    cat_file.stdin.flush()
    header = cat_file.stdout.readline().split()
    if len(header) != 3:
        raise ScanError(f"git cannot read object {id_}")
    data = cat_file.stdout.read(int(header[2]) + 1)[:-1]
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    return data.replace(b"\0", b"")  # Windows PowerShell's >> appends UTF-16 with no BOM.


def looks_random(value: bytes) -> bool:
    """True where digits or capitals are more scattered than in a name such as oauth2Token."""
    if len(set(value)) < 8 or not re.search(rb"[A-Za-z]", value):
        return False
    lower_runs = [len(run) for run in re.findall(rb"[a-z]+", value)]
    has_no_words = len(lower_runs) >= 3 and sum(lower_runs) / len(lower_runs) < 2.5
    vowels = len(re.findall(rb"(?i)[aeiou]", value))
    has_few_vowels = value.isalnum() and len(value) >= 20 and vowels < len(value) / 4
    return len(re.findall(rb"\d+", value)) >= 2 or has_no_words or has_few_vowels


def find_secrets(data: bytes) -> Iterator[tuple[int, bytes, str]]:
    """The offset, text and kind of each secret."""
    for kind, pattern in TOKENS:
        for match in re.finditer(pattern, data):
            before = data[max(match.start() - 2, 0) : match.start()]
            inside_a_word = before[-1:].isalnum() and not before.startswith(b"\\")
            if not inside_a_word and not TOKEN_PLACEHOLDER.search(match[0]):
                yield match.start(), match[0], kind
    lower = data.lower()
    for kind, pattern in GUESSES:
        for match in re.finditer(pattern, lower):
            value = data[match.start(1) : match.end(1)]
            is_label = kind == "assigned key" and len(WORD_IN_LABEL.findall(value)) >= 2
            if looks_random(value) and not is_label and not GUESS_PLACEHOLDER.search(value):
                yield match.start(), value, kind


def find_chosen_passwords(data: bytes, path: str) -> Iterator[tuple[int, bytes, str]]:
    """The same, for passwords that are short or made of words."""
    if MADE_UP_FILE.search(path):
        return
    patterns = {PASSWORD_IN_URL: "password in a URL", QUOTED_PASSWORD: "assigned password"}
    if SETTINGS_FILE.search(path):  # In code, a word without quotes is a variable.
        patterns[BARE_PASSWORD] = "assigned password"
    lower = data.lower()
    for pattern, kind in patterns.items():
        for match in re.finditer(pattern, lower):
            value = data[match.start(1) : match.end(1)]
            if not (LABEL.search(data, *match.span()) or NOT_A_PASSWORD.search(value)):
                # With its name, since the word alone may stand in the file's older version.
                yield match.start(), data[match.start() : match.end(1)], kind


def find_kubernetes_secrets(data: bytes) -> Iterator[tuple[int, bytes, str]]:
    """The same, for the values in a Secret, which base64 hides from every other pattern."""
    start = 0
    for document in data.split(b"\n---") if b"Secret" in data else []:
        is_readable = KUBERNETES_SECRET.search(document) and b"ENC[" not in document  # by SOPS
        for section in SECRET_DATA.finditer(document) if is_readable else ():
            group = 2 if section[2] else 3
            for entry in SECRET_ENTRY.finditer(section[group]):
                name, value = entry[1], entry[2].strip()
                try:
                    plain = base64.b64decode(value, validate=True).decode().strip().encode()
                except ValueError:
                    plain = value
                is_harmless = HARMLESS_ENTRY.search(name) or NOT_A_PASSWORD.search(plain)
                holds_one = any(find_secrets(plain)) or any(find_chosen_passwords(plain, ""))
                if holds_one or not is_harmless:
                    offset = start + section.start(group) + entry.start(1)
                    yield offset, entry[0].strip(), "value in a Kubernetes Secret"
        start += len(document) + len(b"\n---")


def scan_with_patterns(changes: Iterator[Change]) -> Iterator[tuple[Place, str]]:
    """Each secret is reported where it was added, and not again at each later edit."""
    pipe = subprocess.PIPE
    with subprocess.Popen(["git", "cat-file", "--batch"], stdin=pipe, stdout=pipe) as cat_file:
        for change in changes:
            data = read_object(cat_file, change.new)
            found = [
                *find_secrets(data),
                *find_chosen_passwords(data, change.path),
                *find_kubernetes_secrets(data),
            ]
            found.sort(key=lambda secret: secret[0])
            older = [read_object(cat_file, id_) for id_ in change.old] if found else []
            lines = data.split(b"\n") if found else []
            line, counted = 1, 0
            for offset, secret, kind in found:
                line, counted = line + data.count(b"\n", counted, offset), offset
                if ALLOW_MARK not in lines[line - 1] and not any(secret in old for old in older):
                    yield Place(change.where, change.path, line), kind
            is_secret_file = SECRET_FILE.search(change.path) and not SAMPLE_FILE.search(change.path)
            if is_secret_file and ALLOW_MARK not in data:
                yield Place(change.where, change.path, 1), "file that usually holds secrets"


def scan_with_gitleaks(program: str, history: bool) -> Iterator[tuple[Place, str]]:
    # Since 8.19 these are also spelt `gitleaks git`, but this spelling works in older ones too.
    scans = [["protect", "--staged"]]
    if history:
        scans.append(["detect", "--log-opts", " ".join(UNPUSHED)])
    for scan in scans:
        with tempfile.TemporaryDirectory() as folder:
            report = os.path.join(folder, "report.json")
            options = ["--redact", "--exit-code", "0", "--report-format", "json"]
            command = [program, *scan, *options, "--report-path", report]
            if subprocess.run(command, capture_output=True, check=False).returncode:
                raise ScanError(f"gitleaks failed. To see why, run: gitleaks {scan[0]} --redact")
            with open(report, "rb") as file:
                leaks = json.load(file)
        for leak in leaks:
            yield Place(leak["Commit"] or STAGED, leak["File"], leak["StartLine"]), leak["RuleID"]


def describe(place: Place, kind: str) -> str:
    path = place.path.encode()
    if any(find_secrets(path)):
        path = b"(a file whose name holds a secret)"
    name = "".join(c if c.isprintable() else "?" for c in path.decode())
    is_hash = re.fullmatch("[0-9a-f]{40,}", place.where)
    where = f"commit {place.where[:10]}" if is_hash else place.where
    return f"{where}: {name}:{place.line}: {kind}"


def print_findings(findings: dict[Place, str]) -> None:
    room = MAX_LIST_BYTES
    staged_first = sorted(findings, key=lambda place: place.where != STAGED)
    for shown, place in enumerate(staged_first):
        text = describe(place, findings[place])
        room -= len(text.encode()) + 1
        if room < 0:
            print(f"... and {len(findings) - shown} more. Deal with these, then scan again.")
            break
        print(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="example: %(prog)s --tracked")
    parser.add_argument("--tracked", action="store_true", help="also scan every tracked file")
    tracked = parser.parse_args().tracked
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gitleaks = shutil.which("gitleaks")
    findings: dict[Place, str] = {}
    try:
        os.chdir(git("rev-parse", "--show-toplevel").rstrip("\n"))
        commits = git("rev-list", *UNPUSHED, "--").split()
        found = list(scan_with_patterns(changes_to_scan(commits, tracked)))
        if gitleaks:
            found += scan_with_gitleaks(gitleaks, history=bool(commits))
    except (ScanError, OSError, ValueError, MemoryError) as error:
        print(f"NOT SCANNED, so do not take this as clean. {error}".strip(), file=sys.stderr)
        return 2
    for place, kind in found:
        findings.setdefault(place, kind)
    scope = "every tracked file" if tracked else "the staged changes"
    tools = "gitleaks and built-in patterns" if gitleaks else "built-in patterns"
    print(f"Scanned {scope} and {len(commits)} unpushed commit(s) with {tools}.")
    print(f"{len(findings)} possible secret(s):" if findings else "No secrets found.")
    print_findings(findings)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
