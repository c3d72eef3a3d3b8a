"""Turkle under gunicorn, to compare the market with. Its wheel is only a Django app, so this gives it a site."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

from orchestrator.market.server import listen, url_of
from orchestrator.simulation.market.browser import Browser
from testbed.market_load import CONTROLS

SETTINGS = """
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF, STATIC_URL, USE_TZ = "benchmark", ["*"], "urls", "/static/", True
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "turkle.db"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # signing in is not timed
INSTALLED_APPS = ["turkle", "guardian", "djaa_list_filter2", "rest_framework", "rest_framework.authtoken"] + [
    f"django.contrib.{app}" for app in "admin auth contenttypes sessions messages staticfiles".split()
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend", "guardian.backends.ObjectPermissionBackend"]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {
    "context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]}}]
LOGIN_REDIRECT_URL, DEFAULT_AUTO_FIELD = "help", "django.db.models.AutoField"
TURKLE_AUTO_ACCEPT_DEFAULT, TURKLE_TEMPLATE_LIMIT = True, 64
"""
URLS = """
from django.contrib import admin
from django.urls import include, path
urlpatterns = [path("admin/", admin.site.urls)]
urlpatterns += [path("", include(app)) for app in ("turkle.urls", "django.contrib.auth.urls")]
"""
STOCK = """
from django.contrib.auth.models import User
from turkle.models import Batch, Project, Task
project = Project.objects.create(name="Animals", html_template={controls!r}, html_template_has_submit_button=True)
batch = Batch.objects.create(name="Animals", project=project)
Task.objects.bulk_create(Task(batch=batch, input_csv_fields={{}}) for _ in range({tasks}))
for number in range({workers}):
    User.objects.create_user(f"worker{{number}}", password="benchmark")
"""


def prepare(python: Path, folder: Path, tasks: int, workers: int) -> None:
    folder.mkdir()
    (folder / "settings.py").write_text(SETTINGS)
    (folder / "urls.py").write_text(URLS)
    stock = STOCK.format(controls=CONTROLS, tasks=tasks, workers=workers)
    for command in (["migrate", "-v0"], ["shell", "-c", stock]):
        subprocess.run([python, "-m", "django", *command], cwd=folder, env=_environment(), check=True)


@contextmanager
def served(python: Path, folder: Path, processes: int):
    with listen() as listener:
        options = ["--bind", f"fd://{listener.fileno()}", "--workers", str(processes), "--log-level", "error"]
        command = [python, "-m", "gunicorn", *options, "django.core.wsgi:get_wsgi_application()"]
        with subprocess.Popen(command, cwd=folder, env=_environment(), pass_fds=[listener.fileno()]) as process:
            try:
                yield url_of(listener)
            finally:
                process.terminate()


def _environment() -> dict[str, str]:
    return {**os.environ, "DJANGO_SETTINGS_MODULE": "settings"}


class Worker:
    """With auto-accept on, a submit leads to the accept and the next page: with its frame, four requests."""

    finished = False

    def __init__(self, url: str, number: int) -> None:
        self.connection = Browser.connect(url)
        self.browser = Browser(self.connection, attempts=1)
        self._accept = f"{url}/batch/1/accept_next_task/"
        self.page = self.browser.open(f"{url}/login/")
        self.browser.send(
            self.page, self.page.layout.forms[-1], {"username": f"worker{number}", "password": "benchmark"}
        )

    def do_one(self, answer: str) -> str | None:
        if not self.page.layout.frame:
            self.page = self.browser.open(self._accept)
            if not self.page.layout.frame:
                return None
        assignment, task = self.page.url, self.browser.open_frame(self.page)
        form = task.layout.forms[0]
        self.page = self.browser.open(urljoin(task.url, form.action), form.filled({"animal": answer}))
        return assignment if self.page.status == 200 else None
