"""A seeded walk through a campaign's life, with faults and kills, checking the money rules after every step."""

import signal
import time
from collections import Counter
from contextlib import suppress
from random import Random

from orchestrator.errors import OrchestratorError
from orchestrator.money import Fees, to_cents
from testbed.world import DAY, HOUR, World

WIRE_FAULTS = ["lost reply", "5xx before", "5xx after", "throttle"]
COSTLY_CALLS = ["CreateHITWithHITType", "ApproveAssignment", "SendBonus", None]


class Chaos:
    def __init__(self, world, seed):
        self.world, self.chance = world, Random(seed)
        self.faults = Counter()
        self.holds = []
        self.acknowledged = 0  # submissions that the market told a worker it had taken
        world.crowd.pace = self.chance.choice([1, 1.2, 1.2, 1.6])  # a slow crowd is due top-ups

    def walk(self, steps):
        """Something happens in the world, then a tick meets it, and so on in turn."""
        events = {self.people_work: 7, self.time_passes: 2, self.owner_steps_in: 1}
        ticks = {
            self.tick: 1,
            self.stormy_tick: 4,
            self.kill_at_a_call: 4,
            self.kill_at_any_instant: 1,
            self.overlapping_ticks: 1,
            self.full_disk: 1,
            self.no_funds: 1,
        }
        self.world.campaign.tick(live=True)
        for _ in range(steps):
            for choices in (events, ticks):
                self.chance.choices(list(choices), list(choices.values()))[0]()
                self.world.wire.mend()
                self.check()
        self.wind_down()
        return self.faults + Counter({kind: n for kind, n in self.world.wire.injected.items() if kind in WIRE_FAULTS})

    # Steps

    def tick(self):
        with suppress(OrchestratorError):
            self.world.tick()

    def stormy_tick(self):
        """The calls that cost money are struck most often, and now and then so often that the tick gives up."""
        rate, storm = self.chance.choice([0.5, 0.5, 0.9]), Random(self.chance.random())
        self.world.wire.fault = lambda call: (
            storm.choice(WIRE_FAULTS) if storm.random() < (rate if call in COSTLY_CALLS else 0.1) else None
        )
        self.tick()

    def kill_at_a_call(self):
        when, call = self.chance.choice(["kill before", "kill after", "kill after"]), self.chance.choice(COSTLY_CALLS)
        self.faults["SIGKILL"] += self.world.killed_tick(when, call, self.chance.randrange(2 if call else 8))

    def kill_at_any_instant(self):
        process = self.world.spawn_tick()
        time.sleep(self.chance.uniform(0.01, 0.1))
        process.kill()
        process.join()
        self.faults["SIGKILL"] += process.exitcode == -signal.SIGKILL

    def overlapping_ticks(self):
        for process in [self.world.spawn_tick(), self.world.spawn_tick()]:
            process.join()
            assert process.exitcode in (0, 175), "a tick failed because another ran"
            self.faults["overlapping tick"] += process.exitcode == 175

    def full_disk(self):
        process = self.world.spawn_tick(file_size_limit=self.chance.randrange(30_000, 250_000))
        process.join()
        assert process.exitcode in (0, 101), "a full disk was not reported as such"
        self.faults["full disk"] += process.exitcode == 101

    def no_funds(self):
        self.world.market.set_balance(self.chance.randrange(60))
        try:
            self.world.tick()
        except OrchestratorError:
            self.faults["insufficient funds"] += 1
        self.world.market.set_balance(None)

    def people_work(self):
        """Most submit at once. Some hold on, and submit after any number of steps, or never."""
        world, chance = self.world, self.chance
        for hit in world.open_ids():
            for worker in chance.sample(range(8), 3):
                self.holds += filter(None, [world.accept(f"AWORKER{worker}", hit)])
        for hold in [hold for hold in self.holds if chance.random() < 0.85]:
            self.holds.remove(hold)
            self.acknowledged += hold.submit(spoil=chance.random() < 0.1)

    def time_passes(self):
        seconds = self.chance.choice([600, 7 * HOUR, 25 * HOUR, 4 * DAY])  # past deadlines, tokens and auto-approval
        self.world.market.advance(seconds)
        self.faults["a day or more skipped"] += seconds > DAY

    def owner_steps_in(self):
        campaign = self.world.campaign
        with suppress(OrchestratorError):
            if self.chance.random() < 0.5:
                self.world.amend(budget=str(campaign.status().budget + self.chance.choice([-1, 1, 2])))
            else:
                self.chance.choice([campaign.pause, campaign.stop])()
                self.tick()
                self.check()
                campaign.resume()
        self.tick()
        self.world.amend(budget=str(campaign.status().budget))

    def wind_down(self):
        world = self.world
        world.campaign.stop()
        self.acknowledged += sum(hold.submit() for hold in self.holds)
        world.market.advance(HOUR)
        world.tick()
        self.check()
        world.assert_settled()
        assert len(world.assignments()) == self.acknowledged, "a submitted answer was lost"

    # The rules

    def check(self):
        world, fees = self.world, Fees()
        status, hits, assignments, bonuses = world.campaign.status(), world.hits(), world.assignments(), world.bonuses()
        assert status.spent + status.reserved <= status.budget, "over budget"
        assert len({hit["RequesterAnnotation"] for hit in hits}) == len(hits), "a HIT was published twice"
        assert len({(b["AssignmentId"], b["Reason"]) for b in bonuses}) == len(bonuses), "a bonus was paid twice"

        submitted = Counter(each["HITId"] for each in assignments)
        at_stake = sum(to_cents(b["BonusAmount"]) + fees.on_bonus(to_cents(b["BonusAmount"])) for b in bonuses)
        for hit in hits:
            slots = submitted[hit["HITId"]] + hit["NumberOfAssignmentsPending"]
            slots += hit["NumberOfAssignmentsAvailable"] * (hit["HITStatus"] == "Assignable")
            at_stake += slots * (to_cents(hit["Reward"]) + fees.on_reward(to_cents(hit["Reward"])))
        assert at_stake <= to_cents(status.spent + status.reserved), "the market could charge more than is reserved"

        with world.desk() as desk:
            paid = desk.books.ledger.payments("paid")
            kept = Counter(desk.books.store.column("SELECT hit_id FROM assignments JOIN hits ON hits.id = hit"))
            closed = desk.books.hits.in_state("closed", "settled")
        confirmed = Counter((a["AssignmentId"], "reward") for a in assignments if a["AssignmentStatus"] == "Approved")
        confirmed += Counter((bonus["AssignmentId"], "bonus") for bonus in bonuses)
        assert not Counter((p.assignment_id, p.kind) for p in paid) - confirmed, "recorded as paid, and not confirmed"
        assert all(kept[hit.hit_id] == submitted[hit.hit_id] for hit in closed), "a submitted answer was lost"


def run_chaos(folder, seed, steps):
    """The faults that a campaign came through, by kind. A broken rule is an AssertionError."""
    with World(folder, numbers=400, budget="12.00", toy={"votes": 2}) as world:
        return Chaos(world, seed).walk(steps)
