from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.errors import InputError
from orchestrator.hits.packer import Packer
from orchestrator.hits.pricing import Tariff
from orchestrator.money import Fees
from orchestrator.questions import Ask, Question

TARIFF = Tariff(hourly=1200, hit_seconds=60, top_up_share=Decimal("0.25"), fees=Fees())


def asks(count, answers=1, prefix="q", **more):
    return [Ask(Question("tuple", f"{prefix}{n}", 10, **more), answers) for n in range(count)]


def sizes(drafts):
    return [len(draft.questions) for draft in drafts]


def packer(tariff=TARIFF, render=lambda questions: "page", money=10**6, **more):
    return Packer(tariff, render, money, **more)


def test_a_hit_is_filled_to_its_duration_and_priced_by_time():
    full, short = packer().pack(asks(10))
    assert (len(full.questions), full.reward, full.cost) == (6, 20, 20 + 4 + 5 + 1)
    assert (len(short.questions), short.reward) == (4, 14)


def test_a_slow_crowd_gets_fewer_questions_for_the_same_pay():
    drafts = packer(replace(TARIFF, pace={"tuple": 2})).pack(asks(6))
    assert [(len(draft.questions), draft.reward) for draft in drafts] == [(3, 20), (3, 20)]


def test_a_hasty_crowd_cannot_drive_pay_towards_nothing():
    assert sizes(packer(replace(TARIFF, pace={"tuple": 0.01})).pack(asks(24))) == [12, 12]


def test_spares_make_a_thin_hit_worth_opening_and_no_more():
    assert sizes(packer().pack(asks(7), asks(9, prefix="spare"))) == [6, 3]


def test_a_frozen_reward_is_never_paid_for_a_half_empty_hit():
    frozen = replace(TARIFF, frozen_reward=20)
    assert sizes(packer(frozen).pack(asks(7), asks(9, prefix="spare"))) == [6, 6]
    assert sizes(packer(frozen).pack(asks(7))) == [6]


def test_a_question_that_outlasts_a_frozen_reward_is_bought_only_with_its_top_up_reserved():
    frozen = replace(TARIFF, frozen_reward=20, fees=Fees.flat(0))
    long = [Ask(Question("tuple", f"q{n}", 180)) for n in range(5)]
    assert [(draft.reward, draft.top_up_reserve) for draft in packer(frozen, money=160).pack(long)] == [(20, 55)] * 2
    assert len(packer(frozen, top_up_money=100).pack(long)) == 1


def test_a_question_with_a_set_price_has_a_hit_to_itself_and_may_spend_the_budget_exactly():
    drafts = packer(replace(TARIFF, fees=Fees.flat(0)), money=300).pack(asks(5, reward=100))
    assert [(len(draft.questions), draft.cost) for draft in drafts] == [(1, 100)] * 3


def test_second_opinions_are_grouped_so_that_a_small_team_can_take_them():
    answered = {f"q{n}": {"ABC"[n % 3]} for n in range(12)}
    drafts = packer(answered=answered, most_shut_out=1).pack(asks(12))
    assert [draft.shut_out for draft in drafts] == [{"A"}, {"B"}, {"C"}]


def test_a_page_of_65535_bytes_passes_and_one_more_is_refused_by_name():
    assert sizes(packer(render=lambda _: "é" * 32_767 + "x").pack(asks(1))) == [1]
    with pytest.raises(InputError, match=r"q0 takes 65,536 bytes"):
        packer(render=lambda _: "é" * 32_768).pack(asks(1))


def test_a_page_that_is_too_long_keeps_all_that_fits_beside_its_codebook():
    assert sizes(packer(render=lambda questions: "x" * (50_000 + 5_000 * len(questions))).pack(asks(6))) == [3, 3]


@given(
    st.lists(st.tuples(st.integers(1, 90), st.integers(1, 11), st.integers(1, 40_000)), max_size=60),
    st.integers(0, 5000),
    st.integers(0, 200),
)
def test_packing_keeps_within_every_cap_and_asks_nothing_twice(rows, money, answers):
    wanted = [Ask(Question("tuple", str(n), s, {"size": size}), votes) for n, (s, votes, size) in enumerate(rows)]
    drafts = packer(
        render=lambda questions: "x" * sum(q.detail["size"] for q in questions), money=money, answers=answers
    ).pack(wanted)
    assert sum(draft.cost for draft in drafts) <= money
    assert sum(draft.slots * len(draft.questions) for draft in drafts) <= answers
    assert not Counter(Ask(q, draft.slots) for draft in drafts for q in draft.questions) - Counter(wanted)
    for draft in drafts:
        assert len(draft.page) == sum(q.detail["size"] for q in draft.questions) <= 65_535
        assert draft.reward * 3600 >= 1200 * sum(q.seconds for q in draft.questions)
