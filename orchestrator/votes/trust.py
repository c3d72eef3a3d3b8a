"""How far to trust the answers on tuples that were chosen for being doubtful.

A worker sees not a tuple's label but an impression of it: part truth, part how the tuple looks, and part a
quirk that everyone who sees it shares. The log-odds of a "yes" are the worker's lean, plus that impression
times the worker's acuity. So a spammer counts for nothing, and a crowd that is wrong together for little.

A crowd that leans to "no" and a model that leans to "yes" leave much the same answers, so the model's
threshold and scale are fitted alongside. Everything takes its most probable value, with the labels and the
quirks summed out. That joint fit is what `votes.weighted` can't do, since it knows nothing of the tuples.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.difficulty import normal_points


class CrowdParameters(NamedTuple):
    """What all workers have in common, in log-odds."""

    truth: float
    looks: float
    quirk: float
    lean: float
    threshold: float  # added to the model's log-odds
    scale: float  # the logarithm of a factor on them

    @property
    def unseen(self) -> float:
        """The size of what workers have in common and the model can't see."""
        return float(np.hypot(self.truth, self.quirk))


# The prior: a mean, a standard deviation and limits. A larger quirk would start to stand in for the label.
USUAL = CrowdParameters(truth=1.2, looks=0.7, quirk=0.8, lean=0.0, threshold=0.0, scale=0.0)
SPREAD = CrowdParameters(truth=1.0, looks=0.5, quirk=0.4, lean=1.0, threshold=0.5, scale=0.25)
LEAST = CrowdParameters(truth=0.1, looks=0.0, quirk=0.0, lean=-6.0, threshold=-6.0, scale=-3.0)
MOST = CrowdParameters(truth=6.0, looks=6.0, quirk=1.2, lean=6.0, threshold=6.0, scale=1.0)
ACUITY_SPREAD, LEAN_SPREAD = 0.4, 1.4

# Workers see more of a tuple's surface than any model does, and that part passes for truth. So answers count
# less once looks sway them by the first of these times all that the model can't see, and for nothing by the second.
SWAYED, FOOLED = 0.8, 1.6
# Workers who agree among themselves may know better than the model. Over this range of what they see and it
# can't, its threshold and scale get up to LATITUDE times the room, and the search starts from their side.
COHERENT, LATITUDE = (1.1, 1.4), 3.0
TRUSTING = USUAL._replace(truth=2.5, looks=0.0, quirk=0.2)
PLAIN = 9.0  # log-odds at which a tuple looks about as plainly "yes" as any does
STEPS = 40

_SIGN = np.array([[-1.0], [1.0]])
_QUIRKS, _SHARES = normal_points(5)
_SHARES = _SHARES[:, None]


class Trust:
    """`odds` are what the model says of each item, and `looks` what it says from the item's content alone.

    `weight` runs from 1 down to 0, for a crowd that only tells what the model could see for itself. A model that
    has learned from the answers can't judge that, so a later fit takes it from the `earlier` one.
    """

    def __init__(self, annotations: Annotations, odds: Floats, looks: Floats, earlier: "Trust | None" = None) -> None:
        count, self._activity = len(annotations.item), np.bincount(annotations.worker)
        self._annotations, self._odds, self._said = annotations, odds, (2 * annotations.label - 1).astype(np.float32)
        self._looks: Floats = np.tanh(looks / PLAIN)
        self._looks -= self._looks.mean()
        self._by_item = csr_array((np.ones(count, np.float32), (annotations.item, np.arange(count))))
        self._fit(float(np.interp(earlier.crowd.unseen, COHERENT, [1, LATITUDE])) if earlier else 1.0)
        sway = self.crowd.looks / self.crowd.unseen
        self.weight: float = earlier.weight if earlier else float(np.interp(sway, [SWAYED, FOOLED], [1, 0]))

    @property
    def evidence(self) -> Floats:
        """The log-likelihood ratio for "yes" of each item's answers."""
        return np.asarray(self.weight * (self._likelihood[1] - self._likelihood[0]))

    def next_right(self) -> tuple[Floats, Floats]:
        """For each label, the chance that one more answer gives it if it is the true one.

        First for each item, whose answers so far hint at its quirk; then for an item that has none.
        """
        grid = np.linspace(-15, 15, 61)
        yes = expit(self._lean + self._acuity * grid[:, None]) @ self._activity / self._activity.sum()

        def right(looks: Floats, quirks: Floats) -> Floats:
            if_no, if_yes = (np.interp(self._impression(looks), grid, yes) * quirks).sum(axis=1)
            return np.column_stack([1 - if_no, if_yes])

        return right(self._looks, self._quirks), right(np.zeros(1), _SHARES)

    def _fit(self, latitude: float) -> None:
        """The search goes in units of about one posterior standard deviation, so that a few steps are enough."""
        spread = SPREAD._replace(threshold=SPREAD.threshold * latitude, scale=SPREAD.scale * latitude)
        self._usual, self._spread = self._all(USUAL, 1, 0), self._all(spread, ACUITY_SPREAD, LEAN_SPREAD)
        seen = np.concatenate([np.full(len(USUAL), len(self._said) / 5), self._activity, self._activity])
        self._unit = (self._spread**-2 + seen / 10) ** -0.5
        points = self._all(TRUSTING if latitude > 1 else USUAL, 1, 0), self._all(LEAST, -3, -9), self._all(MOST, 3, 9)
        start, least, most = ((point - self._usual) / self._unit for point in points)
        options = {"maxiter": STEPS, "ftol": 1e-5}
        self._loss(minimize(self._loss, start, jac=True, bounds=Bounds(least, most), options=options).x)

    def _all(self, crowd: CrowdParameters, acuity: float, lean: float) -> Floats:
        return np.concatenate([crowd, np.repeat([acuity, lean], len(self._activity))])

    def _impression(self, looks: Floats) -> Floats:
        """Labels x quirks x items."""
        hidden = self.crowd.truth * _SIGN + self.crowd.quirk * _QUIRKS
        return np.asarray(hidden.astype(np.float32)[:, :, None] + (self.crowd.looks * looks).astype(np.float32))

    def _loss(self, moved: Floats) -> tuple[float, Floats]:
        """The negative log-posterior and its gradient. The fit at this point is kept."""
        item, worker = self._annotations.item, self._annotations.worker
        values = self._usual + moved * self._unit
        self.crowd: CrowdParameters = CrowdParameters(*values[: len(USUAL)])
        self._acuity, self._lean = values[len(USUAL) :].reshape(2, -1) + np.array([[0], [self.crowd.lean]])
        acuity, lean = self._acuity[worker].astype(np.float32), self._lean[worker].astype(np.float32)
        impression = self._impression(self._looks[item])
        chance = 1 / (1 + np.exp(-self._said * (lean + acuity * impression)))
        self._weigh(chance)

        scaled = self._odds * np.exp(self.crowd.scale)
        joint = self._likelihood + log_expit(_SIGN * (scaled + self.crowd.threshold))
        total = np.logaddexp(*joint)
        label = np.exp(joint - total)

        pull = (self._quirks * label[:, None]).astype(np.float32)[:, :, item] * (1 - chance) * self._said
        each, felt = pull.sum(axis=(0, 1)), pull @ acuity
        surprise = label[1] - expit(scaled + self.crowd.threshold)
        shared = CrowdParameters(
            truth=(_SIGN * felt).sum(),
            looks=each * acuity @ self._looks[item],
            quirk=felt.sum(axis=0) @ _QUIRKS,
            lean=each.sum(),
            threshold=surprise.sum(),
            scale=surprise @ scaled,
        )
        own = np.bincount(worker, (pull * impression).sum(axis=(0, 1))), np.bincount(worker, each)
        strain = (values - self._usual) / self._spread
        return strain @ strain / 2 - total.sum(), (strain / self._spread - np.concatenate([shared, *own])) * self._unit

    def _weigh(self, chance: Floats) -> None:
        """From each answer's chance, each item's log-likelihood by label, and the belief about its quirk."""
        logs = (self._by_item @ np.log(chance).reshape(-1, chance.shape[2]).T).T.reshape(2, len(_QUIRKS), -1)
        top = logs.max(axis=1, keepdims=True)
        quirks = np.exp(logs - top) * _SHARES
        self._likelihood = np.log(quirks.sum(axis=1)) + top[:, 0]
        self._quirks = quirks / quirks.sum(axis=1, keepdims=True)
