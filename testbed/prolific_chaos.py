"""The walk through faults and kills, on Prolific, with three participants in ten dropping out."""

from collections import Counter
from contextlib import suppress
from itertools import product

from orchestrator.errors import OrchestratorError
from orchestrator.money import to_cents
from testbed.chaos import Chaos
from testbed.prolific_world import ProlificWorld
from testbed.world import DAY, HOUR

DROP_OUT = 0.3
FIRST_REWARD = 20
COSTLY_CALLS = ["CreateHITWithHITType", "edit_study", "transition", "approve", "pay_bonuses", None]


class ProlificChaos(Chaos):
    def __init__(self, world, seed):
        super().__init__(world, seed)
        self.deserving = []  # submissions that brought answers, or found no work
        self.by_hand = set()  # what the owner has done on Prolific's site: the action, and the study
        world.service.lag = self.chance.choice([0, 300])
        world.service.follows_groups = self.chance.random() < 0.5
        world.service.processing = self.chance.choice([0, 0, 200])
        world.service.approves_timed_out = self.chance.random() < 0.3
        world.service.dip = self.chance.choice([0, 0, 600])
        world.service.vat_percent = self.chance.choice([0, 20])
        world.service.minutes_allowed = self.chance.choice([None, 30])

    def tick(self):
        """A balance that reads negative, or a status in processing, needs a little time."""
        service = self.world.service
        self.faults["negative balance"] += self.world.market.now() < service.negative_until
        super().tick()
        self.world.market.advance(max(service.dip, service.processing))

    def site_visit(self):
        """The owner pauses or stops the study on Prolific's site, or makes an adjustment payment there."""
        world, service, what = (
            self.world,
            self.world.service,
            self.chance.choice(["PAUSE", "STOP", *["adjustment"] * 2]),
        )
        world.market.advance(service.processing)
        self.tick()
        study, places = world.study, world.places
        with service.turn():
            if study.status != "ACTIVE" or study.open_places <= 0:
                return
            if what == "adjustment":
                service.adjust(study, study.fields["reward"] + 2)
            else:
                service.transition(study, what)
                self.by_hand.add((what, study.id))
        self.faults[f"{what.lower()} on Prolific's site"] += 1
        if what == "adjustment":
            world.amend(budget=str(world.campaign.status().budget + 3))
        self.tick()
        if what != "adjustment":
            assert study.status != "ACTIVE" and study.fields["total_available_places"] == places, "it was undone"
        if what == "PAUSE" and study.status == "PAUSED":
            service.transition(study, "START")
        elif what == "STOP":
            self.tick()
            with suppress(OrchestratorError):
                world.campaign.resume()

    def second_thoughts(self):
        """People return what they have handed in, and timed-out work that is still unpaid is completed late."""
        service, aside = self.world.service, self.world.attention()
        with service.turn():
            for each in list(service.submissions.values()):
                if each.status == "AWAITING REVIEW" and self.chance.random() < 0.15:
                    self.faults["return after handing in"] += 1
                    service.change(each, "RETURNED")
                elif f"{each.id} by {each.participant} timed out" in aside and self.chance.random() < 0.4:
                    self.faults["completed late"] += each.status == "TIMED-OUT"
                    service.complete(each, "LATE")

    def kill_at_a_call(self):
        when, call = self.chance.choice(["kill before", "kill after", "kill after"]), self.chance.choice(COSTLY_CALLS)
        self.faults["SIGKILL"] += self.world.killed_tick(when, call, 0 if call else self.chance.randrange(16))

    def no_funds(self):
        service = self.world.service
        funds, service.funds = service.funds, service.committed() + self.chance.randrange(60)
        try:
            self.world.tick()
        except OrchestratorError:
            self.faults["insufficient funds"] += 1
        service.funds = funds

    def people_work(self):
        world, chance = self.world, self.chance
        if chance.random() < 0.25:
            self.site_visit()
        for participant in chance.sample(range(200), 6):
            with world.service.turn():
                welcome = world.service.may_join(world.study, f"{participant:024x}")
            if welcome:
                self.holds.append(world.arrive(f"{participant:024x}"))
                self.deserving += [] if self.holds[-1].hold else [self.holds[-1].submission]
        for person in [person for person in self.holds if chance.random() < 0.85]:
            self.holds.remove(person)
            self.leave(person) if chance.random() < DROP_OUT else self.submit(person)
        self.second_thoughts()

    def submit(self, person):
        """One in ten never hands in a code, and times out."""
        if person.hold and person.hold.submit(spoil=self.chance.random() < 0.1):
            self.acknowledged += 1
            self.deserving.append(person.submission)
        if self.chance.random() < 0.9 and person.submission.status == "ACTIVE":
            person.hand_in()

    def leave(self, person):
        self.faults["drop-out"] += 1
        how = self.chance.choice(["returns", "returns", "vanishes", "claims to have finished"])
        if how == "returns" and person.submission.status == "ACTIVE":
            person.becomes("RETURNED")
        elif how == "claims to have finished" and person.submission.status == "ACTIVE":
            person.hand_in("NOCODE")

    def wind_down(self):
        """The owner does what the campaign asks: adds to the budget for debts, and pays the bonuses in doubt."""
        world = self.world
        world.amend(budget=str(world.campaign.status().budget + 20), pay={"top_up_share": 1})
        world.tick()
        world.campaign.stop()
        for person in self.holds:
            self.submit(person)
        for wait in (HOUR, HOUR, HOUR, 22 * DAY, HOUR, HOUR, HOUR):
            world.market.advance(wait)
            world.tick()
            self.check()
        while doubtful := [row for row in world.sheet("owed.csv") if row["state"] == "sent"]:
            for row in doubtful:
                self.faults["bonus left to a person"] += 1
                submission = world.service.submissions[self.submission_of(row["assignment_id"])]
                assert submission.id in world.attention()
                submission.bonuses.append(to_cents(row["amount"]))
            for _ in range(2):
                world.tick()
                world.market.advance(HOUR)
        world.assert_settled()
        assert len(world.assignments()) == self.acknowledged, "a submitted answer was lost"
        received = world.received()
        assert all(received[each.id] >= FIRST_REWARD for each in self.deserving), "someone is unpaid"

    def submission_of(self, assignment_id):
        with self.world.desk() as desk:
            return desk.books.store.one("SELECT id FROM submissions WHERE assignment_id = ?", assignment_id)

    def at_stake(self):
        return self.world.service.committed() - len(self.world.service.studies)  # less each one's rounding

    def check(self):
        world = self.world
        status, hits, received = world.campaign.status(), world.hits(), world.received()
        assert status.spent + status.reserved <= status.budget, "over budget"
        assert len({hit["RequesterAnnotation"] for hit in hits}) == len(hits), "a HIT was published twice"
        studies = world.service.studies.values()
        assert len({study.fields["internal_name"] for study in studies}) == len(studies), "a study was made twice"
        for study, (action, done) in product(studies, [("PAUSE", "paused"), ("STOP", "stopped")]):
            blamed = any(f"{study.id} was {done} on Prolific's site" in line for line in status.attention)
            assert not blamed or (action, study.id) in self.by_hand, "Prolific's own doing was taken for the owner's"
        rounding = len(studies)
        assert world.service.committed() <= 100 * (status.spent + status.reserved) + rounding, "more could be charged"

        with world.desk() as desk:
            query = "SELECT id, sum(amount) FROM payments JOIN submissions USING (assignment_id) WHERE {} GROUP BY id"
            paid, sent = (
                Counter(dict(desk.books.store.run(query.format(condition))))
                for condition in ("state = 'paid'", "kind = 'bonus' AND state IN ('sent', 'paid')")
            )
            in_lieu = desk.books.store.column(query.format("ref LIKE 'in lieu:%' AND state IN ('sent', 'paid')"))
        assert all(world.service.submissions[each].status != "APPROVED" for each in in_lieu), "paid in two ways"
        assert not paid - received, "recorded as paid, and not confirmed"
        assert all(sum(each.bonuses) <= sent[each.id] for each in world.service.submissions.values()), "paid twice"


def run_chaos(folder, seed, steps):
    """The faults that a campaign came through, by kind. A broken rule is an AssertionError."""
    with ProlificWorld(folder, numbers=400, budget="16.00", toy={"votes": 2}) as world:
        return ProlificChaos(world, seed).walk(steps)
