"""A seeded walk through a campaign's faults, kills and accidents, checking the money rules after every step."""

import signal
import time
from collections import Counter
from contextlib import suppress
from random import Random

from orchestrator.errors import OrchestratorError
from orchestrator.money import Fees, to_cents
from testbed import accidents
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
        mishaps = [self.restored_state, self.copied_state, self.lost_state, self.older_market, self.replaced_payroll]
        schedule = dict(zip(self.chance.sample(range(1, steps), len(mishaps)), mishaps, strict=True))
        self.world.campaign.tick(live=True)
        self.back_up()
        for step in range(steps):
            if mishap := schedule.get(step):
                mishap()
                self.faults[mishap.__name__.replace("_", " ")] += 1
                self.check()
            elif self.chance.random() < 0.3:
                self.back_up()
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

    # Accidents

    def back_up(self):
        self.old_state, self.old_market = accidents.back_up_state(self.world), accidents.back_up_market(self.world)

    def recover(self):
        """The cap must hold from the first tick. An idle one notices nothing, and an audit then prompts the next."""
        self.tick()
        assert self.at_stake() <= to_cents(self.world.campaign.status().budget), "the market could charge too much"
        self.world.campaign.audit()
        self.tick()

    def restored_state(self):
        accidents.restore_state(self.world, self.old_state)
        self.recover()

    def copied_state(self):
        world, mine = self.world, self.world.campaign
        world.campaign = accidents.copy_campaign(world)
        self.people_work()
        self.tick()
        world.campaign = mine
        self.recover()

    def lost_state(self):
        world = self.world
        if self.chance.random() < 0.5:
            accidents.delete_state(world)
            self.recover()
        else:
            accidents.rename_file(world)
            self.recover()
            accidents.rename_file(world, "toy")

    def older_market(self):
        """The owner then finds the newer database, and puts it back."""
        world, newer, bought = self.world, accidents.back_up_market(self.world), len(self.world.hits())
        accidents.restore_market(world, self.old_market)
        known = len(world.hits())
        if known < bought:  # else the campaign may rightly carry on there, and the two databases would diverge
            self.recover()
            assert len(world.hits()) == known, "books that are ahead of the market bought more"
            assert "has lost" in "".join(world.campaign.status().attention), "a loss went unreported"
        accidents.restore_market(world, newer)
        self.recover()

    def replaced_payroll(self):
        world, file = self.world, self.world.folder / "payroll.csv"
        accidents.market_command(world, "payroll", "--out", file)
        paid = accidents.payroll(world)
        self.people_work()
        self.tick()
        owed = accidents.payroll(world)
        if paid:
            accidents.market_command(world, "payroll", "--out", file)
        accidents.market_command(world, "mark-paid", file)
        assert owed - accidents.payroll(world) == paid, "more was marked than was paid"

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

    def at_stake(self):
        """What the market has charged, and could still charge."""
        world, fees = self.world, Fees()
        submitted = Counter(each["HITId"] for each in world.assignments())
        total = sum(to_cents(b["BonusAmount"]) + fees.on_bonus(to_cents(b["BonusAmount"])) for b in world.bonuses())
        for hit in world.hits():
            slots = submitted[hit["HITId"]] + hit["NumberOfAssignmentsPending"]
            slots += hit["NumberOfAssignmentsAvailable"] * (hit["HITStatus"] == "Assignable")
            total += slots * (to_cents(hit["Reward"]) + fees.on_reward(to_cents(hit["Reward"])))
        return total

    def check(self):
        world = self.world
        status, hits, assignments, bonuses = world.campaign.status(), world.hits(), world.assignments(), world.bonuses()
        assert status.spent + status.reserved <= status.budget, "over budget"
        assert len({hit["RequesterAnnotation"] for hit in hits}) == len(hits), "a HIT was published twice"
        assert len({(b["AssignmentId"], b["Reason"]) for b in bonuses}) == len(bonuses), "a bonus was paid twice"
        assert self.at_stake() <= to_cents(status.spent + status.reserved), "could charge more than is reserved"

        submitted = Counter(each["HITId"] for each in assignments)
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
