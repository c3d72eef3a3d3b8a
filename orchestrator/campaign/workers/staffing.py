"""Fits the work to a small team: what nobody present can answer is given up, free, until more people come."""

import json

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.marketplaces.base import Marketplace
from orchestrator.campaign.records import Team

# The fields that every member of the team ?1 has answered.
_EXHAUSTED = """
    SELECT field FROM answers WHERE worker IN (SELECT value FROM json_each(?1))
    GROUP BY field HAVING count(DISTINCT worker) = json_array_length(?1)
"""


class Staffing:
    """It does nothing on a marketplace where anybody may turn up, or while nobody can work."""

    def __init__(self, desk: Desk, marketplace: Marketplace) -> None:
        self._books, self._gateway, self._share = desk.books, marketplace.gateway, desk.settings.worker_share
        self._team = marketplace.team() or Team(frozenset(), away=0, shut_out=0, idle=0)
        self.members, self.anyone_idle = self._team.members, self._team.idle > 0

    @property
    def at_cap(self) -> bool:
        """Whether `workers.max_share` lets these members do no more, so that nothing should be ordered."""
        return bool(self._books.store.get("capped") == self._cap)

    @property
    def _cap(self) -> list[object]:
        return [self._share, *sorted(self.members)]

    def note_changes(self) -> None:
        """Whatever was given up may be asked again once somebody has come."""
        store, alerts = self._books.store, self._books.alerts
        if not self._team.names.items() <= (names := store.get("names", {})).items():
            store.set(names={**names, **self._team.names})
            store.add("revision")
        if self._team.shut_out and not self.members:
            alerts.clear("short-handed")
            alerts.post(
                "nobody",
                "Nobody can take this campaign's HITs: everyone with a link failed the screening test or is barred. "
                "`orchestrator market workers` lists them. Invite others, or lower workers.screening_pass_percent.",
            )
        else:
            alerts.clear("nobody")
        if store.get("capped") and not self.at_cap:
            alerts.clear("max-share")
            store.set(capped=None)
        if self.members != (before := set(store.get("team", ()))):
            with store.transaction():
                store.set(team=sorted(self.members))
                store.add("revision")
                if self.members - before:
                    store.run("UPDATE questions SET unanswerable = 0 WHERE unanswerable")
                    alerts.clear("short-handed")

    def take_back(self) -> bool:
        """Expire the HITs that no member can take. True if any."""
        books = self._books
        hits = books.hits.where("state = 'open' AND expires_at > 0") if self.members else []
        if stuck := [hit for hit in hits if self.members <= books.hits.shut_out(hit)]:
            self.tell_owner()
        elif (
            self._share < 1 and self._team.idle == len(self.members) and (stuck := [hit for hit in hits if hit.vacant])
        ):
            self._note_shares_used_up()
        for hit in stuck:
            self._gateway.expire(hit.hit_id)
            books.hits.update(hit, expires_at=0)
        return bool(stuck)

    def _note_shares_used_up(self) -> None:
        """If the shares add up, only the HITs' sizes are in the way, and the publisher gets one try with leeway."""
        store, answers = self._books.store, self._books.store.get("answers", 0)
        if len(self.members) * self._share >= 1 and store.get("leeway_at") != answers:
            store.set(leeway_at=answers)
            return
        store.set(capped=self._cap)
        self._books.alerts.post(
            "max-share",
            f"Everyone who is there to work has reached workers.max_share ({self._share:g}), so nothing is on offer. "
            "Raise it, or invite more people: the work goes on at the next tick.",
        )

    def give_up_exhausted(self) -> None:
        """So that the engine doesn't spend its rounds on asking for what can't be had."""
        if not self.members:
            return
        fresh = f"SELECT field FROM questions WHERE NOT unanswerable AND field IN ({_EXHAUSTED})"
        with self._books.store.transaction():
            if fields := self._books.store.column(fresh, json.dumps(list(self.members))):
                self._books.hits.give_up(fields)

    def tell_owner(self) -> None:
        team = self._team
        others = ((team.away, "away"), (team.shut_out, "barred or failed the screening test"))
        why = "; ".join(f"{count} {what}" for count, what in others if count)
        self._books.alerts.post(
            "short-handed",
            f"Only {len(team.members)} {'person is' if len(team.members) == 1 else 'people are'} there to work"
            f"{f' (not counting: {why})' if why else ''}, so some questions get fewer answers than were wanted. "
            "Those cost nothing, and are asked again if more people come. After the end, that takes `resume`.",
        )
