"""Exact money.

A campaign has one currency, so sums inside it are whole cents. `Money` puts the currency back on
wherever an amount meets a person or a vendor.
"""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from typing import TypeAlias

Cents: TypeAlias = int
Picos: TypeAlias = int  # 10^-12 of the currency, in which the price of a token is whole
PICOS_PER_CENT = 10**10

LARGE_HIT = 10  # slots, from which MTurk's fee is higher
SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}


def to_cents(amount: str | Decimal) -> Cents:
    """Read "12.50" as 1250. Anything finer than a cent, or below zero, is a ValueError."""
    try:
        cents = Decimal(amount) * 100
        if cents >= 0 and cents == int(cents):
            return int(cents)
    except (InvalidOperation, OverflowError):
        pass
    raise ValueError(f'{str(amount)!r} is not an amount of money; write it like "12.50"')


def to_decimal(cents: Cents) -> Decimal:
    """1250 as Decimal("12.50"), always with two places."""
    return Decimal(cents).scaleb(-2)


@dataclass(frozen=True)
class Money:
    cents: Cents
    currency: str = "USD"

    def __str__(self) -> str:
        return f"{SYMBOLS.get(self.currency, self.currency + ' ')}{to_decimal(self.cents):,}"


@dataclass(frozen=True)
class Fees:
    """A marketplace's commission, in the shape of MTurk's rules. The defaults are Amazon's rates."""

    percent: Decimal = Decimal(20)
    large_hit_percent: Decimal = Decimal(20)  # added to rewards when a HIT has ten or more slots
    minimum: Cents = 1

    @classmethod
    def flat(cls, percent: Decimal | int) -> "Fees":
        """One rate on everything, with no surcharge and no minimum."""
        return cls(Decimal(percent), Decimal(0), 0)

    def on_reward(self, reward: Cents, slots: int = 1) -> Cents:
        return self._charge(reward, self.percent + (self.large_hit_percent if slots >= LARGE_HIT else 0))

    def on_bonus(self, bonus: Cents) -> Cents:
        return self._charge(bonus, self.percent)

    def _charge(self, amount: Cents, percent: Decimal) -> Cents:
        return max(self.minimum, int((amount * percent / 100).to_integral_value(ROUND_HALF_UP)))
