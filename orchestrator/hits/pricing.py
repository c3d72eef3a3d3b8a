"""Pay follows time: a HIT's reward is the hourly rate times the minutes that it should take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import ceil
from statistics import median

from orchestrator.money import Cents, Fees
from orchestrator.questions import KINDS, Kind, Prices, Question

MINIMUM_HOURLY = {"USD": 800, "GBP": 600}  # Prolific's, and so the least that we call fair
LOWEST_PACE = 0.5  # a rush of careless workers must not halve the pay of careful ones again and again
HIGHEST_PACE = 10.0
NOTIONAL_HOURLY = 1200  # what engines take unpaid time to cost, so that they still weigh gain against it
RECENT = 200  # assignments of a kind that the median is taken over
ENOUGH = 9  # before that, a median is mostly luck
TOLERANCE = 1.05  # a median that is this close to the expected time is within its own noise


def median_paces(samples: Mapping[Kind, Sequence[float]], fewest: int = ENOUGH) -> dict[Kind, float]:
    """From assignments' measured over nominal times, oldest first. A median ignores those who left a tab open."""
    return {kind: median(paces[-RECENT:]) for kind, paces in samples.items() if len(paces) >= fewest}


@dataclass(frozen=True)
class Tariff:
    hourly: Cents
    hit_seconds: float  # how long a full HIT should take
    top_up_share: Decimal  # of each reward, reserved in case the work proves slower than expected
    fees: Fees
    pace: Mapping[Kind, float] = field(default_factory=dict)  # the median of measured over nominal time
    frozen_reward: Cents | None = None  # where every HIT pays the same, however full it is

    def seconds(self, question: Question) -> float:
        """How long the question takes this crowd."""
        return question.seconds * self._pace(question.kind)

    def wage(self, seconds: float) -> Cents:
        """The pay for that much time, rounded up. The minimum reward is a cent."""
        return max(1, ceil(round(self.hourly * seconds / 3600, 6))) if self.hourly else 0

    def reward(self, seconds: float) -> Cents:
        return self.frozen_reward or self.wage(seconds)

    def top_up(self, kind: Kind, nominal_seconds: float, reward: Cents) -> Cents:
        """What a worker should get on top of a HIT's reward, at the measured pace."""
        if kind not in self.pace:
            return 0
        fair = self.wage(nominal_seconds * self.pace[kind])
        return fair - reward if fair > reward * TOLERANCE else 0

    def top_up_reserve(self, reward: Cents, seconds: float = 0.0) -> Cents:
        """What is set aside with each slot for a top-up and its fee. One long question can outlast a frozen reward."""
        fair = self.wage(seconds) if self.frozen_reward and self.wage(seconds) > reward * TOLERANCE else reward
        bonus = fair - reward + ceil(fair * self.top_up_share)
        return bonus + self.fees.on_bonus(bonus) if bonus else 0

    def prices(self) -> Prices:
        """For engines. Top-up reserves are left out, since they mostly come back."""
        per_second = (self.hourly or NOTIONAL_HOURLY) / 3600 * (1 + float(self.fees.percent) / 100)
        return Prices({kind: per_second * self._pace(kind) for kind in KINDS}, self.fees)

    def _pace(self, kind: Kind) -> float:
        return min(max(self.pace.get(kind, 1.0), LOWEST_PACE), HIGHEST_PACE)
