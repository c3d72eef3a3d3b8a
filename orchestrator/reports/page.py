"""The report and the forecast, each as one page that needs no script and no network."""

from collections.abc import Sequence
from importlib.resources import files

from jinja2 import FunctionLoader
from markupsafe import Markup

from orchestrator.hits.pages import built_in, environment
from orchestrator.questions import Estimate
from orchestrator.reports.charts import Point, curve
from orchestrator.reports.figures import figures, has_codebook, is_share
from orchestrator.reports.forecast import Forecast
from orchestrator.reports.page_data import RULES_SHOWN, Report
from orchestrator.wording import counted, duration

FOUND = {
    "match": {"found": "Matches found"},
    "label": {"share": "Estimated share of yes"},  # which the count of labels is not
    "gather": {"found": "Entities found"},
}
TITLES = {
    "precision": "Estimated precision",
    "recall": "Estimated recall",
    "remaining": "Lower bound on the number still to find",
    "hours": "Worker hours",
}
ACCURACY = {"accuracy": "Estimated accuracy"}
GENERATOR = b'  <meta name="generator" content="crowd-orchestrator">\n'
NOTICES = (b"<b>A dry run.</b>", b"<b>A replay.</b>")


def report_page(report: Report) -> bytes:
    status = report.status
    titles = FOUND.get(status.job, {"found": "Found"}) | TITLES
    if has_codebook(status.summary.estimates):
        titles = ACCURACY
    elif not status.summary.found:
        del titles["precision"]
    series = [
        (spent, {"found": Estimate(*[summary.found] * 3), **summary.estimates}) for spent, summary in report.history
    ]
    charts = _charts(series, titles, status.currency) if status.answers else []
    shown, agreement = status.figures(), figures(status.summary.agreement, {})
    return _render(
        "report.html", charts=charts, figures=shown, agreement=agreement, RULES_SHOWN=RULES_SHOWN, **vars(report)
    )


def forecast_page(forecast: Forecast) -> bytes:
    series = [(row.budget.cents / 100, dict(row.figures)) for row in forecast.rows]
    charts = _charts(
        series,
        {**ACCURACY, "hours": TITLES["hours"]} if "accuracy" in forecast.columns else {"found": "Found", **TITLES},
        forecast.budget.currency,
        mark=forecast.expected.budget.cents / 100,
    )
    return _render("forecast.html", charts=charts, forecast=forecast)


def _charts(
    series: Sequence[tuple[float, dict[str, Estimate]]],
    titles: dict[str, str],
    currency: str,
    mark: float | None = None,
) -> list[Markup]:
    charts = []
    for name, title in titles.items():
        points: list[Point] = [(spent, each[name]) for spent, each in series if name in each]
        if name == "remaining":
            points = [(spent, Estimate(*[each.low] * 3)) for spent, each in points]
        if len(points) > 1:
            charts.append(curve(points, across=f"spend in {currency}", title=title, share=is_share(name), mark=mark))
    return charts


def _source(name: str) -> str | None:
    """Ours, or else a HIT's, since the report shows cards as workers saw them."""
    file = files("orchestrator.reports") / "templates" / name
    return file.read_text(encoding="utf-8") if file.is_file() else built_in(name)


def is_earlier_page(old: bytes, new: bytes) -> bool:
    """Whether release 0.1.0, which named no generator, wrote `old` under the same title and for the same crowd."""
    head = new[: new.index(b"</title>") + len(b"</title>")].replace(GENERATOR, b"")
    return old.startswith(head) and all((notice in old) == (notice in new) for notice in NOTICES)


def _render(template: str, **values: object) -> bytes:
    jinja = environment(FunctionLoader(_source))
    jinja.filters.update(whole="{:,.0f}".format, percent="{:.1%}".format, counted=counted, duration=duration)
    return jinja.get_template(template).render(values).encode(errors="replace")
