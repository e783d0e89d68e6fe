import asyncio

from procuregraph_saga.room import Room
from procuregraph_shared.runtime import NOTHING, Refusal


class Reservation:
    """Has room for so many calls at once. It refuses sooner than it commits, as a group does."""

    def __init__(self, places):
        self.places, self.saving, self.most_saving = places, 0, 0

    async def save(self, effects, *, starts_work=False):
        if not self.places:
            raise Refusal("reservation_exhausted")
        self.places, self.saving = self.places - 1, self.saving + 1
        self.most_saving = max(self.most_saving, self.saving)
        await asyncio.sleep(0)
        self.saving -= 1

    async def call(self, room, *, spends):
        with room.place() as open_payment:
            await open_payment(NOTHING)
            await asyncio.sleep(0)
            self.places += not spends
        return "sent"

    async def calls(self, count, *, spends=False):
        room = Room(self.save)
        calls = (self.call(room, spends=spends) for _ in range(count))
        return await asyncio.gather(*calls, return_exceptions=True)


async def test_calls_open_together_while_there_is_room():
    reservation = Reservation(places=8)
    assert await reservation.calls(8) == ["sent"] * 8
    assert reservation.most_saving == 8


async def test_a_refused_call_waits_for_room_that_a_call_still_opening_has_taken():
    assert await Reservation(places=1).calls(8) == ["sent"] * 8


async def test_a_call_is_refused_once_no_other_can_leave_room():
    ends = await Reservation(places=3).calls(5, spends=True)
    assert ends[:3] == ["sent"] * 3 and all(isinstance(end, Refusal) for end in ends[3:])
