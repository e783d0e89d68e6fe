"""Runs under the release: leaves chosen missions as a crash would, while the others go on."""

from collections import Counter

from procuregraph_shared.runtime.actor import Actor, LeaseLost


class Stops:
    def __init__(self):
        self.wanted, self.reached = {}, set()
        self._purchasing, self._passes = set(), Counter()

    def install(self):
        handle, commit = Actor._handle, Actor._commit

        async def handle_unless_stopped(actor, delivery, cause):
            if not self._keeps_back(delivery.envelope):
                await handle(actor, delivery, cause)

        async def commit_or_die(actor, delivery, view, effects, action="finish"):
            self._die_if_due(delivery.envelope, effects, "before")
            outcome = await commit(actor, delivery, view, effects, action)
            self._die_if_due(delivery.envelope, effects, "after")
            return outcome

        Actor._handle, Actor._commit = handle_unless_stopped, commit_or_die

    def _stop_at(self, envelope):
        stop = self.wanted.get(envelope.run)
        is_here = stop and stop.node == envelope.node
        return is_here and (envelope.run in self._purchasing or not stop.in_purchase) and stop

    def _keeps_back(self, envelope):
        if envelope.node == "propose_payment":
            self._purchasing.add(envelope.run)
        stop = self._stop_at(envelope)
        if stop and not (stop.before or stop.after):
            self.reached.add(envelope.run)
        return stop and envelope.run in self.reached

    def _die_if_due(self, envelope, effects, side):
        stop = self._stop_at(envelope)
        if stop and getattr(stop, side) in [fact.type for fact in effects.facts]:
            self._passes[envelope.run] += 1
            if self._passes[envelope.run] > stop.skip:
                self.reached.add(envelope.run)
                raise LeaseLost  # The one error on which the runtime stores nothing.
