"""A throwaway PostgreSQL cluster that listens on a private socket only."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.programs import require_program

# Debian keeps the server's programs off PATH.
DEBIAN_VERSIONS = Path("/usr/lib/postgresql")
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
# Nothing outlives a test, so nothing needs to reach the disk. A benchmark must pay for it as users do.
NOT_DURABLE = "fsync = off\nsynchronous_commit = off\nfull_page_writes = off\n"
# Most tests never commit. Autovacuum would record their tables as empty, and joins planned so take minutes.
NO_AUTOVACUUM = "autovacuum = off\n"


class Cluster:
    """Its address is known before it starts, because Django reads its settings first."""

    def __init__(self, durable=False, data=None):
        """`data` is a folder for databases that outlive it."""
        self.settings = "listen_addresses = ''\n" + ("" if durable else NOT_DURABLE + NO_AUTOVACUUM)
        # Not under pytest's folders: a socket's path is limited to about 100 bytes.
        self.folder = Path(tempfile.mkdtemp(prefix="memoryhub-pg-"))
        self.data = data or self.folder / "data"
        self._stop_mode = "fast" if data else "immediate"
        self._numbers = itertools.count(1)

    def url(self, database="postgres"):
        return f"postgres://postgres@{quote(str(self.folder), safe='')}/{database}"

    @contextmanager
    def running(self):
        newest_first = sorted(DEBIAN_VERSIONS.glob("*/bin/initdb"), reverse=True)
        initdb = Path(require_program("initdb", *newest_first)).resolve()
        pg_ctl = initdb.with_name("pg_ctl")
        data = self.data
        if not (data / "PG_VERSION").exists():
            data.mkdir(mode=0o700, exist_ok=True)
            contents = ("-U", "postgres", "-A", "trust", "-E", "UTF8", f"--locale={LOCALE}")
            self._run(initdb, "-D", data, *contents, "--no-sync")
        (data / "postgresql.auto.conf").write_text(
            f"{self.settings}unix_socket_directories = '{self.folder}'\n"
        )
        self._run(pg_ctl, "start", "-D", data, "-l", self.folder / "log", "--wait")
        try:
            yield self
        finally:
            self._run(pg_ctl, "stop", "-D", data, "-m", self._stop_mode)

    def create_database(self, template=None):
        import psycopg

        name = f"hub_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template or 'template1'}")
        return self.url(name)

    def remove(self):
        shutil.rmtree(self.folder)

    def _run(self, *command):
        account = self._unprivileged_account() if hasattr(os, "geteuid") and os.geteuid() == 0 else {}
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **account)
        assert done.returncode == 0, done.stdout + done.stderr

    def _unprivileged_account(self):
        """PostgreSQL refuses to run as root."""
        import pwd

        nobody = pwd.getpwnam("nobody")
        for folder in (self.folder, self.data):
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


CLUSTER = pytest.StashKey[Cluster]()
