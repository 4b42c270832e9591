"""The command line: help, exit statuses, and settings from options and config files."""

import configparser
import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT

COMMANDS = re.findall(r'(?m)^    \{"(\w+)",', (ROOT / "cli/main.c").read_text())
CLEAN = "[run]\nthreads = 3\ndevice = cpu\n[input]\ntime_unit = 1e4\n"


def parse(text):
    ini = configparser.ConfigParser(interpolation=None)
    ini.read_string(text)
    return {f"{section}.{key}": value for section in ini for key, value in ini[section].items()}


@pytest.fixture(scope="module")
def settings(iontrace):
    """What the settings come to, by key, given some options."""
    return lambda *options, **how: parse(iontrace("run", "--list-settings", *options, **how).stdout)


@pytest.fixture
def source(write_histories, tmp_path):
    return write_histories(tmp_path / "shock.h5", time=[0, 1e-3, 1e-2],
                           temperature=[[1e4], [1e7], [5e6]], density=[[1e-12], [4e-12], [2e-12]])


@pytest.mark.parametrize("ranks", [None, 2])
def test_help_and_version_are_printed_once(iontrace, ranks):
    assert re.fullmatch(r"iontrace \d+\.\d+\.\d+\n", iontrace("--version", ranks=ranks).stdout)
    overview = iontrace("--help", ranks=ranks).stdout
    assert re.findall(r"(?m)^  (\w+)  +[A-Z]", overview) == COMMANDS
    assert iontrace("run", "--help", ranks=ranks).stdout.count("Usage:") == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_explains_itself(iontrace, command):
    answer = iontrace(command, "--help")
    assert answer.stdout.startswith(f"Usage: iontrace {command} ") and not answer.stderr
    assert f"iontrace {command}" in answer.stdout.partition("Examples:")[2]
    assert max(map(len, answer.stdout.splitlines())) <= 100
    assert iontrace("help", command).stdout == iontrace(command, "-h").stdout == answer.stdout


@pytest.mark.parametrize("line, cause", [
    ("", "no command given"),
    ("solve", 'unknown command "solve"'),
    ("run --out r", "missing argument"),
    ("run in", "--out DIR is missing"),
    ("run in --out", "--out"),
    ("run in --out r --colour", "--colour"),
    ("run in --out r --set threads", "SECTION.KEY=VALUE"),
    ("run in --out r --set run.thread=2", 'did you mean "run.threads"?'),
    ("run in --out r --set threads=2", 'did you mean "run.threads"?'),
    ("run in --out r --set a.b=2", 'unknown setting "a.b"'),
    ("run in --out r --threads 1.5", "--threads: run.threads must be a whole number"),
    ("run in --out r --every -1", "from 0 up"),
    ("run in --out r --tolerance nan", "nei.tolerance must be a number"),
    ("run in --out r --solver euler", 'fast or cvode, not "euler"'),
    ("rates one two", 'unexpected argument "two"'),
])
def test_bad_usage_ends_with_status_2(refusal, tmp_path, line, cause):
    assert cause in refusal(*line.split(), status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_many_ranks_give_one_message(refusal, tmp_path):
    (tmp_path / "bad.ini").write_text("[run]\nthread = 2\n")
    run = ["run", "in", "--out", tmp_path / "result"]
    assert "bad.ini: unknown setting" in refusal(*run, "--config", tmp_path / "bad.ini", ranks=3)
    assert "unknown setting" in refusal(*run, "--set", "a.b=1", status=2, ranks=3)
    assert "unknown command" in refusal("solve", status=2, ranks=3)


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run([PROGRAM, "rates"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and done.stderr.startswith("iontrace: standard output: ")


def test_options_override_files_and_then_each_other(settings, tmp_path):
    (tmp_path / "a.ini").write_text(CLEAN)
    (tmp_path / "b.ini").write_text("[run]\nthreads = 4\n[input]\ntime_unit = 5\n")
    chosen = settings("--threads", 5, "--set", "run.threads = 6", "--set", "output.every=7",
                      "--every=8", "--config", "a.ini", "--config", "b.ini", cwd=tmp_path)
    assert chosen == {**settings(), "run.threads": "6", "run.device": "cpu", "output.every": "8",
                      "input.time_unit": "5"}


@pytest.mark.parametrize("text", [
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.rstrip(),
    "\ufeff" + CLEAN,
    CLEAN.upper().replace("1E4", "1e4"),
    CLEAN.replace(" = ", "="),
    CLEAN.replace(" = ", "\t=\t").replace("\n", " \t\n\n  "),
    "; Été\n# [output]\n" + CLEAN.replace("\n", "  # why; a = 'b\n"),
    CLEAN.replace("cpu", '"cpu" ; quoted'),
    "[run]\nthreads = 9\n" + CLEAN,
])
def test_a_config_is_read_as_people_save_it(settings, tmp_path, text):
    (tmp_path / "mine.ini").write_bytes(text.encode())
    changed = settings("--config", tmp_path / "mine.ini").items() - settings().items()
    assert dict(changed) == parse(CLEAN)


@pytest.mark.parametrize("content, cause", [
    (b"threads = 3\n", '"[section]"'),
    (b"[run]\nthreads 3\n", "threads 3"),
    (b"[running]\n", "unknown section [running]"),
    (b"[output]\nthreads = 3\n", 'did you mean "run.threads"?'),
    (b"[input]\ntime_unit = 1,5\n", 'not "1,5"'),
    (b'[run]\ndevice = "cpu\n', "no closing quote"),
    (CLEAN.encode("utf-16"), "UTF-8"),
    (b"#" * 2**21, "limit"),
], ids=lambda value: value[:20])
def test_a_bad_config_is_named_with_the_cause(refusal, tmp_path, content, cause):
    (tmp_path / "mine.ini").write_bytes(content)
    message = refusal("run", "--list-settings", "--config", tmp_path / "mine.ini")
    assert "mine.ini: " in message and cause in message


def test_a_results_config_holds_its_settings(iontrace, settings, source, tmp_path):
    options = ["--elements", "O, Fe", "--tolerance", "1.0D-03", "--set", "input.time_unit=2"]
    quiet = iontrace("run", source, "--out", tmp_path / "result", "--quiet", *options)
    assert quiet.stdout == quiet.stderr == ""
    came_to = {"electrons.temperature": "coulomb", "initial.state": "equilibrium-with-floors",
               "input.between": "shocks"}
    assert settings("--config", tmp_path / "result/config.ini") == settings(*options) | came_to


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.ini")), ids=lambda path: path.name)
def test_each_example_config_runs(iontrace, source, tmp_path, config):
    summary = iontrace("run", source, "--out", tmp_path / "result", "--config", config).stdout
    assert "final.h5" in summary


def test_the_settings_page_is_current(iontrace):
    page = (ROOT / "docs/settings.md").read_text().partition("make settings-page. -->\n")[2]
    assert page == iontrace("run", "--settings-reference").stdout, "run make settings-page"


def test_the_summary_gives_a_small_speed_in_plain_digits(iontrace, write_histories, tmp_path):
    source = write_histories(tmp_path / "in.h5", time=[0.], temperature=[[1e4]], density=[[1e-24]])
    printed = iontrace("run", source, "--out", tmp_path / "out", "--reducers", "stats").stdout
    assert re.search(r" at \d+ samples a second", printed)
