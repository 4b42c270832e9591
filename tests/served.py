"""A dashboard's server on a free port, and a headless browser to look at it."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import subprocess
import time
from urllib.parse import parse_qs, urlencode, urlsplit

from flash_files import SEDOV

PATIENCE_S = 120


class Server:
    def __init__(self, url, process):
        self.process = process
        self.url, self.port = url, urlsplit(url).port
        self.token = parse_qs(urlsplit(url).query)["token"][0]

    def request(self, path, method="GET", body=None, **headers):
        """The response, with its bytes as `body`. No token is added."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        with contextlib.closing(connection):
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.body = response.read()
        return response

    def ask(self, route, status=200, body=None, **query):
        response = self.request(f"/api/{route}?{urlencode(query, doseq=True)}",
                                "POST" if body else "GET", body and json.dumps(body),
                                Authorization=f"Bearer {self.token}")
        assert response.status == status, response.body
        return json.loads(response.body)

    def runs(self):
        return {run["id"]: run for run in self.ask("runs")["runs"]}


@contextlib.contextmanager
def serving(program, directory):
    with subprocess.Popen([program, "serve", directory, "--port", "0"], stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            yield Server(process.stdout.readline().strip(), process)
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE_S) == 0


def has_browser():
    with contextlib.suppress(ImportError):
        import selenium  # noqa: F401
        return bool(shutil.which("chromium") and shutil.which("chromedriver"))
    return False


def open_browser():
    """It can resolve no name, so it reaches nothing but loopback."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.ignore_local_proxy_environment_variables()
    for flag in ("headless=new", "disable-gpu", "disable-dev-shm-usage", "window-size=1400,1000",
                 "no-first-run", "no-proxy-server", "disable-quic", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 *["no-sandbox"] * (os.geteuid() == 0)):  # root cannot have one
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def fake_status(folder, state="running", kind="host", process=None, **fields):
    """What a live run with one parameter leaves in its folder."""
    (folder / "live/inbox").mkdir(0o700, parents=True, exist_ok=True)
    fields = dict(format_version=1, state=state, kind=kind, message="", machine=os.uname().nodename,
                  process=process or os.getpid(), ranks=1, started=0, step=7,
                  updated=time.time() + 3600,  # it must not fall silent on a slow machine
                  time=1e9, progress=0.25, seconds_left=90, restart_step=-1, derived_from="",
                  listener="", inputs="", actions="pause;", settings="hydro.cfl=0.4;") | fields
    fields |= {f"seconds.{stage}": 3
               for stage in "start read exchange wait reduce write balance".split()}
    (folder / "live/status.ini").write_text(
        "[run]\n" + "".join(f"{key}={value}\n" for key, value in fields.items())
        + "[parameter hydro.cfl]\ntype=number\nvalue=0.4\ninitial=0.4\nmodule=hydro\n"
        "purpose=accuracy\nunit=\nchoices=\nleast=0.01\nmost=0.9\nhelp=<b>Courant</b> number.\n")


def make_runs(iontrace, root):
    """A FLASH run, and two results of it that differ in their composition."""
    shutil.copytree(SEDOV, root / "flash")
    (root / "flash/flash.par").write_text("TMAX = 4.0d9  # s\ncfl = 0.8\n")
    (root / "flash/snr.log").write_text(" FLASH log file:  01-02-2026\n" + "".join(
        f" [ 01-02-2026  16:4{n}:00.000 ] step: n={n} t={n * 2.5e8:E} dt=2.5E+08\n"
        for n in range(1, 5)))
    (root / "flash/snr.dat").write_text(  # with a restart, and half a line
        "  #time     mass     magnetic energy\n 0 8 1\n 1e9 7 1\n 2e9 5 1\n 1e9 6 2\n 3e9 4")
    for name, gas in ("solar", "solar"), ("ejecta", "O:0.7,Fe:0.3"):
        iontrace("run", root / "flash", "--out", root / name, "--every", 100, "--elements", "O,Fe",
                 "--reducers", "ionization,stats", "--set", f"composition.mass_fractions={gas}")
