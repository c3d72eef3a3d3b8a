"""The report and the forecast, each as one page that needs no script and no network."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import FunctionLoader
from markupsafe import Markup

from orchestrator.errors import OrchestratorError
from orchestrator.hits.pages import built_in, environment
from orchestrator.questions import Estimate
from orchestrator.reports.charts import Point, curve
from orchestrator.reports.exports import write_file
from orchestrator.reports.forecast import Forecast
from orchestrator.reports.page_data import Report

FOUND = {"match": "Matches found", "label": "Items labelled yes", "gather": "Entities found"}
TITLES = {
    "precision": "Estimated precision",
    "recall": "Estimated recall",
    "remaining": "Estimated number still to find",
    "hours": "Worker hours",
}
SHARES = ("precision", "recall")


def write_report(path: Path, report: Report) -> None:
    status = report.status
    titles = {"found": FOUND.get(status.job, "Found"), **TITLES}
    series = [
        (spent, {"found": Estimate(*[summary.found] * 3), **summary.estimates}) for spent, summary in report.history
    ]
    charts = _charts(series, titles, status.currency) if status.answers else []
    _write(path, "report.html", charts=charts, titles=titles, **vars(report))


def write_forecast(path: Path, forecast: Forecast) -> None:
    series = [(row.budget.cents / 100, dict(row.figures)) for row in forecast.rows]
    charts = _charts(series, {"found": "Found", **TITLES}, forecast.budget.currency)
    _write(path, "forecast.html", charts=charts, forecast=forecast)


def _charts(series: Sequence[tuple[float, dict[str, Estimate]]], titles: dict[str, str], currency: str) -> list[Markup]:
    charts = []
    for name, title in titles.items():
        points: list[Point] = [(spent, figures[name]) for spent, figures in series if name in figures]
        if len(points) > 1:
            charts.append(curve(points, across=f"spend in {currency}", title=title, share=name in SHARES))
    return charts


def _source(name: str) -> str | None:
    """Ours, or else a HIT's, since the report shows cards as workers saw them."""
    file = files("orchestrator.reports") / "templates" / name
    return file.read_text(encoding="utf-8") if file.is_file() else built_in(name)


def _write(path: Path, template: str, **values: object) -> None:
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise OrchestratorError(f"{path} exists and is not a page. Give a name that ends in .html.")
    jinja = environment(FunctionLoader(_source))
    jinja.filters.update(whole="{:,.0f}".format, percent="{:.1%}".format)
    write_file(path, jinja.get_template(template).render(values).encode(errors="replace"))
