"""The marks of a time axis whose numbers stand for dates or datetimes."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from prodsys.pictures.charts import round_step

_HOURS = (1 / 3600, 1 / 360, 1 / 60, 1 / 12, 0.25, 0.5, 1, 2, 3, 6, 12)
_DAYS = (1, 2, 7, 14, 28)


class Calendar(NamedTuple):
    """Its numbers count hours, or else days, from the midnight `origin`."""

    origin: datetime
    has_hours: bool

    def step(self, rough: float) -> float:
        """The least that people count time in, and is as large."""
        day = 24 if self.has_hours else 1
        steps = (*_HOURS[: len(_HOURS) * self.has_hours], *(days * day for days in _DAYS))
        return next((step for step in steps if step >= rough), day * round_step(rough / day))

    def text(self, time: float) -> str:
        moment = self._moment(time)
        return " ".join(filter(None, (moment.date().isoformat(), self._clock(moment))))

    def marks(self, times: Sequence[float], strides: Sequence[int]) -> list[str]:
        """One leaves out its day if the mark a stride before has the same. That shows whenever this one does."""
        moments = list(map(self._moment, times))
        return [
            self._clock(moment) if at >= by and moment.date() == moments[at - by].date() else self.text(times[at])
            for at, (moment, by) in enumerate(zip(moments, strides, strict=True))
        ]

    def _moment(self, time: float) -> datetime:
        seconds = round(time * (3600 if self.has_hours else 86400))
        return self.origin + min(timedelta(seconds=seconds), datetime.max.replace(microsecond=0) - self.origin)

    def _clock(self, moment: datetime) -> str:
        return moment.time().isoformat("seconds" if moment.second else "minutes") if self.has_hours else ""
